import type { Selectable } from "kysely";
import type { Db, Tables } from "../store/schema.js";
import { countRows, prefixRange } from "../store/store.js";
import { customerOf, PRIORITIES } from "./task.js";
import type { Role, Status, Task } from "./types.js";

export interface TaskFilter {
  key?: string;
  taskId?: string;
  idPrefix?: string;
  role?: Role;
  peerId?: string;
  customerId?: string;
  slot?: NonNullable<Task["slot"]>;
  statuses?: readonly Status[];
  waitingFor?: Task["waitingFor"];
}

const PAGE = 200;

function fromRow(row: Selectable<Tables["tasks"]>): Task {
  const { seq: _seq, customerId: _customer, urgency: _urgency, terms, progress, result, ...columns } = row;
  return { ...columns, ...JSON.parse(terms), ...JSON.parse(progress), result: result && JSON.parse(result) } as Task;
}

/** Stores a new task, or what has changed since `before`. The brief and the result are large, and written once. */
export async function saveTask(tx: Db, task: Task, before: Task | null): Promise<void> {
  const { key, taskId, role, peerId, status, waitingFor, slot, result, ...rest } = task;
  const { attempt, retries, alarms, startedAtMs, error, metadata, bill, updatedAtMs, ...terms } = rest;
  const changing = {
    status,
    waitingFor,
    slot,
    progress: JSON.stringify({ attempt, retries, alarms, startedAtMs, error, metadata, bill, updatedAtMs }),
    ...(result && result !== before?.result && { result: JSON.stringify(result) }),
  };
  if (before) {
    await tx.updateTable("tasks").set(changing).where("key", "=", key).execute();
    return;
  }
  const searchable = { customerId: customerOf(task), urgency: PRIORITIES.indexOf(task.priority) };
  await tx
    .insertInto("tasks")
    .values({ key, taskId, role, peerId, ...searchable, terms: JSON.stringify(terms), ...changing })
    .execute();
}

export async function getTask(db: Db, key: string): Promise<Task> {
  return fromRow(await db.selectFrom("tasks").selectAll().where("key", "=", key).executeTakeFirstOrThrow());
}

function matching(db: Db, { idPrefix, statuses, waitingFor, ...equal }: TaskFilter) {
  let query = db.selectFrom("tasks").where((row) => row.and(equal));
  if (idPrefix !== undefined) query = query.where((row) => row.between("taskId", ...prefixRange(idPrefix)));
  if (statuses) query = query.where("status", "in", statuses);
  if (waitingFor !== undefined) query = query.where("waitingFor", waitingFor === null ? "is" : "=", waitingFor);
  return query;
}

export async function listTasks(
  db: Db,
  filter: TaskFilter,
  limit: number,
  order: "asc" | "desc" = "desc",
): Promise<Task[]> {
  const rows = await matching(db, filter).selectAll().orderBy("seq", order).limit(limit).execute();
  return rows.map(fromRow);
}

export async function findTask(db: Db, filter: TaskFilter): Promise<Task | null> {
  return (await listTasks(db, filter, 1, "asc"))[0] ?? null;
}

/** Every matching task, oldest first, a page at a time. */
export async function* eachTask(db: Db, filter: TaskFilter = {}): AsyncGenerator<Task> {
  for (let after = 0; ; ) {
    const rows = await matching(db, filter).selectAll().where("seq", ">", after).orderBy("seq").limit(PAGE).execute();
    if (rows.length === 0) return;
    for (const row of rows) {
      after = row.seq;
      yield fromRow(row);
    }
  }
}

export function countTasks(db: Db, filter: TaskFilter): Promise<number> {
  return countRows(matching(db, filter));
}

/** The peer's queued task that goes next: the most urgent, and of those the oldest. */
export async function nextInQueue(db: Db, peerId: string): Promise<Task | null> {
  const queue = matching(db, { peerId, slot: "wanted" }).selectAll().orderBy("urgency").orderBy("seq");
  const row = await queue.limit(1).executeTakeFirst();
  return row ? fromRow(row) : null;
}
