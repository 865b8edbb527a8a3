// Deals with a time that has come. The start of the work and the move to the next time are one commit, so no kill and no
// second instance can lose or repeat either.

import type { Problem } from "../../base/error.js";
import { isoOrNull } from "../../base/time.js";
import type { Note } from "../../feed/types.js";
import { findSchedule, saveSchedule } from "../../schedule/queries.js";
import { type Due, withOutcome } from "../../schedule/rules.js";
import type { Outcome, Schedule, Started } from "../../schedule/types.js";
import { auditDetailsOf } from "../task/record.js";
import type { UnitOfWork } from "../unit.js";
import { bookNextTime } from "./schedules.js";
import { type Prepared, startWork, stillOpen } from "./start.js";

function noteOf(schedule: string, what: Outcome): Note {
  if (what.outcome === "started") return { name: "schedule_fired", schedule, id: what.started.id };
  if (what.outcome === "skipped") return { name: "schedule_skipped", schedule, id: what.open.id };
  return { name: "schedule_failed", schedule, trouble: what.trouble };
}

/** Its audit entries name no customer, who would then read them: a schedule is the owner's affair. */
async function record(
  unit: UnitOfWork,
  before: Schedule,
  outcome: Outcome,
  dueAtMs: number | null,
  missed: number,
): Promise<void> {
  const { schedule, entry, isNews } = withOutcome(before, outcome, { dueAtMs, missed, atMs: unit.nowMs });
  await saveSchedule(unit.db, schedule);
  if (!isNews) return;
  const note = noteOf(schedule.name, outcome);
  await unit.announce(note);
  await unit.audit(note.name, {
    taskId: "id" in note ? note.id : null,
    details: { ...auditDetailsOf(note), due_at: isoOrNull(dueAtMs), missed: entry.missed, count: entry.count },
  });
}

/**
 * `due` and `start` were worked out from `seen`, outside any transaction. `start` is the work, or why it could not start,
 * or null if none seemed to be needed. False means that they no longer hold, and that nothing was done.
 */
export async function takeTime(
  unit: UnitOfWork,
  seen: Schedule,
  { timeMs, missed, moved }: Due,
  start: Prepared | Problem | null,
): Promise<boolean> {
  const stored = await findSchedule(unit.db, seen.name);
  if (stored?.workId !== seen.workId || stored.nextAtMs !== seen.nextAtMs || stored.setAtMs !== seen.setAtMs)
    return false;
  const schedule = { ...stored, ...moved };
  const take = (outcome: Outcome): Promise<void> => record(unit, schedule, outcome, timeMs, missed);
  const open = await stillOpen(unit.db, stored);
  if (timeMs === null) await saveSchedule(unit.db, schedule);
  else if (open) await take({ outcome: "skipped", open });
  else if (start === null) return false;
  else if ("code" in start) await take({ outcome: "failed", trouble: start });
  else await take({ outcome: "started", started: await startWork(unit, schedule, start) });
  await bookNextTime(unit, schedule);
  return true;
}

/** Leaves the times alone, and starts even beside one that is `open`. Null if the schedule was replaced or removed meanwhile. */
export async function startByHand(
  unit: UnitOfWork,
  seen: Schedule,
  prepared: Prepared,
): Promise<{ started: Started; open: Started | null } | null> {
  const schedule = await findSchedule(unit.db, seen.name);
  if (schedule?.workId !== seen.workId) return null;
  const open = await stillOpen(unit.db, schedule);
  const started = await startWork(unit, schedule, prepared);
  await record(unit, schedule, { outcome: "started", started }, null, 0);
  return { started, open };
}
