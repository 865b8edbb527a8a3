import { explain, type Problem, problem } from "../base/error.js";
import { iso, isoOrNull } from "../base/time.js";
import { fromMicros } from "../billing/amount.js";
import type { Lang } from "../catalogue/phrase.js";
import { isServed } from "../runtime/jobs/handlers.js";
import { heldUntil } from "../schedule/clock.js";
import { startedIn, statusesOf } from "../schedule/queries.js";
import { comingTimes } from "../schedule/rules.js";
import type { Entry, Schedule, Started, Work } from "../schedule/types.js";
import type { Db } from "../store/schema.js";
import type { ScheduleEntry, ScheduleLine, ScheduleView } from "./shapes/index.js";

const TIMES_SHOWN = 5;

export function idsOf(started: Started | null): Pick<ScheduleEntry, "runId" | "taskId"> {
  return { runId: started && !started.taskKey ? started.id : null, taskId: started?.taskKey ? started.id : null };
}

async function viewHistory(db: Db, history: Entry[], lang: Lang): Promise<ScheduleEntry[]> {
  const statuses = await statusesOf(db, startedIn(history));
  return history.map((entry) => ({
    outcome: entry.outcome,
    at: iso(entry.atMs),
    dueAt: isoOrNull(entry.dueAtMs),
    count: entry.count,
    lastDueAt: isoOrNull(entry.lastDueAtMs),
    missed: entry.missed,
    ...idsOf(entry.outcome === "started" ? entry.started : entry.outcome === "skipped" ? entry.open : null),
    status: (entry.outcome === "started" && statuses.get(entry.started.id)) || null,
    problem: entry.outcome === "failed" ? explain(entry.trouble, lang) : null,
  }));
}

export async function viewScheduleLine(db: Db, schedule: Schedule, lang: Lang, nowMs: number): Promise<ScheduleLine> {
  const { name, timing, kind, title, customerId, nextAtMs, trouble } = schedule;
  const [last = null] = await viewHistory(db, schedule.history.slice(0, 1), lang);
  return {
    name,
    status: nextAtMs === null ? "paused" : trouble ? "failing" : "active",
    cron: "cron" in timing ? timing.cron : null,
    every: "every" in timing ? timing.every : null,
    tz: timing.zone,
    kind,
    title,
    customerId,
    createdAt: iso(schedule.createdAtMs),
    nextAt: isoOrNull(nextAtMs),
    nextTimes: comingTimes(schedule, TIMES_SHOWN, nowMs).map(iso),
    last,
    problem: trouble && explain(trouble, lang),
  };
}

function viewWork(work: Work): Pick<ScheduleView, "workflow" | "task"> {
  if (work.kind === "workflow") {
    const { file, text, parameters, manual } = work;
    return { workflow: { file, text, parameters, manual: manual ?? false }, task: null };
  }
  const { peer, brief, priority, review } = work;
  const { title: _title, files: _files, ...asked } = brief;
  return {
    workflow: null,
    task: {
      peerId: peer?.id ?? null,
      peerName: peer?.name ?? null,
      ...asked,
      priority,
      review,
      allowSubtasks: work.allowsSubtasks === true,
    },
  };
}

async function whyIdle(db: Db, schedule: Schedule, nowMs: number): Promise<Problem[]> {
  if (schedule.nextAtMs === null) return [];
  const wasAtMs = heldUntil(schedule, nowMs);
  return [
    ...((await isServed(db, nowMs)) ? [] : [problem("schedule_not_served")]),
    ...(wasAtMs === null ? [] : [problem("schedule_clock_behind", { time: iso(wasAtMs) })]),
  ];
}

export async function viewSchedule(
  db: Db,
  schedule: Schedule,
  work: Work,
  lang: Lang,
  nowMs: number,
  warnings: Problem[] = [],
): Promise<ScheduleView> {
  return {
    ...(await viewScheduleLine(db, schedule, lang, nowMs)),
    ...viewWork(work),
    files: (work.kind === "task" ? work.brief : work).files.map(({ name, sizeBytes }) => ({ name, sizeBytes })),
    budget: work.budgetMicros === null ? null : fromMicros(work.budgetMicros),
    deadline: work.deadline,
    history: await viewHistory(db, schedule.history, lang),
    warnings: [...warnings, ...(await whyIdle(db, schedule, nowMs))].map((each) => explain(each, lang)),
  };
}
