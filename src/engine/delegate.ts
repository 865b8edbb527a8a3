import { fail } from "../base/error.js";
import { asText } from "../base/json.js";
import type { Micros } from "../billing/types.js";
import { checkCustomer } from "../customer/queries.js";
import { fitsOnWire } from "../message/size.js";
import { resolvePeer } from "../peer/queries.js";
import { nextTaskId } from "../task/numbering.js";
import { findTask } from "../task/queries.js";
import { openAsRequester } from "../task/requester.js";
import { DEFAULT_DURATION_MS, DEFAULT_RETRY } from "../task/task.js";
import type { Brief, Priority, RetryPolicy, Task, TaskContext, Terms } from "../task/types.js";
import { advance } from "./advance.js";
import { choose } from "./choose.js";
import type { Step } from "./engine.js";

export interface Order {
  to: string | null;
  taskId: string | null;
  /** With a capability, the title and the description may be empty. */
  brief: Brief;
  priority: Priority;
  context: TaskContext;
  retry: Partial<RetryPolicy>;
  review: boolean;
  /** Held only if the peer bills. */
  budgetMicros: Micros;
  deadlineMs: number | null;
}

/** The ids of other tasks travel with the request, so they must not cross from one customer to another. */
async function checkContext(step: Step, given: TaskContext): Promise<TaskContext> {
  const customerId = given.customerId === null ? null : await checkCustomer(step.db, given.customerId);
  for (const id of [given.parentTaskId ?? [], given.relatedTasks].flat()) {
    const other = (await findTask(step.db, { role: "requester", taskId: id })) ?? fail("task_unknown", { id });
    if (other.context.customerId !== customerId) fail("task_of_other_customer", { id });
  }
  return { ...given, customerId };
}

async function findEarlier(step: Step, { to, taskId }: Order, { customerId }: TaskContext): Promise<Task | null> {
  const earlier = taskId === null ? null : await findTask(step.db, { role: "requester", taskId });
  if (!earlier) return null;
  if (earlier.context.customerId !== customerId) fail("task_of_other_customer", { id: earlier.taskId });
  const isSame = to === null || (await resolvePeer(step.db, to)).id === earlier.peerId;
  return isSame ? earlier : fail("task_id_taken", { id: earlier.taskId, peer: earlier.peerName });
}

/** The owner hands a task to a peer. An id that was used before gives that task, so a script can safely run twice. */
export async function delegate(step: Step, order: Order): Promise<Task> {
  const { to, brief, retry, deadlineMs } = order;
  const context = await checkContext(step, order.context);
  const earlier = await findEarlier(step, order, context);
  if (earlier) return earlier;
  const { peer, capability } = await choose(step, { ...brief, to, customerId: context.customerId });
  const { traits } = peer;
  if (!capability && !brief.description) fail("value_missing", { name: "description" });
  if (!traits.retries && retry.maxRetries) fail("peer_does_not_retry", { peer: peer.name });
  if (deadlineMs !== null && deadlineMs <= step.nowMs) fail("deadline_past");
  const settings = await step.settings();
  if (!fitsOnWire([brief.title, brief.description, asText(brief.input), ...brief.requirements], settings)) {
    fail("too_large", { limit: settings.maxMessageBytes });
  }
  const terms: Terms = {
    key: step.newId(),
    taskId: order.taskId ?? (traits.numbersTasks ? await nextTaskId(step.db, step.nowMs) : step.newId()),
    role: "requester",
    peerId: peer.id,
    peerName: peer.name,
    peerAddress: peer.address,
    traits,
    brief: capability
      ? {
          ...brief,
          title: brief.title || capability.name,
          capability: capability.id,
          input: brief.input ?? {},
          outputFormat: "json",
        }
      : brief,
    priority: order.priority,
    context,
    retry: traits.retries ? { ...DEFAULT_RETRY, ...retry } : null,
    review: order.review,
    outputSchema: capability?.outputSchema ?? null,
    budgetMicros: traits.bills ? order.budgetMicros : null,
    price: peer.price,
    createdAtMs: step.nowMs,
    deadlineMs: deadlineMs ?? step.nowMs + DEFAULT_DURATION_MS,
  };
  return advance(step, null, openAsRequester(terms, settings.confirmBeforeSending));
}
