// A message that carries its sender's card: a friend request, the answer to ours, or news of a change.

import { addressIn, isPlainlyPrivate, isSameHost } from "../../base/address.js";
import { problem } from "../../base/error.js";
import { answersRepeat, asks } from "../../message/delivery.js";
import { addMessage, findMessage, updateMessage } from "../../message/queries.js";
import type { CardInbound, Parcel, Receipt } from "../../message/types.js";
import { asCaller, cardChanges, completed, newPeer, withNewCard, withUrlChosenBy } from "../../peer/peer.js";
import { findPeer, savePeer } from "../../peer/queries.js";
import { heardFrom } from "../../peer/reach.js";
import { judgeCard } from "../../peer/trust.js";
import type { Peer } from "../../peer/types.js";
import { readIdentity } from "../../settings/queries.js";
import type { Step } from "../engine.js";
import { enqueue, hurryOutbox, putSend } from "../outbound/outbox.js";
import { ownCard } from "../peer/card.js";
import { inviteFault, useInvite } from "../peer/invites.js";
import { keyFromCard, registerPeer } from "../peer/register.js";
import { type Arrival, digestOf, envelopeOf, type Finding, hasExpired, type Proven, prove } from "./arrival.js";
import { auditRationed } from "./rate-limit.js";

/** The sender as it would be stored. A card that a later one has overtaken changes nothing. */
function withCardOf(step: Step, { parcel, inbound }: Arrival<CardInbound>, known: Peer | null, proof: string): Peer {
  const { card } = inbound.message;
  if (!known) return newPeer(asCaller(heardFrom(card, parcel.channel, parcel.address), inbound.dialect), step.nowMs);
  if (proof === "signature" && (card.updatedAtMs ?? Number.POSITIVE_INFINITY) < (known.updatedAtMs ?? 0)) return known;
  return withNewCard(known, asCaller(completed(card, known), inbound.dialect));
}

/**
 * A node whose own URL is private invites only those who are on its network. One of them that calls from there, and
 * names the host that it calls from, leads us to nothing that it could not reach itself.
 */
async function isNeighbour(step: Step, { caller }: Parcel, url: string): Promise<boolean> {
  const [{ url: ours }, named, from] = [await step.settings(), addressIn(url), caller?.ipAddress];
  return Boolean(ours && isPlainlyPrivate(ours) && named && from && isSameHost(named, from));
}

/** Changes nothing. With `vouched`, the owner has said to believe it. */
export async function examineCard(step: Step, arrival: Arrival<CardInbound>, vouched: boolean): Promise<Finding> {
  const { parcel, inbound } = arrival;
  const { type, card, invite } = inbound.message;
  const { agentId } = await readIdentity(step.db);
  if (inbound.recipientId !== agentId || card.id === agentId)
    return { refuse: problem("not_for_us"), turnedAway: "misdirected" };
  const peer = await findPeer(step.db, "id", card.id);
  if (peer && peer.dialect !== inbound.dialect) return { refuse: problem("dialect_differs"), turnedAway: "unproven" };
  const { proof, signer: pinned } = await prove(arrival, peer);
  const signer = pinned ?? (card.signingKey && (await inbound.isSignedBy(card.signingKey)) ? card.signingKey : null);
  const fault = await inviteFault(step, arrival);
  const verdict = judgeCard({
    peer,
    proof,
    signer,
    card,
    channel: parcel.channel,
    address: parcel.address,
    mustProve: parcel.caller !== undefined,
    isRequest: type === "befriend",
    isInvited: fault === null,
  });
  if ("refuse" in verdict) return { refuse: verdict.refuse, turnedAway: "unproven" };
  if (hasExpired(arrival)) return { refuse: problem("message_expired"), turnedAway: "misdirected" };
  const proposed = withCardOf(step, arrival, peer, proof);
  const url = proposed.url === peer?.url ? null : proposed.url;
  // Only a URL that shows itself to be private can be approved as such. Where a name leads is up to whoever owns it.
  const isPrivate = url !== null && isPlainlyPrivate(url);
  const isVetted = isPrivate && (vouched || (!peer && fault === null && (await isNeighbour(step, parcel, url))));
  const doubt = isPrivate && !isVetted ? problem("url_private", { url: new URL(url).href }) : null;
  if ("hold" in verdict && !vouched)
    return { hold: verdict.hold, proof, peerId: card.id, why: doubt ?? (invite ? fault : null) };
  if (doubt) return { hold: peer ? "card" : "friend", proof, peerId: card.id, why: doubt };
  const admit = withUrlChosenBy(isVetted ? "owner" : "peer", proposed, peer);
  return { admit, task: null, signer, proof: signer ? "signature" : proof };
}

/** Our last answer will do for a repeat, unless our card has changed since. */
async function answer(step: Step, peer: Peer, isRepeat: boolean): Promise<void> {
  const card = await ownCard(step.db);
  const last = isRepeat ? await findMessage(step.db, { peerId: peer.id, type: "befriended", direction: "out" }) : null;
  if (last && (last.atMs > (card.updatedAtMs ?? 0) || !peer.traits.deduplicates)) {
    if (answersRepeat(last, peer.traits)) await putSend(step, last, step.nowMs);
  } else await enqueue(step, peer.id, null, { type: "befriended", card, heardAtMs: peer.updatedAtMs ?? undefined });
}

async function takeCard(step: Step, { inbound }: Arrival<CardInbound>, proposed: Peer): Promise<Peer> {
  const { type, heardAtMs = Number.POSITIVE_INFINITY } = inbound.message;
  const known = await findPeer(step.db, "id", proposed.id);
  const hasOurCard = type === "befriended" && heardAtMs >= ((await ownCard(step.db)).updatedAtMs ?? 0);
  const peer: Peer = { ...proposed, pairing: "done", introductionId: hasOurCard ? null : proposed.introductionId };
  const changes = known ? cardChanges(known, { ...peer, ...peer.onCard }) : [];
  await (known && changes.length === 0 ? savePeer(step.db, peer) : registerPeer(step, peer));
  if ((await keyFromCard(step, known, peer, null)) === "")
    await step.vault.write(step.db, `credential:${peer.id}`, null);
  if (known?.pairing === "invited") await step.vault.write(step.db, `invite:${peer.id}`, null);

  const fields = changes.map(({ field }) => field).join(", ");
  if (!known) await step.announce({ name: "friend_added", peer: peer.name });
  else if (known.pairing === "asked" || known.pairing === "invited")
    await step.announce({ name: "friend_accepted", peer: peer.name });
  if (fields) await step.announce({ name: "card_updated", peer: peer.name, fields });
  if (fields || known?.pairing === "invited") await hurryOutbox(step, peer.id);
  return peer;
}

export async function admitCard(
  step: Step,
  arrival: Arrival<CardInbound>,
  { admit: proposed, proof, signer }: Proven & { admit: Peer },
  vouched: boolean,
): Promise<Receipt> {
  const { parcel, inbound } = arrival;
  const { type } = inbound.message;
  const [peerId, seenId] = [proposed.id, inbound.messageId ?? digestOf(parcel)];
  const seen = await findMessage(step.db, { peerId, seenId });
  const entry = { agentId: peerId, details: { type, proof } };
  await (seen ? auditRationed(step, "message_repeated", entry) : step.audit("message_received", entry));
  if (seen) await updateMessage(step.db, seen.id, { copies: seen.copies + 1 });
  else {
    const marks = { seenId, digest: vouched ? digestOf(parcel) : null };
    await addMessage(step.db, {
      ...envelopeOf(parcel),
      ...marks,
      id: step.newId(),
      state: "applied",
      type,
      peerId,
      proof,
      signer,
    });
  }
  // The owner may accept again, by its old request, a peer that was removed.
  const known = seen && !vouched ? await findPeer(step.db, "id", peerId) : null;
  if (!known) await useInvite(step, arrival);
  const peer = known ?? (await takeCard(step, arrival, proposed));
  if (asks(type)) await answer(step, peer, known !== null);
  return { outcome: known ? "duplicate" : "applied", taskId: null, problem: null };
}
