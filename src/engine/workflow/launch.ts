// Starts a run once for each id.

import { fail } from "../../base/error.js";
import { nextRunId } from "../../task/numbering.js";
import { requestDigest } from "../../task/repeat.js";
import { getSpec, listRuns, listSteps } from "../../workflow/queries.js";
import type { Run, StepSpec } from "../../workflow/types.js";
import type { UnitOfWork } from "../unit.js";
import { beginRun, type Start } from "./begin.js";
import type { Plan } from "./plan.js";

type Launch = Omit<Start, "runId"> & { runId: string | null };

/** For a run that has no digest. Once its text is gone, nothing shows that it is the same. */
async function hasPlan({ db }: UnitOfWork, run: Run, plan: Plan, { request, plannedBy }: Launch): Promise<boolean> {
  if (run.bodiesDroppedAtMs !== null || run.request !== request) return false;
  if (plannedBy !== "file") return true;
  const stored: StepSpec[] = [];
  for (const state of await listSteps(db, { runId: run.id })) stored.push(await getSpec(db, state));
  const asksOf = (specs: StepSpec[]): string => requestDigest(specs.map(({ id, ask, slots }) => [id, ask, slots]));
  return asksOf(stored) === asksOf(plan.steps.map(({ spec }) => spec));
}

/** Gives the run's id. The same request under an id that was used before gives that run, so a script can safely run twice. */
export async function launchRun(unit: UnitOfWork, plan: Plan, launch: Launch): Promise<string> {
  const { runId: id, digest } = launch;
  const [earlier] = id === null ? [] : await listRuns(unit.db, { id }, 1);
  if (!earlier) {
    const runId = id ?? (await nextRunId(unit.db, plan.customerId, unit.nowMs, unit.newId()));
    return beginRun(unit, plan, { ...launch, runId });
  }
  if (earlier.customerId !== plan.customerId) fail("task_of_other_customer", { id: earlier.id });
  const isSame = earlier.digest === undefined ? await hasPlan(unit, earlier, plan, launch) : earlier.digest === digest;
  return isSame ? earlier.id : fail("id_reused", { id: earlier.id });
}
