// What keeps a time from firing twice, and a schedule from falling silent, when the clock goes back.
//
// A node cannot tell a clock that was set back from one that had been ahead. So after a short step back a schedule waits
// for its next time. After a long one it starts again from the present, and passes over the times that it has had.

import { DAY_MS, MINUTE_MS } from "../base/time.js";
import type { Schedule, Stretch } from "./types.js";

/** More than any two time zones differ, which is the usual way for a clock to be wrong. */
const LONG_STEP_MS = 2 * DAY_MS;
/** Instances' clocks differ a little. */
const SLACK_MS = MINUTE_MS;
/** Before the present, and as many again after it. */
const MAX_STRETCHES = 8;

export function isStranded({ nextAtMs, setAtMs }: Schedule, nowMs: number): boolean {
  return nextAtMs !== null && setAtMs - nowMs > LONG_STEP_MS;
}

/** What the clock read before it went back, while the schedule waits for it to get there again. Otherwise null. */
export function heldUntil({ nextAtMs, setAtMs, spent }: Schedule, nowMs: number): number | null {
  if (nextAtMs === null) return null;
  const wasAtMs = Math.max(setAtMs, ...spent.flatMap(([, lastMs]) => (lastMs < nextAtMs ? lastMs : [])));
  return wasAtMs - nowMs > SLACK_MS ? wasAtMs : null;
}

/** It is held, and the owner has yet to hear of that. */
export function isHeldUntold(schedule: Schedule, nowMs: number): boolean {
  return heldUntil(schedule, nowMs) !== null && schedule.trouble?.code !== "schedule_clock_behind";
}

/** Where a clock that was far behind for a while, as after a flat battery, has come back to. Null unless it just has. */
export function returnedTo({ resetFromMs, setAtMs }: Schedule, nowMs: number): number | null {
  return resetFromMs !== undefined && resetFromMs <= nowMs && resetFromMs - setAtMs > LONG_STEP_MS ? resetFromMs : null;
}

export function stretchAt(spent: Stretch[], timeMs: number): Stretch | undefined {
  return spent.find(([firstMs, lastMs]) => firstMs <= timeMs && timeMs <= lastMs);
}

/** The narrowest gaps are closed first, so the one that a wrong clock has left stays open. So do all that lie ahead. */
export function withSpent(spent: Stretch[], timeMs: number): Stretch[] {
  const past: Stretch[] = [...spent.filter(([, lastMs]) => lastMs < timeMs), [timeMs, timeMs]];
  for (;;) {
    const gaps = past.slice(1).map(([firstMs], index) => firstMs - (past[index] as Stretch)[1]);
    const narrowest = Math.min(...gaps);
    if (narrowest > LONG_STEP_MS && past.length <= MAX_STRETCHES) break;
    const index = gaps.indexOf(narrowest);
    const [before, after] = past.slice(index) as [Stretch, Stretch];
    past.splice(index, 2, [before[0], after[1]]);
  }
  return [...past, ...spent.filter(([firstMs]) => firstMs > timeMs).slice(0, MAX_STRETCHES)];
}
