// Reading many tasks at once: a page of a list, a peer's latest outcomes, and counts over time.

import { sql } from "kysely";
import type { Db, Tables } from "../store/schema.js";
import { bucketOf, countRows } from "../store/store.js";
import { fromRow, OWN_COLUMNS } from "./queries.js";
import { folded } from "./search/entries.js";
import type { Role, Status, Task } from "./types.js";

const MAX_WORDS = 10;

export interface Browsing {
  role?: Role;
  peerId?: string;
  customerId?: string;
  statuses?: readonly Status[];
  waitingFor?: "input";
  /** Each of its words must be somewhere in the task's caption. */
  search?: string;
  before?: number;
}

/** Newest first, and without their results. */
export async function browseTasks(
  db: Db,
  { role, search = "", statuses, before, ...equal }: Browsing,
  limit: number,
): Promise<(Task & { seq: number })[]> {
  const words = folded(search).split(/\s+/).filter(Boolean).slice(0, MAX_WORDS);
  // The order decides which table is walked. Captions are small, but no index of theirs knows a status.
  const order = !statuses && (role !== undefined || words.length > 0) ? "taskSeq" : "seq";
  let query = db
    .selectFrom("tasks")
    .innerJoin("captions", "taskSeq", "seq")
    .select(["seq", ...OWN_COLUMNS, "progress", "terms"])
    .where((row) => row.and({ ...equal, ...(statuses ? { role } : { side: role }) }));
  if (statuses) query = query.where("status", "in", statuses);
  if (before !== undefined) query = query.where(order, "<", before);
  for (const word of words)
    query = query.where(sql<boolean>`words like ${`%${word.replace(/[!%_]/g, "!$&")}%`} escape '!'`);
  const rows = await query.orderBy(order, "desc").limit(limit).execute();
  return rows.map((row) => ({ ...fromRow({ ...row, result: null }), seq: row.seq }));
}

/** A cursor into the order of change. */
export type Mark = [changedAtMs: number, seq: number];

export interface Asked {
  peerId: string;
  threadId?: string;
  statuses?: readonly Status[];
  isAsking?: boolean;
  sinceMs?: number;
}

/** The tasks that a peer has sent us, the latest to change first, and how many there are on all pages. */
export async function browseAsked(
  db: Db,
  { statuses, isAsking, sinceMs, ...equal }: Asked,
  limit: number,
  after: Mark | null,
): Promise<{ page: { task: Task; mark: Mark }[]; total: number }> {
  let query = db.selectFrom("tasks").where((row) => row.and({ ...equal, role: "provider" }));
  if (statuses) query = query.where("status", "in", statuses);
  if (isAsking !== undefined) query = query.where("waitingFor", isAsking ? "=" : "is", isAsking ? "input" : null);
  if (sinceMs !== undefined) query = query.where("changedAtMs", ">=", sinceMs);
  const total = await countRows(query);
  if (after) query = query.where((row) => row(row.refTuple("changedAtMs", "seq"), "<", row.tuple(...after)));
  const rows = await query.selectAll().orderBy("changedAtMs", "desc").orderBy("seq", "desc").limit(limit).execute();
  return { page: rows.map((row) => ({ task: fromRow(row), mark: [row.changedAtMs, row.seq] })), total };
}

/** How a task stands, in brief. */
export type TaskEnding = Pick<Tables["tasks"], "key" | "peerId" | "role" | "status" | "tookMs" | "changedAtMs">;

/** Of one peer's tasks, or of all. Newest first. */
export function latestOutcomes(db: Db, peerId: string | null, limit: number): Promise<TaskEnding[]> {
  const query = db.selectFrom("tasks").select(["key", "peerId", "role", "status", "tookMs", "changedAtMs"]);
  return (peerId === null ? query : query.where("peerId", "=", peerId)).orderBy("seq", "desc").limit(limit).execute();
}

/** By when they were made, and how they stand now. */
export async function countOverTime(
  db: Db,
  sinceMs: number,
  stepMs: number,
): Promise<{ bucket: number; role: string; status: string; count: number }[]> {
  const rows = await db
    .selectFrom("tasks")
    .select(({ fn }) => [bucketOf("madeAtMs", sinceMs, stepMs), "role", "status", fn.countAll().as("count")])
    .where("madeAtMs", ">=", sinceMs)
    .groupBy(["bucket", "role", "status"])
    .execute();
  return rows.map((row) => ({ ...row, count: Number(row.count) }));
}
