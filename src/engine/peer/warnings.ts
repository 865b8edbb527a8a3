// What the owner should know about a peer that has just been registered.

import { type Problem, problem } from "../../base/error.js";
import { isConfidential, originOf } from "../../base/names.js";
import { listBindings } from "../../customer/queries.js";
import { variableOf } from "../../peer/credential.js";
import { oauthOf } from "../../peer/peer.js";
import { listPeers } from "../../peer/queries.js";
import { mailsFrom } from "../../peer/reach.js";
import type { Peer } from "../../peer/types.js";
import type { UnitOfWork } from "../unit.js";

type Maybe = Problem | false | null | "";

function whereabouts({ url, address }: Peer): string {
  return [originOf(url), address].filter(Boolean).join(", ");
}

async function mailWarnings(unit: UnitOfWork, peer: Peer): Promise<Maybe[]> {
  const { id, name, address, signingKey, allowUnsigned, maySendWork } = peer;
  const isShared = (other: Peer): boolean =>
    other.id !== id && (mailsFrom(other, address) || mailsFrom(peer, other.address));
  const others = (await listPeers(unit.db))
    .filter(isShared)
    .map((other) => other.name)
    .join(", ");
  return [
    address &&
      !signingKey &&
      allowUnsigned &&
      // A guest's mail must also echo its task's id, which nobody can guess.
      (maySendWork || peer.traits.answers !== "callback") &&
      !peer.requireDkim &&
      problem("from_is_trusted", { peer: name, id, address }),
    address && !signingKey && !allowUnsigned && maySendWork && problem("from_is_not_trusted", { peer: name, id }),
    others && problem("mailbox_shared", { peer: name, others }),
  ];
}

/** This is where the owner is shown the token URL. */
function oauthWarning(registered: Peer): Maybe {
  const { id, name: peer, oauthClient } = registered;
  const [named, url] = [oauthOf(registered)?.tokenUrl, oauthClient?.tokenUrl];
  if (!url) return named ? problem("oauth_wanted", { peer, id, url: named }) : null;
  return named && named !== url
    ? problem("oauth_url_differs", { id, url, named })
    : problem("oauth_secret_goes", { id, url });
}

async function httpWarnings(unit: UnitOfWork, registered: Peer): Promise<Maybe[]> {
  const { id, name: peer, url, origins, traits, binding, oauthClient } = registered;
  if (traits.answers === "mailed") return [];
  const credential = url && (await unit.vault.read(unit.db, `${oauthClient ? "clientSecret" : "credential"}:${id}`));
  const needsKey = binding?.needsKey ?? true;
  const exposed = [url && (needsKey || credential) ? url : [], origins].flat().filter((each) => !isConfidential(each));
  const lacksOwnUrl = url && traits.answers === "callback" && (await unit.settings()).url === null;
  const name = credential && variableOf(credential);
  return [
    ...exposed.map((each) => problem("credential_needs_tls", { server: new URL(each).origin })),
    oauthWarning(registered) || (url && needsKey && !credential && problem("credential_absent", { peer, id })),
    url && name && problem("credential_from_env", { name, url: oauthClient?.tokenUrl ?? url }),
    lacksOwnUrl && problem("no_callback_url", { peer }),
  ];
}

/** `before` is the peer that had its id until now. */
export async function warningsOf(unit: UnitOfWork, peer: Peer, before: Peer | undefined): Promise<Problem[]> {
  const customers = (await listBindings(unit.db, { peerId: peer.id })).map(({ customerId }) => customerId).join(", ");
  const [from, to] = [whereabouts(before ?? peer), whereabouts(peer)];
  const moved = customers && from !== to && problem("peer_moved", { id: peer.id, from, to, customers });
  const blocked = peer.trustLevel === "blocked" && problem("peer_blocked", { peer: peer.name, id: peer.id });
  const all = [blocked, moved, ...(await mailWarnings(unit, peer)), ...(await httpWarnings(unit, peer))];
  return all.filter((warning) => typeof warning === "object" && warning !== null);
}
