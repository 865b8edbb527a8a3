import type { CapabilityView, FoundPeer, PeerTest, PeerView, RatedPeer } from "../view/shapes/index.js";
import { explained, fields, localTime, paragraphs, percent, section, shortId, table } from "./layout.js";
import type { Wording } from "./wording.js";

function proofOf({ fingerprint, dialect, gatewayUrl, origins }: PeerView): "signature" | "key" | "address" {
  return fingerprint
    ? "signature"
    : dialect === "a2a" || (dialect === "bossagents" && (gatewayUrl || origins.length > 0))
      ? "key"
      : "address";
}

export function peerList(words: Wording, peers: (PeerView & Partial<RatedPeer>)[]): string {
  if (peers.length === 0) return words.say("noPeers");
  const state = peers.every(({ standing }) => standing) ? "health" : "status";
  const list = table([
    (["id", "name", "address", "rate", "proof", "trust", state, "skills"] as const).map((key) => words.say(key)),
    ...peers.map((peer) => [
      shortId(peer.agentId),
      peer.name,
      peer.gatewayUrl ?? peer.email ?? peer.origins[0] ?? Object.values(peer.channels)[0],
      peer.ratePerKToken ?? "-",
      words.word(proofOf(peer)),
      words.word(peer.trustLevel),
      peer.standing && peer.status === "active" ? words.word(peer.standing.health) : peer.status,
      [...new Set([...peer.skills, ...peer.capabilities.map(({ capability_id }) => capability_id)])].join(", "),
    ]),
  ]);
  return paragraphs(list, ...peers.map(({ standing }) => standing?.problem && explained(standing.problem)));
}

export function peerTest(words: Wording, { name, tries }: PeerTest): string {
  const rows = tries.map(({ way, durationMs, problem }) => [
    words.word(problem ? "failed" : "ok"),
    `${(durationMs / 1000).toFixed(1)} s`,
    words.say(`way_${way}`, { peer: name }),
  ]);
  return paragraphs(table(rows), ...tries.map(({ problem }) => problem && explained(problem)));
}

export function foundPeers(words: Wording, peers: FoundPeer[]): string {
  return peers.length === 0 ? words.say("noMatch") : table(peers.map(({ agentId, why }) => [shortId(agentId), why]));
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
  const summary = fields([
    [words.say("name"), peer.name],
    [words.say("id"), peer.agentId],
    [words.say("dialect"), peer.dialect],
    [words.say("version"), peer.version],
    [words.say("status"), capabilities.length > 0 ? peer.status : null],
    [words.say("health"), standing && words.word(standing.health)],
    [words.say("owner"), [peer.ownerName, peer.contact].filter(Boolean).join(", ")],
    [words.say("description"), peer.description],
    [
      words.say("skills"),
      peer.skills.map((skill) => (details.has(skill) ? `${skill} (${details.get(skill)})` : skill)).join(", "),
    ],
    [
      words.say("price"),
      traits.bills
        ? words.say("priceOf", { rate: peer.ratePerKToken ?? "?", margin: percent(peer.profitMargin) })
        : null,
    ],
    [words.say("slaSeconds"), sla.responseTimeoutSeconds],
    [words.say("slaTasks"), sla.maxConcurrentTasks],
    [words.say("mail"), peer.email],
    [words.say("allowedAddresses"), peer.allowedAddresses.join(", ")],
    [words.say("url"), peer.gatewayUrl],
    [
      words.say("contact"),
      Object.entries(contacts)
        .map((entry) => entry.join(" "))
        .join(", "),
    ],
    [words.say("tools"), peer.tools.join(", ")],
    [words.say("origins"), peer.origins.join(", ")],
    [words.say("key"), peer.fingerprint ?? (isFriend ? words.say("none") : null)],
    [words.say("signedBy"), peer.cardSignature && `${peer.cardSignature.fingerprint} (${peer.cardSignature.keysUrl})`],
    [words.say("oauthClient"), peer.oauth?.clientId],
    [words.say("tokenUrl"), peer.oauth?.tokenUrl ?? peer.cardTokenUrl],
    [words.say("sealed"), isFriend ? words.say(peer.sealed ? "yes" : "no") : null],
    [
      words.say("friendRequest"),
      peer.pairing === "asked" || peer.pairing === "invited" ? words.say("unanswered") : null,
    ],
    [words.say("trust"), words.word(peer.trustLevel)],
    [
      words.say("allowUnsigned"),
      peer.fingerprint || peer.dialect === "a2a" ? null : words.say(peer.allowUnsigned ? "yes" : "no"),
    ],
    [words.say("reviewResults"), flag(peer.reviewResults)],
    [words.say("customers"), peer.customers.join(", ")],
    [words.say("requireDkim"), flag(peer.requireDkim)],
    [words.say("allowCustomerMail"), flag(peer.allowCustomerMail)],
    [words.say("lastInteraction"), peer.lastInteraction && localTime(peer.lastInteraction)],
    [words.say("notes"), peer.notes],
  ]);
  return paragraphs(
    summary,
    standing?.problem && explained(standing.problem),
    capabilities.length > 0 && section(words.say("capabilities"), capabilityList(words, capabilities)),
  );
}
