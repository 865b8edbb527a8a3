import type { Explanation } from "../../base/error.js";
import { iso } from "../../base/time.js";
import { listBindings } from "../../customer/queries.js";
import { fingerprint, skillFields } from "../../peer/peer.js";
import type { Peer, Sla, Traits, TrustLevel } from "../../peer/types.js";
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
