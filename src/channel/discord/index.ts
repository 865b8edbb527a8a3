import { chatRelay } from "../chat/index.js";

export const discord = chatRelay({
  name: "discord",
  usualUrl: "https://discord.com/api",
  chatForm: /^\d{1,20}$/,
  addressForm: (given) => /^(?:<@)?(\d{1,20})>?$/.exec(given)?.[1],
  connect: async (login) => (await import("./platform.js")).discord(login),
});
