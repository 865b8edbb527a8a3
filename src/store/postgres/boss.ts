// The job queue on PostgreSQL: pg-boss, with one queue for each kind of job and the subject as its singleton key.

import { sql } from "kysely";
import { fromKysely, type JobWithMetadata, PgBoss } from "pg-boss";
import { HOUR_MS, SECOND_MS } from "../../base/time.js";
import type { World } from "../../base/world.js";
import { JOB_KINDS, type Job, type JobKind, type JobQueue, type Jobs, type NewJob } from "../jobs.js";
import type { Db } from "../schema.js";
import type { Server } from "./server.js";

export const BOSS_SCHEMA = "errandry_jobs";
const YEAR_SECONDS = 365 * 24 * 3600;
/** Time alone makes a job due, and nothing announces that. */
const POLL_EVERY_MS = 500;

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

interface Data {
  dueAtMs: number;
  /** The claims that ended before this row was written. */
  attempts: number;
}

/** What the queue needs of its store. */
export interface BossHost {
  /** A transaction that takes the writers' lock, and sends no NOTIFY. */
  transactionWithoutNotify<T>(work: (tx: Db) => Promise<T>): Promise<T>;
  transaction<T>(work: (tx: Db) => Promise<T>): Promise<T>;
  /** False just after an outage, when live workers have yet to renew the leases that they could not. */
  isRecovered(): Promise<boolean>;
  /** Notes that the open transaction has changed jobs of this kind, so that workers poll for them after its commit. */
  markChanged(kind: JobKind): void;
  /** Rises whenever such a transaction has committed, in any instance. */
  changeCount(kind: JobKind): number;
}

/** pg-boss takes no empty group. It goes by the server's clock, which must not hold back a job that is due by ours. */
function optionsOf(tx: Db, { subject, group, dueAtMs }: NewJob, nowMs: number) {
  const startAfter = new Date(dueAtMs <= nowMs ? nowMs - HOUR_MS : dueAtMs);
  return { db: fromKysely(tx), singletonKey: subject, group: { id: `:${group}` }, startAfter };
}

function bossQueue(boss: PgBoss, host: BossHost, world: World): JobQueue {
  const tickets = new WeakMap<Job, { id: string; retryCount: number }>();
  /** By kind: when a fetch last found nothing. A worker asks after every commit, which is too often to pass on. */
  const lastEmpty = new Map<JobKind, { changeCount: number; atMs: number; room: string }>();
  let supervisedAtMs = Number.NEGATIVE_INFINITY;

  /** The queue's policy drops the new row if the job has been put again meanwhile. */
  async function release(tx: Db, job: Job, again: Data | null): Promise<void> {
    const ticket = tickets.get(job);
    const wasOurs = ticket && affected(await boss.deleteJob(job.kind, ticket, { db: fromKysely(tx) }));
    if (wasOurs && again) await boss.send(job.kind, again, optionsOf(tx, { ...job, ...again }, world.nowMs()));
  }

  function jobOf(kind: JobKind, { id, retryCount, singletonKey, groupId, data }: JobWithMetadata<Data>): Job {
    const attempts = data.attempts + retryCount + 1;
    const job = { kind, subject: singletonKey ?? "", group: groupId?.slice(1) ?? "", dueAtMs: data.dueAtMs, attempts };
    tickets.set(job, { id, retryCount });
    return job;
  }

  return {
    // `claim` itself skips a kind whose jobs have not changed.
    kindsDue: async () => JOB_KINDS,
    async claim(kind, { most, mostOfGroup, groups, running = [], skipping = [] }) {
      const nowMs = world.nowMs();
      if (running.length >= most) return [];
      const excluded = new Set([...running.map(({ subject }) => subject), ...skipping]);
      const room = JSON.stringify([most, mostOfGroup, groups, [...excluded]]);
      const poll = { changeCount: host.changeCount(kind), atMs: nowMs, room };
      const last = lastEmpty.get(kind);
      const isUnchanged = last?.changeCount === poll.changeCount && last.room === poll.room;
      if (isUnchanged && Math.abs(nowMs - last.atMs) < POLL_EVERY_MS) return [];
      // This returns a dead worker's jobs to their queues. Doing it here lets a single round find them too.
      if (Math.abs(nowMs - supervisedAtMs) >= SECOND_MS) {
        supervisedAtMs = nowMs;
        if (await host.isRecovered()) await boss.supervise();
      }
      // Under the writers' lock, the count of a group's running jobs is exact.
      const jobs = await host.transactionWithoutNotify(async (tx) => {
        const options = { groupConcurrency: mostOfGroup, db: fromKysely(tx), includeMetadata: true } as const;
        const [taken, unwanted]: [Job[], Job[]] = [[], []];
        // pg-boss fills a batch before we can filter it. Unwanted jobs stay claimed while we fetch those behind them.
        for (let passedOver = -1; passedOver < unwanted.length && running.length + taken.length < most; ) {
          passedOver = unwanted.length;
          const batchSize = most - running.length - taken.length;
          for (const row of await boss.fetch<Data>(kind, { ...options, batchSize })) {
            const job = jobOf(kind, row);
            const isWanted = !excluded.has(job.subject) && (groups?.includes(job.group) ?? true);
            (isWanted && job.dueAtMs <= world.nowMs() ? taken : unwanted).push(job);
          }
        }
        for (const job of unwanted) await release(tx, job, { dueAtMs: job.dueAtMs, attempts: job.attempts - 1 });
        return taken;
      });
      if (jobs.length === 0) lastEmpty.set(kind, poll);
      return jobs.sort((a, b) => a.dueAtMs - b.dueAtMs);
    },
    /** It takes no lock, so that a busy node does not lose its leases. */
    async renew(job) {
      const ticket = tickets.get(job);
      return ticket !== undefined && affected(await boss.touch(job.kind, ticket));
    },
    finish(job, againAtMs) {
      return host.transaction(async (tx) => {
        await release(tx, job, againAtMs === undefined ? null : { dueAtMs: againAtMs, attempts: job.attempts });
        host.markChanged(job.kind);
      });
    },
  };
}

/** pg-boss counts the rows that a command changed, and leaves that out of its types. */
function affected(response: object): boolean {
  return "affected" in response && Number(response.affected) > 0;
}

export async function startBoss(server: Server, host: BossHost): Promise<{ jobs: Jobs; stop(): Promise<void> }> {
  const executeSql = (text: string, values?: unknown[]) =>
    server.use(async ({ query }) => ({ rows: [await query(text, values)].flat().flatMap(({ rows }) => rows) }));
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
      await host.transactionWithoutNotify((tx) => index.execute(tx));
      for (const kind of missing) await boss.createQueue(kind, QUEUE);
    }
  } catch (error) {
    await stop();
    throw error;
  }
  const find = (db: Db, kind: JobKind, key: string) => boss.findJobs(kind, { key, db: fromKysely(db) });
  const jobs: Jobs = {
    async put(tx, job, nowMs) {
      const data: Data = { dueAtMs: job.dueAtMs, attempts: 0 };
      await boss.upsert(job.kind, data, { ...optionsOf(tx, job, nowMs), match: "all" });
      host.markChanged(job.kind);
    },
    async cancel(tx, { kind, subject }) {
      const ids = (await find(tx, kind, subject)).map(({ id }) => id);
      if (ids.length === 0) return;
      await boss.deleteJob(kind, ids, { db: fromKysely(tx) });
      host.markChanged(kind);
    },
    has: async (db, { kind, subject }) => (await find(db, kind, subject)).length > 0,
    async backlog(db, nowMs) {
      const query = sql<{ kind: string; count: number; oldestMs: number }>`
        select name as kind, count(*), min((data->>'dueAtMs')::bigint) as "oldestMs" from ${sql.id(BOSS_SCHEMA, "job")}
         where state < 'active' and start_after <= ${new Date(nowMs)} group by name`;
      return (await query.execute(db)).rows;
    },
    queue: (world) => bossQueue(boss, host, world),
  };
  return { jobs, stop };
}
