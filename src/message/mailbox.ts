// What the processes of a node tell each other about the mailbox, which only one of them reads at a time.

import type { Problem } from "../base/error.js";
import { MINUTE_MS } from "../base/time.js";
import { clearCache } from "../store/connection.js";
import { fact } from "../store/facts.js";
import type { Db } from "../store/schema.js";
import { startsWith } from "../store/store.js";

const MOST_REST_MS = 15 * MINUTE_MS;

/** How far a folder has been read. */
export interface MailCursor {
  uidValidity: string;
  uid: number;
  /** After the server renumbers the folder, mail up to this UID may be old, and is judged by its date. */
  oldUpToUid: number;
  /** The mails behind the cursor that could not be read yet. The one that was tried last stands last. */
  deferred?: DeferredMail[];
}

export interface DeferredMail {
  uid: number;
  /** Null where the server would not say. */
  address: string | null;
  /** When the cursor passed it. */
  sinceMs: number;
  problem: Problem;
}

export interface MailboxState {
  cursors: [folder: string, cursor: MailCursor][];
  /** All mail that had arrived by this time has been read. */
  sweptAtMs: number;
  /** A process that lacks the lease wants it read up to this time. */
  wantedAtMs: number;
  failure: { atMs: number; problem: Problem } | null;
  /** Why the last sweep could not read Junk. */
  junkProblem: Problem | null;
  /** The mails that the server lists and does not give, and at which a cursor waits. */
  withheld: { mail: string; times: number; sinceMs: number }[];
  /** No mail is sent meanwhile. With no end, it lasts until the owner has mended its cause. */
  pause: { untilMs: number | null; problem: Problem } | null;
}

const state = fact<MailboxState>("mailbox");

export async function readMailbox(db: Db): Promise<MailboxState> {
  return (
    (await state.read(db)) ?? {
      cursors: [],
      sweptAtMs: 0,
      wantedAtMs: 0,
      failure: null,
      junkProblem: null,
      withheld: [],
      pause: null,
    }
  );
}

export function deferredMails({ cursors }: Pick<MailboxState, "cursors">): DeferredMail[] {
  return cursors.flatMap(([, cursor]) => cursor.deferred ?? []);
}

/**
 * Providers lock an account that keeps trying a wrong password, so nothing tries again until the owner has acted. After
 * a refusal that may only mean a busy server, each rest is as long as the trouble has lasted.
 */
export function isLockedOut({ failure, sweptAtMs }: MailboxState, nowMs: number): boolean {
  if (failure?.problem.advice?.code !== "mail_login_unclear") return failure?.problem.code === "mail_login_refused";
  return nowMs >= failure.atMs && nowMs - failure.atMs < Math.min(failure.atMs - sweptAtMs, MOST_REST_MS);
}

export async function changeMailbox(tx: Db, changes: Partial<MailboxState>): Promise<void> {
  await state.write(tx, { ...(await readMailbox(tx)), ...changes });
}

/** A mail that was taken in is known by the hash of its bytes, which outlast a move or a renumbered folder. */
const PREFIX = "mail:";

/** All mail that arrived before this has been read, and is known by its date alone. */
const forgottenBeforeMs = fact<number>("mailForgottenBefore");

export function noteRead(tx: Db, hash: string, nowMs: number): Promise<void> {
  return fact<number>(PREFIX + hash).write(tx, nowMs);
}

export async function wasRead(db: Db, hash: string, arrivedAtMs: number): Promise<boolean> {
  return arrivedAtMs < ((await forgottenBeforeMs.read(db)) ?? 0) || (await fact(PREFIX + hash).read(db)) !== null;
}

/** Counts from the last whole sweep, since a node that was off has yet to read what came meanwhile. */
export async function forgetReadMail(tx: Db, nowMs: number, ageMs: number): Promise<void> {
  const mailbox = await readMailbox(tx);
  const beforeMs = Math.min(mailbox.sweptAtMs, nowMs) - ageMs;
  if (deferredMails(mailbox).length > 0 || beforeMs <= ((await forgottenBeforeMs.read(tx)) ?? 0)) return;
  const isHash = startsWith("name", PREFIX);
  // A hash that was stored without a time is dated today.
  await tx
    .updateTable("facts")
    .set({ value: String(nowMs) })
    .where(isHash)
    .where("value", "=", "true")
    .execute();
  const { numDeletedRows } = await tx
    .deleteFrom("facts")
    .where(isHash)
    // These times all have as many digits, so they compare as text.
    .where("value", "<", String(beforeMs))
    .executeTakeFirst();
  clearCache(tx);
  if (numDeletedRows > 0) await forgottenBeforeMs.write(tx, beforeMs);
}
