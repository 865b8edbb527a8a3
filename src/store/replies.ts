// The stored responses to requests that had an Idempotency-Key.

import type { Db, Tables } from "./schema.js";

export type StoredReply = Tables["replies"];

export function findReply(db: Db, key: string, sinceMs: number): Promise<StoredReply | undefined> {
  return db.selectFrom("replies").selectAll().where("key", "=", key).where("atMs", ">=", sinceMs).executeTakeFirst();
}

/** Gives false if its key is taken. */
export async function addReply(tx: Db, reply: StoredReply, forgetBeforeMs: number): Promise<boolean> {
  await forgetReplies(tx, forgetBeforeMs);
  if (await findReply(tx, reply.key, forgetBeforeMs)) return false;
  await tx.insertInto("replies").values(reply).execute();
  return true;
}

export async function forgetReplies(tx: Db, beforeMs: number): Promise<void> {
  await tx.deleteFrom("replies").where("atMs", "<", beforeMs).execute();
}
