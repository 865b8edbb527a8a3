// A requester that polls says something in a call. It can be told at once whatever is wrong with that.

import { fail, NodeError } from "../../base/error.js";
import type { Push, TaskInbound } from "../../message/envelope.js";
import { findMessage } from "../../message/queries.js";
import type { RawMessage } from "../../message/transport.js";
import { findPeer } from "../../peer/queries.js";
import type { Db } from "../../store/schema.js";
import { findTask } from "../../task/queries.js";
import { hasEnded } from "../../task/task.js";
import type { Task } from "../../task/types.js";
import { addPush } from "../outbound/callbacks.js";
import { catchUp } from "../task/advance.js";
import type { UnitOfWork } from "../unit.js";
import { receive } from "./receive.js";

/** Another caller's task is no task at all. */
export async function taskOfCaller(db: Db, peerId: string, taskId: string): Promise<Task> {
  if (!taskId.trim()) fail("field_missing", { field: "id" });
  return (await findTask(db, { role: "provider", peerId, taskId })) ?? fail("a2a_task_unknown", { id: taskId });
}

/** An answer in a call has no number, and means the open question. */
async function fitToTask(unit: UnitOfWork, peerId: string, inbound: TaskInbound): Promise<TaskInbound> {
  const { message, taskId, messageId, ids } = inbound;
  if (message.type === "request") return inbound;
  const task = await catchUp(unit, await taskOfCaller(unit.db, peerId, taskId), unit.nowMs);
  if (message.type === "cancel" && hasEnded(task)) fail("a2a_not_cancelable", { id: taskId });
  if (message.type !== "answer") return inbound;
  if (ids?.threadId && ids.threadId !== task.threadId) fail("a2a_context_differs", { id: taskId });
  if (await findMessage(unit.db, { peerId, seenId: messageId ?? "" })) {
    const isSame = task.bodiesDroppedAtMs !== undefined || task.exchanges.some(({ answer }) => answer === message.text);
    return isSame ? inbound : fail("id_reused", { id: "messageId" });
  }
  if (task.waitingFor !== "input") fail(hasEnded(task) ? "a2a_task_ended" : "a2a_no_question", { id: taskId });
  return { ...inbound, message: { ...message, number: task.exchanges.length } };
}

/** Gives the task as the call has left it. If it throws, nothing has changed. */
export async function receivePolledCall(
  unit: UnitOfWork,
  rawMessage: RawMessage,
  given: TaskInbound,
  push: Push | null,
): Promise<Task> {
  const peer = (await findPeer(unit.db, "id", given.senderId)) ?? fail("a2a_key_refused");
  const inbound = await fitToTask(unit, peer.id, given);
  const { problem: why, turnedAway } = await receive(unit, { rawMessage, inbound });
  if (turnedAway === "unproven") fail("a2a_key_refused");
  if (why) throw new NodeError(why);
  const task = await taskOfCaller(unit.db, peer.id, given.taskId);
  if (push) await addPush(unit, task, peer, push);
  return task;
}

export { receivePolledCall as takeCall } from "./polled-call.js"; // moved
