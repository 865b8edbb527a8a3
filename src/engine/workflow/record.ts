// A run's own records: its share of the feed and of the audit log, its steps' jobs, and its funds.

import { fail } from "../../base/error.js";
import type { JsonObject } from "../../base/json/json.js";
import { formatMicros } from "../../billing/amount.js";
import type { Micros } from "../../billing/types.js";
import type { Note } from "../../feed/types.js";
import { getRun, saveRun } from "../../workflow/queries.js";
import { currentTries, roomOf } from "../../workflow/rules.js";
import type { Run, StepState } from "../../workflow/types.js";
import { auditDetailsOf } from "../task/record.js";
import type { UnitOfWork } from "../unit.js";

/** In the audit log, a run's own entries stand under its id, where a task's would. */
export async function recordInRun(
  unit: UnitOfWork,
  run: Run,
  state: StepState | null,
  what: Note,
  more: JsonObject = {},
): Promise<void> {
  await unit.announce(what, null, { runId: run.id, stepId: state?.id ?? null });
  const latest = state && currentTries(state).at(-1);
  await unit.audit(what.name, {
    taskId: run.id,
    customerId: run.customerId,
    agentId: latest?.peerId ?? null,
    details: {
      run_id: run.id,
      ...(state && { step: state.id, step_task_id: latest?.taskId ?? null }),
      ...auditDetailsOf(what),
      ...more,
    },
  });
}

/** No id of a run has a space. */
export function putStepJob(unit: UnitOfWork, { runId, id }: StepState, dueAtMs: number): Promise<void> {
  return unit.putJob("step", `${runId} ${id}`, dueAtMs);
}

/** Only the owner can pay more than was held, by paying a disputed bill. The run's budget binds the owner too. */
export async function countFunds(
  unit: UnitOfWork,
  runId: string,
  heldMicros: Micros,
  paidMicros: Micros,
): Promise<void> {
  const run = await getRun(unit.db, runId);
  if (heldMicros + paidMicros > roomOf(run))
    fail("run_budget_passed", { id: runId, budget: formatMicros(run.budgetMicros) });
  await saveRun(unit.db, { ...run, heldMicros: run.heldMicros + heldMicros, paidMicros: run.paidMicros + paidMicros });
}
