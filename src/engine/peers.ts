// The owner's changes to the list of peers. Nothing else changes a peer.

import { fail, problem } from "../base/error.js";
import { originOf } from "../base/names.js";
import { isOpen } from "../billing/bill.js";
import { deleteBindings } from "../customer/queries.js";
import { countMessages } from "../message/queries.js";
import { asCaller, bareCard, fingerprint, newPeer, withNewCard } from "../peer/peer.js";
import { deletePeer, findPeer, resolvePeer, savePeer } from "../peer/queries.js";
import type { Peer, Registration } from "../peer/types.js";
import { readIdentity } from "../settings/queries.js";
import { eachTask } from "../task/queries.js";
import { hasEnded, needsHold, OPEN_STATUSES } from "../task/task.js";
import { applyAsProvider, applyAsRequester, fillSlots } from "./advance.js";
import { bind } from "./customers.js";
import type { Step } from "./engine.js";
import { hurryOutbox } from "./outbox.js";
import { reconsiderPeer } from "./reconsider.js";

export async function registerPeer(step: Step, peer: Peer): Promise<void> {
  await savePeer(step.db, peer);
  const { dialect, status, trustLevel, allowUnsigned, maySendWork, reviewResults, allowCustomerMail } = peer;
  const { address, url, origins, signingKey } = peer;
  const grants = { trustLevel, allowUnsigned, maySendWork, reviewResults, allowCustomerMail };
  const capabilities = peer.capabilities.map(({ id }) => id);
  const key = signingKey && fingerprint(signingKey);
  await step.audit("agent_registered", {
    agentId: peer.id,
    details: { dialect, status, ...grants, address, url, origins, key, capabilities },
  });
}

/** `credential` is the key that the peer issued to us for its URL. Empty removes it. */
async function update(step: Step, peer: Peer, credential: string | null): Promise<Peer> {
  await registerPeer(step, peer);
  if (credential !== null) await step.vault.write(step.db, `credential:${peer.id}`, credential || null);
  if (peer.trustLevel === "blocked") {
    for await (const task of eachTask(step.db, { peerId: peer.id, statuses: OPEN_STATUSES })) {
      if (task.role === "requester") await applyAsRequester(step, task, { type: "cancelled" });
      else await applyAsProvider(step, task, { type: "rejected", reason: problem("owner_declined") });
    }
  }
  await reconsiderPeer(step, peer);
  await fillSlots(step, peer.id);
  await hurryOutbox(step);
  return peer;
}

export interface AddOptions {
  allowUnsigned?: boolean;
  /** Take the card even though its key is not the pinned one. */
  replaceKey?: boolean;
  /** Binds it to this customer. */
  customer?: string;
}

async function findSame(step: Step, { card, dialect }: Registration): Promise<Peer | null> {
  if (card.id === (await readIdentity(step.db)).agentId) fail("card_is_ours");
  const known = await findPeer(step.db, "id", card.id);
  if (known && known.dialect !== dialect) fail("peer_id_taken", { id: card.id, dialect: known.dialect });
  return known;
}

async function finishAdding(step: Step, peer: Peer, credential: string | null, options: AddOptions): Promise<Peer> {
  const added = await update(step, { ...peer, allowUnsigned: options.allowUnsigned ?? peer.allowUnsigned }, credential);
  if (options.customer !== undefined) await bind(step, options.customer, added);
  return added;
}

/** A key that the owner set stands until the card's own key changes, but never follows a card to another server. */
async function keyFromCard(step: Step, known: Peer | null, peer: Peer, onCard: string | null): Promise<string | null> {
  const earlier = await step.vault.read(step.db, `cardKey:${peer.id}`);
  if (onCard !== earlier) await step.vault.write(step.db, `cardKey:${peer.id}`, onCard);
  if (known?.url && originOf(known.url) !== originOf(peer.url)) return onCard ?? "";
  return onCard === earlier ? null : onCard;
}

/** Adds a peer, or updates the one with the card's id and keeps what the owner has set for it. */
export async function addPeer(step: Step, registration: Registration, options: AddOptions): Promise<Peer> {
  const known = await findSame(step, registration);
  if (known?.signingKey && known.signingKey !== registration.card.signingKey && !options.replaceKey) {
    fail("peer_key_changed", { peer: known.name, pinned: fingerprint(known.signingKey) });
  }
  const peer = known ? withNewCard(known, registration) : newPeer(registration, step.nowMs);
  return finishAdding(step, peer, await keyFromCard(step, known, peer, registration.credential), options);
}

export type PeerChanges = Partial<
  Pick<Peer, "name" | "address" | "url" | "trustLevel" | "allowUnsigned" | "notes" | "keyHash"> &
    Pick<Peer, "origins" | "reviewResults" | "allowCustomerMail">
>;

/** Lets someone who has no card send us work. What is not among the changes stays as it was. */
export async function addCaller(
  step: Step,
  { id, dialect, ...changes }: PeerChanges & { id: string; dialect: string },
  options: AddOptions,
): Promise<Peer> {
  const registration = asCaller(bareCard(id, null, await step.translator.traitsOf(dialect)), dialect);
  const peer = (await findSame(step, registration)) ?? newPeer(registration, step.nowMs);
  return finishAdding(step, { ...peer, ...changes, maySendWork: true }, null, options);
}

export async function changePeer(step: Step, name: string, changes: PeerChanges, credential?: string): Promise<Peer> {
  const peer = { ...(await resolvePeer(step.db, name)), ...changes };
  if (changes.keyHash) await step.audit("key_issued", { agentId: peer.id });
  return update(step, peer, credential ?? null);
}

export async function removePeer(step: Step, name: string): Promise<Peer> {
  const peer = await resolvePeer(step.db, name);
  const busy = (): never => fail("peer_busy", { peer: peer.name, id: peer.id });
  for await (const task of eachTask(step.db, { peerId: peer.id })) {
    if (!hasEnded(task) || isOpen(task.bill) || needsHold(task, step.nowMs)) busy();
  }
  if (await countMessages(step.db, { peerId: peer.id, states: ["queued", "sending"] })) busy();
  await deletePeer(step.db, peer.id);
  await deleteBindings(step.db, { peerId: peer.id });
  for (const secret of ["credential", "cardKey"] as const)
    await step.vault.write(step.db, `${secret}:${peer.id}`, null);
  await step.audit("agent_removed", { agentId: peer.id });
  await reconsiderPeer(step, peer);
  return peer;
}
