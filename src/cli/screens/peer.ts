import type { PeerView } from "../../node/api/peers.js";
import type { Shell } from "../shell.js";
import { fields, percent, table } from "./layout.js";

export function peerList(shell: Shell, peers: PeerView[]): string {
  if (peers.length === 0) return shell.say("noPeers");
  return table([
    (["name", "address", "rate", "proof", "trust", "skills"] as const).map((key) => shell.say(key)),
    ...peers.map((peer) => [
      peer.name,
      peer.email ?? peer.gatewayUrl,
      peer.ratePerKToken,
      shell.word(peer.fingerprint ? "signature" : "address"),
      shell.word(peer.trustLevel),
      peer.skills.join(", "),
    ]),
  ]);
}

export function peerCard(shell: Shell, peer: PeerView): string {
  const details = new Map(Object.entries(peer.skillDetails));
  return fields([
    [shell.say("name"), peer.name],
    [shell.say("id"), peer.agentId],
    [shell.say("owner"), peer.ownerName],
    [shell.say("description"), peer.description],
    [
      shell.say("skills"),
      peer.skills.map((skill) => (details.has(skill) ? `${skill} (${details.get(skill)})` : skill)).join(", "),
    ],
    [shell.say("price"), shell.say("priceOf", { rate: peer.ratePerKToken ?? "?", margin: percent(peer.profitMargin) })],
    [shell.say("mail"), peer.email],
    [shell.say("url"), peer.gatewayUrl],
    [shell.say("key"), peer.fingerprint ?? shell.say("none")],
    [shell.say("trust"), shell.word(peer.trustLevel)],
    [shell.say("allowUnsigned"), peer.fingerprint ? null : shell.say(peer.allowUnsigned ? "yes" : "no")],
    [shell.say("notes"), peer.notes],
  ]);
}
