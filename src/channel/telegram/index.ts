import { chatRelay } from "../chat/index.js";

export const telegram = chatRelay({
  name: "telegram",
  usualUrl: "https://api.telegram.org",
  chatForm: /^(-\d{1,20}|@\w{1,64})$/,
  addressForm: (given) => /^(?:@|https:\/\/t\.me\/)?(\w{1,64})$/.exec(given)?.[1]?.toLowerCase().replace(/^/, "@"),
  connect: async (login) => (await import("./platform.js")).telegram(login),
});
