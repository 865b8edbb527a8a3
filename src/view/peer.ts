import { iso } from "../base/time.js";
import { relayAddressesOf } from "../channel/index.js";
import { listBindings } from "../customer/queries.js";
import { fingerprint, oauthOf, skillFields } from "../peer/peer.js";
import { toFlags } from "../peer/traits.js";
import type { Capability, Peer } from "../peer/types.js";
import type { Db } from "../store/schema.js";
import { listTasks } from "../task/queries.js";
import type { CapabilityView, PeerView } from "./shapes/index.js";

export function viewCapability({ id, name, description, inputSchema, outputSchema }: Capability): CapabilityView {
  return { capability_id: id, name, description, input_schema: inputSchema, output_schema: outputSchema };
}

export async function viewPeer(db: Db, peer: Peer): Promise<PeerView> {
  const { name, ownerName, contact, description, version, status, sla, allowedAddresses, origins, dialect } = peer;
  const { bills, deduplicates, needsCapability, cancels, redoes, questions, takesFiles, ...flags } = toFlags(
    peer.traits,
  );
  const { refunds = false, statements = false } = flags;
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
    channels: relayAddressesOf(peer),
    sealed: peer.sealingKey !== null,
    pairing: peer.pairing,
    fingerprint: peer.signingKey && fingerprint(peer.signingKey),
    dialect,
    traits: { bills, deduplicates, needsCapability, cancels, redoes, questions, takesFiles, refunds, statements },
    trustLevel,
    allowUnsigned,
    maySendWork,
    reviewResults,
    allowCustomerMail,
    oauth: client ? { clientId: client.clientId, tokenUrl: client.tokenUrl } : null,
    cardTokenUrl: oauthOf(peer)?.tokenUrl ?? null,
    cardSignature: signer ? { fingerprint: fingerprint(signer.thumbprint), keysUrl: signer.keysUrl } : null,
    requireDkim: peer.requireDkim,
    subcontract: peer.subcontract === true,
    vendor: peer.vendor !== undefined,
    prices: peer.tariffs ?? [],
    cardPrices: peer.askedTariffs ?? [],
    tools: peer.tools,
    customers: (await listBindings(db, { peerId: peer.id })).map(({ customerId }) => customerId),
    notes,
    addedAt: iso(peer.addedAtMs),
    lastInteraction: lastMs > 0 ? iso(lastMs) : null,
  };
}
