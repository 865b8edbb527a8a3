import { Wakeup } from "../base/async.js";
import { codeOf } from "../base/error.js";
import { MINUTE_MS, SECOND_MS } from "../base/time.js";
import type { Context } from "./context.js";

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
