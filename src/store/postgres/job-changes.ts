// Changes to pg-boss's jobs, made for a whole group of transactions at once.

import type { PgBoss } from "pg-boss";
import { HOUR_MS } from "../../base/time.js";
import { connectionOf } from "../connection.js";
import type { JobKind, JobName, NewJob } from "../jobs.js";
import type { Db } from "../schema.js";
import { WAIT_FOR_LOCK } from "./locks.js";

export const BOSS_SCHEMA = "errandry_jobs";
export const TABLE = `${BOSS_SCHEMA}.job_common`;

export interface Data {
  dueAtMs: number;
  /** The claims that ended before this row was written. */
  attempts: number;
}

/** One claim of a job. */
export interface Ticket {
  id: string;
  retryCount: number;
}

/**
 * A job that is put, one that is cancelled, or one that a worker gives up, perhaps for another try. With `claim`, it is
 * put as running, if no more than `most` of its kind then are.
 */
export type Change = JobName &
  ({ put: Row; claim?: { id: string; most: number } } | { isCancelled: true } | { ticket: Ticket; again: Row | null });

/** pg-boss takes no empty group. It goes by the server's clock, which must not hold back a job that is due by ours. */
export function rowOf({ subject, group, dueAtMs }: NewJob, attempts: number, nowMs: number) {
  const isDue = dueAtMs <= nowMs;
  const startAfter = new Date(isDue ? nowMs - HOUR_MS : dueAtMs);
  return {
    data: { dueAtMs, attempts } satisfies Data,
    singletonKey: subject,
    group: { id: `:${group}` },
    startAfter,
    isDue,
  };
}

type Row = ReturnType<typeof rowOf>;

/** pg-boss's time is that of the transaction's start. After a long wait for a lock, a lease from then would have run out. */
export const ACTIVATE = `update ${TABLE} set state = 'active', started_on = ${BOSS_SCHEMA}.job_now(),
  heartbeat_on = ${BOSS_SCHEMA}.job_now() + (clock_timestamp() - now()) where name = $1 and id = any($2::uuid[])`;

export const SELECT_RUNNING = `select count(*) from ${TABLE} where name = $1 and state = 'active'`;

/** Under this lock, the count of a kind's running jobs is exact. */
export function claimLock(kind: JobKind): string {
  return `claim ${kind}`;
}

/** Has pg-boss work inside a transaction of ours. */
export function within(tx: Db) {
  const { rowsOf } = connectionOf(tx);
  return { db: { executeSql: async (text: string, values: unknown[] = []) => ({ rows: await rowsOf(text, values) }) } };
}

/** As `within`, for an insert whose jobs are claimed in the same round trip. pg-boss can fetch no job by its id. */
function claiming(tx: Db, kind: JobKind, claims: { id: string; most: number }[]): ReturnType<typeof within> {
  const { rowsOf } = connectionOf(tx);
  const executeSql = async (text: string, values: unknown[] = []): Promise<{ rows: unknown[] }> => {
    const [rows, , running] = await Promise.all([
      rowsOf(text, values),
      rowsOf(ACTIVATE, [kind, claims.map(({ id }) => id)]),
      rowsOf(SELECT_RUNNING, [kind]),
    ]);
    const [{ count }] = running as [{ count: number }];
    if (claims.some(({ most }) => count > most)) throw new Error("other workers have taken the last places");
    return { rows };
  };
  return { db: { executeSql } };
}

/**
 * Makes all the changes to jobs of one kind, for each of which pg-boss would take two statements. Gives true if a job
 * may now be due and unclaimed.
 */
export async function applyChanges(boss: PgBoss, tx: Db, kind: JobKind, changes: Change[]): Promise<boolean> {
  const [puts, cancelled] = [new Map<string, Row & { id?: string }>(), new Set<string>()];
  const [ended, postponed]: [Ticket[], { ticket: Ticket; again: Row }[]] = [[], []];
  for (const change of changes) {
    if ("put" in change) puts.set(change.subject, { ...change.put, id: change.claim?.id });
    else if ("isCancelled" in change) {
      puts.delete(change.subject);
      cancelled.add(change.subject);
    } else if (change.again) postponed.push({ ticket: change.ticket, again: change.again });
    else ended.push(change.ticket);
  }
  const claims = changes.flatMap((change) => ("put" in change && change.claim) || []);
  const replace = `delete from ${TABLE} where name = $1 and singleton_key = any($2) and (state < 'active' or singleton_key = any($3))`;
  // The queue's policy drops the new row if the job has been put again meanwhile.
  const postpone = async ({ ticket, again }: (typeof postponed)[number]): Promise<void> => {
    if (affected(await boss.deleteJob(kind, ticket, within(tx)))) await boss.insert(kind, [again], within(tx));
  };
  const writes = [
    // First, since whoever has this lock may be waiting for a row that we are about to delete.
    claims.length > 0 && connectionOf(tx).send?.(WAIT_FOR_LOCK, [claimLock(kind)]),
    puts.size + cancelled.size > 0 &&
      connectionOf(tx).send?.(replace, [kind, [...puts.keys(), ...cancelled], [...cancelled]]),
    puts.size > 0 && boss.insert(kind, [...puts.values()], claims.length > 0 ? claiming(tx, kind, claims) : within(tx)),
    ended.length > 0 && boss.deleteJob(kind, ended, within(tx)),
    ...postponed.map(postpone),
  ];
  await Promise.all(writes);
  return postponed.length > 0 || [...puts.values()].some(({ id, isDue }) => isDue && !id);
}

/** pg-boss counts the rows that a command changed, and leaves that out of its types. */
export function affected(response: object): boolean {
  return "affected" in response && Number(response.affected) > 0;
}
