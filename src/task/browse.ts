// Reading many tasks at once: a page of a list, a peer's latest outcomes, and counts over time.

import { type SelectQueryBuilder, sql } from "kysely";
import type { Span } from "../base/time.js";
import { atMost, prepared } from "../store/prepared.js";
import type { Db, Tables } from "../store/schema.js";
import { boundsOf, isDuring } from "../store/spans.js";
import { bucketOf, countRows, unindexed } from "../store/store.js";
import { type IdRange, isAmong, matchingIds, spellOut, type TextQuery } from "../store/text-index.js";
import { fromRow, OWN_COLUMNS } from "./queries.js";
import { MAX_PARTS } from "./search/entries.js";
import { FAILED_STATUSES, OPEN_STATUSES, STATUSES } from "./task.js";
import type { Role, Status, Task } from "./types.js";

const ROLES: Role[] = ["requester", "provider"];
/** A common word fills a page from this many of the newest tasks, and then its other matches are never read. */
const NEWEST = 1000;

export interface Browsing extends Span {
  role?: Role;
  peerId?: string;
  customerId?: string;
  statuses?: readonly Status[];
  /** `owner` is for those with an open approval, which an ended task may have about its bill. */
  waitingFor?: "input" | "owner";
  query?: TextQuery;
  before?: number;
}

type Filter = Omit<Browsing, "query" | "before">;
type Seqs = SelectQueryBuilder<Tables, "tasks", { seq: number }>;

function filtered(tasks: Seqs, { statuses, sinceMs, untilMs, waitingFor, ...equal }: Filter): Seqs {
  const query = tasks
    .where((row) => row.and(waitingFor === "input" ? { ...equal, waitingFor } : equal))
    .where(isDuring("tasks", { sinceMs, untilMs }))
    .$if(waitingFor === "owner", (all) =>
      all.where("key", "in", (row) =>
        row.selectFrom("approvals").select("taskKey").where("approvals.status", "=", "open"),
      ),
    );
  return statuses ? query.where("status", "in", statuses) : query;
}

function newest(db: Db, filter: Filter, { after, before }: IdRange, limit: number): Seqs {
  return filtered(db.selectFrom("tasks").select("seq"), filter)
    .where("seq", ">", after)
    .where("seq", "<", before)
    .orderBy("seq", "desc")
    .limit(limit);
}

/**
 * One index has the tasks of each status and role in order, so the newest of each such pair are merged. A peer or a
 * customer has an index of its own, which narrows more, unless only open tasks are wanted.
 */
function listed(db: Db, filter: Filter, range: IdRange, limit: number): Promise<{ seq: number }[]> {
  const { role, statuses, peerId, customerId, ...rest } = filter;
  const isOpen = statuses?.every((status) => OPEN_STATUSES.some((open) => open === status));
  const isByPairs = (peerId ?? customerId) === undefined ? (statuses ?? role) !== undefined : isOpen;
  if (!isByPairs) return newest(db, filter, range, limit).execute();
  const pairOf = (status: Status, each: Role): Seqs =>
    newest(db, { ...rest, role: each }, range, limit)
      // Asked for one status in order of `seq`, PostgreSQL may walk all tasks instead. No other index has this order.
      .where(isAmong(db, "status", [status]))
      .clearOrderBy()
      .orderBy("status", "desc")
      .orderBy("seq", "desc")
      .$if(peerId !== undefined, (query) => query.where(unindexed("peerId"), "=", peerId ?? ""))
      .$if(customerId !== undefined, (query) => query.where(unindexed("customerId"), "=", customerId ?? ""));
  const pairs = (statuses ?? STATUSES).flatMap((status) => (role ? [role] : ROLES).map((each) => pairOf(status, each)));
  const parts = pairs.map((pair) => sql`select seq from ${pair} as pair`);
  return sql<{ seq: number }>`${sql.join(parts, sql` union all `)}`.execute(db).then(({ rows }) => rows);
}

/** Among the tasks whose tokens are one row. A cross join makes SQLite start from the index, whatever the filter. */
async function found(
  db: Db,
  query: TextQuery,
  filter: Filter,
  range: IdRange,
  limit: number,
): Promise<{ seq: number }[]> {
  const spelled = await spellOut(db, query);
  const within = (part: IdRange, isNarrow: boolean): Promise<{ seq: number }[]> => {
    const hits = db.selectFrom(matchingIds(db, "words", spelled, part, isNarrow).as("hits")).crossJoin("tasks");
    const tasks = hits.select("seq").whereRef("seq", "=", "hits.id").orderBy("hits.id", "desc").limit(limit);
    return filtered(tasks as unknown as Seqs, filter).execute();
  };
  const [last] = await newest(db, {}, range, 1).execute();
  const edge = Math.max((last?.seq ?? 0) - NEWEST, range.after);
  const first = await within({ ...range, after: edge }, true);
  if (first.length === limit || edge === range.after) return first;
  return [...first, ...(await within({ ...range, before: edge + 1 }, false))];
}

/** Among the long tasks, where each clause may be met by another row. */
function foundInParts(
  db: Db,
  query: TextQuery,
  filter: Filter,
  range: IdRange,
  limit: number,
): Promise<{ seq: number }[]> {
  const parts = { after: range.after * MAX_PARTS, before: Math.min(range.before * MAX_PARTS, Number.MAX_SAFE_INTEGER) };
  const meeting = query.map(
    (clause) =>
      sql`select id / ${sql.lit(MAX_PARTS)} as id from ${matchingIds(db, "longWords", [clause], parts)} as part`,
  );
  const hits = sql<{ id: number }>`(${sql.join(meeting, sql` intersect `)})`;
  const tasks = db.selectFrom(hits.as("hits")).crossJoin("tasks").select("seq").whereRef("seq", "=", "hits.id");
  return filtered(tasks.where("hits.id", ">", range.after).distinct() as unknown as Seqs, filter)
    .orderBy("seq", "desc")
    .limit(limit)
    .execute();
}

/** `brief` leaves their results out. */
export async function readBySeq(db: Db, seqs: number[], form: "whole" | "brief"): Promise<Map<number, Task>> {
  const rows = await db
    .selectFrom("tasks")
    .select(["seq", ...OWN_COLUMNS, "progress", "terms"])
    .select(sql<string | null>`${sql.raw(form === "whole" ? "result" : "null")}`.as("result"))
    .where(isAmong(db, "seq", seqs))
    .execute();
  return new Map(rows.map((row) => [row.seq, fromRow(row)]));
}

/** Newest first. A `query` sees the tasks as they were last indexed. */
export async function browseTasks(
  db: Db,
  { query, before, ...filter }: Browsing,
  limit: number,
  form: "whole" | "brief",
): Promise<{ seq: number; task: Task }[]> {
  if (query?.length === 0) return [];
  const range = await boundsOf(db, "tasks", filter, { before });
  const rows = query
    ? [...(await found(db, query, filter, range, limit)), ...(await foundInParts(db, query, filter, range, limit))]
    : await listed(db, filter, range, limit);
  const seqs = [...new Set(rows.map(({ seq }) => seq))].sort((a, b) => b - a).slice(0, limit);
  return [...(await readBySeq(db, seqs, form))].map(([seq, task]) => ({ seq, task })).sort((a, b) => b.seq - a.seq);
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

const ENDING = ["key", "peerId", "role", "status", "tookMs", "changedAtMs"] as const;

/** Newest first. */
export function latestOutcomes(db: Db, peerId: string, limit: number): Promise<TaskEnding[]> {
  return db
    .selectFrom("tasks")
    .select(ENDING)
    .where("peerId", "=", peerId)
    .orderBy("seq", "desc")
    .limit(limit)
    .execute();
}

function delegatedAmong(db: Db, latest: number, statuses: readonly Status[]) {
  return db
    .selectFrom("tasks")
    .where("role", "=", "requester")
    .where("status", "in", statuses)
    .where("seq", ">", sql<number>`(select max(seq) from tasks) - ${latest}`);
}

/** The peers that have failed one of our tasks, among the node's `latest`. */
export const peersWithFailures = prepared((db, { latest }: { latest: number }) =>
  delegatedAmong(db, latest, FAILED_STATUSES).select("peerId").distinct(),
);

/** The last `limit` tasks that a peer has completed or failed, among the node's `latest`. Newest first. */
export const lastEndings = prepared(
  (db, { peerId, latest, limit }: { peerId: string; latest: number; limit: number }) =>
    delegatedAmong(db, latest, ["completed", ...FAILED_STATUSES])
      .select(ENDING)
      .where("peerId", "=", peerId)
      .orderBy("seq", "desc")
      .limit(atMost(limit)),
);

/** By when they were made, and how they stand now. */
export async function countOverTime(
  db: Db,
  sinceMs: number,
  stepMs: number,
): Promise<{ bucket: number; role: string; status: string; count: number }[]> {
  const { after } = await boundsOf(db, "tasks", { sinceMs }, {});
  const rows = await db
    .selectFrom("tasks")
    .select(({ fn }) => [bucketOf("madeAtMs", sinceMs, stepMs), "role", "status", fn.countAll().as("count")])
    // With every status and role named, their index is read from `after` on, and no task is.
    .where("status", "in", STATUSES)
    .where("role", "in", ROLES)
    .where("seq", ">", after)
    .where("madeAtMs", ">=", sinceMs)
    .groupBy(["bucket", "role", "status"])
    .execute();
  return rows.map((row) => ({ ...row, count: Number(row.count) }));
}
