// Downloads the mails that may be ours, and takes them in: one by one, or in a burst many at once.

import { lazy } from "../../../base/async.js";
import { codeOf, fail, type Problem, problem, problemOf } from "../../../base/error.js";
import { sha256 } from "../../../base/text.js";
import { wasRead } from "../../../message/mailbox.js";
import type { RawMessage } from "../../../message/transport.js";
import type { Context } from "../../../runtime/context.js";
import { takeInUnreadable } from "../../../runtime/intake.js";
import { noticeTargets, readSettings } from "../../../settings/queries.js";
import { tokenIn } from "../../notices/reference.js";
import type { Heading, Inbox } from "./imap.js";

/** A report says what it has to in its first bytes. The rest is the mail that it returns. */
const REPORT_BYTES = 300_000;
/** Likewise a reply to a notice, whose signature may have pictures. */
const REPLY_BYTES = 1_000_000;
/** In a burst, small requests of this many bytes in all come in one command, and share their commits. */
const TOGETHER_BYTES = 1_000_000;
const SMALL_BYTES = 20_000;

const intake = lazy(() => import("./intake.js"));

/** The hash by which a mail that was read is known in any folder, or why it cannot be read yet, or null if it need not be. */
export type Taken = string | Problem | null;

/** For a mail that failed to be taken. Any other failure is not that one mail's. */
export function notYet(error: unknown): Problem {
  if (!/^(mail_withheld|dkim_key_unavailable)$/.test(codeOf(error))) throw error;
  return problemOf(error);
}

/** A mail that is not from the owner's address is not even downloaded. */
async function takeReply(
  context: Context,
  inbox: Inbox,
  { uid, address, sizeBytes }: Heading,
  token: string,
): Promise<null> {
  if (address !== (await context.store.read(noticeTargets.read))?.email?.toLowerCase()) return null;
  const raw =
    (await inbox.download(uid, sizeBytes, Math.min(sizeBytes, REPLY_BYTES))) ?? fail("mail_withheld", { uid });
  return (await import("./replies.js")).takeInReply(context, raw, token).then(() => null);
}

/** Takes in one mail, unless it is the owner's own. Gives its hash if a peer's took effect: any other is safe to read again. */
export async function takeMail(
  context: Context,
  inbox: Inbox,
  heading: Heading,
  { downloaded, waitsForDns = true }: { downloaded?: Buffer; waitsForDns?: boolean } = {},
): Promise<string | null> {
  const { store, world } = context;
  const { uid, subject, address, transportId, sizeBytes, mayBeReport } = heading;
  if (heading.isWithheld) fail("mail_withheld", { uid });
  const tagged = await context.protocols.readSubject(subject);
  const token = tagged || mayBeReport ? null : tokenIn(subject);
  if (token) return takeReply(context, inbox, heading, token);
  if (!tagged && !mayBeReport) return null;
  const atMs = Math.min(heading.receivedAtMs ?? Number.POSITIVE_INFINITY, world.nowMs());
  const unread: RawMessage = {
    channel: "mail",
    subject,
    text: "",
    atMs,
    address,
    transportId,
    raw: null,
    namedTaskId: tagged?.taskId,
  };
  const limit = (await store.read(readSettings)).maxMessageBytes;
  const mostBytes = mayBeReport && !tagged?.isFresh ? Math.min(sizeBytes, REPORT_BYTES, limit) : sizeBytes;
  if (mostBytes > limit)
    return takeInUnreadable(context, unread, problem("mail_too_large_to_read", { limit })).then(() => null);

  const raw = downloaded ?? (await inbox.download(uid, sizeBytes, mostBytes));
  if (!raw) fail("mail_withheld", { uid });
  const hash = sha256(raw);
  if (await store.read((db) => wasRead(db, hash, atMs))) return null;
  const { takeInMail } = await intake();
  const { outcome, isUnproven } = await takeInMail(context, { raw, atMs, isFetched: true, waitsForDns }, unread);
  return outcome === "applied" && !isUnproven ? hash : null;
}

/**
 * The small requests at the head of a list, each for another task. If one fails to commit, those behind it still do, so
 * no mail may be among them whose meaning rests on an earlier one.
 */
async function smallRequests(
  context: Context,
  headings: Heading[],
  isWanted: (heading: Heading) => boolean,
): Promise<Heading[]> {
  const run: Heading[] = [];
  const taskIds = new Set<string>();
  let totalBytes = 0;
  for (const heading of headings) {
    const { sizeBytes, mayBeReport, subject } = heading;
    totalBytes += sizeBytes;
    if (!isWanted(heading) || mayBeReport || sizeBytes > SMALL_BYTES || totalBytes > TOGETHER_BYTES) break;
    const { opensTask, taskId } = (await context.protocols.readSubject(subject)) ?? {};
    if (!opensTask || !taskId || taskIds.has(taskId)) break;
    taskIds.add(taskId);
    run.push(heading);
  }
  return run;
}

/** Reads them side by side, and commits them in order. It stops before one that the server left out. */
async function takeTogether(
  context: Context,
  inbox: Inbox,
  run: Heading[],
): Promise<PromiseSettledResult<string | null>[]> {
  const sources = await inbox.downloadAll(run);
  const takings: Promise<string | null>[] = [];
  let before: Promise<unknown> = Promise.resolve();
  for (const heading of run) {
    const [source, isNext] = [sources.get(heading.uid), before];
    if (!source) break;
    before = new Promise<void>((handedIn) => {
      const taking = takeMail({ ...context, engine: context.engine.inTurn({ isNext, handedIn }) }, inbox, heading, {
        downloaded: source,
      });
      takings.push(taking);
      // One that commits nothing gives up its place.
      void Promise.allSettled([isNext, taking]).then(() => handedIn());
    });
  }
  return Promise.allSettled(takings);
}

/** Gives each mail, in order, once its outcome is committed or it has proved unreadable for now. */
export async function* takeAll(
  context: Context,
  inbox: Inbox,
  headings: Heading[],
  isWanted: (heading: Heading) => boolean,
): AsyncGenerator<[Heading, Taken]> {
  let taken: PromiseSettledResult<string | null>[] = [];
  let isRefused = false;
  for (const [index, heading] of headings.entries()) {
    const run: Heading[] =
      taken.length > 0 || isRefused ? [] : await smallRequests(context, headings.slice(index), isWanted);
    if (run.length > 1) {
      taken = await takeTogether(context, inbox, run);
      isRefused = taken.length < run.length;
    }
    const outcome = taken.shift();
    if (outcome) yield [heading, outcome.status === "rejected" ? notYet(outcome.reason) : outcome.value];
    else yield [heading, isWanted(heading) ? await takeMail(context, inbox, heading).catch(notYet) : null];
  }
}
