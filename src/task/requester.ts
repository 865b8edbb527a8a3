// The task machine on the requester's side. Pure: a task, an event and the time give what should happen.

import { type Problem, problem, type Wording } from "../base/error.js";
import type { Note } from "../feed/types.js";
import type { Message } from "../message/types.js";
import { checkResult } from "./result.js";
import { hasEnded, newTask } from "./task.js";
import type { Refusal, Result, Status, Task, TaskDecision, TaskError, Terms } from "./types.js";

export type RequesterEvent =
  | { type: "allowed" }
  | { type: "declined" }
  | { type: "sent"; channel: string }
  | { type: "undeliverable"; reason: Problem }
  | { type: "accept" }
  | { type: "reject"; reason: Wording }
  | { type: "result"; result: Result }
  | { type: "failure"; error: TaskError }
  | { type: "deadline" };

function request({ brief, budgetMicros, deadlineMs }: Terms): Message {
  return { type: "request", brief, budgetMicros, deadlineMs };
}

export function openAsRequester(terms: Terms, askOwner: boolean): TaskDecision {
  const notes: Note[] = [{ name: "created" }];
  return askOwner
    ? { task: newTask(terms, "owner"), notes }
    : { task: newTask(terms, null), notes, send: request(terms) };
}

function end(task: Task, status: Status & Note["name"], error: TaskError, before: Note[] = []): TaskDecision {
  const note = { name: status, reason: error.message, code: error.code } as Note;
  return { task: { ...task, status, error, waitingFor: null }, notes: [...before, note] };
}

function takeResult(task: Task, result: Result, atMs: number): TaskDecision {
  const received: Task = { ...task, result: { ...result, atMs } };
  const broken = checkResult(task.brief, result);
  if (broken) return end(received, "failed", broken, [{ name: "result_received" }, { name: "result_rejected" }]);
  return { task: { ...received, status: "completed" }, notes: [{ name: "result_received" }, { name: "result_ok" }] };
}

/** Whether `event` only says again how the task ended. */
function repeatsOutcome(task: Task, event: RequesterEvent): boolean {
  if (event.type === "result") return task.result?.content === event.result.content;
  return (
    (event.type === "reject" && task.status === "rejected") || (event.type === "failure" && task.status === "failed")
  );
}

export function decideAsRequester(task: Task, event: RequesterEvent, atMs: number): TaskDecision | Refusal {
  if (hasEnded(task)) return { refused: repeatsOutcome(task, event) ? "repeat" : "task_ended" };
  if (event.type === "deadline") return end(task, "timeout", { code: "TIMEOUT", message: problem("deadline_passed") });
  if (event.type === "declined")
    return end(task, "cancelled", { code: "CANCELLED", message: problem("owner_declined") });
  if ((event.type === "allowed") !== (task.waitingFor === "owner")) return { refused: "task_not_ready" };

  switch (event.type) {
    case "allowed":
      return { task: { ...task, waitingFor: null }, notes: [{ name: "owner_confirmed" }], send: request(task) };
    case "sent":
      if (task.status !== "pending") return { refused: "repeat" };
      return { task: { ...task, status: "dispatched" }, notes: [{ name: "sent", channel: event.channel }] };
    case "undeliverable":
      if (task.status !== "pending") return { refused: "task_not_ready" };
      return end(task, "failed", { code: "DELIVERY_FAILED", message: event.reason });
    case "accept":
      if (task.status === "running") return { refused: "repeat" };
      return { task: { ...task, status: "running" }, notes: [{ name: "accepted" }] };
    case "reject":
      return end(task, "rejected", { code: "REJECTED", message: event.reason });
    case "failure":
      return end(task, "failed", event.error);
    case "result":
      return takeResult(task, event.result, atMs);
  }
}
