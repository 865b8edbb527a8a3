// Adds, pauses, resumes and removes schedules. One that is not paused always has a job, due at its next time.

import { fail, problem } from "../../base/error.js";
import type { JsonObject } from "../../base/json/json.js";
import { iso } from "../../base/time.js";
import { addBlobs, deleteBlobs } from "../../file/queries.js";
import type { Blobs } from "../../file/types.js";
import { heldUntil, isHeldUntold, isStranded } from "../../schedule/clock.js";
import {
  addSchedule,
  countSchedules,
  deleteSchedule,
  findSchedule,
  getSchedule,
  listSchedules,
  saveSchedule,
  scheduleFilesKey,
} from "../../schedule/queries.js";
import { nextTime } from "../../schedule/rules.js";
import { isSameTiming, timesOf } from "../../schedule/timing.js";
import type { Schedule, Work } from "../../schedule/types.js";
import { isUnwiped } from "../retention/retention.js";
import type { UnitOfWork } from "../unit.js";

/** `status` reads them all. */
const MAX_SCHEDULES = 1000;

export type NewSchedule = Pick<Schedule, "name" | "customerId" | "timing" | "title"> & { work: Work; blobs: Blobs };

export function bookNextTime(unit: UnitOfWork, { name, nextAtMs }: Schedule): Promise<void> {
  return nextAtMs === null ? unit.cancelJob("schedule", name) : unit.putJob("schedule", name, nextAtMs);
}

function audit(unit: UnitOfWork, action: string, { name }: Schedule, more: JsonObject = {}): Promise<void> {
  return unit.audit(action, { details: { schedule: name, ...more } });
}

async function erase({ db }: UnitOfWork, name: string): Promise<void> {
  await deleteSchedule(db, name);
  await deleteBlobs(db, scheduleFilesKey(name));
  // Its text is that of its tasks, so retention must clear it from the database's files too.
  await isUnwiped.write(db, true);
}

/**
 * The schedule as it would be stored. A replacement keeps the old one's history, and stays paused if that was. If it asks
 * for the same times it keeps those too, so a script that adds it again and again neither puts one off nor repeats one.
 */
export async function scheduleFor(unit: UnitOfWork, given: NewSchedule, mayReplace: boolean): Promise<Schedule> {
  const { name, customerId, timing, title, work } = given;
  const { db, nowMs } = unit;
  const old = await findSchedule(db, name);
  if (old && !mayReplace) fail("schedule_exists", { name });
  if (!old && (await countSchedules(db)) >= MAX_SCHEDULES) fail("schedules_too_many", { limit: MAX_SCHEDULES });
  const fresh = { name, customerId, title, kind: work.kind, workId: unit.newId(), trouble: null };
  // A failure of the new work is news, and no repeat of the old one's.
  const history = old?.history.map((entry) => ({ ...entry, toldOfMs: 0 })) ?? [];
  if (old && isSameTiming(old.timing, timing)) return { ...old, ...fresh, history };
  const nextAtMs = old?.nextAtMs === null ? null : nextTime({ timing, spent: [] }, nowMs);
  return { ...fresh, timing, createdAtMs: old?.createdAtMs ?? nowMs, nextAtMs, setAtMs: nowMs, spent: [], history };
}

export async function keepSchedule(unit: UnitOfWork, schedule: Schedule, { work, blobs }: NewSchedule): Promise<void> {
  const { name, timing, kind, customerId } = schedule;
  const old = await findSchedule(unit.db, name);
  if (old) await erase(unit, name);
  await addSchedule(unit.db, schedule, work);
  await addBlobs(unit.db, scheduleFilesKey(name), blobs);
  await bookNextTime(unit, schedule);
  const times: JsonObject = "cron" in timing ? { cron: timing.cron, tz: timing.zone } : { every: timing.every };
  await audit(unit, old ? "schedule_replaced" : "schedule_added", schedule, { ...times, kind, customer: customerId });
}

/** What passed while it was paused, or before the present, is not made up for. */
async function setTimes(unit: UnitOfWork, stored: Schedule, isPaused: boolean): Promise<Schedule> {
  const schedule = { ...stored, nextAtMs: isPaused ? null : nextTime(stored, unit.nowMs), setAtMs: unit.nowMs };
  await saveSchedule(unit.db, schedule);
  await bookNextTime(unit, schedule);
  return schedule;
}

export async function setPaused(unit: UnitOfWork, name: string, isPaused: boolean): Promise<void> {
  const stored = await getSchedule(unit.db, name);
  if (isPaused === (stored.nextAtMs === null)) return;
  await audit(unit, isPaused ? "schedule_paused" : "schedule_resumed", await setTimes(unit, stored, isPaused));
}

/** What it has started goes on. Gives its name as it was stored. */
export async function removeSchedule(unit: UnitOfWork, given: string): Promise<string> {
  const schedule = await getSchedule(unit.db, given);
  await erase(unit, schedule.name);
  await unit.cancelJob("schedule", schedule.name);
  await audit(unit, "schedule_removed", schedule);
  return schedule.name;
}

/** Brings one that a wrong clock has left in the future back to the present. */
async function reset(unit: UnitOfWork, stored: Schedule): Promise<void> {
  // Its job may have a lease by that clock, too.
  await unit.cancelJob("schedule", stored.name);
  const schedule = await setTimes(unit, { ...stored, resetFromMs: stored.setAtMs }, false);
  await audit(unit, "schedule_reset", schedule, { clock_was: iso(stored.setAtMs) });
}

/** A wait for the clock counts as a failure if it passes over a time. */
async function tellOfHold(unit: UnitOfWork, stored: Schedule): Promise<void> {
  const wasAtMs = heldUntil(stored, unit.nowMs);
  if (wasAtMs === null || timesOf(stored.timing)(unit.nowMs) > wasAtMs) return;
  const trouble = problem("schedule_clock_behind", { time: iso(wasAtMs) });
  await saveSchedule(unit.db, { ...stored, trouble });
  await unit.announce({ name: "schedule_failed", schedule: stored.name, trouble });
  await audit(unit, "schedule_failed", stored, { trouble: trouble.code });
}

/** For a clock that has gone back. */
export async function followClock(unit: UnitOfWork): Promise<void> {
  for (const stored of await listSchedules(unit.db)) {
    if (isStranded(stored, unit.nowMs)) await reset(unit, stored);
    else if (isHeldUntold(stored, unit.nowMs)) await tellOfHold(unit, stored);
  }
}
