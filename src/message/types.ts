import type { Problem, Wording } from "../base/error.js";
import type { JsonObject } from "../base/json.js";
import type { BillLines, Dispute, Micros, PinnedPrice, Usage } from "../billing/types.js";
import type { Blobs, GivenFile } from "../file/types.js";
import type { TraitFlags, Traits } from "../peer/traits.js";
import type { Binding, Card, OwnCard, Succession } from "../peer/types.js";
import type { Brief, Priority, Quote, Result, RetryPolicy, Task, TaskContext, TaskError } from "../task/types.js";

export interface BillOnWire {
  number: number | null;
  lines: BillLines;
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
}

/** What our own work took. */
export interface Effort extends Usage {
  durationMs: number;
}

/** What one node says to another about a task, in no dialect. `round` is left out in the first. */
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
  | { type: "answer"; number: number; text: string }
  | { type: "cancel"; reason: Wording }
  | { type: "cancelled" }
  | { type: "redo"; reason: Wording; deadlineMs: number }
  /** The provider takes its bill back. */
  | { type: "withdrawal"; reason: Wording }
  /** The requester will never pay the bill. */
  | { type: "void"; reason: Wording }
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

export type MessageType = Message["type"] | Introduction<Card>["type"] | Update["type"];

/** Why we believe that a message is from whom it says. `dkim` is a From line that its domain stands behind, and `address` one with nothing more. */
export type Proof = "signature" | "key" | "dkim" | "address" | "none";

/** A message as text. The subject is for channels that have one. */
export interface Wire {
  subject: string | null;
  text: string;
}

/** A message of ours, ready for a channel. */
export interface Written extends Wire {
  /** Its id in the outbox, for a channel to send along, so that a report of failure can quote it. */
  id?: string;
  /** Where the text holds a secret, or suits one channel only: what is stored and shown in its place. */
  shown?: string;
  /** The secret that `shown` leaves out. */
  secret?: string;
  /** Its answer may come only as the reply to this send, for a channel that can wait for one. */
  awaitsReply?: boolean;
  /** Where it is not plain JSON. */
  contentType?: string;
  isSigned?: boolean;
  isSealed?: boolean;
  /** For a callback: the headers that its requester asked for, in place of our key for that peer. */
  headers?: Record<string, string>;
}

/** Where a requester wants one task's outcome posted. */
export interface Callback {
  url: string;
  headers: Record<string, string>;
  /** Where the same headers let us read the requester's records. */
  data?: { url: string; collections: string[] };
}

/** Where a requester that polls wants a task's updates posted as well. */
export interface Push extends Pick<Callback, "url" | "headers"> {
  id: string;
  contentType: string;
  /** The version of the dialect that it was asked for in. */
  version: string;
  /** As it was asked for, to be given back. */
  given: JsonObject;
  /** The latest update for it in the outbox. */
  messageId?: string;
}

/** What a channel brought, before anyone has read it. */
export interface RawMessage extends Wire {
  channel: string;
  /** When it reached us, which for mail is when it reached the mailbox. */
  atMs: number;
  address: string | null;
  /** The channel's own id, such as a mail's Message-ID. */
  transportId: string | null;
  raw: Uint8Array | null;
  /** The text came sealed, and has been opened. */
  isSealed?: boolean;
  /** The domain of `address` stands behind it. */
  isAuthentic?: boolean;
  /** The task that its subject names. */
  namedTaskId?: string;
  /** Set where the channel can refuse its caller. It then takes nothing without proof. */
  caller?: {
    ipAddress: string | null;
    /** The SHA-256 of the key that the caller presented. */
    keyHash?: string;
    /** The peer that we called ourselves, at its registered URL. */
    calledPeerId?: string;
    /** The task whose own key the caller presented. It can speak of no other. */
    taskKey?: string;
    /** Whose key that was, for the audit log. */
    keyHolderId?: string;
    /** The dispatch whose response this is. */
    attempt?: number;
  };
}

interface Envelope {
  dialect: string;
  /** The same for every repeat of this message. Null where only the task's state can tell a repeat. */
  messageId: string | null;
  /** Null where the message does not say. The sender is then the task's peer, or whoever has that key or address. */
  senderId: string | null;
  senderName: string | null;
  recipientId: string | null;
  expiresAtMs: number | null;
  /** Leads from the sender's earlier signing keys to the one that it uses now. */
  succession?: Succession[];
  /** Where the text holds a secret: what is stored and shown in its place. */
  shown?: string;
  isSignedBy(signingKey: string): Promise<boolean>;
}

export interface TaskInbound extends Envelope {
  taskId: string;
  message: Message;
  /** Which request under that id it is about, where its sender says. */
  requestHash?: string;
  /** The bytes of the files that the message lists. */
  blobs?: Blobs;
  callback?: Callback;
  /** The peer's own ids for the task. */
  ids?: Pick<Task, "remoteId" | "threadId">;
  /** Of a request: what holds for this task, whatever its sender's card says. */
  traits?: Traits | Partial<TraitFlags>;
}

export interface CardInbound extends Envelope {
  taskId: null;
  message: Introduction<Card>;
}

/** A request for the messages that a node holds for its sender. */
export interface Collect {
  /** The ids of those that the sender has taken in since it last asked. */
  received: string[];
  /** The largest answer that the sender reads. */
  maxBytes: number | null;
}

export interface CollectInbound extends Envelope, Collect {}

/** A message as it is handed to whoever collects it. */
export interface HeldMessage {
  id: string;
  text: string;
}

/** A parcel as its dialect reads it. All of it is a claim until the sender is proven. */
export type Inbound = TaskInbound | CardInbound;

export interface Signer {
  /** A JWK, as JSON text. */
  privateKey: string;
  succession: Succession[];
}

export interface Letterhead {
  messageId: string;
  sender: Signer & { id: string; name: string; address: string | null; url: string | null };
  recipientId: string;
  createdAtMs: number;
  expiresAtMs: number;
}

/** A message of ours, with all that a dialect needs to write it. */
export interface Outbound extends Letterhead {
  task: Task;
  binding: Binding | null;
  message: Message;
  files: GivenFile[];
  /** For a dispatch by HTTP: what lets the provider call back, and read data while it works. */
  pass: Pass | null;
}

/** The writing side of a dialect whose speakers have keys, and send each other their cards. */
export interface Friendship {
  introduce(head: Letterhead, introduction: Introduction<OwnCard>): Promise<Written>;
  writeCollect(head: Letterhead, collect: Collect): Promise<Written>;
  signAgain(text: string, signer: Signer): Promise<string>;
  seal(text: string, recipient: { id: string; sealingKey: string }): Promise<string>;
}

export interface Pass {
  key: string;
  /** A null customer is the public partition. */
  collections: { customerId: string | null; name: string }[];
}

/** What a server answered. The text is null where the body broke off or ran past the size limit. */
export interface HttpResponse {
  server: string;
  status: number;
  text: string | null;
  /** It ran past the limit, so asking again would not help. */
  isOversized?: boolean;
  /** As the server wrote it, so it may be relative. */
  location?: string;
  contentType?: string;
  /** In place of `text`, where bytes were asked for. */
  bytes?: Uint8Array;
}

/**
 * How an attempt to send ended. `later` and `refused` mean that it certainly did not arrive. `words` are an agent's own
 * reply, which may have messages in it. They are empty if one was waited for and none came.
 */
export type Handoff =
  | { outcome: "sent"; transportId: string | null; response?: HttpResponse; words?: string }
  | { outcome: "later" | "refused" | "unknown"; problem: Problem; response?: HttpResponse; retryAtMs?: number };

/** Why a channel takes no message for now. That is no failure of the message, and costs it no attempt. */
export interface Hindrance {
  problem: Problem;
  retryAtMs: number;
}

export interface Pace {
  perMinute: number;
  perDay: number;
  repliesPerPeerPerHour: number;
}

/** A reply is any message but a request. */
export type MailUse = { kind: "request" | "reply"; peerId: string } | { kind: "notice" };

export interface DeliveryReport {
  action: "failed" | "delayed";
  /** What the far server said. */
  words: string;
  /** That of the returned mail. */
  subject: string | null;
  /** It is in RFC 3464's form, and not in words alone. */
  isFormal: boolean;
  /** All that the report says and returns of the mail. */
  quoted: string;
}

/** What a response amounts to: a message, a failed dispatch, or nothing. */
export type Reply = { inbound: Inbound } | { fault: TaskError } | null;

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

export type Disposition = "applied" | "duplicate" | "ignored" | "bounce" | "delayed" | "needs_attention";

/** What became of a parcel. */
export interface IntakeResult {
  outcome: Disposition;
  taskId: string | null;
  problem: Problem | null;
  /** The message as which an unreadable one is kept for the owner. */
  keptId?: string;
  /** It took effect though nothing proves its sender, so anyone can send any number like it. */
  isUnproven?: boolean;
  /** Set where the message was turned away without effect. `unfit` is a request that we could not do as it stands. */
  turnedAway?: "unreadable" | "unproven" | "misdirected" | "unfit";
}

/** How far a folder has been read. */
export interface MailCursor {
  uidValidity: string;
  uid: number;
  /** After the server renumbers the folder, mail up to this UID may be old, and is judged by its date. */
  oldUpToUid: number;
  /** The mails behind the cursor that could not be read yet. The one that was tried last stands last. */
  deferred?: DeferredMail[];
}

export interface DeferredMail {
  uid: number;
  /** Null where the server would not say. */
  address: string | null;
  /** When the cursor passed it. */
  sinceMs: number;
  problem: Problem;
}
