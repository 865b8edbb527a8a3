// The owner steers a task that is under way: cancels it, answers its question, or sends its result back.

import { fail, problem } from "../../base/error.js";
import { latestOutgoing } from "../../message/queries.js";
import { getTask } from "../../task/queries.js";
import type { RequesterEvent } from "../../task/requester.js";
import { hasEnded, latestEndMs } from "../../task/task.js";
import type { Task } from "../../task/types.js";
import type { UnitOfWork } from "../unit.js";
import { applyAsRequester, applyDueAlarms } from "./advance.js";
import { cancellationOf } from "./cancel.js";

/** A task as it stood when someone chose to act on it. */
export interface Seen {
  /** The act is refused if the task is in another round. */
  round?: number;
  /** Which of the provider's questions is answered, from 1. The answer is refused if it has asked another. */
  question?: number;
}

export async function checkSeen(unit: UnitOfWork, key: string, seen: Seen): Promise<void> {
  if (seen.round === undefined && seen.question === undefined) return;
  const { taskId: id, round, exchanges } = await getTask(unit.db, key);
  if ((seen.round ?? round) !== round) fail("round_is_over", { id, round });
  const asked = exchanges.filter(({ question }) => question !== "").length;
  if ((seen.question ?? asked) !== asked) fail("question_is_over", { id });
}

async function steer(unit: UnitOfWork, stored: Task, event: RequesterEvent): Promise<void> {
  const task = stored.isDormant ? stored : await applyDueAlarms(unit, stored, unit.nowMs);
  if (hasEnded(task)) fail(event.type === "redo" && task.status === "completed" ? "result_is_final" : "task_ended");
  const steered = await applyAsRequester(unit, task, event);
  if ("refused" in steered) fail(steered.refused);
}

/** Gives true if the provider may be at work and cannot be told. Cancelling twice is no error. */
export async function cancelTask(unit: UnitOfWork, key: string, reason: string | null): Promise<boolean> {
  const task = await getTask(unit.db, key);
  if (task.status === "cancelled") return false;
  const cancellation = await cancellationOf(unit.db, task, reason ?? problem("owner_cancelled"));
  await steer(unit, task, cancellation);
  return cancellation.isUntold;
}

export async function answerQuestion(unit: UnitOfWork, key: string, text: string): Promise<void> {
  const latest = await latestOutgoing(unit.db, key);
  const corrects = latest?.type === "answer" && latest.state === "failed";
  await steer(unit, await getTask(unit.db, key), { type: "answer", text, corrects });
}

export async function redoTask(
  unit: UnitOfWork,
  key: string,
  reason: string,
  deadlineMs: number | null,
): Promise<void> {
  const task = await getTask(unit.db, key);
  if ([deadlineMs ?? [], latestEndMs(task) ?? []].flat().some((ms) => ms <= unit.nowMs)) fail("deadline_in_past");
  await steer(unit, task, { type: "redo", reason, deadlineMs });
}
