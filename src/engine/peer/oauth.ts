// The OAuth client by which we call a peer. Its secret goes to one token URL, which only the owner can change.

import { fail } from "../../base/error.js";
import { isConfidential, isHttpUrl } from "../../base/names.js";
import type { Peer } from "../../peer/types.js";
import type { UnitOfWork } from "../unit.js";

/** RFC 6749, appendix A.1. */
const CLIENT_ID = /^[\x20-\x7e]{1,1000}$/;

/** How we prove ourselves to a peer. */
export interface KeySettings {
  /** The key that this peer issued to us, or `env:NAME`. For an OAuth client, its secret. */
  credential?: string;
  /** Makes this node an OAuth 2 client of an A2A agent. Empty removes the client and its secret. */
  clientId?: string;
  /** Where the secret goes, in place of the URL on the card. */
  tokenUrl?: string;
}

export async function withoutClient(unit: UnitOfWork, { oauthClient, ...peer }: Peer): Promise<Peer> {
  if (oauthClient) await unit.vault.write(unit.db, `clientSecret:${peer.id}`, null);
  return peer;
}

/**
 * Stores a client's secret, and gives what remains to be stored as a plain key. `shown` is the peer as the owner last
 * saw it, since a card that has just been read may have moved the token URL.
 */
export async function withClient(
  unit: UnitOfWork,
  peer: Peer,
  shown: Peer | null,
  { credential, ...given }: KeySettings,
): Promise<{ peer: Peer; credential?: string }> {
  const [{ id, name, binding }, before] = [peer, peer.oauthClient];
  const clientId = (given.clientId ?? before?.clientId)?.trim();
  if (given.tokenUrl && !clientId) fail("oauth_client_incomplete");
  if (!clientId || (credential === "" && !given.clientId)) return { peer: await withoutClient(unit, peer), credential };
  if (!binding) fail("oauth_not_possible", { peer: name });
  if (!CLIENT_ID.test(clientId)) fail("credential_invalid", { field: "clientId" });
  if (!credential && !before) fail("oauth_client_incomplete");
  const { tokenUrl, isVetted } =
    (given.tokenUrl ? { tokenUrl: given.tokenUrl, isVetted: true } : null) ??
    [shown?.oauthClient, shown?.binding?.oauth, binding.oauth].find((each) => each?.tokenUrl) ??
    fail("oauth_url_missing", { peer: name });
  if (!tokenUrl || !isHttpUrl(tokenUrl)) fail("url_invalid");
  if (!isConfidential(tokenUrl)) fail("oauth_needs_tls", { url: tokenUrl });
  if (credential) await unit.vault.write(unit.db, `clientSecret:${id}`, credential);
  return { peer: { ...peer, oauthClient: { clientId, tokenUrl, isVetted } }, credential: "" };
}
