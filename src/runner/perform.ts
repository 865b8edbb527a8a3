// One attempt at a job: within its time, behind the meter if it has one, and with an outcome however it ends.

import { lazy } from "../base/async.js";
import { messageOf, NodeError, type Problem, type ProblemCode, problem, problemOf } from "../base/error.js";
import { SECOND_MS } from "../base/time.js";
import type { TaskError, WorkOutcome } from "../task/types.js";
import { Countdown } from "./countdown.js";
import { historyAsText } from "./history.js";
import { Tally } from "./meter/tally.js";
import {
  FilesUnread,
  NeedsMoreTokens,
  noteOnUnread,
  outcomeOf,
  RunFailed,
  type Runner,
  type RunnerJob,
  type Services,
  textOf,
  type Work,
} from "./runner.js";
import { tokensUpTo, totalOf } from "./tokens.js";
import type { RunControl, TaskTool } from "./tools.js";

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
  const material = [...job.files, ...(job.history ? [{ name: "history", text: historyAsText(job.history) }] : [])];
  let giveUp = (): void => {};
  return new Promise<WorkOutcome>((resolve, reject) => {
    giveUp = () => void setImmediate(reject, signal.reason);
    signal.addEventListener("abort", giveUp);
    (async () => outcomeOf(job, await work(...given), material))().then(resolve, reject);
  }).finally(() => signal.removeEventListener("abort", giveUp));
}

/** The meter's count stands in place of the runner's own report, unless no call came its way. */
function metered(outcome: WorkOutcome, tally: Tally, job: RunnerJob): WorkOutcome {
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

/** The node that the work is for. */
export interface Host {
  /** Gets the total after each call to a model. The runner's call ends only when that has returned. */
  onCount?(tokens: number): Promise<void>;
  toolsFor?(control: RunControl): Promise<TaskTool[]>;
}

export async function perform(
  loading: Promise<Runner>,
  job: RunnerJob,
  signal: AbortSignal,
  maxRunSeconds: number,
  { onCount, toolsFor = async () => [] }: Host = {},
): Promise<WorkOutcome> {
  // `AbortSignal.any` takes longer than all the rest of this.
  const stop = new AbortController();
  const follow = ({ target }: Event): void => stop.abort((target as AbortSignal).reason);
  signal.addEventListener("abort", follow);
  if (signal.aborted) stop.abort(signal.reason);
  const countdown = new Countdown(maxRunSeconds * SECOND_MS, () => stop.abort());
  const ports: { close(): void }[] = [];
  try {
    const { work, upstream, opensFiles } = await loading;
    const unread = opensFiles(job) ? [] : job.files.filter(({ text }) => text === null);
    const without = noteOnUnread(unread, job.files);
    const promptTokens = await tokensUpTo(textOf(job), job.maxTokens - 1);
    // Subtasks that are still open hold tokens, which may come back.
    if (promptTokens >= job.maxTokens && !job.subtasks) throw new NeedsMoreTokens(promptTokens);
    const meter = upstream && (await (await import("./meter/meter.js")).openMeter(upstream, job.maxTokens, onCount));
    meter?.overrun.addEventListener("abort", follow);
    const tally = meter?.tally ?? new Tally(job.maxTokens);
    const tools = lazy(() =>
      toolsFor({
        whileStill: (still) => tally.whileStill(still),
        setBudget: (tokens) => tally.setBudget(tokens),
        offTheClock: (waiting) => countdown.pausedDuring(waiting),
      }),
    );
    const services: Services = {
      meter,
      async onSpent(tokens) {
        tally.unseenTokens += tokens;
        await onCount?.(tally.usedTokens);
      },
      tokensLeft: () => tally.leftTokens,
      tools,
      async openPort(limits) {
        const port = await (await import("./port/port.js")).openPort(tools, limits, meter);
        if (stop.signal.aborted) port.close();
        ports.push(port);
        return port;
      },
    };
    const outcome = await attempt(work, job, stop.signal, services).catch((error: unknown) =>
      countdown.hasRunOut
        ? stopped("TIMEOUT", problem("runner_too_slow", { limit: maxRunSeconds }))
        : meter?.overrun.aborted
          ? usedUp(job)
          : failureOf(error),
    );
    await meter?.close(signal.aborted ? 0 : LAST_CALLS_MS);
    const counted = meter ? metered(outcome, tally, job) : withSpent(outcome, tally.usedTokens);
    return withNote(withNote(counted, without), job.history?.find(({ note }) => note)?.note ?? false);
  } catch (error) {
    return failureOf(error);
  } finally {
    countdown.stop();
    for (const port of ports) port.close();
    signal.removeEventListener("abort", follow);
  }
}
