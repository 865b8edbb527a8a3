// A requester that has lost a task, as by a restore, may use its id for another request. Nothing of the one may then
// count for the other.

import { asks, pauseBeforeNextMs } from "../../message/delivery.js";
import type { TaskInbound } from "../../message/envelope.js";
import { findMessage, updateMessage } from "../../message/queries.js";
import { saveTask } from "../../task/queries.js";
import { isPolledHere } from "../../task/task.js";
import type { Task } from "../../task/types.js";
import { putSend } from "../outbound/outbox.js";
import type { UnitOfWork } from "../unit.js";
import { isRepeatOf } from "./request.js";

/** Whether the message is about another request than the one that made this task. */
export async function isConflict(
  unit: UnitOfWork,
  task: Task,
  { message, requestHash }: TaskInbound,
): Promise<boolean> {
  const hasHashes = requestHash !== undefined && task.requestHash !== undefined;
  if (hasHashes && requestHash !== task.requestHash) return true;
  if (message.type === "request") return !(await isRepeatOf(unit, task, message));
  // With no hash to go by, a cancel is for the request that came last. Any other message answers one of ours.
  return !hasHashes && message.type === "cancel" && task.isContested === true;
}

/** Holds back the task's messages, since not every requester can tell which request they answer. */
export async function contest(unit: UnitOfWork, task: Task): Promise<void> {
  // One that polls is told of a conflict in the response, and asks for a task by our own id.
  if (!task.isContested && !isPolledHere(task)) await saveTask(unit.db, { ...task, isContested: true }, task);
}

/** The requester has shown that it means this task after all, so what was held back goes out. */
export async function endContest(unit: UnitOfWork, contested: Task): Promise<Task> {
  const task = { ...contested, isContested: undefined };
  await saveTask(unit.db, task, contested);
  const latest = await findMessage(unit.db, { taskKey: task.key, direction: "out" });
  if (latest?.state === "dropped") {
    await updateMessage(unit.db, latest.id, { state: "queued" });
    await putSend(unit, latest, unit.nowMs);
  } else if (latest && asks(latest.type)) {
    // At its own pace, so that whoever replays both requests in turn gets no more copies.
    const pauseMs = pauseBeforeNextMs(latest, task.traits);
    if (pauseMs !== null) await putSend(unit, latest, unit.nowMs + pauseMs);
  }
  return task;
}
