// What holds for a task in either role: its states and its clock.

import { excerpt, type Problem, problem } from "../base/error.js";
import { type Json, tryParseJson } from "../base/json/json.js";
import { isJsonSchema, mismatchOf } from "../base/schema/capability.js";
import { DAY_MS, SECOND_MS } from "../base/time.js";
import type { Note } from "../feed/types.js";
import type { Message } from "../message/types.js";
import { supports } from "../peer/traits.js";
import type {
  Format,
  Priority,
  Redo,
  Result,
  RetryPolicy,
  Status,
  Task,
  TaskContext,
  TaskError,
  Terms,
} from "./types.js";

export const FORMATS = ["text", "json", "markdown"] as const satisfies Format[];
/** The most urgent first. */
export const PRIORITIES = ["urgent", "high", "normal", "low"] as const satisfies Priority[];
export const OPEN_STATUSES = ["pending", "dispatched", "running"] as const satisfies Status[];
export const STATUSES = [
  ...OPEN_STATUSES,
  "completed",
  "failed",
  "timeout",
  "rejected",
  "cancelled",
] as const satisfies Status[];

/** The form of an error code that a runner or a peer gives, and the length to which its remarks are cut. */
export const ERROR_CODE = /^[A-Z][A-Z0-9_]{0,63}$/;
export const MAX_REMARK_LENGTH = 2000;
/** Of a question, and of its answer. */
export const MAX_EXCHANGE_LENGTH = 20_000;

const RETRYABLE_CODES = new Set(["CAPABILITY_UNAVAILABLE", "RATE_LIMITED", "TIMEOUT", "INTERNAL_ERROR"]);

export const NO_CONTEXT: TaskContext = { parentTaskId: null, relatedTasks: [], customerId: null };
export const DEFAULT_RETRY: RetryPolicy = { maxRetries: 2, delayMs: 30 * SECOND_MS };
export const DEFAULT_DURATION_MS = DAY_MS;
/** The first, and two redos. */
export const MAX_ROUNDS = 3;
export const MAX_QUESTIONS = 5;
/** The most tasks of a conversation that a runner is given, or that are shown together. */
export const MAX_THREAD_LENGTH = 100;
const SETTLING_MS = 7 * DAY_MS;
const GRACE_MS = DAY_MS;

/** What a rule decides: the new state, what to record, and what to tell the peer. */
export interface TaskDecision {
  task: Task;
  notes: Note[];
  send?: Message;
}

export function newTask(terms: Terms, waitingFor: Task["waitingFor"]): Task {
  return {
    status: "pending",
    waitingFor,
    updatedAtMs: terms.createdAtMs,
    attempt: 0,
    retries: 0,
    slot: null,
    alarms: {},
    startedAtMs: null,
    reservedTokens: 0,
    round: 1,
    redos: [],
    exchanges: [],
    quote: null,
    isCancelling: false,
    isDormant: false,
    result: null,
    error: null,
    metadata: null,
    bill: null,
    remoteId: null,
    threadId: terms.follows?.threadId ?? null,
    ...terms,
  };
}

export function withAnswer(task: Task, answer: string): Task {
  const exchanges = task.exchanges.map((each, index) =>
    index === task.exchanges.length - 1 ? { ...each, answer } : each,
  );
  return { ...task, exchanges, waitingFor: null };
}

/** Null if its provider has no message for a redo. */
export function redoesLeft({ traits, round }: Task): number | null {
  return supports(traits, "redoes") ? MAX_ROUNDS - round : null;
}

export function mayRedo(task: Task): boolean {
  return (redoesLeft(task) ?? 0) > 0;
}

/** When its run, or the task that it was hired for, must have its result. */
export function latestEndMs({ step, subtaskOf }: Task): number | null {
  return (step ?? subtaskOf)?.latestMs ?? null;
}

/** The next round begins with no result and no bill: the last one's is void. */
export function nextRound(task: Task, redo: Redo, deadlineMs: number): TaskDecision {
  const round = task.round + 1;
  const voided: Note[] = task.bill ? [{ name: "bill_void", reason: problem("round_over") }] : [];
  return {
    task: {
      ...task,
      round,
      redos: [...task.redos, redo],
      deadlineMs,
      result: null,
      bill: null,
      waitingFor: null,
      spent: undefined,
    },
    notes: [...voided, { name: "redo", round, reason: redo.reason }],
  };
}

export function hasEnded(task: Pick<Task, "status">): boolean {
  return !OPEN_STATUSES.some((status) => status === task.status);
}

/** An incoming task that was never let in. No runner or agent may read it. */
export function isKeptOut(task: Pick<Task, "role" | "status" | "waitingFor" | "attempt">): boolean {
  const { role, status, waitingFor, attempt } = task;
  return role === "provider" && attempt === 0 && status !== "completed" && (waitingFor === "owner" || hasEnded(task));
}

export function isAtWork({ status, waitingFor }: Task): boolean {
  return status === "running" && waitingFor === null;
}

/** It has subtasks, and has yet to end. */
export function isHiring(task: Task): boolean {
  return Boolean(task.subtaskCount) && !hasEnded(task);
}

/** Its result is in, and waits for the owner. */
export function isInReview(task: Task): boolean {
  return task.result !== null && !hasEnded(task);
}

/** The provider still owes an outcome. */
export function awaitsOutcome(task: Task): boolean {
  return task.result === null && !hasEnded(task);
}

/** The ends that count against a provider. */
export const FAILED_STATUSES: readonly Status[] = ["failed", "timeout", "rejected"];

/** Which of our customers the task is for. A requester's customers are not ours. */
export function customerOf({ role, context }: Terms): string | null {
  return role === "requester" ? context.customerId : null;
}

/** Its provider, as a reader of our records. */
export function atWorkOn(task: Terms): { peerId: string; customerId: string | null; isOnTrial?: boolean } {
  return { peerId: task.peerId, customerId: customerOf(task), isOnTrial: task.isTrial };
}

export function isRetryable({ code, retryable }: TaskError): boolean {
  return retryable ?? RETRYABLE_CODES.has(code);
}

/** When time alone next changes a task that has not ended. A result that came in time outlasts the deadline. */
export function nextAlarmMs(task: Task): number {
  return isInReview(task) ? closesAtMs(task) : Math.min(task.deadlineMs, ...Object.values(task.alarms));
}

/** When the task's messages stop being sent and believed. */
export function expiresAtMs(task: Task): number {
  return task.deadlineMs + SETTLING_MS + GRACE_MS;
}

/** The deadline that an expiry stands for. */
export function deadlineOfExpiry(expiryMs: number): number {
  return expiryMs - SETTLING_MS - GRACE_MS;
}

/**
 * When an unpaid bill becomes void. The provider waits a day longer than the requester:
 * otherwise a payment made in the last minutes would arrive too late, and leave the two ledgers apart.
 */
export function closesAtMs(task: Task): number {
  return task.role === "requester" ? task.deadlineMs + SETTLING_MS : expiresAtMs(task);
}

/** We are its provider, and its requester looks it up here. */
export function isPolledByPeer({ role, traits }: Terms): boolean {
  return role === "provider" && traits.answers === "polled";
}

/** We are its requester, and look it up at its provider. */
export function pollsPeer({ role, traits }: Terms): boolean {
  return role === "requester" && traits.answers === "polled";
}

/** Whether a provider that is polled may still have news of it. */
export function isFollowed(task: Task, nowMs: number): boolean {
  if (!pollsPeer(task)) return false;
  // Our request may have arrived though its response did not.
  if (task.remoteId === null) return task.status === "dispatched";
  if (awaitsOutcome(task) || (task.isCancelling && nowMs < task.deadlineMs)) return true;
  return task.bill?.status === "disputed" && !task.tariff && nowMs < closesAtMs(task);
}

/** Funds stay held while the task runs, and while an accepted result may still be paid for. */
export function needsHold(task: Task, nowMs: number): boolean {
  if (task.role === "provider" || !(task.tariff || supports(task.traits, "bills")) || task.record) return false;
  if (!hasEnded(task)) return true;
  const decided = task.bill?.status === "approved" || task.bill?.status === "void";
  return task.status === "completed" && !decided && nowMs < closesAtMs(task);
}

const MAX_TITLE_LENGTH = 80;

/** The first line of `text`, short enough for a list. */
export function titleOf(text: string): string {
  return excerpt(text.trim().split(/[\r\n]/, 1)[0] ?? "", MAX_TITLE_LENGTH);
}

/** The value of a JSON result, or undefined. Models put a code fence around JSON however they are asked not to. */
export function outputOf({ content, data }: Pick<Result, "content" | "data">): Json | undefined {
  if (data !== undefined) return data;
  const text = content.trim();
  const fenced = text.startsWith("```") && text.endsWith("```");
  return tryParseJson(fenced ? text.slice(text.indexOf("\n") + 1, -3) : text);
}

type Promised = Pick<Terms, "brief" | "outputSchema">;

/** Why a result is not what was asked for, or null. A capability binds its provider only by a JSON Schema. */
export function checkResult(
  { brief, outputSchema }: Promised,
  result: Pick<Result, "content" | "data">,
): Problem | null {
  const isBound = brief.capability === null ? brief.outputFormat === "json" : isJsonSchema(outputSchema);
  if (!isBound) return null;
  const output = outputOf(result);
  return output === undefined ? problem("result_not_json") : mismatchOf(outputSchema, output, "output");
}

/** Where a result departs from a schema in prose, which is worth a warning and no more. */
export function doubtResult({ outputSchema }: Promised, result: Result): Problem | null {
  if (outputSchema === null || isJsonSchema(outputSchema)) return null;
  return mismatchOf(outputSchema, outputOf(result) ?? null, "output");
}
