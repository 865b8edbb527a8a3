import { Bell } from "../base/bell.js";
import { MINUTE_MS } from "../base/time.js";
import type { Context } from "./context.js";

/** Asks `holds` now, after each commit and when `bell` rings. Returns once it is true, after `timeoutMs`, or on abort. */
export async function until(
  { store }: Context,
  holds: () => Promise<boolean>,
  timeoutMs: number,
  signal: AbortSignal,
  bell: Bell = new Bell(),
): Promise<void> {
  const unsubscribe = store.onChange(bell.ring);
  const endAt = performance.now() + timeoutMs;
  try {
    while (!signal.aborted && !(await holds()) && performance.now() < endAt) {
      await bell.wait(Math.min(endAt - performance.now(), MINUTE_MS), signal);
    }
  } finally {
    unsubscribe();
  }
}
