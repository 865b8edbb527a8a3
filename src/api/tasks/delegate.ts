import { notBlank, oneOf, seconds, wholeNumber } from "../../base/arguments.js";
import { codeOf, fail } from "../../base/error.js";
import { type Json, parseJson } from "../../base/json.js";
import { checkId } from "../../base/names.js";
import { withTexts } from "../../base/texts.js";
import { DAY_MS, parseDurationMs, parseTime, SECOND_MS } from "../../base/time.js";
import { parseAmount } from "../../billing/amount.js";
import { delegate, type Order } from "../../engine/task/delegate.js";
import { packFiles } from "../../file/files.js";
import { textsOf } from "../../file/text.js";
import type { GivenFile } from "../../file/types.js";
import { type Context, confinedOrder } from "../../runtime/context.js";
import { readRunners, readSettings } from "../../settings/queries.js";
import { inOrder } from "../../task/repeat.js";
import { FORMATS, PRIORITIES, titleOf } from "../../task/task.js";
import type { Format, Priority, Task } from "../../task/types.js";
import { type TaskView, viewTask } from "../../view/task.js";
import { resolveTask } from "./resolve.js";

const DEFAULT_BUDGET = 1;
const MAX_RETRIES = 100;
const LAST_DEADLINE_MS = Date.UTC(9999, 0);

export interface DelegateOptions {
  /** A peer's id, name or address. Without it, the capability decides, or else the skills that fit best. */
  to?: string;
  /** It may be left out if the task names a capability. */
  description?: string;
  capability?: string;
  title?: string;
  requirements?: string[];
  input?: Json;
  /** A peer that takes no files gets their text as input. */
  files?: GivenFile[];
  outputFormat?: Format;
  /** In AgentToken. The default is 1. */
  budget?: number | string;
  /** A time, or a duration such as `2h`. The default is 24 hours. */
  deadline?: string | Date;
  priority?: Priority;
  /** The customer whose task it is. Only a peer that is bound to them can be given it. */
  customer?: string;
  /** The ids of earlier tasks of the same customer. */
  parent?: string;
  related?: string[];
  /** For a peer that retries. The defaults are 2, and 30 seconds. */
  maxRetries?: number | string;
  retryDelay?: number | string;
  /** The result waits for the owner. */
  review?: boolean;
  /** The same request under an id that was used before gives that task again. Any other is refused. */
  id?: string;
  /** @internal */
  replacesDraft?: boolean;
}

export function deadlineOf(given: string | Date, nowMs: number): number {
  const text = given instanceof Date ? String(given.toJSON()) : given;
  const durationMs = parseDurationMs(text);
  const deadlineMs = durationMs === null ? parseTime(text, "local") : nowMs + durationMs;
  return deadlineMs !== null && deadlineMs < LAST_DEADLINE_MS ? deadlineMs : fail("deadline_invalid", { value: text });
}

export async function delegateTask(context: Context, given: DelegateOptions): Promise<TaskView> {
  const { engine, store, world } = context;
  const options = confinedOrder(context, given);
  const {
    title,
    requirements = [],
    input = null,
    outputFormat = "text",
    budget = DEFAULT_BUDGET,
    deadline,
    id,
  } = options;
  const { to, capability, priority = "normal", customer, parent, related = [], maxRetries, retryDelay } = options;
  const description = options.description === undefined ? "" : notBlank("description", options.description);
  // To a customer's token, another customer's task is none at all.
  for (const taskId of context.customerId === null ? [] : [parent ?? [], related].flat())
    await store.read((db) => resolveTask(db, taskId, { customer }));
  const { files, blobs } = packFiles(options.files ?? []);
  const order: Order = {
    to: to === undefined ? null : notBlank("to", to),
    blobs,
    fileTexts: null,
    replacesDraft: options.replacesDraft,
    taskId: id === undefined ? null : checkId(id),
    brief: {
      title: title?.trim() || titleOf(description),
      description,
      requirements: requirements.map((line) => notBlank("requirement", line)),
      capability: capability === undefined ? null : notBlank("capability", capability),
      // The admin API has read its own copy, by the same rules.
      input:
        input === null || context.isRemote ? input : parseJson(JSON.stringify(input), await store.read(readSettings)),
      files,
      outputFormat: oneOf("outputFormat", outputFormat, FORMATS),
    },
    priority: oneOf("priority", priority, PRIORITIES),
    context: {
      parentTaskId: parent === undefined ? null : checkId(parent),
      relatedTasks: related.map(checkId),
      customerId: customer ?? null,
    },
    retry: {
      ...(maxRetries !== undefined && { maxRetries: wholeNumber("maxRetries", maxRetries, 0, MAX_RETRIES) }),
      ...(retryDelay !== undefined && {
        delayMs: Math.round(seconds("retryDelay", retryDelay, DAY_MS / SECOND_MS) * SECOND_MS),
      }),
    },
    review: options.review ?? false,
    budgetMicros: parseAmount(budget),
    deadlineMs: deadline === undefined ? null : deadlineOf(deadline, world.nowMs()),
  };
  const place = (placed: Order): Promise<Task> =>
    withTexts<Json, Task>(order.brief.input, [JSON.stringify, inOrder], () => engine.run(delegate, placed));
  const task = await place(order).catch(async (error: unknown) => {
    if (codeOf(error) !== "file_text_needed") throw error;
    const named = (options.files ?? []).map(({ bytes }, index) => ({ name: files[index]?.name ?? "", bytes }));
    // What comes with a token may be anybody's. What the owner attaches is the owner's to open.
    const needsSandbox = context.isRemote && (await store.read(readRunners))[0].sandbox !== false;
    return place({
      ...order,
      fileTexts: await textsOf(named, { hidden: [context.home], needsSandbox }),
    });
  });
  return store.read((db) => viewTask(db, task, context));
}
