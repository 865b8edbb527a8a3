// The owner steers a run: starts a step, gives its result, tries again, or cancels.

import { fail, NodeError, type Problem, problem } from "../../base/error.js";
import { asText, isObject, type Json } from "../../base/json.js";
import { iso } from "../../base/time.js";
import { formatMicros, fromMicros } from "../../billing/amount.js";
import { isOpen } from "../../billing/bill.js";
import type { Micros } from "../../billing/types.js";
import { getTask } from "../../task/queries.js";
import { checkResult, outputOf } from "../../task/result.js";
import { hasEnded } from "../../task/task.js";
import { getRun, getSpec, listSteps, saveRun, saveStep } from "../../workflow/queries.js";
import { recounted } from "../../workflow/rules.js";
import type { Run, StepState } from "../../workflow/types.js";
import type { Step } from "../engine.js";
import { catchUp } from "../task/advance.js";
import { candidates, choose } from "../task/choose.js";
import { cancelTask } from "../task/steer.js";
import { note } from "./books.js";
import { needOf, pin } from "./plan.js";
import { attendRun, endRun, proceed } from "./proceed.js";

function named(steps: StepState[], id: string): StepState {
  return steps.find((state) => state.id === id) ?? fail("step_unknown", { step: id });
}

/** Gives a warning if its provider may be at work and cannot be told. */
async function stopTask(step: Step, { status, tries }: StepState): Promise<Problem[]> {
  const latest = tries.at(-1);
  if (status !== "running" || !latest) return [];
  // A task whose timer has yet to fire must end all the same, or its result could still be paid for.
  if (hasEnded(await catchUp(step, await getTask(step.db, latest.taskKey), step.nowMs))) return [];
  return (await cancelTask(step, latest.taskKey, null)) ? [problem("cancel_untold", { peer: latest.peerName })] : [];
}

/** Opens the run again if it has ended, with its steps as they now stand. */
async function resume(step: Step, runId: string, deadlineMs: number | null = null): Promise<void> {
  const before = await getRun(step.db, runId);
  if (before.bodiesDroppedAtMs !== null) fail("run_dropped", { id: before.id });
  const wasOver = before.status !== "running" || step.nowMs >= before.deadlineMs;
  const usualMs = wasOver ? Math.max(before.deadlineMs, step.nowMs + before.durationMs) : before.deadlineMs;
  const run: Run = { ...before, status: "running", endedAtMs: null, deadlineMs: deadlineMs ?? usualMs };
  await saveRun(step.db, run);
  if (wasOver) await note(step, run, null, { name: "workflow_resumed" }, { deadline: iso(run.deadlineMs) });
  const steps = await listSteps(step.db, { runId: run.id });
  for (const [index, state] of recounted(steps, run.manual).entries()) {
    if (state === steps[index]) continue;
    await saveStep(step.db, state);
    if (state.waitingFor) await note(step, run, state, { name: "step_waits" });
  }
  await attendRun(step, run.id);
}

/** Without a name, every step that waits to be started. */
export async function releaseSteps(step: Step, runId: string, stepId: string | null): Promise<void> {
  const steps = await listSteps(step.db, { runId });
  const chosen = stepId === null ? steps : [named(steps, stepId)];
  const waiting = chosen.filter(({ status, waitingFor }) => status === "ready" && waitingFor === "owner");
  if (waiting.length === 0) fail("step_not_waiting", { id: runId });
  for (const state of waiting) await saveStep(step.db, { ...state, waitingFor: null });
  await proceed(step, runId);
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
  step: Step,
  runId: string,
  stepId: string,
  given: Json,
  seenTaskId?: string | null,
): Promise<Problem[]> {
  const run = await getRun(step.db, runId);
  const state = named(await listSteps(step.db, { runId }), stepId);
  if (state.status === "completed") fail("result_is_final");
  if (seenTaskId !== undefined && seenTaskId !== (state.tries.at(-1)?.taskId ?? null))
    fail("step_moved_on", { step: stepId });
  const spec = await getSpec(step.db, state);
  const way = spec.ways[state.way];
  const offers = way ? await step.attempt(() => candidates(step, needOf(spec, way, run.customerId))) : [];
  const capability = (Array.isArray(offers) && offers[0]?.capability) || null;
  const output = outputIn(given, capability !== null || spec.ask.outputFormat === "json");
  const promised = {
    brief: { ...spec.ask, capability: capability?.id ?? null, files: [] },
    outputSchema: capability?.outputSchema ?? null,
  };
  const flaw = checkResult(promised, { content: asText(output) });
  if (flaw) throw new NodeError(flaw);
  const warnings = await stopTask(step, state);
  const supplied: StepState = {
    ...state,
    status: "completed",
    waitingFor: null,
    byHand: true,
    error: null,
    without: [],
    endedAtMs: step.nowMs,
  };
  await saveStep(step.db, supplied, { supplied: output });
  await note(step, run, supplied, { name: "step_supplied" }, { output_bytes: Buffer.byteLength(asText(output)) });
  await resume(step, runId);
  return warnings;
}

export interface Limits {
  budgetMicros: Micros | null;
  deadlineMs: number | null;
}

async function saveLimits(step: Step, runId: string, limits: Limits): Promise<void> {
  if (limits.budgetMicros === null && limits.deadlineMs === null) return;
  const run = await getRun(step.db, runId);
  const [budgetMicros, deadlineMs] = [limits.budgetMicros ?? run.budgetMicros, limits.deadlineMs ?? run.deadlineMs];
  if (budgetMicros < run.heldMicros + run.paidMicros)
    fail("run_budget_passed", { id: runId, budget: formatMicros(budgetMicros) });
  if (limits.deadlineMs !== null && deadlineMs <= step.nowMs) fail("deadline_in_past");
  for (const { id, tries } of await listSteps(step.db, { runId, status: "running" })) {
    const latest = tries.at(-1);
    if (latest && (await getTask(step.db, latest.taskKey)).deadlineMs > deadlineMs)
      fail("step_outlasts_deadline", { step: id, id: runId });
  }
  await saveRun(step.db, { ...run, budgetMicros, deadlineMs });
  const figures = { budget: fromMicros(budgetMicros), deadline: iso(deadlineMs) };
  const before = { budget_before: fromMicros(run.budgetMicros), deadline_before: iso(run.deadlineMs) };
  await note(step, run, null, { name: "workflow_changed", ...figures }, before);
}

/** Runs no step again. A task that is under way keeps the deadline that its provider was given. */
export async function limitRun(step: Step, runId: string, limits: Limits): Promise<void> {
  await saveLimits(step, runId, limits);
  await attendRun(step, runId);
}

export interface Retry extends Limits {
  /** Only this step. */
  stepId: string | null;
  /** It goes to this peer. */
  to: string | null;
}

/** A result that came too late may have been paid for all the same, or may yet be. */
async function checkUnpaid(step: Step, { id, tries }: StepState): Promise<void> {
  for (const { taskKey, taskId } of tries) {
    const { bill } = await getTask(step.db, taskKey);
    if (bill?.paidMicros) fail("step_paid_already", { step: id, id: taskId });
    if (isOpen(bill)) fail("step_bill_open", { step: id, id: taskId });
  }
}

/** Steps that are completed stay so, and are not paid for again. */
export async function retryRun(step: Step, runId: string, { stepId, to, ...limits }: Retry): Promise<void> {
  const run = await getRun(step.db, runId);
  const steps = await listSteps(step.db, { runId });
  const again = (stepId === null ? steps : [named(steps, stepId)]).filter(
    ({ status }) => status === "failed" || status === "cancelled",
  );
  if (to !== null && again.length > 1) fail("value_missing", { name: "step" });
  if (again.length === 0) fail("nothing_to_retry", { id: runId });
  for (const state of again) {
    const spec = await getSpec(step.db, state);
    let { ways } = spec;
    let { holdMicros } = state;
    if (to === null) await checkUnpaid(step, state);
    else {
      const way = await pin(step, spec, { to, capability: ways[0]?.capability ?? null }, run.customerId);
      const { peer } = await choose(step, needOf(spec, way, run.customerId));
      ways = [way];
      holdMicros = peer.traits.bills ? holdMicros || null : 0;
    }
    const unstarted = { status: "pending", way: 0, error: null, startedAtMs: null, endedAtMs: null } as const;
    await saveStep(step.db, { ...state, ...unstarted, holdMicros }, { spec: { ...spec, ways } });
  }
  await saveLimits(step, runId, limits);
  await resume(step, runId, limits.deadlineMs);
}

/** Cancelling twice is no error. */
export async function cancelRun(step: Step, runId: string): Promise<Problem[]> {
  const { status } = await getRun(step.db, runId);
  if (status === "cancelled") return [];
  if (status !== "running") fail("run_ended", { id: runId });
  const warnings = new Map<string, Problem>();
  // The last first, or each freed slot would pass to a queued task of this same run.
  for (const state of (await listSteps(step.db, { runId })).reverse()) {
    if (state.status !== "running" && state.status !== "ready") continue;
    for (const warning of await stopTask(step, state)) warnings.set(JSON.stringify(warning), warning);
    await saveStep(step.db, { ...state, status: "cancelled", waitingFor: null, endedAtMs: step.nowMs });
  }
  await endRun(step, await getRun(step.db, runId), "cancelled", true);
  return [...warnings.values()];
}
