// A caller's task as it stands, and as it changes.

import type { JsonObject } from "../../../base/json/json.js";
import { readEvents } from "../../../feed/queries.js";
import { readFiles } from "../../../file/queries.js";
import { listMessages, readBody } from "../../../message/queries.js";
import type { Db } from "../../../store/schema.js";
import { getTask } from "../../../task/queries.js";
import { hasEnded } from "../../../task/task.js";
import type { Task } from "../../../task/types.js";
import { idsOf, writeArtifacts, writeHistory, writePastStatuses, writeStatus, writeTask } from "../codec/state.js";
import { isAtRest, type TaskWatch } from "./watch.js";

export interface Detail {
  /** Undefined is all of it. */
  historyLength?: number;
  withArtifacts?: boolean;
}

async function historyOf(db: Db, task: Task): Promise<JsonObject[]> {
  const messages: JsonObject[] = [];
  for (const { id, type } of await listMessages(db, { taskKey: task.key, direction: "in", states: ["applied"] })) {
    const { text } = type === "request" || type === "answer" ? await readBody(db, id) : { text: null };
    if (text !== null) messages.unshift(JSON.parse(text).params.message);
  }
  return writeHistory(task, messages);
}

async function artifactsOf(db: Db, task: Task): Promise<JsonObject[]> {
  return writeArtifacts(task, await readFiles(db, task.key, task.result?.files ?? []));
}

export async function snapshotOf(
  db: Db,
  task: Task,
  { historyLength, withArtifacts = true }: Detail = {},
): Promise<JsonObject> {
  const history = historyLength === 0 ? [] : (await historyOf(db, task)).slice(-(historyLength ?? 0));
  return writeTask(task, withArtifacts ? await artifactsOf(db, task) : [], history);
}

/**
 * The snapshot of a task that `message` has just made, if that takes no read: the task has asked nothing, so this is
 * all of its history, and it has made no files.
 */
export function snapshotOfNew(task: Task, message: JsonObject, { historyLength }: Detail): JsonObject | null {
  if (task.exchanges.length > 0 || task.result?.files.length || task.bodiesDroppedAtMs !== undefined) return null;
  return writeTask(task, writeArtifacts(task, []), historyLength === 0 ? [] : writeHistory(task, [message]));
}

/** The task, and then each change until its end. With `endsAtQuestion`, a question is an end too. */
export async function* changesOf(
  watch: TaskWatch,
  { key, taskId }: Task,
  { endsAtQuestion, ...detail }: Detail & { endsAtQuestion: boolean },
  over: Promise<void>,
): AsyncGenerator<JsonObject> {
  let told: number | null = null;
  const look = async (db: Db): Promise<{ events: JsonObject[]; statuses: number; isOver: boolean }> => {
    const task = await getTask(db, key);
    const statuses = writePastStatuses(task, await readEvents(db, { taskKey: key }));
    const isOver = endsAtQuestion ? isAtRest(task) : hasEnded(task);
    const ids = idsOf(task);
    const updates = async (from: number): Promise<JsonObject[]> => {
      const passed = statuses.slice(from).map((status) => ({ statusUpdate: { ...ids, status } }));
      if (!hasEnded(task)) return passed;
      const made = (await artifactsOf(db, task)).map((artifact) => ({
        artifactUpdate: { ...ids, artifact, lastChunk: true },
      }));
      const { metadata = null } = writeTask(task, []);
      return [...passed, ...made, { statusUpdate: { ...ids, status: writeStatus(task), metadata } }];
    };
    const events = told === null ? [{ task: await snapshotOf(db, task, detail) }] : await updates(told);
    return { events, statuses: statuses.length, isOver };
  };
  for await (const { events, statuses, isOver } of watch.looks(taskId, look, over)) {
    told = statuses;
    yield* events;
    if (isOver) return;
  }
}
