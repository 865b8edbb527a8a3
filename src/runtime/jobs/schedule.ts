// The job of a schedule's next time, and the watch on the clock that no job could keep.

import { pauseFor } from "../../base/async.js";
import { codeOf } from "../../base/error.js";
import { SECOND_MS } from "../../base/time.js";
import { isHeldUntold, isStranded } from "../../schedule/clock.js";
import { listSchedules } from "../../schedule/queries.js";
import { type Context, report } from "../context.js";
import type { JobHandler } from "./worker.js";

/** Each may have a parser at work on a document. */
const CAPACITY = { most: 4 };
const CHECK_CLOCK_EVERY_MS = 15 * SECOND_MS;

export function scheduleHandler(context: Context): JobHandler {
  return {
    kind: "schedule",
    capacity: async () => CAPACITY,
    handle: async (job) => (await import("../schedules.js")).attendSchedule(context, job),
  };
}

/** A job that was put while the clock was years ahead is due only then, so something outside the queue has to notice. */
export async function checkClock({ store, engine, world }: Context): Promise<void> {
  const schedules = await store.read((db) => listSchedules(db));
  const nowMs = world.nowMs();
  if (schedules.some((each) => isStranded(each, nowMs) || isHeldUntold(each, nowMs)))
    await engine.run((await import("../../engine/schedule/schedules.js")).followClock);
}

export async function watchClock(context: Context, stop: AbortSignal): Promise<void> {
  while (!stop.aborted) {
    // The worker reports a store that is down.
    await checkClock(context).catch((error: unknown) =>
      codeOf(error) === "store_failed" ? undefined : report(context, error),
    );
    await pauseFor(CHECK_CLOCK_EVERY_MS, stop);
  }
}
