// What must hold of a task that has moved from one agent to another.

import assert from "node:assert/strict";

const FAILURES = ["failed", "rejected", "timeout"];

/** Once nothing is left to happen. `links` are the host's own. */
export async function checkMoves(host, links) {
  const { network } = host;
  const { transactions } = await host.node.ledger.show();
  for (const task of host.tasks.filter(({ timeline }) => timeline.some(({ event }) => event === "moved"))) {
    const { taskId, counterpartyId, status, description } = task;
    const log = (await host.node.audit.list({ task: taskId, limit: 1e6 })).reverse();
    for (const [index, { action, timestamp }] of log.entries()) {
      if (action !== "task_moved") continue;
      const left = log.slice(0, index).findLast((entry) => entry.action === "task_failed").agent_id;
      const { to, kind } = links.find(({ peerId }) => peerId === left);
      const isIt = (each) =>
        each.role === "provider" &&
        each.description === description &&
        each.taskId.startsWith(kind === "guest" ? taskId : "");
      const copies = to.tasks.filter(
        (each) => isIt(each) && each.createdAt < timestamp && each.createdAt >= task.createdAt,
      );
      const hasFailed = ({ timeline }) =>
        timeline.some(({ event, time }) => FAILURES.includes(event) && time <= timestamp);
      // An A2A agent has ids of its own, so there it cannot be told from the other items of its list.
      if (kind === "guest" || !task.stepId)
        assert.ok(copies.every(hasFailed), `${taskId} left ${to.name}, which had failed it or never got it`);
      network.reached.add(`task moves from a ${kind}, which ${copies.length > 0 ? "failed it" : "never got it"}`);
    }
    const payees = transactions
      .filter((each) => each.type === "spend" && each.taskId === taskId)
      .map((each) => each.counterpartyId);
    assert.ok(
      payees.length <= 1 && payees.every((id) => id === counterpartyId),
      `only its last agent is paid for ${taskId}`,
    );
    assert.ok(task.retries <= 2, `${taskId} moves within its retries`);
    if (status !== "completed") continue;
    const { to } = links.find(({ peerId }) => peerId === counterpartyId);
    assert.equal(JSON.parse(task.result.content).by, to.name, `the result of ${taskId} is its last agent's`);
    network.reached.add("task completed after a move");
  }
}
