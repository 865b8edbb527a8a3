// The task machine on the requester's side. Pure: a task, an event and the time give what should happen.

import { type Problem, problem, type Wording } from "../base/error.js";
import type { JsonObject } from "../base/json/json.js";
import { SECOND_MS } from "../base/time.js";
import type { Note } from "../feed/types.js";
import { supports } from "../peer/traits.js";
import { takeProgress, withoutText } from "./progress.js";
import {
  awaitsOutcome,
  checkResult,
  doubtResult,
  hasEnded,
  isInReview,
  isRetryable,
  latestEndMs,
  MAX_QUESTIONS,
  mayRedo,
  newTask,
  nextAlarmMs,
  nextRound,
  pollsPeer,
  type TaskDecision,
  withAnswer,
} from "./task.js";
import type { Alarms, Quote, Refusal, Result, Status, Task, TaskError, Terms } from "./types.js";

/** An outcome from the provider. `attempt` is known only where it came as the response to a dispatch. */
type OutcomeEvent = { metadata?: JsonObject; attempt?: number } & (
  | { type: "result"; result: Result; review: boolean; flaw?: Problem | null }
  | { type: "failure"; error: TaskError }
);

export type RequesterEvent =
  | { type: "allowed" }
  | { type: "declined" }
  /** The owner ends the task. The provider is told, if it may have the request and would understand. */
  | { type: "cancel"; reason: Wording; tell: boolean }
  | { type: "redo"; reason: Wording; deadlineMs: number | null }
  /** `corrects` an answer that the provider has refused. */
  | { type: "answer"; text: string; corrects?: boolean }
  | { type: "sent"; channel: string; alarms?: Alarms }
  /** The dispatch came to nothing, by our own judgement: its call was lost, or was answered with something useless. */
  | { type: "undeliverable"; error: TaskError; wasAnswered?: boolean; mayHaveArrived?: boolean }
  | { type: "accept"; quote?: Quote }
  | { type: "question"; number: number; text: string }
  | { type: "progress"; number: number | null; text: string }
  | { type: "cancelled" }
  | { type: "reject"; reason: Wording }
  | OutcomeEvent
  | { type: "clock" };

/** The error of a task whose result the owner refused. Such a result is shown to nothing downstream. */
export const RESULT_DENIED = "RESULT_DENIED";

/** A result that waits for review, or was denied in it, is no part of its task's view. */
export function shownResult(task: Task): Task["result"] {
  return isInReview(task) || task.error?.code === RESULT_DENIED ? null : task.result;
}

const IDLE = { waitingFor: null, slot: null, alarms: {} } as const;

export function openAsRequester(terms: Terms, askOwner: boolean): TaskDecision {
  const task: Task = askOwner ? newTask(terms, "owner") : { ...newTask(terms, null), slot: "wanted" };
  const shortened: Note[] = terms.follows?.isShortened ? [{ name: "history_shortened" }] : [];
  return { task, notes: [{ name: "created" }, ...shortened] };
}

/** The provider has room for a queued task, so its request goes out. */
export function takeSlot({ task, notes }: TaskDecision): TaskDecision {
  const { budgetMicros, deadlineMs, price, priority, context, retry, follows, allowsSubtasks, chain } = task;
  const { description, title } = task.brief;
  const brief = follows?.text
    ? { ...task.brief, description: `${follows.text}\n\n${description || title}` }
    : task.brief;
  const links = { follows: follows?.toldId, allowsSubtasks, chain };
  return {
    task: { ...task, slot: "taken" },
    notes,
    send: { type: "request", brief, budgetMicros, deadlineMs, price, priority, context, retry, ...links },
  };
}

function end(task: Task, status: Status & Note["name"], error: TaskError, before: Note[] = []): TaskDecision {
  const note = { name: status, reason: error.message, code: error.code } as Note;
  return { task: { ...task, ...IDLE, status, error }, notes: [...before, note] };
}

/** One count covers dispatches that failed and work that failed. */
function retryOrFail(task: Task, error: TaskError, atMs: number, before: Note[]): TaskDecision {
  const { retry, attempt } = task;
  if (!retry || !isRetryable(error) || task.retries >= retry.maxRetries) return end(task, "failed", error, before);
  const retries = task.retries + 1;
  const pauseMs = retry.delayMs * retries;
  return {
    task: { ...task, ...IDLE, status: "pending", retries, alarms: { retryAtMs: atMs + pauseMs } },
    notes: [
      ...before,
      { name: "attempt_failed", reason: error.message, code: error.code, attempt },
      { name: "retry", code: error.code, retry: retries, seconds: pauseMs / SECOND_MS },
    ],
  };
}

function complete(task: Task, before: Note[]): TaskDecision {
  return { task: { ...task, ...IDLE, status: "completed" }, notes: [...before, { name: "result_ok" }] };
}

/** Unless the owner names a deadline, the new round has as long as the last one had. */
function redo(task: Task, reason: Wording, givenMs: number | null, atMs: number, before: Note[]): TaskDecision {
  const wantedMs = givenMs ?? atMs + task.deadlineMs - (task.redos.at(-1)?.atMs ?? task.createdAtMs);
  const deadlineMs = Math.min(wantedMs, latestEndMs(task) ?? wantedMs);
  const next = nextRound(task, { reason, atMs, result: null }, deadlineMs);
  return {
    task: { ...next.task, status: "dispatched", slot: "taken", alarms: {}, report: withoutText(task) },
    notes: [...before, { name: "result_rejected" }, ...next.notes],
    send: { type: "redo", reason, deadlineMs },
  };
}

function withCancel(ended: TaskDecision, reason: Wording): TaskDecision {
  return { ...ended, task: { ...ended.task, isCancelling: true }, send: { type: "cancel", reason } };
}

function cancel(task: Task, reason: Wording, tell: boolean): TaskDecision {
  const code = isInReview(task) ? RESULT_DENIED : "CANCELLED";
  const ended = end(task, "cancelled", { code, message: reason });
  return tell && supports(task.traits, "cancels") && !isInReview(task) ? withCancel(ended, reason) : ended;
}

function takeQuestion(task: Task, number: number, question: string): TaskDecision | Refusal {
  const lost = number - task.exchanges.length - 1;
  // A provider that is polled may have moved on without our answer, as when someone has signed in at its site.
  const mayAsk = task.waitingFor === null || (task.waitingFor === "input" && pollsPeer(task));
  if (lost < 0 || lost >= MAX_QUESTIONS || !mayAsk) return { refused: "repeat" };
  // A question that was lost, and that the provider then did without, keeps its number.
  const gap = Array.from({ length: lost }, () => ({ question: "", answer: null }));
  return {
    task: {
      ...task,
      status: "running",
      waitingFor: "input",
      exchanges: [...task.exchanges, ...gap, { question, answer: null }],
    },
    notes: [{ name: "question_received" }],
  };
}

function answer(task: Task, text: string, corrects: boolean): TaskDecision | Refusal {
  if (task.waitingFor !== "input" && !(corrects && awaitsOutcome(task))) return { refused: "no_question" };
  return {
    task: { ...withAnswer(task, text), report: withoutText(task) },
    notes: [{ name: "answered" }],
    send: { type: "answer", number: task.exchanges.length, text },
  };
}

function takeOutcome(stored: Task, event: OutcomeEvent, atMs: number): TaskDecision | Refusal {
  const task = { ...stored, metadata: event.metadata ?? null };
  // A quick provider's outcome overtakes its acknowledgement, or is the same response.
  const notes: Note[] = task.alarms.acknowledgeByMs === undefined ? [] : [{ name: "accepted" }];
  if (event.type === "failure") {
    const isCounted = task.status === "pending" || (event.attempt ?? task.attempt) < task.attempt;
    if (isCounted && isRetryable(event.error)) return { refused: "repeat" };
    // The response to one dispatch, such as that the provider is busy, may not speak for an earlier one.
    const isInDoubt = event.attempt === undefined ? undefined : task.isInDoubt;
    return retryOrFail({ ...task, isInDoubt }, event.error, atMs, notes);
  }
  const received: Task = { ...task, isInDoubt: undefined, result: { ...event.result, atMs } };
  notes.push({ name: "result_received" });
  const flaw = event.flaw ?? checkResult(task, event.result);
  if (flaw && mayRedo(task)) return redo(task, flaw, null, atMs, notes);
  if (flaw) {
    return end(received, "failed", { code: "INVALID_OUTPUT", message: flaw }, [...notes, { name: "result_rejected" }]);
  }
  const trouble = doubtResult(task, event.result);
  if (trouble) notes.push({ name: "output_differs", trouble });
  if (!task.review && !event.review) return complete(received, notes);
  return { task: { ...received, ...IDLE, status: "running", waitingFor: "owner" }, notes };
}

/** The earliest alarm rings. Our own timeout is final. */
function wake(task: Task, atMs: number): TaskDecision {
  const timeOut = (message: Wording): TaskDecision => end(task, "timeout", { code: "TIMEOUT", message });
  if (isInReview(task)) return end(task, "timeout", { code: RESULT_DENIED, message: problem("task_closed") });
  const dueMs = nextAlarmMs(task);
  if (dueMs === task.deadlineMs) {
    const reason = problem("deadline_passed");
    // A provider that is polled need not know of our deadline, and would work on.
    return task.remoteId === null ? timeOut(reason) : withCancel(timeOut(reason), reason);
  }
  if (dueMs === task.alarms.answerByMs) return timeOut(problem("sla_passed"));
  if (dueMs === task.alarms.retryAtMs) return { task: { ...task, slot: "wanted", alarms: {} }, notes: [] };
  return retryOrFail({ ...task, isInDoubt: true }, { code: "TIMEOUT", message: problem("not_acknowledged") }, atMs, []);
}

function takeOwnersDecision(task: Task, allowed: boolean): TaskDecision | Refusal {
  if (task.waitingFor !== "owner") return { refused: "task_not_ready" };
  const notes: Note[] = [{ name: "owner_confirmed" }];
  const message = problem("owner_declined");
  if (isInReview(task)) return allowed ? complete(task, notes) : end(task, "failed", { code: RESULT_DENIED, message });
  if (!allowed) return end(task, "cancelled", { code: "CANCELLED", message });
  return { task: { ...task, waitingFor: null, slot: "wanted" }, notes };
}

function markSent(task: Task, channel: string, alarms: Alarms): TaskDecision | Refusal {
  // A dispatch that moves to the fallback channel gets that channel's alarms, and is still one attempt.
  const fallsBack = task.status === "dispatched" && task.retry !== null;
  if (task.status !== "pending" && !fallsBack) return { refused: "repeat" };
  const attempt = fallsBack ? task.attempt : task.attempt + 1;
  return { task: { ...task, status: "dispatched", attempt, alarms }, notes: [{ name: "sent", channel, attempt }] };
}

function accept(task: Task, quote: Quote | undefined): TaskDecision {
  const { acknowledgeByMs: _met, ...alarms } = task.alarms;
  const quoted: Note[] = quote?.amount == null ? [] : [{ name: "quoted", amount: quote.amount }];
  return {
    task: { ...task, status: "running", alarms, quote: quote ?? task.quote },
    notes: [{ name: "accepted" }, ...quoted],
  };
}

function substanceOf({ content, files }: Result): string {
  return content || files.map(({ sha256 }) => sha256).join();
}

/** Whether `event` only says again how the task ended. */
function repeatsOutcome(task: Task, event: RequesterEvent): boolean {
  if (event.type === "result") return task.result !== null && substanceOf(task.result) === substanceOf(event.result);
  return (
    (event.type === "reject" && task.status === "rejected") || (event.type === "failure" && task.status === "failed")
  );
}

export function decideAsRequester(task: Task, event: RequesterEvent, atMs: number): TaskDecision | Refusal {
  if (!hasEnded(task)) {
    if (event.type === "clock") return wake(task, atMs);
    if (event.type === "allowed" || event.type === "declined")
      return takeOwnersDecision(task, event.type === "allowed");
    if (event.type === "cancel") return cancel(task, event.reason, event.tell);
    if (event.type === "answer") return answer(task, event.text, event.corrects === true);
    if (event.type === "redo") {
      if (!isInReview(task)) return { refused: "task_not_ready" };
      return mayRedo(task) ? redo(task, event.reason, event.deadlineMs, atMs, []) : { refused: "redo_not_possible" };
    }
  }
  if (task.isCancelling && ["cancelled", "reject", "failure", "result"].includes(event.type)) {
    const name = event.type === "cancelled" ? "cancel_confirmed" : "late_outcome";
    return { task: { ...task, isCancelling: false }, notes: [{ name }] };
  }
  if (event.type === "cancelled") return { refused: "repeat" };
  if (!awaitsOutcome(task)) return { refused: repeatsOutcome(task, event) ? "repeat" : "task_ended" };

  const isOurs = event.type === "sent" || event.type === "undeliverable";
  if (isOurs ? task.slot !== "taken" : task.attempt === 0) return { refused: "task_not_ready" };
  switch (event.type) {
    case "sent":
      return markSent(task, event.channel, event.alarms ?? {});
    case "undeliverable":
      // A provider that has acknowledged the task may still call back, whatever became of the connection.
      if (task.status === "running" && !event.wasAnswered) return { refused: "repeat" };
      return retryOrFail(
        event.mayHaveArrived || task.status === "running" ? { ...task, isInDoubt: true } : task,
        event.error,
        atMs,
        [],
      );
    case "accept": {
      if (task.status === "dispatched") return accept(task, event.quote);
      if (!event.quote || task.quote || !task.report) return { refused: "repeat" };
      const late = accept(task, event.quote);
      return { ...late, notes: late.notes.slice(1) };
    }
    case "progress": {
      // A report shows that the provider has the task, and may overtake its acceptance.
      const accepted = task.status === "dispatched" ? accept(task, undefined) : { task, notes: [] };
      const taken = takeProgress(accepted.task, event.text, event.number);
      return "refused" in taken ? taken : { ...taken, notes: [...accepted.notes, ...taken.notes] };
    }
    case "question":
      return takeQuestion(task, event.number, event.text);
    case "reject":
      return end(task, "rejected", { code: "REJECTED", message: event.reason });
    case "failure":
    case "result":
      return takeOutcome(task, event, atMs);
    default:
      return { refused: "task_ended" };
  }
}
