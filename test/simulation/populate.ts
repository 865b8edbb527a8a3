// Who is in a run, and who may give work to whom. Each such link has a kind, which says what holds of its tasks.

import { Machine } from "./machine.js";
import { plainParty } from "./plain.js";

/** A node's own card offers the billing extension. Any other is a copy without it, as another maker's agent has none. */
const A2A_INTERFACES = [
  { protocolBinding: "JSONRPC", protocolVersion: "1.0" },
  { protocolBinding: "HTTP+JSON", protocolVersion: "1.0" },
  { protocolBinding: "JSONRPC", protocolVersion: "0.3" },
];

export async function befriend(network, one, other, kind) {
  // A call brings no address, and the simulated mailbox is on no card that a node writes itself.
  const ways = Boolean(one.url) === Boolean(other.url) ? ["invite", "card", "both cards"] : ["both cards"];
  const way = kind === "plain" ? "card" : network.chance.oneOf(ways);
  const added = await one.node.peers.add(way === "invite" ? (await other.node.invite()).invite : other.card, {
    allowUnsigned: kind === "plain",
  });
  // The simulated mailbox is no account of the node's, so its invite has no address.
  await one.node.peers.set(added.agentId, { email: other.address });
  if (way === "both cards") await other.node.peers.add(one.card);
  return [
    { from: one, to: other, peerId: other.id, kind },
    { from: other, to: one, peerId: one.id, kind },
  ];
}

async function addGuest({ chance }, host, guest) {
  const mail = { type: "email", address: guest.address };
  await host.node.peers.add({
    agent_id: guest.id,
    name: guest.name,
    capabilities: [{ capability_id: "any-work" }],
    endpoint: host.url ? { type: "http", url: `${guest.url}/api/v1/task`, fallback: mail } : mail,
    sla: { response_timeout_seconds: 5 * 3600, max_concurrent_tasks: chance.between(1, 2) },
  });
  await guest.node.peers.addCaller({
    id: host.id,
    dialect: "bossagents",
    origins: host.url ? [host.url] : [],
    address: host.address,
    allowUnsigned: true,
  });
  const { key } = await guest.node.peers.issueKey(host.id);
  if (host.url) await host.node.peers.set(guest.id, { credential: key });
  return { from: host, to: guest, peerId: guest.id, kind: "guest", offers: true };
}

const anyWay = ({ chance }) => (chance.odds(0.5) ? null : chance.oneOf(A2A_INTERFACES));

/** With `offers`, its card lists the capability that the guests have. A `givenWay` of null is the billing extension. */
export async function addA2aAgent(network, caller, agent, offers = false, givenWay = undefined) {
  await agent.node.peers.addCaller({ id: caller.id, dialect: "a2a" });
  const { key: credential } = await agent.node.peers.issueKey(caller.id);
  const way = givenWay === undefined ? anyWay(network) : givenWay;
  const { signatures: _signatures, ...card } = await agent.node.card({ dialect: "a2a" });
  const copy = { ...card, capabilities: {}, supportedInterfaces: [{ url: `${agent.url}/a2a`, ...way }] };
  const skills = [{ id: "any-work", name: "Any work", description: "", tags: [] }];
  const given = offers ? { ...(way ? copy : card), skills } : way ? copy : agent.url;
  const { agentId: peerId } = await caller.node.peers.add(given, { credential });
  if (way) network.reached.add(`a2a in ${way.protocolBinding} ${way.protocolVersion}`);
  return { from: caller, to: agent, peerId, kind: way ? "a2a" : "billed a2a", way, offers };
}

/**
 * Alice and Bob are friends. Carol runs the scripts, and knows Alice. Dave is Bob's friend, or Alice's guest. In most
 * runs Alice calls Erin by A2A, and in some of those Erin calls Alice too. In some, Frank is a guest as well, who may fail
 * every task, and then the guests and Erin offer the same capability.
 */
export async function populate(network, home) {
  const { chance } = network;
  const byHttp = chance.odds(0.6);
  const gate = () => chance.odds(0.12);
  const start = (name, hasUrl = byHttp) =>
    Machine.start(network, home, name, {
      byHttp: hasUrl,
      settings: { confirmBeforeSending: gate(), confirmBeforeTaking: gate(), confirmBeforePaying: gate() },
    });
  const [alice, bob, dave] = [await start("Alice"), await start("Bob"), await start("Dave")];
  const links = [
    ...(await befriend(network, alice, bob, "friend")),
    ...(await befriend(network, alice, plainParty(network), "plain")),
    ...(chance.odds(0.3) ? await befriend(network, bob, dave, "friend") : [await addGuest(network, alice, dave)]),
  ];
  const isPooled = chance.odds(0.25);
  if (isPooled) {
    const frank = Object.assign(await start("Frank"), { isBroken: chance.odds(0.5) });
    links.splice(chance.between(0, links.length), 0, await addGuest(network, alice, frank));
  }
  if (chance.odds(0.6)) {
    const erin = await start("Erin", true);
    links.push(await addA2aAgent(network, alice, erin, isPooled));
    if (byHttp && chance.odds(0.4)) links.push(await addA2aAgent(network, erin, alice));
  }
  return { host: alice, links };
}
