// A task's runner hires other agents. Each subtask is an ordinary task of ours, within its parent's budget and deadline.

import { codeOf, fail } from "../../base/error.js";
import { formatMicros } from "../../billing/amount.js";
import { availableFunds } from "../../billing/ledger.js";
import { budgetHeldBy } from "../../billing/price.js";
import type { Micros } from "../../billing/types.js";
import { takesTasks } from "../../peer/peer.js";
import { listPeers, resolvePeer } from "../../peer/queries.js";
import { charges } from "../../peer/tariff.js";
import type { Peer } from "../../peer/types.js";
import { readSettings } from "../../settings/queries.js";
import type { Db } from "../../store/schema.js";
import { chainOf, isAncestor, MAX_SUBTASKS, mayGoDeeper, subtaskDeadlineMs } from "../../task/chain.js";
import { getTask, subtasksOf } from "../../task/queries.js";
import { requestDigest } from "../../task/repeat.js";
import { hasEnded, isAtWork, NO_CONTEXT } from "../../task/task.js";
import type { Chain, Task } from "../../task/types.js";
import { fixedPriceOf } from "../money/hold.js";
import { committedTo, exchangePrice, roomForSubtasks, type Spending } from "../money/subcontract.js";
import type { UnitOfWork } from "../unit.js";
import { advance } from "./advance.js";
import { choose } from "./choose.js";
import { delegate, type Order } from "./delegate.js";

/** One attempt at an incoming task. */
export interface AttemptId {
  key: string;
  attempt: number;
}

export interface Hiring extends Pick<Order, "to" | "brief" | "blobs" | "fileTexts" | "follows" | "deadlineMs"> {
  /** Tells it from another subtask that asks for the same. */
  label: string | null;
  /** The default is half of what is left, so that work which names none can hire again, and finish. */
  budgetMicros: Micros | "all" | null;
  /** False keeps the subtask's provider from hiring in turn. */
  allowsSubtasks: boolean;
  /** The owner has had the task passed on to the peer in `to`, and the card says so. */
  isForwarded?: boolean;
}

/** Work that has been cancelled, or replaced by another attempt, can spend nothing more. */
export async function taskAtWork(db: Db, { key, attempt }: AttemptId): Promise<Task> {
  const task = await getTask(db, key);
  return isAtWork(task) && task.attempt === attempt ? task : fail("task_ended");
}

async function placeInChain(db: Db, parent: Task): Promise<Chain> {
  return chainOf(parent, (await readSettings(db)).maxSubtaskDepth);
}

const isSubcontractor = ({ subcontract }: Peer): boolean => subcontract === true;

/** The peers that this task's runner could hire now. */
export async function hireableFor(db: Db, parent: Task): Promise<Peer[]> {
  if (!parent.allowsSubtasks) return [];
  const chain = await placeInChain(db, parent);
  const peers = (await listPeers(db)).reverse().filter(isSubcontractor).filter(takesTasks);
  return peers.filter((peer) => mayGoDeeper(chain) && !isAncestor(parent, chain, peer));
}

/** The runner learns of no peer but those that it may hire. */
async function namedSubcontractor(db: Db, { to, isForwarded }: Hiring): Promise<Peer | null> {
  if (to === null) return null;
  return resolvePeer(db, to, isForwarded ? undefined : isSubcontractor).catch((error: unknown) =>
    codeOf(error) === "peer_unknown" && !isForwarded
      ? fail("not_a_subcontractor", { peer: to })
      : Promise.reject(error),
  );
}

async function chooseSubcontractor(unit: UnitOfWork, parent: Task, { brief, budgetMicros }: Hiring): Promise<Peer> {
  const ids = new Set((await hireableFor(unit.db, parent)).map(({ id }) => id));
  const need = { ...brief, to: null, asking: [brief.description, ...brief.requirements], customerId: null };
  const named = budgetMicros === "all" ? null : budgetMicros;
  const { peer } = await choose(unit, { ...need, budgetMicros: named }, ({ id }) => ids.has(id)).catch(
    (error: unknown) =>
      ["capability_unknown", "no_match"].includes(codeOf(error))
        ? fail("no_subcontractor_fits")
        : Promise.reject(error),
  );
  return peer;
}

/** A budget that nobody has named is lowered until the node's funds cover it, in steps too coarse to give those away. */
async function withinFunds(db: Db, usualMicros: Micros): Promise<Micros> {
  const fundedMicros = budgetHeldBy(await availableFunds(db));
  return [1, 2, 4, 8].map((part) => Math.ceil(usualMicros / part)).find((each) => each <= fundedMicros) ?? usualMicros;
}

async function budgetFor(
  db: Db,
  peer: Peer,
  { brief, budgetMicros: wanted }: Hiring,
  roomMicros: Micros,
): Promise<Micros> {
  if (!charges(peer, brief.capability)) return 0;
  const priceMicros = fixedPriceOf(peer, brief.capability);
  if (priceMicros !== null && priceMicros <= roomMicros && typeof wanted !== "number") return priceMicros;
  const mostMicros = priceMicros === null ? budgetHeldBy(roomMicros) : roomMicros;
  const usualMicros = wanted === "all" ? mostMicros : Math.ceil(mostMicros / 2);
  const budgetMicros = typeof wanted === "number" ? wanted : await withinFunds(db, usualMicros);
  const fits = budgetMicros > 0 && budgetMicros <= mostMicros;
  return fits ? budgetMicros : fail("subtask_over_budget", { most: formatMicros(mostMicros) });
}

/**
 * Idempotent by what is asked and of whom, so work that is started again, or that asks again after a broken connection,
 * gets the subtask that it has bought. Only one that has ended with no result is bought anew.
 */
export async function hire(unit: UnitOfWork, at: AttemptId, spending: Spending, hiring: Hiring): Promise<Task> {
  const { db, nowMs } = unit;
  const parent = await taskAtWork(db, at);
  if (!parent.allowsSubtasks && !hiring.isForwarded) fail("subtasks_not_allowed");
  if (!hiring.brief.description && hiring.brief.capability === null) fail("value_missing", { name: "description" });
  const [named, subtasks] = [await namedSubcontractor(db, hiring), await subtasksOf(db, parent)];
  const digest = requestDigest([named?.id, hiring.brief, hiring.label, hiring.follows?.key]);
  const earlier = subtasks.findLast(({ subtaskOf }) => subtaskOf?.digest === digest);
  if (earlier && (earlier.status === "completed" || !hasEnded(earlier))) return earlier;
  if (subtasks.length >= MAX_SUBTASKS) fail("subtasks_too_many", { limit: MAX_SUBTASKS });
  const chain = await placeInChain(db, parent);
  if (!mayGoDeeper(chain)) fail("subtask_too_deep", { limit: chain.maxDepth });
  const peer = named ?? (await chooseSubcontractor(unit, parent, hiring));
  if (isAncestor(parent, chain, peer)) fail("subtask_cycle", { peer: peer.name });
  const latestMs = subtaskDeadlineMs(parent, nowMs);
  const { key, taskId, peerId } = parent;
  const subtask = await delegate(unit, {
    ...hiring,
    to: `@${peer.id}`,
    taskId: null,
    priority: parent.priority,
    context: NO_CONTEXT,
    retry: {},
    review: false,
    budgetMicros: await budgetFor(db, peer, hiring, roomForSubtasks(parent, spending, committedTo(subtasks, nowMs))),
    deadlineMs: Math.min(hiring.deadlineMs ?? latestMs, latestMs),
    allowsSubtasks: hiring.allowsSubtasks && parent.allowsSubtasks,
    subtaskOf: { key, taskId, peerId, price: exchangePrice(parent), latestMs, digest, label: hiring.label },
    parentChain: chain,
  });
  await advance(unit, parent, {
    task: { ...parent, subtaskCount: subtasks.length + 1 },
    notes: [{ name: "hired", peer: peer.name, id: subtask.taskId }],
  });
  return subtask;
}
