// A message on its way through a codec: what is read from a text, and what is needed to write one.

import type { JsonObject } from "../base/json/json.js";
import type { Statement } from "../billing/types.js";
import type { Blobs, GivenFile } from "../file/types.js";
import type { Traits } from "../peer/traits.js";
import type { Binding, Card, OwnCard, Succession } from "../peer/types.js";
import type { Task, TaskError } from "../task/types.js";
import type { Introduction, Message } from "./types.js";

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
  /** The version of the protocol that it was asked for in. */
  version: string;
  /** As it was asked for, to be given back. */
  given: JsonObject;
  /** The latest update for it in the outbox. */
  messageId?: string;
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
  /** Of a request whose `threadId` has just been made up for it. */
  isFirstInThread?: boolean;
  /** Of a request: what holds for this task, whatever its sender's card says. */
  traits?: Traits;
}

export interface CardInbound extends Envelope {
  taskId: null;
  message: Introduction<Card>;
}

export interface StatementInbound extends Envelope {
  taskId: null;
  message: Statement;
}

/** A request for the messages that wait to be collected by its sender. */
export interface Collect {
  /** The ids of those that the sender has taken in since it last asked. */
  received: string[];
  /** The largest answer that the sender reads. */
  maxBytes: number | null;
}

export interface CollectInbound extends Envelope, Collect {}

/** A message as it is handed to whoever collects it. */
export interface CollectedMessage {
  id: string;
  text: string;
}

/** A raw message as its codec reads it. All of it is a claim until the sender is proven. */
export type Inbound = TaskInbound | CardInbound | StatementInbound;

export function isCard(inbound: Inbound): inbound is CardInbound {
  return "card" in inbound.message;
}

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

/** A message of ours, with all that a codec needs to write it. */
export interface Outbound extends Letterhead {
  task: Task;
  binding: Binding | null;
  message: Message;
  files: GivenFile[];
  /** For a dispatch by HTTP: what lets the provider call back, and read data while it works. */
  pass: Pass | null;
}

/** The writing side of a protocol whose speakers have keys, and send each other their cards. */
export interface Friendship {
  introduce(head: Letterhead, introduction: Introduction<OwnCard>): Promise<Written>;
  writeStatement(head: Letterhead, statement: Statement): Promise<Written>;
  writeCollect(head: Letterhead, collect: Collect): Promise<Written>;
  signAgain(text: string, signer: Signer): Promise<string>;
  seal(text: string, recipient: { id: string; sealingKey: string }): Promise<string>;
}

export interface Pass {
  key: string;
  /** A null customer is the public partition. */
  collections: { customerId: string | null; name: string }[];
}

/** What a response amounts to: a message, a failed dispatch, or nothing. */
export type Reply = { inbound: Inbound } | { fault: TaskError } | null;
