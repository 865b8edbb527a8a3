// Starts a schedule's work: one task, or one run.

import { fail, NodeError, type Problem } from "../../base/error.js";
import { parseDurationMs } from "../../base/time.js";
import type { GivenFile } from "../../file/types.js";
import { startedIn, statusesOf } from "../../schedule/queries.js";
import type { Schedule, Started, WorkflowWork } from "../../schedule/types.js";
import { zonedIso } from "../../schedule/zone.js";
import type { Db } from "../../store/schema.js";
import { requestDigest } from "../../task/repeat.js";
import { hasEnded } from "../../task/task.js";
import { getRun, listSteps } from "../../workflow/queries.js";
import type { Workflow } from "../../workflow/types.js";
import { delegate, type Order } from "../task/delegate.js";
import type { UnitOfWork } from "../unit.js";
import { launchRun, usualDurationMs } from "../workflow/launch.js";
import { planRun } from "../workflow/plan.js";

type PreparedRun = { work: WorkflowWork; workflow: Workflow; files: GivenFile[] };

/** A schedule's work, with all the slow reading done. */
export type Prepared = PreparedRun | { order: Order; deadline: string | null };

/** The latest of what it has started that has not ended. An older one counts too: a retry can take it up again. */
export async function stillOpen(db: Db, { history }: Schedule): Promise<Started | null> {
  const started = startedIn(history);
  const statuses = await statusesOf(db, started);
  return started.find(({ id }) => !hasEnded({ status: statuses.get(id) ?? "cancelled" })) ?? null;
}

function deadlineFrom({ nowMs }: UnitOfWork, duration: string | null): number | null {
  return duration === null ? null : nowMs + (parseDurationMs(duration) ?? 0);
}

async function startRun(unit: UnitOfWork, schedule: Schedule, { work, workflow, files }: PreparedRun): Promise<string> {
  const { db, nowMs } = unit;
  const { text, file, parameters, budgetMicros } = work;
  const terms = { customer: schedule.customerId, budgetMicros, fileCount: files.length, author: "owner" } as const;
  const runId = await launchRun(unit, await planRun(unit, workflow, terms), {
    runId: null,
    digest: requestDigest([schedule.workId]),
    request: workflow.request,
    manual: work.manual ?? workflow.manual,
    deadlineMs: deadlineFrom(unit, work.deadline ?? workflow.deadline) ?? nowMs + usualDurationMs(workflow),
    date: zonedIso(nowMs, schedule.timing.zone).slice(0, 10),
    source: { text, file, parameters, plannedBy: "file", author: "owner" },
    files,
  });
  // A run that fails before it has sent anything, as one without funds does, is a start that failed.
  const failed = (await getRun(db, runId)).status === "failed" ? await listSteps(db, { runId, status: "failed" }) : [];
  // A list says only that its items failed, and they say why.
  const why = failed.find(({ tally }) => !tally?.failed)?.error?.message;
  if (typeof why === "object") throw new NodeError(why);
  return runId;
}

export async function startWork(unit: UnitOfWork, schedule: Schedule, prepared: Prepared): Promise<Started> {
  if ("workflow" in prepared) return { id: await startRun(unit, schedule, prepared), taskKey: null };
  const { taskId, key } = await delegate(unit, {
    ...prepared.order,
    deadlineMs: deadlineFrom(unit, prepared.deadline),
  });
  return { id: taskId, taskKey: key };
}

/** A task's dry run: it is made, and undone. Fails as the task would, except for what may pass, which it gives. */
export async function tryOrder(unit: UnitOfWork, order: Order): Promise<Problem[]> {
  const trouble = await unit.attempt(() => delegate(unit, order).then(() => fail("cancelled")));
  if (trouble.code === "cancelled") return [];
  if (["insufficient_balance", "customer_funds_short", "monthly_cap_reached"].includes(trouble.code)) return [trouble];
  throw new NodeError(trouble);
}
