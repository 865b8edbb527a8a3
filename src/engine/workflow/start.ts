// Starts a step that is ready: skips it, opens its list, puts its question, or makes its task.

import assert from "node:assert";
import { lazy } from "../../base/async.js";
import { fail } from "../../base/error.js";
import type { Json } from "../../base/json/json.js";
import { mismatchOf, typesAt } from "../../base/schema/capability.js";
import { MINUTE_MS } from "../../base/time.js";
import { formatMicros, toMicros } from "../../billing/amount.js";
import { isOpen } from "../../billing/bill.js";
import { openHold } from "../../billing/ledger.js";
import { budgetHeldBy, holdFor } from "../../billing/price.js";
import type { Micros } from "../../billing/types.js";
import { bytesIn, packFiles } from "../../file/files.js";
import { charges } from "../../peer/tariff.js";
import { supports } from "../../peer/traits.js";
import type { Capability } from "../../peer/types.js";
import type { Db } from "../../store/schema.js";
import { getTask } from "../../task/queries.js";
import { titleOf } from "../../task/task.js";
import { claimsOn, eachCompleted, getStep, hasTaskUnderWay, listSteps, moveStep } from "../../workflow/queries.js";
import { fillReferences, nameOf, referencesIn } from "../../workflow/references.js";
import { currentTries, roomOf, shareOf } from "../../workflow/rules.js";
import type { Ask, Run, StepSpec, StepState, Try } from "../../workflow/types.js";
import { fixedPriceOf, spendable } from "../money/hold.js";
import { choose } from "../task/choose.js";
import { delegate } from "../task/delegate.js";
import type { UnitOfWork } from "../unit.js";
import { endStep } from "./ending.js";
import { awaitTexts, filesFor, textsFor } from "./files.js";
import { type Inputs, inputsOf } from "./inputs.js";
import { openList, recountList, reopenList } from "./lists.js";
import { needOf } from "./plan.js";
import { putQuestion } from "./questions.js";
import { recordInRun } from "./record.js";

const BILL_AWAITED_MS = 15 * MINUTE_MS;

/** Those of the latest completed steps come first, since a hold that is still open is nearly always one of theirs. */
async function* triesOf(db: Db, runId: string): AsyncGenerator<Try> {
  for await (const { tries } of eachCompleted(db, runId)) yield* tries;
  for (const { status, tries } of await listSteps(db, { runId })) if (status !== "completed") yield* tries;
}

/** A step is under way, or its bill is undecided or may be in the mail. Nobody waits long for a bill that never comes. */
async function mayGetFundsBack(unit: UnitOfWork, run: Run): Promise<boolean> {
  if (await hasTaskUnderWay(unit.db, run.id)) return true;
  for await (const { taskKey } of triesOf(unit.db, run.id)) {
    if ((await openHold(unit.db, taskKey)) === null) continue;
    const { bill, updatedAtMs } = await getTask(unit.db, taskKey);
    if (isOpen(bill)) return true;
    if (unit.nowMs >= updatedAtMs + BILL_AWAITED_MS) continue;
    await unit.putJob("workflow", run.id, Math.min(updatedAtMs + BILL_AWAITED_MS, run.deadlineMs));
    return true;
  }
  return false;
}

/** Null while other steps hold what it needs, since most of a hold usually comes back. */
async function budgetOf(
  unit: UnitOfWork,
  run: Run,
  state: StepState,
  spec: StepSpec,
  priceMicros: Micros | null,
): Promise<Micros | null> {
  const roomMicros = roomOf(run);
  const ownMicros = spec.budget === null ? state.holdMicros : holdFor(toMicros(spec.budget));
  const wantedMicros = priceMicros ?? (ownMicros || shareOf(roomMicros, await claimsOn(unit.db, run)));
  const fits =
    wantedMicros > 0 && wantedMicros <= Math.min(roomMicros, await spendable(unit.db, run.customerId, unit.nowMs));
  if (!fits && run.heldMicros > 0 && (await mayGetFundsBack(unit, run))) return null;
  // A fixed price is all that is held, so a larger budget only lets the task move to a dearer agent.
  const budgetMicros =
    priceMicros === null
      ? budgetHeldBy(Math.min(wantedMicros, roomMicros))
      : priceMicros <= roomMicros &&
        Math.min(roomMicros, spec.budget === null ? Math.max(priceMicros, ownMicros ?? 0) : toMicros(spec.budget));
  return budgetMicros || fail("run_budget_passed", { id: run.id, budget: formatMicros(run.budgetMicros) });
}

/** Whether the steps that were skipped have left it nothing to work on, or not what its agent requires. */
function isLeftIdle({ description, input }: Ask, capability: Capability | null): boolean {
  if (capability && mismatchOf(capability.inputSchema, input ?? {}, "input")?.code === "schema_field_missing")
    return true;
  return (
    description.trim() === "" && (input === null || (typeof input === "object" && Object.keys(input).length === 0))
  );
}

function skip(unit: UnitOfWork, run: Run, state: StepState): Promise<number> {
  return endStep(unit, run, state, { status: "skipped", error: null }).then(() => 0);
}

/** `read` gives its inputs, which a step that has to wait need not read. */
async function sendStep(
  unit: UnitOfWork,
  run: Run,
  state: StepState,
  spec: StepSpec,
  read: () => Promise<Inputs>,
): Promise<number | "wait"> {
  const { db, nowMs } = unit;
  const way = spec.ways[state.way];
  assert(way, "a step is ready only while it has a way left");
  const tried = currentTries(state).map(({ peerId }) => peerId);
  const roomMicros = roomOf(run) + run.heldMicros;
  const { peer, capability, why } = await choose(unit, { ...needOf(spec, way, run.customerId), tried, roomMicros });
  const id = capability?.id ?? null;
  const budgetMicros = charges(peer, id) ? await budgetOf(unit, run, state, spec, fixedPriceOf(peer, id)) : 0;
  if (budgetMicros === null) return "wait";

  const inputs = await read();
  const wantsText = (path: string[]): boolean => {
    const types = typesAt(capability?.inputSchema ?? null, path) ?? [];
    return types.includes("string") && types.every((type) => type === "string" || type === "null");
  };
  const ask = fillReferences(spec.ask as Json, spec.slots, inputs, await unit.settings(), wantsText) as Ask;
  const references = referencesIn(spec.slots);
  const { files, blobs } = packFiles(await filesFor(db, run, spec));
  const lacksSkipped = references.some(({ stepId }) => inputs.skipped.has(stepId));
  if (lacksSkipped && files.length === 0 && isLeftIdle(ask, capability)) return skip(unit, run, state);
  const fileTexts = textsFor(spec, files);
  if (files.length > 0 && !fileTexts && !supports(peer.traits, "takesFiles"))
    return awaitTexts(unit, state).then(() => 0);
  const { key, taskId, brief } = await delegate(unit, {
    to: peer.id,
    taskId: null,
    blobs,
    fileTexts,
    budgetMicros,
    brief: { ...ask, title: titleOf(ask.title || ask.description), capability: id, files },
    context: { parentTaskId: null, relatedTasks: inputs.relatedTasks, customerId: run.customerId },
    priority: spec.priority,
    review: spec.review,
    allowsSubtasks: spec.allowsSubtasks,
    confirm: spec.confirm,
    retry: peer.traits.answers === "callback" || way.to === null ? spec.retry : {},
    tried: way.to === null ? tried : undefined,
    why,
    deadlineMs: Math.min(run.deadlineMs, nowMs + (spec.timeoutMs ?? run.deadlineMs)),
    step: { runId: run.id, stepId: state.id, latestMs: run.deadlineMs },
  });
  const started: StepState = {
    ...state,
    status: "running",
    waitingFor: null,
    error: null,
    startedAtMs: state.startedAtMs ?? nowMs,
    tries: [...state.tries, { taskKey: key, taskId, peerId: peer.id, peerName: peer.name, title: brief.title }],
    without: inputs.without,
  };
  await moveStep(db, state, started);
  const from = references.filter(({ stepId }) => inputs.outputs.has(stepId)).map(nameOf);
  const details = { inputs_from: [...new Set(from)], ...(files.length > 0 && { files_from: spec.filesFrom ?? [] }) };
  await recordInRun(unit, run, started, { name: "step_started", peer: peer.name }, details);
  return JSON.stringify(brief).length + bytesIn(files);
}

/**
 * Gives about how many characters it has stored, or that it has to wait for room in the budget. A NodeError means that
 * this way has failed.
 */
export async function startStep(
  unit: UnitOfWork,
  run: Run,
  state: StepState,
  spec: StepSpec,
): Promise<number | "wait"> {
  if (unit.nowMs >= run.deadlineMs) fail("deadline_passed");
  if (state.tally) return recountList(unit, run, await reopenList(unit, state)).then(() => 0);
  if (state.itemOf && (await getStep(unit.db, { runId: run.id, id: state.itemOf.listId })).status !== "running")
    return moveStep(unit.db, state, { ...state, status: "pending" }).then(() => 0);
  const read = lazy(() => inputsOf(unit.db, run, state, spec));
  const { condition, list, question } = spec;
  if (condition && !(list && condition.isOfItem)) {
    const { holds } = await import("../../workflow/condition.js");
    if (!holds(condition, await read())) return skip(unit, run, state);
  }
  if (!list && !question) return sendStep(unit, run, state, spec, read);
  const [inputs, settings] = [await read(), await unit.settings()];
  if (list) {
    const { forEach: items } = fillReferences({ forEach: list.items }, list.slots, inputs, settings) as {
      forEach: Json;
    };
    const lacksSkipped = referencesIn(list.slots).some(({ stepId }) => inputs.skipped.has(stepId));
    return items === null && lacksSkipped
      ? skip(unit, run, state)
      : openList(unit, run, { ...state, without: inputs.without }, spec, items);
  }
  const ask = fillReferences(spec.ask as Json, spec.slots, inputs, settings) as Ask;
  if (isLeftIdle(ask, null)) return skip(unit, run, state);
  await putQuestion(unit, run, { ...state, without: inputs.without }, spec, ask.description);
  return ask.description.length;
}
