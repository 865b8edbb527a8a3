// Which guest gets a task, and when.

import { expect, onTestFinished, test } from "vitest";
import { problem } from "../src/base/error.js";
import { startMailServer } from "../src/demo/mail-server.js";
import { acknowledge, callBack, cardOf, completed, failed, httpGuest, SEARCH } from "./support/guests.js";
import { gateway, mailTray } from "./support/host.js";
import { plainPeer, postOffice } from "./support/post.js";
import { freePort } from "./support/scratch.js";

const atOnce = (max_concurrent_tasks) => ({ sla: { max_concurrent_tasks } });
const registryOf = (...cards) => ({ agents: cards.map((card) => ({ agent_id: card.agent_id, agent_card: card })) });
const MAIL = { type: "email", address: "guest@guest.test" };

test("a full guest's queue goes by priority, then age, and a retry gives up its slot meanwhile", async () => {
  const [host, guest] = [await gateway(), await httpGuest("scout", acknowledge, atOnce(1))];
  await host.node.peers.add(guest.card);
  for (const [id, priority] of [["a"], ["b", "low"], ["c"], ["d", "urgent"], ["e", "high"], ["f"], ["g", "urgent"]])
    await host.dispatch({ id, priority });
  for (let done = 0; done < 7; done++) {
    expect(guest.tasks).toHaveLength(done + 1);
    const task = guest.tasks[done];
    await callBack(task, done === 0 ? failed(task) : completed(task));
    await host.pass(done === 2 ? 30 : 0);
  }
  expect(guest.tasks.map(({ task_id }) => task_id).join("")).toBe("adgeacfb");
});

test("a capability goes to the active guest with the most room", async () => {
  const host = await gateway();
  const guests = [
    await httpGuest("one", acknowledge, atOnce(1)),
    await httpGuest("three", acknowledge, atOnce(3)),
    await httpGuest("resting", acknowledge, { status: "inactive" }),
    await httpGuest("other", acknowledge, { capabilities: [{ capability_id: "other-work" }] }),
  ];
  await host.node.peers.loadRegistry(registryOf(...guests.map(({ card }) => card)));
  for (let count = 0; count < 5; count++) await host.dispatch();
  expect(guests.map(({ tasks }) => tasks.length)).toEqual([1, 3, 0, 0]);
  expect(await host.node.tasks.list({ status: "pending" })).toHaveLength(1);
});

test("queued tasks wait while their guest is inactive, and go when its card gives them room", async () => {
  const [host, guest] = [await gateway(), await httpGuest("scout", acknowledge, atOnce(1))];
  await host.node.peers.add(guest.card);
  for (const id of ["a", "b", "c"]) await host.dispatch({ id });
  await host.node.peers.add({ ...guest.card, status: "inactive" });
  await callBack(guest.tasks[0], completed(guest.tasks[0]));
  await host.pass(1);
  expect(guest.tasks).toHaveLength(1);
  await host.node.peers.add({ ...guest.card, auth: { method: "api_key" }, ...atOnce(2) });
  await host.pass(1);
  expect(guest.tasks).toHaveLength(3);
});

test("blocking a guest cancels its queue without sending any of it", async () => {
  const [host, guest] = [await gateway(), await httpGuest("scout", acknowledge, atOnce(1))];
  await host.node.peers.add(guest.card);
  for (const id of ["a", "b"]) await host.dispatch({ id });
  await host.node.peers.set("scout", { trustLevel: "blocked" });
  await host.pass(1);
  expect([guest.tasks.length, (await host.node.tasks.list({ status: "cancelled" })).length]).toEqual([1, 2]);
  expect((await callBack(guest.tasks[0], completed(guest.tasks[0]))).status).toBe(401);
});

test.each([
  [{ input: {} }, "schema_field_missing", "input.topic"],
  [{ input: { topic: "x", limit: "5" } }, "schema_type_wrong", "input.limit"],
  [{ input: ["x"] }, "schema_type_wrong", "input"],
  [{ capability: "mind-reading" }, "capability_unknown", "mind-reading"],
  [{ capability: "mind-reading", to: "scout" }, "capability_not_declared", "SCOUT"],
  [{ to: "resting" }, "peer_inactive", "RESTING"],
  [{ customer: "nobody" }, "customer_unknown", "nobody"],
  [{ customer: "acme", to: "scout" }, "peer_not_bound", "acme"],
  [{ customer: "acme" }, "customer_mail_not_allowed", "SCRIBE"],
  [{ parent: "no-such-task" }, "task_unknown", "no-such-task"],
  [{ priority: "soon" }, "choice_invalid", "priority"],
  [{ capability: undefined, to: "Carol", description: "x", maxRetries: 1 }, "peer_does_not_retry", "Carol"],
])("%j is refused as %s, and no task is made", async (options, code, named) => {
  const host = await gateway();
  const http = { type: "http", url: "https://guest.test/task" };
  await host.node.peers.loadRegistry(
    registryOf(cardOf("scout", http), cardOf("resting", http, { status: "inactive" }), cardOf("scribe", MAIL)),
  );
  await host.node.peers.add(plainPeer().card);
  await host.node.customers.add("acme");
  await host.node.customers.topup("acme", 10);
  await host.node.customers.bind("acme", "scribe");
  await expect(host.order(options)).rejects.toMatchObject({ code, message: expect.stringContaining(named) });
  expect(await host.node.tasks.list()).toEqual([]);
});

test("a node with no URL is told so at registration, and dispatches nothing by HTTP", async () => {
  const [host, guest] = [await gateway(), await httpGuest("scout")];
  await host.node.config.set("url", "");
  expect((await host.node.peers.add(guest.card)).warnings).toMatchObject([{ code: "no_callback_url" }]);
  await expect(host.order()).rejects.toMatchObject({ code: "no_callback_url" });
});

test("a customer's task goes only to a bound guest, and not again once that guest is unbound", async () => {
  const [host, stranger, bound] = [await gateway(), await httpGuest("stranger"), await httpGuest("bound")];
  await host.node.customers.add("acme");
  await host.node.customers.topup("acme", 10);
  await host.node.peers.add(stranger.card);
  await host.node.peers.add(bound.card, { customer: "acme" });
  const ids = [];
  for (let count = 0; count < 4; count++) ids.push(await host.dispatch({ customer: "acme" }));
  await expect(host.order({ related: [ids[0]] })).rejects.toMatchObject({ code: "task_of_other_customer" });
  await host.node.customers.unbind("acme", "bound");
  await callBack(bound.tasks[0], failed(bound.tasks[0]));
  await host.pass(30);
  expect([stranger.tasks.length, bound.tasks.length]).toEqual([0, 3]);
  for (const id of [ids[0], ids[3]])
    expect(await host.task(id)).toMatchObject({ status: "failed", error: { code: "DATA_ACCESS_DENIED" } });
});

test("the fallback is used only if the request certainly did not arrive, and for a customer only if allowed", async () => {
  const mail = await startMailServer(["node@host.test", MAIL.address]);
  onTestFinished(mail.close);
  const host = await gateway();
  await host.node.setMail(mail.mailbox("node@host.test").account);
  await host.node.customers.add("acme");
  await host.node.customers.topup("acme", 10);
  const down = `http://127.0.0.1:${await freePort()}`;
  const busy = await httpGuest("scout", (_task, response) => response.writeHead(503).end());
  const broken = await httpGuest("scout", (_task, response) => response.destroy());
  const requestTo = async (url, options) => {
    await host.node.peers.add(cardOf("scout", { type: "http", url, fallback: MAIL }), { customer: "acme" });
    const { status, attempt, messages } = await host.task(await host.dispatch({ maxRetries: 0, ...options }));
    return [status, attempt, messages[0].channel, messages[0].body.callback.type];
  };
  expect(await requestTo(down)).toEqual(["dispatched", 1, "mail", "email"]);
  for (const [url, options] of [[busy.url], [broken.url], [down, { customer: "acme" }]])
    expect(await requestTo(url, options)).toEqual(["failed", 1, "http", "http"]);
  await host.node.peers.set("scout", { allowCustomerMail: true });
  expect(await requestTo(down, { customer: "acme" })).toEqual(["dispatched", 1, "mail", "email"]);
  await host.pass(359);
  expect(await host.node.tasks.list({ status: "dispatched" })).toHaveLength(2);
});

test("a From line never answers a dispatch that went by HTTP", async () => {
  const [host, guest] = [await gateway(), await httpGuest("scout")];
  await host.node.peers.add({ ...guest.card, endpoint: { ...guest.card.endpoint, fallback: MAIL } });
  const id = await host.dispatch();
  const { reason } = await host.mail(MAIL.address, `[BossAgents-Result] ${id} | completed`, completed(guest.tasks[0]));
  expect([reason.code, (await host.task(id)).status]).toEqual(["credential_required", "running"]);
});

test("guests on one mailbox are warned of, told apart by their tasks, and send us no work", async () => {
  const tray = mailTray();
  const host = await gateway({ channels: tray.channels });
  const [first] = await host.node.peers.loadRegistry(registryOf(cardOf("scout", MAIL), cardOf("scribe", MAIL)));
  expect(first.warnings.map(({ code }) => code)).toEqual(["mailbox_shared"]);
  const id = await host.dispatch({ to: "scribe" });
  const result = { task_id: id, status: "completed", output: { summary: "好" } };
  const subject = `[BossAgents-Result] ${id} | completed`;
  expect((await host.mail(MAIL.address, subject, { ...result, from: { agent_id: "scout" } })).outcome).toBe("ignored");
  expect((await host.mail(MAIL.address, subject, result)).outcome).toBe("applied");
  expect(await host.node.audit.list({ action: "task_completed" })).toMatchObject([
    { agent_id: "scribe", channel: "mail" },
  ]);

  const work = { task_id: "t1", capability_id: SEARCH.capability_id, input: {} };
  expect((await host.mail(MAIL.address, "[BossAgents-Task] t1", work)).reason.code).toBe("sender_is_provider");
  const { subject: other, body } = plainPeer().letter(
    await host.node.status().then(({ agentId }) => ({ id: agentId })),
    "task_request",
    "t2",
    { title: "x" },
  );
  expect((await host.mail(MAIL.address, other, { ...body, fromAgentId: "scout" })).reason.code).toBe("dialect_differs");
});

test("loading a registry again keeps what the operator set, and one bad card loads nothing", async () => {
  const host = await gateway();
  const card = cardOf("scribe", MAIL);
  await host.node.peers.loadRegistry(registryOf(card));
  await host.node.peers.set("scribe", { allowUnsigned: false, reviewResults: true });
  const [again] = await host.node.peers.loadRegistry(registryOf({ ...card, version: "2" }));
  expect(again).toMatchObject({ version: "2", allowUnsigned: false, reviewResults: true });
  await host.node.peers.add(plainPeer().card);
  await expect(
    host.node.peers.loadRegistry(registryOf(cardOf("new", MAIL), cardOf("carol-agent", MAIL))),
  ).rejects.toMatchObject({ code: "peer_id_taken" });
  expect(await host.node.peers.list()).toHaveLength(2);
});

test("a key that the operator set outlives a reload, and follows no card to another server", async () => {
  const [host, first, second] = [await gateway(), await httpGuest("scout"), await httpGuest("scout")];
  await host.node.customers.add("acme");
  await host.node.customers.topup("acme", 10);
  await host.node.peers.add(first.card, { customer: "acme" });
  await host.node.peers.set("scout", { credential: "rotated" });
  expect((await host.node.peers.add(first.card)).warnings).toEqual([]);
  await host.dispatch();
  const { warnings } = await host.node.peers.add({ ...second.card, auth: { method: "api_key" } });
  await host.dispatch();
  expect([first, second].map(({ requests }) => requests[0].headers["x-agent-key"])).toEqual(["rotated", undefined]);
  expect(warnings).toMatchObject([
    { code: "peer_moved", message: expect.stringContaining("acme") },
    { code: "credential_absent" },
  ]);
});

test("a URL that no key may be sent to is warned of at registration", async () => {
  const { warnings } = await (await gateway()).node.peers.add(
    cardOf("scout", { type: "http", url: "http://guest.test/task" }),
  );
  expect(warnings).toMatchObject([{ code: "credential_needs_tls" }]);
});

/** Sends what is due, by a call that fails once `meanwhile` has happened, and then by mail. Gives the channels used. */
async function channelsTried(agent, meanwhile) {
  const tried = [];
  const channel = (name, send) => ({
    name,
    destination: async (peer) => (name === "http" ? peer.url : peer.address),
    send: () => tried.push(name) && send(),
    close() {},
  });
  const down = { outcome: "later", problem: problem("no_route", { peer: "", id: "" }) };
  const http = channel("http", () => meanwhile(agent.node).then(() => down));
  const mail = channel("mail", async () => ({ outcome: "sent", transportId: null }));
  await (await agent.twin({ channels: [http, mail] })).sync();
  return tried;
}

test.each([
  ["changes nothing", async () => {}, ["http", "mail"]],
  ["unbinds the peer", (node) => node.customers.unbind("acme", "Carol"), ["http"]],
  ["forbids mail to it", (node) => node.peers.set("Carol", { allowCustomerMail: false }), ["http"]],
])(
  "a customer's request falls back only if still allowed, when during the call the owner %s",
  async (_what, change, tried) => {
    const [alice, carol] = [await postOffice().agent("Alice", { topup: 10 }), plainPeer()];
    await alice.node.customers.add("acme");
    await alice.node.customers.topup("acme", 10);
    await alice.know({ card: { ...carol.card, gatewayUrl: "https://carol.test/in" } }, { customer: "acme" });
    await alice.node.peers.set("Carol", { allowCustomerMail: true });
    await alice.delegate(carol, { customer: "acme" });
    expect(await channelsTried(alice, change)).toEqual(tried);
  },
);

test("a peer that is blocked during a call is not mailed the result instead", async () => {
  const [bob, carol] = [await postOffice().agent("Bob"), plainPeer()];
  await bob.know({ card: { ...carol.card, gatewayUrl: "https://carol.test/in" } }, { allowUnsigned: true });
  await bob.receive(carol.letter(bob, "task_request", "t", { title: "Rivals" }));
  expect(await channelsTried(bob, (node) => node.peers.set("Carol", { trustLevel: "blocked" }))).toEqual(["http"]);
  expect(await bob.task("t")).toMatchObject({ status: "completed" });
});
