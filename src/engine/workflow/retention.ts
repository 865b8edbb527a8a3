// Drops what an old run asked and was given. Its steps' states stay.

import { ERASURE, eraseWords } from "../../audit/words.js";
import { problem } from "../../base/error.js";
import { getSpec, listRuns, listSteps, saveRun, saveStep } from "../../workflow/queries.js";
import type { Step } from "../engine.js";

/** One run at a time. Gives false if none is old enough. */
export async function dropRunBodies(step: Step, keptBeforeMs: number): Promise<boolean> {
  const [run] = await listRuns(step.db, { keptBeforeMs }, 1);
  if (!run) return false;
  await saveRun(
    step.db,
    { ...run, name: null, request: null, bodiesDroppedAtMs: run.bodiesDroppedAtMs ?? step.nowMs },
    { title: null, sections: [], labels: [] },
  );
  for (const state of await listSteps(step.db, { runId: run.id })) {
    const spec = await getSpec(step.db, state);
    const ask = { ...spec.ask, title: "", description: "", requirements: [], input: null };
    const error = state.error && { ...state.error, message: problem("body_dropped") };
    const tries = state.tries.map((each) => ({ ...each, title: "" }));
    await saveStep(step.db, { ...state, error, tries }, { spec: { ...spec, ask, slots: [] }, supplied: undefined });
  }
  await eraseWords(step.db, run.id, "workflow_started");
  await step.audit(ERASURE, { taskId: run.id, customerId: run.customerId });
  return true;
}
