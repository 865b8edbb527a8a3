// What a large request may cost the thread that serves everyone else.

import { request } from "node:http";
import { expect, test, vi } from "vitest";
import { Lexer } from "yaml";
import { OPERATIONS } from "../src/api/operations.js";
import { Partition } from "../src/customer/data.js";
import { ROUTE } from "../src/protocol/agent-network/codec/names.js";
import { listen } from "../src/server/serve.js";
import { pair, served } from "./support/admin.js";
import { cardOf, SEARCH } from "./support/guests.js";
import { countRows } from "./support/rows.js";
import { eventually } from "./support/scratch.js";

const MARK = "countThisKey";
const wide = (count) => Object.fromEntries([MARK, ...Array(count).keys()].map((key) => [`_${key}`, 1]));

/** Counts the times that this thread parses or writes a whole that has the mark in it. */
function passes() {
  const spies = { parse: vi.spyOn(JSON, "parse"), stringify: vi.spyOn(JSON, "stringify") };
  const isWhole = (text) => typeof text === "string" && text.length > 1000 && text.includes(MARK);
  return () => ({
    parsed: spies.parse.mock.calls.filter(([text]) => isWhole(text)).length,
    written: spies.stringify.mock.results.filter(({ value }) => isWhole(value)).length,
  });
}

async function post(url, body) {
  const response = await fetch(url + ROUTE, { method: "POST", body, duplex: "half" });
  await response.text();
  return response.status;
}

/** The status that a body gets of which only the length has been sent. */
const announce = (url, length) =>
  new Promise((resolve, reject) => {
    const call = request(url + ROUTE, { method: "POST", headers: { "Content-Length": length } }, (response) => {
      resolve([response.statusCode, Number(response.headers["retry-after"]) > 0]);
      call.destroy();
    });
    call.on("error", reject).setTimeout(5000, () => call.destroy(new Error("the body is waited for")));
    call.flushHeaders();
  });

test("an address that has used up its requests has no large body read, and a friend there still gets in", async () => {
  const [alice, bob] = [await served("Alice", { topup: 5 }), await served("Bob")];
  await pair(alice, bob);
  await bob.node.config.set("maxRequestsPerMinute", 5);
  for (let count = 0; count < 5; count++) await post(bob.url, "{}");
  expect(await announce(bob.url, 1_000_000)).toEqual([429, true]);
  const counted = passes();
  expect(await post(bob.url, new Blob([JSON.stringify(wide(20_000))]).stream())).toBe(429);
  expect(counted().parsed).toBe(0);
  await alice.node.delegate({ to: "Bob", description: "List the rivals." });
  await eventually(async () => expect(await bob.node.tasks.list()).toHaveLength(1));
});

test("large bodies that prove nothing use up their address's bytes, even if they come at once", async () => {
  const { url } = await served("Bob");
  const body = JSON.stringify({ [MARK]: "x".repeat(2_100_000) });
  const statuses = await Promise.all(Array.from({ length: 5 }, () => post(url, new Blob([body]).stream())));
  expect(statuses.sort()).toEqual([400, 400, 429, 429, 429]);
  expect([await announce(url, 100_000), await post(url, "{}")]).toEqual([[429, true], 400]);
});

test("a friend's large messages use up none of its address's bytes", async () => {
  const [alice, bob] = [await served("Alice", { topup: 5 }), await served("Bob")];
  await pair(alice, bob);
  const files = [{ name: "a.bin", bytes: Buffer.alloc(2_500_000) }];
  await alice.node.delegate({ to: "Bob", description: "Read it.", files });
  await eventually(async () => expect(await bob.node.tasks.list()).toHaveLength(1));
  expect(await post(bob.url, JSON.stringify(wide(20_000)))).toBe(400);
});

test("a removed collection's records are cleared by the job, outside the request's commit", async () => {
  const bob = await served("Bob");
  await bob.node.data.put("notes", Array(2500).fill({ note: "a record's text" }), { public: true });
  const { clear } = Partition.prototype;
  const { run: remove } = OPERATIONS["data.remove"];
  const order = [];
  vi.spyOn(OPERATIONS["data.remove"], "run").mockImplementation(async function (...given) {
    const removed = await remove.apply(this, given);
    order.push("answered");
    return removed;
  });
  vi.spyOn(Partition.prototype, "clear").mockImplementation(function (...given) {
    order.push("cleared");
    return clear.apply(this, given);
  });
  const { status } = await (await bob.as())("DELETE /data/notes?public=true", undefined, { "Idempotency-Key": "k" });
  expect([status, await bob.node.data.list(), order[0]]).toEqual([200, [], "answered"]);
  await eventually(async () => expect(countRows(bob, "records")).toBe(0));
});

async function withGuest() {
  const host = await served("Bob");
  // With no workers, since the search index would read the task within a second, and that pass would be counted.
  await host.stop();
  await host.restart(listen);
  await host.node.config.set("confirmBeforeSending", true);
  await host.node.peers.add(cardOf("scout", { type: "http", url: `${host.url}/nowhere` }));
  return { ...host, capability: SEARCH.capability_id };
}

test("a task's input is parsed once, and written for its size, its row and its answer", async () => {
  const { as, capability } = await withGuest();
  const [call, body] = [await as(), JSON.stringify({ capability, input: { topic: "a", ...wide(60_000) } })];
  const counted = passes();
  expect((await call("POST /tasks", body)).status).toBe(201);
  // The test parses the answer, and the measure of its size quotes the text.
  expect(counted()).toEqual({ parsed: 2, written: 4 });
  expect((await call("POST /tasks", body.replace('"_7":', '"_8":'))).code).toBe("json_duplicate_key");
  expect((await call("POST /tasks", body.replace('"_7"', '"\\ud800"'))).json.input["\ufffd"]).toBe(1);
});

const stepWith = (capability, lines) =>
  `name: w\nsteps:\n- id: a\n  capability: ${capability}\n  input:\n    topic: a\n    ${MARK}: ${"x".repeat(1000)}\n${lines}`;
const KEYS = Array.from({ length: 3000 }, (_, index) => `    k${index}: v\n`).join("");

test.each([
  ["is long", KEYS],
  ["repeats itself", "    a: &a [1, 2]\n    b: [*a, *a]\n"],
])("a workflow that %s is read on another thread", async (_how, lines) => {
  const { node, capability } = await withGuest();
  const lex = vi.spyOn(Lexer.prototype, "lex");
  const counted = passes();
  const text = stepWith(capability, lines);
  expect((await node.workflows.plan(text)).steps[0].input).toHaveProperty(MARK);
  expect([lex.mock.calls.length, counted().parsed]).toEqual([0, 0]);
  expect(await node.templates.add(text)).toHaveLength(1);
  expect(lex).not.toHaveBeenCalled();
});

test("a fault in a large workflow has its line, whichever thread finds it", async () => {
  const { node, capability } = await withGuest();
  const plan = (more) => node.workflows.plan(stepWith(capability, KEYS) + more);
  await expect(plan("    k7: again\n")).rejects.toThrow(/line 3008\b/);
  await expect(plan("- id: b\n  capability: none\n")).rejects.toThrow(/line 3009\b/);
});
