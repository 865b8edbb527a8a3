import type { Db } from "../store/schema.js";
import type { Note } from "./types.js";

const BY_ANYONE: Note["name"][] = ["message_refused", "message_unreadable", "approval_needed"];

/** Deletes the old events that a stranger can cause, and that belong to no task's timeline. */
export async function deleteRefusals(tx: Db, beforeMs: number): Promise<void> {
  await tx
    .deleteFrom("events")
    .where("taskKey", "is", null)
    .where("name", "in", BY_ANYONE)
    .where("atMs", "<", beforeMs)
    .execute();
}
