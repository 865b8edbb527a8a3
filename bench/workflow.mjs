// What the node itself adds to a workflow, with a guest that answers at once from a process of its own, and with a
// friend that does too, and bills.

import assert from "node:assert";
import { fork } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { median, offer, report, scratch, spawn, until } from "./support.mjs";

const HAND_OFF_MS = 20;
const GROWTH = 12;
const ROUNDS = 3;

/** It times each hand-off itself: from its answer to one step to the arrival of the next. */
async function beGuest() {
  let [answeredAt, gaps] = [null, []];
  const server = createServer(async (request, response) => {
    const { task_id } = await json(request);
    if (answeredAt !== null) gaps.push(performance.now() - answeredAt);
    answeredAt = performance.now();
    response
      .setHeader("content-type", "application/json")
      .end(JSON.stringify({ task_id, status: "completed", output: { task_id } }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  process.on("disconnect", () => process.exit()).send(server.address().port);
  process.on("message", () => {
    process.send(gaps);
    [answeredAt, gaps] = [null, []];
  });
}

const TOKENS = 100;
/** For each step. The friend's bill comes to 0.0012 of it. */
const BUDGET = 0.01;

async function startNode(options) {
  const { createNode, serve } = await import("../dist/index.js");
  const node = await createNode({ home: scratch(), databaseUrl: "", ...options });
  const serving = await serve(node, { port: 0 });
  await node.config.set("url", serving.url);
  for (const name of ["maxRequestsPerMinute", "maxPeerBalance"]) await node.config.set(name, 1e6);
  const close = async () => {
    await until(async () => (await node.status()).outbox.waiting === 0);
    await serving.close();
    await node.close();
  };
  return { node, close };
}

/** A fresh node for each run. */
function beFriend() {
  let friend;
  offer({
    async open() {
      friend = await startNode({
        name: "Friend",
        provider: () => ({ result: "Done", usage: { totalTokens: TOKENS } }),
      });
      return (await friend.node.invite()).invite;
    },
    close: () => friend.close(),
  });
}

/** By shape: the step that each one after the first needs. */
const SHAPES = { chain: (index) => `s${index - 1}`, fan: () => "s0" };
const MEASURED = [...Object.keys(SHAPES), "list"];

function stepsOf(shape, count, stepOf) {
  if (shape === "list") {
    const forEach = Array.from({ length: count }, (_, index) => ({ name: `Item ${index}` }));
    return [{ id: "each", forEach, ...stepOf(false), input: { name: `\${item.name}` } }];
  }
  return Array.from({ length: count }, (_, index) => ({
    id: `s${index}`,
    ...stepOf(index > 0 && SHAPES[shape](index)),
  }));
}

async function timeSteps(node, shape, count, stepOf, more = {}) {
  const steps = stepsOf(shape, count, stepOf);
  const start = performance.now();
  const run = await node.workflows.wait((await node.workflows.run({ ...more, steps })).runId, { onEvent() {} });
  const ms = performance.now() - start;
  assert.deepEqual([run.status, run.tasks.length], ["completed", count]);
  return { ms, run };
}

async function withGuest(guest, port, shape, count) {
  const { node, close } = await startNode({ name: "Bench" });
  await node.peers.add({
    ...{ agent_id: "guest", name: "Guest", version: "1.0.0", capabilities: [{ capability_id: "echo", name: "Echo" }] },
    auth: { method: "api_key", key_value: "the-key-of-the-bench" },
    endpoint: { type: "http", url: `http://127.0.0.1:${port}/` },
    ...{ sla: { response_timeout_seconds: 600, max_concurrent_tasks: 8 }, status: "active" },
  });
  const stepOf = (need) => ({ capability: "echo", input: need ? { from: `\${steps.${need}.task_id}` } : {} });
  const { ms } = await timeSteps(node, shape, count, stepOf);
  await close();
  guest.send("gaps");
  return { ms, gaps: (await once(guest, "message"))[0] };
}

/** No step has a budget of its own, so each is given a share of what is left when it starts. */
async function withFriend(friend, shape, count) {
  const { node, close } = await startNode({ name: "Bench", topup: 100 });
  await node.peers.add(await friend.call("open"));
  await until(async () => (await node.peers.show("Friend")).pairing === "done");
  const stepOf = (need) => ({ to: "Friend", description: need ? `Go on from \${steps.${need}}` : "Begin" });
  const { ms, run } = await timeSteps(node, shape, count, stepOf, { budget: count * BUDGET });
  assert.equal(run.tasks.filter(({ bill }) => bill?.status === "approved").length, count);
  await until(async () => (await node.status()).outbox.waiting === 0);
  await friend.call("close");
  await close();
  return { ms };
}

/** Gives the large runs. */
async function compare(name, timeRun) {
  const [small, large] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    small.push(await timeRun(100));
    large.push(await timeRun(1000));
  }
  const [smallMs, largeMs] = [small, large].map((runs) => median(runs.map(({ ms }) => ms)));
  report(`${name}: ${largeMs.toFixed(0)} ms against ${smallMs.toFixed(0)} ms`, largeMs / smallMs, { most: GROWTH });
  return large;
}

async function measure() {
  const guest = fork(fileURLToPath(import.meta.url), ["guest"]);
  const [port] = await once(guest, "message");
  await withGuest(guest, port, "chain", 300);
  console.log("Workflows of 1,000 steps or items, against 100");
  for (const shape of MEASURED) {
    const runs = await compare(shape, (count) => withGuest(guest, port, shape, count));
    if (shape === "chain") report("a hand-off, in ms", median(runs.flatMap(({ gaps }) => gaps)), { most: HAND_OFF_MS });
  }
  guest.disconnect();

  const friend = await spawn(import.meta.url);
  await withFriend(friend, "chain", 300);
  for (const shape of MEASURED)
    await compare(`${shape}, sharing a budget`, (count) => withFriend(friend, shape, count));
  await friend.stop();
}

if (process.argv[2] === "guest") await beGuest();
else if (process.send) beFriend();
else await measure();
