import type { Explanation } from "../base/error.js";
import { iso } from "../base/time.js";
import { listBindings } from "../customer/queries.js";
import { fingerprint, skillFields } from "../peer/peer.js";
import { addressOn, RELAYS } from "../peer/reach.js";
import type { Peer, Sla, Traits, TrustLevel } from "../peer/types.js";
import type { Db } from "../store/schema.js";
import { listTasks } from "../task/queries.js";
import { type CapabilityView, viewCapability } from "./capability.js";

/** Those that a caller can plan by. The rest are the engine's own business. */
export const SHOWN_TRAITS = [
  "bills",
  "deduplicates",
  "needsCapability",
  "cancels",
  "redoes",
  "questions",
  "takesFiles",
] as const;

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
  contactChannel: string | null;
  contactAddress: string | null;
  /** Its addresses on OpenClaw and in chats. */
  channels: Record<string, string>;
  origins: string[];
  /** Of its pinned key. Null if its card has none. */
  fingerprint: string | null;
  /** The OAuth client by which we call it, and the one URL that its secret goes to. */
  oauth: { clientId: string; tokenUrl: string } | null;
  /** The token URL that its card names for client credentials. */
  cardTokenUrl: string | null;
  /** Of an A2A card whose signature was right: the pinned key, and where that is published. */
  cardSignature: { fingerprint: string; keysUrl: string } | null;
  /** Messages to it are sealed. */
  sealed: boolean;
  /** `asked` and `invited` mean that our friend request has had no answer. */
  pairing: Peer["pairing"];
  dialect: string;
  traits: Pick<Traits, (typeof SHOWN_TRAITS)[number]>;
  trustLevel: TrustLevel;
  allowUnsigned: boolean;
  maySendWork: boolean;
  reviewResults: boolean;
  allowCustomerMail: boolean;
  requireDkim: boolean;
  tools: string[];
  customers: string[];
  notes: string;
  addedAt: string;
  /** When its latest task last changed. */
  lastInteraction: string | null;
}

export interface FoundPeer extends PeerView {
  score: number;
  matchedSkills: string[];
  /** Of our tasks that it has ended, those that it completed. */
  record: { completed: number; ended: number };
  why: string;
}

export interface AddedPeer extends PeerView {
  /** What the owner should know about it before relying on it. */
  warnings: Explanation[];
}

export async function viewPeer(db: Db, peer: Peer): Promise<PeerView> {
  const { name, ownerName, contact, description, version, status, sla, allowedAddresses, origins, dialect } = peer;
  const traits = Object.fromEntries(SHOWN_TRAITS.map((trait) => [trait, peer.traits[trait]])) as PeerView["traits"];
  const { trustLevel, allowUnsigned, maySendWork, reviewResults, allowCustomerMail, notes } = peer;
  const [latest] = await listTasks(db, { peerId: peer.id }, 1);
  const [client, signer] = [peer.oauthClient, peer.binding?.signer];
  const lastMs = Math.max(latest?.updatedAtMs ?? 0, peer.lastInteractionAtMs ?? 0);
  return {
    agentId: peer.id,
    name,
    ownerName,
    contact,
    description,
    version,
    status,
    ...skillFields(peer.skills),
    capabilities: peer.capabilities.map(viewCapability),
    sla,
    ...peer.price,
    email: peer.address,
    allowedAddresses,
    gatewayUrl: peer.url,
    origins,
    contactChannel: peer.reach[0]?.channel ?? null,
    contactAddress: peer.reach[0]?.address ?? null,
    channels: Object.fromEntries(RELAYS.map((name) => [name, addressOn(peer, name)]).filter(([, address]) => address)),
    sealed: peer.sealingKey !== null,
    pairing: peer.pairing,
    fingerprint: peer.signingKey && fingerprint(peer.signingKey),
    dialect,
    traits,
    trustLevel,
    allowUnsigned,
    maySendWork,
    reviewResults,
    allowCustomerMail,
    oauth: client ? { clientId: client.clientId, tokenUrl: client.tokenUrl } : null,
    cardTokenUrl: peer.binding?.oauth?.tokenUrl ?? null,
    cardSignature: signer ? { fingerprint: fingerprint(signer.thumbprint), keysUrl: signer.keysUrl } : null,
    requireDkim: peer.requireDkim,
    tools: peer.tools,
    customers: (await listBindings(db, { peerId: peer.id })).map(({ customerId }) => customerId),
    notes,
    addedAt: iso(peer.addedAtMs),
    lastInteraction: lastMs > 0 ? iso(lastMs) : null,
  };
}
