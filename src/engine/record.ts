// Writes what happened to a task into its timeline and, as a summary, into the audit log.

import type { JsonObject } from "../base/json.js";
import type { Note } from "../feed/types.js";
import type { Task } from "../task/types.js";
import type { Step } from "./engine.js";

/** Where the audit log's name for a note is not the note's own. */
const ACTIONS: Partial<Record<Note["name"], string>> = {
  created: "task_created",
  sent: "task_dispatched",
  received: "task_received",
  in_progress: "task_started",
  completed: "task_completed",
  result_ok: "task_completed",
  failed: "task_failed",
  timeout: "task_timeout",
  rejected: "task_rejected",
  cancelled: "task_cancelled",
  closed: "task_closed",
  settled: "bill_settled",
};

function actionOf({ role }: Task, { name }: Note): string {
  // To a requester, an acceptance is the news that the provider received the task.
  if (name === "accepted") return role === "requester" ? "task_received" : "task_accepted";
  return ACTIONS[name] ?? name;
}

/** The note's figures and codes. Anyone's own words stay out of the audit log. */
function summary({ name: _name, ...fields }: Note): JsonObject {
  const details: JsonObject = {};
  for (const [field, value] of Object.entries(fields) as [string, string | number | { code: string }][]) {
    if (typeof value === "object") details[field] = value.code;
    else if (field !== "reason") details[field] = value;
  }
  return details;
}

export async function record(step: Step, task: Task, note: Note): Promise<void> {
  await step.announce(note, task.key);
  await step.audit(actionOf(task, note), {
    agentId: task.peerId,
    taskId: task.taskId,
    details: { role: task.role, ...summary(note) },
    channel: note.name === "sent" ? note.channel : null,
  });
}
