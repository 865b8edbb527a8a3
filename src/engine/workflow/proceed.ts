// Moves a run on. A step's end and the start of what follows are one commit, so a crash can neither lose nor repeat either.

import { listApprovals } from "../../approval/queries.js";
import { problem } from "../../base/error.js";
import { SECOND_MS } from "../../base/time.js";
import { getTask } from "../../task/queries.js";
import { hasEnded } from "../../task/task.js";
import { findStep, getRun, getSpec, listSteps, moveStep, saveRun, saveStep, stallOf } from "../../workflow/queries.js";
import { isPartial, letsGo, verdictOf } from "../../workflow/rules.js";
import type { Run, RunStatus, StepState } from "../../workflow/types.js";
import type { ChangedTask, UnitOfWork } from "../unit.js";
import { recordInRun } from "./record.js";
import { startStep } from "./start.js";

/** A wider fan-out goes on in a job, so that no transaction is long. */
const STARTS_AT_ONCE = 25;
/** So does one whose tasks have come to this many characters. */
const LENGTH_AT_ONCE = 4_000_000;
const AFTER_FAULT_MS = 30 * SECOND_MS;
const CODES: Record<string, string> = { deadline_passed: "TIMEOUT", run_budget_passed: "BUDGET_EXCEEDED" };

async function endStep(unit: UnitOfWork, run: Run, state: StepState, ending: Partial<StepState>): Promise<void> {
  const ended = { ...state, ...ending, waitingFor: null, endedAtMs: unit.nowMs };
  await moveStep(unit.db, state, ended);
  const { error } = ended;
  if (error) await recordInRun(unit, run, ended, { name: "step_failed", reason: error.message, code: error.code });
  else await recordInRun(unit, run, ended, { name: "step_completed" });
  if (!letsGo(ended)) return;
  for (const id of ended.next) {
    const next = await findStep(unit.db, { runId: run.id, id });
    if (next?.status !== "pending") continue;
    const unmet = next.unmet - 1;
    const waits = unmet === 0 && run.manual;
    const status = unmet === 0 ? "ready" : "pending";
    await moveStep(unit.db, next, { ...next, unmet, status, waitingFor: waits ? "owner" : null });
    if (waits) await recordInRun(unit, run, next, { name: "step_waits" });
  }
}

/** What the owner has cancelled goes to nobody else. */
async function failWay(
  unit: UnitOfWork,
  run: Run,
  state: StepState,
  error: NonNullable<StepState["error"]>,
  isFinal: boolean,
): Promise<void> {
  const way = state.way + 1;
  if (isFinal || unit.nowMs >= run.deadlineMs || way >= (await getSpec(unit.db, state)).ways.length)
    return endStep(unit, run, state, { status: "failed", error });
  await moveStep(unit.db, state, { ...state, status: "ready", waitingFor: null, way });
  await recordInRun(unit, run, state, { name: "step_falls_back", reason: error.message, code: error.code });
}

async function syncStep(unit: UnitOfWork, { task, isAsking }: ChangedTask): Promise<void> {
  if (!task.step) return;
  const { runId, stepId } = task.step;
  const state = await findStep(unit.db, { runId, id: stepId });
  if (state?.status !== "running" || state.tries.at(-1)?.taskKey !== task.key) return;
  if (!hasEnded(task)) {
    const waitingFor = isAsking ? "owner" : task.waitingFor;
    return waitingFor === state.waitingFor ? undefined : saveStep(unit.db, { ...state, waitingFor });
  }
  const run = await getRun(unit.db, runId);
  if (task.status === "completed") return endStep(unit, run, state, { status: "completed" });
  const { code = "FAILED", message = problem("task_ended") } = task.error ?? {};
  return failWay(unit, run, state, { code, message }, task.status === "cancelled");
}

export async function endRun(
  unit: UnitOfWork,
  run: Run,
  status: Exclude<RunStatus, "running">,
  partial: boolean,
): Promise<void> {
  await saveRun(unit.db, { ...run, status, endedAtMs: unit.nowMs });
  await unit.cancelJob("workflow", run.id);
  const ending = status === "completed" && partial ? "partial" : status;
  await recordInRun(unit, run, null, { name: `workflow_${ending}` });
}

/** Starts what is ready, and ends the run if nothing is left that could move. */
async function startReady(unit: UnitOfWork, runId: string): Promise<void> {
  const { db, nowMs } = unit;
  let run = await getRun(db, runId);
  if (run.status !== "running") return;
  // After the deadline a ready step fails, whatever it was waiting for.
  let filter: { waitingFor?: null; holdMicros?: 0 } = nowMs < run.deadlineMs ? { waitingFor: null } : {};
  for (let [tried, length] = [0, 0]; ; tried++) {
    const state = await findStep(db, { runId, status: "ready", ...filter });
    if (!state) break;
    if (tried === STARTS_AT_ONCE || length > LENGTH_AT_ONCE) return unit.putJob("workflow", runId, nowMs);
    const started = await unit.attempt(() => startStep(unit, run, state));
    if (started === true) length += JSON.stringify([...unit.changedTasks.values()].at(-1)?.task.brief ?? "").length;
    if (started === false && filter.holdMicros === 0) break;
    if (started === false) filter = { ...filter, holdMicros: 0 };
    else if (started !== true)
      await failWay(unit, run, state, { code: CODES[started.code] ?? "NOT_STARTED", message: started }, false);
    run = await getRun(db, runId);
  }
  if ((await findStep(db, { runId, status: "running" })) || (await findStep(db, { runId, status: "ready" }))) return;
  const steps = await listSteps(db, { runId });
  await endRun(unit, run, verdictOf(run, steps, nowMs), isPartial(steps));
}

async function changedAgain({ db }: UnitOfWork, taskKey: string): Promise<ChangedTask> {
  const approvals = await listApprovals(db, { taskKey });
  return { task: await getTask(db, taskKey), isAsking: approvals.some(({ status }) => status === "open") };
}

/**
 * Takes in what has become of the `changed` tasks, and starts what can start. A fault in that undoes nothing that came
 * before it in the transaction, such as a result: the owner is told, and the run's job tries again.
 */
export async function proceed(unit: UnitOfWork, runId: string, changed: ChangedTask[] = []): Promise<void> {
  const stall = await stallOf(runId).read(unit.db);
  const trouble = await unit.attempt(async () => {
    for (const each of changed) await syncStep(unit, each);
    for (const key of stall?.taskKeys ?? []) await syncStep(unit, await changedAgain(unit, key));
    if (stall) await stallOf(runId).write(unit.db, null);
    if (stall || changed.length === 0 || changed.some(({ task }) => hasEnded(task))) await startReady(unit, runId);
  });
  if (!trouble) return;
  const taskKeys = new Set([...(stall?.taskKeys ?? []), ...changed.map(({ task }) => task.key)]);
  await stallOf(runId).write(unit.db, { code: trouble.code, taskKeys: [...taskKeys] });
  await unit.putJob("workflow", runId, unit.nowMs + AFTER_FAULT_MS);
  if (trouble.code !== stall?.code)
    await unit.attempt(() => unit.announce({ name: "job_failed", trouble }, null, { runId, stepId: null }));
}

/** The last part of any transaction that has changed a step's task. Starting the next changes more. */
export async function moveRunsOn(unit: UnitOfWork): Promise<void> {
  while (unit.changedTasks.size > 0) {
    const changed = [...unit.changedTasks.values()];
    unit.changedTasks.clear();
    for (const runId of new Set(changed.flatMap(({ task }) => task.step?.runId ?? []))) {
      const ofRun = changed.filter(({ task }) => task.step?.runId === runId);
      await proceed(unit, runId, ofRun);
    }
  }
}

/** A run's one job: the rest of a fan-out, the end of a wait for a bill, another try, or its deadline. */
export async function attendRun(unit: UnitOfWork, runId: string): Promise<void> {
  const { status, deadlineMs } = await getRun(unit.db, runId);
  if (status === "running" && unit.nowMs < deadlineMs) await unit.putJob("workflow", runId, deadlineMs);
  await proceed(unit, runId);
}
