// Turns a task into the job that a runner gets, and fits the runner's outcome to the peer that it goes to.

import { excerpt, inWords } from "../../base/error.js";
import { iso } from "../../base/time.js";
import type { Assignment } from "../../engine/task/work.js";
import { filesAsText, packFiles } from "../../file/files.js";
import { type ParserOptions, textsOf } from "../../file/text.js";
import type { GivenFile } from "../../file/types.js";
import { supports } from "../../peer/traits.js";
import type { RunnerJob } from "../../runner/runner.js";
import { MAX_QUESTIONS } from "../../task/task.js";
import type { Task, WorkOutcome } from "../../task/types.js";
import type { Context } from "../context.js";
import { readHistory, withTexts } from "../history.js";

/** A host takes only so much in an outcome's metadata, where the notes go. */
const MAX_NOTED_LENGTH = 40_000;

export async function jobOf(
  node: Context,
  { task, maxTokens, data, tools, subtasks, mayHire }: Assignment,
  files: GivenFile[],
  reading: ParserOptions,
): Promise<RunnerJob> {
  const { taskId, attempt, peerId, peerName, brief, context, deadlineMs, exchanges, round } = task;
  const hasContext = context.parentTaskId !== null || context.customerId !== null || context.relatedTasks.length > 0;
  const redo = task.redos.at(-1);
  const job: RunnerJob = {
    taskId,
    attempt,
    peer: { id: peerId, name: peerName },
    ...brief,
    ...(hasContext && { context }),
    ...(data && { data }),
    ...(tools.length > 0 && { tools }),
    ...(exchanges.length > 0 && { questions: exchanges }),
    ...((!supports(task.traits, "questions") || exchanges.length >= MAX_QUESTIONS) && { mayAsk: false as const }),
    ...(redo && { redo: { round, reason: inWords(redo.reason, "en"), previousResult: redo.result ?? "" } }),
    ...(mayHire && { mayHire }),
    ...(subtasks.length > 0 && {
      subtasks: subtasks.map(({ taskId, peerName, brief, status }) => ({
        taskId,
        peerName,
        title: brief.title,
        status,
      })),
    }),
    files: await withTexts(files, reading),
    deadline: iso(deadlineMs),
    maxTokens,
  };
  return task.follows ? { ...job, history: await readHistory(node, task.follows.key, job, reading) } : job;
}

/**
 * A peer that takes no files gets their text: after the result, or in its notes where that would spoil JSON.
 * A guest's host is sent the files as well, which one of ours reads, and so the text may be cut short.
 */
export async function fitToPeer(
  { traits, brief }: Task,
  outcome: WorkOutcome,
  reading?: ParserOptions,
): Promise<WorkOutcome> {
  if (!("files" in outcome) || outcome.files.length === 0 || supports(traits, "takesFiles")) return outcome;
  const { files, blobs } = packFiles(outcome.files);
  const named = files.map(({ name, sha256 }) => ({ name, bytes: blobs.get(sha256) ?? new Uint8Array() }));
  const { result } = outcome;
  const isJson = result.content !== "" && (result.format === "json" || brief.outputFormat === "json");
  const field = isJson ? "notes" : "content";
  const isHost = traits.answers === "callback";
  const texts = filesAsText(await textsOf(named, reading)).join("\n\n");
  const text = [result[field] || [], isHost && isJson ? excerpt(texts, MAX_NOTED_LENGTH) : texts].flat().join("\n\n");
  return { ...outcome, files: isHost ? outcome.files : [], result: { ...result, [field]: text } };
}
