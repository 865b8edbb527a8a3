// Retention's share of the messages. Their ids and digests stay, so that a repeat is still known.

import type { Db } from "../store/schema.js";

const PAGE = 200;

const EMPTY = { content: null, text: null, raw: null, subject: null } as const;

/** Empties all of a task's messages but those with the ids given. */
export async function eraseMessages(tx: Db, taskKey: string, keptIds: string[]): Promise<void> {
  await tx.updateTable("messages").set(EMPTY).where("taskKey", "=", taskKey).where("id", "not in", keptIds).execute();
}

/** Empties a page of the old messages that came in and led to no task. Gives false if there was none. */
export async function eraseStrays(tx: Db, beforeMs: number): Promise<boolean> {
  const strays = tx
    .selectFrom("messages")
    .select("seq")
    .where("state", "in", ["ignored", "denied"])
    .where("atMs", "<", beforeMs)
    .where((row) =>
      row.or(["text", "raw", "subject", "problem"].map((column) => row(column as "text", "is not", null))),
    )
    .where(({ not, exists, selectFrom }) =>
      not(exists(selectFrom("tasks").select("tasks.seq").whereRef("key", "=", "messages.taskKey"))),
    )
    .limit(PAGE);
  const { numUpdatedRows } = await tx
    .updateTable("messages")
    .set({ ...EMPTY, problem: null })
    .where("seq", "in", strays)
    .executeTakeFirstOrThrow();
  return numUpdatedRows > 0;
}
