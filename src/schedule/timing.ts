// Reads a cron expression or an interval, and works out its times. Croner does the calendar, and starts no timer.

import { Cron } from "croner";
import { fail, NodeError, problem } from "../base/error.js";
import { normalized } from "../base/text.js";
import { DAY_MS, parseDurationMs, SECOND_MS } from "../base/time.js";
import type { Timing } from "./types.js";
import { machineZone, readZone } from "./zone.js";

const MAX_INTERVAL_MS = 366 * DAY_MS;
/** A cron expression's times can only be counted one by one, and this many take about half a second. */
const MAX_COUNTED = 5000;

const CRON_OPTIONS = {
  mode: "5-or-6-parts",
  // Lets 0/15 stand for 0-59/15, as many people write it.
  sloppyRanges: true,
  // Croner's default would fire `30 1,13 * * *` twice in the hour that daylight saving repeats.
  fixedTimeRule: "no-wildcard",
} as const;

const UNITS: [RegExp, string][] = [
  [/(秒钟?|秒鐘|S)$/, "s"],
  [/(分[钟鐘]?|min)$/, "m"],
  [/([个個]?小[时時]|H)$/, "h"],
  [/(天|D)$/, "d"],
];

/** A duration in the form that `parseDurationMs` reads, from that form in full width or with a Chinese unit. */
export function plainDuration(given: string): string {
  const text = normalized(given, "NFKC").trim().replace("。", ".");
  return UNITS.reduce((rest, [unit, letter]) => rest.replace(unit, letter), text);
}

/** A Chinese keyboard gives full-width marks, its own comma and dashes, and curly quotes that no shell takes off. */
function plainCron(given: string): string {
  return normalized(given, "NFKC")
    .replace(/["'“”‘’]/g, "")
    .replace(/\s*[,、]\s*/g, ",")
    .replace(/[\p{Pd}~−]+/gu, "-")
    .replace(/\s+/g, " ")
    .trim();
}

function readCron(given: string, zone: string, nowMs: number): Timing {
  const cron = plainCron(given);
  // Croner takes any text with a colon for a date, to fire once.
  const verdict = cron.includes(":") ? { valid: false } : Cron.validate(cron, CRON_OPTIONS);
  if (!verdict.valid) {
    const part = "value" in verdict && verdict.value;
    const advice = part ? problem("cron_part_invalid", { part }) : undefined;
    throw new NodeError({ ...problem("cron_invalid", { value: given }), advice });
  }
  if (!cronOf(cron, zone).nextRun(new Date(nowMs))) fail("cron_never_fires", { value: cron });
  return { cron, zone };
}

export function readTiming({ cron, every, tz }: { cron?: string; every?: string; tz?: string }, nowMs: number): Timing {
  if (cron !== undefined && every === undefined)
    return readCron(cron, tz === undefined ? machineZone(nowMs) : readZone(tz), nowMs);
  if (cron !== undefined || every === undefined) fail("schedule_times_unclear");
  if (tz !== undefined) fail("zone_needs_cron");
  const plain = plainDuration(every);
  const everyMs = parseDurationMs(plain) ?? 0;
  if (everyMs < SECOND_MS || everyMs > MAX_INTERVAL_MS) fail("interval_invalid", { value: every });
  return { every: plain, everyMs, anchorMs: nowMs, zone: machineZone(nowMs) };
}

/** Whether they ask for the same times, whenever an interval was first counted from. */
export function isSameTiming(one: Timing, other: Timing): boolean {
  if ("cron" in one) return "cron" in other && one.cron === other.cron && one.zone === other.zone;
  return "everyMs" in other && one.everyMs === other.everyMs;
}

function cronOf(cron: string, timezone: string): Cron {
  return new Cron(cron, { ...CRON_OPTIONS, timezone });
}

/** Gives the function that finds the first time after a moment. */
export function timesOf(timing: Timing): (afterMs: number) => number {
  if ("everyMs" in timing) {
    const { anchorMs, everyMs } = timing;
    return (afterMs) => anchorMs + (Math.floor((afterMs - anchorMs) / everyMs) + 1) * everyMs;
  }
  const cron = cronOf(timing.cron, timing.zone);
  return (afterMs) => cron.nextRun(new Date(afterMs))?.getTime() ?? fail("cron_never_fires", { value: timing.cron });
}

/** Of the times from `firstMs`, which is one, up to `nowMs`: the last, and how many came before it. */
export function passedTimes(timing: Timing, firstMs: number, nowMs: number): { lastMs: number; missed: number } {
  if ("everyMs" in timing) {
    const missed = Math.floor((nowMs - firstMs) / timing.everyMs);
    return { lastMs: firstMs + missed * timing.everyMs, missed };
  }
  const after = timesOf(timing);
  for (let [lastMs, missed] = [firstMs, 0]; missed < MAX_COUNTED; missed++) {
    const nextMs = after(lastMs);
    if (nextMs > nowMs) return { lastMs, missed };
    lastMs = nextMs;
  }
  const nextSecond = new Date((Math.floor(nowMs / SECOND_MS) + 1) * SECOND_MS);
  const [last] = cronOf(timing.cron, timing.zone).previousRuns(1, nextSecond);
  return { lastMs: last?.getTime() ?? nowMs, missed: MAX_COUNTED };
}
