// The job queue on PostgreSQL: pg-boss, with one queue for each kind of job and the subject as its singleton key.

import { sql } from "kysely";
import { PgBoss } from "pg-boss";
import { SECOND_MS } from "../../base/time.js";
import { atCommit } from "../concurrent.js";
import { connectionOf } from "../connection.js";
import { JOB_KINDS, type JobKind, type Jobs } from "../jobs.js";
import { type BossHost, bossQueue } from "./boss-queue.js";
import { applyChanges, BOSS_SCHEMA, type Change, rowOf, TABLE } from "./job-changes.js";
import type { Server } from "./server.js";

const YEAR_SECONDS = 365 * 24 * 3600;
/**
 * `stately` keeps one job waiting and one running for each subject, and starts the first only after the second.
 * The worker decides on retries itself, so pg-boss must never give a job up, or drop one that has waited long.
 */
const QUEUE = {
  policy: "stately",
  heartbeatSeconds: 10,
  // It takes a job back after this long, however often it was renewed. A run may last 7 days, and 14 is the most it allows.
  expireInSeconds: 14 * 24 * 3600,
  retryLimit: 1_000_000_000,
  retentionSeconds: 60 * YEAR_SECONDS,
} as const;

export async function startBoss(server: Server, host: BossHost): Promise<{ jobs: Jobs; stop(): Promise<void> }> {
  const executeSql = async (text: string, values?: unknown[]) => ({ rows: await server.execute(text, values) });
  const boss = new PgBoss({
    db: { executeSql },
    schema: BOSS_SCHEMA,
    supervise: false,
    schedule: false,
    registerInstance: false,
    reindex: false,
    monitorVacuum: false,
    monitorIntervalSeconds: 1,
    openTelemetry: { enabled: false },
  });
  // Its background upkeep tries again by itself, and our own next query meets the same failure.
  boss.on("error", () => {});
  await boss.start();
  const stop = (): Promise<void> => boss.stop({ graceful: false });
  try {
    const known = (await boss.getQueues([...JOB_KINDS])).map(({ name }) => name);
    const missing = JOB_KINDS.filter((kind) => !known.includes(kind));
    if (missing.length > 0) {
      // pg-boss finds a job by its key without an index, and we do that in nearly every transaction.
      const index = sql`create index if not exists job_by_subject on ${sql.id(BOSS_SCHEMA, "job_common")} (name, singleton_key)`;
      await host.transaction((tx) => index.execute(tx));
      for (const kind of missing) await boss.createQueue(kind, QUEUE);
    }
  } catch (error) {
    await stop();
    throw error;
  }
  const changes = atCommit<Change>(async (tx, all) => {
    const kinds = [...new Set(all.map(({ kind }) => kind))];
    const apply = async (kind: JobKind): Promise<void> => {
      host.markChanged(tx, kind);
      const ofKind = all.filter((change) => change.kind === kind);
      if (await applyChanges(boss, tx, kind, ofKind)) host.markChanged(tx, `${kind} due`);
    };
    await Promise.all(kinds.map(apply));
  });
  let supervisedAtMs = Number.NEGATIVE_INFINITY;
  /** This returns a dead worker's jobs to their queues. Doing it before a search lets a single round find them too. */
  const supervise = async (nowMs: number): Promise<void> => {
    if (Math.abs(nowMs - supervisedAtMs) < SECOND_MS) return;
    supervisedAtMs = nowMs;
    if (await host.isRecovered()) await boss.supervise();
  };
  const jobs: Jobs = {
    put: async (tx, job, nowMs) => changes.add(tx, { kind: job.kind, subject: job.subject, put: rowOf(job, 0, nowMs) }),
    cancel: async (tx, { kind, subject }) => changes.add(tx, { kind, subject, isCancelled: true }),
    async has(db, { kind, subject }) {
      const last = changes.pending(db).findLast((change) => change.kind === kind && change.subject === subject);
      if (last) return "put" in last;
      const query = `select 1 from ${TABLE} where name = $1 and singleton_key = $2`;
      return (await connectionOf(db).rowsOf(query, [kind, subject])).length > 0;
    },
    async backlog(db, nowMs) {
      const query = sql<{ kind: string; count: number; oldestMs: number }>`
        select name as kind, count(*), min((data->>'dueAtMs')::bigint) as "oldestMs" from ${sql.id(BOSS_SCHEMA, "job")}
         where state < 'active' and start_after <= ${new Date(nowMs)} group by name`;
      return (await query.execute(db)).rows;
    },
    queue: (world) => bossQueue({ boss, server, host, changes, supervise }, world),
  };
  return { jobs, stop };
}
