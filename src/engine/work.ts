// The provider's work: starting it, and what comes of it.

import assert from "node:assert";
import { fail, NodeError, type Problem, problem, type Wording } from "../base/error.js";
import { formatMicros } from "../billing/amount.js";
import { newBill } from "../billing/bill.js";
import { budgetFor, calculateBill, tokensWithin } from "../billing/price.js";
import type { Price } from "../billing/types.js";
import { fitsOnWire } from "../message/size.js";
import { findPeer } from "../peer/queries.js";
import type { ProviderEvent } from "../task/provider.js";
import { findTask, getTask } from "../task/queries.js";
import { checkResult } from "../task/result.js";
import type { DataAccess, Task, WorkOutcome } from "../task/types.js";
import { applyAsProvider } from "./advance.js";
import type { Step } from "./engine.js";
import { callbackOf, isOnOrigin } from "./route.js";

export interface Assignment {
  task: Task;
  maxTokens: number;
  data: DataAccess | null;
}

/** The key is the requester's secret, so the work gets it only if the owner says so. */
async function dataAccessOf(step: Step, task: Task): Promise<DataAccess | null> {
  const peer = (await step.settings()).passDataKey ? await findPeer(step.db, "id", task.peerId) : null;
  const callback = peer && (await callbackOf(step, task, peer));
  return peer && callback?.data && isOnOrigin(peer, callback.data)
    ? { ...callback.data, headers: callback.headers }
    : null;
}

function ownPrice({ price: { ratePerKToken, profitMargin } }: Task): Price {
  assert(ratePerKToken !== null && profitMargin !== null, "a provider pins its whole price");
  return { ratePerKToken, profitMargin };
}

/** Starts an attempt, or gives null if the task has ended instead. */
async function startAttempt(step: Step, key: string): Promise<Assignment | null> {
  const task = await applyAsProvider(step, await getTask(step.db, key), { type: "started" });
  if ("refused" in task || task.status !== "running") return null;
  const maxTokens = tokensWithin(task.budgetMicros, ownPrice(task)) ?? (await step.settings()).maxTokensWithoutBudget;
  return { task, maxTokens, data: await dataAccessOf(step, task) };
}

/** Starts a runner's attempt, unless the owner has taken the task since the worker claimed its job. */
export async function startWork(step: Step, key: string): Promise<Assignment | null> {
  return (await step.hasJob("run", key)) ? startAttempt(step, key) : null;
}

/** Gives the owner the task that has waited longest. No runner will start it. */
export async function takeNext(step: Step): Promise<Assignment | null> {
  for (;;) {
    const task = await findTask(step.db, { role: "provider", statuses: ["pending"], waitingFor: null });
    if (!task) return null;
    await step.cancelJob("run", task.key);
    const assignment = await startAttempt(step, task.key);
    if (assignment) return assignment;
  }
}

export async function acknowledge(step: Step, key: string): Promise<void> {
  await applyAsProvider(step, await getTask(step.db, key), { type: "slow" });
}

/** Why a result cannot go out as it is. */
async function flawOf(step: Step, task: Task, outcome: WorkOutcome): Promise<Problem | null> {
  const settings = await step.settings();
  const words = (wording: Wording): string => (typeof wording === "string" ? wording : "");
  const texts =
    "result" in outcome
      ? [outcome.result.content, outcome.result.notes ?? ""]
      : [words("error" in outcome ? outcome.error.message : "reject" in outcome ? outcome.reject : "")];
  if (!fitsOnWire(texts, settings)) return problem("too_large", { limit: settings.maxMessageBytes });
  return "result" in outcome ? checkResult(task, outcome.result) : null;
}

function eventOf(step: Step, task: Task, outcome: WorkOutcome): ProviderEvent {
  if ("error" in outcome) return { type: "failed", ...outcome };
  if ("reject" in outcome) return { type: "rejected", reason: outcome.reject };
  if ("needsTokens" in outcome) {
    if (task.budgetMicros === null || task.price.ratePerKToken === 0)
      return { type: "rejected", reason: problem("task_too_long") };
    const budget = formatMicros(budgetFor(outcome.needsTokens, ownPrice(task)));
    return { type: "rejected", reason: problem("budget_too_small", { budget }) };
  }
  const bill = task.traits.bills ? newBill(calculateBill(outcome.usage, ownPrice(task)), step.nowMs) : null;
  return { type: "finished", ...outcome, bill };
}

/** A runner's outcome. That of an attempt which another has replaced is dropped, so only one is ever billed. */
export async function finishWork(step: Step, key: string, attempt: number, outcome: WorkOutcome): Promise<void> {
  const task = await getTask(step.db, key);
  if (task.attempt !== attempt) return;
  const flaw = await flawOf(step, task, outcome);
  await applyAsProvider(
    step,
    task,
    eventOf(step, task, flaw ? { error: { code: "INVALID_OUTPUT", message: flaw } } : outcome),
  );
}

/** The owner's outcome. Unlike a runner, the owner can mend a flaw and try again, so a flaw changes nothing. */
export async function finishByHand(step: Step, key: string, outcome: WorkOutcome): Promise<void> {
  const task = await getTask(step.db, key);
  const flaw = await flawOf(step, task, outcome);
  if (flaw) throw new NodeError(flaw);
  const finished = await applyAsProvider(step, task, eventOf(step, task, outcome));
  if ("refused" in finished) fail(finished.refused);
}
