// A step with `forEach`. Each item is a step of its own, so it has its own task, fallbacks, hold and retry.

import { isDeepStrictEqual } from "node:util";
import { fail } from "../../base/error.js";
import type { Json } from "../../base/json/json.js";
import {
  addStep,
  countSteps,
  getRun,
  getSpec,
  listItems,
  moveStep,
  saveRun,
  saveStep,
} from "../../workflow/queries.js";
import { lengthLimit } from "../../workflow/references.js";
import { itemId, MESSAGES_OF_A_WORKFLOW, nameOfItem, newStep, startedOver } from "../../workflow/rules.js";
import type { Run, StepSpec, StepState, Tally } from "../../workflow/types.js";
import type { UnitOfWork } from "../unit.js";
import { moveListOn } from "./ending.js";
import { recordInRun } from "./record.js";

const MAX_LABEL_LENGTH = 60;

/** For a list that is running, after any number of its items have been changed. */
export async function recountList(unit: UnitOfWork, run: Run, list: StepState): Promise<void> {
  const tally = list.tally as Tally;
  const items = (await listItems(unit.db, list)).slice(0, tally.count);
  const counted = (...statuses: StepState["status"][]): number =>
    items.filter(({ status }) => statuses.includes(status)).length;
  const counts = { active: counted("ready", "running"), failed: counted("failed", "cancelled"), next: 0 };
  await moveListOn(unit, run, list, { ...tally, ...counts });
}

/** For a list that may have ended, and one of whose items is changed by the owner. Resuming the run counts it again. */
export async function reopenList(unit: UnitOfWork, list: StepState): Promise<StepState> {
  const open: StepState = { ...list, status: "running", waitingFor: "items", error: null, endedAtMs: null };
  await moveStep(unit.db, list, open);
  return open;
}

/** Gives how many characters it has stored. An item that an earlier run of the list has completed is not run again. */
export async function openList(
  unit: UnitOfWork,
  run: Run,
  state: StepState,
  whole: StepSpec,
  items: Json,
): Promise<number> {
  const { db } = unit;
  if (!Array.isArray(items)) fail("list_invalid");
  const { maxWorkflowSteps: limit, maxMessageBytes } = await unit.settings();
  const [earlier, { rows: steps, lists }] = [await listItems(db, state), await countSteps(db, run.id)];
  // A list counts as its items, or as one step while it has none.
  if (steps - lists + items.length - Math.max(earlier.length, 1) > limit) fail("too_many_steps", { limit });
  const { list, condition, ...shared } = whole;
  const each = { ...shared, optional: false, ...(condition?.isOfItem && { condition }) };
  const length = items.length * JSON.stringify(each).length + JSON.stringify(items).length;
  lengthLimit(MESSAGES_OF_A_WORKFLOW * maxMessageBytes, "workflow_too_large")(length);

  const { holdMicros } = state;
  for (const [index, item] of items.entries()) {
    const [spec, before] = [{ ...each, id: itemId(state.id, index), item }, earlier[index]];
    const place = {
      position: steps + index - earlier.length,
      holdMicros,
      next: [],
      itemOf: {
        listId: state.id,
        index,
        label: nameOfItem(item, index, MAX_LABEL_LENGTH),
        ...(whole.question?.to === "owner" && { asksOwner: true }),
      },
    };
    if (!before) await addStep(db, newStep(run.id, spec, place), spec);
    else if (before.status !== "completed" || !isDeepStrictEqual((await getSpec(db, before)).item, item))
      await saveStep(db, { ...startedOver(before), holdMicros, itemOf: place.itemOf }, { spec, supplied: undefined });
  }
  const tally = {
    count: items.length,
    concurrency: list?.concurrency ?? null,
    tolerate: list?.tolerate ?? 0,
    active: 0,
    failed: 0,
    next: 0,
  };
  const opened: StepState = {
    ...state,
    status: "running",
    waitingFor: "items",
    error: null,
    startedAtMs: unit.nowMs,
    tally,
  };
  await saveStep(db, opened);
  // Counting the claims afresh is quicker than keeping them up for each item.
  await saveRun(db, { ...(await getRun(db, run.id)), claims: undefined });
  await recordInRun(unit, run, opened, { name: "list_started", items: items.length });
  await moveListOn(unit, run, opened, tally);
  return length;
}
