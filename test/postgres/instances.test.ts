// Several instances on one database are one node.

import { sql } from "kysely";
import { expect, onTestFinished, test, vi } from "vitest";
import { createNode, openNode, serve } from "../../src/index.js";
import { Member } from "../../src/store/postgres/member.js";
import { acknowledge, callBack, completed, httpGuest, request } from "../support/guests.js";
import { newPlace } from "../support/place.js";
import { plainPeer } from "../support/post.js";
import { eventually } from "../support/scratch.js";

async function cluster(options = {}) {
  const place = { ...newPlace(), lang: "en", ...options };
  const nodes = [
    await createNode({ ...place, name: "Platform", topup: 12 }),
    await openNode(place),
    await openNode(place),
  ];
  const urls = [];
  for (const node of nodes) {
    const serving = await serve(node, { port: 0 });
    urls.push(serving.url);
    onTestFinished(() => node.close().then(serving.close));
  }
  await nodes[0].config.set("url", urls[0]);
  const on = (index) => nodes[index % nodes.length];
  return { node: nodes[0], on, urlOf: (index) => urls[index % urls.length] };
}

const times = (count, action) => Promise.all(Array.from({ length: count }, (_, index) => action(index)));

test("any instance takes any callback, and together they keep a guest's limit, the numbering and one chain", async () => {
  const { node, on, urlOf } = await cluster();
  const guest = await httpGuest("scout", acknowledge, { sla: { max_concurrent_tasks: 2 } });
  await node.peers.add(guest.card);
  const tasks = await times(12, (index) => on(index).delegate({ to: "scout", input: { topic: "x" } }));
  expect(new Set(tasks.map(({ taskId }) => taskId)).size).toBe(12);
  for (let done = 0; done < 12; done++) {
    await eventually(() => expect(guest.tasks).toHaveLength(Math.min(done + 2, 12)));
    const task = guest.tasks[done];
    // Each instance gets the same callback at the same moment.
    const at = (index) => ({ callback: { ...task.callback, url: `${urlOf(index)}/api/v1/task/callback` } });
    expect(await times(3, (index) => callBack(at(index), completed(task)))).toMatchObject(
      Array(3).fill({ status: 200 }),
    );
  }
  expect(await node.audit.list({ action: "task_completed" })).toHaveLength(12);
  expect(await node.audit.verify()).toMatchObject({ ok: true });
});

test("tasks and runs for a guest never take the exclusive lock, nor undo the work of others", async () => {
  const { node, on } = await cluster();
  const answer = (task, response) => response.writeHead(200).end(JSON.stringify(completed(task)));
  const guest = await httpGuest("scout", answer, { sla: { max_concurrent_tasks: 100 } });
  await node.peers.add(guest.card);
  const ask = async (index) => {
    const { taskId } = await on(index).delegate({ to: "scout", input: { topic: "x" } });
    expect(await on(index).tasks.wait(taskId)).toMatchObject({ status: "completed" });
  };
  // The day's first message books a sweep.
  await ask(0);
  const revision = () => node.context.store.read((db) => sql`select value from revision`.execute(db));
  const before = await revision();
  const runAgain = vi.spyOn(Member.prototype, "runAgain");
  await times(12, (index) => on(index).delegate({ to: "scout", input: { topic: "x" } }));
  expect(runAgain.mock.contexts.filter(({ hasWritten }) => hasWritten)).toEqual([]);
  await times(12, ask);
  const steps = ["a", "b"].map((id) => ({ id, to: "scout", input: { topic: id } }));
  const { runId } = await node.workflows.run({ steps });
  expect(await node.workflows.wait(runId)).toMatchObject({ status: "completed" });
  expect(await revision()).toEqual(before);
});

test("instances together hold no more than the balance", async () => {
  const { node, on } = await cluster();
  await node.peers.add(plainPeer().card);
  const outcomes = await times(30, (index) =>
    on(index)
      .delegate({ to: "Carol", description: "x" })
      .then(
        () => "held",
        ({ code }) => code,
      ),
  );
  expect(outcomes.sort()).toEqual([...Array(10).fill("held"), ...Array(20).fill("insufficient_balance")]);
  expect([await node.ledger.show(), await node.ledger.verify()]).toMatchObject([
    { held: 12, available: 0 },
    { ok: true },
  ]);
});

test("instances share one rate limit", async () => {
  const { node, urlOf } = await cluster();
  await node.config.set("maxRequestsPerMinute", 4);
  const answers = await times(9, (index) => request(`${urlOf(index)}/api/v1/data/public/x`));
  expect(answers.map(({ status }) => status).sort()).toEqual([...Array(4).fill(401), ...Array(5).fill(429)]);
});

test("instances together run no more than maxConcurrentTasks", async () => {
  const [running, widths] = [[], []];
  const provider = () =>
    new Promise((finish) => widths.push(running.push(() => finish({ result: "done", usage: { outputTokens: 1 } }))));
  const { node, on } = await cluster({ provider });
  const [carol, { agentId: id }] = [plainPeer(), await node.status()];
  await node.config.set("maxConcurrentTasks", 2);
  await node.peers.add(carol.card, { allowUnsigned: true });
  await times(9, (index) =>
    on(index).messages.import(JSON.stringify(carol.letter({ id }, "task_request", `t${index}`, { title: "x" }).body)),
  );
  for (let left = 9; left > 0; left--) {
    await eventually(() => expect(running).toHaveLength(Math.min(left, 2)));
    running.shift()();
  }
  await eventually(async () => expect(await node.tasks.list({ status: "completed" })).toHaveLength(9));
  expect([widths.length, Math.max(...widths)]).toEqual([9, 2]);
});
