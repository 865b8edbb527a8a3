// The BossAgents dialect, in which a requester is a host and a provider is a guest. docs/guests.md describes it.

import type { Codec } from "../../../runtime/codec.js";
import { readCard, writeCard } from "./card.js";
import {
  AGENT_KEY,
  CALLBACK_MS,
  CALLBACK_ROUTE,
  NAME,
  PLATFORM_KEY,
  readSubject,
  TASK_ROUTE,
  TRAITS,
} from "./names.js";
import { conceal, read } from "./read.js";
import { readProbe, readReply } from "./reply.js";
import { write, writeAcknowledgement, writeRefusal } from "./write.js";

const OWN_FIELDS = ["task_id", "agent_id", "agents", "endpoint"];

export const bossagents: Codec = {
  name: NAME,
  traits: TRAITS,
  routes: [
    {
      path: TASK_ROUTE,
      credential: "peerKey",
      keyHeader: AGENT_KEY,
      writeAcknowledgement: (intake) => writeAcknowledgement(intake, true),
    },
    {
      path: CALLBACK_ROUTE,
      credential: "taskKey",
      keyHeader: PLATFORM_KEY,
      withinMs: CALLBACK_MS,
      writeAcknowledgement: (intake) => writeAcknowledgement(intake, false),
    },
  ],
  callbackMs: CALLBACK_MS,
  readSubject,
  marker: /task_id\\?["'“”‘’＂]\s{0,20}[:：]/,
  claimsDocument: (document) => OWN_FIELDS.some((field) => field in document),
  read,
  conceal,
  readReply,
  readProbe,
  write,
  writeRefusal,
  readCard,
  writeCard,
};
