// Stores a peer, whoever has changed it, and the key or OAuth client by which we call it.

import { fail } from "../../base/error.js";
import { isConfidential, isHttpUrl, originOf } from "../../base/names.js";
import { fingerprint, oauthOf } from "../../peer/peer.js";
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
    details: {
      dialect,
      status,
      ...grants,
      address,
      url,
      origins,
      channels,
      key,
      capabilities,
      ...client,
      ...(peer.subcontract && { subcontract: true }),
    },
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

/** RFC 6749, appendix A.1. */
const CLIENT_ID = /^[\x20-\x7e]{1,1000}$/;

/** How we prove ourselves to a peer. */
export interface KeySettings {
  /** The key that this peer issued to us, or `env:NAME`. For an OAuth client, its secret. */
  credential?: string;
  /** Makes this node an OAuth 2 client of a guest or an A2A agent. Empty removes the client and its secret. */
  clientId?: string;
  /** Where the secret goes, in place of the URL on the card. */
  tokenUrl?: string;
}

export async function withoutClient(unit: UnitOfWork, { oauthClient, ...peer }: Peer): Promise<Peer> {
  if (oauthClient) await unit.vault.write(unit.db, `clientSecret:${peer.id}`, null);
  return peer;
}

/**
 * Stores a client's secret, and gives what remains to be stored as a plain key. Only the owner can change the token URL
 * that the secret goes to, so `shown` is the peer as the owner last saw it: a new card may have moved that URL.
 */
export async function withClient(
  unit: UnitOfWork,
  peer: Peer,
  shown: Peer | null,
  { credential, ...given }: KeySettings,
): Promise<{ peer: Peer; credential?: string }> {
  const [{ id, name, traits, binding }, before] = [peer, peer.oauthClient];
  const clientId = (given.clientId ?? before?.clientId)?.trim();
  if (given.tokenUrl && !clientId) fail("oauth_client_incomplete");
  if (!clientId || (credential === "" && !given.clientId)) return { peer: await withoutClient(unit, peer), credential };
  if (!binding && traits.answers !== "callback") fail("oauth_not_possible", { peer: name });
  if (!CLIENT_ID.test(clientId)) fail("credential_invalid", { field: "clientId" });
  if (!credential && !before) fail("oauth_client_incomplete");
  const { tokenUrl, isVetted } =
    (given.tokenUrl ? { tokenUrl: given.tokenUrl, isVetted: true } : null) ??
    [shown?.oauthClient, shown && oauthOf(shown), oauthOf(peer)].find((each) => each?.tokenUrl) ??
    fail("oauth_url_missing", { peer: name });
  if (!tokenUrl || !isHttpUrl(tokenUrl)) fail("url_invalid");
  if (!isConfidential(tokenUrl)) fail("oauth_needs_tls", { url: tokenUrl });
  if (credential) await unit.vault.write(unit.db, `clientSecret:${id}`, credential);
  return { peer: { ...peer, oauthClient: { clientId, tokenUrl, isVetted } }, credential: "" };
}
