// Keeps each provider's record: how its attempts have ended, and how their requesters have rated them.

import { fail } from "../../base/error.js";
import { addOutcome, amendOutcome } from "../../peer/standing.js";
import { getTask, saveTask } from "../../task/queries.js";
import { RESULT_DENIED } from "../../task/requester.js";
import { customerOf, hasEnded, type TaskDecision } from "../../task/task.js";
import type { Rating, Task } from "../../task/types.js";
import type { UnitOfWork } from "../unit.js";
import { isFailure, NOT_THE_AGENTS } from "./failover.js";
import { record } from "./record.js";

function paidFor({ budgetMicros, bill }: Task): number | null {
  return budgetMicros === null ? 0 : (bill?.paidMicros ?? null);
}

async function add({ db, nowMs }: UnitOfWork, task: Task, isDone: boolean | null): Promise<unknown> {
  const isRouted = Boolean(task.route ?? task.isMatched);
  if (isDone === null && !isRouted) return;
  const { key: taskKey, peerId, brief, result, sentAtMs = task.createdAtMs } = task;
  return addOutcome(db, {
    peerId,
    capability: brief.capability ?? "",
    taskKey,
    customerId: customerOf(task),
    atMs: nowMs,
    isDone: isDone === null ? null : Number(isDone),
    isRouted: Number(isRouted),
    tookMs: isDone && result ? Math.max(Math.round(result.atMs - sentAtMs), 0) : null,
    paidMicros: isDone ? paidFor(task) : null,
    stars: task.rating?.stars ?? null,
  });
}

/** `decided` is as the rules left it, with the provider that has failed. `task` may have moved to another since. */
export async function keepOutcome(
  unit: UnitOfWork,
  before: Task | null,
  decided: TaskDecision,
  task: Task,
): Promise<void> {
  if (!before || task.role !== "requester" || task.isTrial) return;
  const failure = decided.notes.find(isFailure);
  if (failure) {
    const isTheirs = failure.code === RESULT_DENIED || !NOT_THE_AGENTS.includes(failure.code);
    // Only a task that the agent had can be late through its fault.
    const wasNeverSent = failure.name === "timeout" && before.status === "pending";
    await add(unit, decided.task, isTheirs && !wasNeverSent ? false : null);
  } else if (task.status === "cancelled") {
    if (before.status !== "cancelled") await add(unit, task, null);
  } else if (task.status === "completed") {
    if (before.status !== "completed") await add(unit, task, true);
    else if (paidFor(task) !== paidFor(before))
      await amendOutcome(unit.db, { taskKey: task.key, peerId: task.peerId }, { paidMicros: paidFor(task) });
  }
}

/** It takes the place of an earlier one, but the operator's never takes that of the customer's own. */
export async function rateTask(unit: UnitOfWork, key: string, given: Omit<Rating, "atMs">): Promise<void> {
  const before = await getTask(unit.db, key);
  if (!hasEnded(before)) fail("task_not_ended_to_rate");
  if (before.rating?.by === "customer" && given.by === "owner") fail("rated_by_customer");
  const [task, { stars }] = [{ ...before, rating: { ...given, atMs: unit.nowMs }, updatedAtMs: unit.nowMs }, given];
  if (!(await amendOutcome(unit.db, { taskKey: key, peerId: task.peerId }, { stars }))) {
    // One from before there were records, or an imported one.
    if (task.status !== "completed" || task.isTrial) fail("task_not_rateable");
    await add(unit, task, true);
  }
  await saveTask(unit.db, task, before);
  await record(unit, task, { name: "rated", stars });
}
