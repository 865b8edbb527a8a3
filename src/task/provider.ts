// The task machine on the provider's side. Pure: a task, an event and the time give what should happen.

import { type Problem, problem, type Wording } from "../base/error.js";
import type { Bill, Usage } from "../billing/types.js";
import type { Note } from "../feed/types.js";
import { supports } from "../peer/traits.js";
import { takeProgress, withoutText } from "./progress.js";
import {
  hasEnded,
  isRetryable,
  MAX_QUESTIONS,
  MAX_ROUNDS,
  newTask,
  nextRound,
  type TaskDecision,
  withAnswer,
} from "./task.js";
import type { Quote, Refusal, Result, Task, TaskError, Terms } from "./types.js";

/** A runner that dies with the node is started again twice. */
const MAX_ATTEMPTS = 3;
/** One that has hired may wait for days, while its node is stopped and started for other reasons. */
const MAX_ATTEMPTS_WITH_SUBTASKS = 20;

export type ProviderEvent =
  | { type: "allowed" }
  | { type: "started"; reservedTokens: number }
  /** The result is not ready after a few seconds, so the requester should hear that we have the task. */
  | { type: "slow"; quote?: Quote }
  | { type: "progress"; text: string }
  | { type: "asked"; text: string; spent?: Usage }
  | { type: "finished"; result: Result; usage: Usage; bill: Bill | null }
  | { type: "failed"; error: TaskError; cause?: Problem }
  | { type: "rejected"; reason: Wording; cause?: Problem }
  /** The requester has sent its request again. */
  | { type: "requested" }
  | { type: "answer"; number: number; text: string }
  | { type: "cancel"; reason: Wording; round?: number }
  | { type: "redo"; reason: Wording; deadlineMs: number; round?: number }
  | { type: "clock" };

export function openAsProvider(terms: Terms, askOwner: boolean): TaskDecision {
  return { task: newTask(terms, askOwner ? "owner" : null), notes: [{ name: "received" }] };
}

function giveUp(task: Task, status: "failed" | "timeout", error: TaskError, cause?: Problem): TaskDecision {
  const note: Note = { name: status, reason: cause ?? error.message, code: error.code };
  return {
    task: { ...task, status, error, waitingFor: null },
    notes: [note],
    send: { type: "failure", error, bill: null },
  };
}

/** A request that comes again is a retry only after a failure of ours that invited one. */
function takeRetry(task: Task): TaskDecision | Refusal {
  const { traits, status, error, retries } = task;
  const isInvited = status === "failed" && error && isRetryable(error);
  if (traits.answers !== "callback" || !isInvited) return { refused: "repeat" };
  return { task: { ...task, status: "pending", error: null, retries: retries + 1 }, notes: [{ name: "received" }] };
}

function finish(
  task: Task,
  { result, usage, bill }: Extract<ProviderEvent, { bill: unknown }>,
  atMs: number,
): TaskDecision {
  const billed: Note[] = bill
    ? [{ name: "bill_issued", amount: bill.lines.totalAmount ?? "?", tokens: bill.lines.tokenCount ?? "?" }]
    : [];
  const effort = { ...usage, durationMs: atMs - (task.startedAtMs ?? task.createdAtMs) };
  return {
    task: { ...task, status: "completed", waitingFor: null, result: { ...result, atMs }, bill },
    notes: [{ name: "completed" }, ...billed],
    send: {
      type: "result",
      result,
      effort,
      bill: bill && { number: bill.number, lines: bill.lines, signed: bill.signed },
    },
  };
}

function reject(task: Task, reason: Wording, cause?: Problem): TaskDecision {
  return {
    task: { ...task, status: "rejected", waitingFor: null, error: { code: "REJECTED", message: reason } },
    notes: [{ name: "rejected", reason: cause ?? reason, code: "REJECTED" }],
    send: { type: "reject", reason },
  };
}

function takeRedo(task: Task, event: Extract<ProviderEvent, { type: "redo" }>, atMs: number): TaskDecision | Refusal {
  const { reason, deadlineMs, round = 1 } = event;
  if (round <= task.round) return { refused: "repeat" };
  const isUnpaid =
    task.status === "completed" && task.bill?.status !== "approved" && task.bodiesDroppedAtMs === undefined;
  // Asking shows that the requester knows redos, though we may have taken its task before we had its card.
  if (round > task.round + 1 || !isUnpaid || round > MAX_ROUNDS) return { refused: "redo_not_possible" };
  const next = nextRound(task, { reason, atMs, result: task.result?.content ?? null }, deadlineMs);
  return { ...next, task: { ...next.task, status: "pending" } };
}

/** An outcome that is on its way answers a cancel too, unless it is of a round that the requester has sent back. */
function takeCancel(stored: Task, reason: Wording, round: number, atMs: number): TaskDecision | Refusal {
  const overtookRedo = round > stored.round && stored.status === "completed" && stored.bill?.status !== "approved";
  if (hasEnded(stored) && !overtookRedo) return { refused: "repeat" };
  const { task, notes } = overtookRedo
    ? nextRound(stored, { reason, atMs, result: null }, stored.deadlineMs)
    : { task: stored, notes: [] };
  return {
    task: { ...task, status: "cancelled", waitingFor: null, error: { code: "CANCELLED", message: reason } },
    notes: [...notes, { name: "cancelled", reason, code: "CANCELLED" }],
    ...(supports(task.traits, "cancels") && { send: { type: "cancelled" } }),
  };
}

/** A requester that cannot be asked gets the question as the reason why its task was not done. */
function ask(task: Task, question: string): TaskDecision | Refusal {
  if (task.waitingFor !== null) return { refused: "task_not_ready" };
  if (!supports(task.traits, "questions") || task.exchanges.length >= MAX_QUESTIONS) return reject(task, question);
  const exchanges = [...task.exchanges, { question, answer: null }];
  return {
    task: { ...task, status: "running", waitingFor: "input", exchanges },
    notes: [{ name: "question_asked" }],
    send: { type: "question", number: exchanges.length, text: question },
  };
}

function takeAnswer(task: Task, number: number, text: string): TaskDecision | Refusal {
  if (task.waitingFor !== "input" || number !== task.exchanges.length) return { refused: "repeat" };
  return { task: { ...withAnswer(task, text), status: "pending" }, notes: [{ name: "answered" }] };
}

export function decideAsProvider(task: Task, event: ProviderEvent, atMs: number): TaskDecision | Refusal {
  if (event.type === "requested") return takeRetry(task);
  if (event.type === "redo") return takeRedo(task, event, atMs);
  if (event.type === "cancel") return takeCancel(task, event.reason, event.round ?? 1, atMs);
  if (event.type === "answer") return takeAnswer(task, event.number, event.text);
  if (hasEnded(task)) return { refused: "task_ended" };
  if (event.type === "clock")
    return giveUp(task, "timeout", { code: "TIMEOUT", message: problem("deadline_passed"), retryable: false });
  if (event.type === "rejected") return reject(task, event.reason, event.cause);
  if ((event.type === "allowed") !== (task.waitingFor === "owner")) return { refused: "task_not_ready" };

  switch (event.type) {
    case "allowed":
      return { task: { ...task, waitingFor: null }, notes: [{ name: "owner_confirmed" }] };
    case "slow":
      // Only the latest message is repeated, and that must stay the question.
      if (task.waitingFor === "input") return { refused: "task_not_ready" };
      // Its job runs again if the node dies just after this commit.
      if (task.quote && !supports(task.traits, "deduplicates")) return { refused: "repeat" };
      return {
        task: { ...task, quote: event.quote ?? null },
        notes: [{ name: "accepted" }],
        send: { type: "accept", quote: event.quote },
      };
    case "progress":
      return takeProgress(task, event.text, null);
    case "asked":
      return ask({ ...task, spent: event.spent ?? task.spent }, event.text);
    case "started": {
      if (task.waitingFor === "input") return { refused: "task_not_ready" };
      const most = task.subtaskCount ? MAX_ATTEMPTS_WITH_SUBTASKS : MAX_ATTEMPTS;
      if (task.attempt >= most + task.retries + task.exchanges.length + task.redos.length) {
        return giveUp(task, "failed", { code: "INTERNAL_ERROR", message: problem("runner_interrupted") });
      }
      const attempt = task.attempt + 1;
      return {
        task: {
          ...task,
          status: "running",
          attempt,
          report: withoutText(task),
          startedAtMs: atMs,
          reservedTokens: event.reservedTokens,
        },
        notes: [{ name: "in_progress", attempt }],
      };
    }
    case "failed":
      return giveUp(task, "failed", event.error, event.cause);
    case "finished":
      return finish(task, event, atMs);
  }
}
