// The node as an A2A client: of a server made of the SDK alone, and of another node.

import { describe, expect, onTestFinished, test } from "vitest";
import { createNode } from "../src/index.js";
import { echo, KEY, sdkAgent } from "./support/a2a.js";
import { served } from "./support/admin.js";
import { newPlace, storedText, testClock } from "./support/place.js";
import { ANSWER, BILL, DAY, expectSoundBooks } from "./support/post.js";
import { eventually, httpServer } from "./support/scratch.js";

const base64 = (text) => Buffer.from(text).toString("base64");
const eventsOf = ({ timeline }) => timeline.map(({ event }) => event);
const sends = ({ calls }) => calls.filter((call) => /send/i.test(call));

async function clientOf(agent, { place = newPlace(), credential = KEY, ...options } = {}) {
  const node = await createNode({ ...place, lang: "en", name: "Alice", ...options });
  onTestFinished(() => node.close());
  const peer = agent && (await node.peers.add(agent.url, { credential }));
  const begin = async (more) => (await node.delegate({ to: peer.agentId, description: "hello", ...more })).taskId;
  return { ...place, node, peer, begin, ask: async (more) => node.tasks.wait(await begin(more)) };
}

/** It works until the test ends its turn. */
function slowly(turn) {
  turn.begin();
  turn.status("WORKING");
  return new Promise(() => {});
}

describe.each([
  { version: "1.0", binding: "JSONRPC", streaming: true },
  { version: "1.0", binding: "JSONRPC", streaming: false },
  { version: "0.3", binding: "JSONRPC", streaming: true },
  { version: "0.3", binding: "JSONRPC", streaming: false },
  { version: "1.0", binding: "HTTP+JSON", streaming: true },
  { version: "0.3", binding: "HTTP+JSON", streaming: true },
])("an agent of $version on $binding, streaming: $streaming", (options) => {
  test("is given text, data and a file, and gives all three back, in chunks", async () => {
    const agent = await sdkAgent(slowly, options);
    const { node, peer, ask, ...place } = await clientOf(agent);
    expect(peer).toMatchObject({
      name: "Scout",
      dialect: "a2a",
      maySendWork: false,
      warnings: [],
      capabilities: [{ capability_id: "web_search" }],
    });
    const files = [{ name: "a.csv", bytes: Buffer.from("甲,乙") }];
    const waiting = ask({ capability: "web_search", requirements: ["Be brief"], input: { n: 1 }, files });
    const isWaitedFor = options.streaming ? /subscribe/i : /get/i;
    await eventually(() => expect(agent.calls.join()).toMatch(isWaitedFor));
    const [turn] = agent.turns;
    expect(turn.said).toMatchObject({
      metadata: { skillId: "web_search" },
      parts: [{ text: "hello\n\n- Be brief" }, { data: { n: 1 } }, { mediaType: "text/csv" }],
    });
    turn.give([{ text: "三家" }]);
    turn.give([{ text: "厂商" }], "a", true);
    turn.give(
      [{ data: { count: 3 } }, { raw: base64("丙"), mediaType: "text/csv" }, { url: "https://files.test/b.pdf" }],
      "b",
    );
    turn.status("COMPLETED");
    const task = await waiting;
    expect(task).toMatchObject({
      status: "completed",
      bill: null,
      budgetLimit: null,
      output: { count: 3 },
      remoteTaskId: turn.said.taskId,
    });
    expect(task.result).toMatchObject({
      content: "三家厂商",
      notes: "https://files.test/b.pdf",
      files: [{ name: "file.csv" }],
    });
    expect(sends(agent)).toHaveLength(1);
    expect(/subscribe/i.test(agent.calls.join())).toBe(options.streaming);
    expect((await node.messages.list()).map(({ type }) => type)).toEqual(["result", "accept", "request"]);
    expect(storedText(place)).not.toContain(KEY);
  });

  test("asks twice, is answered twice, and is told when a task is cancelled", async () => {
    const agent = await sdkAgent((turn) => {
      turn.begin();
      if (turn.said.parts[0].text === "slow") return new Promise(() => {});
      if (agent.turns.length < 3) return turn.status("INPUT_REQUIRED", "Which one?");
      turn.status("COMPLETED", `Went with ${turn.said.parts[0].text}`);
    }, options);
    const { node, ask, begin } = await clientOf(agent);
    const { taskId } = await ask();
    for (const answer of ["A", "B"]) {
      expect(await node.tasks.wait(taskId)).toMatchObject({ waitingFor: "input" });
      await node.tasks.answer(taskId, answer);
    }
    expect(await node.tasks.wait(taskId)).toMatchObject({
      result: { content: "Went with B" },
      questions: [{ answer: "A" }, { answer: "B" }],
    });

    const slow = await begin({ description: "slow" });
    await node.flush();
    expect((await node.tasks.cancel(slow)).warnings).toEqual([]);
    await node.flush();
    const task = await node.tasks.show(slow);
    expect([agent.cancelled, eventsOf(task).at(-1)]).toEqual([[task.remoteTaskId], "cancel_confirmed"]);
  });
});

test.each([
  ["a direct message", (turn) => turn.reply([{ text: "Hi" }]), { status: "completed", result: { content: "Hi" } }],
  ["data alone", (turn) => turn.reply([{ data: [1] }]), { result: { format: "json" }, output: [1] }],
  ["a failure", "FAILED", { status: "failed", error: { code: "FAILED", message: "Why" } }],
  ["a rejection", "REJECTED", { status: "rejected", error: { message: "Why" } }],
  ["its own cancel", "CANCELED", { status: "failed", error: { code: "CANCELLED" } }],
  ["a need to sign in", "AUTH_REQUIRED", { waitingFor: "input", questions: [{ question: "Why" }] }],
])("an agent may answer with %s", async (_what, work, expected) => {
  const ending = (turn) => [turn.begin(), turn.status(work, "Why")];
  expect(await (await clientOf(await sdkAgent(typeof work === "string" ? ending : work))).ask()).toMatchObject(
    expected,
  );
});

test.each(["header", "query", "cookie"])("an API key goes in the %s that the card names", async (location) => {
  const scheme = { apiKeySecurityScheme: { location, name: location === "header" ? "X-API-Key" : "key" } };
  const agent = await sdkAgent(echo, { scheme });
  agent.intercept = ({ headers }) => void expect(headers.authorization).toBeUndefined();
  expect((await (await clientOf(agent)).ask()).result.content).toBe("echo: hello");
});

test("an agent that takes only text gets data and a file's text as text, and is chosen by its skills", async () => {
  const agent = await sdkAgent(echo, { scheme: null, card: { defaultInputModes: ["text/plain"] } });
  const { ask, peer } = await clientOf(agent, { credential: "" });
  await ask({
    to: undefined,
    description: "web search",
    input: { n: 1 },
    files: [{ name: "a.txt", bytes: Buffer.from("甲") }],
  });
  expect([peer.warnings, agent.turns[0].said.parts]).toEqual([
    [],
    [{ text: 'web search\n\n{"n":1}\n\n--- a.txt ---\n甲' }],
  ]);
});

test("a card that cannot be used is refused with the reason, and one that points elsewhere is warned of", async () => {
  let card = null;
  const site = await httpServer(({ url }, response) =>
    url === "/agents/x/.well-known/agent.json" && card
      ? response.end(JSON.stringify(card))
      : response.writeHead(404).end(),
  );
  const { node } = await clientOf(null);
  const add = (given) => {
    card = given;
    return node.peers.add(`${site.url}/agents/x/`);
  };
  const old = {
    name: "Old",
    url: "https://elsewhere.test/rpc",
    securitySchemes: { a: { type: "http", scheme: "bearer" } },
  };
  for (const [code, given] of [
    ["a2a_card_missing", null],
    ["a2a_no_interface", { ...old, preferredTransport: "GRPC" }],
    ["a2a_no_interface", { ...old, url: "file:///etc/passwd" }],
    ["a2a_extension_required", { ...old, capabilities: { extensions: [{ uri: "urn:x", required: true }] } }],
    ["field_invalid", { ...old, securitySchemes: { a: { type: "apiKey", in: "header", name: "Host" } } }],
  ])
    await expect(add(given), code).rejects.toMatchObject({ code });
  expect((await add(old)).warnings.map(({ code }) => code)).toEqual(["a2a_elsewhere", "credential_absent"]);
  await add({ ...old, name: "Renamed" });
  await node.peers.add({ ...old, name: "From a file", skills: [] });
  expect((await node.peers.list()).map(({ name }) => name).sort()).toEqual(["From a file", "Renamed"]);
});

test("a refusal ends the task with its reason, a busy agent is tried again, and one that has forgotten the task fails it", async () => {
  const agent = await sdkAgent(slowly, { streaming: false });
  const { node, ask, begin, peer } = await clientOf(agent);
  const erring = (code, message, method = "SendMessage") => {
    agent.intercept = ({ body }, response) =>
      body.method === method && response.json({ jsonrpc: "2.0", id: body.id, error: { code, message } });
  };
  erring(-32005, "No such type");
  expect((await ask()).error.message).toMatch(/refused the call: No such type/);
  agent.intercept = (_request, response) => response.send("<html>Sign in</html>");
  expect((await ask()).error.message).toMatch(/did not answer in A2A/);
  erring(-32000, "Peer is rate limited");
  const id = await begin();
  expect(await node.flush()).toMatchObject([{ code: "a2a_refused" }]);
  erring(-32603, "Oops", "GetTask");
  for (const _round of [1, 2]) await node.sync();
  expect(eventsOf(await node.tasks.show(id)).slice(-2)).toEqual(["accepted", "lookup_failed"]);
  erring(-32001, "Task not found", "GetTask");
  expect((await node.tasks.wait(id)).error.code).toBe("TASK_NOT_FOUND");
  await node.peers.set(peer.agentId, { credential: "a-wrong-key-0123456789" });
  expect((await ask()).error).toMatchObject({ code: "DELIVERY_FAILED", message: expect.stringMatching(/wants a key/) });
});

describe("an agent with odd ways", () => {
  const shown = (state, more) => ({ id: "t1", contextId: "c1", status: { state: `TASK_STATE_${state}` }, ...more });
  const saying = (text) => ({ artifacts: [{ artifactId: "a", parts: [{ text }] }] });

  /** `answers` has the result or the error for each method, and may be changed. */
  async function scripted(answers, options) {
    const agent = await sdkAgent(echo, { streaming: false, ...options });
    agent.intercept = ({ body, originalUrl }, response) => {
      const answer = answers[body.method];
      const error = answer.code && { ...answer, message: answer.message.replace("URL", originalUrl) };
      return response.json({
        jsonrpc: "2.0",
        id: body.id,
        ...options?.also,
        ...(error ? { error } : { result: answer }),
      });
    };
    const client = await clientOf(agent, options);
    const id = await client.begin();
    const after = async (changes) => {
      Object.assign(answers, changes);
      for (const _round of [1, 2]) await client.node.sync();
      return client.node.tasks.show(id);
    };
    return { ...client, agent, id, after };
  }

  test("a failure in the first answer ends the task, though its code is one that a guest's task is retried for", async () => {
    const message = { messageId: "m1", parts: [{ text: "Busy" }], metadata: { errorCode: "RATE_LIMITED" } };
    const task = shown("FAILED", { status: { state: "TASK_STATE_FAILED", message } });
    const { after } = await scripted({ SendMessage: { task }, GetTask: task });
    expect(await after()).toMatchObject({ status: "failed", error: { code: "RATE_LIMITED", message: "Busy" } });
  });

  test("is not sent the work again because its own model was rate-limited", async () => {
    const { agent, after } = await scripted({ SendMessage: { code: -32603, message: "RateLimitError in step 3" } });
    expect(await after()).toMatchObject({ status: "failed" });
    expect(sends(agent)).toHaveLength(1);
  });

  test("keeps its task through an unreadable look, and its result despite a number that no double holds", async () => {
    const { after } = await scripted({ SendMessage: { task: shown("WORKING") }, GetTask: {} });
    const running = await after();
    expect([running.status, eventsOf(running).at(-1)]).toEqual(["running", "lookup_failed"]);
    const GetTask = shown("COMPLETED", { ...saying("fine"), metadata: { startedNs: 1.73e18 } });
    expect(await after({ GetTask })).toMatchObject({ status: "completed", result: { content: "fine" } });
  });

  test("asks in artifacts, moves on to another question, refuses an answer, and acknowledges the next", async () => {
    const signIn = shown("AUTH_REQUIRED", saying("Sign in"));
    const { node, id, after } = await scripted({ SendMessage: { task: signIn }, GetTask: signIn });
    const questions = async (changes) => (await after(changes)).questions.map(({ question }) => question);
    expect(await questions()).toEqual(["Sign in"]);
    const SendMessage = { code: -32602, message: "Bad city" };
    const GetTask = shown("INPUT_REQUIRED", saying("Which city?"));
    expect(await questions({ GetTask, SendMessage })).toEqual(["Sign in", "Which city?"]);
    await node.tasks.answer(id, "Atlantis");
    await after();
    await node.tasks.answer(id, "Lisbon");
    const message = { messageId: "m", taskId: "t1", role: "ROLE_AGENT", parts: [{ text: "Got it" }] };
    expect(await after({ SendMessage: { message }, GetTask: shown("WORKING") })).toMatchObject({ status: "running" });
    expect(await node.approvals.list()).toEqual([]);
    expect((await after({ GetTask: shown("COMPLETED", saying("Sunny")) })).result.content).toBe("Sunny");
  });

  test("writes a null error beside each result", async () => {
    const answers = { SendMessage: { task: shown("WORKING") }, GetTask: shown("COMPLETED", saying("fine")) };
    const { after } = await scripted(answers, { also: { error: null } });
    expect(await after()).toMatchObject({ status: "completed", result: { content: "fine" } });
  });

  test("has a result that is too large fetched once", async () => {
    const GetTask = shown("COMPLETED", saying("x".repeat(300_000)));
    const { node, agent, after } = await scripted({ SendMessage: { task: shown("WORKING") }, GetTask });
    await node.config.set("maxMessageBytes", 200_000);
    expect((await after()).error).toMatchObject({ code: "INVALID_OUTPUT", message: expect.stringMatching(/200000/) });
    expect(agent.calls).toEqual(["SendMessage", "GetTask"]);
  });

  test("repeats a URL that has the key in it, which is not kept", async () => {
    const scheme = { apiKeySecurityScheme: { location: "query", name: "key" } };
    const { after } = await scripted({ SendMessage: { code: -32602, message: "Bad call to URL" } }, { scheme });
    expect((await after()).error.message).toMatch(/key=\W*redacted/i);
  });
});

test.each([
  ["1.0", "is found again by its message's id"],
  ["0.3", "waits for the owner"],
])("in %s, a request whose response was lost is not sent again, and %s", async (version) => {
  const agent = await sdkAgent(echo, { version });
  agent.intercept = ({ body }, response) => {
    if (/send/i.test(body.method)) response.json = () => response.destroy();
  };
  const { node, begin } = await clientOf(agent);
  const id = await begin();
  await node.sync();
  const [task, approvals] = [await node.tasks.show(id), await node.approvals.list()];
  expect([task.status, approvals.map(({ kind }) => kind)]).toEqual(
    version === "1.0" ? ["completed", []] : ["dispatched", ["resend"]],
  );
  expect(sends(agent)).toHaveLength(1);
});

test("after sleeping through the deadline, a result that is there counts, and work that goes on is cancelled", async () => {
  const [agent, clock] = [await sdkAgent(slowly), testClock()];
  const { node, begin } = await clientOf(agent, { place: clock.newPlace(), world: clock.world });
  const ids = [];
  for (const _each of [1, 2]) {
    ids.push(await begin());
    await node.flush();
  }
  agent.turns[0].status("COMPLETED", "In time");
  clock.advance(2 * DAY);
  await node.sync();
  const [done, late] = await Promise.all(ids.map((id) => node.tasks.show(id)));
  expect([done.status, late.status, agent.cancelled]).toEqual(["completed", "timeout", [late.remoteTaskId]]);
});

describe("between two nodes", () => {
  async function nodes() {
    const bob = await served("Bob", { provider: () => ANSWER });
    await bob.node.peers.addCaller({ id: "alice", dialect: "a2a" });
    const alice = await clientOf(bob, { topup: 10, credential: (await bob.node.peers.issueKey("alice")).key });
    const balances = () => Promise.all([alice, bob].map(async ({ node }) => (await node.ledger.show()).balance));
    return { alice, bob, balances };
  }

  test("the bill is paid, and both ledgers agree", async () => {
    const { alice, bob, balances } = await nodes();
    const task = await alice.ask({ budget: 0.5, outputFormat: "markdown" });
    expect(task).toMatchObject({
      result: { content: "Three rivals.", format: "markdown" },
      bill: { ...BILL, status: "approved" },
    });
    expect(await bob.node.tasks.show(task.remoteTaskId)).toMatchObject({ budgetLimit: 0.5, deadline: task.deadline });
    expect(await balances()).toEqual([9.937192, BILL.totalAmount]);
    await expectSoundBooks(alice, bob);
  });

  test("a disputed bill is revised and paid, or withdrawn", async () => {
    const { alice, bob, balances } = await nodes();
    await alice.node.config.set("confirmBeforePaying", true);
    const disputed = async () => {
      const { taskId, remoteTaskId } = await alice.ask();
      await alice.node.bills.dispute(taskId, "Too dear");
      await alice.node.flush();
      return [taskId, remoteTaskId];
    };
    const billOf = async (id) => {
      await alice.node.sync();
      return (await alice.node.tasks.show(id)).bill;
    };
    const [first, second] = [await disputed(), await disputed()];
    await alice.node.config.set("confirmBeforePaying", false);
    await bob.node.bills.revise(first[1], { tokens: 1000 });
    await bob.node.bills.withdraw(second[1]);
    await eventually(async () =>
      expect([await billOf(first[0]), await billOf(second[0])]).toMatchObject([
        { number: 2, status: "approved" },
        { status: "void" },
      ]),
    );
    expect(await balances()).toEqual([9.988, 0.012]);
    expect((await alice.node.ledger.show()).held).toBe(0);
  });
});
