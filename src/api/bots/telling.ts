// What a paired person is told, unasked: the owner every notice, and a customer's user the questions of its own runs.

import { pauseFor } from "../../base/async.js";
import { withoutCommands } from "../../catalogue/reword.js";
import { changeUser } from "../../engine/desk/bots.js";
import { lastEventSeq, readEvents } from "../../feed/queries.js";
import type { FeedEvent } from "../../feed/types.js";
import { DIGEST_MS, NOTICE_NAMES, noticeOf } from "../../runtime/jobs/notices.js";
import type { Db } from "../../store/schema.js";
import type { Chat } from "./chat.js";
import { type NewPrompt, promptOf, quoted } from "./prompts.js";
import { attendRun } from "./runs.js";

const QUESTIONS = ["question_received", "step_asks_customer"] as const;
const EVENTS_AT_ONCE = 100;
/** As many rows of buttons as every platform takes. */
const MAX_PROMPTS = 5;
/** For a prompt's number, and the line that says how to answer it. */
const AROUND_A_PROMPT = 150;
const MAX_NEWS_LENGTH = 600;
/** With no news, the cursor is stored only now and then, so that a look does not wake the next. */
const QUIET_EVENTS = 1000;

interface Digest {
  news: string[];
  asking: NewPrompt[];
  /** The last event that it deals with. */
  after: number;
}

async function itemOf(
  db: Db,
  { context, user }: Chat,
  event: FeedEvent,
  ownRuns: Set<string>,
): Promise<NewPrompt | string | null> {
  const isOwnRun = ownRuns.has(event.runId ?? "");
  if (user.customerId !== null) return isOwnRun ? promptOf(db, context, event) : null;
  const notice = await noticeOf(db, event, user.lang);
  if (!notice || (isOwnRun && notice.type === "workflow.ended")) return null;
  if (/^approval|question$/.test(notice.type)) return promptOf(db, context, event);
  return quoted(withoutCommands(notice.data.text, user.lang) || notice.data.text, MAX_NEWS_LENGTH);
}

/** As much of what is new as fits one message. */
async function digestOf(chat: Chat, after: number): Promise<Digest> {
  const ownRuns = new Set((await chat.letters()).flatMap(({ run }) => run?.id ?? []));
  const customerId = chat.user.customerId ?? undefined;
  return chat.context.root.store.read(async (db) => {
    const latest = await lastEventSeq(db);
    const events = await readEvents(db, {
      after,
      customerId,
      names: customerId ? QUESTIONS : NOTICE_NAMES,
      limit: EVENTS_AT_ONCE,
    });
    const digest: Digest = { news: [], asking: [], after };
    let length = 0;
    for (const event of events) {
      const item = await itemOf(db, chat, event, ownRuns);
      const isRepeat = digest.asking.some((each) => JSON.stringify(each) === JSON.stringify(item));
      if (item && !isRepeat) {
        const isFirst = length === 0;
        length +=
          typeof item === "string"
            ? item.length + 2
            : item.text.length + item.choices.join(" / ").length + AROUND_A_PROMPT;
        if (!isFirst && (length > chat.bot.maxLength || digest.asking.length === MAX_PROMPTS)) return digest;
        if (typeof item === "string") digest.news.push(item);
        else digest.asking.push(item);
      }
      digest.after = event.seq;
    }
    return events.length < EVENTS_AT_ONCE ? { ...digest, after: Math.max(latest, digest.after) } : digest;
  });
}

const hasNews = ({ news, asking }: Digest): boolean => news.length + asking.length > 0;

export async function tell(chat: Chat): Promise<void> {
  const { user, context, signal } = chat;
  for (const letter of await chat.letters(1)) {
    await chat.bringUpToDate(letter);
    await attendRun(chat, letter);
  }
  if (hasNews(await digestOf(chat, user.after))) await pauseFor(DIGEST_MS, signal);
  for (let [{ after }, stored] = [user, user.after]; !signal.aborted; ) {
    const digest = await digestOf(chat, after);
    if (digest.after === after) return;
    after = digest.after;
    if (hasNews(digest)) await chat.write(digest.news, digest.asking);
    if (!hasNews(digest) && after - stored < QUIET_EVENTS) continue;
    stored = after;
    await context.root.engine.run(changeUser, user.id, (each) => ({ ...each, after: digest.after }));
  }
}
