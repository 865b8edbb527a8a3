// A2A agents as they are found in the field: the cases in fixtures/field/, and others of the same kinds.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { nextUrl } from "../src/protocol/a2a/client/redirect.js";
import { isInsideName, onServingOrigin } from "../src/protocol/a2a/codec/card-url.js";
import { CARD, CARD_PATH, codesOf, done, fieldAgent, RIVALS, requester } from "./support/field-agent.js";

const FOLDER = join(import.meta.dirname, "fixtures/field");
const CASES = readdirSync(FOLDER)
  .filter((name) => name.endsWith(".json"))
  .map((name) => [name, JSON.parse(readFileSync(join(FOLDER, name), "utf8"))])
  .filter(([, { card }]) => card);

const KEY = "a-key-for-scout-0123456789";
const COMPLETED = { status: "completed", content: RIVALS };
const { supportedInterfaces, ...BARE } = CARD;
const oldCard = (url, more) => ({ ...BARE, url, protocolVersion: "0.3.0", ...more });
const TASK = done({ text: RIVALS });
const NO_METHOD = { code: -32601, message: "Method not found" };

const WORKING = { id: "t1", status: { state: "working" } };
const saying = (text) => ({ messageId: "m", role: "agent", parts: [{ text }] });
const chunk = (text, append) => ({ taskId: "t1", append, artifact: { artifactId: "a1", parts: [{ text }] } });
const EVENTS = [
  { id: "t1", status: { state: "submitted" } },
  chunk("A draft", false),
  { artifactUpdate: chunk(RIVALS.slice(0, 5), false) },
  { artifactUpdate: chunk(RIVALS.slice(5), true) },
  { statusUpdate: { taskId: "t1", status: { state: "completed" } } },
];
const streaming = (events) => (_request, response) =>
  response
    .writeHead(200, { "content-type": "text/event-stream" })
    .end(events.map((result) => `data: ${JSON.stringify({ jsonrpc: "2.0", id: 1, result })}\n\n`).join(""));

/** Each script in turn, on one node. */
async function expectAll(scripts, expected = COMPLETED) {
  const { node, ask } = await requester();
  for (const [name, script] of Object.entries(scripts)) {
    const { peerUrl, ...end } = script.expect ?? expected;
    const agent = await fieldAgent(script);
    const { agentId, gatewayUrl } = await node.peers.add(agent.origin + (script.base ?? ""));
    if (peerUrl) {
      expect(gatewayUrl, name).toBe(agent.filled(peerUrl));
      continue;
    }
    const { status, result, error, output } = await ask({ to: agentId });
    expect(
      { status, content: result?.content, error: error?.message, output },
      `${name}: ${error?.message}`,
    ).toMatchObject(end);
    if (agent.proxy) expect(agent.proxy.asked).toHaveLength(agent.requests.length);
  }
}

const each = (table, make) => Object.fromEntries(Object.entries(table).map(([name, value]) => [name, make(value)]));

test.each(CASES)("%s", (name, script) => expectAll({ [name]: script }));

describe("a card's address", () => {
  const naming = (urls, more) => Object.fromEntries(urls.map((url) => [url, { card: oldCard(url), ...more }]));

  test("is put on the origin that served it, if it holds only on the inside", () =>
    expectAll(
      naming(
        [
          ...["http://[::]:$PORT/rpc", "http://0.0.0.0:9/rpc", "http://:9/rpc", ":9/rpc", "0.0.0.0:9/rpc"],
          ...["http://127.0.0.1:$PORT/rpc", "http://[::1]:$PORT/rpc", "https://localhost:9/rpc", "localhost:9/rpc"],
          ...["http://127.0.0.1:9/rpc", "http://172.17.0.2:9/rpc", "http://scout-app:9/rpc"],
          ...["rpc", "./rpc", " /rpc", "//scout.test:$PORT/rpc", "scout.test:$PORT/rpc"],
        ],
        { remote: true },
      ),
      { peerUrl: "$ORIGIN/rpc" },
    ));

  test("is the agent's base if it is missing or a bare root, also under a prefix", () => {
    const under = (card) => ({ base: "/agents/x", remote: true, routes: { [`/agents/x${CARD_PATH}`]: card } });
    const cards = {
      missing: BARE,
      null: oldCard(null),
      empty: oldCard(""),
      root: oldCard("http://localhost:9"),
      loopback: oldCard("http://127.0.0.1:9"),
    };
    return expectAll(each(cards, under), { peerUrl: "$ORIGIN/agents/x/" });
  });

  test("on this machine, names another port only if the card's own server takes no calls", async () => {
    const [{ node }, other] = [await requester(), await fieldAgent()];
    const card = oldCard(`http://localhost:${other.port}/rpc`);
    const [agent, site] = [await fieldAgent({ card }), await fieldAgent({ card, rpcPath: null })];
    const [moved, kept] = [await node.peers.add(agent.origin, { credential: KEY }), await node.peers.add(site.origin)];
    expect([moved.gatewayUrl, codesOf(moved)]).toEqual([`${agent.origin}/rpc`, []]);
    expect([kept.gatewayUrl, codesOf(kept)]).toEqual([card.url, ["a2a_elsewhere"]]);
    expect([other.requests, JSON.stringify(agent.requests).includes(KEY)]).toEqual([[], false]);
  });

  test("keeps the key when the same inner address is found on the serving origin only later", async () => {
    const [{ node, ask }, other] = [await requester(), await fieldAgent()];
    const agent = await fieldAgent({ card: oldCard(`${other.origin}/rpc`), rpcPath: null });
    await node.peers.add(agent.origin, { credential: KEY });
    agent.script.rpcPath = "/rpc";
    await node.peers.add(agent.origin);
    await ask();
    expect(agent.at("/rpc").at(-1).headers.authorization).toBe(`Bearer ${KEY}`);
  });

  test("keeps the TLS of the origin that served it, and another public host stands", () => {
    const served = `https://scout.test${CARD_PATH}`;
    const named = [
      "http://scout.test/a?b",
      "http://scout.test:8000/",
      "https://scout.test:8443/",
      "https://api.scout.test/",
    ];
    expect(named.map((url) => isInsideName(url, served))).toEqual(["yes", "maybe", "no", "no"]);
    expect(onServingOrigin(named[0], served)).toBe("https://scout.test/a?b");
  });

  test("cannot be relative in a file", async () => {
    await expect((await requester()).node.peers.add(oldCard("/rpc"))).rejects.toThrow("JSONRPC 0.3.0 (/rpc)");
  });
});

test("a card may have nulls, gaps, and the fields of either version", () => {
  const nulls = (...names) => Object.fromEntries(names.map((name) => [name, null]));
  const optional = nulls("description", "version", "provider", "security", "securitySchemes", "signatures");
  const cards = {
    "nulls in 1.0": { ...CARD, ...optional, ...nulls("capabilities", "url", "preferredTransport") },
    "nulls in 0.3": oldCard("/rpc", {
      ...optional,
      ...nulls("supportedInterfaces", "additionalInterfaces", "preferredTransport"),
    }),
    "nulls in lists": {
      ...CARD,
      skills: [null],
      supportedInterfaces: [null, ...supportedInterfaces],
      defaultInputModes: [null],
    },
    "nulls inside": {
      ...CARD,
      skills: [nulls("id", "name"), { ...nulls("id", "tags", "inputModes", "security"), name: "Rivals" }],

      capabilities: { streaming: null, extensions: [null] },
      securitySchemes: { a: null },
      securityRequirements: [{ schemes: null }],
    },
    "JSON-RPC second in 0.3": oldCard("/rest", {
      preferredTransport: "HTTP+JSON",
      additionalInterfaces: [{ url: "/rpc", transport: "JSONRPC" }],
    }),
    "no name": { ...CARD, name: null },
    "an interface that is only a URL": { ...BARE, supportedInterfaces: [{ url: "/rpc", tenant: null }] },
    "an interface of 0.3 in 1.0's list": { ...BARE, supportedInterfaces: [{ url: "/rpc", transport: "json-rpc" }] },
    "an interface with no URL of its own": oldCard("/rpc", { supportedInterfaces: [{ url: null }] }),
    snake_case: {
      name: "Scout",
      supported_interfaces: [{ url: "/rpc", protocol_binding: "JSONRPC", protocol_version: 1 }],
    },
    "a scheme that is unknown": oldCard("/rpc", {
      securitySchemes: { a: { type: "none" }, b: { type: "oauth2", flows: {} } },
    }),
  };
  return expectAll(each(cards, (card) => ({ card })));
});

test("a scheme of 0.3 on a card of 1.0 says where the key goes", async () => {
  const securitySchemes = { a: { type: "http" }, b: { type: "apiKey", in: "header", name: "X-Key" } };
  const agent = await fieldAgent({ card: { ...CARD, securitySchemes, security: [{ b: null }] } });
  const { node, ask } = await requester();
  await node.peers.add(agent.origin, { credential: KEY });
  await ask();
  expect(agent.at("/rpc")[0].headers["x-key"]).toBe(KEY);
});

describe.each([
  ["1.0", CARD],
  ["0.3", oldCard("$ORIGIN/rpc")],
])("an agent of %s", (_version, card) => {
  const answering = (answers) => each(answers, (answer) => ({ card, answer }));
  const thenLooked = (first, looked) => (call) =>
    /get/i.test(call.method) ? (typeof looked === "function" ? looked(call) : looked) : first;

  test("may answer in any shape of either version", () =>
    expectAll({
      ...answering({
        wrapped: { task: TASK, message: null },
        bare: TASK,
        "a bare message": { messageId: "m", role: "agent", parts: [{ kind: "text", text: RIVALS }] },
        "a wrapped message": { task: null, message: { content: [{ text: RIVALS }] } },
        "0.3 inside 1.0": {
          task: { ...done({ kind: "text", text: RIVALS }), kind: "task", status: { state: "completed" } },
        },
        "0.1's parts": done({ type: "text", text: RIVALS }),
        "a short state": { ...TASK, status: "COMPLETED" },
        "a numbered state and id": { ...TASK, id: 7, status: { state: 3 } },
        "no ids": { status: TASK.status, artifacts: [{ parts: [{ text: RIVALS }] }] },
        "a last event": {
          kind: "status-update",
          taskId: "t1",
          status: { state: "completed", message: { parts: [{ text: RIVALS }] } },
        },
        "a status message that is text": { id: "t1", status: { state: "completed", message: RIVALS } },
        "nulls everywhere": {
          id: "t1",
          contextId: null,
          history: [null, { parts: null }],
          metadata: null,
          status: { state: "completed", message: null, timestamp: null },
          artifacts: [
            null,
            { parts: null },
            { parts: [null, { kind: "file", file: null }, { text: RIVALS, data: null, url: null }] },
          ],
        },
        "an empty artifact, and the result in its history": {
          ...done(),
          history: [
            { role: "assistant", parts: [{ text: RIVALS }] },
            { role: "agent", parts: null },
          ],
        },
        "a stream's events": EVENTS,
        "an enum's own name for a state": { ...TASK, status: { state: "TaskState.completed" } },
        "a blank artifact, and the result in its history": thenLooked(WORKING, ({ params }) => ({
          ...done({ text: "\n" }),
          history: params.historyLength === 0 ? [] : [saying(RIVALS)],
        })),
        "a stream that ends in a message": [WORKING, saying(RIVALS), { ...saying("List rivals"), role: "user" }],
        "a stream of a message's pieces": [saying(RIVALS.slice(0, 5)), saying(RIVALS.slice(5))],
        "a stream that says its result while working": [
          { taskId: "t1", status: { state: "working", message: saying(RIVALS) } },
          EVENTS.at(-1),
        ],
        "an artifact's event": thenLooked(chunk("North", false), TASK),
        "a wrapped look": thenLooked({ id: "t1", status: { state: "working" } }, { task: TASK }),
        "no status at first, and no id later": thenLooked({ id: "t1", status: null }, { ...TASK, id: null }),
      }),
      "a stream": { card, routes: { "/rpc": streaming(EVENTS) } },
      "a stream of one event": { card, routes: { "/rpc": streaming([TASK]) } },
      "no envelope": { card, envelope: (result) => result },
      "a careless envelope": { card, envelope: (result, id) => ({ id: String(id), result, error: {} }) },
    }));

  test("has its thoughts and its steps left out", () => {
    const thinking = (metadata) =>
      done({ text: "Hmm. ", metadata }, { text: RIVALS, metadata: { adk_thought: false } });
    const thought = { metadata: { thought: true }, parts: [{ text: "Hmm." }] };
    return expectAll(
      answering({
        ...each(
          { a: { thought: true }, b: { type: "thinking" }, c: { isThought: "true" }, d: { kind: "reasoning" } },
          thinking,
        ),
        "an artifact": { ...TASK, artifacts: [thought, ...TASK.artifacts] },
        "a message": { parts: thinking({ adk_thought: true }).artifacts[0].parts },
        "the last message": {
          ...done(),
          history: [
            { role: "agent", parts: [{ text: RIVALS }] },
            { role: "agent", ...thought },
          ],
        },
        "a tool's call": done({ data: { name: "search" }, metadata: { adk_type: "function_call" } }, { text: RIVALS }),
        "another framework's mark": thinking({ acme_thought: true }),
        "a part of that kind": done({ kind: "thinking", text: "Hmm. " }, { text: RIVALS }),
        "a model's own marks": done({ text: "<think>Hm" }, { text: `m.</think>\n\n${RIVALS}` }),
        "a closing mark alone": done({ text: `Hmm.\n</think>\n\n${RIVALS}` }),
        "another model's marks": done({ text: `<thinking>Hmm.</thinking>\n${RIVALS}` }),
        "an artifact of marked text": { ...TASK, artifacts: [saying("<think>Hmm.</think>"), ...TASK.artifacts] },
        "kagent's tool call": done({ data: {}, metadata: { kagent_type: "function_call" } }, { text: RIVALS }),
        "an answer that says how it was made": done({
          text: RIVALS,
          metadata: { task_type: "reasoning", type: "logical-reasoning", enableThinking: true, has_thought: true },
        }),
        "an answer with its reasons": done({
          text: RIVALS,
          metadata: { reasoning: "By size", adk_thought_signature: "x" },
        }),
      }),
      { ...COMPLETED, output: null },
    );
  });

  test("fails if it has only thought, but may end with no word", () => {
    const thought = { text: "Hmm.", metadata: { adk_thought: true } };
    return expectAll(
      {
        ...answering({
          "an artifact": done(thought),
          "a message": { messageId: "m", parts: [thought] },
          "a status": { id: "t1", status: { state: "completed", message: { parts: [thought] } } },
          "a model's own marks": done({ text: "<think>Hmm.</think>" }),
        }),
        silent: { card, answer: done(), expect: { status: "completed", content: "" } },
      },
      { status: "failed", error: expect.stringMatching(/only its thoughts/) },
    );
  });

  test("that fails has its words passed on, wherever it puts them", () => {
    const failed = { id: "t1", status: { state: "failed" } };
    return expectAll(
      answering({
        artifact: { ...failed, artifacts: [saying("Out of credit")] },
        history: thenLooked(WORKING, ({ params }) => ({
          ...failed,
          history: params.historyLength === 0 ? [] : [saying("Out of credit")],
        })),
      }),
      { status: "failed", error: expect.stringMatching(/last words were: Out of credit/) },
    );
  });
});

test("an agent that speaks another version than its card says is given the task once", async () => {
  const speaking = (method) => (call) => (call.method === method ? TASK : NO_METHOD);
  await expectAll({
    old: { card: oldCard("/rpc", { protocolVersion: "1.0.0" }), answer: speaking("message/send") },
    new: { card: oldCard("/rpc"), answer: speaking("SendMessage") },
    neither: { answer: NO_METHOD, expect: { status: "failed", error: expect.stringMatching(/Method not found/) } },
  });
});

test("an answer that says nothing of a task is not taken for a result", async () => {
  const failed = (error) => ({ status: "failed", error: expect.stringMatching(error) });
  await expectAll({
    word: { answer: "ok", expect: failed(/did not answer in A2A.*ok/) },
    object: { answer: { status: "ok" }, expect: failed(/did not answer in A2A/) },
    error: { envelope: () => ({ error: "Out of credit" }), expect: failed(/refused the call: Out of credit/) },
    cancelled: { answer: { id: "t1", status: { state: "cancelled" } }, expect: failed(/no reason/) },
  });
  const [agent, { node, begin }] = [
    await fieldAgent({ answer: { ...TASK, status: { state: "done" } } }),
    await requester(),
  ];
  await node.peers.add(agent.origin);
  const id = await begin();
  for (const _round of [1, 2]) await node.sync();
  const { status, timeline } = await node.tasks.show(id);
  expect([status, JSON.stringify(timeline.at(-1))]).toEqual(["running", expect.stringMatching(/has no state/)]);
});

describe("a redirect", () => {
  test("on the same origin is followed, for the card too", () =>
    expectAll({
      ...each({ 301: 301, 302: 302, 308: 308 }, (redirectStatus) => ({
        redirectStatus,
        redirect: { "/rpc": "$ORIGIN/rpc/" },
        rpcPath: "/rpc/",
      })),
      twice: { redirect: { "/rpc": "v2/rpc", "/v2/rpc": "/v2/rpc/" }, rpcPath: "/v2/rpc/" },
      card: {
        redirectStatus: 302,
        redirect: { [CARD_PATH]: `/v2${CARD_PATH}` },
        rpcPath: "/v2/rpc",
        routes: { [`/v2${CARD_PATH}`]: oldCard("rpc") },
      },
      loop: {
        redirect: { "/rpc": "/rpc" },
        expect: { status: "failed", error: expect.stringMatching(/redirects to/) },
      },
    }));

  test("keeps the key on the same origin, and carries nothing to another", async () => {
    const securitySchemes = { a: { type: "apiKey", in: "query", name: "key" } };
    const other = await fieldAgent();
    const agent = await fieldAgent({
      card: { ...CARD, securitySchemes },
      redirect: { "/rpc": "/rpc/" },
      rpcPath: "/rpc/",
    });
    const { node, ask } = await requester();
    await node.peers.add(agent.origin, { credential: KEY });
    expect([(await ask()).status, agent.at("/rpc/")[0].search]).toEqual(["completed", `?key=${KEY}`]);
    agent.script.redirect = { "/rpc": `${other.origin}/rpc?key=${KEY}`, [CARD_PATH]: other.origin + CARD_PATH };
    expect((await ask()).error.message).toBe(
      `${agent.origin} redirects to ${other.origin}/rpc, which was not followed.`,
    );
    await expect(node.peers.add(agent.origin, { credential: KEY })).rejects.toThrow(other.origin + CARD_PATH);
    expect(other.requests).toEqual([]);
  });

  test("from behind a proxy that ends TLS keeps the TLS", () => {
    const next = (location) => nextUrl("https://scout.test/rpc", false, { status: 307, location });
    expect(["http://scout.test/rpc/", "http://scout.test:8000/rpc/", "http://other.test/rpc/"].map(next)).toEqual([
      "https://scout.test/rpc/",
      null,
      null,
    ]);
  });

  test.each([
    [303, "/jobs/1"],
    [303, "/rpc/"],
    [302, "/rpc"],
    [302, "/rpc/?job=1"],
  ])("%i to %s, which may point at finished work, does not have the task sent again", async (redirectStatus, to) => {
    const agent = await fieldAgent({ redirectStatus, redirect: { "/rpc": to } });
    const { node, begin } = await requester();
    await node.peers.add(agent.origin);
    await begin();
    await node.flush();
    expect(agent.requests.filter(({ text }) => text.includes("List rivals"))).toHaveLength(1);
    expect(await node.approvals.list()).toMatchObject([{ kind: "resend" }]);
  });
});
