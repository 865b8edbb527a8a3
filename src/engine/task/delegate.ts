// The owner, or a workflow, hands a task to a peer.

import { fail, NodeError } from "../../base/error.js";
import { asText } from "../../base/json/json.js";
import { below } from "../../billing/tree.js";
import type { Micros } from "../../billing/types.js";
import { checkCustomer, termsOfCustomer } from "../../customer/queries.js";
import { deleteEventsOf } from "../../feed/queries.js";
import { bytesIn, excessOf, foldIntoInput } from "../../file/files.js";
import { addBlobs } from "../../file/queries.js";
import type { Blobs, FileText } from "../../file/types.js";
import { fitsOnWire } from "../../message/delivery.js";
import { takesTasks } from "../../peer/peer.js";
import { resolveProvider } from "../../peer/queries.js";
import { charges, tariffOf } from "../../peer/tariff.js";
import { needsCapability, supports } from "../../peer/traits.js";
import type { Peer } from "../../peer/types.js";
import { readIdentity } from "../../settings/queries.js";
import { referenceOf } from "../../task/chain.js";
import { nextTaskId } from "../../task/numbering.js";
import { deleteTask, findTask } from "../../task/queries.js";
import { hasBrief, requestDigest } from "../../task/repeat.js";
import { openAsRequester } from "../../task/requester.js";
import { DEFAULT_DURATION_MS, DEFAULT_RETRY } from "../../task/task.js";
import type { Brief, Chain, Priority, RetryPolicy, Task, TaskContext, Terms } from "../../task/types.js";
import { mostFor, spendable } from "../money/hold.js";
import type { UnitOfWork } from "../unit.js";
import { advance } from "./advance.js";
import { type Choice, candidates, choose, type Need } from "./choose.js";
import { termsWith } from "./terms.js";

export interface Order {
  to: string | null;
  taskId: string | null;
  /** With a capability, the title and the description may be empty. */
  brief: Brief;
  blobs: Blobs;
  /** The files' text, once the caller has been told that the peer needs it. */
  fileTexts: FileText[] | null;
  /** A stored task with this id that was never sent gives way to this one. */
  replacesDraft?: boolean;
  priority: Priority;
  context: TaskContext;
  retry: Partial<RetryPolicy>;
  review: boolean;
  /** The owner is asked before it is sent, whatever the settings are. */
  confirm?: boolean;
  step?: Terms["step"];
  /** For a step whose `to` was chosen by its capability, so that the task may move: the peers that have had their try. */
  tried?: string[];
  /** It goes to the peer in `to`, for the customer of the task that it follows. */
  follows?: Terms["follows"];
  allowsSubtasks?: boolean;
  /** For a subtask: its parent, and that task's chain. */
  subtaskOf?: Terms["subtaskOf"];
  parentChain?: Chain;
  /** For a step whose `to` the node has chosen: why. */
  why?: Choice["why"];
  /** It tries a vendor that has yet to be approved. */
  isTrial?: boolean;
  /** Held only if the peer bills. */
  budgetMicros: Micros;
  deadlineMs: number | null;
}

/** The ids of other tasks travel with the request, so they must not cross from one customer to another. */
async function checkContext(unit: UnitOfWork, given: TaskContext): Promise<TaskContext> {
  const customerId = given.customerId === null ? null : await checkCustomer(unit.db, given.customerId);
  for (const id of [given.parentTaskId ?? [], given.relatedTasks].flat()) {
    const other = (await findTask(unit.db, { role: "requester", taskId: id })) ?? fail("task_unknown", { id });
    if (other.context.customerId !== customerId) fail("task_of_other_customer", { id });
  }
  return { ...given, customerId };
}

/** A deadline is left out: a script that runs again reckons it from a later time. */
function digestOf(order: Order, context: TaskContext): string {
  const { brief, priority, retry, review, budgetMicros, follows, allowsSubtasks = false } = order;
  // Stored digests are of orders that had neither.
  const links = follows || allowsSubtasks ? [follows?.key ?? null, allowsSubtasks] : [];
  return requestDigest([brief, context, priority, retry, review, budgetMicros, ...links]);
}

async function chainFor(unit: UnitOfWork, taskId: string, { parentChain: above }: Order): Promise<Chain> {
  const [{ agentId }, { maxSubtaskDepth }] = [await readIdentity(unit.db), await unit.settings()];
  return {
    ancestors: [...(above?.ancestors ?? []), agentId],
    reference: referenceOf(agentId, taskId),
    ...(above && below(above)),
    maxDepth: above?.maxDepth ?? maxSubtaskDepth,
  };
}

/** A task that may move holds enough for the dearest agent that you have priced within its budget and its funds. */
async function fundingOf(
  unit: UnitOfWork,
  choice: Choice,
  isRouted: boolean,
  need: Need & { budgetMicros: Micros },
): Promise<Pick<Terms, "holdMicros" | "markup">> {
  const [{ customerId, budgetMicros }, { peer, capability }] = [need, choice];
  const id = capability?.id ?? null;
  if (!charges(peer, id)) return {};
  const markup = customerId === null ? undefined : (await termsOfCustomer(unit.db, customerId)).markup;
  if (!tariffOf(peer, id)) return { markup };
  const ownMicros = mostFor(peer, id, budgetMicros);
  if (!isRouted) return { markup, holdMicros: ownMicros };
  const mostMicros = Math.min(budgetMicros, await spendable(unit.db, customerId, unit.nowMs));
  const others = (await candidates(unit, { ...need, capability: id })).filter((each) => takesTasks(each.peer));
  const costs = others.map((each) => mostFor(each.peer, id, budgetMicros)).filter((cost) => cost <= mostMicros);
  return { markup, holdMicros: Math.max(ownMicros, ...costs) };
}

function isDraft({ isDormant, status, bill }: Task): boolean {
  return isDormant && status === "pending" && bill === null;
}

async function findEarlier(
  unit: UnitOfWork,
  order: Order,
  customerId: string | null,
  digest: string,
): Promise<Task | null> {
  const { to, taskId, replacesDraft } = order;
  const earlier = taskId === null ? null : await findTask(unit.db, { role: "requester", taskId });
  if (!earlier) return null;
  if (earlier.context.customerId !== customerId) fail("task_of_other_customer", { id: earlier.taskId });
  if (replacesDraft && isDraft(earlier)) return earlier;
  const { taskId: id, peerName: name, traits } = earlier;
  if (to !== null && (await resolveProvider(unit.db, to)).id !== earlier.peerId)
    fail("task_id_taken", { id, peer: name });
  const isSame =
    earlier.digest === undefined ? hasBrief(earlier, briefFor({ name, traits }, order)) : earlier.digest === digest;
  return isSame ? earlier : fail("id_reused", { id });
}

/** Reading a document takes time, so it is done outside the transaction, and only for a peer that needs it. */
function briefFor({ name, traits }: Pick<Peer, "name" | "traits">, { brief, fileTexts }: Order): Brief {
  if (brief.files.length === 0 || supports(traits, "takesFiles")) return brief;
  if (fileTexts === null) fail("file_text_needed");
  const unread = fileTexts.find(({ text }) => text === null);
  if (unread) fail("file_has_no_text", { name: unread.name, peer: name });
  return { ...brief, files: [], input: foldIntoInput(brief.input, fileTexts, needsCapability(traits)) };
}

/** Idempotent by the task's id: the same order under a used id gives that task, so a script can safely run twice. */
export async function delegate(unit: UnitOfWork, order: Order): Promise<Task> {
  const { to, deadlineMs, follows } = order;
  const context = await checkContext(unit, order.context);
  const digest = digestOf(order, context);
  const earlier = await findEarlier(unit, order, context.customerId, digest);
  if (earlier && !(order.replacesDraft && isDraft(earlier))) return earlier;
  const settings = await unit.settings();
  const excess = excessOf(order.brief.files, settings);
  if (excess) throw new NodeError(excess);
  const asking = [order.brief.title, order.brief.description, ...order.brief.requirements];
  const need = {
    ...order.brief,
    to,
    asking,
    customerId: context.customerId,
    budgetMicros: order.budgetMicros,
    isTrial: order.isTrial,
  };
  const { peer, capability, why = order.why } = await choose(unit, need);
  const brief = briefFor(peer, order);
  const isGuest = peer.traits.answers === "callback";
  const isRouted = capability !== null && (to === null || order.tried !== undefined);
  const [retry, confirms] = [
    { ...DEFAULT_RETRY, ...order.retry },
    order.confirm || (settings.confirmBeforeSending && !order.isTrial),
  ];
  if (!capability && !brief.description) fail("value_missing", { name: "description" });
  if (!isGuest && !isRouted && order.retry.maxRetries) fail("peer_does_not_retry", { peer: peer.name });
  if (deadlineMs !== null && deadlineMs <= unit.nowMs) fail("deadline_in_past");
  const texts = [brief.title, brief.description, asText(brief.input), follows?.text ?? "", ...brief.requirements];
  if (!fitsOnWire({ texts, fileBytes: bytesIn(brief.files), isSealed: peer.sealingKey !== null }, settings)) {
    fail("too_large", { limit: settings.maxMessageBytes });
  }
  const key = earlier?.key ?? unit.newTaskKey();
  const taskId =
    order.taskId ?? (isGuest ? await nextTaskId(unit.db, context.customerId, unit.nowMs, key) : unit.newId());
  const terms: Terms = {
    key,
    taskId,
    digest,
    role: "requester",
    ...(await termsWith(unit, { peer, capability }, { brief, context, retry, budgetMicros: order.budgetMicros })),
    ...(await fundingOf(unit, { peer, capability }, isRouted, { ...need, to: null })),
    ...(isRouted && { route: { tried: order.tried ?? [], retry, confirms, hasMoved: false } }),
    priority: order.priority,
    context,
    review: order.review,
    step: order.step,
    follows,
    allowsSubtasks: order.allowsSubtasks || undefined,
    isMatched: why?.name === "chosen" || undefined,
    isTrial: order.isTrial,
    chain: await chainFor(unit, taskId, order),
    subtaskOf: order.subtaskOf,
    createdAtMs: unit.nowMs,
    deadlineMs: deadlineMs ?? unit.nowMs + DEFAULT_DURATION_MS,
  };
  if (earlier) await deleteTask(unit.db, earlier.key).then(() => deleteEventsOf(unit.db, earlier.key));
  if (brief.files.length > 0) await addBlobs(unit.db, terms.key, order.blobs);
  const opened = openAsRequester(terms, confirms);
  return advance(unit, null, why ? { ...opened, notes: [...opened.notes, why] } : opened);
}
