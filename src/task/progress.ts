// What a provider says of its work while it is at it. A report binds nobody, and one that is lost is not repeated.

import { excerpt } from "../base/error.js";
import { supports } from "../peer/traits.js";
import { isAtWork, type TaskDecision } from "./task.js";
import type { Refusal, Task } from "./types.js";

const MAX_PROGRESS_LENGTH = 200;
/** So many are events in the task's timeline. */
const MAX_REPORTS = 1000;

/** The latest report, while it still describes the task. */
export function progressOf(task: Task): string | null {
  return (isAtWork(task) && task.report?.text) || null;
}

/** Whether its requester would take the latest report as a message, and has not collected it. */
export function hasUntoldProgress(task: Task): boolean {
  const isUntold = task.role === "provider" && task.report?.isTold !== true && progressOf(task) !== null;
  return isUntold && supports(task.traits, "progress");
}

/** For work that starts afresh, of which the last report says nothing. The count goes on. */
export function withoutText({ report }: Task): Task["report"] {
  return report && { ...report, text: "" };
}

export function inFewWords(text: string): string {
  return excerpt(
    text
      .slice(0, 10 * MAX_PROGRESS_LENGTH)
      .replace(/\s+/g, " ")
      .trim(),
    MAX_PROGRESS_LENGTH,
  );
}

/** `number` is the provider's own count of its reports, where they may overtake each other. */
export function takeProgress(task: Task, given: string, number: number | null): TaskDecision | Refusal {
  const [text, last] = [inFewWords(given), task.report?.number ?? 0];
  if (!isAtWork(task)) return { refused: "task_not_ready" };
  const report = { number: number ?? last + 1, text };
  if (!text || text === task.report?.text || report.number <= last) return { refused: "repeat" };
  return { task: { ...task, report }, notes: report.number > MAX_REPORTS ? [] : [{ name: "progress", reason: text }] };
}
