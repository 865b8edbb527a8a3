// A failure says what the peer said, a failing peer shows, and `peer test` tries one.

import { expect, onTestFinished, test } from "vitest";
import { createNode, serve } from "../src/index.js";
import { served } from "./support/admin.js";
import { operator } from "./support/cli.js";
import { cardOf, completed, failed, httpGuest } from "./support/guests.js";
import { newPlace, storedText, testClock } from "./support/place.js";
import { carry, DAY, plainPeer, postOffice } from "./support/post.js";
import { eventually, freePort, httpServer } from "./support/scratch.js";

async function nodeOf(name = "Platform", options = newPlace()) {
  const node = await createNode({ ...options, name, lang: "en", url: `http://127.0.0.1:${await freePort()}` });
  onTestFinished(() => node.close());
  return node;
}

/** A guest whose answer the test changes, as `[status, body, headers]` or a function of the task that gives that. */
async function guestOf(node, answer) {
  const state = { answer };
  const guest = await httpGuest("scout", (task, response) => {
    const [status, body, headers] = typeof state.answer === "function" ? state.answer(task) : state.answer;
    response.writeHead(status, headers).end(typeof body === "string" ? body : JSON.stringify(body));
  });
  await node.peers.add(guest.card);
  const dispatch = async () => {
    const { taskId } = await node.delegate({ to: "scout", input: { topic: "x" }, maxRetries: 0 });
    return node.tasks.wait(taskId);
  };
  return Object.assign(state, { guest, dispatch });
}

test("a guest's own words reach the owner, with a remedy that fits the status", async () => {
  const node = await nodeOf();
  const scout = await guestOf(node);
  for (const [answer, words, remedy] of [
    [[500, "向量库连接失败"], "status 500. 向量库连接失败", "whoever runs that server"],
    [[500, { detail: "index is locked" }], "index is locked", "whoever runs that server"],
    [[502, "<html><h1>Bad Gateway</h1></html>"], "502. Bad Gateway", "whoever runs that server"],
    [[403, { message: "your plan has ended" }], "your plan has ended", "auth.key_value"],
    [[404, "Cannot POST /api/v1/task"], "Cannot POST", "path may be wrong"],
    [[308, "", { location: "https://new.test/task?session=s3cret" }], "308", "https://new.test/task, and"],
    [[200, { error: "out of memory" }], "out of memory", "whoever runs that server"],
    [[200, { status: "error", message: "no such topic" }], "no such topic", "whoever runs that server"],
    [[200, { code: 500, msg: "余额不足", data: null }], "余额不足", "whoever runs that server"],
    [[200, { errcode: 40_001, errmsg: "凭证无效" }], "凭证无效", "whoever runs that server"],
    [[200, { status: "FAIL", message: "no index" }], "no index", "whoever runs that server"],
    [[200, "<title>Sign in to the hotel's Wi-Fi</title>"], "hotel's Wi-Fi", "endpoint"],
  ]) {
    scout.answer = answer;
    const { status, error } = await scout.dispatch();
    const [{ problem }] = (await node.status()).failingPeers;
    expect([status, error.message, problem.message, problem.remedy]).toEqual([
      "failed",
      expect.stringContaining(words),
      expect.stringContaining(words),
      expect.stringContaining(remedy),
    ]);
  }
  scout.answer = [200, { status: "failed", message: "the crawler was blocked" }];
  expect((await scout.dispatch()).error.message).toBe("the crawler was blocked");
  scout.answer = [200, { status: "failed", error: { message: "no such topic", detail: { title: "a lesser part" } } }];
  expect((await scout.dispatch()).error.message).toBe("no such topic");
});

test("an acknowledgement that has a field for errors is still one", async () => {
  const node = await nodeOf();
  const scout = await guestOf(node);
  for (const body of [
    { error: { code: 0, message: "success" } },
    { error: "0", msg: "queued" },
    { success: true, error: "-" },
    { code: 200, errcode: 0, msg: "已受理" },
  ]) {
    scout.answer = [200, body];
    const { taskId } = await node.delegate({ to: "scout", input: { topic: "x" }, maxRetries: 0 });
    await node.sync();
    expect((await node.tasks.show(taskId)).status, JSON.stringify(body)).toBe("running");
    await node.tasks.cancel(taskId);
  }
});

test("a customer is not told what a guest's server said when it failed", async () => {
  const platform = await served("Platform");
  const { node } = platform;
  const scout = await guestOf(node);
  await node.customers.add("acme");
  await node.customers.bind("acme", "scout");
  const acme = await platform.as({ customer: "acme" });
  const seen = async (answer) => {
    scout.answer = answer;
    const { taskId } = (await acme("POST /tasks", { to: "scout", input: { topic: "x" }, maxRetries: 0 })).json;
    const { error } = await node.tasks.wait(taskId);
    const { status, text } = await acme(`GET /tasks/${taskId}`);
    return [status, error.message, text.includes("INNER")];
  };
  for (const answer of [
    [500, "INNER"],
    [403, "INNER"],
    [200, { error: "INNER" }],
  ])
    expect(await seen(answer)).toEqual([200, expect.stringContaining("INNER"), false]);
});

test("failed calls show in the status, the doctor's report and the peer list, until one works", async () => {
  const node = await nodeOf();
  const scout = await guestOf(node, (task) => [200, completed(task)]);
  const shown = async () => [
    (await node.status()).failingPeers.map(({ problem }) => problem.message),
    (await node.doctor()).checks.filter(({ name }) => name === "peer").map(({ status, detail }) => [status, detail]),
    (await node.peers.list()).map(({ standing }) => standing.health),
  ];
  await scout.dispatch();
  scout.answer = [500, "disk full"];
  await scout.dispatch();
  await scout.dispatch();
  expect(await shown()).toEqual([
    [`The last 2 calls to SCOUT failed: ${scout.guest.url} answered with status 500. disk full`],
    [["warning", "SCOUT"]],
    ["failing"],
  ]);
  expect((await node.doctor()).ok).toBe(true);
  scout.answer = (task) => [200, completed(task)];
  await scout.dispatch();
  expect(await shown()).toEqual([[], [], ["ok"]]);

  scout.answer = [422, "no such topic"];
  await scout.dispatch();
  expect(await shown()).toEqual([[], [], ["ok"]]);
});

test("a peer that answers, and fails three tasks in a row, is failing until it passes a test", async () => {
  const node = await nodeOf();
  const scout = await guestOf(node, (task) => [200, completed(task)]);
  await scout.dispatch();
  scout.answer = (task) => (task.task_id ? [200, failed(task)] : [400, {}]);
  await scout.dispatch();
  await scout.dispatch();
  expect((await node.status()).failingPeers).toEqual([]);
  const { taskId } = await scout.dispatch();
  expect((await node.status()).failingPeers).toMatchObject([
    { agentId: "scout", problem: { message: expect.stringContaining(`${taskId} ended as INTERNAL_ERROR. 出错了`) } },
  ]);
  expect((await node.peers.test("scout")).ok).toBe(true);
  expect([(await node.status()).failingPeers, (await node.peers.show("scout")).standing.health]).toEqual([[], "ok"]);
});

test("what a failing peer quoted of a task goes with that task's text, and with the peer", async () => {
  const { world, newPlace: placeOf, advance } = testClock();
  const place = placeOf();
  const node = await nodeOf("Platform", { ...place, world });
  const scout = await guestOf(node, [500, "cannot search for ZEBRA-MERGER"]);
  await scout.dispatch();
  await node.config.set("retentionDays", 1);
  advance(3 * DAY);
  await node.sync();
  await eventually(() => expect(storedText(place)).not.toContain("ZEBRA-MERGER"));

  await node.peers.set("scout", { credential: "wrong-key-0123456789" });
  await node.peers.test("scout");
  await node.peers.remove("scout");
  await node.peers.add(scout.guest.card);
  expect(JSON.stringify(await node.status())).not.toContain("key_not_accepted");
});

test("a test of a guest tells a working one from a wrong key, a wrong path and a dead server", async () => {
  const node = await nodeOf();
  const scout = await guestOf(node);
  const verdict = async () => {
    const { ok, tries } = await node.peers.test("scout");
    return [ok, tries[0].problem?.code, (await node.peers.show("scout")).standing.health];
  };
  for (const [answer, expected] of [
    [
      [500, "KeyError: 'task_id'"],
      [false, "http_status", "untried"],
    ],
    [
      [404, "Not Found"],
      [false, "http_status", "failing"],
    ],
    [
      [400, { error: "not a task" }],
      [true, undefined, "ok"],
    ],
    [
      [200, "<html>Welcome to nginx</html>"],
      [false, "response_is_html", "failing"],
    ],
    [
      [404, { error: { code: "CAPABILITY_UNAVAILABLE" } }],
      [true, undefined, "ok"],
    ],
    [
      [400, { error: { code: "AUTH_FAILED" } }],
      [false, "key_not_accepted", "failing"],
    ],
    [
      [200, { code: 401, msg: "密钥无效" }],
      [false, "key_not_accepted", "failing"],
    ],
    [
      [202, ""],
      [true, undefined, "ok"],
    ],
  ]) {
    scout.answer = answer;
    expect(await verdict(), JSON.stringify(answer)).toEqual(expected);
  }
  await node.peers.set("scout", { credential: "wrong-key-0123456789" });
  expect(await verdict()).toEqual([false, "key_not_accepted", "failing"]);
  await node.peers.set("scout", { gatewayUrl: `http://127.0.0.1:${await freePort()}/task` });
  expect(await verdict()).toEqual([false, "server_unreachable", "failing"]);
  expect(await node.tasks.list()).toEqual([]);
});

test("a test of a server that never answers ends at its timeout", async () => {
  const [node, { url }] = [await nodeOf(), await httpServer(() => {})];
  await node.peers.add(cardOf("mute", { type: "http", url }));
  expect(await node.peers.test("mute", { timeoutSeconds: 1 })).toMatchObject({
    ok: false,
    tries: [{ way: "call", problem: { code: "no_answer" } }],
  });
});

test.each(["agent-network", "a2a", "bossagents"])(
  "a node that is called in %s passes once it knows us, and is left with nothing to decide",
  async (dialect) => {
    const [alice, bob] = [await nodeOf("Alice"), await nodeOf("Bob")];
    await bob.capabilities.add({ capability_id: "search", name: "Search", description: "Searches." });
    const serving = await serve(bob);
    onTestFinished(() => bob.close().then(serving.close));
    const { agentId } = await alice.peers.add(await bob.card({ dialect }), { friendRequest: false });
    expect((await alice.peers.test(`@${agentId}`)).ok).toBe(false);

    if (dialect === "agent-network") await bob.peers.add(await alice.card(), { friendRequest: false });
    else {
      await bob.peers.addCaller({ id: "alice", dialect });
      await alice.peers.set(`@${agentId}`, { credential: (await bob.peers.issueKey("alice")).key });
    }
    expect(await alice.peers.test(`@${agentId}`)).toMatchObject({ ok: true, tries: [{ way: "call", problem: null }] });
    expect(await bob.status()).toMatchObject({ approvals: 0, unreadable: 0, openTasks: { provider: 0 } });
  },
);

test("an A2A agent that keeps no tasks passes, and one that refuses our key with status 200 does not", async () => {
  const [node, state] = [await nodeOf(), {}];
  const { url } = await httpServer((_request, response) => response.end(JSON.stringify({ jsonrpc: "2.0", ...state })));
  const card = { name: "Scout", protocolVersion: "0.3.0", url, version: "1", capabilities: {}, skills: [] };
  await node.peers.add(card);
  state.error = { code: -32_004, message: "This operation is not supported" };
  expect((await node.peers.test("Scout")).ok).toBe(true);
  state.error = { code: -32_000, message: "Invalid API key" };
  expect((await node.peers.test("Scout")).tries[0].problem.message).toContain("Invalid API key");

  await node.peers.addCaller({ id: "caller", dialect: "a2a" });
  await expect(node.peers.test("caller")).rejects.toMatchObject({ code: "peer_only_calls" });
});

test("a friend by mail is sent our card, and passes when it answers", async () => {
  const { alice, bob } = await postOffice().pair();
  expect(await alice.node.peers.test("Bob", { timeoutSeconds: 1 })).toMatchObject({
    ok: false,
    tries: [{ way: "message", problem: { code: "peer_test_unanswered" } }],
  });
  expect([alice.outbox.splice(0).length, (await alice.node.status()).failingPeers]).toEqual([1, []]);

  const testing = alice.node.peers.test("Bob");
  await eventually(() => expect(alice.outbox).toHaveLength(1));
  await bob.receive(alice.outbox.pop());
  await carry(bob, alice);
  expect([(await testing).ok, await bob.approvals()]).toEqual([true, []]);

  await alice.know(plainPeer());
  await expect(alice.node.peers.test("Carol")).rejects.toMatchObject({ code: "peer_not_testable" });
});

test("the command line shows a failing peer, and its test's exit code tells", async () => {
  const platform = await operator();
  const guest = await httpGuest("scout", (_task, response) => response.writeHead(503).end("维护中"));
  await platform.json(["peer", "add", "-"], { input: JSON.stringify(guest.card) });
  const tested = await platform.run(["peer", "test", "scout"]);
  expect(tested).toMatchObject({ code: 1, stdout: expect.stringContaining("status 503. 维护中") });
  for (const { stdout } of await Promise.all(
    [["status"], ["doctor"], ["peer", "list"]].map((args) => platform.run(args)),
  ))
    expect(stdout).toMatch(/The last call to SCOUT failed: .*维护中\n.*errandry peer test scout/);
});
