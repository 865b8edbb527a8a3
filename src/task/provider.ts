// The task machine on the provider's side. Pure: a task, an event and the time give what should happen.

import { type Problem, problem, type Wording } from "../base/error.js";
import type { Bill, Usage } from "../billing/types.js";
import type { Note } from "../feed/types.js";
import { hasEnded, isRetryable, newTask } from "./task.js";
import type { Refusal, Result, Task, TaskDecision, TaskError, Terms } from "./types.js";

/** A runner that dies with the node is started again twice. */
const MAX_ATTEMPTS = 3;

export type ProviderEvent =
  | { type: "allowed" }
  | { type: "started" }
  /** The result is not ready after a few seconds, so the requester should hear that we have the task. */
  | { type: "slow" }
  | { type: "finished"; result: Result; usage: Usage; bill: Bill | null }
  | { type: "failed"; error: TaskError; cause?: Problem }
  | { type: "rejected"; reason: Wording }
  /** The requester has sent its request again. */
  | { type: "requested" }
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
  if (!traits.retries || status !== "failed" || !error || !isRetryable(error)) return { refused: "repeat" };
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
    task: { ...task, status: "completed", result: { ...result, atMs }, bill },
    notes: [{ name: "completed" }, ...billed],
    send: { type: "result", result, effort, bill: bill && { number: bill.number, lines: bill.lines } },
  };
}

export function decideAsProvider(task: Task, event: ProviderEvent, atMs: number): TaskDecision | Refusal {
  if (event.type === "requested") return takeRetry(task);
  if (hasEnded(task)) return { refused: "task_ended" };
  if (event.type === "clock")
    return giveUp(task, "timeout", { code: "TIMEOUT", message: problem("deadline_passed"), retryable: false });
  if (event.type === "rejected") {
    const { reason } = event;
    return {
      task: { ...task, status: "rejected", waitingFor: null, error: { code: "REJECTED", message: reason } },
      notes: [{ name: "rejected", reason, code: "REJECTED" }],
      send: { type: "reject", reason },
    };
  }
  if ((event.type === "allowed") !== (task.waitingFor === "owner")) return { refused: "task_not_ready" };

  switch (event.type) {
    case "allowed":
      return { task: { ...task, waitingFor: null }, notes: [{ name: "owner_confirmed" }] };
    case "slow":
      return { task, notes: [{ name: "accepted" }], send: { type: "accept" } };
    case "started": {
      if (task.attempt >= MAX_ATTEMPTS + task.retries) {
        return giveUp(task, "failed", { code: "INTERNAL_ERROR", message: problem("runner_interrupted") });
      }
      const attempt = task.attempt + 1;
      return {
        task: { ...task, status: "running", attempt, startedAtMs: atMs },
        notes: [{ name: "in_progress", attempt }],
      };
    }
    case "failed":
      return giveUp(task, "failed", event.error, event.cause);
    case "finished":
      return finish(task, event, atMs);
  }
}
