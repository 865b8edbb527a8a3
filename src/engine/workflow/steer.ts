// The owner steers a run: starts a step, gives its result, tries again, or cancels.

import { fail, NodeError, type Problem, problem } from "../../base/error.js";
import { asText, isObject, type Json } from "../../base/json/json.js";
import { iso } from "../../base/time.js";
import { formatMicros, fromMicros } from "../../billing/amount.js";
import { isOpen } from "../../billing/bill.js";
import type { Micros } from "../../billing/types.js";
import { supports } from "../../peer/traits.js";
import { getTask } from "../../task/queries.js";
import { checkResult, hasEnded, outputOf } from "../../task/task.js";
import { getRun, getSpec, listSteps, moveStep, saveRun, saveStep } from "../../workflow/queries.js";
import { recounted } from "../../workflow/rules.js";
import type { Run, StepState } from "../../workflow/types.js";
import { applyDueAlarms } from "../task/advance.js";
import { candidates, choose } from "../task/choose.js";
import { cancelTask } from "../task/steer.js";
import type { UnitOfWork } from "../unit.js";
import { needOf, pinWay } from "./plan.js";
import { attendRun, endRun, proceed } from "./proceed.js";
import { recordInRun } from "./record.js";

function named(steps: StepState[], id: string): StepState {
  return steps.find((state) => state.id === id) ?? fail("step_unknown", { step: id });
}

/** Gives a warning if its provider may be at work and cannot be told. */
async function stopTask(unit: UnitOfWork, { status, tries }: StepState): Promise<Problem[]> {
  const latest = tries.at(-1);
  if (status !== "running" || !latest) return [];
  // A task whose timer has yet to fire must end all the same, or its result could still be paid for.
  if (hasEnded(await applyDueAlarms(unit, await getTask(unit.db, latest.taskKey), unit.nowMs))) return [];
  return (await cancelTask(unit, latest.taskKey, null)) ? [problem("cancel_untold", { peer: latest.peerName })] : [];
}

/** Opens the run again if it has ended, with its steps as they now stand. */
async function resume(unit: UnitOfWork, runId: string, deadlineMs: number | null = null): Promise<void> {
  const before = await getRun(unit.db, runId);
  if (before.bodiesDroppedAtMs !== null) fail("run_dropped", { id: before.id });
  const wasOver = before.status !== "running" || unit.nowMs >= before.deadlineMs;
  const usualMs = wasOver ? Math.max(before.deadlineMs, unit.nowMs + before.durationMs) : before.deadlineMs;
  const run: Run = { ...before, status: "running", endedAtMs: null, deadlineMs: deadlineMs ?? usualMs };
  await saveRun(unit.db, run);
  if (wasOver) await recordInRun(unit, run, null, { name: "workflow_resumed" }, { deadline: iso(run.deadlineMs) });
  const steps = await listSteps(unit.db, { runId: run.id });
  for (const [index, state] of recounted(steps, run.manual).entries()) {
    if (state === steps[index]) continue;
    await moveStep(unit.db, steps[index] as StepState, state);
    if (state.waitingFor) await recordInRun(unit, run, state, { name: "step_waits" });
  }
  await attendRun(unit, run.id);
}

/** Without a name, every step that waits to be started. */
export async function releaseSteps(unit: UnitOfWork, runId: string, stepId: string | null): Promise<void> {
  const steps = await listSteps(unit.db, { runId });
  const chosen = stepId === null ? steps : [named(steps, stepId)];
  const waiting = chosen.filter(({ status, waitingFor }) => status === "ready" && waitingFor === "owner");
  if (waiting.length === 0) fail("step_not_waiting", { id: runId });
  for (const state of waiting) await saveStep(unit.db, { ...state, waitingFor: null });
  await proceed(unit, runId);
}

/** What is pasted may be a guest's whole outcome. */
function outputIn(given: Json, isJson: boolean): Json {
  if (!isJson) return asText(given);
  const value = typeof given === "string" ? (outputOf({ content: given }) ?? given) : given;
  if (!isObject(value) || !("task_id" in value && "status" in value)) return value;
  return value.status === "completed" && value.output != null ? value.output : fail("result_empty");
}

/**
 * The owner's result takes the place of the step's task, which is cancelled if it is under way. `seenTaskId` is the
 * task that the owner takes that to be, or null for none.
 */
export async function supplyStep(
  unit: UnitOfWork,
  runId: string,
  stepId: string,
  given: Json,
  seenTaskId?: string | null,
): Promise<Problem[]> {
  const run = await getRun(unit.db, runId);
  const state = named(await listSteps(unit.db, { runId }), stepId);
  if (state.status === "completed") fail("result_is_final");
  if (seenTaskId !== undefined && seenTaskId !== (state.tries.at(-1)?.taskId ?? null))
    fail("step_moved_on", { step: stepId });
  const spec = await getSpec(unit.db, state);
  const way = spec.ways[state.way];
  const offers = way ? await unit.attempt(() => candidates(unit, needOf(spec, way, run.customerId))) : [];
  const capability = (Array.isArray(offers) && offers[0]?.capability) || null;
  const output = outputIn(given, capability !== null || spec.ask.outputFormat === "json");
  const promised = {
    brief: { ...spec.ask, capability: capability?.id ?? null, files: [] },
    outputSchema: capability?.outputSchema ?? null,
  };
  const flaw = checkResult(promised, { content: asText(output) });
  if (flaw) throw new NodeError(flaw);
  const warnings = await stopTask(unit, state);
  const supplied: StepState = {
    ...state,
    status: "completed",
    waitingFor: null,
    byHand: true,
    error: null,
    without: [],
    endedAtMs: unit.nowMs,
  };
  await moveStep(unit.db, state, supplied, { supplied: output });
  const details = { output_bytes: Buffer.byteLength(asText(output)) };
  await recordInRun(unit, run, supplied, { name: "step_supplied" }, details);
  await resume(unit, runId);
  return warnings;
}

export interface Limits {
  budgetMicros: Micros | null;
  deadlineMs: number | null;
}

async function saveLimits(unit: UnitOfWork, runId: string, limits: Limits): Promise<void> {
  if (limits.budgetMicros === null && limits.deadlineMs === null) return;
  const run = await getRun(unit.db, runId);
  const [budgetMicros, deadlineMs] = [limits.budgetMicros ?? run.budgetMicros, limits.deadlineMs ?? run.deadlineMs];
  if (budgetMicros < run.heldMicros + run.paidMicros)
    fail("run_budget_passed", { id: runId, budget: formatMicros(budgetMicros) });
  if (limits.deadlineMs !== null && deadlineMs <= unit.nowMs) fail("deadline_in_past");
  for (const { id, tries } of await listSteps(unit.db, { runId, status: "running" })) {
    const latest = tries.at(-1);
    if (latest && (await getTask(unit.db, latest.taskKey)).deadlineMs > deadlineMs)
      fail("step_outlasts_deadline", { step: id, id: runId });
  }
  await saveRun(unit.db, { ...run, budgetMicros, deadlineMs });
  const figures = { budget: fromMicros(budgetMicros), deadline: iso(deadlineMs) };
  const before = { budget_before: fromMicros(run.budgetMicros), deadline_before: iso(run.deadlineMs) };
  await recordInRun(unit, run, null, { name: "workflow_changed", ...figures }, before);
}

/** Runs no step again. A task that is under way keeps the deadline that its provider was given. */
export async function limitRun(unit: UnitOfWork, runId: string, limits: Limits): Promise<void> {
  await saveLimits(unit, runId, limits);
  await attendRun(unit, runId);
}

export interface Retry extends Limits {
  /** Only this step. */
  stepId: string | null;
  /** It goes to this peer. */
  to: string | null;
}

/** A result that came too late may have been paid for all the same, or may yet be. */
async function checkUnpaid(unit: UnitOfWork, { id, tries }: StepState): Promise<void> {
  for (const { taskKey, taskId } of tries) {
    const { bill } = await getTask(unit.db, taskKey);
    if (bill?.paidMicros) fail("step_paid_already", { step: id, id: taskId });
    if (isOpen(bill)) fail("step_bill_open", { step: id, id: taskId });
  }
}

/** Steps that are completed stay so, and are not paid for again. */
export async function retryRun(unit: UnitOfWork, runId: string, { stepId, to, ...limits }: Retry): Promise<void> {
  const run = await getRun(unit.db, runId);
  const steps = await listSteps(unit.db, { runId });
  const again = (stepId === null ? steps : [named(steps, stepId)]).filter(
    ({ status }) => status === "failed" || status === "cancelled",
  );
  if (to !== null && again.length > 1) fail("value_missing", { name: "step" });
  if (again.length === 0) fail("nothing_to_retry", { id: runId });
  for (const state of again) {
    const spec = await getSpec(unit.db, state);
    let { ways } = spec;
    let { holdMicros } = state;
    if (to === null) await checkUnpaid(unit, state);
    else {
      const way = await pinWay(unit, spec, { to, capability: ways[0]?.capability ?? null }, run.customerId);
      const { peer } = await choose(unit, needOf(spec, way, run.customerId));
      ways = [way];
      holdMicros = supports(peer.traits, "bills") ? holdMicros || null : 0;
    }
    const unstarted = { status: "pending", way: 0, error: null, startedAtMs: null, endedAtMs: null } as const;
    await moveStep(unit.db, state, { ...state, ...unstarted, holdMicros }, { spec: { ...spec, ways } });
  }
  await saveLimits(unit, runId, limits);
  await resume(unit, runId, limits.deadlineMs);
}

/** Cancelling twice is no error. */
export async function cancelRun(unit: UnitOfWork, runId: string): Promise<Problem[]> {
  const { status } = await getRun(unit.db, runId);
  if (status === "cancelled") return [];
  if (status !== "running") fail("run_ended", { id: runId });
  const warnings = new Map<string, Problem>();
  // The last first, or each freed slot would pass to a queued task of this same run.
  for (const state of (await listSteps(unit.db, { runId })).reverse()) {
    if (state.status !== "running" && state.status !== "ready") continue;
    for (const warning of await stopTask(unit, state)) warnings.set(JSON.stringify(warning), warning);
    await moveStep(unit.db, state, { ...state, status: "cancelled", waitingFor: null, endedAtMs: unit.nowMs });
  }
  await endRun(unit, await getRun(unit.db, runId), "cancelled", true);
  return [...warnings.values()];
}
