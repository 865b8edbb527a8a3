import { fail } from "../../base/error.js";
import { fromMicros } from "../../billing/amount.js";
import { dependentsOf } from "../../workflow/graph.js";
import { addRun } from "../../workflow/queries.js";
import { recounted } from "../../workflow/rules.js";
import type { Run, StepSpec, StepState } from "../../workflow/types.js";
import type { UnitOfWork } from "../unit.js";
import { note } from "./books.js";
import type { Plan } from "./plan.js";
import { attendRun } from "./proceed.js";

export interface Start {
  runId: string;
  digest: string;
  request: string | null;
  manual: boolean;
  deadlineMs: number;
  /** Where the plan came from, for the audit log. */
  plannedBy: string;
}

export async function beginRun(
  unit: UnitOfWork,
  plan: Plan,
  { runId: id, digest, request, manual, deadlineMs, plannedBy }: Start,
): Promise<string> {
  const { db, nowMs } = unit;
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
  await addRun(
    db,
    run,
    workflow.layout,
    states.map((state) => [state, plan.steps[state.position]?.spec as StepSpec]),
  );
  const details = { workflow: run.name, planned_by: plannedBy, budget: fromMicros(budgetMicros) };
  await note(unit, run, null, { name: "workflow_started", steps: states.length }, details);
  for (const state of states) if (state.waitingFor) await note(unit, run, state, { name: "step_waits" });
  await attendRun(unit, id);
  return id;
}
