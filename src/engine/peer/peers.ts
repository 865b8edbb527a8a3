// The owner's changes to the list of peers.

import { fail, problem } from "../../base/error.js";
import { isPlainlyPrivate } from "../../base/net/address.js";
import { iso } from "../../base/time.js";
import { isOpen } from "../../billing/bill.js";
import { deleteBindings } from "../../customer/queries.js";
import { listMessages, updateMessage } from "../../message/queries.js";
import { forgetCalls } from "../../peer/calls.js";
import { asCaller, bareCard, fingerprint, newPeer, withNewCard, withUrlChosenBy } from "../../peer/peer.js";
import { deletePeer, findPeer, listPeers, resolvePeer } from "../../peer/queries.js";
import { supports } from "../../peer/traits.js";
import { twinsOf } from "../../peer/twins.js";
import type { Card, Invite, Peer, Registration } from "../../peer/types.js";
import type { PeerChanges } from "../../settings/loosening.js";
import { readIdentity, readRunners } from "../../settings/queries.js";
import { deleteTokensOf } from "../../settings/tokens.js";
import { eachTask } from "../../task/queries.js";
import { hasEnded, needsHold, OPEN_STATUSES } from "../../task/task.js";
import { bindToCustomer } from "../customer/customers.js";
import { reconsiderPeer } from "../inbound/receive.js";
import { withdrawOffer } from "../money/statements.js";
import { hurryOutbox, resumeAsks } from "../outbound/outbox.js";
import { applyAsProvider, applyAsRequester, fillSlots } from "../task/advance.js";
import type { UnitOfWork } from "../unit.js";
import { hearsOfCards, introduce } from "./card.js";
import { type KeySettings, keyFromCard, registerPeer, withClient, withoutClient } from "./register.js";
import { withdrawApplication } from "./vendors.js";

/** `credential` is the key that the peer issued to us for its URL. Empty removes it. */
export async function updatePeer(unit: UnitOfWork, peer: Peer, credential: string | null): Promise<Peer> {
  const wasBlocked = (await findPeer(unit.db, "id", peer.id))?.trustLevel === "blocked";
  await registerPeer(unit, peer);
  if (credential !== null) await unit.vault.write(unit.db, `credential:${peer.id}`, credential || null);
  if (peer.trustLevel === "blocked") {
    for await (const task of eachTask(unit.db, { peerId: peer.id, statuses: OPEN_STATUSES })) {
      if (task.isDormant) continue;
      const reason = problem("owner_declined");
      if (task.role === "requester") await applyAsRequester(unit, task, { type: "cancel", reason, tell: false });
      else await applyAsProvider(unit, task, { type: "rejected", reason });
    }
  } else if (wasBlocked) await resumeAsks(unit, peer);
  await reconsiderPeer(unit, peer);
  await fillSlots(unit, peer.id);
  await hurryOutbox(unit);
  // A friend request of its own may have been waiting.
  return (await findPeer(unit.db, "id", peer.id)) ?? peer;
}

export interface AddOptions {
  allowUnsigned?: boolean;
  /** Take the card even though its key is not the pinned one. */
  replaceKey?: boolean;
  /** Binds it to this customer. */
  customer?: string;
  /** False adds it without sending it a friend request. */
  friendRequest?: boolean;
  /** A few words for its owner, in the friend request. */
  message?: string;
}

async function findSame(unit: UnitOfWork, { card, dialect }: Registration): Promise<Peer | null> {
  if (card.id === (await readIdentity(unit.db)).agentId) fail("card_is_ours");
  const known = await findPeer(unit.db, "id", card.id);
  // The vendor's token would be shown the tasks of whichever agent this card is.
  if (known?.vendor) fail("peer_is_vendor", { peer: known.name, id: known.id });
  if (known && known.dialect !== dialect) fail("peer_id_taken", { id: card.id, dialect: known.dialect });
  return known;
}

/**
 * Gives a card the id of the peer that it is, under whichever spelling of its URL it was found. A card that another
 * site serves cannot take a peer's place, and none gets around a block.
 */
async function identified(unit: UnitOfWork, registration: Registration): Promise<Registration> {
  const { card, pointsElsewhere } = registration;
  if (!card.binding || (await findPeer(unit.db, "id", card.id))) return registration;
  const twins = twinsOf(card, await listPeers(unit.db));
  const blocked = twins.find(({ trustLevel }) => trustLevel === "blocked");
  const isSame = ({ vendor, onCard }: Peer): boolean => !pointsElsewhere && !vendor && onCard.name === card.name;
  if (blocked && !isSame(blocked)) fail("peer_blocked", { peer: blocked.name, id: blocked.id });
  const same = blocked ?? twins.find(isSame);
  return same ? { ...registration, card: { ...card, id: same.id } } : registration;
}

function pinnedKeyOf({ signingKey, binding }: Card): string | undefined {
  return signingKey ?? binding?.signer?.thumbprint;
}

async function finishAdding(
  unit: UnitOfWork,
  peer: Peer,
  credential: string | null,
  options: AddOptions,
): Promise<Peer> {
  const { allowUnsigned = peer.allowUnsigned } = options;
  const added = await updatePeer(unit, { ...peer, allowUnsigned }, credential);
  if (options.customer !== undefined) await bindToCustomer(unit, options.customer, added);
  return added;
}

/** Adds a peer, or updates the one with the card's id and keeps what the owner has set for it. */
export async function addPeer(
  unit: UnitOfWork,
  given: Registration,
  options: AddOptions & KeySettings,
  invite?: Invite,
): Promise<Peer> {
  if (invite && invite.expiresAtMs <= unit.nowMs) fail("invite_expired", { time: iso(invite.expiresAtMs) });
  const registration = await identified(unit, given);
  const known = await findSame(unit, registration);
  const pinned = known && pinnedKeyOf(known);
  if (pinned && pinned !== pinnedKeyOf(registration.card) && !options.replaceKey) {
    fail("peer_key_changed", { peer: known.name, pinned: fingerprint(pinned) });
  }
  const { signingKey, updatedAtMs } = registration.card;
  const isOutdated =
    signingKey !== null &&
    signingKey === known?.signingKey &&
    (updatedAtMs ?? Number.POSITIVE_INFINITY) < (known.updatedAtMs ?? 0);
  const taken = !known ? newPeer(registration, unit.nowMs) : isOutdated ? known : withNewCard(known, registration);
  // To register an agent is to approve its URL. A friend writes its own card, and decides where a name on it leads.
  const { url, traits } = registration.card;
  const mayBeVetted = traits.answers !== "mailed" || (url !== null && isPlainlyPrivate(url));
  const isGiven = mayBeVetted && !registration.pointsElsewhere && taken.url === url;
  const peer = isGiven ? withUrlChosenBy("owner", taken, null) : withUrlChosenBy("peer", taken, known);
  const onCard = await keyFromCard(unit, known, peer, registration.credential);
  // Its tokens would follow the card to another server, as a key must not.
  const kept = onCard === "" && options.credential === undefined ? await withoutClient(unit, peer) : peer;
  const keyed = await withClient(unit, kept, known, options);
  const added = await finishAdding(unit, keyed.peer, keyed.credential ?? onCard, options);
  // One whose own request was waiting has just been answered, and needs none.
  const isWanted = options.friendRequest ?? (invite !== undefined || added.pairing !== "done");
  if (!isWanted || !hearsOfCards(added)) return added;
  if (invite) await unit.vault.write(unit.db, `invite:${added.id}`, JSON.stringify(invite));
  const pairing = invite || added.pairing === "invited" ? "invited" : "asked";
  return introduce(unit, { ...added, pairing }, options.message);
}

/** Lets someone who has no card send us work. What is not among the changes stays as it was. */
export async function addCaller(
  unit: UnitOfWork,
  { id, dialect, ...changes }: PeerChanges & { id: string; dialect: string },
  options: AddOptions,
): Promise<Peer> {
  const registration = asCaller(bareCard(id, null, await unit.translator.traitsOf(dialect)), dialect);
  const peer = (await findSame(unit, registration)) ?? newPeer(registration, unit.nowMs);
  return finishAdding(unit, { ...peer, ...changes, maySendWork: true }, null, options);
}

export async function changePeer(
  unit: UnitOfWork,
  name: string,
  changes: PeerChanges,
  keys: KeySettings = {},
): Promise<Peer> {
  const before = await resolvePeer(unit.db, name);
  const peer = { ...before, ...changes, ...(changes.url !== undefined && { unvettedUrl: undefined }) };
  if (changes.keyHash) await unit.audit("key_issued", { agentId: peer.id });
  const keyed = await withClient(unit, peer, before, keys);
  const changed = await updatePeer(unit, keyed.peer, keyed.credential ?? null);
  // It has heard nothing of our card while it was blocked.
  const isBack = before.trustLevel === "blocked" && hearsOfCards(changed) && supports(changed.traits, "followsCards");
  return isBack ? introduce(unit, changed) : changed;
}

export async function removePeer(unit: UnitOfWork, name: string): Promise<Peer> {
  const peer = await resolvePeer(unit.db, name);
  const busy = (): never => fail("peer_busy", { peer: peer.name, id: peer.id });
  for await (const task of eachTask(unit.db, { peerId: peer.id })) {
    if (!task.isDormant && (!hasEnded(task) || isOpen(task.bill) || needsHold(task, unit.nowMs))) busy();
  }
  for (const { id, taskKey } of await listMessages(unit.db, { peerId: peer.id, states: ["queued", "sending"] })) {
    if (taskKey !== null) busy();
    await updateMessage(unit.db, id, { state: "dropped" });
  }
  if ((await readRunners(unit.db)).some((runner) => runner.kind === "forward" && runner.peerId === peer.id))
    fail("peer_is_forwarded_to", { peer: peer.name });
  await deletePeer(unit.db, peer.id);
  await forgetCalls(unit.db, peer.id);
  await withdrawOffer(unit, peer.id);
  await withdrawApplication(unit, peer.id);
  await deleteTokensOf(unit.db, { vendorId: peer.id });
  await deleteBindings(unit.db, { peerId: peer.id });
  for (const secret of ["credential", "clientSecret", "cardKey", "invite"] as const)
    await unit.vault.write(unit.db, `${secret}:${peer.id}`, null);
  await unit.audit("agent_removed", { agentId: peer.id });
  await reconsiderPeer(unit, peer);
  return peer;
}
