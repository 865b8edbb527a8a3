// Reads a conversation's earlier tasks: for a runner of ours, or as text for a provider that keeps none.

import { tokensWithin } from "../billing/price.js";
import type { Micros } from "../billing/types.js";
import { bytesIn } from "../file/files.js";
import { readFiles } from "../file/queries.js";
import { type ParserOptions, textsOf } from "../file/text.js";
import type { GivenFile } from "../file/types.js";
import { findPeer } from "../peer/queries.js";
import { supports } from "../peer/traits.js";
import { fitHistory, historyAsText } from "../runner/history.js";
import type { JobFile, PastTask } from "../runner/runner.js";
import { readRunners, readSettings } from "../settings/queries.js";
import { DEFAULTS } from "../settings/table.js";
import { getTask } from "../task/queries.js";
import { shownResult } from "../task/requester.js";
import { MAX_THREAD_LENGTH } from "../task/task.js";
import type { Followed, Task } from "../task/types.js";
import type { Context } from "./context.js";

/** History takes at most this share of a budget, and leaves the rest for the work. */
export const HISTORY_SHARE = 0.5;
const NO_LONGER_KEPT = "(The text of this task is no longer kept.)";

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
    };
    key = task.follows?.key;
  }
}

/** The task `latestKey` and those before it, oldest first. */
export function readHistory(
  context: Context,
  latestKey: string,
  maxTokens: number,
  reading: ParserOptions,
): Promise<PastTask[]> {
  return fitHistory(pastTasks(context, latestKey, reading), maxTokens);
}

/** The same as text, within its share of `budgetTokens`. */
export async function historyInWords(context: Context, latestKey: string, budgetTokens: number): Promise<string> {
  // A result's files are a peer's.
  const needsSandbox = (await context.store.read(readRunners))[0].sandbox !== false;
  const reading = { hidden: [context.home], needsSandbox };
  return historyAsText(await readHistory(context, latestKey, Math.floor(budgetTokens * HISTORY_SHARE), reading));
}

/** How a new task tells the provider of `earlier` that it follows that. Only a task that it has done is surely known there. */
export async function followOf(context: Context, earlier: Task, budgetMicros: Micros | null): Promise<Followed> {
  const { key, taskId, peerId, remoteId, threadId } = earlier;
  const peer = await context.store.read((db) => findPeer(db, "id", peerId));
  if (peer && supports(peer.traits, "keepsHistory") && earlier.status === "completed") {
    if (peer.traits.answers !== "polled") return { key, taskId, toldId: taskId };
    if (threadId !== null) return { key, taskId, threadId, toldId: remoteId ?? undefined };
  }
  const price = {
    ratePerKToken: peer?.price.ratePerKToken ?? DEFAULTS.ratePerKToken,
    profitMargin: peer?.price.profitMargin ?? DEFAULTS.profitMargin,
  };
  const budgetTokens = tokensWithin(budgetMicros, price) ?? DEFAULTS.maxTokensWithoutBudget;
  return { key, taskId, text: await historyInWords(context, key, budgetTokens) };
}
