// A node that does not listen fetches what its friends hold for it.

import { expect, onTestFinished, test } from "vitest";
import { createNode } from "../src/index.js";
import { listen } from "../src/server/serve.js";
import { testClock } from "./support/place.js";
import { ANSWER, expectSoundBooks, HOUR, MINUTE } from "./support/post.js";
import { freePort, httpServer } from "./support/scratch.js";

/** Bob listens, behind a proxy that the test can watch and break. He works only in his own `sync`. Alice does not listen. */
async function pair({ hasUrl = false, answer = () => ANSWER } = {}) {
  const { world, newPlace, advance } = testClock();
  const make = async (name, more) => {
    const node = await createNode({ ...newPlace(), lang: "en", name, world, topup: 10, ...more });
    onTestFinished(() => node.close());
    return node;
  };
  const url = `http://127.0.0.1:${await freePort()}`;
  const bob = await make("Bob", { url, provider: answer });
  const alice = await make("Alice", hasUrl && { url: `http://127.0.0.1:${await freePort()}` });
  const listening = await listen(bob);
  onTestFinished(() => listening.close());
  const post = async (body) => {
    const response = await fetch(`${url}/agent-network/v1`, { method: "POST", body: JSON.stringify(body) });
    return { status: response.status, body: await response.json() };
  };
  const link = { calls: [], change: (answered) => answered };
  const proxy = await httpServer(async ({ body }, response) => {
    const answered = await post(body);
    link.calls.push({ body, answered });
    const given = link.change(answered);
    if (given) response.writeHead(given.status).end(JSON.stringify(given.body));
    else response.destroy();
  });
  await alice.peers.add({ ...(await bob.card()), gatewayUrl: proxy.url }, { friendRequest: false });
  await bob.peers.add(await alice.card(), { friendRequest: false });
  /** A task that Bob has finished, and cannot deliver. */
  const finished = async (more) => {
    const { taskId } = await alice.delegate({ to: "Bob", description: "List the rivals.", ...more });
    await alice.flush();
    await bob.sync();
    return taskId;
  };
  const collects = () => link.calls.filter(({ answered }) => answered.body.messages);
  return { alice, bob, link, post, advance, finished, collects };
}

/** Alice has disputed a bill, and Bob has lowered it to 0.03. */
async function lowered() {
  const world = await pair();
  const { alice, bob, finished } = world;
  await alice.config.set("confirmBeforePaying", true);
  const taskId = await finished();
  await alice.sync();
  await alice.bills.dispute(taskId, "Too much.");
  await alice.flush();
  await bob.bills.revise(taskId, { amount: 0.03 });
  await bob.flush();
  await alice.config.set("confirmBeforePaying", false);
  return { ...world, taskId };
}

const PAID = { status: "completed", bill: { status: "approved" } };

test.each([
  ["a wait", true, (node, id) => node.tasks.wait(id, { timeoutMs: 0 })],
  ["a wait", false, (node, id) => node.tasks.wait(id, { timeoutMs: 0 })],
  ["a sync", false, (node) => node.sync()],
])("%s fetches a finished result and pays for it, with a URL of its own: %s", async (_way, hasUrl, look) => {
  const { alice, bob, finished } = await pair({ hasUrl });
  const taskId = await finished();
  await look(alice, taskId);
  expect([await alice.tasks.show(taskId), await bob.tasks.show(taskId)]).toMatchObject([PAID, PAID]);
  expect((await bob.status()).outbox.waiting).toBe(0);
  await expectSoundBooks({ node: alice }, { node: bob });
});

test("a wait keeps asking until the result is ready, and many waits ask as one", async () => {
  const { alice, bob, collects } = await pair();
  const order = () => alice.delegate({ to: "Bob", description: "List them.", budget: 0.1 });
  const tasks = await Promise.all(Array.from({ length: 20 }, order));
  await alice.flush();
  const waits = Promise.all(tasks.map(({ taskId }) => alice.tasks.wait(taskId, { timeoutMs: 20_000 })));
  await expect.poll(() => collects().length).toBeGreaterThan(0);
  const atFirst = collects().length;
  await bob.sync();
  expect(await waits).toMatchObject(tasks.map(() => PAID));
  expect(atFirst).toBeLessThan(10);
});

test("a node that runs with no URL is given tasks, and answers, by a friend that has one", async () => {
  const { alice, bob } = await pair();
  const { taskId } = await bob.delegate({ to: "Alice", description: "List them." });
  await bob.flush();
  void alice.run();
  await expect.poll(() => alice.tasks.list(), { timeout: 20_000 }).toMatchObject([{ taskId }]);
  await alice.tasks.complete(taskId, "Three.", { tokens: 100 });
  await expect.poll(() => bob.tasks.show(taskId), { timeout: 20_000 }).toMatchObject(PAID);
});

test("a result that was ready in time counts, though it is fetched after the deadline", async () => {
  const { alice, finished, advance } = await pair();
  const taskId = await finished({ deadline: "1h" });
  advance(5 * HOUR);
  expect(await alice.tasks.wait(taskId)).toMatchObject(PAID);
});

test("a wait gives the lowered bill, and does not ask about the old one", async () => {
  const { alice, bob, taskId } = await lowered();
  expect((await alice.tasks.wait(taskId)).bill).toMatchObject({ status: "approved", totalAmount: 0.03 });
  expect([await alice.approvals.list(), (await bob.ledger.show()).totalEarned]).toEqual([[], 0.03]);
});

test.each([
  ["approving", async ({ approvals }) => approvals.approve((await approvals.list())[0].id)],
  ["denying", async ({ approvals }) => approvals.deny((await approvals.list())[0].id)],
  ["settling", ({ bills }, id) => bills.settle(id)],
])("%s a disputed bill looks first, and stops if the bill has changed", async (_act, decide) => {
  const { alice, bob, taskId } = await lowered();
  await expect(decide(alice, taskId)).rejects.toMatchObject({ code: "bill_changed" });
  expect([(await alice.ledger.show()).totalSpent, (await bob.ledger.show()).totalEarned]).toEqual([0.03, 0.03]);
});

test("a bill can be paid while its provider cannot be asked", async () => {
  const { alice, link, taskId } = await lowered();
  link.change = () => null;
  expect((await alice.bills.settle(taskId)).bill).toMatchObject({ status: "approved", totalAmount: 0.062808 });
});

test("a message is held until its collector says that it has it", async () => {
  const { alice, bob, link, finished } = await pair({ answer: () => ({ reject: "Not today." }) });
  const taskId = await finished();
  const waiting = async () => [(await alice.tasks.show(taskId)).status, (await bob.status()).outbox.waiting];
  link.change = () => null;
  await alice.sync();
  expect(await waiting()).toEqual(["dispatched", 1]);
  link.change = (answered) => answered;
  await alice.sync();
  expect(await waiting()).toEqual(["rejected", 0]);
});

test("what is fetched is sealed, and a replayed or old request gets nothing and changes nothing", async () => {
  const { alice, bob, post, advance, finished, collects } = await pair();
  await alice.sync();
  const [{ body }] = collects();
  await finished();
  const replays = [await post(body)];
  advance(11 * MINUTE);
  replays.push(await post(body));
  expect(replays).toMatchObject([{ status: 401 }, { status: 401 }]);
  expect((await bob.status()).outbox.waiting).toBe(1);
  await alice.sync();
  expect(collects()[1].answered.body.messages).toMatchObject([{ envelope: { messageType: "sealed" } }]);
});

test("only a friend's own key fetches its messages, and not once it is blocked", async () => {
  const { alice, bob, link, post, finished } = await pair();
  await finished();
  const [fromAgentId, toAgentId] = [(await alice.card()).agentId, (await bob.card()).agentId];
  const expiresAt = new Date(Date.now() + MINUTE).toISOString();
  const head = { protocol: "agent-network/v1", messageType: "collect", fromAgentId, toAgentId, expiresAt };
  expect((await post({ ...head, messageId: "m", payload: {} })).status).toBe(401);
  expect((await post({ ...head, messageId: "m", payload: { received: 7 } })).status).toBe(400);
  await bob.peers.set("Alice", { trustLevel: "blocked" });
  await alice.sync();
  expect(link.calls.at(-1).answered.status).toBe(401);
});

test("asking too often is refused, and uses up none of the peer's share of messages", async () => {
  const { alice, bob, link, finished } = await pair();
  await bob.config.set("maxRequestsPerMinute", 2);
  for (let round = 0; round < 3; round++) await alice.sync();
  expect(link.calls.map(({ answered }) => answered.status)).toEqual([200, 200, 429]);
  expect((await bob.tasks.show(await finished())).status).toBe("completed");
});

test("a message that is too large for its collector holds up no other", async () => {
  const answer = ({ description }) => ({ ...ANSWER, result: description === "Long." ? "x".repeat(30_000) : "Short." });
  const { alice, finished } = await pair({ answer });
  await alice.config.set("maxMessageBytes", 20_000);
  const ids = [await finished({ description: "Long." }), await finished()];
  await alice.sync();
  expect(await Promise.all(ids.map((id) => alice.tasks.show(id)))).toMatchObject([{ status: "dispatched" }, PAID]);
});

test("a friend that knows no collecting is asked once, and gets the request again, which brings a rejection", async () => {
  const { alice, bob, link, finished, advance } = await pair({ hasUrl: true, answer: () => ({ reject: "No." }) });
  const unknown = { status: 400, body: { error: { code: "message_type_unknown" } } };
  link.change = (answered) => (answered.body.messages ? unknown : answered);
  const taskId = await finished();
  advance(2 * MINUTE);
  for (let round = 0; round < 2; round++) await alice.tasks.wait(taskId, { timeoutMs: 0 });
  expect(link.calls.map(({ answered }) => answered.body.outcome)).toEqual(["applied", "collected", "duplicate"]);
  const listening = await listen(alice);
  onTestFinished(() => listening.close());
  await bob.flush();
  expect((await alice.tasks.show(taskId)).status).toBe("rejected");
});
