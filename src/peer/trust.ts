// Whom to believe. Pure: what is known of the sender and of the message gives a verdict.

import { type Problem, problem } from "../base/error.js";
import type { Proof } from "../message/types.js";
import { cardChanges, completed } from "./peer.js";
import { mailsFrom } from "./reach.js";
import type { Card, Peer } from "./types.js";

/** A random UUID. An id that the requester made up, such as `report-1`, proves nothing by being known. */
const UNGUESSABLE_ID = /^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/i;

export function isUnguessable(taskId: string): boolean {
  return UNGUESSABLE_ID.test(taskId);
}

export interface Claim {
  /** The peer that the message says it is from, if we know one by that id. */
  peer: Peer | null;
  proof: Proof;
  channel: string;
  /** No sender is forged in a chat. */
  isChat: boolean;
  /** The address that the channel says it came from. */
  address: string | null;
  /** The channel can tell the caller no, so nothing unproven needs to wait for the owner. */
  mustProve: boolean;
  /** For a reply: its task's id, and the channel that carried the request. Null for a new task. */
  replyTo: { taskId: string; requestChannel: string | null } | null;
}

export type Verdict = { admit: Peer } | { quarantine: "stranger" | "unverified" } | { refuse: Problem };

export function judge({ peer, proof, channel, isChat, address, mustProve, replyTo }: Claim): Verdict {
  const unanswerable = channel === "mail" && address === null;
  if (!peer)
    return replyTo || mustProve || unanswerable ? { refuse: problem("sender_unknown") } : { quarantine: "stranger" };
  if (peer.trustLevel === "blocked") return { refuse: problem("sender_blocked") };
  if (channel === "mail" && !mailsFrom(peer, address)) {
    return { refuse: problem("address_mismatch", { address: address ?? "" }) };
  }
  if (!replyTo && !peer.maySendWork) return { refuse: problem("sender_is_provider") };
  if (peer.signingKey) return proof === "signature" ? { admit: peer } : { refuse: problem("signature_required") };
  if (isChat && proof === "none")
    return { refuse: problem("chat_sender_differs", { channel, address: address ?? "" }) };
  if (proof === "key" || proof === "dkim") return { admit: peer };
  if (mustProve) return { refuse: problem("credential_required") };
  if (proof === "address" && replyTo?.requestChannel === "http") return { refuse: problem("credential_required") };
  if (proof === "address" && peer.requireDkim && !isChat) return { quarantine: "unverified" };
  // Everyone in a chat sees a task's id, and could put it in a forged mail.
  const cameBack = replyTo?.requestChannel === (isChat ? channel : "mail");
  if (proof === "address" && cameBack && isUnguessable(replyTo.taskId)) return { admit: peer };
  return peer.allowUnsigned ? { admit: peer } : { quarantine: "unverified" };
}

export interface CardClaim extends Pick<Claim, "peer" | "proof" | "channel" | "address" | "mustProve"> {
  card: Card;
  /** It asks to be our friend, as opposed to answering us or giving news. */
  isRequest: boolean;
  /** The key that the message is signed with, if that is the pinned one, its successor or the card's own. */
  signer: string | null;
  /** It bears an invite of ours that is unused and in date. */
  isInvited: boolean;
}

export type CardVerdict = { believe: true } | { quarantine: "friend" | "card" } | { refuse: Problem };

/** A message that carries its sender's card. Only the pinned key, or a newcomer's invite, is believed outright. */
export function judgeCard(claim: CardClaim): CardVerdict {
  const { peer, proof, channel, address, card, isRequest, signer, isInvited } = claim;
  if (peer?.trustLevel === "blocked") return { refuse: problem("sender_blocked") };
  if (card.signingKey !== signer) return { refuse: problem("signature_required") };
  const isPinned = proof === "signature";
  // The pinned key may move its peer to a new address, and a stranger has no other address than its card's.
  const isCardsOwn = (isPinned || !peer) && address !== null && address === (card.address ?? peer?.address ?? address);
  if (channel === "mail" && !isCardsOwn && !(peer && mailsFrom(peer, address))) {
    return { refuse: problem("address_mismatch", { address: address ?? "" }) };
  }
  if (isPinned) return { believe: true };
  if (!peer)
    return !isRequest
      ? { refuse: problem("sender_unknown") }
      : isInvited
        ? { believe: true }
        : { quarantine: "friend" };
  // Whoever holds an invite could claim a friend's id, and with it that friend's open tasks.
  if (isInvited) return { quarantine: "card" };
  if (peer.signingKey) return { refuse: problem("signature_required") };
  if (claim.mustProve && proof !== "key" && signer === null) return { refuse: problem("credential_required") };
  if (cardChanges(peer, completed(card, peer)).length > 0) return { quarantine: "card" };
  const isProven = proof === "key" || proof === "dkim" || (peer.allowUnsigned && !peer.requireDkim);
  return !isRequest || isProven ? { believe: true } : { quarantine: "friend" };
}
