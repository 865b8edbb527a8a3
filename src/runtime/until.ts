// Trying again until something holds, or until the store takes it.

import { pauseFor, Wakeup } from "../base/async.js";
import { codeOf } from "../base/error.js";
import { MINUTE_MS, SECOND_MS } from "../base/time.js";
import { type Context, report } from "./context.js";

/**
 * Asks `isMet` now, after each commit and when `wakeup` is woken. Returns once it is true, after `timeoutMs`, or on abort.
 * It waits out a database that is down.
 */
export async function until(
  { store }: Context,
  isMet: () => Promise<boolean>,
  timeoutMs: number,
  signal: AbortSignal,
  wakeup: Wakeup = new Wakeup(),
): Promise<void> {
  const unsubscribe = store.onChange(wakeup.wake);
  const endAt = performance.now() + timeoutMs;
  try {
    while (!signal.aborted) {
      const answer = await isMet().catch((error: unknown) =>
        codeOf(error) === "store_failed" ? null : Promise.reject(error),
      );
      if (answer || performance.now() >= endAt) return;
      await wakeup.wait(Math.min(endAt - performance.now(), answer === null ? SECOND_MS : MINUTE_MS), signal);
    }
  } finally {
    unsubscribe();
  }
}

/**
 * Commits something that exists only in memory, such as a result, and waits out a database that is down or full.
 * It gives up after `limitMs`, or one try after `signal` aborts. `commit` must be safe to repeat: one whose connection
 * broke may have gone through.
 */
export async function persist<T>(
  context: Context,
  limitMs: number,
  signal: AbortSignal,
  commit: () => Promise<T>,
): Promise<T> {
  const giveUpAt = performance.now() + limitMs;
  for (let tries = 1; ; tries++) {
    const isLast = signal.aborted || performance.now() >= giveUpAt;
    try {
      return await commit();
    } catch (error) {
      if (isLast || codeOf(error) !== "store_failed") throw error;
      if (tries === 1) await report(context, error);
    }
    await pauseFor(SECOND_MS, signal);
  }
}
