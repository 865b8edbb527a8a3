// What holds for any message that comes in, whether it is about a task or about its sender's card.

import type { QuarantineKind } from "../../approval/types.js";
import type { Problem } from "../../base/error.js";
import { sha256 } from "../../base/text.js";
import type { Inbound } from "../../message/envelope.js";
import type { RawMessage } from "../../message/transport.js";
import type { Proof } from "../../message/types.js";
import { latestKey } from "../../peer/keys.js";
import { listPeers } from "../../peer/queries.js";
import { type ChatForms, isSender } from "../../peer/reach.js";
import type { Peer } from "../../peer/types.js";
import type { Task } from "../../task/types.js";
import type { UnitOfWork } from "../unit.js";

export interface Arrival<Kind extends Inbound = Inbound> {
  rawMessage: RawMessage;
  inbound: Kind;
}

/** A kept message was within the limits when it came, and a limit lowered since must not strand it. */
export const ALREADY_CHECKED = { maxMessageBytes: Number.POSITIVE_INFINITY, maxJsonDepth: Number.POSITIVE_INFINITY };

export interface Proven {
  proof: Proof;
  /** The key that the message is signed with. */
  signer: string | null;
}

export type Admitted = Proven & { admit: Peer; task: Task | null };
export type Doubted = {
  quarantine: QuarantineKind;
  proof: Proof;
  peerId: string | null;
  why?: Problem | null;
  taskId?: string;
};
export type Refused = { refuse: Problem; turnedAway: "unproven" | "misdirected" | "unfit"; provenId?: string };

/** What authenticating a message has found. */
export type Finding = Admitted | Doubted | Refused;

/** A signature counts if it is the pinned key's, or that of a key to which the pinned one has handed over. */
export async function proofOf({ rawMessage, inbound }: Arrival, peer: Peer | null, chats: ChatForms): Promise<Proven> {
  if (!peer) return { proof: rawMessage.isAuthentic ? "dkim" : "none", signer: null };
  const signer = peer.signingKey && latestKey(peer.id, peer.signingKey, inbound.succession);
  if (signer && (await inbound.isSignedBy(signer))) return { proof: "signature", signer };
  const { calledPeerId, keyHash, taskKey, keyHolderId } = rawMessage.caller ?? {};
  // The task may have moved to another agent since its key was checked.
  if ((taskKey !== undefined && keyHolderId === peer.id) || calledPeerId === peer.id || keyHash === peer.keyHash)
    return { proof: "key", signer: null };
  if (!isSender(peer, rawMessage, chats)) return { proof: "none", signer: null };
  return { proof: rawMessage.isAuthentic ? "dkim" : "address", signer: null };
}

/** The peers that write from its address. Several may share a mailbox. */
export async function peersAt({ db, chats }: UnitOfWork, rawMessage: RawMessage): Promise<Peer[]> {
  return rawMessage.address === null ? [] : (await listPeers(db)).filter((peer) => isSender(peer, rawMessage, chats));
}

export function hasExpired({ rawMessage, inbound }: Arrival): boolean {
  return rawMessage.atMs >= (inbound.expiresAtMs ?? Number.POSITIVE_INFINITY);
}

/** The columns that an inbound message takes from its raw message. Only secrets are cut: a kept one is read again from them. */
export function columnsOf(
  { channel, address, subject, transportId, atMs, text, raw, isSealed }: RawMessage,
  shown?: string,
) {
  const body = { text: shown ?? text, raw: shown === undefined && !isSealed ? raw : null, sealed: isSealed ?? false };
  return { direction: "in" as const, copies: 1, channel, address, subject, transportId, atMs, ...body };
}

export function digestOf({ address, subject, text }: RawMessage): string {
  return sha256(JSON.stringify([address, subject, text]));
}
