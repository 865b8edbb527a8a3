// The feed of committed events. A task's timeline is its share of the feed.

import { atCommit } from "../store/concurrent.js";
import { atMost, batchInserter, prepared } from "../store/prepared.js";
import type { Db } from "../store/schema.js";
import type { FeedEvent, InRun, Note } from "./types.js";

const DELETED_PAGE = 1000;

/** Events are numbered in the order of their commits, so a reader that resumes after a number misses none. */
const tail = atCommit(batchInserter("events"), { hides: "events" });

export async function appendEvent(
  tx: Db,
  taskKey: string | null,
  { name, ...detail }: Note,
  atMs: number,
  inRun?: InRun,
): Promise<void> {
  const run = { runId: inRun?.runId ?? null, stepId: inRun?.stepId ?? null };
  await tail.add(tx, { atMs, taskKey, ...run, name, detail: JSON.stringify(detail) });
}

export interface FeedFilter {
  after?: number;
  taskKey?: string;
  runId?: string;
  customerId?: string;
  names?: readonly Note["name"][];
  limit?: number;
}

const select = prepared((db, { after = 0, taskKey, runId, customerId, names, limit }: FeedFilter) => {
  let query = db
    .selectFrom("events")
    .leftJoin("tasks", "tasks.key", "events.taskKey")
    .select(["events.seq", "atMs", "taskKey", "taskId", "runId", "stepId", "name", "detail"])
    .where("events.seq", ">", after)
    .orderBy("events.seq");
  if (taskKey !== undefined) query = query.where("taskKey", "=", taskKey);
  if (runId !== undefined) query = query.where("runId", "=", runId);
  if (customerId !== undefined) {
    query = query.where((row) => {
      const ofRun = row.selectFrom("runs").select("runs.customerId").whereRef("runs.id", "=", "events.runId");
      return row("tasks.customerId", "=", customerId).or(ofRun, "=", customerId);
    });
  }
  if (names) query = query.where("name", "in", names);
  return limit === undefined ? query : query.limit(atMost(limit));
});

/** Oldest first. */
export async function readEvents(db: Db, filter: FeedFilter): Promise<FeedEvent[]> {
  const rows = await select(db, filter);
  return rows.map(({ name, detail, ...event }) => ({ ...event, note: { name, ...JSON.parse(detail) } as Note }));
}

/** The task of each event, as it is now. Oldest first. */
export const tasksInFeed = prepared((db, { after, limit }: { after: number; limit?: number }) => {
  const query = db
    .selectFrom("events")
    .leftJoin("tasks", "tasks.key", "events.taskKey")
    .select(["events.seq", "taskKey", "taskId", "status", "waitingFor"])
    .where("events.seq", ">", after)
    .orderBy("events.seq");
  return limit === undefined ? query : query.limit(atMost(limit));
});

const selectLast = prepared((db) => db.selectFrom("events").select(({ fn }) => fn.max("seq").as("seq")));

export async function lastEventSeq(db: Db): Promise<number> {
  return (await selectLast(db, {}))[0]?.seq ?? 0;
}

export async function rewriteEvent(tx: Db, seq: number, { name: _name, ...detail }: Note): Promise<void> {
  await tx
    .updateTable("events")
    .set({ detail: JSON.stringify(detail) })
    .where("seq", "=", seq)
    .execute();
}

/** Deletes a page of the old events that belong to no task, such as a stranger's refusal. Gives false if there was none. */
export async function deleteLooseEvents(tx: Db, beforeMs: number): Promise<boolean> {
  const old = tx.selectFrom("events").select("seq").where("taskKey", "is", null).where("atMs", "<", beforeMs);
  const deletion = tx.deleteFrom("events").where("seq", "in", old.limit(DELETED_PAGE));
  return (await deletion.executeTakeFirstOrThrow()).numDeletedRows > 0;
}

export async function deleteEventsOf(tx: Db, taskKey: string): Promise<void> {
  await tx.deleteFrom("events").where("taskKey", "=", taskKey).execute();
}

const BY_ANYONE: Note["name"][] = [
  "message_refused",
  "message_unreadable",
  "approval_needed",
  "approval_approved",
  "approval_denied",
];

/** Deletes the old events that a stranger can cause, and that belong to no task's timeline. */
export async function deleteRefusals(tx: Db, beforeMs: number): Promise<void> {
  await tx
    .deleteFrom("events")
    .where("taskKey", "is", null)
    .where("name", "in", BY_ANYONE)
    .where("atMs", "<", beforeMs)
    .execute();
}
