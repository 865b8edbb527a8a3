import type { Handoff, MailUse, Written } from "../message/types.js";
import type { Peer } from "../peer/types.js";

/** Asked every second by a channel that waits for the peer's own answer: is that still worth waiting for? */
export type KeepWaiting = (waitedMs: number) => Promise<boolean>;

export type Addressee = Pick<Peer, "id" | "address" | "url" | "keyHeader"> & Partial<Peer>;

/** Finds a task at a provider that is polled: by the provider's own id, or else by that of our request. */
export type Lookup = { remoteId: string } | { messageId: string };

/** What keeps up with a provider that is polled. */
export interface Follower {
  /** The response is the task as it stands. It has none if the task is not found by its request. */
  lookUp(peer: Addressee, lookup: Lookup, signal: AbortSignal): Promise<Handoff>;
  /** Listens to the task's stream, and gives true if that tells of a change. */
  watch(peer: Addressee, remoteId: string, signal: AbortSignal): Promise<boolean>;
}

/** What carries bytes to a peer. */
export interface Channel {
  name: string;
  /** Where this channel would take a message for the peer, or null if it cannot. Throws if it lacks something to send with. */
  destination(peer: Addressee): Promise<string | null>;
  /** Of a channel that may send only so much: runs `send` if its turn has come, and otherwise says why it must wait. */
  inTurn?<Sent extends Handoff | null>(use: MailUse, send: () => Promise<Sent>): Promise<Sent | Handoff>;
  /** Gives up when `signal` aborts, and says as ever whether the message may have arrived. */
  send(
    destination: string,
    wire: Written,
    peer: Addressee,
    signal: AbortSignal,
    keepWaiting: KeepWaiting,
  ): Promise<Handoff>;
  close(): void;
}
