import { once } from "node:events";
import { expect, onTestFinished, test, vi } from "vitest";
import { compose } from "../src/channel/mail/sender/compose.js";
import { startMailServer } from "../src/demo/mail-server.js";
import { createNode, serve } from "../src/index.js";
import { newPlace } from "./support/place.js";
import { ANSWER, BILL, plainPeer } from "./support/post.js";
import { eventually, freePort, httpServer } from "./support/scratch.js";

const RESULT = { status: "completed", result: "Three rivals.", bill: BILL };

async function agent(name, { serving = true, ...options } = {}) {
  const url = `http://127.0.0.1:${await freePort()}`;
  const node = await createNode({
    ...newPlace(),
    lang: "en",
    name,
    url,
    topup: 10,
    provider: () => ANSWER,
    ...options,
  });
  const server = serving && (await serve(node));
  onTestFinished(async () => {
    await server.close?.();
    await node.close();
  });
  const card = await node.card();
  const post = async (body, key) => {
    const headers = key ? { authorization: `Bearer ${key}` } : {};
    const response = await fetch(card.gatewayUrl, {
      method: "POST",
      headers,
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
    return { status: response.status, ...(await response.json()) };
  };
  return { node, card, id: card.agentId, post };
}

/** Alice delegates to Carol, whose webhook is `answer`. */
async function callWebhook(answer, settings = {}) {
  const [alice, carol] = [await agent("Alice", { serving: false }), plainPeer()];
  const webhook = await httpServer((request, response) => answer(request, response, { alice, carol }));
  await alice.node.peers.add({ ...carol.card, gatewayUrl: `${webhook.url}/hook` }, { friendRequest: false });
  await alice.node.peers.set("Carol", settings);
  const { taskId } = await alice.node.delegate({ to: "Carol", description: "List the rivals." });
  await alice.node.flush();
  return { alice, carol, webhook, task: await alice.node.tasks.show(taskId) };
}

test("twenty tasks at once settle over HTTP on both ledgers", async () => {
  const [alice, bob] = [await agent("Alice"), await agent("Bob", { topup: 0 })];
  await alice.node.peers.add(bob.card);
  await bob.node.peers.add(alice.card);
  await Promise.all(
    Array.from({ length: 20 }, () => alice.node.delegate({ to: "Bob", description: "List them.", budget: 0.1 })),
  );
  await eventually(async () => expect((await bob.node.ledger.show()).balance).toBe(1.25616));
  expect(await alice.node.ledger.show()).toMatchObject({ totalSpent: 1.25616, held: 0 });
  const [message] = await bob.node.messages.list();
  expect(message).toMatchObject({ channel: "http", proof: "signature" });
});

test("a node that does not know us refuses the task, and the requester is told what to do", async () => {
  const [alice, bob] = [await agent("Alice"), await agent("Bob")];
  await alice.node.peers.add(bob.card);
  const { taskId } = await alice.node.delegate({ to: "Bob", description: "List them." });
  const task = await alice.node.tasks.wait(taskId);
  expect(task).toMatchObject({ status: "failed", error: { code: "DELIVERY_FAILED" } });
  expect(task.timeline.find(({ event }) => event === "send_failed").remedy).toContain("add your card");
  expect(await bob.node.audit.list({ action: "auth_failure" })).toMatchObject([
    { ip_address: "127.0.0.1", channel: "http" },
  ]);
});

test("a keyless peer needs its own current key, even if its unsigned mail is allowed", async () => {
  const [bob, carol, erin] = [await agent("Bob"), plainPeer(), plainPeer("Erin")];
  for (const peer of [carol, erin]) await bob.node.peers.add(peer.card, { allowUnsigned: true, friendRequest: false });
  const keys = [];
  for (const name of ["Erin", "Carol", "Carol"]) keys.push((await bob.node.peers.issueKey(name)).key);
  const { body } = carol.letter(bob, "task_request", "t1", { title: "Rivals" });
  for (const key of [undefined, "wrong", keys[0], keys[1]])
    expect(await bob.post(body, key)).toMatchObject({ status: 401, error: { code: "unauthorized" } });
  expect(await bob.node.tasks.list()).toEqual([]);
  expect([await bob.post(body, keys[2]), await bob.post(body, keys[2])]).toEqual([
    { status: 200, outcome: "applied" },
    { status: 200, outcome: "duplicate" },
  ]);
  expect((await bob.node.tasks.show("t1")).messages[0].proof).toBe("key");
});

test("a bad request gets its cause and remedy, and changes nothing", async () => {
  const bob = await agent("Bob");
  await bob.node.config.set("maxMessageBytes", 10_000);
  const cases = [
    ['{"protocol": ', 400, "json_malformed"],
    ["[".repeat(100), 400, "json_too_deep"],
    [plainPeer().letter(bob, "task_request", "../x", { title: "t" }).body, 400, "id_invalid"],
    [`"${"x".repeat(10_000)}"`, 413, "too_large"],
  ];
  for (const [body, status, code] of cases)
    expect(await bob.post(body)).toMatchObject({ status, error: { code, remedy: expect.any(String) } });
  expect([await bob.node.messages.list(), await bob.node.tasks.list()]).toEqual([[], []]);
});

test("a result in the webhook's response counts, and our credential goes with each call", async () => {
  const { task, webhook } = await callWebhook(
    ({ body }, response, { alice, carol }) =>
      response.end(
        body.messageType === "task_request"
          ? JSON.stringify(carol.letter(alice, "task_result", body.taskId, RESULT).body)
          : "OK",
      ),
    { credential: "their-key" },
  );
  expect(task).toMatchObject({ status: "completed", bill: { status: "approved" } });
  expect(webhook.requests.map(({ headers }) => headers.authorization)).toEqual([
    "Bearer their-key",
    "Bearer their-key",
  ]);
});

test("a From line never answers a request that went by HTTP", async () => {
  const { alice, carol, task } = await callWebhook((_request, response) => response.end(), { allowUnsigned: true });
  const { subject, body } = carol.letter(alice, "task_result", task.taskId, RESULT);
  const { raw } = await compose(carol.address, "alice@example.test", { subject, text: JSON.stringify(body) });
  expect((await alice.node.messages.import(raw)).reason.code).toBe("credential_required");
});

test.each([
  ["a redirect", (response) => response.writeHead(307, { location: "/elsewhere" }).end(), "failed", "failed"],
  ["503", (response) => response.writeHead(503).end(), "queued", "pending"],
  ["500", (response) => response.writeHead(500).end(), "unknown", "dispatched"],
  ["a broken connection", (response) => response.destroy(), "unknown", "dispatched"],
])("after %s the request is %s and the task %s", async (_name, answer, state, status) => {
  const { task, webhook } = await callWebhook((_request, response) => answer(response));
  expect([task.messages[0].state, task.status, webhook.requests.length]).toEqual([state, status, 1]);
});

test("mail takes over when a webhook is down, but not when a keyless peer may have the message already", async () => {
  const carol = plainPeer();
  const mail = await startMailServer(["alice@example.test", carol.address]);
  onTestFinished(mail.close);
  const { node } = await agent("Alice", { serving: false });
  await node.setMail(mail.mailbox("alice@example.test").account);
  const broken = await httpServer((_request, response) => response.destroy());
  const sent = [];
  for (const gatewayUrl of [`http://127.0.0.1:${await freePort()}`, broken.url]) {
    await node.peers.add({ ...carol.card, gatewayUrl }, { friendRequest: false });
    const { taskId } = await node.delegate({ to: "Carol", description: "List them." });
    await node.flush();
    sent.push(...(await node.tasks.show(taskId)).messages);
  }
  expect(sent).toMatchObject([
    { channel: "mail", state: "sent" },
    { channel: "http", state: "unknown" },
  ]);
});

test("a wait that is stopped does not stay for a gateway that never answers", async () => {
  const [alice, carol] = [await agent("Alice", { serving: false }), plainPeer()];
  const stop = new AbortController();
  const silent = await httpServer(() => stop.abort());
  await alice.node.peers.add({ ...carol.card, gatewayUrl: silent.url }, { friendRequest: false });
  const { taskId } = await alice.node.delegate({ to: "Carol", description: "List them." });
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const waiting = alice.node.tasks.wait(taskId, { signal: stop.signal });
  await once(stop.signal, "abort");
  await vi.advanceTimersByTimeAsync(3000);
  expect(await waiting).toMatchObject({ status: "dispatched", waitingFor: "owner" });
});
