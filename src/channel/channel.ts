import type { Handoff, Wire } from "../message/types.js";
import type { Peer } from "../peer/types.js";

/** What carries bytes to a peer. */
export interface Channel {
  name: string;
  /** Where this channel would take a message for the peer, or null if it cannot. */
  destination(peer: Peer): Promise<string | null>;
  /** Gives up when `signal` aborts, and says as ever whether the message may have arrived. */
  send(destination: string, wire: Wire, peer: Peer, signal: AbortSignal): Promise<Handoff>;
  close(): void;
}
