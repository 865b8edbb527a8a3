// What peers say to each other, in no protocol, and the record that is kept of it.

import type { Problem, Wording } from "../base/error.js";
import type { JsonObject } from "../base/json/json.js";
import type { BillLines, Dispute, Micros, PinnedPrice, Statement, Usage } from "../billing/types.js";
import type { Card, OwnCard } from "../peer/types.js";
import type { Brief, Chain, Priority, Quote, Result, RetryPolicy, TaskContext, TaskError } from "../task/types.js";

export interface BillOnWire {
  number: number | null;
  lines: BillLines;
  signed?: JsonObject;
}

export interface Request {
  type: "request";
  brief: Brief;
  budgetMicros: Micros | null;
  deadlineMs: number | null;
  /** What the requester read on the provider's card. */
  price?: PinnedPrice;
  priority?: Priority;
  context?: TaskContext;
  retry?: RetryPolicy | null;
  /** The id of the earlier task that this one follows. */
  follows?: string;
  allowsSubtasks?: boolean;
  chain?: Chain;
}

/** What our own work took. */
export interface Effort extends Usage {
  durationMs: number;
}

/** What one node says to another about a task. `round` is left out in the first. */
export type Message = { round?: number } & (
  | Request
  | { type: "accept"; quote?: Quote }
  | { type: "reject"; reason: Wording }
  | { type: "result"; result: Result; bill: BillOnWire | null; effort?: Effort; metadata?: JsonObject }
  | { type: "failure"; error: TaskError; bill: BillOnWire | null; metadata?: JsonObject }
  | { type: "bill"; bill: BillOnWire }
  | { type: "approval"; billNumber: number | null; amountMicros: Micros }
  | { type: "dispute"; billNumber: number | null; dispute: Dispute }
  | { type: "question"; number: number; text: string }
  /** `number` rises with each report. It is null where they cannot overtake each other. */
  | { type: "progress"; number: number | null; text: string }
  | { type: "answer"; number: number; text: string }
  | { type: "cancel"; reason: Wording }
  | { type: "cancelled" }
  | { type: "redo"; reason: Wording; deadlineMs: number }
  /** The provider takes its bill back. */
  | { type: "withdrawal"; reason: Wording }
  /** The requester will never pay the bill. */
  | { type: "void"; reason: Wording }
  /** The provider gives back this much of a paid bill, and the requester says that it has booked that. */
  | { type: "refund"; amountMicros: Micros }
  | { type: "refunded" }
);

/** What one node says to another about itself: a friend request, the answer to one, or news of a changed card. */
export interface Introduction<Whose extends Card | OwnCard> {
  type: "befriend" | "befriended" | "card";
  card: Whose;
  note?: string;
  /** Shows that the holder of the card's key has that invite's secret. */
  invite?: { id: string; proof: string };
  /** In an answer: the date of the other side's card that the sender now has. */
  heardAtMs?: number;
}

/** A task as it stands when this is sent, for a requester that has asked for that. */
export interface Update {
  type: "update";
}

export type MessageType = Message["type"] | Introduction<Card>["type"] | Statement["type"] | Update["type"];

/** Why we believe that a message is from whom it says. `dkim` is a From line that its domain stands behind, and `address` one with nothing more. */
export type Proof = "signature" | "key" | "dkim" | "address" | "none";

/** `offered` is for a requester that polls, and is never sent. */
export type OutboxState = "offered" | "queued" | "sending" | "sent" | "unknown" | "failed" | "dropped";
export type InboxState = "applied" | "ignored" | "waiting" | "denied" | "unreadable";

/** A stored message, without its body. */
export interface MessageRecord {
  id: string;
  direction: "in" | "out";
  type: MessageType | null;
  state: OutboxState | InboxState;
  peerId: string | null;
  taskKey: string | null;
  taskId: string | null;
  channel: string | null;
  proof: Proof | null;
  /** The public key that it is signed with. */
  signer: string | null;
  sealed: boolean;
  address: string | null;
  subject: string | null;
  transportId: string | null;
  problem: Problem | null;
  /** How often it came in, or went out and may have arrived. */
  copies: number;
  /** Failed attempts to send since the last that worked. */
  failures: number;
  atMs: number;
}
