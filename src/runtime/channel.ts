// All that the runtime knows of a channel. The channels themselves are listed in channel/index.ts.

import type { JsonObject } from "../base/json/json.js";
import type { Letter } from "../feed/desk/types.js";
import type { NOTICE_TYPES, NoticeWay } from "../feed/notices.js";
import type { FeedEvent } from "../feed/types.js";
import type { Endpoint } from "../feed/webhook/types.js";
import type { Written } from "../message/envelope.js";
import type { MailUse } from "../message/pacing.js";
import type { Handoff } from "../message/transport.js";
import type { Peer } from "../peer/types.js";

/** Asked every second by a channel that waits for the peer's own answer: is that still worth waiting for? */
export type KeepWaiting = (waitedMs: number) => Promise<boolean>;

export type Addressee = Pick<Peer, "id" | "address" | "url" | "keyHeader"> & Partial<Peer>;

/** Carries bytes to a peer. */
export interface Sender {
  /** Where this channel would take a message for the peer, or null if it cannot. Throws if it lacks something to send with. */
  destination(peer: Addressee): Promise<string | null>;
  /** Of a channel with a rate limit: runs `send` if its turn has come, and otherwise says why it must wait. */
  inTurn?<Sent extends Handoff | null>(use: MailUse, send: () => Promise<Sent>): Promise<Sent | Handoff>;
  /** Gives up when `signal` aborts, and says as ever whether the message may have arrived. */
  send(
    destination: string,
    wire: Written,
    peer: Addressee,
    signal: AbortSignal,
    keepWaiting: KeepWaiting,
  ): Promise<Handoff>;
  /** A send that awaits a reply stays open until the peer's agent has done the work. */
  waitsForAgent?: true;
  close(): void;
}

/** What a timer needs read before it fires: all that this peer had sent by `sinceMs`. */
export interface Expected {
  peer: Peer;
  sinceMs: number;
  /** The channel that carried the task's request. */
  requestChannel: string | null;
}

/** Brings what has arrived to the intake. Any number of processes may call either method at once. */
export interface Reader {
  /** Takes in messages as they come, until `stop` aborts. It outlasts every failure. */
  watch(stop: AbortSignal): Promise<void>;
  /**
   * Takes in what has come so far. With `expected`, it does only what that needs. Gives false if something may be left,
   * and may throw why.
   */
  catchUp(signal: AbortSignal, expected?: Expected): Promise<boolean>;
  /** An outcome that is due on this channel is waited for through an outage of any length. */
  isDurable?: true;
}

export interface Channel extends Sender {
  name: string;
  /** The peer's address on this channel, whether or not we have an account there. */
  addressOf?(peer: Addressee): string | null;
  /** A channel whose messages are pushed to us, or come back as replies, has none. */
  reader?: Reader;
}

/** News for the owner. */
export interface Notice {
  /** The same in each try. */
  id: string;
  type: (typeof NOTICE_TYPES)[keyof typeof NOTICE_TYPES] | "test" | "decided" | "undecided";
  timestamp: string;
  data: JsonObject & { text: string };
  /** Without any name, code or id that a peer has chosen, for a reader that would take those as its owner's word. */
  ownWords: string;
}

/** One attempt at a delivery. */
export interface WebhookCall extends Endpoint {
  messageId: string;
  body: string;
  /** It must not lead to this machine or its network. */
  isPublicOnly: boolean;
}

/** Sends one or more notices to the owner, or posts to a webhook. */
export type Notifier = (
  what: { way: NoticeWay; notices: Notice[]; token?: string } | { way: "webhook"; call: WebhookCall },
  signal: AbortSignal,
) => Promise<Handoff>;

/** One mail to the owner. */
export interface OwnersMail {
  notices: Notice[];
  /** Set if it asks something. A reply must have it. */
  token?: string;
  /** The letters whose replies were not clear, each with the prompts that are to be put again. */
  unclear?: Letter[];
  /** Called with whether the mail may have arrived. */
  settle(mayHaveArrived: boolean): Promise<void>;
}

/** Where people are asked by mail or in a chat, and answer. */
export interface Desk {
  /** Acts on the owner's replies. Gives what the owner is to be told of those, and of what has been decided elsewhere. */
  attendMail(): Promise<OwnersMail>;
  /** Puts what is asked into the notices that can be answered. */
  askByMail(told: [FeedEvent, Notice][], unclear: Letter[]): Promise<OwnersMail>;
  /** Keeps a bot connected, until `stop` aborts. It outlasts every failure. */
  keepBots(stop: AbortSignal): Promise<void>;
}
