import { type Explanation, explain, type Problem, problem } from "../../base/error.js";
import { iso } from "../../base/time.js";
import type { Lang } from "../../catalogue/phrase.js";
import { listBindings } from "../../customer/queries.js";
import { variableOf } from "../../peer/credential.js";
import { fingerprint, mailsFrom, skillFields } from "../../peer/peer.js";
import { listPeers } from "../../peer/queries.js";
import type { Peer, Sla, Traits, TrustLevel } from "../../peer/types.js";
import { readSettings } from "../../settings/queries.js";
import type { Db } from "../../store/schema.js";
import { type CapabilityView, viewCapability } from "../api/card.js";

export interface PeerView {
  agentId: string;
  name: string;
  ownerName: string;
  contact: string | null;
  description: string;
  version: string | null;
  status: string;
  skills: string[];
  skillDetails: Record<string, string>;
  capabilities: CapabilityView[];
  sla: Sla;
  ratePerKToken: number | null;
  profitMargin: number | null;
  email: string | null;
  allowedAddresses: string[];
  gatewayUrl: string | null;
  origins: string[];
  /** Of its pinned key. Null if its card has none. */
  fingerprint: string | null;
  dialect: string;
  traits: Traits;
  trustLevel: TrustLevel;
  allowUnsigned: boolean;
  maySendWork: boolean;
  reviewResults: boolean;
  allowCustomerMail: boolean;
  customers: string[];
  notes: string;
  addedAt: string;
}

export interface AddedPeer extends PeerView {
  /** What the owner should know about it before relying on it. */
  warnings: Explanation[];
}

export async function viewPeer(db: Db, peer: Peer): Promise<PeerView> {
  const { name, ownerName, contact, description, version, status, sla, allowedAddresses, origins, dialect } = peer;
  const { traits, trustLevel, allowUnsigned, maySendWork, reviewResults, allowCustomerMail, notes } = peer;
  return {
    ...{ agentId: peer.id, name, ownerName, contact, description, version, status, ...skillFields(peer.skills) },
    ...{ capabilities: peer.capabilities.map(viewCapability), sla, ...peer.price },
    ...{ email: peer.address, allowedAddresses, gatewayUrl: peer.url, origins },
    fingerprint: peer.signingKey && fingerprint(peer.signingKey),
    ...{ dialect, traits, trustLevel, allowUnsigned, maySendWork, reviewResults, allowCustomerMail },
    customers: (await listBindings(db, { peerId: peer.id })).map(({ customerId }) => customerId),
    notes,
    addedAt: iso(peer.addedAtMs),
  };
}

async function warningsOf(db: Db, peer: Peer, credential: string | null): Promise<Problem[]> {
  const { id, name, address, url, traits, signingKey, allowUnsigned, maySendWork } = peer;
  const blanks = { peer: name, id };
  const variable = credential && variableOf(credential);
  const sharers = (await listPeers(db)).filter(
    (other) => other.id !== id && (mailsFrom(other, address) || mailsFrom(peer, other.address)),
  );
  const warnings = [
    address && !signingKey && allowUnsigned && problem("from_is_trusted", { ...blanks, address }),
    address && !signingKey && !allowUnsigned && maySendWork && problem("from_is_not_trusted", blanks),
    sharers.length > 0 &&
      problem("mailbox_shared", { peer: name, others: sharers.map((other) => other.name).join(", ") }),
    variable && url && problem("credential_from_env", { name: variable, url }),
    url && traits.callsBack && (await readSettings(db)).url === null && problem("no_callback_url", blanks),
  ];
  return warnings.filter((warning) => typeof warning === "object" && warning !== null);
}

export async function viewAdded(db: Db, peer: Peer, credential: string | null, lang: Lang): Promise<AddedPeer> {
  const warnings = (await warningsOf(db, peer, credential)).map((warning) => explain(warning, lang));
  return { ...(await viewPeer(db, peer)), warnings };
}
