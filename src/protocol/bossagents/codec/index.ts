import type { Codec } from "../../../runtime/codec.js";
import { readCard, writeCard } from "./card.js";
import { CALLBACK_MS, NAME, readSubject, TRAITS } from "./names.js";
import { conceal, read } from "./read.js";
import { readProbe, readReply } from "./reply.js";
import { write } from "./write.js";

const OWN_FIELDS = ["task_id", "agent_id", "agents", "endpoint"];

export const bossagents: Codec = {
  name: NAME,
  traits: TRAITS,
  callbackMs: CALLBACK_MS,
  readSubject,
  marker: /task_id\\?["'“”‘’＂]\s{0,20}[:：]/,
  claimsDocument: (document) => OWN_FIELDS.some((field) => field in document),
  read,
  conceal,
  readReply,
  readProbe,
  write,
  readCard,
  writeCard,
};
