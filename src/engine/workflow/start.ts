// Makes the task of a step that is ready.

import assert from "node:assert";
import { fail } from "../../base/error.js";
import type { Json } from "../../base/json/json.js";
import { typesAt } from "../../base/schema/capability.js";
import { MINUTE_MS } from "../../base/time.js";
import { formatMicros, toMicros } from "../../billing/amount.js";
import { isOpen } from "../../billing/bill.js";
import { balances, openHold } from "../../billing/ledger.js";
import { budgetHeldBy, holdFor } from "../../billing/price.js";
import type { Micros } from "../../billing/types.js";
import { supports } from "../../peer/traits.js";
import type { Db } from "../../store/schema.js";
import { getTask } from "../../task/queries.js";
import { outputOf, titleOf } from "../../task/task.js";
import {
  claimsOn,
  eachCompleted,
  findStep,
  getSpec,
  getSupplied,
  listSteps,
  moveStep,
} from "../../workflow/queries.js";
import { fillReferences, nameOf, referencesIn } from "../../workflow/references.js";
import { roomOf, shareOf } from "../../workflow/rules.js";
import type { Run, StepSpec, StepState, Try } from "../../workflow/types.js";
import { choose } from "../task/choose.js";
import { delegate } from "../task/delegate.js";
import type { UnitOfWork } from "../unit.js";
import { needOf } from "./plan.js";
import { recordInRun } from "./record.js";

const MAX_RELATED_TASKS = 100;
const BILL_AWAITED_MS = 15 * MINUTE_MS;

/** A JSON result's value, or else its text. Undefined unless the step is completed and retention has left its result. */
export async function outputOfStep(db: Db, state: StepState): Promise<Json | undefined> {
  const latest = state.tries.at(-1);
  if (state.status !== "completed") return undefined;
  if (state.byHand || !latest) return getSupplied(db, state);
  const { brief, result, bodiesDroppedAtMs } = await getTask(db, latest.taskKey);
  if (!result || bodiesDroppedAtMs !== undefined) return undefined;
  return (brief.outputFormat === "json" ? outputOf(result) : undefined) ?? result.content;
}

/** Those of the latest completed steps come first, since a hold that is still open is nearly always one of theirs. */
async function* triesOf(db: Db, runId: string): AsyncGenerator<Try> {
  for await (const { tries } of eachCompleted(db, runId)) yield* tries;
  for (const { status, tries } of await listSteps(db, { runId })) if (status !== "completed") yield* tries;
}

/** A step is under way, or its bill is undecided or may be in the mail. Nobody waits long for a bill that never comes. */
async function mayGetFundsBack(unit: UnitOfWork, run: Run): Promise<boolean> {
  if (await findStep(unit.db, { runId: run.id, status: "running" })) return true;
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
async function budgetOf(unit: UnitOfWork, run: Run, state: StepState, spec: StepSpec): Promise<Micros | null> {
  const roomMicros = roomOf(run);
  const ownMicros = spec.budget === null ? state.holdMicros : holdFor(toMicros(spec.budget));
  const wantedMicros = ownMicros || shareOf(roomMicros, await claimsOn(unit.db, run));
  const fits = wantedMicros > 0 && wantedMicros <= Math.min(roomMicros, (await balances(unit.db)).availableMicros);
  if (!fits && run.heldMicros > 0 && (await mayGetFundsBack(unit, run))) return null;
  return (
    budgetHeldBy(Math.min(wantedMicros, roomMicros)) ||
    fail("run_budget_passed", { id: run.id, budget: formatMicros(run.budgetMicros) })
  );
}

/** Gives false if it has to wait for room in the budget. A NodeError means that this way has failed. */
export async function startStep(unit: UnitOfWork, run: Run, state: StepState): Promise<boolean> {
  const { db, nowMs } = unit;
  if (nowMs >= run.deadlineMs) fail("deadline_passed");
  const spec = await getSpec(db, state);
  const way = spec.ways[state.way];
  assert(way, "a step is ready only while it has a way left");
  const tried = state.tries.map(({ peerId }) => peerId);
  const { peer, capability } = await choose(unit, { ...needOf(spec, way, run.customerId), tried });
  const budgetMicros = supports(peer.traits, "bills") ? await budgetOf(unit, run, state, spec) : 0;
  if (budgetMicros === null) return false;

  const references = referencesIn(spec.slots);
  const used = new Set(references.map(({ stepId }) => stepId));
  const [outputs, relatedTasks] = [new Map<string, Json>(), [] as string[]];
  for (const id of spec.needs) {
    const earlier = await findStep(db, { runId: run.id, id });
    if (earlier?.status !== "completed") continue;
    if (!earlier.byHand) relatedTasks.push(...earlier.tries.slice(-1).map(({ taskId }) => taskId));
    const output = used.has(id) ? await outputOfStep(db, earlier) : undefined;
    if (output !== undefined) outputs.set(id, output);
  }
  const wantsText = (path: string[]): boolean => {
    const types = typesAt(capability?.inputSchema ?? null, path) ?? [];
    return types.includes("string") && types.every((type) => type === "string" || type === "null");
  };
  const ask = fillReferences(spec.ask, spec.slots, outputs, wantsText, await unit.settings());
  const { key, taskId, brief } = await delegate(unit, {
    to: peer.id,
    taskId: null,
    blobs: new Map(),
    fileTexts: null,
    budgetMicros,
    brief: { ...ask, title: titleOf(ask.title || ask.description), capability: capability?.id ?? null, files: [] },
    context: { parentTaskId: null, relatedTasks: relatedTasks.slice(0, MAX_RELATED_TASKS), customerId: run.customerId },
    priority: spec.priority,
    review: spec.review,
    confirm: spec.confirm,
    retry: peer.traits.answers === "callback" ? spec.retry : {},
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
    without: [...used].filter((id) => !outputs.has(id)),
  };
  await moveStep(db, state, started);
  const inputs = references.filter(({ stepId }) => outputs.has(stepId)).map(nameOf);
  const details = { inputs_from: [...new Set(inputs)] };
  await recordInRun(unit, run, started, { name: "step_started", peer: peer.name }, details);
  return true;
}
