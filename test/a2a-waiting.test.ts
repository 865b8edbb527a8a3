// How a call that waits learns of its task: from the engine in its own process, and from the feed in any other.

import { expect, onTestFinished, test, vi } from "vitest";
import { letOthersIn } from "../src/base/async.js";
import { finishByHand } from "../src/engine/task/work.js";
import { appendEvent } from "../src/feed/queries.js";
import { openNode } from "../src/index.js";
import { TaskWatch } from "../src/protocol/a2a/server/watch.js";
import { findTask, stateOf } from "../src/task/queries.js";
import { rpc } from "./support/a2a.js";
import { servedToCallers } from "./support/a2a-server.js";
import { served } from "./support/admin.js";
import { eventually } from "./support/scratch.js";

const NEVER = new Promise(() => {});

const deny = async (node, { taskId }) => node.approvals.deny((await node.approvals.list({ task: taskId }))[0].id);

async function server() {
  const self = await servedToCallers();
  const key = await self.keyFor("acme");
  const send = async (messageId, text, { configuration, ...more } = {}) => {
    const message = { messageId, role: "ROLE_USER", parts: [{ text }], ...more };
    return (await rpc(self.url, key, ["SendMessage", { message, configuration }])).result.task;
  };
  return { ...self, send, get: async (id) => (await rpc(self.url, key, ["GetTask", { id }])).result };
}

/** Three tasks that wait for the owner, and a second process that watches. No timer fires, so only a commit wakes it. */
async function watched() {
  const { node, send, home, databaseUrl } = await server();
  await node.config.set("confirmBeforeTaking", true);
  const other = await openNode({ home, databaseUrl });
  const tasks = [];
  for (const name of ["a", "b", "c"]) {
    const { id: taskId } = await send(name, name, { configuration: { returnImmediately: true } });
    tasks.push(await other.context.store.read((db) => findTask(db, { taskId, role: "provider" })));
  }
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => {
    vi.useRealTimers();
    return other.close();
  });
  return { node, other, tasks, watch: new TaskWatch(other.context) };
}

test("a call is answered with its task as it is stored, and a repeat with the first copy of its message", async () => {
  const { send, get } = await server();
  for (const text of ["hello", "ask", "no", "fail", "draw"]) {
    const task = await send(text, text, { metadata: { copy: 1 } });
    expect(task.history[0].metadata).toEqual({ copy: 1 });
    expect([await get(task.id), await send(text, text, { metadata: { copy: 2 } })]).toEqual([task, task]);
  }
  expect((await send("short", "hello", { configuration: { historyLength: 0 } })).history).toBeUndefined();
});

test("a task that ends while its call is being taken is not missed", async () => {
  const { other, tasks, watch } = await watched();
  const take = () => deny(other, tasks[0]).then(() => tasks[0]);
  expect(await watch.rested(tasks[0].taskId, take, NEVER)).toMatchObject({ status: "rejected" });
});

test.each([0, 1000])("a call hears that another process has ended its task, behind %i other events", async (count) => {
  const { node, tasks, watch } = await watched();
  const calls = tasks.map((task) => watch.rested(task.taskId, async () => task, NEVER));
  await node.context.store.transaction(async (tx) => {
    for (let index = 0; index < count; index++) await appendEvent(tx, null, { name: "in_progress" }, 0);
  });
  for (const [index, call] of calls.entries()) {
    await deny(node, tasks[index]);
    expect(await call).toMatchObject({ key: tasks[index].key, status: "rejected" });
  }
});

test("a stream looks again when its own task moves on, and not when another does", async () => {
  const { node, tasks, watch } = await watched();
  const [earlier, others, own] = tasks;
  const hearEnd = (task) => Promise.all([watch.rested(task.taskId, async () => task, NEVER), deny(node, task)]);
  await hearEnd(earlier);
  const looks = watch.looks(own.taskId, async (db) => (await stateOf(db, own.key)).status, NEVER);
  expect((await looks.next()).value).toBe("pending");
  const next = looks.next();
  await hearEnd(others);
  await letOthersIn();
  await deny(node, own);
  expect((await next).value).toBe("rejected");
  await looks.return();
});

test("a task that goes on while its earlier run is still at work is not started beside it, and ends", async () => {
  const releases = [];
  const provider = () => new Promise((resolve) => releases.push(() => resolve("done")));
  const { node, url } = await served("Bob", { provider });
  await node.peers.addCaller({ id: "acme", dialect: "a2a" });
  const { key } = await node.peers.issueKey("acme");
  const send = async (messageId, taskId) => {
    const message = { messageId, taskId, role: "ROLE_USER", parts: [{ text: messageId }] };
    return (await rpc(url, key, ["SendMessage", { message, configuration: { returnImmediately: true } }])).result.task;
  };
  const { id: taskId } = await send("first");
  await eventually(() => expect(releases).toHaveLength(1));
  const { store, engine } = node.context;
  const stored = () => store.read((db) => findTask(db, { taskId }));
  await engine.run(finishByHand, (await stored()).key, { question: "Which?" });
  await send("answer", taskId);
  expect(await stored()).toMatchObject({ attempt: 1 });
  releases[0]();
  await eventually(() => expect(releases).toHaveLength(2));
  releases[1]();
  await eventually(async () => expect(await stored()).toMatchObject({ status: "completed", attempt: 2 }));
});

test("a call hears that another process has failed the task that its own is running", async () => {
  const started = [];
  const provider = (_job, signal) => new Promise((resolve) => started.push(signal.addEventListener("abort", resolve)));
  const { node, url, home, databaseUrl } = await served("Bob", { provider });
  await node.config.set("drainSeconds", 0);
  await node.peers.addCaller({ id: "acme", dialect: "a2a" });
  const { key } = await node.peers.issueKey("acme");
  const other = await openNode({ home, databaseUrl });
  onTestFinished(() => other.close());
  // Only a runner that has been checked once starts a task with its arrival.
  for (const [index, messageId] of ["first", "second"].entries()) {
    const call = rpc(url, key, ["SendMessage", { message: { messageId, role: "ROLE_USER", parts: [{ text: "x" }] } }]);
    await eventually(() => expect(started).toHaveLength(index + 1));
    const task = await other.context.store.read((db) => findTask(db, { statuses: ["running"] }));
    await other.context.engine.run(finishByHand, task.key, { error: { code: "FAILED", message: "no" } });
    expect((await call).result.task.status.state).toBe("TASK_STATE_FAILED");
  }
});
