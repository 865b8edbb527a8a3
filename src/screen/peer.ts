import type { PeerTest } from "../api/peers/peer-test.js";
import type { Shell } from "../cli/shell.js";
import type { CapabilityView } from "../view/capability.js";
import type { FoundPeer, PeerView } from "../view/peer.js";
import type { RatedPeer } from "../view/standing.js";
import { explained, fields, localTime, paragraphs, percent, section, shortId, table } from "./layout.js";

function proofOf({ fingerprint, dialect, gatewayUrl, origins }: PeerView): "signature" | "key" | "address" {
  return fingerprint
    ? "signature"
    : dialect === "a2a" || (dialect === "bossagents" && (gatewayUrl || origins.length > 0))
      ? "key"
      : "address";
}

export function peerList(shell: Shell, peers: (PeerView & Partial<RatedPeer>)[]): string {
  if (peers.length === 0) return shell.say("noPeers");
  const state = peers.every(({ standing }) => standing) ? "health" : "status";
  const list = table([
    (["id", "name", "address", "rate", "proof", "trust", state, "skills"] as const).map((key) => shell.say(key)),
    ...peers.map((peer) => [
      shortId(peer.agentId),
      peer.name,
      peer.gatewayUrl ?? peer.email ?? peer.origins[0] ?? Object.values(peer.channels)[0],
      peer.ratePerKToken ?? "-",
      shell.word(proofOf(peer)),
      shell.word(peer.trustLevel),
      peer.standing && peer.status === "active" ? shell.word(peer.standing.health) : peer.status,
      [...new Set([...peer.skills, ...peer.capabilities.map(({ capability_id }) => capability_id)])].join(", "),
    ]),
  ]);
  return paragraphs(list, ...peers.map(({ standing }) => standing?.problem && explained(standing.problem)));
}

export function peerTest(shell: Shell, { name, tries }: PeerTest): string {
  const rows = tries.map(({ way, durationMs, problem }) => [
    shell.word(problem ? "failed" : "ok"),
    `${(durationMs / 1000).toFixed(1)} s`,
    shell.say(`way_${way}`, { peer: name }),
  ]);
  return paragraphs(table(rows), ...tries.map(({ problem }) => problem && explained(problem)));
}

export function foundPeers(shell: Shell, peers: FoundPeer[]): string {
  return peers.length === 0 ? shell.say("noMatch") : table(peers.map(({ agentId, why }) => [shortId(agentId), why]));
}

export function capabilityList(shell: Shell, capabilities: CapabilityView[]): string {
  if (capabilities.length === 0) return shell.say("noCapabilities");
  return table(capabilities.map(({ capability_id, name, description }) => [capability_id, name, description]));
}

export function peerCard(shell: Shell, peer: PeerView & Partial<RatedPeer>): string {
  const details = new Map(Object.entries(peer.skillDetails));
  const { traits, sla, capabilities, standing } = peer;
  const isFriend = peer.dialect === "agent-network";
  const contacts = { ...(peer.contactChannel && { [peer.contactChannel]: peer.contactAddress }), ...peer.channels };
  const flag = (value: boolean): string | null => (value ? shell.say("yes") : null);
  const summary = fields([
    [shell.say("name"), peer.name],
    [shell.say("id"), peer.agentId],
    [shell.say("dialect"), peer.dialect],
    [shell.say("version"), peer.version],
    [shell.say("status"), capabilities.length > 0 ? peer.status : null],
    [shell.say("health"), standing && shell.word(standing.health)],
    [shell.say("owner"), [peer.ownerName, peer.contact].filter(Boolean).join(", ")],
    [shell.say("description"), peer.description],
    [
      shell.say("skills"),
      peer.skills.map((skill) => (details.has(skill) ? `${skill} (${details.get(skill)})` : skill)).join(", "),
    ],
    [
      shell.say("price"),
      traits.bills
        ? shell.say("priceOf", { rate: peer.ratePerKToken ?? "?", margin: percent(peer.profitMargin) })
        : null,
    ],
    [shell.say("slaSeconds"), sla.responseTimeoutSeconds],
    [shell.say("slaTasks"), sla.maxConcurrentTasks],
    [shell.say("mail"), peer.email],
    [shell.say("allowedAddresses"), peer.allowedAddresses.join(", ")],
    [shell.say("url"), peer.gatewayUrl],
    [
      shell.say("contact"),
      Object.entries(contacts)
        .map((entry) => entry.join(" "))
        .join(", "),
    ],
    [shell.say("tools"), peer.tools.join(", ")],
    [shell.say("origins"), peer.origins.join(", ")],
    [shell.say("key"), peer.fingerprint ?? (isFriend ? shell.say("none") : null)],
    [shell.say("signedBy"), peer.cardSignature && `${peer.cardSignature.fingerprint} (${peer.cardSignature.keysUrl})`],
    [shell.say("oauthClient"), peer.oauth?.clientId],
    [shell.say("tokenUrl"), peer.oauth?.tokenUrl ?? peer.cardTokenUrl],
    [shell.say("sealed"), isFriend ? shell.say(peer.sealed ? "yes" : "no") : null],
    [
      shell.say("friendRequest"),
      peer.pairing === "asked" || peer.pairing === "invited" ? shell.say("unanswered") : null,
    ],
    [shell.say("trust"), shell.word(peer.trustLevel)],
    [
      shell.say("allowUnsigned"),
      peer.fingerprint || peer.dialect === "a2a" ? null : shell.say(peer.allowUnsigned ? "yes" : "no"),
    ],
    [shell.say("reviewResults"), flag(peer.reviewResults)],
    [shell.say("customers"), peer.customers.join(", ")],
    [shell.say("requireDkim"), flag(peer.requireDkim)],
    [shell.say("allowCustomerMail"), flag(peer.allowCustomerMail)],
    [shell.say("lastInteraction"), peer.lastInteraction && localTime(peer.lastInteraction)],
    [shell.say("notes"), peer.notes],
  ]);
  return paragraphs(
    summary,
    standing?.problem && explained(standing.problem),
    capabilities.length > 0 && section(shell.say("capabilities"), capabilityList(shell, capabilities)),
  );
}
