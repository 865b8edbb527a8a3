import type { Problem, Wording } from "../base/error.js";
import type { BillLines, Dispute, Micros } from "../billing/types.js";
import type { Brief, Result, TaskError } from "../task/types.js";

export interface BillOnWire {
  number: number | null;
  lines: BillLines;
}

/** What one node says to another about a task, in no dialect. */
export type Message =
  | { type: "request"; brief: Brief; budgetMicros: Micros | null; deadlineMs: number | null }
  | { type: "accept" }
  | { type: "reject"; reason: Wording }
  | { type: "result"; result: Result; bill: BillOnWire | null }
  | { type: "failure"; error: TaskError; bill: BillOnWire | null }
  | { type: "bill"; bill: BillOnWire }
  | { type: "approval"; billNumber: number | null; amountMicros: Micros }
  | { type: "dispute"; billNumber: number | null; dispute: Dispute };

export type MessageType = Message["type"];

/** Why we believe that a message is from whom it says. `address` is a matching From line, and nothing more. */
export type Proof = "signature" | "key" | "address" | "none";

/** A message as text. The subject is for channels that have one. */
export interface Wire {
  subject: string | null;
  text: string;
}

/** What a channel brought, before anyone has read it. */
export interface Parcel extends Wire {
  channel: string;
  /** When it reached us, which for mail is when it reached the mailbox. */
  atMs: number;
  address: string | null;
  /** The channel's own id, such as a mail's Message-ID. */
  transportId: string | null;
  raw: Uint8Array | null;
  /** Set where the channel can refuse its caller. It then takes nothing without proof. */
  caller?: {
    ipAddress: string | null;
    /** The SHA-256 of the key that the caller presented. */
    keyHash?: string;
    /** The peer that we called ourselves, at its registered URL. */
    calledPeerId?: string;
  };
}

/** A parcel as its dialect reads it. All of it is a claim until the sender is proven. */
export interface Inbound {
  dialect: string;
  /** The same for every repeat of this message. */
  messageId: string;
  /** Null where only a subject line speaks. The sender is then taken to be the task's peer. */
  senderId: string | null;
  senderName: string | null;
  recipientId: string | null;
  taskId: string;
  expiresAtMs: number | null;
  message: Message;
  isSignedBy(signingKey: string): Promise<boolean>;
}

/** A message of ours, with all that a dialect needs to write it. */
export interface Outbound {
  messageId: string;
  sender: { id: string; name: string; address: string | null; privateKey: string };
  recipientId: string;
  taskId: string;
  createdAtMs: number;
  expiresAtMs: number;
  message: Message;
}

/** How an attempt to send ended. `later` and `refused` mean that it certainly did not arrive. */
export type Handoff =
  | { outcome: "sent"; transportId: string | null; reply?: Parcel }
  | { outcome: "later" | "refused" | "unknown"; problem: Problem };

export type OutboxState = "queued" | "sending" | "sent" | "unknown" | "failed" | "dropped";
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

export type Outcome = "applied" | "duplicate" | "ignored" | "needs_attention";

/** What became of a parcel. */
export interface Receipt {
  outcome: Outcome;
  taskId: string | null;
  problem: Problem | null;
  /** Set where the message was turned away without effect: it could not be read, or its sender was not believed. */
  turnedAway?: "unreadable" | "unproven" | "misdirected";
}

/** How far the inbox has been read. */
export interface MailCursor {
  uidValidity: string;
  uid: number;
  /** After the server renumbers the inbox, mail up to this UID may be old, and is judged by its date. */
  oldUpToUid: number;
}
