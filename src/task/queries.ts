import assert from "node:assert";
import { type Selectable, sql, type Updateable } from "kysely";
import { fromFlags, toFlags } from "../peer/traits.js";
import { countLocks, isConcurrent, lock, lockNew, lockRun, requireExclusive } from "../store/concurrent.js";
import { atMost, counter, inserter, prepared } from "../store/prepared.js";
import type { Db, Tables } from "../store/schema.js";
import { seqOrder, startsWith, unindexed } from "../store/store.js";
import { MAX_SUBTASKS } from "./chain.js";
import { hasUntoldProgress } from "./progress.js";
import { eraseFromSearch, makeSearchable } from "./search/entries.js";
import { customerOf, isHiring, MAX_THREAD_LENGTH, OPEN_STATUSES, PRIORITIES } from "./task.js";
import type { Role, Status, Task } from "./types.js";

export interface TaskFilter {
  key?: string;
  taskId?: string;
  parentKey?: string;
  followsKey?: string;
  idPrefix?: string;
  role?: Role;
  peerId?: string;
  customerId?: string;
  slot?: NonNullable<Task["slot"]>;
  statuses?: readonly Status[];
  waitingFor?: Task["waitingFor"];
}

const PAGE = 200;
/** A page ends with the task that takes it past this, since one task can be as large as a message. */
const PAGE_BYTES = 2_000_000;
const STALE_PAGE = 50;

/** The fields of a task that have columns of their own. */
export const OWN_COLUMNS = [
  "key",
  "taskId",
  "role",
  "peerId",
  "status",
  "waitingFor",
  "slot",
  "reservedTokens",
  "threadId",
] as const;
/** The other columns are only there to be searched and counted. */
const READ = [...OWN_COLUMNS, "terms", "progress", "result"] as const;

type TaskRow = Pick<Selectable<Tables["tasks"]>, (typeof READ)[number]>;

export function fromRow(row: TaskRow): Task {
  // One parse makes the object several times sooner than spreading three into it.
  const task = JSON.parse(`${row.terms.slice(0, -1)},${row.progress.slice(1, -1)},"result":${row.result}}`);
  for (const column of OWN_COLUMNS) task[column] = row[column];
  task.traits = fromFlags(task.traits);
  return task as Task;
}

function owedMicros({ role, isDormant, bill }: Task): number {
  const isOwed = role === "provider" && !isDormant && (bill?.status === "pending" || bill?.status === "disputed");
  return isOwed ? Math.round((bill.lines.totalAmount ?? 0) * 1e6) : 0;
}

/** The rest of a task is its terms, which are written once for each provider. */
const PROGRESS = [
  ...["attempt", "retries", "alarms", "startedAtMs", "error", "metadata", "bill", "updatedAtMs", "round", "redos"],
  ...["exchanges", "quote", "isCancelling", "isDormant", "deadlineMs", "spent", "remoteId", "isContested"],
  ...["isInDoubt", "report", "subtaskCount", "sentAtMs", "rating"],
] as const satisfies (keyof Task)[];

const NO_TERMS: ReadonlySet<string> = new Set([...OWN_COLUMNS, ...PROGRESS, "result"]);

function jsonOf<T>(task: T, fields: readonly (keyof T & string)[]): string {
  const part: Record<string, unknown> = {};
  for (const field of fields) part[field] = task[field];
  return JSON.stringify(part);
}

function termsOf(task: Task): string {
  const fields = Object.keys(task).filter((field) => !NO_TERMS.has(field)) as (keyof Task)[];
  return jsonOf({ ...task, traits: toFlags(task.traits) }, fields);
}

/** A column that is set has its indexes rewritten, so those that seldom change are left out unless they have. */
function changesOf(task: Task, before: Task | null) {
  const { status, waitingFor, slot, reservedTokens, threadId, result, updatedAtMs } = task;
  const [hasResultChanged, hasProgress] = [result !== before?.result, hasUntoldProgress(task)];
  return {
    status,
    waitingFor,
    reservedTokens,
    threadId: threadId === before?.threadId ? undefined : threadId,
    hasProgress: before && hasUntoldProgress(before) === hasProgress ? undefined : hasProgress ? 1 : null,
    isHiring: before && isHiring(before) === isHiring(task) ? undefined : isHiring(task) ? 1 : null,
    keptSinceMs: updatedAtMs,
    changedAtMs: updatedAtMs,
    progress: jsonOf(task, PROGRESS),
    slot: slot === before?.slot ? undefined : slot,
    owedMicros: before && owedMicros(before) === owedMicros(task) ? undefined : owedMicros(task),
    result: hasResultChanged ? result && JSON.stringify(result) : undefined,
    tookMs: hasResultChanged ? result && Math.max(Math.round(result.atMs - task.createdAtMs), 0) : undefined,
  };
}

const insert = inserter("tasks");
const update = prepared((tx, { key, ...changes }: Updateable<Tables["tasks"]> & { key: string }) =>
  tx.updateTable("tasks").set(changes).where("key", "=", key),
);

/** Stores a new task, or what has changed since `before`. The brief and the result are large, and written once. */
export async function saveTask(tx: Db, task: Task, before: Task | null): Promise<void> {
  const { key, taskId, role, peerId } = task;
  const moved = before && before.peerId !== peerId && { peerId, terms: termsOf(task) };
  if (before) return void (await update(tx, { ...changesOf(task, before), ...moved, key }));
  await lockNew(tx, `task ${key}`);
  await insert(tx, {
    ...changesOf(task, null),
    key,
    taskId,
    role,
    peerId,
    owedMicros: owedMicros(task),
    customerId: customerOf(task),
    parentKey: task.subtaskOf?.key ?? null,
    followsKey: task.follows?.key ?? null,
    urgency: PRIORITIES.indexOf(task.priority),
    madeAtMs: task.createdAtMs,
    terms: termsOf(task),
  });
  await makeSearchable(tx, task);
}

/** A page of the ended tasks that still have their bodies and have not changed since `beforeMs`, each with its `seq`. */
export async function listStale(
  db: Db,
  beforeMs: number,
  after: number,
  customerId?: string,
): Promise<{ seq: number; task: Task }[]> {
  const rows = await db
    .selectFrom("tasks")
    .selectAll()
    .where((row) => row.and({ customerId }))
    .where("keptSinceMs", "<", beforeMs)
    .where(
      "status",
      "not in",
      OPEN_STATUSES.map((status) => sql.lit(status)),
    )
    .where("seq", ">", after)
    .orderBy("seq")
    .limit(STALE_PAGE)
    .execute();
  return rows.map((row) => ({ seq: row.seq, task: fromRow(row) }));
}

/** Stores a task whose brief and result have been emptied, which `saveTask` would not write again. */
export async function saveEmptied(tx: Db, task: Task): Promise<void> {
  await update(tx, { ...changesOf(task, null), key: task.key, terms: termsOf(task), keptSinceMs: null });
}

export async function getTask(db: Db, key: string): Promise<Task> {
  return (await findTask(db, { key })) ?? assert.fail(`no task has the key ${key}`);
}

const selectState = prepared((db, { key }: { key: string }) =>
  db.selectFrom("tasks").select(["status", "waitingFor"]).where("key", "=", key),
);

/** For whoever looks often. */
export async function stateOf(db: Db, key: string): Promise<Pick<Task, "status" | "waitingFor">> {
  return ((await selectState(db, { key }))[0] as Task | undefined) ?? assert.fail(`no task has the key ${key}`);
}

function matching(db: Db, { idPrefix, statuses, waitingFor, peerId, ...equal }: TaskFilter) {
  let query = db.selectFrom("tasks").where((row) => row.and(equal));
  // One peer may have all the tasks, so an id is never looked for by the peer's index.
  if (peerId !== undefined)
    query = query.where(equal.taskId === undefined ? "peerId" : unindexed("peerId"), "=", peerId);
  if (idPrefix !== undefined) query = query.where(startsWith("taskId", idPrefix));
  if (statuses) query = query.where("status", "in", statuses);
  if (waitingFor !== undefined) query = query.where("waitingFor", waitingFor === null ? "is" : "=", waitingFor);
  return query;
}

const select = prepared(
  (db, { limit, isOldestFirst, ...filter }: TaskFilter & { limit: number; isOldestFirst: boolean }) =>
    matching(db, filter)
      .select(READ)
      .orderBy(
        seqOrder((filter.key ?? filter.taskId ?? filter.parentKey ?? filter.followsKey) !== undefined),
        isOldestFirst ? "asc" : "desc",
      )
      .limit(atMost(limit)),
);

/** A run's lock covers its tasks. */
function lockTask(db: Db, { key, step }: Pick<Task, "key" | "step">): Promise<void> | undefined {
  return step ? lockRun(db, step.runId) : lock(db, `task ${key}`);
}

/**
 * In a concurrent transaction, whoever reads a task has its lock, which also covers its messages, approvals, files,
 * secrets, transfers and jobs. An id is locked too, so that two cannot each find it free.
 */
async function readTasks(db: Db, { key, taskId }: TaskFilter, read: () => Promise<TaskRow[]>): Promise<Task[]> {
  if (!isConcurrent(db)) return (await read()).map(fromRow);
  let locking = key === undefined ? [taskId !== undefined && lock(db, `id ${taskId}`)] : [lockTask(db, { key })];
  for (;;) {
    const [rows] = await Promise.all([read(), ...locking]);
    const [tasks, count] = [rows.map(fromRow), countLocks(db)];
    locking = tasks.map((task) => lockTask(db, task));
    // What was read before its lock was taken may be stale.
    if (countLocks(db) === count) return Promise.all(locking).then(() => tasks);
  }
}

export function listTasks(db: Db, filter: TaskFilter, limit: number, order: "asc" | "desc" = "desc"): Promise<Task[]> {
  return readTasks(db, filter, () => select(db, { ...filter, limit, isOldestFirst: order === "asc" }));
}

export async function findTask(db: Db, filter: TaskFilter): Promise<Task | null> {
  return (await listTasks(db, filter, 1, "asc"))[0] ?? null;
}

/** Oldest first. */
export async function subtasksOf(db: Db, { key, subtaskCount }: Task): Promise<Task[]> {
  return subtaskCount ? listTasks(db, { parentKey: key }, MAX_SUBTASKS, "asc") : [];
}

const selectInThread = prepared((db, { peerId, threadId }: { peerId: string; threadId: string }) =>
  db
    .selectFrom("tasks")
    .select(["key", "taskId"])
    .where("threadId", "=", threadId)
    .where(unindexed("peerId"), "=", peerId)
    .where(unindexed("role"), "=", "provider")
    .orderBy("seq", "desc")
    .limit(atMost(MAX_THREAD_LENGTH)),
);

/** The latest tasks that a peer has sent us under one id for a conversation, newest first. */
export function askedInThread(db: Db, peerId: string, threadId: string): Promise<{ key: string; taskId: string }[]> {
  return selectInThread(db, { peerId, threadId });
}

const selectUntold = prepared((db, { peerId, limit }: { peerId: string; limit: number }) =>
  db
    .selectFrom("tasks")
    .select(READ)
    .where("hasProgress", "is not", null)
    .where(unindexed("peerId"), "=", peerId)
    .limit(atMost(limit)),
);

export function tasksWithUntoldProgress(db: Db, peerId: string, limit: number): Promise<Task[]> {
  return readTasks(db, {}, () => selectUntold(db, { peerId, limit }));
}

const SIZE_BYTES = sql<number>`octet_length(terms) + octet_length(progress) + coalesce(octet_length(result), 0)`;

/** Every matching task, oldest first, a page at a time. */
export async function* eachTask(db: Db, filter: TaskFilter = {}): AsyncGenerator<Task> {
  requireExclusive(db);
  for (let after = 0; ; ) {
    const rest = matching(db, filter).where("seq", ">", after).orderBy("seq");
    const sizes = await rest
      .select(["seq", SIZE_BYTES.as("bytes")])
      .limit(PAGE)
      .execute();
    if (sizes.length === 0) return;
    let pageBytes = 0;
    for (const { seq, bytes } of sizes) {
      after = seq;
      pageBytes += bytes;
      if (pageBytes > PAGE_BYTES) break;
    }
    for (const row of await rest.select(READ).where("seq", "<=", after).execute()) yield fromRow(row);
  }
}

export const countTasks = counter(matching);

const selectNext = prepared((db, { peerId }: { peerId: string }) =>
  matching(db, { peerId, slot: "wanted" }).select(READ).orderBy("urgency").orderBy("seq").limit(atMost(1)),
);

/** The peer's queued task that goes next: the most urgent, and of those the oldest. */
export async function nextInQueue(db: Db, peerId: string): Promise<Task | null> {
  return (await readTasks(db, {}, () => selectNext(db, { peerId })))[0] ?? null;
}

/** For a draft or an imported task that is about to be stored afresh. */
export async function deleteTask(tx: Db, key: string): Promise<void> {
  requireExclusive(tx);
  await eraseFromSearch(tx, key);
  await tx.deleteFrom("tasks").where("key", "=", key).execute();
}

const selectReserved = prepared((db, { exceptKey }: { exceptKey: string }) =>
  db
    .selectFrom("tasks")
    .where((row) => row.or([row("status", "=", "running"), row("isHiring", "=", sql.lit(1))]))
    .where("key", "!=", exceptKey)
    .select(({ fn }) => ["peerId", "isHiring", fn.sum("reservedTokens").as("tokens")])
    .groupBy(["peerId", "isHiring"]),
);

/** By peer: the tokens that work under way may still take, leaving out one task's. */
export async function reservations(
  db: Db,
  exceptKey: string,
): Promise<{ peerId: string; tokens: number; isHiring: boolean }[]> {
  const rows = await selectReserved(db, { exceptKey });
  return rows.map(({ peerId, tokens, isHiring }) => ({ peerId, tokens: Number(tokens), isHiring: isHiring !== null }));
}

const selectOwed = prepared((db, { peerId }: { peerId: string }) =>
  matching(db, { peerId })
    .where("owedMicros", ">", sql.lit(0))
    .select(({ fn }) => fn.sum("owedMicros").as("micros")),
);

/** What we have billed a peer and it has yet to pay. */
export async function owedBy(db: Db, peerId: string): Promise<number> {
  return Number((await selectOwed(db, { peerId }))[0]?.micros ?? 0);
}

/** The tasks with a peer that are under way, or whose bill it has yet to pay. */
export async function unpaidTaskIds(db: Db, peerId: string, limit: number): Promise<string[]> {
  const [open, owed] = [
    matching(db, { peerId, statuses: OPEN_STATUSES }),
    matching(db, { peerId }).where("owedMicros", ">", sql.lit(0)),
  ];
  // A peer has not been told of a task of ours that has yet to leave, and its id may be a secret until then.
  const told = open.where((row) => row("role", "=", "provider").or("status", "!=", "pending"));
  const rows = await told.select("taskId").union(owed.select("taskId")).limit(limit).execute();
  return rows.map(({ taskId }) => taskId);
}

/** Its retention starts again if it had ended, since something with words in it has been added. */
export const keepAgain = prepared((tx, { key, keptSinceMs }: { key: string; keptSinceMs: number }) =>
  tx.updateTable("tasks").set({ keptSinceMs }).where("key", "=", key).where("keptSinceMs", "is", null),
);

export async function tallyTasks(
  db: Db,
  filter: TaskFilter = {},
): Promise<{ role: string; status: string; count: number }[]> {
  const rows = await matching(db, filter)
    .select(({ fn }) => ["role", "status", fn.countAll().as("count")])
    .groupBy(["role", "status"])
    .execute();
  return rows.map((row) => ({ ...row, count: Number(row.count) }));
}

/** Its retention starts again, as when a late message has given it a body. */
export async function keepFrom(tx: Db, key: string, keptSinceMs: number): Promise<void> {
  await tx.updateTable("tasks").set({ keptSinceMs }).where("key", "=", key).execute();
}
