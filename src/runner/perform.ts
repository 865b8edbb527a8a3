// One attempt at a job: within its time, behind the meter if it has one, and with an outcome however it ends.

import { messageOf, NodeError, type Problem, type ProblemCode, problem, problemOf } from "../base/error.js";
import { SECOND_MS } from "../base/time.js";
import type { TaskError, WorkOutcome } from "../task/types.js";
import type { Meter } from "./meter/meter.js";
import {
  FilesUnread,
  NeedsMoreTokens,
  noteOnUnread,
  outcomeOf,
  RunFailed,
  type Runner,
  type RunnerJob,
  textOf,
  type Work,
} from "./runner.js";
import { tokensUpTo, totalOf } from "./tokens.js";

/** Added to the prompt when naming the budget that a task needs, so that it leaves room for an answer. */
const ANSWER_ROOM_TOKENS = 1000;
/** For calls that a runner has left unfinished, whose counts are still to come. */
const LAST_CALLS_MS = 5 * SECOND_MS;
const CUT_SHORT = "The budget ran out during the work, so the result may be incomplete.";
/** A smaller task may get by, so the requester is told of these. */
const CEILINGS: ProblemCode[] = ["runner_flooded", "runner_over_memory", "runner_over_processes", "runner_over_disk"];

function stopped(code: string, message: Problem): { error: TaskError } {
  return { error: { code, message, retryable: false } };
}

/** The requester learns only how it failed. The cause may name paths, servers and accounts, and stays in our timeline. */
function toRequester(cause: Problem): { error: TaskError } {
  if (cause.code === "model_reasoned_budget_away") return stopped("BUDGET_EXCEEDED", cause);
  if (cause.code === "model_prompt_cut" || cause.code === "model_context_exceeded")
    return stopped("INTERNAL_ERROR", problem("model_task_too_long"));
  const message = CEILINGS.includes(cause.code) ? cause : problem("runner_failed");
  return { error: { code: "INTERNAL_ERROR", message } };
}

function failureOf(error: unknown): WorkOutcome {
  if (error instanceof NeedsMoreTokens) return { needsTokens: error.promptTokens + ANSWER_ROOM_TOKENS };
  if (error instanceof FilesUnread)
    return { reject: problem("files_not_readable", { names: error.names }), cause: error.why };
  const cause = error instanceof NodeError ? problemOf(error) : problem("runner_threw", { detail: messageOf(error) });
  const tokenCount = error instanceof RunFailed && error.counts && totalOf(error.counts);
  return { ...toRequester(cause), cause, ...(tokenCount && { tokenCount }) };
}

function usedUp({ maxTokens }: RunnerJob): { error: TaskError } {
  return stopped("BUDGET_EXCEEDED", problem("budget_used_up", { limit: maxTokens }));
}

/** A function that ignores its signal must not keep the node from stopping. A program is ended as the signal aborts. */
async function attempt(work: Work, ...given: Parameters<Work>): Promise<WorkOutcome> {
  const [job, signal] = given;
  signal.throwIfAborted();
  let giveUp = (): void => {};
  return new Promise<WorkOutcome>((resolve, reject) => {
    giveUp = () => void setImmediate(reject, signal.reason);
    signal.addEventListener("abort", giveUp);
    (async () => outcomeOf(job, await work(...given), job.files))().then(resolve, reject);
  }).finally(() => signal.removeEventListener("abort", giveUp));
}

/** The meter's count stands in place of the runner's own report, unless no call came its way. */
function metered(outcome: WorkOutcome, tally: Meter["tally"], job: RunnerJob): WorkOutcome {
  const { counts, isEstimated, unseenTokens, isCutShort, neededTokens } = tally;
  const ranOut = "error" in outcome && neededTokens !== null;
  if (!counts) return ranOut ? { needsTokens: neededTokens + ANSWER_ROOM_TOKENS } : outcome;
  const usage = { tokenCount: totalOf(counts), estimated: isEstimated, ...counts, countedBy: "meter" } as const;
  const tokenCount = usage.tokenCount + unseenTokens;
  if (ranOut) {
    const { error } = usedUp(job);
    return { error, cause: outcome.cause && { ...outcome.cause, within: problem("after_refusal") }, tokenCount };
  }
  if ("question" in outcome) return { ...outcome, tokenCount, spent: usage };
  if (!("result" in outcome)) return { ...outcome, tokenCount };
  return withNote({ ...outcome, usage }, (isCutShort || neededTokens !== null) && CUT_SHORT);
}

function withSpent(outcome: WorkOutcome, spent: number): WorkOutcome {
  if (spent === 0 || "needsTokens" in outcome) return outcome;
  return { ...outcome, tokenCount: Math.max(spent, "usage" in outcome ? outcome.usage.tokenCount : 0) };
}

function withNote(outcome: WorkOutcome, note: string | false): WorkOutcome {
  if (!note || !("result" in outcome)) return outcome;
  const { result } = outcome;
  return { ...outcome, result: { ...result, notes: result.notes ? `${result.notes} ${note}` : note } };
}

/** `onCount` gets the total after each call to a model, and the runner's call ends only when that has returned. */
export async function perform(
  loading: Promise<Runner>,
  job: RunnerJob,
  signal: AbortSignal,
  maxRunSeconds: number,
  onCount?: (tokens: number) => Promise<void>,
): Promise<WorkOutcome> {
  // `AbortSignal.any` takes longer than all the rest of this.
  const stop = new AbortController();
  const follow = ({ target }: Event): void => stop.abort((target as AbortSignal).reason);
  signal.addEventListener("abort", follow);
  if (signal.aborted) stop.abort(signal.reason);
  let isLate = false;
  const timer = setTimeout(() => {
    isLate = true;
    stop.abort();
  }, maxRunSeconds * SECOND_MS);
  try {
    const { work, upstream, opensFiles } = await loading;
    const unread = opensFiles(job) ? [] : job.files.filter(({ text }) => text === null);
    const without = noteOnUnread(unread, job.files);
    const promptTokens = await tokensUpTo(textOf(job), job.maxTokens - 1);
    if (promptTokens >= job.maxTokens) throw new NeedsMoreTokens(promptTokens);
    const meter = upstream && (await (await import("./meter/meter.js")).openMeter(upstream, job.maxTokens, onCount));
    meter?.overrun.addEventListener("abort", follow);
    let spent = 0;
    const onSpent = async (tokens: number): Promise<void> => {
      spent += tokens;
      await onCount?.(spent);
    };
    const outcome = await attempt(work, job, stop.signal, meter, onSpent).catch((error: unknown) =>
      isLate
        ? stopped("TIMEOUT", problem("runner_too_slow", { limit: maxRunSeconds }))
        : meter?.overrun.aborted
          ? usedUp(job)
          : failureOf(error),
    );
    await meter?.close(signal.aborted ? 0 : LAST_CALLS_MS);
    return withNote(meter ? metered(outcome, meter.tally, job) : withSpent(outcome, spent), without);
  } catch (error) {
    return failureOf(error);
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", follow);
  }
}
