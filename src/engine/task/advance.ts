// Commits a decision about a task with all its consequences. Holds, payments, approvals and timers are worked out
// here from the new state, so no handler can forget one.

import assert from "node:assert";
import { type Problem, problem } from "../../base/error.js";
import { SECOND_MS } from "../../base/time.js";
import { isOpen, reviewBill, voidBill } from "../../billing/bill.js";
import { balances, book, openHold, type TransferType } from "../../billing/ledger.js";
import { holdFor } from "../../billing/price.js";
import type { BillDecision, Micros } from "../../billing/types.js";
import { findPeer } from "../../peer/queries.js";
import { decideAsProvider, type ProviderEvent } from "../../task/provider.js";
import { nextInQueue, saveTask } from "../../task/queries.js";
import { decideAsRequester, type RequesterEvent, takeSlot } from "../../task/requester.js";
import { closesAtMs, hasEnded, isFollowed, isPolledHere, needsHold, nextAlarmMs } from "../../task/task.js";
import type { Refusal, Task, TaskDecision } from "../../task/types.js";
import type { Step } from "../engine.js";
import { offer } from "../outbound/offer.js";
import { enqueue } from "../outbound/outbox.js";
import { hasRoom } from "../outbound/route.js";
import { countFunds } from "../workflow/books.js";
import { syncApprovals } from "./ask-owner.js";
import { record } from "./record.js";

/** A task that is done sooner needs no acceptance, which saves a mail. */
const ACKNOWLEDGE_AFTER_MS = 5 * SECOND_MS;

export function unchanged(task: Task): TaskDecision {
  return { task, notes: [] };
}

/** Adds what the bill machine decided to what the task machine did. */
export function withBill(decision: TaskDecision, { bill, notes, send }: BillDecision): TaskDecision {
  return { task: { ...decision.task, bill }, notes: [...decision.notes, ...notes], send: send ?? decision.send };
}

/** Rings every alarm that was due at `atMs`, whether or not the task's timer has fired yet. */
export async function catchUp(step: Step, task: Task, atMs: number): Promise<Task> {
  if (atMs < nextAlarmMs(task)) return task;
  const decision = (task.role === "requester" ? decideAsRequester : decideAsProvider)(task, { type: "clock" }, atMs);
  return "refused" in decision ? task : catchUp(step, await advance(step, task, decision), atMs);
}

export async function applyAsRequester(step: Step, task: Task, event: RequesterEvent): Promise<Task | Refusal> {
  const decision = decideAsRequester(task, event, step.nowMs);
  return "refused" in decision ? decision : advance(step, task, decision);
}

export async function applyAsProvider(step: Step, stored: Task, event: ProviderEvent): Promise<Task | Refusal> {
  const task = await catchUp(step, stored, step.nowMs);
  const decision = decideAsProvider(task, event, step.nowMs);
  return "refused" in decision ? decision : advance(step, task, decision);
}

export async function advance(step: Step, before: Task | null, proposed: TaskDecision): Promise<Task> {
  const decision = await joinQueue(step, before, await judgeBill(step, proposed));
  const { send, notes } = decision;
  const updatedAtMs = notes.length > 0 ? step.nowMs : decision.task.updatedAtMs;
  const isAtWork = decision.task.status === "running" && decision.task.waitingFor === null;
  const task: Task = { ...decision.task, updatedAtMs, isDormant: false, ...(!isAtWork && { reservedTokens: 0 }) };
  await saveTask(step.db, task, before);
  for (const note of notes) await record(step, task, note);
  await moveFunds(step, before, task);
  if (send && isPolledHere(task)) await offer(step, task, send);
  else if (send) await enqueue(step, task.peerId, task, task.round > 1 ? { ...send, round: task.round } : send);
  const asking = await syncApprovals(step, task);
  await scheduleJobs(step, before, task, asking);
  if (task.step) step.stirred.set(task.key, { task, isAsking: asking });
  if (before?.slot === "taken" && task.slot !== "taken") await fillSlots(step, task.peerId);
  return task;
}

/** A slot is filled as soon as it is free, so a task that finds room has nobody ahead of it. */
async function joinQueue(step: Step, before: Task | null, decision: TaskDecision): Promise<TaskDecision> {
  if (decision.task.slot !== "wanted" || before?.slot === "wanted") return decision;
  if (await hasRoom(step, decision.task.peerId)) return takeSlot(decision);
  return { ...decision, notes: [...decision.notes, { name: "queued" }] };
}

/** Sends as many of a peer's queued tasks as it has room for. A fault is the queued task's, not that of the one that made room. */
export async function fillSlots(step: Step, peerId: string): Promise<void> {
  for (;;) {
    const next = await nextInQueue(step.db, peerId);
    if (!next || !(await hasRoom(step, peerId))) return;
    const message = await step.attempt(async () => void (await advance(step, next, takeSlot(unchanged(next)))));
    // If it cannot even be failed, it stays in the queue until its timer ends it.
    if (message && (await step.attempt(() => failQueued(step, next, message)))) return;
  }
}

async function failQueued(step: Step, task: Task, message: Problem): Promise<void> {
  const error = { code: "NOT_STARTED", message, retryable: false };
  const decision = decideAsRequester({ ...task, slot: "taken" }, { type: "undeliverable", error }, step.nowMs);
  assert(!("refused" in decision), "a queued task has yet to end");
  await advance(step, task, decision);
}

/** A bill can arrive before its result, so it is judged whenever both are in. */
async function judgeBill(step: Step, decision: TaskDecision): Promise<TaskDecision> {
  const { task } = decision;
  const { bill } = task;
  if (task.role !== "requester" || !hasEnded(task) || !isOpen(bill)) return decision;
  if (step.nowMs >= closesAtMs(task)) return withBill(decision, voidBill(bill, problem("task_closed")));
  if (bill.status !== "pending" || bill.awaitsOwner) return decision;
  const peer = await findPeer(step.db, "id", task.peerId);
  const review = {
    budgetMicros: task.budgetMicros,
    price: task.price,
    resultAccepted: task.status === "completed",
    confirm: (await step.settings()).confirmBeforePaying || peer?.trustLevel !== "normal",
    fundsMicros: (await balances(step.db)).availableMicros + ((await openHold(step.db, task.key)) ?? 0),
  };
  return withBill(decision, reviewBill(bill, review, step.nowMs));
}

async function moveFunds(step: Step, before: Task | null, task: Task): Promise<void> {
  const { taskId, peerId, peerName, bill } = task;
  const moved: Partial<Record<TransferType, Micros>> = {};
  const move = (type: TransferType, amountMicros: Micros): Promise<void> => {
    moved[type] = amountMicros;
    const memo = { taskId, peerId, peerName, description: task.brief.title, lines: bill?.lines };
    return book(step.db, { id: step.newId(), atMs: step.nowMs, type, amountMicros, taskKey: task.key, memo });
  };
  if (needsHold(task, step.nowMs)) {
    if (!before && task.budgetMicros !== null) await move("hold", holdFor(task.budgetMicros));
  } else if (task.role === "requester") {
    const heldMicros = await openHold(step.db, task.key);
    if (heldMicros !== null) await move("release", heldMicros);
  }
  if (bill && bill.paidMicros !== null && before?.bill?.status !== "approved") {
    await move(task.role === "requester" ? "spend" : "earn", bill.paidMicros);
  }
  const { hold = 0, release = 0, spend = 0 } = moved;
  if (task.step && hold + release + spend > 0) await countFunds(step, task.step.runId, hold - release, spend);
}

async function scheduleJobs(step: Step, before: Task | null, task: Task, asking: boolean): Promise<void> {
  const { nowMs } = step;
  const setTimer = (atMs: number): Promise<void> => step.putJob("timer", task.key, atMs, task.peerId);
  if (!hasEnded(task)) await setTimer(nextAlarmMs(task));
  else if (asking || isOpen(task.bill) || needsHold(task, nowMs)) await setTimer(closesAtMs(task));
  else await step.cancelJob("timer", task.key);

  if (isFollowed(task, nowMs)) await step.putJob("follow", task.key, nowMs, task.peerId);
  else if (before && isFollowed(before, nowMs)) await step.cancelJob("follow", task.key);

  if (task.role !== "provider") return;
  if (hasEnded(task) || task.waitingFor === "input") {
    await step.cancelJob("run", task.key);
    if (!task.traits.acknowledges) await step.cancelJob("acknowledge", task.key);
  } else if (task.waitingFor === null && (!before || before.waitingFor !== null || hasEnded(before))) {
    await step.putJob("run", task.key, nowMs);
    const isKnown = task.traits.acknowledges || before?.waitingFor === "input";
    if (!isKnown) await step.putJob("acknowledge", task.key, nowMs + ACKNOWLEDGE_AFTER_MS);
  }
}
