// Both ends of polling. As the provider, we take a requester's calls, and tell it at once what is wrong with one.
// As the requester, we take what a lookup brings, or note why it failed.

import { fail, NodeError, type Problem, type ProblemCode } from "../../base/error.js";
import { readEvents } from "../../feed/queries.js";
import type { Inbound, Push, TaskInbound } from "../../message/envelope.js";
import { findMessage } from "../../message/queries.js";
import type { RawMessage } from "../../message/transport.js";
import { noteCall } from "../../peer/calls.js";
import { findPeer, listPeers } from "../../peer/queries.js";
import type { Db } from "../../store/schema.js";
import { inFewWords } from "../../task/progress.js";
import { eachTask, findTask, getTask } from "../../task/queries.js";
import { awaitsOutcome, hasEnded, isFollowed, pollsPeer } from "../../task/task.js";
import type { Task } from "../../task/types.js";
import { addPush } from "../outbound/callbacks.js";
import { applyAsRequester, applyDueAlarms, reassess } from "../task/advance.js";
import { record } from "../task/record.js";
import type { UnitOfWork } from "../unit.js";
import type { Arrival } from "./arrival.js";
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
  const task = await applyDueAlarms(unit, await taskOfCaller(unit.db, peerId, taskId), unit.nowMs);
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

export interface Taken {
  /** As the call has left it. */
  task: Task;
  /** The message had come before, so it is an earlier copy that is stored. */
  isRepeat: boolean;
}

/** If it throws, nothing has changed. */
export async function receivePolledCall(
  unit: UnitOfWork,
  rawMessage: RawMessage,
  given: TaskInbound,
  push: Push | null,
): Promise<Taken> {
  const peer = (await findPeer(unit.db, "id", given.senderId)) ?? fail("a2a_key_refused");
  const inbound = await fitToTask(unit, peer.id, given);
  const { outcome, problem: why, turnedAway } = await receive(unit, { rawMessage, inbound });
  if (turnedAway === "unproven") fail("a2a_key_refused");
  if (why) throw new NodeError(why);
  const isCallers = ({ role, peerId, taskId }: Task): boolean =>
    role === "provider" && peerId === peer.id && taskId === given.taskId;
  const task = [...unit.savedTasks.values()].find(isCallers) ?? (await taskOfCaller(unit.db, peer.id, given.taskId));
  if (push) await addPush(unit, task, peer, push);
  return { task, isRepeat: outcome !== "applied" };
}

/** Whether a provider that is polled has only shown us the same thing again. That is no message, and leaves no record. */
export async function isOldNews(db: Db, { senderId, messageId, taskId, message }: Inbound): Promise<boolean> {
  const task = taskId === null ? null : await findTask(db, { taskId, role: "requester" });
  if (!task || !pollsPeer(task)) return false;
  const open = task.waitingFor === "input" ? task.exchanges.at(-1)?.question : undefined;
  if (message.type === "question" && message.text === open) return true;
  if (message.type === "progress") return inFewWords(message.text) === task.report?.text;
  return (await findMessage(db, { peerId: senderId ?? "", seenId: messageId ?? "" })) !== null;
}

/** For a message that came as the response to a call of ours. */
export async function receiveReply(unit: UnitOfWork, arrival: Arrival): Promise<void> {
  if (!(await isOldNews(unit.db, arrival.inbound))) await receive(unit, arrival);
}

/** Another look would find the same. */
const FINAL: Partial<Record<ProblemCode, string>> = {
  a2a_task_gone: "TASK_NOT_FOUND",
  too_large: "INVALID_OUTPUT",
  json_too_many_values: "INVALID_OUTPUT",
};

/** The timeline tells of a trouble once, however long it lasts. */
export async function noteLookupFailure(unit: UnitOfWork, key: string, trouble: Problem): Promise<void> {
  const task = await getTask(unit.db, key);
  const code = FINAL[trouble.code];
  if (code) {
    const error = { code, message: trouble };
    if (awaitsOutcome(task)) await applyAsRequester(unit, task, { type: "failure", error });
    else if (task.isCancelling) await reassess(unit, task, { isCancelling: false });
    return;
  }
  await noteCall(unit.db, task.peerId, trouble, key);
  const last = (await readEvents(unit.db, { taskKey: key })).at(-1)?.note;
  if (last?.name !== "lookup_failed" || last.trouble.code !== trouble.code)
    await record(unit, task, { name: "lookup_failed", trouble });
}

/** The owner has asked for a round now. */
export async function hurryLookups(unit: UnitOfWork): Promise<void> {
  for (const { id: peerId, binding } of await listPeers(unit.db)) {
    if (!binding) continue;
    // Those that have ended are too many to go through, and are looked at often enough.
    for await (const task of eachTask(unit.db, { peerId, slot: "taken" })) {
      if (isFollowed(task, unit.nowMs)) await unit.putJob("follow", task.key, unit.nowMs, peerId);
    }
  }
}
