// Polls a provider for a task of ours. What a lookup brings enters like any other message.

import { abortAfter } from "../../base/async.js";
import { problemOf } from "../../base/error.js";
import { MINUTE_MS, SECOND_MS } from "../../base/time.js";
import { isOldNews, noteLookupFailure, receiveReply } from "../../engine/inbound/polled.js";
import { receiveProgress } from "../../engine/task/progress.js";
import { findMessage } from "../../message/queries.js";
import type { Handoff } from "../../message/transport.js";
import { lastCallFailed, noteCall } from "../../peer/calls.js";
import { findPeer } from "../../peer/queries.js";
import type { Peer } from "../../peer/types.js";
import { readSettings } from "../../settings/queries.js";
import type { Job } from "../../store/jobs.js";
import { getTask } from "../../task/queries.js";
import { awaitsOutcome, isFollowed } from "../../task/task.js";
import type { Task } from "../../task/types.js";
import type { Context } from "../context.js";
import { responseOf } from "../intake.js";
import { Reporter } from "../reporter.js";
import type { Done } from "./worker.js";

const LEAST_PAUSE_MS = 250;
const MOST_PAUSE_MS = 30 * SECOND_MS;
/** For a task that waits for an owner, ours or theirs. */
const IDLE_PAUSE_MS = 5 * MINUTE_MS;
/** A stream can die without a sign, so none is trusted for longer. */
const WATCH_MS = MINUTE_MS;
const LAST_LOOK_MS = 5 * SECOND_MS;
const MAX_POSTPONEMENTS = 5;

function isAtWork(task: Task): boolean {
  return awaitsOutcome(task) && task.waitingFor === null;
}

/** A third of the time since the last change: a quick task is seen quickly, and a slow one costs its provider little. */
function pauseMsOf(task: Task, nowMs: number): number {
  const most = isAtWork(task) ? MOST_PAUSE_MS : IDLE_PAUSE_MS;
  return Math.round(Math.min(Math.max((nowMs - task.updatedAtMs) / 3, LEAST_PAUSE_MS), most));
}

function load({ store, world }: Context, key: string): Promise<{ task: Task; peer: Peer } | null> {
  return store.read(async (db) => {
    const task = await getTask(db, key);
    const peer = isFollowed(task, world.nowMs()) ? await findPeer(db, "id", task.peerId) : null;
    return peer?.url && peer.binding && peer.trustLevel !== "blocked" ? { task, peer } : null;
  });
}

/** Gives false if the provider did not answer. `isLast` takes a result even if its files were cut short. */
async function look(
  context: Context,
  { key, remoteId }: Task,
  peer: Peer,
  signal: AbortSignal,
  isLast = false,
): Promise<boolean> {
  const { store, engine, world, protocols } = context;
  const request =
    remoteId === null ? await store.read((db) => findMessage(db, { taskKey: key, type: "request" })) : null;
  const handoff = await (await protocols.client(peer.dialect))
    .lookUp(peer, remoteId === null ? { messageId: request?.id ?? "" } : { remoteId }, signal)
    .catch((error: unknown): Handoff => ({ outcome: "later", problem: problemOf(error) }));
  if (handoff.outcome !== "sent") {
    // Few agents can list their tasks, and the owner has been asked about a request that is in doubt.
    if (remoteId !== null && !signal.aborted) await engine.run(noteLookupFailure, key, handoff.problem);
    return false;
  }
  if (signal.aborted && !isLast) return false;
  const { response } = handoff;
  const [task, limits] = [await store.read((db) => getTask(db, key)), await store.read(readSettings)];
  const reply =
    response && (await protocols.codec(peer.dialect)).readReply(response, { task, isDispatch: false }, limits);
  if (reply && "fault" in reply) {
    const { message } = reply.fault;
    if (typeof message !== "string") await engine.run(noteLookupFailure, key, message);
    return false;
  }
  if (await store.read((db) => lastCallFailed(db, peer.id)))
    await store.transaction((tx) => noteCall(tx, peer.id, null, null), "concurrent");
  if (!reply || (await store.read((db) => isOldNews(db, reply.inbound)))) return true;
  // Nobody knows when it was ready, so what is found before the task has timed out counts as in time.
  const atMs = awaitsOutcome(task) ? Math.min(world.nowMs(), task.deadlineMs - 1) : world.nowMs();
  const rawMessage = { ...responseOf(context, peer.id, response?.text ?? ""), atMs };
  await engine.runConcurrently(receiveReply, { rawMessage, inbound: reply.inbound });
  return true;
}

/** One look. With `mayWait`, it comes once the task's stream has something to tell. */
export async function follow(context: Context, key: string, signal: AbortSignal, mayWait: boolean): Promise<Done> {
  const { world } = context;
  const followed = await load(context, key);
  if (!followed) return {};
  const { task, peer } = followed;
  const startedAtMs = world.nowMs();
  let hasChanged = false;
  if (mayWait && task.remoteId !== null && isAtWork(task)) {
    const client = await context.protocols.client(peer.dialect);
    const reporter = new Reporter((text) =>
      context.engine.runConcurrently(async (unit) =>
        receiveProgress(unit, await getTask(unit.db, key), { text, number: null }),
      ),
    );
    hasChanged = await client
      .watch(peer, task.remoteId, abortAfter(signal, WATCH_MS), reporter.report)
      .catch(() => false);
    await reporter.close();
  }
  if (signal.aborted) return { againAtMs: world.nowMs() };
  await look(context, task, peer, signal);
  const againAtMs = hasChanged ? world.nowMs() + LEAST_PAUSE_MS : startedAtMs + pauseMsOf(task, startedAtMs);
  return { againAtMs, stalled: true };
}

/** A laptop that slept through a deadline looks once more before the task times out, and waits a little for its network. */
export async function hasLookedUp(context: Context, timer: Job, signal: AbortSignal): Promise<boolean> {
  const followed = await load(context, timer.subject);
  if (!followed || !awaitsOutcome(followed.task)) return true;
  const { task, peer } = followed;
  const hasSlept = context.world.nowMs() - task.deadlineMs > MINUTE_MS;
  const isAnswered = await look(context, task, peer, abortAfter(signal, LAST_LOOK_MS), true);
  return isAnswered || !hasSlept || timer.attempts > MAX_POSTPONEMENTS;
}
