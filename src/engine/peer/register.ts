// Stores a peer, whoever has changed it.

import { originOf } from "../../base/names.js";
import { fingerprint } from "../../peer/peer.js";
import { savePeer } from "../../peer/queries.js";
import type { Peer } from "../../peer/types.js";
import type { UnitOfWork } from "../unit.js";

export async function registerPeer(unit: UnitOfWork, peer: Peer): Promise<void> {
  await savePeer(unit.db, peer);
  const { dialect, status, trustLevel, allowUnsigned, maySendWork, reviewResults, allowCustomerMail } = peer;
  const { address, url, origins, channels, signingKey, requireDkim } = peer;
  const grants = { trustLevel, allowUnsigned, maySendWork, reviewResults, allowCustomerMail, requireDkim };
  const capabilities = peer.capabilities.map(({ id }) => id);
  const client = peer.oauthClient && { clientId: peer.oauthClient.clientId, tokenUrl: peer.oauthClient.tokenUrl };
  const key = signingKey && fingerprint(signingKey);
  await unit.audit("agent_registered", {
    agentId: peer.id,
    details: { dialect, status, ...grants, address, url, origins, channels, key, capabilities, ...client },
  });
}

/** A key that the owner set stands until the card's own key changes, but never follows a card to another server. */
export async function keyFromCard(
  unit: UnitOfWork,
  known: Peer | null,
  peer: Peer,
  onCard: string | null,
): Promise<string | null> {
  const earlier = await unit.vault.read(unit.db, `cardKey:${peer.id}`);
  if (onCard !== earlier) await unit.vault.write(unit.db, `cardKey:${peer.id}`, onCard);
  // A card that names the same inner address as before has not moved, though that is now found on its serving origin.
  const origins = [originOf(peer.url), peer.binding?.namedOrigin];
  if (known?.url && !origins.includes(originOf(known.url))) return onCard ?? "";
  return onCard === earlier ? null : onCard;
}
