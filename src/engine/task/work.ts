// The provider's work: starting it, and what comes of it.

import { fail, NodeError, type Problem, problem, type Wording } from "../../base/error.js";
import { asText } from "../../base/json/json.js";
import { formatMicros, fromMicros } from "../../billing/amount.js";
import { budgetFor, tokensFor } from "../../billing/price.js";
import { addUsage, sumUsage } from "../../billing/usage.js";
import { readEvents } from "../../feed/queries.js";
import { bytesIn, excessOf, packFiles } from "../../file/files.js";
import { addBlobs } from "../../file/queries.js";
import { fitsOnWire } from "../../message/delivery.js";
import { findPeer } from "../../peer/queries.js";
import { supports } from "../../peer/traits.js";
import { readRunners, runnerFor } from "../../settings/queries.js";
import type { ProviderEvent } from "../../task/provider.js";
import { eachTask, getTask, saveTask, subtasksOf } from "../../task/queries.js";
import { checkResult, hasEnded, isAtWork, isHiring, mayRedo } from "../../task/task.js";
import type { DataAccess, Refusal, Task, WorkOutcome } from "../../task/types.js";
import { type Allowance, allowanceFor, exhausted, keepWithinAllowance, ownPrice } from "../money/allowance.js";
import { billFor, committedTo, exchangePrice, paidFor, tokensBeside } from "../money/subcontract.js";
import { callbackOf, isOnOrigin } from "../outbound/callbacks.js";
import type { UnitOfWork } from "../unit.js";
import { applyAsProvider } from "./advance.js";
import { record } from "./record.js";
import { hireableFor } from "./subtasks.js";

const BYTES_OF_A_TOKEN = 4;
const PRESUMED_ANSWER_TOKENS = 1000;

export interface Assignment {
  task: Task;
  /** What it may use by itself, while its subtasks stand as they do. */
  maxTokens: number;
  /** What it and all the task's subtasks may take together. */
  ceilingTokens: number;
  subtasks: Task[];
  /** There is a peer that it could hire. */
  mayHire: boolean;
  data: DataAccess | null;
  /** What the owner has granted to the task's peer. */
  tools: string[];
}

/** The key is the requester's secret, so the work gets it only if the owner says so. */
async function dataAccessOf(unit: UnitOfWork, task: Task): Promise<DataAccess | null> {
  const peer = (await unit.settings()).passDataKey ? await findPeer(unit.db, "id", task.peerId) : null;
  const callback = peer && (await callbackOf(unit, task, peer));
  return peer && callback?.data && isOnOrigin(peer, callback.data)
    ? { ...callback.data, headers: callback.headers }
    : null;
}

export function promptTokens({ brief: { description, requirements, input } }: Task): number {
  return Math.ceil(Buffer.byteLength([description, ...requirements, asText(input)].join()) / BYTES_OF_A_TOKEN);
}

/** What an attempt counts for against the allowances until it reports, which one that is cut short never does. */
export function presumedTokens(task: Task): number {
  return promptTokens(task) + PRESUMED_ANSWER_TOKENS;
}

/** What is paid for subtasks has left the budget and the allowances. What is only held for them is still part of both. */
async function allowanceOf(
  { db, nowMs }: UnitOfWork,
  task: Task,
): Promise<Allowance & Pick<Assignment, "ceilingTokens" | "subtasks">> {
  const subtasks = await subtasksOf(db, task);
  const hiredTokens = subtasks.length === 0 ? 0 : tokensFor(paidFor(subtasks), exchangePrice(task));
  const allowance = await allowanceFor(db, hiredTokens === 0 ? task : { ...task, hiredTokens }, nowMs);
  return { ...allowance, subtasks, ceilingTokens: allowance.maxTokens + hiredTokens };
}

/** Starts an attempt, or gives null if the task has ended instead. The owner's own work may take days, and reserves nothing. */
async function startAttempt(
  unit: UnitOfWork,
  stored: Task,
  allowance: Awaited<ReturnType<typeof allowanceOf>>,
  reserves: boolean,
): Promise<Assignment | null> {
  const { ceilingTokens, subtasks } = allowance;
  // What it has bought may be all that it needs.
  const reason = subtasks.length === 0 ? exhausted(allowance) : null;
  const reservedTokens = reserves ? allowance.maxTokens : 0;
  const event: ProviderEvent = reason ? { type: "rejected", reason } : { type: "started", reservedTokens };
  const task = await applyAsProvider(unit, stored, event);
  if ("refused" in task || task.status !== "running") return null;
  const presumed = presumedTokens(task);
  await addUsage(unit.db, task.peerId, unit.nowMs, presumed);
  if (reserves) await keepWithinAllowance(unit.db, { task, nowMs: unit.nowMs }, allowance, presumed);
  const tools = (await findPeer(unit.db, "id", task.peerId))?.tools ?? [];
  const maxTokens =
    subtasks.length === 0 ? ceilingTokens : tokensBeside(task, ceilingTokens, committedTo(subtasks, unit.nowMs));
  const mayHire = subtasks.length > 0 || (await hireableFor(unit.db, task)).length > 0;
  return { task, maxTokens, ceilingTokens, subtasks, mayHire, data: await dataAccessOf(unit, task), tools };
}

/** The task of a `run` job, unless the owner has taken it since the worker claimed that. */
export async function taskToWork(unit: UnitOfWork, key: string): Promise<Task | null> {
  // The job is looked for under the task's lock.
  const [task, hasJob] = await Promise.all([getTask(unit.db, key), unit.hasJob("run", key)]);
  return hasJob ? task : null;
}

export async function startWork(unit: UnitOfWork, key: string): Promise<Assignment | "wait" | null> {
  const task = await taskToWork(unit, key);
  return task && startTask(unit, task);
}

/** Starts a runner's attempt. While other work may yet use up the same allowance, it has to wait. */
export async function startTask(unit: UnitOfWork, task: Task): Promise<Assignment | "wait" | null> {
  const allowance = await allowanceOf(unit, task);
  if (allowance.spareTokens >= 0) return startAttempt(unit, task, allowance, true);
  // An attempt that died with the node left its reservation, and two such would wait for each other.
  if (task.reservedTokens > 0 && !isHiring(task)) await saveTask(unit.db, { ...task, reservedTokens: 0 }, task);
  return "wait";
}

/** Puts into a task's timeline why its runner cannot start, once for each reason. */
export async function noteBlocked(unit: UnitOfWork, key: string, trouble: Problem): Promise<void> {
  const events = await readEvents(unit.db, { taskKey: key });
  const told = events.findLast(({ note }) => note.name === "runner_blocked")?.note;
  if (told && "trouble" in told && told.trouble.code === trouble.code) return;
  await record(unit, await getTask(unit.db, key), { name: "runner_blocked", trouble });
}

export async function startByHand(unit: UnitOfWork, task: Task): Promise<Assignment | null> {
  await unit.cancelJob("run", task.key);
  return startAttempt(unit, task, await allowanceOf(unit, task), false);
}

/**
 * Gives the owner the task that has waited longest. No runner will start it. Where some work is the owner's, only that.
 * A runner's task is taken only with `mayTakeOver`, which throws if the caller has no right to.
 */
export async function takeNext(
  unit: UnitOfWork,
  mayTakeOver: (() => Promise<void>) | null,
): Promise<Assignment | null> {
  const isAnyManual = (await readRunners(unit.db)).some(({ kind }) => kind === "manual");
  for await (const task of eachTask(unit.db, { role: "provider", statuses: ["pending"], waitingFor: null })) {
    const isRunners = (await runnerFor(unit.db, task.brief.capability)).kind !== "manual";
    if (task.isDormant || (isRunners && (isAnyManual || !mayTakeOver))) continue;
    if (isRunners) await mayTakeOver?.();
    const assignment = await startByHand(unit, task);
    if (assignment) return assignment;
  }
  return null;
}

/** The quote is our price, and the most that the work may come to within the budget and the allowances. */
export async function acknowledge(unit: UnitOfWork, key: string): Promise<Task | Refusal> {
  const task = await getTask(unit.db, key);
  const tokens = task.reservedTokens || (await allowanceFor(unit.db, task, unit.nowMs)).maxTokens;
  const quote = { ...ownPrice(task), amount: fromMicros(budgetFor(tokens, ownPrice(task))) };
  return applyAsProvider(unit, task, { type: "slow", quote });
}

/** Why an outcome cannot go out as it is. */
async function sizeFault(unit: UnitOfWork, task: Task, outcome: WorkOutcome): Promise<Problem | null> {
  const settings = await unit.settings();
  const words = (wording: Wording): string => (typeof wording === "string" ? wording : "");
  const texts =
    "result" in outcome
      ? [outcome.result.content, outcome.result.notes ?? ""]
      : [words("error" in outcome ? outcome.error.message : "reject" in outcome ? outcome.reject : "")];
  const { files } = packFiles("files" in outcome ? outcome.files : []);
  const isSealed = Boolean((await findPeer(unit.db, "id", task.peerId))?.sealingKey);
  for (const { bill } of await subtasksOf(unit.db, task)) texts.push(JSON.stringify(bill?.signed ?? "", null, 2));
  const fits = fitsOnWire({ texts, fileBytes: bytesIn(files), isSealed }, settings);
  return excessOf(files, settings) ?? (fits ? null : problem("too_large", { limit: settings.maxMessageBytes }));
}

async function whyTooLong(unit: UnitOfWork, task: Task, tokens: number): Promise<Problem> {
  const { tightest } = await allowanceFor(unit.db, task, unit.nowMs);
  if (tightest) return tightest;
  if (task.budgetMicros === null || task.price.ratePerKToken === 0) {
    return problem("task_too_long", { limit: (await unit.settings()).maxTokensWithoutBudget });
  }
  const neededMicros = budgetFor(tokens + (task.spent?.tokenCount ?? 0), ownPrice(task));
  return problem("budget_too_small", { budget: formatMicros(neededMicros) });
}

async function eventOf(unit: UnitOfWork, task: Task, outcome: WorkOutcome, isBilled: boolean): Promise<ProviderEvent> {
  if ("error" in outcome) return { type: "failed", ...outcome };
  if ("reject" in outcome) return { type: "rejected", reason: outcome.reject, cause: outcome.cause };
  if ("question" in outcome)
    return { type: "asked", text: outcome.question, spent: outcome.spent && sumUsage(task.spent, outcome.spent) };
  if ("needsTokens" in outcome) return { type: "rejected", reason: await whyTooLong(unit, task, outcome.needsTokens) };
  const usage = sumUsage(task.spent, outcome.usage);
  const { files, blobs } = packFiles(outcome.files);
  await addBlobs(unit.db, task.key, blobs);
  const bill = supports(task.traits, "bills") && isBilled ? await billFor(unit, task, usage) : null;
  return { type: "finished", result: { ...outcome.result, files }, usage, bill };
}

/** Counts tokens of an attempt that is still under way, so that they outlast a kill. */
export async function countMetered(unit: UnitOfWork, started: Task, tokens: number): Promise<void> {
  await addUsage(unit.db, started.peerId, started.startedAtMs ?? unit.nowMs, tokens);
}

/** What an attempt reports replaces the tokens `booked` for it so far, even if it is not billed or was cut short. */
export async function countUsage(unit: UnitOfWork, task: Task, outcome: WorkOutcome, booked: number): Promise<void> {
  const tokens =
    "needsTokens" in outcome ? 0 : (outcome.tokenCount ?? ("usage" in outcome ? outcome.usage.tokenCount : undefined));
  if (tokens === undefined) return;
  await addUsage(unit.db, task.peerId, (booked > 0 && task.startedAtMs) || unit.nowMs, tokens - booked);
}

/**
 * A runner's outcome. That of an attempt which another has replaced is dropped, so only one is ever billed. Gives true
 * if it has removed the task's job.
 */
export async function finishWork(
  unit: UnitOfWork,
  key: string,
  attempt: number,
  outcome: WorkOutcome,
  booked: number,
): Promise<boolean> {
  const task = await getTask(unit.db, key);
  if (task.attempt !== attempt) return false;
  // Work that was cancelled or ran late has cost its tokens too.
  const isCutOff = task.status === "cancelled" || task.status === "timeout";
  if (isCutOff || isAtWork(task)) await countUsage(unit, task, outcome, booked);
  if (!isAtWork(task)) return false;
  // A result in the wrong format is worth sending while its requester can still ask for it to be redone.
  const misfit = "result" in outcome && !mayRedo(task) ? checkResult(task, outcome.result) : null;
  const flaw = (await sizeFault(unit, task, outcome)) ?? misfit;
  const event = await eventOf(unit, task, flaw ? { error: { code: "INVALID_OUTPUT", message: flaw } } : outcome, true);
  const finished = await applyAsProvider(unit, task, event);
  return !("refused" in finished) && hasEnded(finished);
}

/** The owner's outcome. Unlike a runner, the owner can mend a flaw and try again, so a flaw changes nothing. */
export async function finishByHand(
  unit: UnitOfWork,
  key: string,
  outcome: WorkOutcome,
  isBilled: boolean = true,
): Promise<void> {
  const task = await getTask(unit.db, key);
  const flaw =
    (await sizeFault(unit, task, outcome)) ?? ("result" in outcome ? checkResult(task, outcome.result) : null);
  if (flaw) throw new NodeError(flaw);
  const booked = task.status === "running" && task.startedAtMs !== null ? presumedTokens(task) : 0;
  await countUsage(unit, task, outcome, booked);
  const finished = await applyAsProvider(unit, task, await eventOf(unit, task, outcome, isBilled));
  if ("refused" in finished) fail(finished.refused);
}
