// The owner steers a run: starts a step, gives its answer or its result, changes its limits, or cancels.

import { fail, NodeError, type Problem, problem } from "../../base/error.js";
import { asText, isObject, type Json } from "../../base/json/json.js";
import { iso } from "../../base/time.js";
import { formatMicros, fromMicros } from "../../billing/amount.js";
import type { Micros } from "../../billing/types.js";
import { getTask } from "../../task/queries.js";
import { checkResult, hasEnded, outputOf } from "../../task/task.js";
import { getRun, getSpec, listItems, listSteps, moveStep, saveRun, saveStep } from "../../workflow/queries.js";
import { currentTries, itemsByList, recounted } from "../../workflow/rules.js";
import type { Person, Run, StepState } from "../../workflow/types.js";
import { applyDueAlarms } from "../task/advance.js";
import { candidates } from "../task/choose.js";
import { cancelTask } from "../task/steer.js";
import type { UnitOfWork } from "../unit.js";
import { recountList, reopenList } from "./lists.js";
import { needOf } from "./plan.js";
import { attendRun, endRun, proceed } from "./proceed.js";
import { answerIn, takeAnswer } from "./questions.js";
import { recordInRun } from "./record.js";

/** A step of the file, or an item that its list now has. */
export function named(steps: StepState[], id: string): StepState {
  const current = [...steps.filter(({ itemOf }) => !itemOf), ...[...itemsByList(steps).values()].flat()];
  return current.find((state) => state.id === id) ?? fail("step_unknown", { step: id });
}

/** Gives a warning if its provider may be at work and cannot be told. */
async function stopTask(unit: UnitOfWork, state: StepState): Promise<Problem[]> {
  const latest = currentTries(state).at(-1);
  if (state.status !== "running" || !latest) return [];
  // A task whose timer has yet to fire must end all the same, or its result could still be paid for.
  if (hasEnded(await applyDueAlarms(unit, await getTask(unit.db, latest.taskKey), unit.nowMs))) return [];
  return (await cancelTask(unit, latest.taskKey, null)) ? [problem("cancel_untold", { peer: latest.peerName })] : [];
}

/** Opens the run again if it has ended, with its steps as they now stand. */
export async function resume(unit: UnitOfWork, runId: string, deadlineMs: number | null = null): Promise<void> {
  const before = await getRun(unit.db, runId);
  if (before.bodiesDroppedAtMs !== null) fail("run_dropped", { id: before.id });
  const wasOver = before.status !== "running" || unit.nowMs >= before.deadlineMs;
  const usualMs = wasOver ? Math.max(before.deadlineMs, unit.nowMs + before.durationMs) : before.deadlineMs;
  const run: Run = { ...before, status: "running", endedAtMs: null, deadlineMs: deadlineMs ?? usualMs };
  await saveRun(unit.db, run);
  if (wasOver) await recordInRun(unit, run, null, { name: "workflow_resumed" }, { deadline: iso(run.deadlineMs) });
  const steps = await listSteps(unit.db, { runId: run.id });
  const states = recounted(steps, run.manual);
  for (const [index, state] of states.entries()) {
    if (state === steps[index]) continue;
    await moveStep(unit.db, steps[index] as StepState, state);
    if (state.waitingFor) await recordInRun(unit, run, state, { name: "step_waits" });
  }
  for (const state of states) if (state.waitingFor === "items") await recountList(unit, run, state);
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

/** Without a name, the one question that waits for this person. The owner may answer for the customer. */
export async function answerStep(
  unit: UnitOfWork,
  runId: string,
  { stepId, given, by, askedAtMs }: { stepId: string | null; given: string; by: Person; askedAtMs: number | null },
): Promise<void> {
  const run = await getRun(unit.db, runId);
  const open = (await listSteps(unit.db, { runId, status: "running", waitingFor: "answer" })).filter(
    ({ id, question }) => id === (stepId ?? id) && (by === "owner" || question?.to === by),
  );
  const [state = fail("step_not_asking", { id: runId }), other] = open;
  if (other) fail("questions_several", { steps: open.map(({ id }) => id).join(", ") });
  if (askedAtMs !== null && askedAtMs !== state.startedAtMs) fail("question_replaced", { id: runId });
  await takeAnswer(unit, run, state, given, by);
  await proceed(unit, runId);
}

/** Cancels those that are ready or under way. The last goes first, or each freed slot would pass to one of the others. */
export async function stopSteps(unit: UnitOfWork, steps: StepState[]): Promise<Problem[]> {
  const warnings = new Map<string, Problem>();
  for (const state of steps.toReversed()) {
    if (state.status !== "running" && state.status !== "ready") continue;
    for (const warning of await stopTask(unit, state)) warnings.set(JSON.stringify(warning), warning);
    await moveStep(unit.db, state, { ...state, status: "cancelled", waitingFor: null, endedAtMs: unit.nowMs });
  }
  return [...warnings.values()];
}

/** What is pasted may be a guest's whole outcome. */
function outputIn(given: Json, isJson: boolean): Json {
  if (!isJson) return asText(given);
  const value = typeof given === "string" ? (outputOf({ content: given }) ?? given) : given;
  if (!isObject(value) || !("task_id" in value && "status" in value)) return value;
  return value.status === "completed" && value.output != null ? value.output : fail("result_empty");
}

/** As its agent's would be checked. A list takes an array of such outputs, and a question its answer. */
async function checkedOutput(unit: UnitOfWork, run: Run, state: StepState, given: Json): Promise<Json> {
  const spec = await getSpec(unit.db, state);
  const way = spec.ways[state.way];
  const offers = way ? await unit.attempt(() => candidates(unit, needOf(spec, way, run.customerId))) : [];
  const capability = (Array.isArray(offers) && offers[0]?.capability) || null;
  const promised = {
    brief: { ...spec.ask, capability: capability?.id ?? null, files: [] },
    outputSchema: capability?.outputSchema ?? null,
  };
  const checked = (each: Json): Json => {
    if (spec.question) return answerIn(spec.question, asText(each));
    const output = outputIn(each, capability !== null || spec.ask.outputFormat === "json");
    const flaw = checkResult(promised, { content: asText(output) });
    if (flaw) throw new NodeError(flaw);
    return output;
  };
  if (!spec.list) return checked(given);
  const outputs = outputIn(given, true);
  return Array.isArray(outputs) ? outputs.map(checked) : fail("schema_type_wrong", { field: "output", type: "array" });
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
  const steps = await listSteps(unit.db, { runId });
  const state = named(steps, stepId);
  const list = state.itemOf ? named(steps, state.itemOf.listId) : null;
  if (state.status === "completed" || list?.byHand) fail("result_is_final");
  if (seenTaskId !== undefined && seenTaskId !== (currentTries(state).at(-1)?.taskId ?? null))
    fail("step_moved_on", { step: stepId });
  const output = await checkedOutput(unit, run, state, given);
  const items = state.tally === undefined ? [] : await listItems(unit.db, state);
  const warnings = [...(await stopSteps(unit, items)), ...(await stopTask(unit, state))];
  for (const item of items)
    if (item.status === "pending") await moveStep(unit.db, item, { ...item, status: "cancelled" });
  if (list) await reopenList(unit, list);
  const supplied: StepState = {
    ...state,
    status: "completed",
    waitingFor: null,
    byHand: true,
    ...(state.question && { question: { ...state.question, answer: { text: asText(output), by: "owner" } } }),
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

export async function saveLimits(unit: UnitOfWork, runId: string, limits: Limits): Promise<void> {
  if (limits.budgetMicros === null && limits.deadlineMs === null) return;
  const run = await getRun(unit.db, runId);
  const [budgetMicros, deadlineMs] = [limits.budgetMicros ?? run.budgetMicros, limits.deadlineMs ?? run.deadlineMs];
  if (budgetMicros < run.heldMicros + run.paidMicros)
    fail("run_budget_passed", { id: runId, budget: formatMicros(budgetMicros) });
  if (limits.deadlineMs !== null && deadlineMs <= unit.nowMs) fail("deadline_in_past");
  for (const state of await listSteps(unit.db, { runId, status: "running" })) {
    const latest = currentTries(state).at(-1);
    if (latest && (await getTask(unit.db, latest.taskKey)).deadlineMs > deadlineMs)
      fail("step_outlasts_deadline", { step: state.id, id: runId });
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

/** Cancelling twice is no error. */
export async function cancelRun(unit: UnitOfWork, runId: string): Promise<Problem[]> {
  const { status } = await getRun(unit.db, runId);
  if (status === "cancelled") return [];
  if (status !== "running") fail("run_ended", { id: runId });
  const warnings = await stopSteps(unit, await listSteps(unit.db, { runId }));
  await endRun(unit, await getRun(unit.db, runId), "cancelled", true);
  return warnings;
}
