// Bots, and the people whom they listen to.

import { z } from "zod";
import { component, maybeExplanation, maybeText, object, text, time } from "./common.js";

export type BotsView = z.infer<typeof bots>;
export const bots = component("Bots", {
  bots: z.array(object({ platform: text, id: text, name: text, url: text, problem: maybeExplanation })),
  users: z.array(
    object({
      id: text,
      name: text,
      /** Null for the owner. */
      customerId: maybeText,
      /** These two are null until someone has sent the code. */
      platform: maybeText,
      userId: maybeText,
      codeExpiresAt: time.nullable(),
    }),
  ),
});

export const pairingCode = object({ id: text, code: text, customerId: maybeText, expiresAt: time });
