// Commits a decision about a task with all its consequences. Holds, payments, approvals and timers are worked out
// here from the new state, so no handler can forget one.

import assert from "node:assert";
import { closeApproval, listApprovals, openApproval } from "../../approval/queries.js";
import type { Question } from "../../approval/types.js";
import { type Problem, problem } from "../../base/error.js";
import { SECOND_MS } from "../../base/time.js";
import { type BillDecision, billQuestion, isOpen, reviewBill, voidBill } from "../../billing/bill.js";
import { isWanted } from "../../message/delivery.js";
import { latestOutgoing } from "../../message/queries.js";
import { findPeer } from "../../peer/queries.js";
import { supports } from "../../peer/traits.js";
import { decideAsProvider, type ProviderEvent } from "../../task/provider.js";
import { getTask, nextInQueue, saveTask, subtasksOf } from "../../task/queries.js";
import { decideAsRequester, type RequesterEvent, takeSlot } from "../../task/requester.js";
import {
  closesAtMs,
  hasEnded,
  isAtWork,
  isFollowed,
  isHiring,
  isInReview,
  isPolledByPeer,
  needsHold,
  nextAlarmMs,
  pollsPeer,
  type TaskDecision,
} from "../../task/task.js";
import type { Refusal, Task } from "../../task/types.js";
import { fundsFor, moveFunds, withOwnBill } from "../money/payment.js";
import { signRevision } from "../money/subcontract.js";
import { offerToPoller } from "../outbound/callbacks.js";
import { enqueue } from "../outbound/outbox.js";
import type { UnitOfWork } from "../unit.js";
import { cancellationOf } from "./cancel.js";
import { failOver } from "./failover.js";
import { keepOutcome } from "./outcomes.js";
import { record } from "./record.js";
import { hasRoom, lockScarceSlots, slotChanges } from "./slots.js";

/** A task that is done sooner needs no acceptance, which saves a mail. */
const ACKNOWLEDGE_AFTER_MS = 5 * SECOND_MS;

export function unchanged(task: Task): TaskDecision {
  return { task, notes: [] };
}

/** Adds what the bill machine decided to what the task machine did. */
export function withBill({ task, notes, send }: TaskDecision, billing: BillDecision): TaskDecision {
  // A provider that has sent no bill is told nothing of it.
  const told = task.tariff ? undefined : billing.send;
  return { task: { ...task, bill: billing.bill }, notes: [...notes, ...billing.notes], send: told ?? send };
}

/** Applies each timeout or retry that was due at `atMs`, whether or not the task's timer has fired yet. */
export async function applyDueAlarms(unit: UnitOfWork, task: Task, atMs: number): Promise<Task> {
  if (atMs < nextAlarmMs(task)) return task;
  const decision = (task.role === "requester" ? decideAsRequester : decideAsProvider)(task, { type: "clock" }, atMs);
  return "refused" in decision ? task : applyDueAlarms(unit, await advance(unit, task, decision), atMs);
}

/** A task's one timer: first its deadline, then its closing. */
export async function fireTimer(unit: UnitOfWork, key: string): Promise<void> {
  const task = await applyDueAlarms(unit, await getTask(unit.db, key), unit.nowMs);
  if (unit.nowMs < closesAtMs(task)) {
    const open = await reassess(unit, task);
    // A timer that has fired is gone, even if the clock has gone back since.
    if (!hasEnded(open)) await unit.putJob("timer", key, nextAlarmMs(open), open.peerId);
    return;
  }
  const closed: TaskDecision = { task, notes: [{ name: "closed" }] };
  await advance(unit, task, isOpen(task.bill) ? withBill(closed, voidBill(task.bill, problem("task_closed"))) : closed);
}

export async function applyAsRequester(unit: UnitOfWork, task: Task, event: RequesterEvent): Promise<Task | Refusal> {
  const decision = decideAsRequester(task, event, unit.nowMs);
  return "refused" in decision ? decision : advance(unit, task, decision);
}

export async function applyAsProvider(unit: UnitOfWork, stored: Task, event: ProviderEvent): Promise<Task | Refusal> {
  const task = await applyDueAlarms(unit, stored, unit.nowMs);
  const decision = decideAsProvider(task, event, unit.nowMs);
  return "refused" in decision ? decision : advance(unit, task, decision);
}

/** Works out a task's consequences again, after a change that no rule decided, such as a send that failed. */
export function reassess(unit: UnitOfWork, task: Task, changes?: Partial<Task>): Promise<Task> {
  return advance(unit, task, unchanged({ ...task, ...changes }));
}

export async function advance(unit: UnitOfWork, before: Task | null, decided: TaskDecision): Promise<Task> {
  if (decided.task.slot !== (before?.slot ?? null)) await lockScarceSlots(unit, decided.task.peerId);
  const proposed = await failOver(unit, before, decided);
  const hasMoved = proposed.task.peerId !== decided.task.peerId;
  if (hasMoved) await lockScarceSlots(unit, proposed.task.peerId);
  const decision = await joinQueue(
    unit,
    before,
    await judgeBill(unit, await signAgain(unit, before, withOwnBill(proposed, unit.nowMs))),
  );
  const { send, notes } = decision;
  // A report is no change. If it were, an agent that says something new at each look would be looked at without a pause.
  const isNews = notes.some(({ name }) => name !== "progress");
  const isReport = !isNews && before !== null && decision.task.report !== before.report;
  const updatedAtMs = isNews ? unit.nowMs : decision.task.updatedAtMs;
  // Subtasks go on while their parent waits for an answer.
  const mayUseTokens = isAtWork(decision.task) || isHiring(decision.task);
  const task: Task = { ...decision.task, updatedAtMs, isDormant: false, ...(!mayUseTokens && { reservedTokens: 0 }) };
  if (notes.some(({ name }) => name === "sent" || name === "redo" || name === "answered")) task.sentAtMs = unit.nowMs;
  await saveTask(unit.db, task, before);
  await keepOutcome(unit, before, decided, task);
  unit.savedTasks.set(task.key, task);
  if (before?.slot && hasMoved) await slotChanges.add(unit.db, { peerId: before.peerId, hasTaken: false });
  if (hasMoved || task.slot !== (before?.slot ?? null))
    await slotChanges.add(unit.db, { peerId: task.peerId, hasTaken: task.slot === "taken" });
  for (const note of notes) await record(unit, task, note);
  await moveFunds(unit, before, task);
  if (send && isPolledByPeer(task)) await offerToPoller(unit, task, send);
  else if (send) await enqueue(unit, task.peerId, task, task.round > 1 ? { ...send, round: task.round } : send);
  const asking = await syncApprovals(unit, before, task);
  if (!isReport) await scheduleJobs(unit, before, task, asking);
  if (task.step) unit.changedTasks.set(task.key, { task, isAsking: asking });
  if (before && !hasEnded(before) && hasEnded(task)) await cancelSubtasks(unit, task);
  if (before?.slot === "taken" && (hasMoved || task.slot !== "taken")) await fillSlots(unit, before.peerId);
  return task;
}

/** However their parent has ended, nobody waits for them any more. */
async function cancelSubtasks(unit: UnitOfWork, parent: Task): Promise<void> {
  const open = (await subtasksOf(unit.db, parent)).filter((each) => !hasEnded(each));
  // One that fills a slot goes last, or its end would send another that is still queued.
  for (const { key } of open.sort((a, b) => Number(a.slot === "taken") - Number(b.slot === "taken"))) {
    const subtask = await getTask(unit.db, key);
    await applyAsRequester(unit, subtask, await cancellationOf(unit.db, subtask, problem("parent_ended")));
  }
}

/** A signed bill that has been revised needs a signature of its own. */
async function signAgain(unit: UnitOfWork, before: Task | null, decision: TaskDecision): Promise<TaskDecision> {
  const { task, send } = decision;
  if (send?.type !== "bill" || !task.bill || !before?.bill?.signed) return decision;
  const bill = await signRevision(unit, task, task.bill, before.bill);
  return { ...decision, task: { ...task, bill }, send: { ...send, bill: { ...send.bill, signed: bill.signed } } };
}

/** A slot is filled as soon as it is free, so a task that finds room has nobody ahead of it. */
async function joinQueue(unit: UnitOfWork, before: Task | null, decision: TaskDecision): Promise<TaskDecision> {
  const isQueued = before?.slot === "wanted" && before.peerId === decision.task.peerId;
  if (decision.task.slot !== "wanted" || isQueued) return decision;
  if (await hasRoom(unit, decision.task.peerId)) return takeSlot(decision);
  return { ...decision, notes: [...decision.notes, { name: "queued" }] };
}

/** Sends as many of a peer's queued tasks as it has room for. A fault is the queued task's, not that of the one that made room. */
export async function fillSlots(unit: UnitOfWork, peerId: string): Promise<void> {
  for (;;) {
    const next = await nextInQueue(unit.db, peerId);
    if (!next || !(await hasRoom(unit, peerId))) return;
    const message = await unit.attempt(async () => void (await advance(unit, next, takeSlot(unchanged(next)))));
    // If it cannot even be failed, it stays in the queue until its timer ends it.
    if (message && (await unit.attempt(() => failQueued(unit, next, message)))) return;
  }
}

async function failQueued(unit: UnitOfWork, task: Task, message: Problem): Promise<void> {
  const error = { code: "NOT_STARTED", message, retryable: false };
  const decision = decideAsRequester({ ...task, slot: "taken" }, { type: "undeliverable", error }, unit.nowMs);
  assert(!("refused" in decision), "a queued task has yet to end");
  await advance(unit, task, decision);
}

/** A bill can arrive before its result, so it is judged whenever both are in. */
async function judgeBill(unit: UnitOfWork, decision: TaskDecision): Promise<TaskDecision> {
  const { task } = decision;
  const { bill } = task;
  if (task.role !== "requester" || !hasEnded(task) || !isOpen(bill)) return decision;
  if (unit.nowMs >= closesAtMs(task)) return withBill(decision, voidBill(bill, problem("task_closed")));
  if (bill.status !== "pending" || bill.awaitsOwner) return decision;
  const peer = await findPeer(unit.db, "id", task.peerId);
  const review = {
    budgetMicros: task.budgetMicros,
    price: task.price,
    chain: task.chain,
    resultAccepted: task.status === "completed",
    isOwn: task.tariff !== undefined,
    // The trust level of a peer that sends no bills has had its say in the review of the result.
    confirm: (await unit.settings()).confirmBeforePaying || (!task.tariff && peer?.trustLevel !== "normal"),
    fundsMicros: await fundsFor(unit, task),
  };
  return withBill(decision, reviewBill(bill, review, unit.nowMs));
}

/** A peer that deduplicates gets a doubtful message again anyway. For any other, only the owner can choose. */
async function resendQuestion(unit: UnitOfWork, task: Task): Promise<Question | null> {
  if (isPolledByPeer(task) || (pollsPeer(task) && task.isCancelling)) return null;
  const latest = await latestOutgoing(unit.db, task.key);
  if (latest?.state !== "unknown" && latest?.state !== "failed") return null;
  if (latest.type === "accept" || !isWanted(latest, task) || unit.nowMs >= closesAtMs(task)) return null;
  // Where dispatches are retried, only one that no alarm watches over is left in doubt.
  const isUnwatched = task.status === "dispatched" && task.alarms.acknowledgeByMs === undefined;
  if (task.traits.answers === "callback" && !isUnwatched) return null;
  const peer = await findPeer(unit.db, "id", task.peerId);
  return peer && !supports(peer.traits, "deduplicates") ? { kind: "resend", about: latest.id } : null;
}

/** False spares a query. One that its requester polls is sent nothing, so it is asked about only for itself or its bill. */
function mayBeAsking(task: Task | null): boolean {
  return task === null ? false : !isPolledByPeer(task) || task.waitingFor === "owner" || task.bill !== null;
}

/** Opens and withdraws approvals, so that the open ones are exactly what the owner must decide. True if any is open. */
async function syncApprovals(unit: UnitOfWork, before: Task | null, task: Task): Promise<boolean> {
  const kind = task.role === "provider" ? "take" : isInReview(task) ? "review" : "send";
  const wanted = [
    task.waitingFor === "owner" ? ({ kind, about: "task" } as const) : null,
    billQuestion(task.bill, task.role),
    await resendQuestion(unit, task),
  ].filter((question) => question !== null);
  const isAmong = (list: Question[], { kind, about }: Question): boolean =>
    list.some((other) => other.kind === kind && other.about === about);
  const asked = mayBeAsking(before)
    ? (await listApprovals(unit.db, { taskKey: task.key })).filter(({ status }) => status === "open")
    : [];
  for (const approval of asked) {
    if (!isAmong(wanted, approval)) await closeApproval(unit.db, approval.id, "withdrawn", unit.nowMs);
  }
  for (const question of wanted.filter((each) => !isAmong(asked, each))) {
    const id = unit.newId();
    await openApproval(unit.db, { ...question, id, taskKey: task.key }, unit.nowMs);
    await record(unit, task, { name: "approval_needed", kind: question.kind, id });
  }
  return wanted.length > 0;
}

async function scheduleJobs(unit: UnitOfWork, before: Task | null, task: Task, asking: boolean): Promise<void> {
  const { nowMs } = unit;
  const setTimer = (atMs: number): Promise<void> => unit.putJob("timer", task.key, atMs, task.peerId);
  const hasTimer = before && !before.isDormant && !hasEnded(before) && nextAlarmMs(before) === nextAlarmMs(task);
  if (!hasEnded(task)) await (hasTimer || setTimer(nextAlarmMs(task)));
  else if (asking || isOpen(task.bill) || needsHold(task, nowMs)) await setTimer(closesAtMs(task));
  else await unit.cancelJob("timer", task.key);

  if (isFollowed(task, nowMs)) await unit.putJob("follow", task.key, nowMs, task.peerId);
  else if (before && isFollowed(before, nowMs)) await unit.cancelJob("follow", task.key);

  if (task.role !== "provider") return;
  // Any other requester has its acceptance in the response to its call.
  const needsAcceptance = task.traits.answers === "mailed";
  if (hasEnded(task) || task.waitingFor === "input") {
    await unit.cancelJob("run", task.key);
    if (needsAcceptance) await unit.cancelJob("acknowledge", task.key);
  } else if (task.waitingFor === null && (!before || before.waitingFor !== null || hasEnded(before))) {
    await unit.putJob("run", task.key, nowMs);
    unit.runnable.push(task.key);
    if (needsAcceptance && before?.waitingFor !== "input")
      await unit.putJob("acknowledge", task.key, nowMs + ACKNOWLEDGE_AFTER_MS);
  }
}
