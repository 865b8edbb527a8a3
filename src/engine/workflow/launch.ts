// Starts a run once for each id.

import { fail } from "../../base/error.js";
import { fromMicros } from "../../billing/amount.js";
import { lockRun } from "../../store/concurrent.js";
import { nextRunId } from "../../task/numbering.js";
import { requestDigest } from "../../task/repeat.js";
import { addRun, getSpec, listRuns, listSteps } from "../../workflow/queries.js";
import { dependentsOf, recounted } from "../../workflow/rules.js";
import type { Run, StepSpec, StepState } from "../../workflow/types.js";
import type { UnitOfWork } from "../unit.js";
import type { Plan } from "./plan.js";
import { attendRun } from "./proceed.js";
import { recordInRun } from "./record.js";

interface Launch {
  runId: string | null;
  digest: string;
  request: string | null;
  manual: boolean;
  deadlineMs: number;
  /** Where the plan came from, for the audit log. */
  plannedBy: string;
}

async function beginRun(unit: UnitOfWork, plan: Plan, launch: Launch): Promise<string> {
  const { db, nowMs } = unit;
  const { digest, request, manual, deadlineMs, plannedBy } = launch;
  const id = launch.runId ?? (await nextRunId(db, plan.customerId, nowMs, unit.newId()));
  const { workflow, customerId, budgetMicros } = plan;
  if (deadlineMs <= nowMs) fail("deadline_in_past");
  const run: Run = {
    id,
    status: "running",
    customerId,
    name: workflow.name,
    request,
    digest,
    manual,
    budgetMicros,
    heldMicros: 0,
    paidMicros: 0,
    createdAtMs: nowMs,
    durationMs: deadlineMs - nowMs,
    deadlineMs,
    endedAtMs: null,
    bodiesDroppedAtMs: null,
  };
  const dependents = dependentsOf(workflow.steps);
  const unstarted = plan.steps.map(
    ({ spec, holdMicros }, position): StepState => ({
      runId: id,
      id: spec.id,
      position,
      status: "pending",
      unmet: 0,
      waitingFor: null,
      holdMicros,
      next: dependents.get(spec.id) ?? [],
      optional: spec.optional,
      way: 0,
      tries: [],
      without: [],
      byHand: false,
      error: null,
      startedAtMs: null,
      endedAtMs: null,
    }),
  );
  const states = recounted(unstarted, manual);
  const steps = states.map((state): [StepState, StepSpec] => [state, plan.steps[state.position]?.spec as StepSpec]);
  await addRun(db, run, workflow.layout, steps);
  const details = { workflow: run.name, planned_by: plannedBy, budget: fromMicros(budgetMicros) };
  await recordInRun(unit, run, null, { name: "workflow_started", steps: states.length }, details);
  for (const state of states) if (state.waitingFor) await recordInRun(unit, run, state, { name: "step_waits" });
  await attendRun(unit, id);
  return id;
}

/** For a run that has no digest. Once its text is gone, nothing shows that it is the same. */
async function hasPlan({ db }: UnitOfWork, run: Run, plan: Plan, { request, plannedBy }: Launch): Promise<boolean> {
  if (run.bodiesDroppedAtMs !== null || run.request !== request) return false;
  if (plannedBy !== "file") return true;
  const stored: StepSpec[] = [];
  for (const state of await listSteps(db, { runId: run.id })) stored.push(await getSpec(db, state));
  const asksOf = (specs: StepSpec[]): string => requestDigest(specs.map(({ id, ask, slots }) => [id, ask, slots]));
  return asksOf(stored) === asksOf(plan.steps.map(({ spec }) => spec));
}

/** Idempotent by the run's id, which it gives: the same request gives that run, so a script can safely run twice. */
export async function launchRun(unit: UnitOfWork, plan: Plan, launch: Launch): Promise<string> {
  const { runId: id, digest } = launch;
  // A new run's transaction is as long as any of its later ones.
  await lockRun(unit.db, id ?? unit.newId());
  const [earlier] = id === null ? [] : await listRuns(unit.db, { id }, 1);
  if (!earlier) return beginRun(unit, plan, launch);
  if (earlier.customerId !== plan.customerId) fail("task_of_other_customer", { id: earlier.id });
  const isSame = earlier.digest === undefined ? await hasPlan(unit, earlier, plan, launch) : earlier.digest === digest;
  return isSame ? earlier.id : fail("id_reused", { id: earlier.id });
}
