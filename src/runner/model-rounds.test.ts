// A model that may hire, against a stand-in for its server.

import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { expect, test } from "vitest";
import { z } from "zod";
import { pair, served } from "../../test/support/admin.js";
import { chatServer, completionOf, events, PNG, RIVALS } from "../../test/support/chat.js";
import { ask, expectAgreement, gate, mayHire, using, worker } from "../../test/support/hiring.js";
import { JOB } from "../../test/support/job.js";
import { modelRunner } from "./model.js";
import { perform } from "./perform.js";

const GOOD = completionOf(RIVALS);
const call = (id, name, given) => ({
  id,
  type: "function",
  function: { name, arguments: typeof given === "string" ? given : JSON.stringify(given) },
});
const calling = (calls, more) => completionOf({ content: null, tool_calls: calls, ...more }, "tool_calls");
const HIRING = calling([call("c1", "hire", { description: "Look." })]);
const resultsIn = ({ messages }) => messages.filter(({ role }) => role === "tool").map(({ content }) => content);

/** One attempt with no node. `hire` gives what a subtask does. */
async function run(replies, { hire = async (order) => ({ did: order }), ...job } = {}) {
  const { baseUrl, requests } = await chatServer(...replies);
  const tool = (name, call) => ({
    name,
    description: name,
    input: z.object({ input: z.record(z.string(), z.unknown()) }),
    call,
  });
  const peers = async () => ({ peers: [{ name: "Carol" }], maxBudget: 1 });
  const tools = [tool("list_peers", peers), tool("hire", hire), tool("wait_subtask", hire)];
  const runner = modelRunner({ kind: "model", baseUrl, model: "m", maxOutputTokens: 4096 }, null);
  const [whole, { signal }] = [{ ...JOB, mayHire: true, ...job }, new AbortController()];
  const outcome = await perform(Promise.resolve(runner), whole, signal, 600, { toolsFor: async () => tools });
  return { outcome, asked: requests.map(({ body }) => body) };
}

test("it gets the tools and the peers, its reasoning goes back with its calls, and every reply is billed", async () => {
  const signed = { ...call("c1", "hire", { description: "Look." }), extra_content: { signature: "s" } };
  const { outcome, asked } = await run([
    calling([signed], { reasoning_content: "Hm." }),
    { status: 503, headers: { "retry-after": "0" } },
    GOOD,
  ]);
  expect(outcome).toMatchObject({ result: { content: RIVALS }, usage: { tokenCount: 260, estimated: false } });
  const [system, user, ...rest] = asked[2].messages;
  expect([system.content.includes("Carol"), user.content.includes("Carol")]).toEqual([false, true]);
  expect(asked[0].tools[1]).toEqual({
    type: "function",
    function: {
      name: "hire",
      description: "hire",
      parameters: { type: "object", properties: { input: { type: "object" } }, required: ["input"] },
    },
  });
  expect(rest).toEqual([
    { role: "assistant", content: null, reasoning_content: "Hm.", tool_calls: [signed] },
    { role: "tool", tool_call_id: "c1", content: '{"did":{"description":"Look."}}' },
  ]);
});

test("a round whose server reports no usage is billed too, as an estimate", async () => {
  const { outcome } = await run([{ ...HIRING, usage: null }, GOOD]);
  expect(outcome.usage).toMatchObject({ estimated: true, countedBy: "estimate" });
  expect(outcome.usage.tokenCount).toBeGreaterThan(130 + countTokens(JOB.description));
});

const [A, B] = [
  { description: "A", budget: 0.1 },
  { description: "B", budget: 0.1 },
];
const [headA, tailA] = [JSON.stringify(A).slice(0, 9), JSON.stringify(A).slice(9)];
const more = (text, index) => ({ index, function: { arguments: text } });
const streamed = (...pieces) => ({
  body: events(...pieces.map((piece) => ({ choices: [{ delta: { tool_calls: [piece] } }] })), {
    choices: [{ delta: {}, finish_reason: "stop" }],
  }),
});

test.each([
  ["in one piece", { body: calling([call("a", "hire", A), call("b", "hire", B)]) }],
  [
    "in pieces that cross",
    streamed({ index: 0, ...call("a", "hire", headA) }, { index: 1, ...call("b", "hire", B) }, more(tailA, 0)),
  ],
  ["under one index", streamed({ index: 0, ...call("a", "hire", A) }, { index: 0, ...call("b", "hire", B) })],
  ["with no index and no id", streamed(call("", "hire", headA), more(tailA), call("", "hire", B))],
  [
    "with objects for arguments",
    { body: calling([A, B].map((order) => ({ function: { name: "hire", arguments: order } }))) },
  ],
])("two calls that come %s are made at once", async (_what, reply) => {
  const both = gate();
  const hire = async (order) => {
    if (order.description === "B") both.open();
    return both.opened.then(() => order);
  };
  const { asked } = await run([reply, GOOD], { hire });
  expect(resultsIn(asked[1]).map((text) => JSON.parse(text))).toEqual([A, B]);
  expect(new Set(asked[1].messages[2].tool_calls.map(({ id }) => id)).size).toBe(2);
});

test("broken arguments and an unknown tool are answered as errors, in a request that a server can parse", async () => {
  const { outcome, asked } = await run([calling([call("a", "hire", '{"to'), call("b", "shell", "")]), GOOD]);
  expect(resultsIn(asked[1]).map((text) => JSON.parse(text).error.code)).toEqual(["json_malformed", "tool_unknown"]);
  expect(asked[1].messages[2].tool_calls.map((each) => each.function.arguments)).toEqual(["{}", "{}"]);
  expect(outcome.result.content).toBe(RIVALS);
});

test("a model that never stops calling gets a last call with its results and no tools", async () => {
  const { outcome, asked } = await run([({ tools }) => (tools ? HIRING : GOOD)]);
  expect([outcome.result.content, outcome.usage.tokenCount, asked.length]).toEqual([RIVALS, 9 * 130, 9]);
  expect(asked[8].messages).toMatchObject([{ role: "system" }, { content: expect.stringContaining('{"did":') }]);
});

test.each([
  ["a server that refuses tools", { status: 400, body: { error: "m does not support tools" } }, 130],
  ["a call that the server cannot parse", completionOf("", "MALFORMED_FUNCTION_CALL"), 130],
  ["a call that is cut off", completionOf({ tool_calls: [call("a", "hire", A)] }, "length"), 260],
])("after %s, the task goes as one that may not hire does", async (_what, bad, tokenCount) => {
  const { outcome, asked } = await run([({ tools }) => (tools ? bad : GOOD)]);
  const plain = await run([GOOD], { mayHire: undefined });
  expect([outcome.usage.tokenCount, asked.at(-1)]).toEqual([tokenCount, plain.asked[0]]);
});

test("a server that refuses pictures keeps its tools", async () => {
  const files = [
    { name: "a.png", sizeBytes: 1, text: null, bytes: PNG },
    { name: "a.txt", sizeBytes: 1, text: "A", bytes: Buffer.from("A") },
  ];
  const textOnly = ({ messages }) =>
    Array.isArray(messages[1].content) ? { status: 400, body: { error: "No" } } : GOOD;
  const { outcome, asked } = await run([textOnly], { files });
  expect([outcome.result.notes, asked.at(-1).tools.length]).toEqual([expect.stringContaining("a.png"), 3]);
});

test("an attempt with no room for tools still gets what an earlier one has bought", async () => {
  const subtasks = [{ taskId: "s1", peerName: "Carol", title: "Look", status: "running" }];
  const { outcome, asked } = await run([GOOD], { subtasks, maxTokens: 600, hire: async () => ({ result: "Small." }) });
  expect([outcome.result.content, asked.length, asked[0].tools]).toEqual([RIVALS, 1, undefined]);
  expect(asked[0].messages[1].content).toContain("Small.");
});

test.each([
  ["one order for more than all", [{ budget: 50 }]],
  ["many orders at once", [{ budget: "0.1" }, {}, {}, { budget: 0.15 }]],
])("with %s, long results and a dear tokenizer, the answer is written within the budget", async (_what, orders) => {
  const long = "Frostwick is small. ".repeat(20_000);
  const alice = await worker("Alice");
  const bob = await served("Bob", { topup: 10 });
  const carol = await worker("Carol", ({ maxTokens }) => using(Math.floor(maxTokens * 1.19), long));
  await pair(alice, bob);
  await mayHire(bob, carol);
  const hiring = calling(
    orders.map((order, n) => call(`c${n}`, "hire", { to: "Carol", description: `Part ${n}`, ...order })),
  );
  const { baseUrl, requests } = await chatServer(({ messages, tools, max_tokens }) => {
    const prompt_tokens = Math.ceil(
      1.2 * countTokens(messages.map(({ content }) => content).join() + JSON.stringify(tools)),
    );
    const isFirst = requests.length === 1;
    return { ...(isFirst ? hiring : GOOD), usage: { prompt_tokens, completion_tokens: isFirst ? 100 : max_tokens } };
  });
  await bob.node.setRunner({ kind: "model", baseUrl, model: "m" });
  const { result, bill } = await ask(alice, { to: "Bob", allowSubtasks: true, budget: 0.3 });
  expect([result.content, bill.status, carol.jobs.length]).toEqual([RIVALS, "approved", orders.length]);
  expect(bill.subcontracted).toBeGreaterThan(0.1);
  expect(bill.subcontracted + bill.tokenCount * 0.000012).toBeCloseTo(bill.totalAmount, 5);
  expect(bill.totalAmount).toBeLessThanOrEqual(0.3);
  const last = requests.at(-1).body;
  expect(last.max_tokens).toBeGreaterThanOrEqual(4096);
  expect(last.messages[1].content).toMatch(/Frostwick is small.*cut off to fit/s);
  await expectAgreement(alice, bob, carol);
});
