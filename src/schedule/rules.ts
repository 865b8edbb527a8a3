// Which of a schedule's times is due, which come next, and how its history grows.

import { HOUR_MS } from "../base/time.js";
import { returnedTo, stretchAt, withSpent } from "./clock.js";
import { passedTimes, timesOf } from "./timing.js";
import type { Entry, Outcome, Schedule } from "./types.js";

const MAX_HISTORY = 30;
/** Of times in a row that are skipped, or fail, for one reason, the feed and the audit log get one in this long. */
const TELL_EVERY_MS = HOUR_MS;

/** The first time after a moment that has not been dealt with. */
export function nextTime({ timing, spent }: Pick<Schedule, "timing" | "spent">, afterMs: number): number {
  const after = timesOf(timing);
  for (let timeMs = after(afterMs); ; ) {
    const stretch = stretchAt(spent, timeMs);
    if (!stretch) return timeMs;
    timeMs = after(stretch[1]);
  }
}

export function comingTimes(schedule: Schedule, count: number, nowMs: number): number[] {
  const times = schedule.nextAtMs === null ? [] : [schedule.nextAtMs];
  // Times that are overdue make one start between them.
  while (times.length > 0 && times.length < count) times.push(nextTime(schedule, Math.max(...times, nowMs)));
  return times;
}

export interface Due {
  /** The last time that has come. Null if it was dealt with before the clock went back. */
  timeMs: number | null;
  missed: number;
  /** The schedule's fields from then on. */
  moved: Pick<Schedule, "nextAtMs" | "setAtMs" | "spent">;
}

/** Null unless its next time has come. */
export function dueOf(schedule: Schedule, nowMs: number): Due | null {
  const { timing, nextAtMs, spent: before } = schedule;
  if (nextAtMs === null || nextAtMs > nowMs) return null;
  const sinceMs = returnedTo(schedule, nowMs);
  const firstMs = sinceMs === null ? nextAtMs : nextTime(schedule, sinceMs);
  const { lastMs, missed } = firstMs > nowMs ? { lastMs: null, missed: 0 } : passedTimes(timing, firstMs, nowMs);
  const timeMs = lastMs === null || stretchAt(before, lastMs) ? null : lastMs;
  const spent = timeMs === null ? before : withSpent(before, timeMs);
  return { timeMs, missed, moved: { spent, nextAtMs: nextTime({ timing, spent }, nowMs), setAtMs: nowMs } };
}

function isRepeat(last: Entry, next: Outcome): boolean {
  if (last.outcome === "skipped" && next.outcome === "skipped") return last.open.id === next.open.id;
  return last.outcome === "failed" && next.outcome === "failed" && last.trouble.code === next.trouble.code;
}

/** `dueAtMs` is null for a start by hand. `isNews` says whether the feed and the audit log are to be told. */
export function withOutcome(
  schedule: Schedule,
  outcome: Outcome,
  { dueAtMs, missed, atMs }: Pick<Entry, "dueAtMs" | "missed" | "atMs">,
): { schedule: Schedule; entry: Entry; isNews: boolean } {
  const [last, ...earlier] = schedule.history;
  const timeMs = dueAtMs ?? atMs;
  const same = last && isRepeat(last, outcome) ? last : null;
  const isNews = !same || Math.abs(timeMs - same.toldOfMs) >= TELL_EVERY_MS;
  const entry: Entry = {
    ...outcome,
    atMs: same?.atMs ?? atMs,
    dueAtMs: same?.dueAtMs ?? dueAtMs,
    lastDueAtMs: dueAtMs,
    count: (same?.count ?? 0) + 1,
    missed: (same?.missed ?? 0) + missed,
    toldOfMs: isNews ? timeMs : same.toldOfMs,
  };
  const history = [entry, ...(same ? earlier : schedule.history)].slice(0, MAX_HISTORY);
  const trouble =
    outcome.outcome === "failed" ? outcome.trouble : outcome.outcome === "skipped" ? schedule.trouble : null;
  return { schedule: { ...schedule, history, trouble }, entry, isNews };
}
