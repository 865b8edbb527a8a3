// A message that carries its sender's card: a friend request, the answer to ours, or news of a change.

import { problem } from "../../base/error.js";
import { addressIn, isPlainlyPrivate, isSameHost } from "../../base/net/address.js";
import { answersRepeat, asks } from "../../message/delivery.js";
import type { CardInbound } from "../../message/envelope.js";
import { addMessage, findMessage, updateMessage } from "../../message/queries.js";
import type { IntakeResult, RawMessage } from "../../message/transport.js";
import type { Proof } from "../../message/types.js";
import { asCaller, cardChanges, completed, newPeer, withNewCard, withUrlChosenBy } from "../../peer/peer.js";
import { findPeer, savePeer } from "../../peer/queries.js";
import { withSenderAddress } from "../../peer/reach.js";
import { supports } from "../../peer/traits.js";
import { judgeCard } from "../../peer/trust.js";
import type { Peer } from "../../peer/types.js";
import { readIdentity } from "../../settings/queries.js";
import { enqueue, hurryOutbox, putSend } from "../outbound/outbox.js";
import { ownCard } from "../peer/card.js";
import { inviteFault, useInvite } from "../peer/invites.js";
import { keyFromCard, registerPeer } from "../peer/register.js";
import { rememberUntilExpiry } from "../retention/sweep-job.js";
import type { UnitOfWork } from "../unit.js";
import { type Admitted, type Arrival, columnsOf, digestOf, type Finding, hasExpired, proofOf } from "./arrival.js";
import { auditRateLimited, isWithinRateLimit } from "./rate-limit.js";

/** The sender as it would be stored. A card that a later one has overtaken changes nothing. */
function withCardOf(
  unit: UnitOfWork,
  { rawMessage, inbound }: Arrival<CardInbound>,
  known: Peer | null,
  proof: Proof,
): Peer {
  const { card } = inbound.message;
  if (!known) return newPeer(asCaller(withSenderAddress(card, rawMessage, unit.chats), inbound.dialect), unit.nowMs);
  if (proof === "signature" && (card.updatedAtMs ?? Number.POSITIVE_INFINITY) < (known.updatedAtMs ?? 0)) return known;
  return withNewCard(known, asCaller(completed(card, known), inbound.dialect));
}

/**
 * A node whose own URL is private invites only those who are on its network. One of them that calls from there, and
 * names the host that it calls from, leads us to nothing that it could not reach itself.
 */
async function isNeighbour(unit: UnitOfWork, { caller }: RawMessage, url: string): Promise<boolean> {
  const [{ url: ours }, named, from] = [await unit.settings(), addressIn(url), caller?.ipAddress];
  return Boolean(ours && isPlainlyPrivate(ours) && named && from && isSameHost(named, from));
}

/** Changes nothing. With `vouched`, the owner has said to believe it. */
export async function authenticateCard(
  unit: UnitOfWork,
  arrival: Arrival<CardInbound>,
  vouched: boolean,
): Promise<Finding> {
  const { rawMessage, inbound } = arrival;
  const { type, card, invite } = inbound.message;
  const { agentId } = await readIdentity(unit.db);
  if (inbound.recipientId !== agentId || card.id === agentId)
    return { refuse: problem("not_for_us"), turnedAway: "misdirected" };
  const peer = await findPeer(unit.db, "id", card.id);
  if (peer && peer.dialect !== inbound.dialect) return { refuse: problem("dialect_differs"), turnedAway: "unproven" };
  const { proof, signer: pinned } = await proofOf(arrival, peer, unit.chats);
  const signer = pinned ?? (card.signingKey && (await inbound.isSignedBy(card.signingKey)) ? card.signingKey : null);
  const fault = await inviteFault(unit, arrival);
  const verdict = judgeCard({
    peer,
    proof,
    signer,
    card,
    channel: rawMessage.channel,
    address: rawMessage.address,
    mustProve: rawMessage.caller !== undefined,
    isRequest: type === "befriend",
    isInvited: fault === null,
  });
  if ("refuse" in verdict) return { refuse: verdict.refuse, turnedAway: "unproven" };
  if (hasExpired(arrival)) return { refuse: problem("message_expired"), turnedAway: "misdirected" };
  const proposed = withCardOf(unit, arrival, peer, proof);
  const url = proposed.url === peer?.url ? null : proposed.url;
  // Only a URL that shows itself to be private can be approved as such. Where a name leads is up to whoever owns it.
  const isPrivate = url !== null && isPlainlyPrivate(url);
  const isVetted = isPrivate && (vouched || (!peer && fault === null && (await isNeighbour(unit, rawMessage, url))));
  const doubt = isPrivate && !isVetted ? problem("url_private", { url: new URL(url).href }) : null;
  if ("quarantine" in verdict && !vouched)
    return { quarantine: verdict.quarantine, proof, peerId: card.id, why: doubt ?? (invite ? fault : null) };
  if (doubt) return { quarantine: peer ? "card" : "friend", proof, peerId: card.id, why: doubt };
  const admit = withUrlChosenBy(isVetted ? "owner" : "peer", proposed, peer);
  return { admit, task: null, signer, proof: signer ? "signature" : proof };
}

/** Our last answer will do for a repeat, unless our card has changed since. */
async function answerWithCard(unit: UnitOfWork, peer: Peer, isRepeat: boolean): Promise<void> {
  const card = await ownCard(unit.db);
  const last = isRepeat ? await findMessage(unit.db, { peerId: peer.id, type: "befriended", direction: "out" }) : null;
  if (last && (last.atMs > (card.updatedAtMs ?? 0) || !supports(peer.traits, "deduplicates"))) {
    if (answersRepeat(last, peer.traits)) await putSend(unit, last, unit.nowMs);
  } else await enqueue(unit, peer.id, null, { type: "befriended", card, heardAtMs: peer.updatedAtMs ?? undefined });
}

async function takeCard(unit: UnitOfWork, { inbound }: Arrival<CardInbound>, proposed: Peer): Promise<Peer> {
  const { type, heardAtMs = Number.POSITIVE_INFINITY } = inbound.message;
  const known = await findPeer(unit.db, "id", proposed.id);
  const hasOurCard = type === "befriended" && heardAtMs >= ((await ownCard(unit.db)).updatedAtMs ?? 0);
  const peer: Peer = { ...proposed, pairing: "done", introductionId: hasOurCard ? null : proposed.introductionId };
  const changes = known ? cardChanges(known, { ...peer, ...peer.onCard }) : [];
  await (known && changes.length === 0 ? savePeer(unit.db, peer) : registerPeer(unit, peer));
  if ((await keyFromCard(unit, known, peer, null)) === "")
    await unit.vault.write(unit.db, `credential:${peer.id}`, null);
  if (known?.pairing === "invited") await unit.vault.write(unit.db, `invite:${peer.id}`, null);

  const fields = changes.map(({ field }) => field).join(", ");
  if (!known) await unit.announce({ name: "friend_added", peer: peer.name });
  else if (known.pairing === "asked" || known.pairing === "invited")
    await unit.announce({ name: "friend_accepted", peer: peer.name });
  if (fields) await unit.announce({ name: "card_updated", peer: peer.name, fields });
  if (fields || known?.pairing === "invited") await hurryOutbox(unit, peer.id);
  return peer;
}

export async function admitCard(
  unit: UnitOfWork,
  arrival: Arrival<CardInbound>,
  { admit: proposed, proof, signer }: Admitted,
  vouched: boolean,
): Promise<IntakeResult> {
  // A card that changes nothing is believed without proof, so anyone can send those.
  const isUnproven = !vouched && (proof === "address" || proof === "none");
  if (isUnproven && !(await isWithinRateLimit(unit, "message_received", { agentId: proposed.id })))
    return { outcome: "duplicate", taskId: null, problem: null };
  const { rawMessage, inbound } = arrival;
  const { type } = inbound.message;
  const [peerId, seenId] = [proposed.id, inbound.messageId ?? digestOf(rawMessage)];
  const seen = await findMessage(unit.db, { peerId, seenId });
  const entry = { agentId: peerId, details: { type, proof } };
  await (seen ? auditRateLimited(unit, "message_repeated", entry) : unit.audit("message_received", entry));
  if (seen) await updateMessage(unit.db, seen.id, { copies: seen.copies + 1 });
  else {
    const marks = { id: unit.newId(), seenId, digest: vouched ? digestOf(rawMessage) : null };
    await addMessage(unit.db, { ...columnsOf(rawMessage), ...marks, state: "applied", type, peerId, proof, signer });
  }
  // The owner may accept again, by its old request, a peer that was removed.
  const known = seen && !vouched ? await findPeer(unit.db, "id", peerId) : null;
  if (!known) await useInvite(unit, arrival);
  const peer = known ?? (await takeCard(unit, arrival, proposed));
  if (asks(type)) await answerWithCard(unit, peer, known !== null);
  await rememberUntilExpiry(unit, inbound, rawMessage.atMs);
  return { outcome: known ? "duplicate" : "applied", taskId: null, problem: null };
}
