// The runner that does no work: it passes each task on to one peer, and brings back its questions, progress and result.

import { inWords, type Problem, type ProblemCode, problem, problemOf } from "../../base/error.js";
import { formatMicros } from "../../billing/amount.js";
import { answerQuestion } from "../../engine/task/steer.js";
import type { Hiring } from "../../engine/task/subtasks.js";
import { packFiles } from "../../file/files.js";
import { readFiles } from "../../file/queries.js";
import { findPeer } from "../../peer/queries.js";
import type { ForwardConfig } from "../../settings/types.js";
import { getTask, subtasksOf } from "../../task/queries.js";
import type { Task, WorkOutcome } from "../../task/types.js";
import type { Context } from "../context.js";
import { followOf, historyInWords } from "../history.js";
import type { Attempt } from "./attempt.js";

/** These are about the request. Any other reason is the owner's business, and may name funds or servers. */
const FOR_THE_REQUESTER: ProblemCode[] = [
  "subtask_cycle",
  "subtask_too_deep",
  "subtask_over_budget",
  "capability_needed",
  "schema_field_missing",
  "schema_type_wrong",
  "schema_rule_broken",
  "file_has_no_text",
  "too_large",
];

/** A redo goes on from the last round's subtask, and a follow-up from that of the task which it follows. */
async function earlierSubtask({ store }: Context, attempt: Attempt, peerId: string): Promise<Task | undefined> {
  const { follows } = attempt.task;
  const before = follows ? await store.read(async (db) => subtasksOf(db, await getTask(db, follows.key))) : [];
  return [...before, ...(await attempt.subtasks())].findLast(
    (each) => each.status === "completed" && each.peerId === peerId,
  );
}

async function hiringFor(
  context: Context,
  attempt: Attempt,
  { peerId }: ForwardConfig,
  label: string,
): Promise<Hiring> {
  const [{ store }, { task }] = [context, attempt];
  const [earlier, redo] = [await earlierSubtask(context, attempt, peerId), task.redos.at(-1)];
  const offered = (await store.read((db) => findPeer(db, "id", peerId)))?.capabilities ?? [];
  const sentBack = redo && `Your result for this was sent back to be redone: ${inWords(redo.reason, "en")}`;
  const { description, title, capability } = task.brief;
  const brief = {
    ...task.brief,
    description: [description || title, sentBack].filter(Boolean).join("\n\n"),
    capability: offered.some(({ id }) => id === capability) ? capability : null,
  };
  const { blobs } = packFiles(await store.read((db) => readFiles(db, task.key, task.brief.files)));
  const followUp = { brief, blobs, budgetMicros: (await attempt.offers()).mostMicros };
  const history = !earlier && task.follows && (await historyInWords(context, task.follows.key, peerId, followUp));
  return {
    to: `@${peerId}`,
    brief: history ? { ...brief, description: `${history.text}\n\n${brief.description}` } : brief,
    blobs,
    fileTexts: null,
    follows: earlier && (await followOf(context, earlier, followUp)),
    label,
    budgetMicros: "all",
    deadlineMs: null,
    allowsSubtasks: true,
    isForwarded: true,
  };
}

function refusal(cause: Problem): WorkOutcome {
  if (FOR_THE_REQUESTER.includes(cause.code)) return { reject: cause };
  return { error: { code: "INTERNAL_ERROR", message: problem("forward_failed"), retryable: false }, cause };
}

async function outcomeOf({ store }: Context, parent: Task, subtask: Task): Promise<WorkOutcome> {
  const { key, status, result, error, budgetMicros } = subtask;
  if (status === "completed" && result) {
    const { files, atMs: _atMs, ...words } = result;
    const usage = { tokenCount: 0, estimated: false };
    return { result: words, files: await store.read((db) => readFiles(db, key, files)), usage };
  }
  const { code = "FAILED", message: why = problem("forward_failed") } = error ?? {};
  // The peer's own words go back. Ours may name its address.
  const isBare = typeof why === "string" || Object.keys(why.blanks).length === 0;
  const [message, cause] = isBare ? [why] : [problem("forward_failed"), why];
  if (status !== "rejected") return { error: { code, message, retryable: false }, cause };
  // The peer may name a budget that would do, and that is not the one which the requester must give.
  const mayNameBudget = typeof why === "string" && /\d/.test(why) && parent.budgetMicros !== null && budgetMicros;
  if (!mayNameBudget) return { reject: message, cause };
  return { reject: `${why} ${inWords(problem("forward_budget", { budget: formatMicros(budgetMicros) }), "en")}` };
}

/** The requester's answer to the subtask's open question, if it has given one that we have yet to pass on. */
async function answerFor(attempt: Attempt, question: string): Promise<string | null> {
  const { exchanges } = attempt.task;
  const passed = (await attempt.subtasks()).flatMap((each) => each.exchanges).filter(({ answer }) => answer !== null);
  const last = exchanges.length > passed.length ? exchanges.at(-1) : undefined;
  return last?.question === question ? last.answer : null;
}

async function passOn(context: Context, attempt: Attempt, config: ForwardConfig): Promise<WorkOutcome> {
  const { round, retries, allowsSubtasks, createdAtMs } = attempt.task;
  const label = `forward ${round} ${retries}`;
  let subtask = (await attempt.subtasks()).find(({ subtaskOf }) => subtaskOf?.label === label);
  if (!subtask && !allowsSubtasks && createdAtMs < config.sinceMs)
    return { reject: problem("forwards_now", { peer: config.peerName }) };
  subtask ??= await attempt.hire(await hiringFor(context, attempt, config, label));
  for (;;) {
    subtask = await attempt.waitFor(subtask, undefined, attempt.report);
    const { key, waitingFor, exchanges } = subtask;
    if (waitingFor !== "input") return outcomeOf(context, attempt.task, subtask);
    const question = exchanges.at(-1)?.question ?? "";
    const answer = await answerFor(attempt, question);
    if (answer === null) return { question };
    await attempt.steer((unit) => answerQuestion(unit, key, answer));
  }
}

/** It keeps nothing in memory, so an attempt that is cut short loses nothing. */
export async function forward(context: Context, attempt: Attempt, config: ForwardConfig): Promise<WorkOutcome> {
  const outcome = await passOn(context, attempt, config).catch((error: unknown) =>
    problemOf(error).code === "store_failed" ? Promise.reject(error) : refusal(problemOf(error)),
  );
  return { ...outcome, tokenCount: 0 };
}
