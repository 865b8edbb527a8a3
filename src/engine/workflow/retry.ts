// A run's second try: of the steps that failed, of one that was completed, or of those that use a corrected parameter.

import { fail, type Problem } from "../../base/error.js";
import { isOpen } from "../../billing/bill.js";
import { charges } from "../../peer/tariff.js";
import { getTask } from "../../task/queries.js";
import { getRun, getSpec, getStep, listSteps, moveStep, saveRun } from "../../workflow/queries.js";
import { currentTries, itemsByList, reachedFrom, startedOver } from "../../workflow/rules.js";
import type { Run, RunSource, StepState, Workflow } from "../../workflow/types.js";
import { choose } from "../task/choose.js";
import type { UnitOfWork } from "../unit.js";
import { saveSource } from "./files.js";
import { layoutFor } from "./launch.js";
import { reopenList } from "./lists.js";
import { needOf, type PlannedStep, pinWay } from "./plan.js";
import { recordInRun } from "./record.js";
import { type Limits, named, resume, saveLimits, stopSteps } from "./steer.js";

/** The run's file, read again with other parameters. */
export interface Correction {
  /** The run's `source` when that was done. */
  replaces: string | undefined;
  source: RunSource;
  workflow: Workflow;
  /** The parameters are those that the run has already. */
  isSame: boolean;
  /** The steps that it changes. `isOnlyList` is true of one in which nothing but the items differ. */
  steps: (PlannedStep & { isOnlyList: boolean })[];
}

export interface Retry extends Limits {
  /** Only this step. */
  stepId: string | null;
  /** It goes to this peer. */
  to: string | null;
  correction: Correction | null;
  /** Only the owner may have work that is done run, and paid for, again. */
  mayRepeat: boolean;
}

const hasFailed = ({ status }: StepState): boolean => status === "failed" || status === "cancelled";
const isDone = ({ status }: StepState): boolean => status === "completed" || status === "skipped";

/** A result that came too late may have been paid for all the same, or may yet be. */
async function checkUnpaid(unit: UnitOfWork, state: StepState): Promise<void> {
  for (const { taskKey, taskId } of currentTries(state)) {
    const { bill } = await getTask(unit.db, taskKey);
    if (bill?.paidMicros) fail("step_paid_already", { step: state.id, id: taskId });
    if (isOpen(bill)) fail("step_bill_open", { step: state.id, id: taskId });
  }
}

/** The peer takes the place of all the step's ways. */
async function redirect(unit: UnitOfWork, run: Run, id: string, to: string): Promise<void> {
  const state = await getStep(unit.db, { runId: run.id, id });
  const spec = await getSpec(unit.db, state);
  if (spec.question) fail("question_field_stray", { field: "to" });
  const way = await pinWay(unit, spec, { to, capability: spec.ways[0]?.capability ?? null }, run.customerId);
  const { peer, capability } = await choose(unit, needOf(spec, way, run.customerId));
  const holdMicros = charges(peer, capability?.id ?? null) ? state.holdMicros || null : 0;
  await moveStep(unit.db, state, { ...state, holdMicros }, { spec: { ...spec, ways: [way] } });
}

/** What a retry comes to. */
interface Scope {
  /** Steps and items that failed. They go on from their first way, and keep their tries. */
  failed: StepState[];
  /** Steps and items that are run afresh, though they may have been completed. */
  afresh: StepState[];
  /** The lists that stay open for some of their items. */
  lists: StepState[];
  /** What `to` is for. */
  targets: StepState[];
  /** Those that failed, and may be sent again as they were. */
  resent: StepState[];
}

function scopeOf(all: StepState[], { stepId, correction, mayRepeat }: Retry): Scope {
  const [steps, items] = [all.filter(({ itemOf }) => !itemOf), itemsByList(all)];
  const chosen = stepId === null ? null : named(all, stepId);
  const list = chosen?.itemOf ? named(all, chosen.itemOf.listId) : null;
  if (list?.byHand) fail("result_is_final");
  const failedIn = (step: StepState): StepState[] => {
    if (step.tally && !step.byHand) return (items.get(step.id) ?? []).filter(hasFailed);
    return hasFailed(step) ? [step] : [];
  };
  const failed = (chosen ? [chosen] : steps).flatMap(failedIn);
  const again = mayRepeat && chosen && isDone(chosen) && failed.length === 0 ? [chosen] : [];
  const changed = (correction?.steps ?? []).map(({ spec }) => spec.id);
  // What was made of an output is out of date once the owner asks for that output again.
  const outdated = mayRepeat && chosen && [chosen, list ?? chosen].some(isDone) ? [(list ?? chosen).id] : [];
  const following = reachedFrom(new Map(steps.map(({ id, next }) => [id, next])), [...outdated, ...changed]);
  const ids = new Set([...again.map(({ id }) => id), ...changed, ...following]);
  const keeping = new Set(
    correction?.steps.flatMap(({ spec: { id }, isOnlyList }) =>
      isOnlyList && !following.has(id) && again[0]?.id !== id ? id : [],
    ),
  );
  const isAfresh = ({ id, itemOf, status }: StepState): boolean =>
    ids.has(id) ||
    (itemOf !== undefined && ids.has(itemOf.listId) && !(keeping.has(itemOf.listId) && status === "completed"));
  const listIds = new Set([...failed, ...again].map(({ itemOf }) => itemOf?.listId));
  // A list that was cancelled between two items has none that failed.
  for (const step of chosen ? [chosen] : steps) if (step.tally && hasFailed(step)) listIds.add(step.id);
  return {
    failed: failed.filter((step) => !isAfresh(step)),
    afresh: all.filter(isAfresh),
    lists: steps.filter(({ id }) => listIds.has(id) && !ids.has(id)),
    targets: [...failed, ...again],
    resent: [
      ...failed.filter((step) => !isAfresh(step)),
      ...[...keeping].flatMap((id) => (items.get(id) ?? []).filter(hasFailed)),
    ],
  };
}

/** An item whose list starts over is set aside, until the list is known again. */
async function startOver(unit: UnitOfWork, run: Run, { afresh, lists }: Scope): Promise<Problem[]> {
  const warnings = await stopSteps(unit, afresh);
  for (const { id, itemOf, status } of afresh) {
    const state = await getStep(unit.db, { runId: run.id, id });
    const isSetAside = itemOf && !lists.some((list) => list.id === itemOf.listId);
    await moveStep(
      unit.db,
      state,
      { ...startedOver(state), ...(isSetAside && { status: "skipped" }) },
      { supplied: undefined },
    );
    if (!isSetAside && status !== "pending") await recordInRun(unit, run, state, { name: "step_reset" });
  }
  return warnings;
}

async function correct(
  unit: UnitOfWork,
  runId: string,
  { replaces, source, workflow, steps }: Correction,
): Promise<void> {
  for (const { spec, holdMicros } of steps) {
    const state = await getStep(unit.db, { runId, id: spec.id });
    await moveStep(unit.db, state, { ...state, holdMicros }, { spec });
  }
  const run = await getRun(unit.db, runId);
  if (run.source !== replaces) fail("run_moved_on", { id: runId });
  const corrected = { ...run, source: await saveSource(unit.db, runId, source) };
  await saveRun(unit.db, corrected, await layoutFor(unit, run, workflow));
  await recordInRun(unit, run, null, { name: "workflow_corrected", steps: steps.length });
}

/** A completed step is run again only if it is named, follows one that is, or uses a parameter that has changed. */
export async function retryRun(unit: UnitOfWork, runId: string, retry: Retry): Promise<Problem[]> {
  const { to, correction, budgetMicros, deadlineMs } = retry;
  const run = await getRun(unit.db, runId);
  if (run.bodiesDroppedAtMs !== null) fail("run_dropped", { id: runId });
  const scope = scopeOf(await listSteps(unit.db, { runId }), retry);
  const { failed, afresh, lists, targets } = scope;
  if (to !== null && new Set(targets.map(({ id, itemOf }) => itemOf?.listId ?? id)).size !== 1)
    fail("value_missing", { name: "step" });
  if (failed.length + afresh.length + lists.length === 0 && (!correction || correction.isSame))
    fail("nothing_to_retry", { id: runId });
  if (to === null) for (const state of scope.resent) await checkUnpaid(unit, state);
  for (const state of failed) await moveStep(unit.db, state, { ...startedOver(state), superseded: state.superseded });
  const warnings = await startOver(unit, run, scope);
  if (correction) await correct(unit, runId, correction);
  if (to !== null) for (const { id } of targets) await redirect(unit, run, id, to);
  for (const list of lists) await reopenList(unit, list);
  await saveLimits(unit, runId, { budgetMicros, deadlineMs });
  await resume(unit, runId, deadlineMs);
  return warnings;
}
