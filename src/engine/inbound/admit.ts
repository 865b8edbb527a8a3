// A message from a proven sender: is it a repeat, and if not, what does it do to its task?

import { type Problem, problem } from "../../base/error.js";
import { sha256 } from "../../base/text.js";
import { type BillDecision, receiveBill, receiveWithdrawal } from "../../billing/bill.js";
import { receiveApproval, receiveDispute, receiveVoid } from "../../billing/earning.js";
import { confirmRefund, receiveRefund } from "../../billing/refund.js";
import { excessOf } from "../../file/files.js";
import { addBlobs } from "../../file/queries.js";
import { answersRepeat, asks, outlastsTask, pauseBeforeNextMs } from "../../message/delivery.js";
import type { TaskInbound } from "../../message/envelope.js";
import { addMessage, deleteMessage, findMessage, latestOutgoing, updateMessage } from "../../message/queries.js";
import type { IntakeResult } from "../../message/transport.js";
import type { BillOnWire, Message } from "../../message/types.js";
import { areLinked } from "../../peer/keys.js";
import { supports } from "../../peer/traits.js";
import { decideAsProvider } from "../../task/provider.js";
import { keepFrom, saveTask } from "../../task/queries.js";
import { decideAsRequester } from "../../task/requester.js";
import { closesAtMs, isPolledByPeer, type TaskDecision } from "../../task/task.js";
import type { Refusal, Task } from "../../task/types.js";
import { putSend } from "../outbound/outbox.js";
import { advance, applyAsRequester, applyDueAlarms, reassess, unchanged, withBill } from "../task/advance.js";
import { receiveProgress } from "../task/progress.js";
import { about, record } from "../task/record.js";
import { wantsReview } from "../task/review.js";
import { lockScarceSlots } from "../task/slots.js";
import type { UnitOfWork } from "../unit.js";
import { columnsOf, digestOf } from "./arrival.js";
import { decline } from "./decline.js";
import { auditRateLimited } from "./rate-limit.js";
import { type Admission, isRepeatOf, takeEarlyCancel, takeRequest } from "./request.js";

/** The message's idempotency key. Without an id of its own, the same text may be news. The same mail read twice never is. */
function seenIdOf({ rawMessage, inbound }: Admission): string | null {
  const { text, raw } = rawMessage;
  const transportId = rawMessage.transportId ?? (raw && sha256(raw));
  return inbound.messageId ?? (transportId && sha256(JSON.stringify([transportId, inbound.shown ?? text])));
}

export async function admit(unit: UnitOfWork, admission: Admission): Promise<IntakeResult> {
  const { rawMessage, inbound, peer, proof, signer, task } = admission;
  const { taskId, message } = inbound;
  if (message.type === "progress") return admitProgress(unit, admission, message);
  if (task?.slot && (message.type === "result" || message.type === "failure")) await lockScarceSlots(unit, task.peerId);
  // The owner said no to it while its sender was a stranger, and a repeat does not change that.
  const digest =
    task && !admission.vouched ? null : digestOf({ ...rawMessage, text: inbound.shown ?? rawMessage.text });
  const seenId = seenIdOf(admission) || null;
  const [denied, seen] = await Promise.all([
    digest === null || admission.vouched ? null : findMessage(unit.db, { digest, states: ["denied"] }),
    seenId === null ? null : findMessage(unit.db, { peerId: peer.id, seenId }),
  ]);
  if (denied) {
    const isTakenBack = denied.problem?.code === "cancelled_while_waiting";
    return turnDown(unit, admission, problem(isTakenBack ? "cancelled_while_waiting" : "owner_declined"));
  }
  if (task ? await isConflict(unit, task, inbound) : message.type === "request" && seen && seen.taskId !== taskId) {
    if (task && message.type === "request") await contest(unit, task);
    const id = task ? taskId : (inbound.messageId ?? taskId);
    const details = { type: message.type, reason: "id_reused" };
    await auditRateLimited(unit, "message_refused", { agentId: peer.id, taskId, details });
    return turnDown(unit, admission, problem("id_reused", { id }));
  }
  if (task?.isContested) return admit(unit, { ...admission, task: await endContest(unit, task) });
  if (seen) await updateMessage(unit.db, seen.id, { copies: seen.copies + 1 });
  const taskKey = task?.key ?? unit.newTaskKey();
  const id = unit.newId();
  const entry = { ...(task ? about(task) : { agentId: peer.id, taskId }), details: { type: message.type, proof } };
  if (seen) {
    // Whoever has seen a message can send it again.
    await auditRateLimited(unit, "message_repeated", entry);
    return answerRepeat(unit, admission);
  }
  await unit.audit("message_received", entry);

  // Stored before it takes effect, so that it stands before the answer that it causes.
  const fields = { type: message.type, peerId: peer.id, taskKey, taskId, proof, signer, seenId };
  // A copy of a message that the owner vouched for is as unproven as the first, so it is known by its digest.
  const marks = { id, digest: admission.vouched ? digest : null };
  await addMessage(unit.db, { ...columnsOf(rawMessage, inbound.shown), ...fields, ...marks, state: "applied" });
  const effect = await apply(unit, admission, taskKey);
  if (!("refused" in effect)) return { outcome: "applied", taskId, problem: null };

  const why = problem(effect.refused);
  // A repeat that no id will ever match is not worth keeping.
  if (effect.refused === "repeat" && seenId === null) await deleteMessage(unit.db, id);
  else await updateMessage(unit.db, id, { state: "ignored", problem: why, ...(!task && { taskKey: null }) });
  if (task?.bodiesDroppedAtMs !== undefined) await keepFrom(unit.db, task.key, unit.nowMs);
  return effect.refused === "repeat" ? answerRepeat(unit, admission) : { outcome: "ignored", taskId, problem: why };
}

/** A report is neither kept nor audited. Its number tells a repeat, and it moves nothing but the task's timeline. */
async function admitProgress(
  unit: UnitOfWork,
  { inbound, task }: Admission,
  message: Extract<Message, { type: "progress" }>,
): Promise<IntakeResult> {
  const isCurrent = task && (message.round ?? 1) === task.round && !(await isConflict(unit, task, inbound));
  const taken = isCurrent && (await receiveProgress(unit, await noteDispatch(unit, task), message));
  return { outcome: taken && !("refused" in taken) ? "applied" : "duplicate", taskId: inbound.taskId, problem: null };
}

/**
 * Whether the message is about another request than the one that made this task. A requester that has lost a task, as
 * by a restore, may use its id again. Nothing of the one request may then count for the other.
 */
async function isConflict(unit: UnitOfWork, task: Task, { message, requestHash }: TaskInbound): Promise<boolean> {
  const hasHashes = requestHash !== undefined && task.requestHash !== undefined;
  if (hasHashes && requestHash !== task.requestHash) return true;
  if (message.type === "request") return !(await isRepeatOf(unit, task, message));
  // With no hash to go by, a cancel is for the request that came last. Any other message answers one of ours.
  return !hasHashes && message.type === "cancel" && task.isContested === true;
}

/** Its id has been used for another request. Our messages are suspended, since they could pass for answers to that. */
async function contest(unit: UnitOfWork, task: Task): Promise<void> {
  // One that polls is told of a conflict in the response, and asks for a task by our own id.
  if (!task.isContested && !isPolledByPeer(task)) await saveTask(unit.db, { ...task, isContested: true }, task);
}

/** The requester has shown that it means this task after all, so what was suspended goes out. */
async function endContest(unit: UnitOfWork, contested: Task): Promise<Task> {
  const task = { ...contested, isContested: undefined };
  await saveTask(unit.db, task, contested);
  const latest = await latestOutgoing(unit.db, task.key);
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

/** The message has no effect, and is not kept. If it is a request or a cancel, its sender is told. */
async function turnDown(unit: UnitOfWork, admission: Admission, why: Problem): Promise<IntakeResult> {
  const { inbound, peer } = admission;
  const { type } = inbound.message;
  if (type === "request" || type === "cancel") await decline(unit, admission, peer, why);
  return { outcome: "ignored", taskId: inbound.taskId, problem: why };
}

async function answerRepeat(unit: UnitOfWork, { inbound, peer, task }: Admission): Promise<IntakeResult> {
  if (task && asks(inbound.message.type)) {
    const latest = await latestOutgoing(unit.db, task.key);
    if (latest && answersRepeat(latest, peer.traits)) await putSend(unit, latest, unit.nowMs);
  }
  return { outcome: "duplicate", taskId: inbound.taskId, problem: null };
}

/** A message is dated by when it reached us, which may be long before we woke up to read it. */
async function apply(unit: UnitOfWork, admission: Admission, taskKey: string): Promise<Task | Refusal> {
  const { task: stored, inbound, rawMessage } = admission;
  const { message } = inbound;
  if (message.type === "request") return takeRequest(unit, admission, message, taskKey);
  if (!stored && message.type === "cancel") return takeEarlyCancel(unit, admission, message, taskKey);
  if (!stored) return { refused: "task_not_ready" };
  if (rawMessage.atMs >= closesAtMs(stored) && !outlastsTask(message.type)) return { refused: "task_closed" };
  const round = message.round ?? 1;
  const spansRounds = message.type === "cancel" || message.type === "redo";
  if (!spansRounds && round !== stored.round)
    return { refused: round < stored.round ? "round_over" : "task_not_ready" };
  const task = await applyDueAlarms(
    unit,
    await noteIds(unit, await noteDispatch(unit, stored), inbound),
    rawMessage.atMs,
  );
  // A retry that was due has taken it to another agent.
  if (task.peerId !== stored.peerId) return { refused: "task_ended" };
  const decision = await decide(unit, admission, task, message);
  if (!("refused" in decision)) {
    const { result } = decision.task;
    if (result !== task.result && result?.files.length) await addBlobs(unit.db, task.key, inbound.blobs);
    // A redo may itself have arrived too late.
    const moved = await advance(unit, task, decision);
    return message.type === "redo" ? applyDueAlarms(unit, moved, unit.nowMs) : moved;
  }
  if (decision.refused === "task_ended" && message.type !== "accept" && message.type !== "question")
    await record(unit, task, { name: "late_outcome" });
  return decision;
}

/** An answer can overtake our own record that the request went out. A dispatch that may be retried is recorded first. */
async function noteDispatch(unit: UnitOfWork, task: Task): Promise<Task> {
  if (task.role !== "requester" || task.status !== "pending" || task.retry) return task;
  const request = await findMessage(unit.db, { taskKey: task.key, type: "request" });
  const sent = await applyAsRequester(unit, task, { type: "sent", channel: request?.channel ?? "hand" });
  return "refused" in sent ? task : sent;
}

/** They are kept whatever the message does: a task that was cancelled meanwhile needs them to say so. */
async function noteIds(unit: UnitOfWork, task: Task, { ids }: TaskInbound): Promise<Task> {
  if (task.role !== "requester" || task.remoteId !== null || !(ids?.remoteId ?? ids?.threadId)) return task;
  const doubtful = await findMessage(unit.db, { taskKey: task.key, type: "request", states: ["unknown"] });
  if (doubtful) await updateMessage(unit.db, doubtful.id, { state: "sent", problem: null });
  return reassess(unit, task, ids);
}

/** A tree counts only under the key that is pinned for its sender, or one that is linked to that by succession. */
function vetted({ peer: { id, signingKey }, inbound }: Admission, bill: BillOnWire): BillOnWire {
  if (!bill.signed || signingKey === null) return bill;
  return areLinked(id, String(bill.signed.key), signingKey, inbound.succession) ? bill : { ...bill, signed: undefined };
}

/** The bill is taken first, so that a redo of the result voids it too. */
async function decideOutcome(
  unit: UnitOfWork,
  admission: Admission,
  task: Task,
  message: Extract<Message, { type: "result" | "failure" }>,
): Promise<TaskDecision | Refusal> {
  const [{ atMs, caller }, { peer }] = [admission.rawMessage, admission];
  const flaw = message.type === "result" ? excessOf(message.result.files, await unit.settings()) : null;
  const kept = flaw && message.type === "result" ? { ...message, result: { ...message.result, files: [] } } : message;
  const event = { ...kept, flaw, attempt: caller?.attempt, review: await wantsReview(unit, peer, task) };
  const bill = message.bill && receiveBill(task.bill, vetted(admission, message.bill), atMs);
  if (!bill || "refused" in bill) return decideAsRequester(task, event, atMs);
  const outcome = decideAsRequester({ ...task, bill: bill.bill }, event, atMs);
  // The outcome is too late or known already, but its bill is new and needs an answer.
  if ("refused" in outcome) {
    return withBill({ task, notes: outcome.refused === "task_ended" ? [{ name: "late_outcome" }] : [] }, bill);
  }
  return outcome.task.round > task.round
    ? { ...outcome, notes: [...bill.notes, ...outcome.notes] }
    : withBill(outcome, bill);
}

async function decide(
  unit: UnitOfWork,
  admission: Admission,
  task: Task,
  message: Exclude<Message, { type: "request" }>,
): Promise<TaskDecision | Refusal> {
  const { atMs } = admission.rawMessage;
  const ofBill = (bill: BillDecision | Refusal): TaskDecision | Refusal =>
    "refused" in bill ? bill : withBill(unchanged(task), bill);
  switch (message.type) {
    case "accept":
    case "reject":
    case "question":
    case "progress":
    case "cancelled":
      return decideAsRequester(task, message, atMs);
    case "result":
    case "failure":
      return decideOutcome(unit, admission, task, message);
    case "answer":
    case "cancel":
    case "redo":
      return decideAsProvider(task, message, atMs);
    case "bill":
      return ofBill(receiveBill(task.bill, vetted(admission, message.bill), atMs));
    case "withdrawal":
      return ofBill(receiveWithdrawal(task.bill, message.reason, supports(task.traits, "voidsBills")));
    case "approval":
      return ofBill(receiveApproval(task.bill, message, unit.nowMs));
    case "dispute":
      return ofBill(receiveDispute(task.bill, message));
    case "void":
      return ofBill(receiveVoid(task.bill, message.reason));
    case "refund":
      return ofBill(receiveRefund(task.bill, message.amountMicros));
    case "refunded":
      return ofBill(confirmRefund(task.bill));
  }
}
