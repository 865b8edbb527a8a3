// A step's end, and what it lets start: the steps that need it, or the next items of its list.

import { problem } from "../../base/error.js";
import { findStep, getSpec, getStep, moveStep, saveStep } from "../../workflow/queries.js";
import { itemId, letsGo } from "../../workflow/rules.js";
import type { Run, StepState, Tally } from "../../workflow/types.js";
import type { UnitOfWork } from "../unit.js";
import { recordInRun } from "./record.js";

/** Makes as many items ready as may run at once, and ends the list once all have ended. */
export async function moveListOn(unit: UnitOfWork, run: Run, list: StepState, given: Tally): Promise<void> {
  const tally = { ...given };
  for (; tally.next < tally.count && tally.active < (tally.concurrency ?? tally.count); tally.next++) {
    const item = await getStep(unit.db, { runId: run.id, id: itemId(list.id, tally.next) });
    if (item.status !== "pending") continue;
    await moveStep(unit.db, item, { ...item, status: "ready" });
    tally.active += 1;
  }
  if (tally.active > 0) return saveStep(unit.db, { ...list, tally });
  const { failed, count, tolerate } = tally;
  if (failed <= tolerate) return endStep(unit, run, list, { status: "completed", tally });
  const error = { code: "ITEMS_FAILED", message: problem("items_failed", { failed, count, tolerate }) };
  return endStep(unit, run, list, { status: "failed", tally, error });
}

export async function endStep(unit: UnitOfWork, run: Run, state: StepState, ending: Partial<StepState>): Promise<void> {
  const ended = { ...state, ...ending, waitingFor: null, endedAtMs: unit.nowMs };
  await moveStep(unit.db, state, ended);
  const { error, status, itemOf } = ended;
  if (error) await recordInRun(unit, run, ended, { name: "step_failed", reason: error.message, code: error.code });
  else await recordInRun(unit, run, ended, { name: status === "skipped" ? "step_skipped" : "step_completed" });
  if (itemOf) {
    const list = await getStep(unit.db, { runId: run.id, id: itemOf.listId });
    // A list that is waiting for another step is counted again when it goes on.
    if (list.status !== "running") return;
    const tally = list.tally as Tally;
    return moveListOn(unit, run, list, { ...tally, active: tally.active - 1, failed: tally.failed + (error ? 1 : 0) });
  }
  if (!letsGo(ended)) return;
  for (const id of ended.next) {
    const next = await findStep(unit.db, { runId: run.id, id });
    if (next?.status !== "pending") continue;
    const unmet = next.unmet - 1;
    const waits = unmet === 0 && run.manual;
    const status = unmet === 0 ? "ready" : "pending";
    await moveStep(unit.db, next, { ...next, unmet, status, waitingFor: waits ? "owner" : null });
    if (waits) await recordInRun(unit, run, next, { name: "step_waits" });
  }
}

/** What the owner has cancelled goes to nobody else. */
export async function failWay(
  unit: UnitOfWork,
  run: Run,
  state: StepState,
  error: NonNullable<StepState["error"]>,
  isFinal: boolean,
): Promise<void> {
  const way = state.way + 1;
  if (isFinal || unit.nowMs >= run.deadlineMs || way >= (await getSpec(unit.db, state)).ways.length)
    return endStep(unit, run, state, { status: "failed", error });
  await moveStep(unit.db, state, { ...state, status: "ready", waitingFor: null, way });
  await recordInRun(unit, run, state, { name: "step_falls_back", reason: error.message, code: error.code });
}
