// A workflow for the kill test, and what must hold of its runs.

import { expect } from "vitest";
import { ref } from "../support/workflow.js";

const BILL = 0.062808;
const step = (id, description) => ({ id, to: "Bob", description, budget: 0.2 });

/** A chain into a fan. The budget has room for one hold of 0.24 at a time, so the last step waits for a payment. */
export const WORKFLOW = {
  budget: 0.45,
  steps: [step("first", "Gather"), step("left", `Check ${ref("first")}`), step("right", `Sum ${ref("first")}`)],
};
const RESULTS = { first: "完成：Gather", left: "完成：Check 完成：Gather", right: "完成：Sum 完成：Gather" };

/** For a node that is at rest, and whose tasks have been checked. */
export async function expectRunsWhole(node, acknowledged, killedAtMs) {
  const runs = await node.workflows.list({ limit: 1e6 });
  expect(runs.map(({ runId }) => runId)).toEqual(expect.arrayContaining(acknowledged));
  const allTasks = await node.tasks.list({ limit: 1e6 });
  for (const { runId, status, held, paid } of runs) {
    const tasks = allTasks.filter((task) => task.runId === runId);
    const completed = tasks.filter((task) => task.status === "completed");
    // A step fails if its runner was killed three times, and nothing follows a first step that has failed.
    const started = completed.some(({ stepId }) => stepId === "first") ? Object.keys(RESULTS) : ["first"];
    expect(tasks.map(({ stepId }) => stepId).sort(), `each step of ${runId} has one task`).toEqual(started);
    for (const { stepId, result } of completed) expect(result.content, runId).toBe(RESULTS[stepId]);
    expect({ status, held, paid }, runId).toEqual({
      status: completed.length === WORKFLOW.steps.length ? "completed" : "failed",
      held: 0,
      paid: expect.closeTo(completed.length * BILL, 6),
    });
  }
  const wasInterrupted = ({ createdAt, endedAt }) =>
    killedAtMs.some((atMs) => Date.parse(createdAt) <= atMs && atMs < Date.parse(endedAt));
  return {
    runs: runs.length,
    runsCompleted: runs.filter(({ status }) => status === "completed").length,
    runsInterrupted: runs.filter(wasInterrupted).length,
  };
}
