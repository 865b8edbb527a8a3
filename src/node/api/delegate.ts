import { fail } from "../../base/error.js";
import { type Json, parseJson } from "../../base/json.js";
import { checkId } from "../../base/names.js";
import { parseDurationMs, parseTime } from "../../base/time.js";
import { parseAmount } from "../../billing/amount.js";
import { delegate } from "../../engine/delegate.js";
import { readSettings } from "../../settings/queries.js";
import { FORMATS, titleOf } from "../../task/task.js";
import type { Format } from "../../task/types.js";
import { notBlank, oneOf } from "../arguments.js";
import type { Context } from "../context.js";
import { type TaskView, viewTask } from "../views/task.js";

const DEFAULT_BUDGET = 1;
const LAST_DEADLINE_MS = Date.UTC(9999, 0);

export interface DelegateOptions {
  /** A peer's id, name or address. */
  to: string;
  description: string;
  title?: string;
  requirements?: string[];
  input?: Json;
  outputFormat?: Format;
  /** In AgentToken. The default is 1. */
  budget?: number | string;
  /** A time, or a duration such as `2h`. The default is 24 hours. */
  deadline?: string | Date;
  /** An id that was used before gives that task again. */
  id?: string;
}

function deadlineOf(given: string | Date, nowMs: number): number {
  const text = given instanceof Date ? String(given.toJSON()) : given;
  const durationMs = parseDurationMs(text);
  const deadlineMs = durationMs === null ? parseTime(text, "local") : nowMs + durationMs;
  return deadlineMs !== null && deadlineMs < LAST_DEADLINE_MS ? deadlineMs : fail("deadline_invalid", { value: text });
}

export async function delegateTask(
  { engine, store, world, lang }: Context,
  options: DelegateOptions,
): Promise<TaskView> {
  const {
    title,
    requirements = [],
    input = null,
    outputFormat = "text",
    budget = DEFAULT_BUDGET,
    deadline,
    id,
  } = options;
  const description = notBlank("description", options.description);
  const task = await engine.run(delegate, {
    to: notBlank("to", options.to),
    taskId: id === undefined ? null : checkId(id),
    brief: {
      title: title?.trim() || titleOf(description),
      description,
      requirements: requirements.map((line) => notBlank("requirement", line)),
      input: input === null ? null : parseJson(JSON.stringify(input), await store.read(readSettings)),
      outputFormat: oneOf("outputFormat", outputFormat, FORMATS),
    },
    budgetMicros: parseAmount(budget),
    deadlineMs: deadline === undefined ? null : deadlineOf(deadline, world.nowMs()),
  });
  return store.read((db) => viewTask(db, task, lang));
}
