// The node as an A2A server, called by the SDK's own client and by bare HTTP.

import { AgentCard, verifyAgentCardSignature } from "@a2a-js/sdk";
import canonicalize from "canonicalize";
import { flattenedVerify } from "jose";
import { describe, expect, test, vi } from "vitest";
import { collect, rpc, sdkClient, userMessage } from "./support/a2a.js";
import { BILLING, servedToCallers } from "./support/a2a-server.js";
import { storedText } from "./support/place.js";
import { BILL } from "./support/post.js";
import { eventually, httpServer } from "./support/scratch.js";

const LATER = { returnImmediately: true };
const base64 = (text) => Buffer.from(text).toString("base64");
const stateOf = (event) => (event.task ?? event.statusUpdate)?.status.state.slice("TASK_STATE_".length) ?? "artifact";

async function server(version, binding) {
  const self = await servedToCallers();
  const caller = async (id, origins) => {
    const key = await self.keyFor(id, origins);
    return {
      key,
      ...(await sdkClient(self.url, key, version, binding)),
      rpc: (...given) => rpc(self.url, key, ...given),
    };
  };
  return { ...self, caller, client: await caller("acme") };
}

test("a used messageId with other words is a conflict, in a request and in an answer", async () => {
  const { client, jobs } = await server();
  const send = (messageId, text, taskId) =>
    client.rpc(["SendMessage", { message: { messageId, taskId, role: "ROLE_USER", parts: [{ text }] } }]);
  const conflict = { error: { code: -32602, data: [{ metadata: { problem: "id_reused" } }] } };
  const { id } = (await send("m1", "ask")).result.task;
  expect(await send("m1", "something else")).toMatchObject(conflict);
  await send("m2", "Oslo", id);
  expect(await send("m2", "Bergen", id)).toMatchObject(conflict);
  const done = { result: { task: { id, status: { state: "TASK_STATE_COMPLETED" } } } };
  expect([await send("m1", "ask"), await send("m2", "Oslo", id), jobs.length]).toMatchObject([done, done, 2]);
});

describe.each([
  ["1.0", "JSONRPC"],
  ["1.0", "HTTP+JSON"],
  ["0.3", "JSONRPC"],
])("the SDK's client of %s, in %s", (version, binding) => {
  test("sends text, data and files, and the same messageId gives the same task", async () => {
    const { client, jobs, node } = await server(version, binding);
    expect(client.version).toBe(version);
    const parts = [
      { text: "比较" },
      { data: { n: 1 } },
      { raw: base64("甲,乙"), filename: "../a.csv", mediaType: "text/csv" },
    ];
    const said = { messageId: "m-1", contextId: "talk-1", parts };
    const [task, again] = await Promise.all([client.send(said), client.send(said)]);
    expect(task).toMatchObject({
      contextId: "talk-1",
      status: { state: "TASK_STATE_COMPLETED" },
      history: [{ ...said, taskId: task.id }],
    });
    expect(task.artifacts.map((artifact) => artifact.parts[0])).toMatchObject([
      { data: { got: { n: 1 } } },
      { raw: base64("甲,乙!"), filename: "a.csv", mediaType: "text/csv" },
    ]);
    expect([again, await client.send(said), await client.get(task.id)]).toEqual([task, task, task]);
    expect((await client.get(task.id, 0)).history).toBeUndefined();
    expect(jobs).toMatchObject([{ description: "比较", input: { n: 1 }, maxTokens: 100_000 }]);
    expect(await node.tasks.show(task.id)).toMatchObject({ counterpartyId: "acme", bill: null });
    const messages = await Promise.all((await node.messages.list()).map(({ id }) => node.messages.show(id)));
    expect(messages).toMatchObject([
      { type: "result", state: "offered", gist: { text: '{"got":{"n":1}}' } },
      { type: "request", proof: "key", copies: 3, gist: { text: "比较" } },
    ]);
  });

  test("streams a task from its start to its end, gets files alone, and hears why one was not done", async () => {
    const { client } = await server(version, binding);
    const events = await collect(client.stream("hello"));
    expect(events.map(stateOf).slice(-2)).toEqual(["artifact", "COMPLETED"]);
    expect(events[0].task).toBeDefined();
    expect(events.at(-2).artifactUpdate).toMatchObject({
      artifact: { parts: [{ text: "done: hello" }] },
      lastChunk: true,
    });
    const drawn = [
      { artifactId: "file-1", parts: [{ raw: base64("○"), filename: "图.txt", mediaType: "text/plain" }] },
    ];
    expect((await client.send("draw")).artifacts).toMatchObject(drawn);
    const streamed = await collect(client.stream("draw"));
    expect(streamed.flatMap((event) => event.task?.artifacts ?? event.artifactUpdate?.artifact ?? [])).toMatchObject(
      drawn,
    );
    expect([(await client.send("no")).status, (await client.send("fail")).status]).toMatchObject([
      { state: "TASK_STATE_REJECTED", message: { parts: [{ text: "Not my field." }] } },
      {
        state: "TASK_STATE_FAILED",
        message: { parts: [{ text: "No paper." }], metadata: { errorCode: "OUT_OF_PAPER" } },
      },
    ]);
  });

  test("answers a question, which two subscribers follow to the end", async () => {
    const { client, jobs } = await server(version, binding);
    const asked = await collect(client.stream("ask"));
    const { id, contextId } = asked[0].task;
    expect(asked.at(-1).statusUpdate.status).toMatchObject({
      state: "TASK_STATE_INPUT_REQUIRED",
      message: { parts: [{ text: "哪个城市？" }] },
    });
    const streams = [client.subscribe(id), client.subscribe(id)];
    for (const stream of streams) expect(stateOf((await stream.next()).value)).toBe("INPUT_REQUIRED");
    const answer = { messageId: "m-2", taskId: id, parts: [{ text: "上海" }] };
    await expect(client.send({ ...answer, contextId: "other" })).rejects.toThrow(/contextId/);
    const task = await client.send(answer);
    expect(task).toMatchObject({ contextId, artifacts: [{ parts: [{ text: "done: 上海" }] }] });
    expect(task.history.map(({ parts }) => parts[0].text)).toEqual(["ask", "哪个城市？", "上海"]);
    expect((await client.get(id, 1)).history).toMatchObject([{ messageId: "m-2" }]);
    for (const stream of streams)
      expect((await collect(stream)).map(stateOf)).toEqual(["SUBMITTED", "WORKING", "artifact", "COMPLETED"]);
    expect([await client.send(answer), jobs.length]).toEqual([task, 2]);
    await expect(client.send({ ...answer, messageId: "m-3" })).rejects.toMatchObject({
      name: "UnsupportedOperationError",
    });
    await expect(collect(client.subscribe(id))).rejects.toMatchObject({ name: "UnsupportedOperationError" });
  });

  test("cancels its own task, and cannot see or touch another caller's", async () => {
    const { client, caller } = await server(version, binding);
    const [other, said] = [await caller("rival"), { messageId: "same", parts: [{ text: "hold" }] }];
    const { id } = await client.send(said, LATER);
    const tries = [
      ...[() => other.get(id), () => other.cancel(id), () => collect(other.subscribe(id)), () => other.listPushes(id)],
      ...[
        () => other.send({ taskId: id, parts: [{ text: "x" }] }),
        () => other.removePush(id, "p"),
        () => client.get("none"),
      ],
    ];
    for (const attempt of tries) await expect(attempt()).rejects.toMatchObject({ name: "TaskNotFoundError" });
    expect((await other.send({ ...said, parts: [{ text: "x" }] })).id).not.toBe(id);
    await expect(client.send({ taskId: id, parts: [{ text: "more" }] })).rejects.toMatchObject({
      name: "UnsupportedOperationError",
    });
    expect((await client.cancel(id)).status.state).toBe("TASK_STATE_CANCELED");
    await expect(client.cancel(id)).rejects.toMatchObject({ name: "TaskNotCancelableError" });
  });

  test("is pushed the outcome on a registered origin, again after a failure, and its secrets are not stored in the clear", async () => {
    const hook = await httpServer((_request, response) =>
      response.writeHead(hook.requests.length === 1 ? 503 : 200).end(),
    );
    const self = await server(version, binding);
    const client = await self.caller("pushed", [hook.url]);
    const push = {
      url: `${hook.url}/a?key=key-of-the-caller`,
      token: "token-of-the-caller",
      authentication: { scheme: "Bearer", credentials: "secret-of-the-caller" },
    };
    await expect(self.client.send("hold", { taskPushNotificationConfig: push })).rejects.toThrow(/not registered/);
    expect(await self.node.tasks.list()).toEqual([]);

    const { id: taskId } = await client.send("hold", { ...LATER, taskPushNotificationConfig: push });
    const second = { taskId, id: "second", url: `${hook.url}/b` };
    expect([await client.addPush(second), await client.getPush(taskId, "second")]).toEqual([second, second]);
    expect(await client.listPushes(taskId)).toMatchObject([push, second]);
    for (const _twice of [1, 2]) await client.removePush(taskId, "second");
    await expect(client.getPush(taskId, "second")).rejects.toMatchObject({ name: "TaskNotFoundError" });
    await self.release();
    await eventually(() =>
      expect(hook.requests.map(({ url }) => url)).toEqual(Array(2).fill("/a?key=key-of-the-caller")),
    );
    const { headers, body } = hook.requests[1];
    expect(headers).toMatchObject({
      authorization: "Bearer secret-of-the-caller",
      "x-a2a-notification-token": push.token,
    });
    const done = { id: taskId, artifacts: [{ parts: [{ text: "done: hold" }] }] };
    expect(body).toMatchObject(
      version === "1.0" ? { task: done } : { ...done, kind: "task", status: { state: "completed" } },
    );
    // One that comes too late for the news is told it all the same.
    await client.addPush(second);
    await eventually(() => expect(hook.requests.at(-1).url).toBe("/b"));
    expect(storedText(self)).not.toContain("-of-the-caller");
    expect(await self.node.approvals.list()).toEqual([]);
  });
});

test("a caller lists its own tasks, the latest to change first, by the page", async () => {
  const { client, caller, release } = await server();
  await (await caller("rival")).send("theirs");
  const held = await client.send({ contextId: "c", parts: [{ text: "hold" }] }, LATER);
  const [asked, done] = [await client.send("ask"), await client.send({ contextId: "c", parts: [{ text: "x" }] })];
  const idsIn = async (filter) => ((await client.list(filter)).tasks ?? []).map(({ id }) => id);
  expect(await idsIn({ status: "TASK_STATE_WORKING" })).toEqual([held.id]);
  expect(await idsIn({ status: "TASK_STATE_INPUT_REQUIRED" })).toEqual([asked.id]);
  expect(await idsIn({ status: "TASK_STATE_AUTH_REQUIRED" })).toEqual([]);
  await release();
  await eventually(async () => expect(await idsIn({ contextId: "c" })).toEqual([held.id, done.id]));
  const first = await client.list({ pageSize: 2 });
  expect([first.totalSize, first.tasks.map(({ artifacts }) => artifacts)]).toEqual([3, [undefined, undefined]]);
  const { result } = await client.rpc(["ListTasks", { pageToken: first.nextPageToken, includeArtifacts: true }]);
  expect(result).toMatchObject({ tasks: [{ id: asked.id, artifacts: [] }], nextPageToken: "", pageSize: 50 });
  expect(await idsIn({ statusTimestampAfter: first.tasks[0].status.timestamp })).toEqual([held.id]);
});

test("bad input gets A2A's own codes, and makes no task", async () => {
  const { client, node, url } = await server();
  await node.capabilities.add({ capability_id: "sum", name: "Sum", input_schema: { type: "object", required: ["n"] } });
  const send = (said, more) => ["SendMessage", { message: userMessage(said), ...more }];
  const parts = (...given) => send({ parts: given });
  const old = { "A2A-Version": "0.3" };
  const cases = [
    [-32700, "{"],
    [-32700, '{"jsonrpc":"2.0","id":1,"id":2}'],
    ...[
      "[]",
      "null",
      '{"id":1,"method":"GetTask"}',
      '{"jsonrpc":"2.0","id":{},"method":"GetTask"}',
      '{"jsonrpc":"2.0","id":1}',
    ].map((body) => [-32600, body]),
    ...[[["Nothing"]], [["message/send", {}]], [send("x"), old]].map((call) => [-32601, ...call]),
    ...[
      ["SendMessage", {}],
      ["SendStreamingMessage", {}],
      ["GetTask"],
      ["GetTask", []],
      ["GetTask", { id: 1 }],
      ["CancelTask", {}],
    ].map((call) => [-32602, call]),
    ...[
      parts(),
      parts({}),
      parts({ text: 1 }),
      send({ parts: [{ text: "x" }], context_id: { a: 1 } }),
      send("x", { configuration: { history_length: -5 } }),
      send("x", { configuration: { taskPushNotificationConfig: { url: `http://hook.test/${"x".repeat(10_000)}` } } }),
      parts({ text: " " }),
      parts({ raw: "?" }),
      parts({ text: "a", url: "b" }),
    ].map((call) => [-32602, call]),
    ...[
      { messageId: "" },
      { role: "ROLE_AGENT" },
      { contextId: "\0" },
      { metadata: { skillId: "none" } },
      { metadata: { skillId: "sum" } },
      { metadata: { [BILLING]: { budget: -1 } } },
    ].map((change) => [-32602, send({ parts: [{ text: "x" }], ...change })]),
    [-32602, send("x", { configuration: { historyLength: -1 } })],
    [-32602, send("x", { configuration: { taskPushNotificationConfig: { url: "file:///etc" } } })],
    ...[
      { pageSize: 0 },
      { pageSize: 101 },
      { pageToken: "x" },
      { status: "ODD" },
      { statusTimestampAfter: "soon" },
    ].map((filter) => [-32602, ["ListTasks", filter]]),
    [
      -32602,
      ["message/send", { message: { messageId: "m", role: "user", parts: [{ kind: "file", text: "x" }] } }],
      old,
    ],
    [-32602, ["message/stream", { message: { messageId: "m", parts: [] } }], old],
    [-32602, ["tasks/pushNotificationConfig/set", { taskId: "t" }], old],
    [-32001, ["SubscribeToTask", { id: "none" }]],
    [-32004, ["GetExtendedAgentCard"]],
    [-32005, parts({ raw: "dGNr", mediaType: "application/x-unheard-of" })],
    [-32005, send("x"), { "Content-Type": "text/plain" }],
    [-32009, send("x"), { "A2A-Version": "2.0" }],
  ];
  for (const [code, call, headers] of cases) {
    const { status, error } = await client.rpc(call, headers);
    expect([status, error?.code], JSON.stringify([call, error])).toEqual([200, code]);
  }
  expect(await client.rpc(["GetTask", { id: "none" }])).toMatchObject({
    id: 7,
    error: {
      data: [
        { "@type": "type.googleapis.com/google.rpc.ErrorInfo", reason: "TASK_NOT_FOUND", domain: "a2a-protocol.org" },
      ],
    },
  });
  await node.peers.addCaller({ id: "host", dialect: "bossagents" });
  await node.peers.set("acme", { trustLevel: "blocked" });
  for (const key of ["wrong", client.key, (await node.peers.issueKey("host")).key]) {
    const { status, headers } = await rpc(url, key, ["ListTasks", {}]);
    expect([status, headers.get("www-authenticate")]).toEqual([401, "Bearer"]);
  }
  expect(await node.tasks.list()).toEqual([]);
});

test("calls are taken with a slash at the end too, and a node does not add itself or delegate to a mere caller", async () => {
  const { url, node } = await server();
  expect((await fetch(`${url}/a2a/`, { method: "POST" })).status).toBe(401);
  await expect(node.peers.add(url)).rejects.toMatchObject({ code: "card_is_ours" });
  const [{ agentId: to }] = await node.peers.list();
  await expect(node.delegate({ to, description: "x" })).rejects.toMatchObject({ code: "a2a_caller_only" });
});

test("a call that names no version is served by its method, and a stream of 0.3 marks its last event", async () => {
  const { client } = await server();
  const none = { "A2A-Version": "" };
  const said = { messageId: "m", role: "user", parts: [{ kind: "text", text: "ask" }] };
  const { events } = await client.rpc(["message/stream", { message: said }], none);
  expect(events.at(-1).result).toMatchObject({ final: true, status: { state: "input-required" } });
  const { result } = await client.rpc(
    ["SendMessage", { message: userMessage({ parts: [{ text: "x" }], metadata: { skillId: "翻译" } }) }],
    none,
  );
  expect(result.task.status.state).toBe("TASK_STATE_COMPLETED");
});

test("a call of 0.3 waits for its task unless it says that it does not", async () => {
  const { client, release } = await server();
  const stateAfter = async (configuration, text) => {
    const message = { ...userMessage({ parts: [{ kind: "text", text }] }), role: "user" };
    return (await client.rpc(["message/send", { message, configuration }], { "A2A-Version": "" })).result.status.state;
  };
  for (const configuration of [
    undefined,
    null,
    {},
    { acceptedOutputModes: [] },
    { blocking: null },
    { blocking: true },
  ])
    expect(await stateAfter(configuration, "x"), JSON.stringify(configuration)).toBe("completed");
  expect(await stateAfter({ blocking: false }, "hold")).toBe("submitted");
  await release();
});

test("a caller that puts the parts of 1.0 in a call of 0.3 is answered in that form", async () => {
  const { client, release } = await server();
  const call = (given) => client.rpc(given, { "A2A-Version": "" });
  const saying = (parts, more) => ({ message: { ...userMessage({ parts }), role: "user" }, ...more });
  const own = { role: "ROLE_USER", state: "TASK_STATE_WORKING" };
  const { task } = (await call(["message/send", saying([{ data: own }, { raw: base64("a"), filename: "a.txt" }])]))
    .result;
  expect(task).toMatchObject({
    status: { state: "completed" },
    history: [{ role: "user" }],
    artifacts: [{ parts: [{ data: { got: own } }] }, { parts: [{ raw: base64("a!") }] }],
  });
  const get = (id) => call(JSON.stringify({ jsonrpc: "2.0", id, method: "tasks/get", params: { id: task.id } }));
  expect([(await get(null)).result, (await get(1)).result.kind]).toEqual([task, "task"]);
  const { events } = await call(["message/stream", saying([{ text: "ask" }])]);
  expect(events.at(-1).result.statusUpdate.status).toMatchObject({
    state: "input-required",
    message: { role: "agent" },
  });
  const later = await call(["message/send", saying([{ text: "hold" }], { configuration: { blocking: false } })]);
  expect(later.result.task.status.state).toBe("submitted");
  await release();
});

test("the card is open, cached and signed, for the SDK's verifier and for plain RFC 8785", async () => {
  const { url, node } = await server();
  // The SDK logs each signature that is not the one for its way of reading.
  vi.spyOn(console, "debug").mockImplementation(() => {});
  const get = (headers) => fetch(`${url}/.well-known/agent-card.json`, { headers });
  for (const headers of [{ "A2A-Version": "1.0" }, {}]) {
    const response = await get(headers);
    const { signatures, ...card } = await response.json();
    expect(card).toMatchObject({ name: "Bob", skills: [{ id: "翻译", description: "中英互译" }] });
    expect(card.url).toBe("A2A-Version" in headers ? undefined : `${url}/a2a`);
    const keyOf = async (kid, jku) => (await (await fetch(jku)).json()).keys.find((key) => key.kid === kid);
    for (const read of [{ ...card, signatures }, AgentCard.fromJSON({ ...card, signatures })])
      await verifyAgentCardSignature(keyOf)(read);
    const key = await keyOf((await node.status()).fingerprint, `${url}/.well-known/jwks.json`);
    const verify = (signed) =>
      flattenedVerify({ ...signatures[0], payload: Buffer.from(canonicalize(signed)).toString("base64url") }, key);
    await verify(card);
    await expect(verify({ ...card, name: "Eve" })).rejects.toThrow();
    expect((await get({ ...headers, "If-None-Match": response.headers.get("etag") })).status).toBe(304);
  }
});

test("a card with half an emoji in it is still signed", async () => {
  const { url, node } = await server();
  await node.config.set("name", "Bob \ud83d");
  const response = await fetch(`${url}/.well-known/agent-card.json`);
  expect([response.status, (await response.json()).name]).toEqual([200, "Bob \ufffd"]);
});

test("with the extension a budget bounds the work and a bill is settled once; without it the allowance does", async () => {
  const { client, jobs, node } = await server();
  const message = userMessage({ parts: [{ text: "x" }], metadata: { [BILLING]: { budget: 0.12 } } });
  const { result, headers } = await client.rpc(["SendMessage", { message }], {
    "A2A-Extensions": `urn:other, ${BILLING}`,
  });
  expect([headers.get("a2a-extensions"), jobs[0].maxTokens]).toEqual([BILLING, 10_000]);
  expect(result.task.metadata[BILLING].bill).toMatchObject({ ...BILL, number: 1, status: "pending" });
  const approval = { id: result.task.id, decision: "approved", billNumber: 1, amount: BILL.totalAmount };
  for (const _twice of [1, 2])
    expect((await client.rpc(["DecideBill", approval])).result.task.metadata[BILLING].bill.status).toBe("approved");
  expect((await node.ledger.show()).balance).toBe(BILL.totalAmount);

  const plain = await client.send("y");
  expect(plain.metadata).toBeUndefined();
  expect((await client.rpc(["DecideBill", { ...approval, id: plain.id }])).error.code).toBe(-32602);
  await node.config.set("maxTokensPerPeerPerDay", 2 * BILL.tokenCount);
  expect((await client.send("z")).status.state).toBe("TASK_STATE_REJECTED");
});

test("stopping the server answers the calls that wait with their tasks as they stand", async () => {
  const self = await server();
  const waiting = self.client.send("ask").then(({ id }) => collect(self.client.subscribe(id)));
  await eventually(async () =>
    expect((await self.client.list({})).tasks?.[0].status.state).toBe("TASK_STATE_INPUT_REQUIRED"),
  );
  await self.node.config.set("confirmBeforeTaking", true);
  const blocked = self.client.send("x");
  await eventually(async () => expect(await self.node.approvals.list()).toHaveLength(1));
  await self.stop();
  expect((await blocked).status.state).toBe("TASK_STATE_SUBMITTED");
  expect((await waiting).map(stateOf)).toEqual(["INPUT_REQUIRED"]);
  await self.restart();
});
