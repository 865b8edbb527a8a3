// The three ways in which a process keeps a node going: for good, for one round, and while it waits for something.

import { once } from "node:events";
import { Bell } from "../base/bell.js";
import { hurryOutbox } from "../engine/outbox.js";
import { Lease, RENEW_EVERY_MS } from "../store/leases.js";
import { type Context, report } from "./context.js";
import { runLane, SERVING_LEASE, type SendScope, sendLane, upkeepLanes } from "./lanes.js";
import { fetchMail, watchMail } from "./mailbox.js";
import { keepWorking, workWhatIsDue } from "./worker.js";

async function showPresence(context: Context, stop: AbortSignal): Promise<void> {
  const lease = new Lease(context.store, context.world, SERVING_LEASE);
  while (!stop.aborted) {
    await lease
      .hold(stop, async (signal) => void (signal.aborted || (await once(signal, "abort"))))
      .catch((error: unknown) => report(context, error));
    await new Bell().wait(RENEW_EVERY_MS, stop);
  }
}

export async function runForGood(context: Context, signal: AbortSignal): Promise<void> {
  const lanes = [...upkeepLanes(context, signal, "all"), runLane(context)];
  await Promise.all([keepWorking(context, lanes, signal), watchMail(context, signal), showPresence(context, signal)]);
}

export function sendWhatIsDue(context: Context, signal: AbortSignal, scope: SendScope): Promise<void> {
  return workWhatIsDue(context, [sendLane(context, signal, scope)], signal);
}

/** Sends, fetches, works, sends. A mailbox that cannot be read fails the round, but only after the rest is done. */
export async function runOneRound(context: Context, signal: AbortSignal): Promise<void> {
  await context.engine.run(hurryOutbox);
  await sendWhatIsDue(context, signal, "all");
  try {
    await fetchMail(context, signal);
  } finally {
    await workWhatIsDue(context, [...upkeepLanes(context, signal, "all"), runLane(context)], signal);
  }
}

/**
 * Keeps mail and timers going during `waiting`. It starts no runner, which the end of the wait would cut short.
 * If `waiting` gives true, sends that are under way take their time: one of them is the approval of the bill.
 */
export async function runWhile(
  context: Context,
  signal: AbortSignal,
  scope: SendScope,
  waiting: () => Promise<boolean>,
): Promise<void> {
  const [over, gaveUp] = [new AbortController(), new AbortController()];
  const stop = AbortSignal.any([signal, over.signal]);
  const hurry = AbortSignal.any([signal, gaveUp.signal]);
  const running = Promise.all([
    keepWorking(context, upkeepLanes(context, hurry, scope), stop),
    watchMail(context, stop),
  ]);
  try {
    if (!(await waiting())) gaveUp.abort();
  } finally {
    over.abort();
    await running;
  }
}
