// The task machine on the provider's side. Pure: a task, an event and the time give what should happen.

import { type Problem, problem, type Wording } from "../base/error.js";
import type { Bill } from "../billing/types.js";
import type { Note } from "../feed/types.js";
import { hasEnded, newTask } from "./task.js";
import type { Refusal, Result, Task, TaskDecision, TaskError, Terms } from "./types.js";

/** A runner that dies with the node is started again twice. */
const MAX_ATTEMPTS = 3;

export type ProviderEvent =
  | { type: "allowed" }
  | { type: "started" }
  /** The result is not ready after a few seconds, so the requester should hear that we have the task. */
  | { type: "slow" }
  | { type: "finished"; result: Result; bill: Bill }
  | { type: "failed"; error: TaskError; cause?: Problem }
  | { type: "rejected"; reason: Wording }
  | { type: "deadline" };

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

export function decideAsProvider(task: Task, event: ProviderEvent, atMs: number): TaskDecision | Refusal {
  if (hasEnded(task)) return { refused: "task_ended" };
  if (event.type === "deadline")
    return giveUp(task, "timeout", { code: "TIMEOUT", message: problem("deadline_passed") });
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
      if (task.attempt >= MAX_ATTEMPTS) {
        return giveUp(task, "failed", { code: "INTERNAL_ERROR", message: problem("runner_interrupted") });
      }
      const attempt = task.attempt + 1;
      return { task: { ...task, status: "running", attempt }, notes: [{ name: "in_progress", attempt }] };
    }
    case "failed":
      return giveUp(task, "failed", event.error, event.cause);
    case "finished": {
      const { result, bill } = event;
      return {
        task: { ...task, status: "completed", result: { ...result, atMs }, bill },
        notes: [
          { name: "completed" },
          { name: "bill_issued", amount: bill.lines.totalAmount ?? "?", tokens: bill.lines.tokenCount ?? "?" },
        ],
        send: { type: "result", result, bill: { number: bill.number, lines: bill.lines } },
      };
    }
  }
}
