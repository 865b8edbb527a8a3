// Drops what an old run asked and was given. Its steps' states stay.

import { ERASURE, eraseWords } from "../../audit/words.js";
import { problem } from "../../base/error.js";
import { getSpec, listRuns, listSteps, saveRun, saveStep } from "../../workflow/queries.js";
import type { UnitOfWork } from "../unit.js";

/** One run at a time. Gives false if none is old enough. */
export async function dropRunBodies(unit: UnitOfWork, keptBeforeMs: number): Promise<boolean> {
  const [run] = await listRuns(unit.db, { keptBeforeMs }, 1);
  if (!run) return false;
  await saveRun(
    unit.db,
    { ...run, name: null, request: null, bodiesDroppedAtMs: run.bodiesDroppedAtMs ?? unit.nowMs },
    { title: null, sections: [], labels: [] },
  );
  for (const state of await listSteps(unit.db, { runId: run.id })) {
    const spec = await getSpec(unit.db, state);
    const ask = { ...spec.ask, title: "", description: "", requirements: [], input: null };
    const error = state.error && { ...state.error, message: problem("body_dropped") };
    const tries = state.tries.map((each) => ({ ...each, title: "" }));
    await saveStep(unit.db, { ...state, error, tries }, { spec: { ...spec, ask, slots: [] }, supplied: undefined });
  }
  await eraseWords(unit.db, run.id, "workflow_started");
  await unit.audit(ERASURE, { taskId: run.id, customerId: run.customerId });
  return true;
}
