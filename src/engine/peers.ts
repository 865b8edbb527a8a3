// The owner's changes to the list of peers. Nothing else changes a peer.

import { fail, problem } from "../base/error.js";
import { isOpen } from "../billing/bill.js";
import { countMessages } from "../message/queries.js";
import { fingerprint, newPeer, withNewCard } from "../peer/peer.js";
import { deletePeer, findPeer, resolvePeer, savePeer } from "../peer/queries.js";
import type { Card, Peer } from "../peer/types.js";
import { readIdentity } from "../settings/queries.js";
import { eachTask } from "../task/queries.js";
import { hasEnded, needsHold, OPEN_STATUSES } from "../task/task.js";
import { applyAsProvider, applyAsRequester } from "./advance.js";
import type { Step } from "./engine.js";
import { hurryOutbox } from "./outbox.js";
import { reconsiderPeer } from "./reconsider.js";

export async function registerPeer(step: Step, peer: Peer): Promise<void> {
  await savePeer(step.db, peer);
  const { dialect, trustLevel, allowUnsigned, address, url, signingKey } = peer;
  const key = signingKey && fingerprint(signingKey);
  await step.audit("agent_registered", {
    agentId: peer.id,
    details: { dialect, trustLevel, allowUnsigned, address, url, key },
  });
}

async function update(step: Step, peer: Peer): Promise<Peer> {
  await registerPeer(step, peer);
  await reconsiderPeer(step, peer.id);
  await hurryOutbox(step);
  return peer;
}

export interface AddOptions {
  allowUnsigned?: boolean;
  /** Take the card even though its key is not the pinned one. */
  replaceKey?: boolean;
}

/** Adds a peer, or updates the one with the card's id and keeps what the owner has set for it. */
export async function addPeer(step: Step, card: Card, dialect: string, options: AddOptions): Promise<Peer> {
  if (card.id === (await readIdentity(step.db)).agentId) fail("card_is_ours");
  const known = await findPeer(step.db, "id", card.id);
  if (known?.signingKey && known.signingKey !== card.signingKey && !options.replaceKey) {
    fail("peer_key_changed", { peer: known.name, pinned: fingerprint(known.signingKey) });
  }
  const peer = known ? withNewCard(known, card, dialect) : newPeer(card, dialect, step.nowMs);
  return update(step, { ...peer, allowUnsigned: options.allowUnsigned ?? peer.allowUnsigned });
}

export type PeerChanges = Partial<
  Pick<Peer, "name" | "address" | "url" | "trustLevel" | "allowUnsigned" | "notes" | "keyHash">
>;

/** `credential` is the key that the peer issued to us for its HTTP route. */
export async function changePeer(step: Step, name: string, changes: PeerChanges, credential?: string): Promise<Peer> {
  const peer = { ...(await resolvePeer(step.db, name)), ...changes };
  if (credential !== undefined) await step.vault.write(step.db, `credential:${peer.id}`, credential || null);
  if (changes.keyHash) await step.audit("key_issued", { agentId: peer.id });
  if (peer.trustLevel === "blocked") {
    for await (const task of eachTask(step.db, { peerId: peer.id, statuses: OPEN_STATUSES })) {
      if (task.role === "requester") await applyAsRequester(step, task, { type: "declined" });
      else await applyAsProvider(step, task, { type: "rejected", reason: problem("owner_declined") });
    }
  }
  return update(step, peer);
}

export async function removePeer(step: Step, name: string): Promise<Peer> {
  const peer = await resolvePeer(step.db, name);
  const busy = (): never => fail("peer_busy", { peer: peer.name, id: peer.id });
  for await (const task of eachTask(step.db, { peerId: peer.id })) {
    if (!hasEnded(task) || isOpen(task.bill) || needsHold(task, step.nowMs)) busy();
  }
  if (await countMessages(step.db, { peerId: peer.id, states: ["queued", "sending"] })) busy();
  await deletePeer(step.db, peer.id);
  await step.vault.write(step.db, `credential:${peer.id}`, null);
  await step.audit("agent_removed", { agentId: peer.id });
  await reconsiderPeer(step, peer.id);
  return peer;
}
