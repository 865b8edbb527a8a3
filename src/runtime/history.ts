// Reads a conversation's earlier tasks: for a runner of ours, or as text for a provider that keeps none.

import { tokensWithin } from "../billing/price.js";
import type { Micros } from "../billing/types.js";
import { bytesIn, filesAsText } from "../file/files.js";
import { readFiles } from "../file/queries.js";
import { type ParserOptions, textsOf } from "../file/text.js";
import type { Blobs, GivenFile } from "../file/types.js";
import { findPeer } from "../peer/queries.js";
import { supports } from "../peer/traits.js";
import { fitHistory, historyAsText } from "../runner/history.js";
import { type JobFile, type PastTask, textOf } from "../runner/runner.js";
import { estimateTokens } from "../runner/tokens.js";
import { readRunners, readSettings } from "../settings/queries.js";
import { DEFAULTS } from "../settings/table.js";
import { getTask } from "../task/queries.js";
import { shownResult } from "../task/requester.js";
import { MAX_THREAD_LENGTH } from "../task/task.js";
import type { Brief, Followed, Task } from "../task/types.js";
import type { Context } from "./context.js";

/** History takes at most this share of what the task's own text leaves of a budget. The rest is for the work. */
const HISTORY_SHARE = 0.5;
const NO_LONGER_KEPT = "(The text of this task is no longer kept.)";
const PARTLY_ERASED = "The text of an earlier task of this conversation is no longer kept.";

/** A peer's file is parsed in a sandbox, unless the owner does without one. */
export async function readingOf({ store, home }: Context): Promise<ParserOptions> {
  return { hidden: [home], needsSandbox: (await store.read(readRunners))[0].sandbox !== false };
}

export async function withTexts(files: GivenFile[], reading: ParserOptions): Promise<JobFile[]> {
  const texts = files.length === 0 ? [] : await textsOf(files, reading);
  return files.map(({ name, bytes }, index) => ({
    name,
    sizeBytes: bytes.length,
    text: texts[index]?.text ?? null,
    bytes,
  }));
}

/** It stops at as many bytes of files as one task and its result may have. */
async function* pastTasks(
  { store }: Context,
  latestKey: string,
  reading: ParserOptions,
): AsyncGenerator<PastTask | null> {
  let spareBytes = 2 * (await store.read(readSettings)).maxFileBytes;
  for (let [key, count]: [string | undefined, number] = [latestKey, 0]; key !== undefined; count++) {
    const task: Task = await store.read((db) => getTask(db, key ?? ""));
    const [{ brief, taskId, status }, result] = [task, shownResult(task)];
    spareBytes -= bytesIn([...brief.files, ...(result?.files ?? [])]);
    if (count > 0 && (spareBytes < 0 || count >= MAX_THREAD_LENGTH)) return yield null;
    const read = async (files: Task["brief"]["files"] = []): Promise<JobFile[]> =>
      withTexts(await store.read((db) => readFiles(db, task.key, files)), reading);
    const isDropped = task.bodiesDroppedAtMs !== undefined;
    yield {
      taskId,
      status,
      title: brief.title,
      description: isDropped ? NO_LONGER_KEPT : brief.description,
      requirements: brief.requirements,
      input: brief.input,
      files: await read(brief.files),
      questions: task.exchanges.filter(({ question }) => question !== ""),
      result: result && (isDropped ? NO_LONGER_KEPT : result.content),
      resultFiles: await read(result?.files),
      ...(isDropped && { note: PARTLY_ERASED }),
    };
    key = task.follows?.key;
  }
}

/** The task `latestKey` and those before it, oldest first, for a task that has `maxTokens` in all. */
export async function readHistory(
  context: Context,
  latestKey: string,
  task: Parameters<typeof textOf>[0] & { files: JobFile[]; maxTokens: number },
  reading: ParserOptions,
): Promise<PastTask[]> {
  const ownTokens = await estimateTokens([textOf(task), ...filesAsText(task.files)].join());
  return fitHistory(pastTasks(context, latestKey, reading), (task.maxTokens - ownTokens) * HISTORY_SHARE);
}

/** The new task, beside which a history must fit. */
export interface FollowUp {
  brief: Brief;
  blobs: Blobs;
  budgetMicros: Micros | null;
}

/** The same as text, for a task that goes to `peerId`. */
export async function historyInWords(
  context: Context,
  latestKey: string,
  peerId: string,
  { brief, blobs, budgetMicros }: FollowUp,
): Promise<{ text: string; isShortened: boolean }> {
  const [peer, reading] = [await context.store.read((db) => findPeer(db, "id", peerId)), await readingOf(context)];
  const price = {
    ratePerKToken: peer?.price.ratePerKToken ?? DEFAULTS.ratePerKToken,
    profitMargin: peer?.price.profitMargin ?? DEFAULTS.profitMargin,
  };
  const maxTokens = tokensWithin(budgetMicros, price) ?? DEFAULTS.maxTokensWithoutBudget;
  const given = brief.files.map(({ name, sha256 }) => ({ name, bytes: blobs.get(sha256) ?? new Uint8Array() }));
  const files = await withTexts(given, reading);
  const history = await readHistory(context, latestKey, { ...brief, files, maxTokens }, reading);
  return { text: historyAsText(history), isShortened: history.some(({ note }) => note) };
}

/** How a new task tells the provider of `earlier` that it follows that. Only a task that it has done is surely known there. */
export async function followOf(context: Context, earlier: Task, task: FollowUp): Promise<Followed> {
  const { key, taskId, peerId, remoteId, threadId } = earlier;
  const peer = await context.store.read((db) => findPeer(db, "id", peerId));
  if (peer && supports(peer.traits, "keepsHistory") && earlier.status === "completed") {
    if (peer.traits.answers !== "polled") return { key, taskId, toldId: taskId };
    if (threadId !== null) return { key, taskId, threadId, toldId: remoteId ?? undefined };
  }
  return { key, taskId, ...(await historyInWords(context, key, peerId, task)) };
}
