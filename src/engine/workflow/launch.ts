// Starts a run once for each id.

import { fail, NodeError } from "../../base/error.js";
import type { Json } from "../../base/json/json.js";
import { DAY_MS } from "../../base/time.js";
import { fromMicros } from "../../billing/amount.js";
import { packFiles } from "../../file/files.js";
import { addBlobs } from "../../file/queries.js";
import type { GivenFile } from "../../file/types.js";
import { lockRun } from "../../store/concurrent.js";
import { nextRunId } from "../../task/numbering.js";
import { requestDigest } from "../../task/repeat.js";
import { DEFAULT_DURATION_MS } from "../../task/task.js";
import { addRun, filesKeyOf, getSpec, listRuns, listSteps } from "../../workflow/queries.js";
import { fillReferences } from "../../workflow/references.js";
import { dependentsOf, newStep, recounted } from "../../workflow/rules.js";
import type { Layout, Run, RunSource, StepSpec, StepState, Workflow } from "../../workflow/types.js";
import type { UnitOfWork } from "../unit.js";
import { saveSource } from "./files.js";
import { fieldsOf } from "./inputs.js";
import type { Plan } from "./plan.js";
import { attendRun } from "./proceed.js";
import { recordInRun } from "./record.js";

export interface Launch {
  runId: string | null;
  digest: string;
  request: string | null;
  manual: boolean;
  deadlineMs: number;
  /** As `${run.date}` gives it. */
  date: string;
  source: RunSource;
  files: GivenFile[];
}

const LONGEST_USUAL_MS = 400 * DAY_MS;

/** A run with no deadline of its own has the usual time, besides what its questions may wait. */
export function usualDurationMs({ steps }: Workflow): number {
  const waitsMs = steps.reduce((sum, { question, timeoutMs }) => sum + ((question && timeoutMs) || 0), 0);
  return Math.min(DEFAULT_DURATION_MS + waitsMs, LONGEST_USUAL_MS);
}

export async function layoutFor(unit: UnitOfWork, run: Run, { layout, layoutSlots }: Workflow): Promise<Layout> {
  const values = { outputs: new Map(), skipped: new Set<string>(), variables: { run: fieldsOf(run) } };
  return fillReferences(layout as unknown as Json, layoutSlots, values, await unit.settings()) as unknown as Layout;
}

async function beginRun(unit: UnitOfWork, plan: Plan, launch: Launch): Promise<string> {
  const { db, nowMs } = unit;
  const { digest, request, manual, deadlineMs, date, source } = launch;
  const id = launch.runId ?? (await nextRunId(db, plan.customerId, nowMs, unit.newId()));
  const { workflow, customerId, budgetMicros } = plan;
  if (deadlineMs <= nowMs) fail("deadline_in_past");
  const { files, blobs } = packFiles(launch.files);
  await addBlobs(db, filesKeyOf(id), blobs);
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
    date,
    ...(files.length > 0 && { files }),
    source: await saveSource(db, id, source),
    createdAtMs: nowMs,
    durationMs: deadlineMs - nowMs,
    deadlineMs,
    endedAtMs: null,
    bodiesDroppedAtMs: null,
  };
  const dependents = dependentsOf(workflow.steps);
  const unstarted = plan.steps.map(({ spec, holdMicros }, position) =>
    newStep(id, spec, { position, holdMicros, next: dependents.get(spec.id) ?? [] }),
  );
  const states = recounted(unstarted, manual);
  const steps = states.map((state): [StepState, StepSpec] => [state, plan.steps[state.position]?.spec as StepSpec]);
  await addRun(db, run, await layoutFor(unit, run, workflow), steps);
  const details = { workflow: run.name, planned_by: source.plannedBy, budget: fromMicros(budgetMicros) };
  await recordInRun(unit, run, null, { name: "workflow_started", steps: states.length }, details);
  for (const state of states) if (state.waitingFor) await recordInRun(unit, run, state, { name: "step_waits" });
  await attendRun(unit, id);
  return id;
}

/** For a run that has no digest. Once its text is gone, nothing shows that it is the same. */
async function hasPlan({ db }: UnitOfWork, run: Run, plan: Plan, { request, source }: Launch): Promise<boolean> {
  if (run.bodiesDroppedAtMs !== null || run.request !== request) return false;
  if (source.plannedBy !== "file") return true;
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
  if (!earlier) {
    // A customer would pay for half a run, and have no report.
    if (plan.short) throw new NodeError(plan.short);
    return beginRun(unit, plan, launch);
  }
  if (earlier.customerId !== plan.customerId) fail("task_of_other_customer", { id: earlier.id });
  const isSame = earlier.digest === undefined ? await hasPlan(unit, earlier, plan, launch) : earlier.digest === digest;
  return isSame ? earlier.id : fail("id_reused", { id: earlier.id });
}
