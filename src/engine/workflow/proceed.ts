// Moves a run on. A step's end and the start of what follows are one commit, so a crash can neither lose nor repeat either.

import { listApprovals } from "../../approval/queries.js";
import { problem } from "../../base/error.js";
import { SECOND_MS } from "../../base/time.js";
import { getTask } from "../../task/queries.js";
import { hasEnded } from "../../task/task.js";
import { findStep, getRun, getSpec, listSteps, saveRun, saveStep, stallOf } from "../../workflow/queries.js";
import { currentTries, isPartial, verdictOf } from "../../workflow/rules.js";
import type { Run, RunStatus } from "../../workflow/types.js";
import type { ChangedTask, UnitOfWork } from "../unit.js";
import { endStep, failWay } from "./ending.js";
import { closeQuestions } from "./questions.js";
import { recordInRun } from "./record.js";
import { startStep } from "./start.js";

/** A wider fan-out goes on in a job, so that no transaction is long. */
const STARTS_AT_ONCE = 25;
/** So does one whose tasks have come to this many characters, or that has had a costly condition. */
const LENGTH_AT_ONCE = 4_000_000;
const AFTER_FAULT_MS = 30 * SECOND_MS;
const CODES: Record<string, string> = { deadline_passed: "TIMEOUT", run_budget_passed: "BUDGET_EXCEEDED" };

async function syncStep(unit: UnitOfWork, { task, isAsking }: ChangedTask): Promise<void> {
  if (!task.step) return;
  const { runId, stepId } = task.step;
  const stored = await findStep(unit.db, { runId, id: stepId });
  const latest = stored?.status === "running" && stored.waitingFor !== "files" && currentTries(stored).at(-1);
  if (!latest || latest.taskKey !== task.key) return;
  const { peerId, peerName } = task;
  const state = { ...stored, tries: stored.tries.with(-1, { ...latest, peerId, peerName }) };
  if (!hasEnded(task)) {
    const waitingFor = isAsking ? "owner" : task.waitingFor;
    const isSame = waitingFor === state.waitingFor && peerId === latest.peerId;
    return isSame ? undefined : saveStep(unit.db, { ...state, waitingFor });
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
  if (nowMs >= run.deadlineMs) await closeQuestions(unit, run);
  // After the deadline a ready step fails, whatever it was waiting for.
  let filter: { waitingFor?: null; holdMicros?: 0 } = nowMs < run.deadlineMs ? { waitingFor: null } : {};
  for (let [tried, length] = [0, 0]; ; tried++) {
    const state = await findStep(db, { runId, status: "ready", ...filter });
    if (!state) break;
    if (tried === STARTS_AT_ONCE || length > LENGTH_AT_ONCE) return unit.putJob("workflow", runId, nowMs);
    const spec = await getSpec(db, state);
    const started = await unit.attempt(() => startStep(unit, run, state, spec));
    if (spec.condition?.isCostly && started !== "wait") length = Number.POSITIVE_INFINITY;
    if (started === "wait" && filter.holdMicros === 0) break;
    if (started === "wait") filter = { ...filter, holdMicros: 0 };
    else if (typeof started === "number") length += started;
    else {
      // Another agent would not mend a list or a condition.
      const isFinal = spec.list !== undefined || started.code.startsWith("condition_");
      await failWay(unit, run, state, { code: CODES[started.code] ?? "NOT_STARTED", message: started }, isFinal);
    }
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
