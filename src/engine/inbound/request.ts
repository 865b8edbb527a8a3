// A request from a proven peer: a new task, or one that we have been sent before.

import { type Problem, problem } from "../../base/error.js";
import { mismatchOf } from "../../base/schema/capability.js";
import { DAY_MS } from "../../base/time.js";
import { inDigits } from "../../billing/amount.js";
import type { Price } from "../../billing/types.js";
import { excessOf } from "../../file/files.js";
import { addBlobs } from "../../file/queries.js";
import type { TaskInbound } from "../../message/envelope.js";
import type { Message, Request } from "../../message/types.js";
import { supports } from "../../peer/traits.js";
import type { Capability, Peer } from "../../peer/types.js";
import { formerPrices, readCapabilities, readIdentity } from "../../settings/queries.js";
import { decideAsProvider, openAsProvider } from "../../task/provider.js";
import { askedInThread, findTask, getTask } from "../../task/queries.js";
import { hasBrief, requestDigest } from "../../task/repeat.js";
import { closesAtMs, DEFAULT_DURATION_MS, deadlineOfExpiry, isKeptOut, NO_CONTEXT, newTask } from "../../task/task.js";
import type { Brief, Followed, Refusal, Task, TaskError, Terms } from "../../task/types.js";
import { wasEarnedBefore } from "../../workspace/queries.js";
import { whyExhausted } from "../money/allowance.js";
import { isOnOrigin, keepCallback } from "../outbound/callbacks.js";
import { introduce } from "../peer/card.js";
import { advance, applyAsProvider, applyDueAlarms } from "../task/advance.js";
import type { UnitOfWork } from "../unit.js";
import type { Arrival, Proven } from "./arrival.js";

/** How long a requester that has not heard of a change still gets the price that it read. */
const PRICE_GRACE_MS = 7 * DAY_MS;

interface FromPeer extends Arrival<TaskInbound> {
  peer: Peer;
}

/** A message about a task, from a sender that is believed. */
export interface Admission extends FromPeer, Proven {
  task: Task | null;
  /** The owner has just approved this very message, and need not be asked about its task again. */
  vouched: boolean;
}

/** The capability that a brief asks for. A node that declares none takes any. */
async function matchBrief(
  unit: UnitOfWork,
  { capability: id, input }: Brief,
): Promise<{ capability: Capability | null; error: (TaskError & { message: Problem }) | null }> {
  const declared = id === null ? [] : await readCapabilities(unit.db);
  const capability = declared.find((each) => each.id === id) ?? null;
  if (declared.length === 0) return { capability, error: null };
  if (!capability) {
    const message = problem("capability_not_offered", {
      id: id ?? "",
      offered: declared.map((each) => each.id).join(", "),
    });
    return { capability, error: { code: "CAPABILITY_UNAVAILABLE", message, retryable: false } };
  }
  const message = mismatchOf(capability.inputSchema, input, "input");
  return { capability, error: message && { code: "INVALID_INPUT", message } };
}

/** Why to turn away a request that came by HTTP. `task` is the one that it repeats, if any. */
export async function whyUnfit(
  unit: UnitOfWork,
  peer: Peer,
  inbound: TaskInbound,
  task: Task | null,
): Promise<Problem | null> {
  const { message, callback } = inbound;
  const { answers } = peer.traits;
  if (message.type !== "request" || answers === "mailed") return null;
  if (callback && !isOnOrigin(peer, callback)) {
    return problem("callback_origin_unknown", { origin: new URL(callback.url).origin, id: peer.id });
  }
  if (answers === "callback" && !callback && peer.address === null) return problem("callback_missing", { id: peer.id });
  return task ? null : ((await matchBrief(unit, message.brief)).error?.message ?? null);
}

/** The price that the request names, if we have offered it lately. One that names none gets that of its arrival. */
async function priceFor(
  unit: UnitOfWork,
  { price: named }: Request,
  atMs: number,
): Promise<{ price: Price; fault: Problem | null }> {
  const settings = await unit.settings();
  const now = { ratePerKToken: settings.ratePerKToken, profitMargin: settings.profitMargin, untilMs: Infinity };
  const offers = [...((await formerPrices.read(unit.db)) ?? []), now];
  const isNamed = (offer: Price): boolean =>
    (named?.ratePerKToken ?? offer.ratePerKToken) === offer.ratePerKToken &&
    (named?.profitMargin ?? offer.profitMargin) === offer.profitMargin;
  const offer =
    offers.find((each) => each.untilMs > atMs && isNamed(each)) ??
    offers.findLast((each) => each.untilMs > atMs - PRICE_GRACE_MS && isNamed(each));
  const { ratePerKToken, profitMargin } = offer ?? now;
  const fault = offer ? null : problem("price_changed", { rate: inDigits(ratePerKToken), margin: profitMargin });
  return { price: { ratePerKToken, profitMargin }, fault };
}

/** A request for a capability may say nothing but its input. What the owner declared tells the runner the rest. */
function explained(brief: Brief, capability: Capability | null): Brief {
  if (brief.capability === null) return brief;
  const title = capability?.name ?? brief.capability;
  const shape = capability?.outputSchema ?? null;
  return {
    ...brief,
    title,
    description: [capability?.description, brief.description].filter(Boolean).join("\n\n") || title,
    requirements: [...brief.requirements, ...(shape === null ? [] : [`Output schema: ${JSON.stringify(shape)}`])],
    outputFormat: shape === null ? "text" : "json",
  };
}

function termsOf(unit: UnitOfWork, sender: FromPeer, request: Request, key: string, price: Price): Terms {
  const { rawMessage, inbound, peer } = sender;
  return {
    key,
    taskId: inbound.taskId,
    requestHash: inbound.requestHash,
    role: "provider",
    peerId: peer.id,
    peerName: peer.name,
    peerAddress: peer.address,
    traits: inbound.traits ?? peer.traits,
    brief: request.brief,
    priority: request.priority ?? "normal",
    context: request.context ?? NO_CONTEXT,
    retry: null,
    review: false,
    outputSchema: null,
    budgetMicros: request.budgetMicros,
    price,
    allowsSubtasks: request.allowsSubtasks,
    chain: request.chain,
    createdAtMs: unit.nowMs,
    deadlineMs: request.deadlineMs ?? rawMessage.atMs + DEFAULT_DURATION_MS,
  };
}

/** What is asked for, for whom, and at what cost. A retry may bring another deadline, priority or callback. */
function digestOf({ brief, context, budgetMicros }: Request): string {
  return requestDigest([brief, context?.customerId ?? null, budgetMicros]);
}

/** Whether a request under this task's id is the one that made it. */
export async function isRepeatOf(unit: UnitOfWork, task: Task, request: Request): Promise<boolean> {
  if (task.digest !== undefined) return task.digest === digestOf(request);
  // We may never have seen the request of such a task, and its repeat gets no result.
  if (task.isDormant || task.status === "cancelled") return true;
  const { capability } = await matchBrief(unit, request.brief);
  const isSameCustomer = task.context.customerId === (request.context?.customerId ?? null);
  return isSameCustomer && hasBrief(task, explained(request.brief, capability));
}

/**
 * The task that a request follows, among those of the same requester alone. One that names only its conversation follows
 * the task there that it refers to, or else the latest.
 */
async function earlierTask({ db }: UnitOfWork, { inbound, peer }: FromPeer, request: Request): Promise<Task | null> {
  if (request.follows !== undefined)
    return findTask(db, { role: "provider", peerId: peer.id, taskId: request.follows });
  if (!inbound.ids?.threadId || inbound.isFirstInThread) return null;
  const thread = await askedInThread(db, peer.id, inbound.ids.threadId);
  const found = thread.find(({ taskId }) => request.context?.relatedTasks.includes(taskId)) ?? thread[0];
  return found ? getTask(db, found.key) : null;
}

/** A task that the owner has not let in must not reach the runner as history, so it is passed over. */
function linkTo(earlier: Task): Followed | undefined {
  return isKeptOut(earlier) ? earlier.follows : { key: earlier.key, taskId: earlier.taskId };
}

/** Why a task's links to other tasks rule it out. A requester that names the earlier task has its own copy to send. */
async function whyUnlinked(
  unit: UnitOfWork,
  { follows, chain }: Request,
  earlier: Task | null,
): Promise<Problem | null> {
  if (follows !== undefined && (!earlier || earlier.bodiesDroppedAtMs !== undefined))
    return problem("followed_unknown", { id: follows });
  const isCycle = chain?.ancestors.includes((await readIdentity(unit.db)).agentId);
  return isCycle ? problem("subtask_cycle", { peer: (await unit.settings()).name }) : null;
}

export async function takeRequest(
  unit: UnitOfWork,
  admission: Admission,
  request: Request,
  key: string,
): Promise<Task | Refusal> {
  const { rawMessage, inbound, peer, task: known, vouched } = admission;
  // Each dispatch may bring its own callback. Mail that may be forged does not get to divert one that a key proved.
  if (peer.traits.answers === "callback" && (!known || rawMessage.caller))
    await keepCallback(unit, key, inbound.callback);
  if (known) {
    const again =
      known.isDormant || rawMessage.atMs >= closesAtMs(known)
        ? { refused: "repeat" as const }
        : await applyAsProvider(unit, known, { type: "requested" });
    return "refused" in again ? again : applyDueAlarms(unit, again, unit.nowMs);
  }
  if (await wasEarnedBefore(unit.db, peer.id, inbound.taskId)) return { refused: "task_closed" };
  const settings = await unit.settings();
  const { capability, error } = await matchBrief(unit, request.brief);
  const { price, fault: stale } = await priceFor(unit, request, rawMessage.atMs);
  const excess = excessOf(request.brief.files, settings);
  const earlier = await earlierTask(unit, admission, request);
  const terms: Terms = {
    ...termsOf(unit, admission, request, key, price),
    brief: explained(excess ? { ...request.brief, files: [] } : request.brief, capability),
    outputSchema: capability?.outputSchema ?? null,
    digest: digestOf(request),
    follows: earlier ? linkTo(earlier) : undefined,
  };
  if (!excess) await addBlobs(unit.db, key, inbound.blobs);
  if (stale && supports(peer.traits, "followsCards")) await introduce(unit, peer);
  const reason =
    stale ?? excess ?? (await whyUnlinked(unit, request, earlier)) ?? (await whyExhausted(unit.db, terms, unit.nowMs));
  const askOwner = !error && !reason && !vouched && (settings.confirmBeforeTaking || peer.trustLevel === "ask");
  const opened = openAsProvider(terms, askOwner);
  const stored = await advance(unit, null, { ...opened, task: { ...opened.task, ...inbound.ids } });
  const task = await applyDueAlarms(unit, stored, unit.nowMs);
  const end = error ? { type: "failed" as const, error } : reason && { type: "rejected" as const, reason };
  const ended = end && (await applyAsProvider(unit, task, end));
  return ended && !("refused" in ended) ? ended : task;
}

/** A task of which nothing is known but whose it is, and its id. */
export async function emptyTask(unit: UnitOfWork, sender: FromPeer, key: string): Promise<Task> {
  const { expiresAtMs } = sender.inbound;
  const { ratePerKToken, profitMargin } = await unit.settings();
  const request: Request = {
    type: "request",
    brief: {
      title: "",
      description: "",
      requirements: [],
      capability: null,
      input: null,
      files: [],
      outputFormat: "text",
    },
    budgetMicros: null,
    deadlineMs: expiresAtMs === null ? null : deadlineOfExpiry(expiresAtMs),
  };
  return newTask(termsOf(unit, sender, request, key, { ratePerKToken, profitMargin }), null);
}

/** A cancel that has overtaken its request leaves a cancelled task for that request to find. */
export async function takeEarlyCancel(
  unit: UnitOfWork,
  admission: Admission,
  { reason }: Extract<Message, { type: "cancel" }>,
  key: string,
): Promise<Task | Refusal> {
  const decision = decideAsProvider(await emptyTask(unit, admission, key), { type: "cancel", reason }, unit.nowMs);
  return "refused" in decision ? decision : advance(unit, null, decision);
}
