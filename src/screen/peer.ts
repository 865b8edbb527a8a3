import type {
  CapabilityView,
  CatalogueEntry,
  FoundPeer,
  PeerTest,
  PeerView,
  RatedPeer,
  StandingView,
} from "../view/shapes/index.js";
import { explained, facts, list, localTime, paragraphs, percent, seconds, section, shortId, table } from "./layout.js";
import type { Wording } from "./wording.js";

function proofOf({ fingerprint, dialect, gatewayUrl, origins }: PeerView): "signature" | "key" | "address" {
  if (fingerprint) return "signature";
  return dialect === "a2a" || (dialect === "bossagents" && (gatewayUrl || origins.length > 0)) ? "key" : "address";
}

export function peerList(words: Wording, peers: (PeerView & Partial<RatedPeer>)[]): string {
  const state = peers.every(({ standing }) => standing) ? "health" : "status";
  const rows = peers.map((peer) => ({
    id: shortId(peer.agentId),
    name: peer.name,
    address: peer.gatewayUrl ?? peer.email ?? peer.origins[0] ?? Object.values(peer.channels)[0],
    rate: peer.ratePerKToken ?? "-",
    proof: words.word(proofOf(peer)),
    trust: words.word(peer.trustLevel),
    [state as "status"]: peer.standing && peer.status === "active" ? words.word(peer.standing.health) : peer.status,
    skills: [...new Set([...peer.skills, ...peer.capabilities.map(({ capability_id }) => capability_id)])].join(", "),
  }));
  return paragraphs(
    list(words, rows) || words.say("noPeers"),
    ...peers.map(({ standing }) => explained(standing?.problem)),
  );
}

export function peerTest(words: Wording, { name, tries }: PeerTest): string {
  const rows = tries.map(({ way, durationMs, problem }) => [
    words.word(problem ? "failed" : "ok"),
    seconds(durationMs),
    words.say(`way_${way}`, { peer: name }),
  ]);
  return paragraphs(table(rows), ...tries.map(({ problem }) => explained(problem)));
}

export function foundPeers(words: Wording, peers: FoundPeer[]): string {
  return peers.length === 0 ? words.say("noMatch") : table(peers.map(({ agentId, why }) => [shortId(agentId), why]));
}

function record(words: Wording, { score, stars, ratings, completed, tasks, seconds: took }: StandingView) {
  return {
    standing: score,
    rating: stars === null ? "-" : words.say("starsOf", { stars, count: ratings }),
    tasksDone: `${completed}/${tasks}`,
    usualTime: took === null ? "-" : seconds(took * 1000),
  };
}

export function standings(words: Wording, all: StandingView[]): string {
  return list(
    words,
    all.map((each) => ({ work: each.capability ?? words.say("inWords"), ...record(words, each) })),
  );
}

export function catalogue(words: Wording, entries: CatalogueEntry[]): string {
  const rows = entries.map(({ price, ...each }) => ({
    work: each.capability ?? words.say("inWords"),
    peer: each.agentName,
    price: !price ? "?" : price.amount === 0 ? words.say("free") : words.say(`tariff_${price.per}`, price),
    ...record(words, each),
    name: each.name,
  }));
  return list(words, rows) || words.say("noPeers");
}

export function tariffs(words: Wording, prices: PeerView["prices"]): string {
  return prices
    .map(({ capability, per, amount }) =>
      [words.say(`tariff_${per}`, { amount }), capability && `(${capability})`].join(" ").trim(),
    )
    .join(", ");
}

export function capabilityList(words: Wording, capabilities: CapabilityView[]): string {
  if (capabilities.length === 0) return words.say("noCapabilities");
  return table(capabilities.map(({ capability_id, name, description }) => [capability_id, name, description]));
}

export function peerCard(words: Wording, peer: PeerView & Partial<RatedPeer>): string {
  const details = new Map(Object.entries(peer.skillDetails));
  const { traits, sla, capabilities, standing } = peer;
  const isFriend = peer.dialect === "agent-network";
  const contacts = { ...(peer.contactChannel && { [peer.contactChannel]: peer.contactAddress }), ...peer.channels };
  const flag = (value: boolean): string | null => (value ? words.say("yes") : null);
  const [price, asked] = [tariffs(words, peer.prices), tariffs(words, peer.cardPrices)];
  const summary = facts(words, {
    name: peer.name,
    id: peer.agentId,
    dialect: peer.dialect,
    version: peer.version,
    status: capabilities.length > 0 ? peer.status : null,
    health: standing && words.word(standing.health),
    restingUntil: standing?.restingUntil && localTime(standing.restingUntil),
    owner: [peer.ownerName, peer.contact].filter(Boolean).join(", "),
    description: peer.description,
    skills: peer.skills.map((skill) => (details.has(skill) ? `${skill} (${details.get(skill)})` : skill)).join(", "),
    price: traits.bills
      ? words.say("priceOf", { rate: peer.ratePerKToken ?? "?", margin: percent(peer.profitMargin) })
      : price,
    cardPrice: asked && asked !== price ? words.say("notAccepted", { price: asked }) : null,
    slaSeconds: sla.responseTimeoutSeconds,
    slaTasks: sla.maxConcurrentTasks,
    mail: peer.email,
    allowedAddresses: peer.allowedAddresses.join(", "),
    url: peer.gatewayUrl,
    contact: Object.entries(contacts)
      .map((entry) => entry.join(" "))
      .join(", "),
    tools: peer.tools.join(", "),
    origins: peer.origins.join(", "),
    key: peer.fingerprint ?? (isFriend ? words.say("none") : null),
    signedBy: peer.cardSignature && `${peer.cardSignature.fingerprint} (${peer.cardSignature.keysUrl})`,
    oauthClient: peer.oauth?.clientId,
    tokenUrl: peer.oauth?.tokenUrl ?? peer.cardTokenUrl,
    sealed: isFriend ? words.say(peer.sealed ? "yes" : "no") : null,
    friendRequest: peer.pairing === "asked" || peer.pairing === "invited" ? words.say("unanswered") : null,
    trust: words.word(peer.trustLevel),
    allowUnsigned: peer.fingerprint || peer.dialect === "a2a" ? null : words.say(peer.allowUnsigned ? "yes" : "no"),
    reviewResults: flag(peer.reviewResults),
    customers: peer.customers.join(", "),
    subcontract: flag(peer.subcontract),
    requireDkim: flag(peer.requireDkim),
    allowCustomerMail: flag(peer.allowCustomerMail),
    lastInteraction: peer.lastInteraction && localTime(peer.lastInteraction),
    notes: peer.notes,
  });
  return paragraphs(
    summary,
    explained(standing?.problem),
    capabilities.length > 0 && section(words.say("capabilities"), capabilityList(words, capabilities)),
    section(words.say("standing"), standings(words, standing?.capabilities ?? [])),
  );
}
