// From what a caller asks for to the order that the engine places.

import { z } from "zod";
import { fail } from "../../base/error.js";
import { type Json, parseJson } from "../../base/json/json.js";
import { withTextCache } from "../../base/json/text-cache.js";
import { checkId } from "../../base/names.js";
import { DAY_MS, parseDurationMs, parseTime, SECOND_MS } from "../../base/time.js";
import { parseAmount } from "../../billing/amount.js";
import { checkCustomer } from "../../customer/queries.js";
import { boundTo } from "../../engine/customer/customers.js";
import { delegate, type Order } from "../../engine/task/delegate.js";
import { packFiles } from "../../file/files.js";
import { findPeer, resolveProvider } from "../../peer/queries.js";
import { needsCapability } from "../../peer/traits.js";
import { type Context, confinedOrder } from "../../runtime/context.js";
import { withFileTexts } from "../../runtime/file-texts.js";
import { readSettings } from "../../settings/queries.js";
import { inOrder } from "../../task/repeat.js";
import { FORMATS, hasEnded, PRIORITIES, titleOf } from "../../task/task.js";
import type { Task } from "../../task/types.js";
import type { TaskView } from "../../view/shapes/index.js";
import { viewTask } from "../../view/task.js";
import { amount, deadline, decimal, files, flag, json, someText, texts, whole, yesOrNo } from "../fields.js";
import type { Checked } from "../input.js";
import { readTask } from "./resolve.js";

const LAST_DEADLINE_MS = Date.UTC(9999, 0);

export const ORDER = {
  /** A peer's id, name or address. Without it, the capability decides, or else the skills that fit best. */
  to: flag("--to <peer>", "delegateTo", someText.optional()),
  /** It may be left out if the task names a capability. */
  description: someText.optional(),
  title: flag("--title <title>", "delegateTitle"),
  requirements: flag("--requirement <text>", "delegateRequirement", z.array(someText).optional()),
  outputFormat: flag("--output-format <format>", "delegateFormat", z.enum(FORMATS).default("text")),
  input: json.optional(),
  /** A peer that takes no files gets their text as input. */
  files,
  capability: flag("--capability <id>", "delegateCapability", someText.optional()),
  /** The customer whose task it is. Only a peer that is bound to them can be given it. */
  customer: flag("--customer <customer>", "delegateCustomer"),
  priority: flag("--priority <priority>", "delegatePriority", z.enum(PRIORITIES).default("normal")),
  /** The ids of earlier tasks of the same customer. */
  parent: flag("--parent <task>", "delegateParent"),
  related: flag("--related <task>", "delegateRelated", texts),
  /** The id of an earlier task, whose conversation this one continues. Its peer, customer and capability are the defaults. */
  follow: flag("--follow <task>", "delegateFollow"),
  /** The provider may hire other agents within the budget, and they may be sent the task's text. */
  allowSubtasks: flag("--allow-subtasks", "delegateAllowSubtasks", yesOrNo),
  /** For a peer that retries. The defaults are 2, and 30 seconds. */
  maxRetries: flag("--max-retries <count>", "delegateMaxRetries", whole(0, 100).optional()),
  retryDelay: flag("--retry-delay <seconds>", "delegateRetryDelay", decimal(DAY_MS / SECOND_MS).optional()),
  /** The result waits for the owner. */
  review: flag("--review", "delegateReview", yesOrNo),
  /** In AgentToken. The default is 1. */
  budget: flag("--budget <amount>", "delegateBudget", amount.default(1)),
  /** A time, or a duration such as `2h`. The default is 24 hours. */
  deadline: flag("--deadline <time>", "delegateDeadline", deadline),
  /** The same request under an id that was used before gives that task again. Any other is refused. */
  id: flag("--id <id>", "delegateId"),
};

export function deadlineOf(given: string | Date, nowMs: number): number {
  const text = given instanceof Date ? String(given.toJSON()) : given;
  const durationMs = parseDurationMs(text);
  const deadlineMs = durationMs === null ? parseTime(text, "local") : nowMs + durationMs;
  return deadlineMs !== null && deadlineMs < LAST_DEADLINE_MS ? deadlineMs : fail("deadline_invalid", { value: text });
}

/** A follow-up is the same conversation, so it stays with its peer and its customer. */
async function following(context: Context, order: Order, id: string): Promise<Order> {
  const earlier = await readTask(context, id, { role: "requester" });
  const {
    taskId,
    peerId,
    peerName: peer,
    context: { customerId },
  } = earlier;
  const [{ brief, to }, given] = [order, order.context.customerId];
  await context.store.read(async (db) => {
    if (given !== null && (await checkCustomer(db, given)) !== customerId)
      fail("task_of_other_customer", { id: taskId });
    if (!(await findPeer(db, "id", peerId))) fail("followed_peer_gone", { id: taskId, peer });
    if (to !== null && (await resolveProvider(db, to, await boundTo(db, customerId))).id !== peerId)
      fail("followed_of_other_peer", { id: taskId, peer });
  });
  if (!hasEnded(earlier)) fail("followed_not_ended", { id: taskId });
  const capability = brief.capability ?? earlier.brief.capability;
  // A guest takes no task without the input of its capability.
  const keepsInput = needsCapability(earlier.traits) && capability === earlier.brief.capability;
  const { followOf } = await import("../../runtime/history.js");
  const followUp: Order = {
    ...order,
    to: `@${peerId}`,
    brief: { ...brief, capability, input: brief.input ?? (keepsInput ? earlier.brief.input : null) },
    context: { ...order.context, customerId },
    // A reply must not get a customer around the owner's review.
    review: order.review || (customerId !== null && earlier.review),
  };
  return { ...followUp, follows: await followOf(context, earlier, followUp) };
}

export async function orderOf(context: Context, given: Checked<typeof ORDER>): Promise<Order> {
  const { store, world } = context;
  const options = confinedOrder(context, given);
  const { description = "", input = null, parent, related = [], maxRetries, retryDelay, deadline } = options;
  // To a customer's token, another customer's task is none at all.
  for (const taskId of context.customerId === null ? [] : [parent ?? [], related].flat())
    await readTask(context, taskId, {});
  const { files, blobs } = packFiles(options.files ?? []);
  const order: Order = {
    to: options.to ?? null,
    blobs,
    fileTexts: null,
    taskId: options.id === undefined ? null : checkId(options.id),
    brief: {
      title: options.title?.trim() || titleOf(description),
      description,
      requirements: options.requirements ?? [],
      capability: options.capability ?? null,
      // The admin API has read its own copy, by the same rules.
      input:
        input === null || context.isRemote ? input : parseJson(JSON.stringify(input), await store.read(readSettings)),
      files,
      outputFormat: options.outputFormat,
    },
    priority: options.priority,
    context: {
      parentTaskId: parent === undefined ? null : checkId(parent),
      relatedTasks: related.map(checkId),
      customerId: options.customer ?? null,
    },
    retry: {
      ...(maxRetries !== undefined && { maxRetries }),
      ...(retryDelay !== undefined && { delayMs: Math.round(retryDelay * SECOND_MS) }),
    },
    review: options.review ?? false,
    allowsSubtasks: options.allowSubtasks,
    budgetMicros: parseAmount(options.budget),
    deadlineMs: deadline === undefined ? null : deadlineOf(deadline, world.nowMs()),
  };
  return options.follow === undefined ? order : following(context, order, options.follow);
}

/** `replacesDraft` is for the `agent-network` program, which stores a task before it sends it. */
export async function delegateTask(
  context: Context,
  given: Checked<typeof ORDER>,
  replacesDraft?: boolean,
): Promise<TaskView> {
  const order = { ...(await orderOf(context, given)), replacesDraft };
  const task = await withFileTexts(context, order, context.isRemote, (placed) =>
    withTextCache<Json, Task>(order.brief.input, [JSON.stringify, inOrder], () =>
      context.engine.runConcurrently(delegate, placed),
    ),
  );
  return context.store.read((db) => viewTask(db, task, context));
}
