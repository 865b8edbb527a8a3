import { pauseFor } from "../base/async.js";
import { codeOf } from "../base/error.js";
import { SECOND_MS } from "../base/time.js";
import { type Context, report } from "./context.js";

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
