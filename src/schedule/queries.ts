// Schedules. Only exclusive transactions write them, so they need no lock.

import { fail } from "../base/error.js";
import { normalized } from "../base/text.js";
import type { Db, Tables } from "../store/schema.js";
import { countRows } from "../store/store.js";
import type { Status } from "../task/types.js";
import type { Entry, Schedule, Started, Work } from "./types.js";

const COLUMNS = ["name", "customerId", "record"] as const;
type Row = Pick<Tables["schedules"], (typeof COLUMNS)[number]>;

const scheduleOf = ({ record, ...columns }: Row): Schedule => ({ ...columns, ...JSON.parse(record) });
const rowOf = ({ name, customerId, ...record }: Schedule): Row => ({
  name,
  customerId,
  record: JSON.stringify(record),
});

/** What a schedule's files are stored under. No task or run has such a key. */
export function scheduleFilesKey(name: string): string {
  return `schedule ${name}`;
}

/** By name. They are sorted here, since the two databases would not agree on an order. */
export async function listSchedules(db: Db, filter: { name?: string; customerId?: string } = {}): Promise<Schedule[]> {
  const rows = await db
    .selectFrom("schedules")
    .select(COLUMNS)
    .where((row) => row.and(filter))
    .execute();
  return rows.map(scheduleOf).sort((a, b) => (a.name < b.name ? -1 : 1));
}

export async function findSchedule(db: Db, name: string): Promise<Schedule | null> {
  return (await listSchedules(db, { name: normalized(name) }))[0] ?? null;
}

export async function getSchedule(db: Db, name: string): Promise<Schedule> {
  return (await findSchedule(db, name)) ?? fail("schedule_unknown", { name });
}

export function countSchedules(db: Db): Promise<number> {
  return countRows(db.selectFrom("schedules"));
}

export async function getWork(db: Db, name: string): Promise<Work> {
  const { work } = await db.selectFrom("schedules").select("work").where("name", "=", name).executeTakeFirstOrThrow();
  return JSON.parse(work);
}

export async function addSchedule(tx: Db, schedule: Schedule, work: Work): Promise<void> {
  await tx
    .insertInto("schedules")
    .values({ ...rowOf(schedule), work: JSON.stringify(work) })
    .execute();
}

export async function saveSchedule(tx: Db, schedule: Schedule): Promise<void> {
  const { name, ...changes } = rowOf(schedule);
  await tx.updateTable("schedules").set(changes).where("name", "=", name).execute();
}

export async function deleteSchedule(tx: Db, name: string): Promise<void> {
  await tx.deleteFrom("schedules").where("name", "=", name).execute();
}

export function startedIn(history: Entry[]): Started[] {
  return history.flatMap((entry) => (entry.outcome === "started" ? entry.started : []));
}

/** How each is doing now, by its id. A run's statuses are among a task's. */
export async function statusesOf(db: Db, all: Started[]): Promise<Map<string, Status>> {
  const keys = all.flatMap(({ taskKey }) => taskKey ?? []);
  const runIds = all.flatMap(({ id, taskKey }) => (taskKey === null ? id : []));
  const ofTasks = db.selectFrom("tasks").select(["taskId as id", "status"]).where("key", "in", keys);
  const ofRuns = db.selectFrom("runs").select(["id", "status"]).where("id", "in", runIds);
  const rows = [
    ...(keys.length > 0 ? await ofTasks.execute() : []),
    ...(runIds.length > 0 ? await ofRuns.execute() : []),
  ];
  return new Map(rows.map(({ id, status }) => [id, status as Status]));
}
