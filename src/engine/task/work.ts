// The provider's work: starting it, and what comes of it.

import { fail, NodeError, type Problem, problem, type Wording } from "../../base/error.js";
import { asText } from "../../base/json.js";
import { formatMicros, fromMicros } from "../../billing/amount.js";
import { newBill } from "../../billing/bill.js";
import { budgetFor, calculateBill } from "../../billing/price.js";
import { addUsage, sumUsage } from "../../billing/usage.js";
import { readEvents } from "../../feed/queries.js";
import { bytesIn, excessOf, packFiles } from "../../file/files.js";
import { addBlobs } from "../../file/queries.js";
import { fitsOnWire } from "../../message/size.js";
import { findPeer } from "../../peer/queries.js";
import { readRunners, runnerFor } from "../../settings/queries.js";
import type { ProviderEvent } from "../../task/provider.js";
import { eachTask, getTask, saveTask } from "../../task/queries.js";
import { checkResult } from "../../task/result.js";
import { mayRedo } from "../../task/task.js";
import type { DataAccess, Refusal, Task, WorkOutcome } from "../../task/types.js";
import type { Step } from "../engine.js";
import { type Allowance, allowanceFor, exhausted, ownPrice } from "../money/allowance.js";
import { callbackOf, isOnOrigin } from "../outbound/callbacks.js";
import { applyAsProvider } from "./advance.js";
import { record } from "./record.js";

const BYTES_OF_A_TOKEN = 4;
const PRESUMED_ANSWER_TOKENS = 1000;

export interface Assignment {
  task: Task;
  maxTokens: number;
  data: DataAccess | null;
  /** What the owner has granted to the task's peer. */
  tools: string[];
}

/** The key is the requester's secret, so the work gets it only if the owner says so. */
async function dataAccessOf(step: Step, task: Task): Promise<DataAccess | null> {
  const peer = (await step.settings()).passDataKey ? await findPeer(step.db, "id", task.peerId) : null;
  const callback = peer && (await callbackOf(step, task, peer));
  return peer && callback?.data && isOnOrigin(peer, callback.data)
    ? { ...callback.data, headers: callback.headers }
    : null;
}

/** What an attempt counts for against the allowances until it reports, which one that is cut short never does. */
export function presumedTokens({ brief: { description, requirements, input } }: Task): number {
  const sizeBytes = Buffer.byteLength([description, ...requirements, asText(input)].join());
  return Math.ceil(sizeBytes / BYTES_OF_A_TOKEN) + PRESUMED_ANSWER_TOKENS;
}

/** Starts an attempt, or gives null if the task has ended instead. The owner's own work may take days, and reserves nothing. */
async function startAttempt(
  step: Step,
  stored: Task,
  allowance: Allowance,
  reserves: boolean,
): Promise<Assignment | null> {
  const { maxTokens } = allowance;
  const reason = exhausted(allowance);
  const reservedTokens = reserves ? maxTokens : 0;
  const task = await applyAsProvider(
    step,
    stored,
    reason ? { type: "rejected", reason } : { type: "started", reservedTokens },
  );
  if ("refused" in task || task.status !== "running") return null;
  await addUsage(step.db, task.peerId, step.nowMs, presumedTokens(task));
  const tools = (await findPeer(step.db, "id", task.peerId))?.tools ?? [];
  return { task, maxTokens, data: await dataAccessOf(step, task), tools };
}

/**
 * Starts a runner's attempt, unless the owner has taken the task since the worker claimed its job. While other work may
 * yet use up the same allowance, it has to wait.
 */
export async function startWork(step: Step, key: string): Promise<Assignment | "wait" | null> {
  if (!(await step.hasJob("run", key))) return null;
  const task = await getTask(step.db, key);
  const allowance = await allowanceFor(step.db, task, step.nowMs);
  if (!allowance.isContested) return startAttempt(step, task, allowance, true);
  // An attempt that died with the node left its reservation, and two such would wait for each other.
  if (task.reservedTokens > 0) await saveTask(step.db, { ...task, reservedTokens: 0 }, task);
  return "wait";
}

/** Puts into a task's timeline why its runner cannot start, once for each reason. */
export async function noteBlocked(step: Step, key: string, trouble: Problem): Promise<void> {
  const told = (await readEvents(step.db, { taskKey: key })).findLast(
    ({ note }) => note.name === "runner_blocked",
  )?.note;
  if (told && "trouble" in told && told.trouble.code === trouble.code) return;
  await record(step, await getTask(step.db, key), { name: "runner_blocked", trouble });
}

/**
 * Gives the owner the task that has waited longest. No runner will start it. Where some work is the owner's, only that.
 * A runner's task is taken only with `mayTakeOver`, which throws if the caller has no right to.
 */
export async function takeNext(step: Step, mayTakeOver: (() => Promise<void>) | null): Promise<Assignment | null> {
  const isAnyManual = (await readRunners(step.db)).some(({ kind }) => kind === "manual");
  for await (const task of eachTask(step.db, { role: "provider", statuses: ["pending"], waitingFor: null })) {
    const isRunners = (await runnerFor(step.db, task.brief.capability)).kind !== "manual";
    if (task.isDormant || (isRunners && (isAnyManual || !mayTakeOver))) continue;
    if (isRunners) await mayTakeOver?.();
    await step.cancelJob("run", task.key);
    const assignment = await startAttempt(step, task, await allowanceFor(step.db, task, step.nowMs), false);
    if (assignment) return assignment;
  }
  return null;
}

/** The quote is our price, and the most that the work may come to within the budget and the allowances. */
export async function acknowledge(step: Step, key: string): Promise<Task | Refusal> {
  const task = await getTask(step.db, key);
  const tokens = task.reservedTokens || (await allowanceFor(step.db, task, step.nowMs)).maxTokens;
  const quote = { ...ownPrice(task), amount: fromMicros(budgetFor(tokens, ownPrice(task))) };
  return applyAsProvider(step, task, { type: "slow", quote });
}

/** Why an outcome cannot go out as it is. */
async function sizeFault(step: Step, task: Task, outcome: WorkOutcome): Promise<Problem | null> {
  const settings = await step.settings();
  const words = (wording: Wording): string => (typeof wording === "string" ? wording : "");
  const texts =
    "result" in outcome
      ? [outcome.result.content, outcome.result.notes ?? ""]
      : [words("error" in outcome ? outcome.error.message : "reject" in outcome ? outcome.reject : "")];
  const { files } = packFiles("files" in outcome ? outcome.files : []);
  const isSealed = Boolean((await findPeer(step.db, "id", task.peerId))?.sealingKey);
  const fits = fitsOnWire({ texts, fileBytes: bytesIn(files), isSealed }, settings);
  return excessOf(files, settings) ?? (fits ? null : problem("too_large", { limit: settings.maxMessageBytes }));
}

async function whyTooLong(step: Step, task: Task, tokens: number): Promise<Problem> {
  const { tightest } = await allowanceFor(step.db, task, step.nowMs);
  if (tightest) return tightest;
  if (task.budgetMicros === null || task.price.ratePerKToken === 0) {
    return problem("task_too_long", { limit: (await step.settings()).maxTokensWithoutBudget });
  }
  return problem("budget_too_small", {
    budget: formatMicros(budgetFor(tokens + (task.spent?.tokenCount ?? 0), ownPrice(task))),
  });
}

async function eventOf(step: Step, task: Task, outcome: WorkOutcome, isBilled: boolean): Promise<ProviderEvent> {
  if ("error" in outcome) return { type: "failed", ...outcome };
  if ("reject" in outcome) return { type: "rejected", reason: outcome.reject, cause: outcome.cause };
  if ("question" in outcome)
    return { type: "asked", text: outcome.question, spent: outcome.spent && sumUsage(task.spent, outcome.spent) };
  if ("needsTokens" in outcome) return { type: "rejected", reason: await whyTooLong(step, task, outcome.needsTokens) };
  const usage = sumUsage(task.spent, outcome.usage);
  const { files, blobs } = packFiles(outcome.files);
  await addBlobs(step.db, task.key, blobs);
  const bill = task.traits.bills && isBilled ? newBill(calculateBill(usage, ownPrice(task)), step.nowMs) : null;
  return { type: "finished", result: { ...outcome.result, files }, usage, bill };
}

/** Counts tokens of an attempt that is still under way, so that they outlast a kill. */
export async function countMetered(step: Step, started: Task, tokens: number): Promise<void> {
  await addUsage(step.db, started.peerId, started.startedAtMs ?? step.nowMs, tokens);
}

/** What an attempt reports takes the place of the tokens that are `booked` for it already, whether or not it is billed. */
async function countUsage(step: Step, task: Task, outcome: WorkOutcome, booked: number): Promise<void> {
  const tokens =
    "needsTokens" in outcome ? 0 : (outcome.tokenCount ?? ("usage" in outcome ? outcome.usage.tokenCount : undefined));
  if (tokens === undefined) return;
  await addUsage(step.db, task.peerId, (booked > 0 && task.startedAtMs) || step.nowMs, tokens - booked);
}

/** A runner's outcome. That of an attempt which another has replaced is dropped, so only one is ever billed. */
export async function finishWork(
  step: Step,
  key: string,
  attempt: number,
  outcome: WorkOutcome,
  booked: number,
): Promise<void> {
  const task = await getTask(step.db, key);
  if (task.attempt !== attempt) return;
  // Work that was cancelled or ran late has cost its tokens too.
  const isCutOff = task.status === "cancelled" || task.status === "timeout";
  const isAtWork = task.status === "running" && task.waitingFor === null;
  if (isCutOff || isAtWork) await countUsage(step, task, outcome, booked);
  if (!isAtWork) return;
  // A result in the wrong format is worth sending while its requester can still ask for it to be redone.
  const misfit = "result" in outcome && !mayRedo(task) ? checkResult(task, outcome.result) : null;
  const flaw = (await sizeFault(step, task, outcome)) ?? misfit;
  const event = await eventOf(step, task, flaw ? { error: { code: "INVALID_OUTPUT", message: flaw } } : outcome, true);
  await applyAsProvider(step, task, event);
}

/** An attempt that was stopped has no outcome, but it may know what it has cost. */
export async function countCutShort(step: Step, started: Task, outcome: WorkOutcome, booked: number): Promise<void> {
  await countUsage(step, started, outcome, booked);
}

/** The owner's outcome. Unlike a runner, the owner can mend a flaw and try again, so a flaw changes nothing. */
export async function finishByHand(
  step: Step,
  key: string,
  outcome: WorkOutcome,
  isBilled: boolean = true,
): Promise<void> {
  const task = await getTask(step.db, key);
  const flaw =
    (await sizeFault(step, task, outcome)) ?? ("result" in outcome ? checkResult(task, outcome.result) : null);
  if (flaw) throw new NodeError(flaw);
  await countUsage(
    step,
    task,
    outcome,
    task.status === "running" && task.startedAtMs !== null ? presumedTokens(task) : 0,
  );
  const finished = await applyAsProvider(step, task, await eventOf(step, task, outcome, isBilled));
  if ("refused" in finished) fail(finished.refused);
}
