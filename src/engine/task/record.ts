// Writes what happened to a task into its timeline and, as a summary, into the audit log.

import { excerpt } from "../../base/error.js";
import { asText, isObject, type Json, type JsonObject } from "../../base/json/json.js";
import { sha256 } from "../../base/text.js";
import type { Note } from "../../feed/types.js";
import type { FileInfo } from "../../file/types.js";
import { customerOf } from "../../task/task.js";
import type { Task } from "../../task/types.js";
import type { UnitOfWork } from "../unit.js";

const MAX_QUOTED_LENGTH = 40;

/** Where the audit log's name for a note is not the note's own. */
const ACTIONS: Partial<Record<Note["name"], string>> = {
  created: "task_created",
  sent: "task_dispatched",
  received: "task_received",
  in_progress: "task_started",
  completed: "task_completed",
  result_ok: "task_completed",
  queued: "task_queued",
  failed: "task_failed",
  attempt_failed: "task_failed",
  retry: "task_retry",
  moved: "task_moved",
  hired: "subtask_hired",
  timeout: "task_timeout",
  rejected: "task_rejected",
  cancelled: "task_cancelled",
  closed: "task_closed",
  settled: "bill_settled",
  refunded: "bill_refunded",
  rated: "task_rated",
};

export function actionOf({ role }: Task, { name }: Note): string {
  // To a requester, an acceptance is the news that the provider received the task.
  if (name === "accepted") return role === "requester" ? "task_received" : "task_accepted";
  return ACTIONS[name] ?? name;
}

/** The note's figures and codes. Anyone's own words stay out of the audit log. */
export function auditDetailsOf({ name: _name, ...fields }: Note): JsonObject {
  const details: JsonObject = {};
  for (const [field, value] of Object.entries(fields) as [string, string | number | { code: string }][]) {
    if (typeof value === "object") details[field] = value.code;
    else if (field !== "reason" && field !== "skills") details[field] = value;
  }
  return details;
}

/** Enough of an input to know it again: its first field, if that is short. */
function inputSummary(input: Json): string {
  const [name, value] = (isObject(input) && Object.entries(input)[0]) || [];
  if (name === undefined || value === undefined) return "";
  const text = asText(value);
  const isShort = text.length <= MAX_QUOTED_LENGTH && (typeof value !== "object" || value === null);
  return `${excerpt(name, MAX_QUOTED_LENGTH)}=${isShort ? text : `(${text.length} characters)`}`;
}

/** Lets an auditor tie a text that they hold to its entry. docs/audit.md has the recipe. */
function hashes({ brief, result }: Task, { name }: Note): JsonObject {
  const ofFiles = (files: FileInfo[]) => files.length > 0 && { file_sha256: files.map((file) => file.sha256) };
  if (name === "created" || name === "received") {
    const { description, requirements, input, files } = brief;
    return {
      description_sha256: sha256([description, ...requirements].join("\n")),
      ...(input !== null && { input_sha256: sha256(asText(input)) }),
      ...ofFiles(files),
    };
  }
  if (!result || (name !== "result_received" && name !== "result_ok" && name !== "completed")) return {};
  const { content, data, files } = result;
  return {
    result_sha256: sha256(content),
    ...(data !== undefined && { data_sha256: sha256(asText(data)) }),
    ...ofFiles(files),
  };
}

function particulars({ brief, result, metadata, allowsSubtasks, follows }: Task, { name }: Note): JsonObject {
  const links = (name === "created" || name === "received") && {
    ...(allowsSubtasks && { allow_subtasks: true }),
    ...(follows && { follows: follows.taskId }),
  };
  if (brief.capability === null) return { ...links };
  const tokens = metadata?.tokens_consumed;
  return {
    ...links,
    capability_id: brief.capability,
    ...(name === "sent" && { input_summary: inputSummary(brief.input) }),
    ...(name === "result_ok" && result && { output_bytes: Buffer.byteLength(result.content) }),
    ...(name === "result_ok" && typeof tokens === "number" && { tokens_consumed: tokens }),
  };
}

/** The columns by which a task's audit entries are found. */
export function about(task: Task): { agentId: string; taskId: string; customerId: string | null } {
  return { agentId: task.peerId, taskId: task.taskId, customerId: customerOf(task) };
}

export async function record(unit: UnitOfWork, task: Task, note: Note): Promise<void> {
  await unit.announce(note, task.key, task.step);
  // It decides nothing, and is all somebody's words.
  if (note.name === "progress") return;
  await unit.audit(actionOf(task, note), {
    ...about(task),
    details: {
      role: task.role,
      ...(task.step && { run_id: task.step.runId, step: task.step.stepId }),
      ...(task.subtaskOf && { subtask_of: task.subtaskOf.taskId }),
      ...particulars(task, note),
      ...hashes(task, note),
      ...auditDetailsOf(note),
    },
    ...(note.name === "sent" && { channel: note.channel }),
  });
}
