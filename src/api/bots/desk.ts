import type { Desk } from "../../runtime/channel.js";
import type { Context } from "../../runtime/context.js";
import { askByMail, attendMail } from "./mail.js";

export function deskOf(context: Context): Desk {
  return {
    attendMail: () => attendMail(context),
    askByMail: (told, unclear) => askByMail(context, told, unclear),
    keepBots: async (stop) => (await import("./keeping.js")).keepBots(context, stop),
  };
}
