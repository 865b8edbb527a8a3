// One of our tasks, as the A2A requester that sent it sees it.

import { inWords } from "../../../base/error.js";
import type { JsonObject } from "../../../base/json/json.js";
import { iso } from "../../../base/time.js";
import type { Note } from "../../../feed/types.js";
import type { GivenFile } from "../../../file/types.js";
import { progressOf } from "../../../task/progress.js";
import { outputOf } from "../../../task/task.js";
import type { Status, Task } from "../../../task/types.js";
import { writeBill } from "./billing.js";
import { JSON_TYPE, MARKDOWN, TEXT } from "./names.js";
import { filePart } from "./parts.js";

const ASKING = "TASK_STATE_INPUT_REQUIRED";

const STATES = {
  pending: "TASK_STATE_SUBMITTED",
  dispatched: "TASK_STATE_SUBMITTED",
  running: "TASK_STATE_WORKING",
  completed: "TASK_STATE_COMPLETED",
  failed: "TASK_STATE_FAILED",
  timeout: "TASK_STATE_FAILED",
  rejected: "TASK_STATE_REJECTED",
  cancelled: "TASK_STATE_CANCELED",
} as const satisfies Record<Status, string>;

/** Which of our tasks are in a state. */
export function tasksIn(state: string): { statuses: Status[]; isAsking?: boolean } {
  if (state === ASKING) return { statuses: ["running"], isAsking: true };
  const statuses = (Object.keys(STATES) as Status[]).filter((status) => STATES[status] === state);
  return state === STATES.running ? { statuses, isAsking: false } : { statuses };
}

export function idsOf({ taskId, threadId }: Task): { taskId: string; contextId: string } {
  return { taskId, contextId: threadId ?? taskId };
}

function said(task: Task, what: string, text: string): JsonObject {
  return { messageId: `${task.taskId}-${what}`, ...idsOf(task), role: "ROLE_AGENT", parts: [{ text }] };
}

function question(task: Task, number: number): JsonObject {
  return said(task, `question-${number}`, task.exchanges[number - 1]?.question ?? "");
}

export function writeStatus(task: Task): JsonObject {
  const { status, waitingFor, exchanges, error, result, updatedAtMs } = task;
  const timestamp = iso(updatedAtMs);
  if (waitingFor === "input") return { state: ASKING, message: question(task, exchanges.length), timestamp };
  const progress = progressOf(task);
  if (progress)
    return { state: STATES.running, message: said(task, `progress-${task.report?.number}`, progress), timestamp };
  const words = error ? inWords(error.message, "en") : result?.notes;
  const message = words && { ...said(task, "outcome", words), ...(error && { metadata: { errorCode: error.code } }) };
  return { state: STATES[status], ...(message && { message }), timestamp };
}

/** Each state that a task has passed through short of its end, from its timeline. Every stream tells the same ones. */
export function writePastStatuses(task: Task, timeline: readonly { note: Note; atMs: number }[]): JsonObject[] {
  let [questions, reports] = [0, 0];
  return timeline.flatMap(({ note, atMs }): JsonObject[] => {
    const [{ name }, timestamp] = [note, iso(atMs)];
    if (note.name === "progress")
      return [
        { state: STATES.running, message: said(task, `progress-${++reports}`, inWords(note.reason, "en")), timestamp },
      ];
    if (name === "question_asked") return [{ state: ASKING, message: question(task, ++questions), timestamp }];
    if (name === "in_progress") return [{ state: STATES.running, timestamp }];
    return name === "answered" ? [{ state: STATES.pending, timestamp }] : [];
  });
}

/** `files` are the result's. */
export function writeArtifacts({ result, brief, bodiesDroppedAtMs }: Task, files: GivenFile[]): JsonObject[] {
  if (!result || bodiesDroppedAtMs !== undefined) return [];
  const data = result.format === "json" || brief.outputFormat === "json" ? outputOf(result) : undefined;
  const part: JsonObject =
    data == null
      ? { text: result.content, mediaType: result.format === "markdown" ? MARKDOWN : TEXT }
      : { data, mediaType: JSON_TYPE };
  return [
    ...(result.content || files.length === 0 ? [{ artifactId: "result", name: "result", parts: [part] }] : []),
    ...files.map((file, index) => ({ artifactId: `file-${index + 1}`, name: file.name, parts: [filePart(file)] })),
  ];
}

/** `messages` are the requester's: its request, and then its answers. Our questions go between them. */
export function writeHistory(task: Task, messages: JsonObject[]): JsonObject[] {
  return messages.flatMap((message, index) => [
    { ...message, ...idsOf(task) },
    ...(index < task.exchanges.length ? [question(task, index + 1)] : []),
  ]);
}

export function writeTask(task: Task, artifacts: JsonObject[], history: JsonObject[] = []): JsonObject {
  return {
    id: task.taskId,
    contextId: idsOf(task).contextId,
    status: writeStatus(task),
    ...(artifacts.length > 0 && { artifacts }),
    ...(history.length > 0 && { history }),
    ...(task.bill && { metadata: writeBill(task.bill) }),
  };
}
