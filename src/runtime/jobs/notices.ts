// Tells the owner what has happened: reads the feed from each way's cursor, and words its events as notices.
//
// None is sealed, so a notice has ids, names, codes and amounts, and nothing of what was asked or answered but
// the question that a step puts to the owner. The desk adds what the owner needs to answer by mail.

import { pauseFor } from "../../base/async.js";
import { excerpt, explain, inWords, type Problem, problem, problemOf } from "../../base/error.js";
import { type Backoff, backoffMs, DAY_MS, HOUR_MS, iso, MINUTE_MS, SECOND_MS } from "../../base/time.js";
import { fromMicros } from "../../billing/amount.js";
import { noticeLines, ownLines } from "../../catalogue/notes.js";
import { fill, type Lang } from "../../catalogue/phrase.js";
import { noteNotice } from "../../engine/outbound/notices.js";
import { isMailOpen } from "../../feed/desk/queries.js";
import { NOTICE_TYPES, NOTICE_WAYS, type NoticeWay, noticeProgress } from "../../feed/notices.js";
import { readEvents } from "../../feed/queries.js";
import type { FeedEvent } from "../../feed/types.js";
import type { Payload } from "../../feed/webhook/types.js";
import type { Handoff } from "../../message/transport.js";
import { noticeTargets, readIdentity } from "../../settings/queries.js";
import { isLeased, SERVING_LEASE } from "../../store/leases.js";
import type { Db } from "../../store/schema.js";
import { getTask } from "../../task/queries.js";
import { findStep } from "../../workflow/queries.js";
import type { Notice, OwnersMail } from "../channel.js";
import type { Context } from "../context.js";
import type { Done } from "./worker.js";

const RETRY: Backoff = { firstMs: 5 * SECOND_MS, factor: 3, mostMs: HOUR_MS };
/** A notice that is refused outright makes way for the later ones at this age. A server that is down is waited for. */
const REFUSED_FOR_MS = 3 * DAY_MS;
const EVENTS_OF_A_MAIL = 50;
/**
 * The mailbox's daily quota is needed for tasks, and waking an agent costs a model's turn. Past this many an hour, what
 * happens is gathered into fewer notices.
 */
const PROMPT_MAILS_AN_HOUR = 10;
const GATHERING_MS = 30 * MINUTE_MS;
/** What happens within this long of the first is told with it. */
export const DIGEST_MS = 1500;
/** For a question whose end no event tells of. */
const LOOK_AGAIN_MS = 15 * MINUTE_MS;

/** Of a question, in the notice's sentence. */
const MAX_QUESTION_LENGTH = 1000;

export const NOTICE_NAMES = Object.keys(NOTICE_TYPES) as (keyof typeof NOTICE_TYPES)[];

/** Null once it no longer waits for the owner. */
async function questionOf(db: Db, runId: string | null, stepId: string | null) {
  const state = runId === null || stepId === null ? null : await findStep(db, { runId, id: stepId });
  if (state?.waitingFor !== "answer" || state.question?.to !== "owner") return null;
  // A shell would take the brackets of a list's item for a pattern.
  const step = state.itemOf ? `'${state.id}'` : state.id;
  const { text: question, choices } = state.question;
  return { question, choices, command: `errandry workflow answer ${runId} ${step} ANSWER` };
}

/** Null for an event that turns out to be no news for the owner. */
export async function noticeOf(
  db: Db,
  { seq, atMs, taskKey, runId, stepId, note }: FeedEvent,
  lang: Lang,
): Promise<Notice | null> {
  const type = NOTICE_TYPES[note.name as keyof typeof NOTICE_TYPES];
  const task = taskKey === null ? null : await getTask(db, taskKey);
  if (type.startsWith("task.") && task?.role !== "requester") return null;
  // The runner that hired it deals with a subtask's question and its end.
  if (type.startsWith("task.") && task?.subtaskOf) return null;
  if (runId !== null && (type === "task.completed" || type === "task.failed")) return null;
  const asked = type === "workflow.question" ? await questionOf(db, runId, stepId) : undefined;
  if (asked === null) return null;
  const { agentId } = await readIdentity(db);
  const paidMicros = task?.bill?.paidMicros ?? null;
  const status = task?.status ?? note.name.replace("workflow_", "");
  const facts = {
    ...(task && { taskId: task.taskId, peerId: task.peerId, peer: task.peerName, status: task.status }),
    ...(task?.bill && { billed: task.bill.lines.totalAmount, paid: paidMicros === null ? 0 : fromMicros(paidMicros) }),
    ...(runId !== null && { runId, stepId }),
    ...(type === "workflow.ended" && { status }),
    ...("peer" in note && { peer: note.peer }),
    ...("code" in note && { code: note.code }),
    ...(note.name === "approval_needed" && { approvalId: note.id, kind: note.kind }),
    ...("schedule" in note && { schedule: note.schedule }),
    ...(note.name === "schedule_skipped" && { waitsFor: note.id }),
    ...("trouble" in note && note.trouble.code.startsWith("webhook_") && { webhookId: String(note.trouble.blanks.id) }),
    ...asked,
    // Why a mail cannot be read may quote it, and a notice has no text of a task.
    ...(note.name === "message_unreadable" ? { messageId: note.id } : "trouble" in note && explain(note.trouble, lang)),
  };
  const shortened = asked && {
    question: excerpt(asked.question, MAX_QUESTION_LENGTH),
    choices: asked.choices.join(" / "),
  };
  const blanks = Object.fromEntries(
    Object.entries({ ...facts, ...shortened }).map(([name, value]) => [name, String(value).replace(/\s+/g, " ")]),
  );
  const lines = [
    noticeLines[type],
    ...(type === "task.completed" && task?.bill ? [noticeLines.bill] : []),
    ...(asked?.choices.length ? [noticeLines.choices] : []),
    ...(asked ? [noticeLines.answer] : []),
  ];
  const text = lines.map((line) => fill(line, lang, blanks)).join(" ");
  return {
    // The feed's numbers come again after a restore, and a receiver drops an id that it has seen.
    id: `msg_${agentId.replace(/\W/g, "")}_${seq}_${atMs}`,
    type,
    timestamp: iso(atMs),
    data: { agentId, ...facts, text },
    ownWords: fill(ownLines[type], lang, {
      taskId: task?.role === "requester" ? task.taskId : "",
      status,
      runId: runId ?? "",
      ...(note.name === "approval_needed" && { kind: note.kind }),
      ...("schedule" in note && { schedule: note.schedule }),
    }),
  };
}

/** A notice as its webhook gets it. A question may quote a task, and so may a problem's words. */
export function payloadOf({ id, type, timestamp, data, ownWords }: Notice): Payload {
  const { question, choices: _choices, message, remedy: _remedy, ...bare } = data;
  const isQuoting = question !== undefined || message !== undefined;
  return { id, type, atMs: Date.parse(timestamp), data, ...(isQuoting && { bareData: { ...bare, text: ownWords } }) };
}

/** Gives null if they went, and otherwise why not. */
async function handOver(
  { notify, lang }: Context,
  way: NoticeWay,
  notices: Notice[],
  signal: AbortSignal,
  token?: string,
): Promise<{ trouble: Problem; isRefused: boolean; isInDoubt: boolean } | null> {
  const later = (error: unknown): Handoff => ({ outcome: "later", problem: problemOf(error) });
  const handoff = await notify({ way, notices, token }, signal).catch(later);
  if (handoff.outcome === "sent") return null;
  // What a failed send advises is about peers.
  const detail = inWords(handoff.problem, lang);
  const advice = way === "openclaw" && { advice: problem("openclaw_not_told") };
  return {
    trouble: { ...problem("notice_not_sent", { way, detail }), ...advice },
    isRefused: handoff.outcome === "refused",
    isInDoubt: handoff.outcome === "unknown",
  };
}

export async function sendNotices(...given: Parameters<typeof handOver>): Promise<Problem | null> {
  return (await handOver(...given))?.trouble ?? null;
}

const asTheyAre = (notices: Notice[]): OwnersMail => ({ notices, settle: async () => {} });

async function dueOf({ store, lang }: Context, way: NoticeWay) {
  return store.read(async (db) => {
    const progress = (await noticeTargets.read(db))?.[NOTICE_WAYS[way]] && (await noticeProgress(way).read(db));
    if (!progress) return null;
    const events = await readEvents(db, { after: progress.after, names: NOTICE_NAMES, limit: EVENTS_OF_A_MAIL });
    const told: [FeedEvent, Notice][] = [];
    for (const event of events) {
      const notice = await noticeOf(db, event, lang);
      if (notice) told.push([event, notice]);
    }
    return { progress, events, told, isAsking: way === "mail" && (await isMailOpen.read(db)) === true };
  });
}

/** Sends what is new, oldest first. A notice that cannot go is tried again. */
export async function tellOwner(context: Context, way: NoticeWay, tries: number, signal: AbortSignal): Promise<Done> {
  const { store, engine, world } = context;
  // A command that is about to end does not wait for more.
  if (way === "mail" && (await store.read((db) => isLeased(db, SERVING_LEASE, world.nowMs()))))
    await pauseFor(DIGEST_MS, signal);
  while (!signal.aborted) {
    const [nowMs, due] = [world.nowMs(), await dueOf(context, way)];
    if (!due) return {};
    const { progress, events, told, isAsking } = due;
    const answers = isAsking ? await (await context.desk()).attendMail() : asTheyAre([]);
    const hasNews = told.length + answers.notices.length > 0;
    if (!hasNews) await answers.settle(true);
    if (!hasNews && events.length === 0) return isAsking ? { againAtMs: nowMs + LOOK_AGAIN_MS, stalled: true } : {};
    const lately = progress.sentAtMs.filter((atMs) => atMs > nowMs - HOUR_MS);
    const nextMailAtMs = lately.length >= PROMPT_MAILS_AN_HOUR ? Math.max(...lately) + GATHERING_MS : nowMs;
    if (hasNews && nextMailAtMs > nowMs) return { againAtMs: nextMailAtMs, stalled: true };
    const { unclear = [] } = answers;
    const asks =
      unclear.length > 0 || (way === "mail" && told.some(([, { type }]) => /^approval|question$/.test(type)));
    const news = asks
      ? await (await context.desk()).askByMail(told, unclear)
      : asTheyAre(told.map(([, notice]) => notice));
    const notices = [...answers.notices, ...news.notices];
    const failure = notices.length > 0 ? await handOver(context, way, notices, signal, news.token) : null;
    await news.settle(!failure || failure.isInDoubt);
    if (hasNews) await answers.settle(!failure || failure.isRefused);
    const lastOld = events.findLast(({ atMs }) => atMs <= nowMs - REFUSED_FOR_MS);
    const after = (failure ? failure.isRefused && lastOld : events.at(-1)) || { seq: progress.after };
    const sentAtMs = notices.length > 0 && !failure ? [...lately, nowMs] : lately;
    await engine.run(noteNotice, way, { after: after.seq, sentAtMs, problem: failure?.trouble ?? null });
    if (failure && after.seq === progress.after)
      return { againAtMs: world.nowMs() + backoffMs(RETRY, tries), stalled: true };
  }
  return { againAtMs: world.nowMs() };
}
