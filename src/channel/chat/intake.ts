// Takes in the messages for this node among what is said in a shared chat.

import { fail, type Problem, problem, problemOf } from "../../base/error.js";
import { isObject, tryParseJson } from "../../base/json/json.js";
import { originOf } from "../../base/names.js";
import { MINUTE_MS } from "../../base/time.js";
import { noteReading } from "../../engine/channel/relays.js";
import { readingOf } from "../../message/chat.js";
import type { Context } from "../../runtime/context.js";
import { bareRawMessage, friendMessagesIn, takeIn, takeInUnreadable } from "../../runtime/intake.js";
import { readIdentity, readSettings } from "../../settings/queries.js";
import type { RelayAccount } from "../../settings/types.js";
import { post as call } from "../http/post.js";
import { CALL_MS, ChatError, type Post } from "./platform.js";

/** A file that keeps failing holds up the chat for this many tries, or this long. */
const MAX_TRIES = 8;
const MAX_STUCK_MS = 10 * MINUTE_MS;

/** Gives the reason if the file will never be had, and null if a later try may work. */
async function download(
  file: NonNullable<Post["file"]>,
  { url: api }: RelayAccount,
  maxReplyBytes: number,
  signal: AbortSignal,
): Promise<string | Problem | null> {
  let url: string;
  try {
    url = await file(signal);
  } catch (error) {
    if (!(error instanceof ChatError) || error.waitMs !== null) throw error;
    // A platform may say 400 both of a file that is too big and of one that is "temporarily unavailable".
    return error.status === 400 && !/temporar/i.test(error.message) ? problem("chat_file_lost") : null;
  }
  if (!(url.startsWith("https://") || originOf(url) === originOf(api))) return problem("chat_file_lost");
  const keepWaiting = async (waitedMs: number): Promise<boolean> => waitedMs < CALL_MS;
  const { outcome, response } = await call({
    url,
    text: null,
    headers: {},
    secrets: [],
    maxReplyBytes,
    signal,
    keepWaiting,
  });
  if (outcome === "sent" && !response?.isOversized) return response?.text ?? null;
  return outcome === "later" || outcome === "unknown" ? null : problem("chat_file_lost");
}

/** Gives the text of a post's file, or the reason for going on without it. It throws while the file is worth another try. */
async function fileOf(
  { store, engine, world }: Context,
  account: RelayAccount,
  { id, file }: Post,
  maxBytes: number,
  signal: AbortSignal,
): Promise<string | Problem> {
  if (!file) return "";
  const { stuck = {} } = (await store.read(readingOf(account.channel).read)) ?? {};
  const { tries, sinceMs } = stuck[id] ?? { tries: 0, sinceMs: world.nowMs() };
  const got = tries < MAX_TRIES ? await download(file, account, maxBytes, signal) : problem("chat_file_lost");
  signal.throwIfAborted();
  if (got !== null) return got;
  const isLast = tries + 1 >= MAX_TRIES || world.nowMs() - sinceMs >= MAX_STUCK_MS;
  // The last try is noted too: a later post of the same page may bring us past this one again.
  await engine.run(noteReading, account, {
    stuck: { ...stuck, [id]: { tries: isLast ? MAX_TRIES : tries + 1, sinceMs } },
  });
  return isLast ? problem("chat_file_lost") : fail("chat_file_delayed");
}

export async function takeInPost(
  context: Context,
  account: RelayAccount,
  post: Post,
  signal: AbortSignal,
): Promise<void> {
  const { store, world } = context;
  const [limits, { agentId }] = [await store.read(readSettings), await store.read(readIdentity)];
  const atMs = Math.min(post.atMs, world.nowMs()) || world.nowMs();
  const rawMessage = { ...bareRawMessage(account.channel, post.text, atMs), address: post.from, transportId: post.id };
  const file = await fileOf(context, account, post, limits.maxMessageBytes, signal);
  // Every file comes with the same words, by which a second loss would pass for a repeat of the first.
  if (typeof file !== "string") await takeInUnreadable(context, { ...rawMessage, text: "" }, file);
  for (const said of typeof file === "string" ? [post.text, file] : [post.text]) {
    const found = await friendMessagesIn(context, said).catch(problemOf);
    if (!Array.isArray(found)) await takeInUnreadable(context, { ...rawMessage, text: said }, found);
    for (const text of Array.isArray(found) ? found : []) {
      // Other agents share the chat, and their messages are no news.
      const document = tryParseJson(text, limits);
      if (!isObject(document) || (document.toAgentId ?? agentId) === agentId)
        await takeIn(context, { ...rawMessage, text });
    }
  }
}
