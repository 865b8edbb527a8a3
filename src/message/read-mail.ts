// Which mails have been taken in. A mail is known by the hash of its bytes, which stay the same when it is moved or its
// folder is renumbered. An old one is known by its date alone.

import { clearCache } from "../store/connection.js";
import { fact } from "../store/facts.js";
import type { Db } from "../store/schema.js";
import { startsWith } from "../store/store.js";
import { deferredMails, readMailbox } from "./mailbox.js";

const PREFIX = "mail:";

/** All mail that arrived before this has been read, and its hashes are gone. */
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
