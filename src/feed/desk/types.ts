// The desk is where a person is asked by mail or in a chat, and answers in the same place.

import type { JsonObject } from "../../base/json/json.js";
import type { Lang } from "../../catalogue/phrase.js";

/** A run as it was shown to whoever asked for it. */
export interface ShownPlan {
  instruction: string;
  workflow: string;
  parameters: JsonObject;
  plannedBy: string;
  ceiling: number;
}

/** It names the very thing that was asked, so that an answer cannot pass to what has replaced it. */
export type Asked =
  | { kind: "approval"; id: string }
  | { kind: "question"; taskKey: string; round: number; question: number }
  | { kind: "step"; runId: string; stepId: string; askedAtMs: number }
  | { kind: "plan"; plan: ShownPlan };

export type Outcome = "approved" | "denied" | "answered" | "started" | "dropped" | "over";

export interface Prompt {
  /** What a typed answer calls it. */
  number: number;
  asked: Asked;
  /** Its first line says what is asked. */
  text: string;
  /** Of a question. Empty for any answer. */
  choices: string[];
  /** Set once its reader has been shown how it ended. */
  outcome: Outcome | null;
}

/** One mail or chat message with prompts in it. */
export interface Letter {
  /** A mail's is the hash of its token. */
  id: string;
  /** `mail`, or a bot's platform. */
  way: string;
  /** An address, or the id of a chat user. */
  recipient: string;
  customerId: string | null;
  atMs: number;
  /** What else it says. */
  news: string[];
  prompts: Prompt[];
  /** The platform's id for it. */
  messageId?: string;
  /** The mails that have answered it. A text is kept until it has been acted on, and our `answer` until that has gone. */
  replies?: { id: string; text: string | null; answer?: string; isUnclear?: boolean }[];
  /** How many unclear replies have led to it. */
  repeats?: number;
  /** Its plan has been turned down. */
  isDropped?: true;
  /** The run that its plan has become, and how much of that has been told. */
  run?: { id: string; progress?: string; messageId?: string; partsSent?: number; isOver?: true };
}

/** Its secret is in the vault. */
export interface BotAccount {
  platform: string;
  /** Of the platform's API. */
  url: string;
  /** Of the app or the bot, where the secret alone does not say. */
  id: string;
  name: string;
  /** New with each `bot set`, so that a connection notices. */
  revision: string;
}

/** Someone whom a bot listens to: the owner, or a customer's user. */
export interface ChatUser {
  id: string;
  name: string;
  customerId: string | null;
  lang: Lang;
  createdAtMs: number;
  /** Until someone has sent the code. */
  code: { hash: string; untilMs: number } | null;
  account: { platform: string; userId: string; chatId: string } | null;
  /** The last event of the feed that has been dealt with, and the number of its last prompt. */
  after: number;
  prompts: number;
  /** When the bot last wrote to it. */
  toldAtMs?: number;
}
