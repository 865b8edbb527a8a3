// The three ways in which a process keeps a node going: for good, for one round, and while it waits for something.

import { once, setMaxListeners } from "node:events";
import { pauseFor } from "../base/async.js";
import { SECOND_MS } from "../base/time.js";
import { hurryLookups } from "../engine/inbound/polled.js";
import { hurryOutbox } from "../engine/outbound/outbox.js";
import { hasNewFeatures, publishCard } from "../engine/peer/card.js";
import { readBots } from "../feed/desk/queries.js";
import { readSettings } from "../settings/queries.js";
import { Lease, RENEW_EVERY_MS, SERVING_LEASE } from "../store/leases.js";
import { refreshBills } from "./collect/bill-news.js";
import { collectFromAll, collectWhile, finishLooks, keepCollecting } from "./collect/polling.js";
import { type Context, report } from "./context.js";
import { keepIndexing } from "./indexing.js";
import type { Waiter } from "./jobs/attempt.js";
import {
  answersOnly,
  followHandler,
  isServed,
  noticeHandler,
  type SendScope,
  sendHandler,
  upkeepHandlers,
  webhookHandler,
} from "./jobs/handlers.js";
import { progressHandler } from "./jobs/progress.js";
import { runHandler } from "./jobs/run.js";
import { checkClock, watchClock } from "./jobs/schedule.js";
import { keepWorking, workWhatIsDue } from "./jobs/worker.js";
import { until } from "./until.js";

function watchAll({ channels }: Context, stop: AbortSignal): Promise<void>[] {
  return channels.flatMap(({ reader }) => reader?.watch(stop) ?? []);
}

/** One reader's failure is thrown only once the others have ended. */
async function catchUpAll({ channels }: Context, signal: AbortSignal): Promise<void> {
  const reads = channels.map(({ reader }) => reader?.catchUp(signal));
  await Promise.allSettled(reads);
  await Promise.all(reads);
}

/** Friends use a feature only once our card has told them of it. */
async function announceUpgrade(context: Context): Promise<void> {
  const announce = async (): Promise<unknown> =>
    (await context.store.read(hasNewFeatures)) && context.engine.run(publishCard);
  await announce().catch((error: unknown) => report(context, error));
}

/** Most nodes have no bot, and never load the code for one. */
async function keepBots(context: Context, stop: AbortSignal): Promise<void> {
  const hasBot = async (): Promise<boolean> => {
    // The pause keeps a busy node from asking after every commit.
    await pauseFor(SECOND_MS / 4, stop);
    return (await context.store.read(readBots)).length > 0;
  };
  await until(context, hasBot, Number.POSITIVE_INFINITY, stop);
  if (!stop.aborted) await (await context.desk()).keepBots(stop);
}

async function showPresence(context: Context, stop: AbortSignal): Promise<void> {
  const lease = new Lease(context.store, context.world, SERVING_LEASE);
  while (!stop.aborted) {
    await lease
      .hold(stop, async (signal) => void (signal.aborted || (await once(signal, "abort"))))
      .catch((error: unknown) => report(context, error));
    await pauseFor(RENEW_EVERY_MS, stop);
  }
}

/**
 * After `stop` it takes up nothing new, finishes what is under way and sends the outcomes, for `drainSeconds` at most.
 * `halt` ends all of that at once.
 */
export async function runForGood(context: Context, stop: AbortSignal, halt: AbortSignal): Promise<void> {
  const [expired, drained] = [new AbortController(), new AbortController()];
  const stopping = AbortSignal.any([stop, halt]);
  const cutOff = AbortSignal.any([expired.signal, halt]);
  setMaxListeners(Infinity, stopping, cutOff);
  const limitDraining = async (): Promise<void> => {
    if (!stopping.aborted) await once(stopping, "abort");
    const drainMs = await context.store.read(readSettings).then(
      ({ drainSeconds }) => drainSeconds * SECOND_MS,
      () => 0,
    );
    await pauseFor(drainMs, drained.signal);
    expired.abort();
  };
  const work = async (): Promise<void> => {
    await announceUpgrade(context);
    const handlers = [
      ...upkeepHandlers(context, cutOff, "all"),
      followHandler(context, "all", stopping),
      runHandler(context),
    ];
    await keepWorking(context, handlers, stopping, cutOff);
    await workWhatIsDue(context, [answersOnly(context, sendHandler(context, cutOff, "all"))], cutOff).catch(
      (error: unknown) => report(context, error),
    );
  };
  await Promise.all([
    work().finally(() => drained.abort()),
    limitDraining(),
    ...watchAll(context, stopping),
    keepCollecting(context, stopping),
    keepBots(context, stopping),
    showPresence(context, drained.signal),
    keepIndexing(context, stopping),
    watchClock(context, stopping),
  ]);
}

export function sendWhatIsDue(context: Context, signal: AbortSignal, scope: SendScope): Promise<void> {
  const sends = sendHandler(context, signal, scope, scope !== "all");
  const news = [noticeHandler(context, signal, scope), webhookHandler(context, signal, scope, scope !== "all")];
  return workWhatIsDue(context, [sends, progressHandler(context, signal), ...news], signal);
}

/** Sends, fetches, works, sends. A reader that throws fails the round, but only after the rest is done. */
export async function runOneRound(context: Context, signal: AbortSignal, startsWork: boolean = true): Promise<void> {
  await checkClock(context);
  await announceUpgrade(context);
  await context.engine.run(async (unit) => {
    await hurryOutbox(unit);
    await hurryLookups(unit);
  });
  await sendWhatIsDue(context, signal, "all");
  try {
    await collectFromAll(context, signal);
    await catchUpAll(context, signal);
  } finally {
    const handlers = [...upkeepHandlers(context, signal, "all"), followHandler(context, "all", null)];
    // A round reads its channels once, and a runner that has hired needs what comes after that.
    const wait: Waiter = (isOver, peerId, stop) =>
      runUntil(context, stop, { peerId }, isOver, Number.POSITIVE_INFINITY);
    await workWhatIsDue(context, startsWork ? [...handlers, runHandler(context, wait)] : handlers, signal);
  }
}

function peerOf(scope: SendScope): string | undefined {
  return scope === "all" ? undefined : scope.peerId;
}

/**
 * Keeps sends, readers and timers going during `waiting`. It starts no runner, which the end of the wait would cut short.
 * If `waiting` gives true, sends that are under way take their time: one of them is the approval of the bill.
 */
async function runWhile(
  context: Context,
  signal: AbortSignal,
  scope: SendScope,
  waiting: () => Promise<boolean>,
): Promise<void> {
  const [over, gaveUp] = [new AbortController(), new AbortController()];
  const stop = AbortSignal.any([signal, over.signal]);
  const hurry = AbortSignal.any([signal, gaveUp.signal]);
  const { store, world } = context;
  const collecting = collectWhile(context, {
    peerId: peerOf(scope),
    isServed: () => store.read((db) => isServed(db, world.nowMs())),
    stop,
  });
  const running = Promise.all([
    collecting.then((looks) => finishLooks(looks, !gaveUp.signal.aborted, signal)),
    keepWorking(context, [...upkeepHandlers(context, hurry, scope), followHandler(context, scope, stop)], stop),
    ...watchAll(context, stop),
  ]);
  try {
    if (!(await waiting())) gaveUp.abort();
  } finally {
    over.abort();
    await running;
  }
}

/**
 * Keeps the node going until `isOver`, which is asked after each commit, or until `timeoutMs`. Once it is over, what is
 * due is sent: paying queues an approval, and the provider books its income only when that arrives. That work is the
 * node's own, whoever waits.
 */
export async function runUntil(
  { root: context }: Context,
  signal: AbortSignal,
  scope: SendScope,
  isOver: () => Promise<boolean>,
  timeoutMs: number,
): Promise<void> {
  let wasOver = await isOver();
  const look = async (): Promise<boolean> => {
    wasOver = await isOver();
    return wasOver;
  };
  if (wasOver) {
    await refreshBills(context, peerOf(scope), signal);
    await look();
  }
  if (!wasOver) {
    await runWhile(context, signal, scope, () => until(context, look, timeoutMs, signal).then(() => wasOver));
    // A look that was under way when the time ran out may have brought the result.
    if (!wasOver && !signal.aborted) await look();
  }
  if (wasOver) await sendWhatIsDue(context, signal, scope);
}
