// The job queue on PostgreSQL: pg-boss, with one queue for each kind of job and the subject as its singleton key.

import { sql } from "kysely";
import { type JobWithMetadata, PgBoss } from "pg-boss";
import { HOUR_MS, SECOND_MS } from "../../base/time.js";
import type { World } from "../../base/world.js";
import { atCommit, type Deferred } from "../concurrent.js";
import { connectionOf } from "../connection.js";
import { JOB_KINDS, type Job, type JobKind, type JobName, type JobQueue, type Jobs, type NewJob } from "../jobs.js";
import type { Db } from "../schema.js";
import type { Store } from "../store.js";
import { dbOver } from "./dialect.js";
import { beginWriting, waitForLocks } from "./locks.js";
import type { Server } from "./server.js";

export const BOSS_SCHEMA = "errandry_jobs";
const TABLE = `${BOSS_SCHEMA}.job_common`;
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

/** One claim of a job. */
interface Ticket {
  id: string;
  retryCount: number;
}

/** A job that is put, one that is cancelled, or one that a worker gives up, perhaps for another try. */
type Change = JobName & ({ put: Row } | { isCancelled: true } | { ticket: Ticket; again: Row | null });

/** What the queue needs of its store. */
export interface BossHost extends Pick<Store, "transaction"> {
  /** False just after an outage, when live workers have yet to renew the leases that they could not. */
  isRecovered(): Promise<boolean>;
  /** Notes that the transaction has changed jobs of this kind, so that workers look for them after its commit. */
  markChanged(tx: Db, kind: JobKind): void;
  /** Rises whenever such a transaction has committed, in any instance. */
  changeCount(kind: JobKind): number;
}

/** pg-boss takes no empty group. It goes by the server's clock, which must not hold back a job that is due by ours. */
function rowOf({ subject, group, dueAtMs }: NewJob, attempts: number, nowMs: number) {
  const startAfter = new Date(dueAtMs <= nowMs ? nowMs - HOUR_MS : dueAtMs);
  return { data: { dueAtMs, attempts } satisfies Data, singletonKey: subject, group: { id: `:${group}` }, startAfter };
}

type Row = ReturnType<typeof rowOf>;

/** Has pg-boss work inside a transaction of ours. */
function within(tx: Db) {
  const { rowsOf } = connectionOf(tx);
  return { db: { executeSql: async (text: string, values: unknown[] = []) => ({ rows: await rowsOf(text, values) }) } };
}

/** Makes all the changes to jobs of one kind. pg-boss would take two statements for each. */
async function applyChanges(boss: PgBoss, tx: Db, kind: JobKind, changes: Change[]): Promise<void> {
  const [puts, cancelled] = [new Map<string, Row>(), new Set<string>()];
  const [ended, postponed]: [Ticket[], { ticket: Ticket; again: Row }[]] = [[], []];
  for (const change of changes) {
    if ("put" in change) puts.set(change.subject, change.put);
    else if ("isCancelled" in change) {
      puts.delete(change.subject);
      cancelled.add(change.subject);
    } else if (change.again) postponed.push({ ticket: change.ticket, again: change.again });
    else ended.push(change.ticket);
  }
  const replace = `delete from ${TABLE} where name = $1 and singleton_key = any($2) and (state < 'active' or singleton_key = any($3))`;
  // The queue's policy drops the new row if the job has been put again meanwhile.
  const postpone = async ({ ticket, again }: (typeof postponed)[number]): Promise<void> => {
    if (affected(await boss.deleteJob(kind, ticket, within(tx)))) await boss.insert(kind, [again], within(tx));
  };
  const writes = [
    puts.size + cancelled.size > 0 &&
      connectionOf(tx).send?.(replace, [kind, [...puts.keys(), ...cancelled], [...cancelled]]),
    puts.size > 0 && boss.insert(kind, [...puts.values()], within(tx)),
    ended.length > 0 && boss.deleteJob(kind, ended, within(tx)),
    ...postponed.map(postpone),
  ];
  await Promise.all(writes);
}

interface Parts {
  boss: PgBoss;
  server: Server;
  host: BossHost;
  changes: Deferred<Change>;
  supervise(nowMs: number): Promise<void>;
}

const SELECT_KINDS_DUE = `select kind from unnest($1::text[]) kind where exists (select from ${TABLE}
  where name = kind and state < 'active' and not blocked and start_after <= ${BOSS_SCHEMA}.job_now())`;

/** The rows stay, so that a put or a cancel that is waiting for one of them still finds it. */
const GIVE_BACK = `update ${TABLE} set started_on = null, heartbeat_on = null,
  state = case retry_count when 0 then 'created' else 'retry' end::${BOSS_SCHEMA}.job_state
  where name = $1 and id = any($2::uuid[])`;

function bossQueue({ boss, server, host, changes, supervise }: Parts, world: World): JobQueue {
  const tickets = new WeakMap<Job, Ticket>();
  /** The count of changes when a search last found nothing. A worker asks after every commit, which is too often to pass on. */
  const lastEmpty = new Map<string, number>();
  let clearedAtMs = world.nowMs();

  /** `key` is the kind, with whatever else decides what is found. It gives the function that notes a search in vain. */
  function worthSearching(kind: JobKind, key: string = kind): (() => void) | null {
    if (Math.abs(world.nowMs() - clearedAtMs) >= POLL_EVERY_MS) {
      lastEmpty.clear();
      clearedAtMs = world.nowMs();
    }
    const changeCount = host.changeCount(kind);
    return lastEmpty.get(key) === changeCount ? null : () => void lastEmpty.set(key, changeCount);
  }

  function jobOf(kind: JobKind, { id, retryCount, singletonKey, groupId, data }: JobWithMetadata<Data>): Job {
    const attempts = data.attempts + retryCount + 1;
    const job = { kind, subject: singletonKey ?? "", group: groupId?.slice(1) ?? "", dueAtMs: data.dueAtMs, attempts };
    tickets.set(job, { id, retryCount });
    return job;
  }

  function release(job: Job, dueAtMs: number | undefined): Change {
    const again = dueAtMs === undefined ? null : rowOf({ ...job, dueAtMs }, job.attempts, world.nowMs());
    return { kind: job.kind, subject: job.subject, ticket: tickets.get(job) as Ticket, again };
  }

  return {
    async kindsDue() {
      await supervise(world.nowMs());
      const searches = JOB_KINDS.map((kind) => ({ kind, inVain: worthSearching(kind) })).filter(({ inVain }) => inVain);
      if (searches.length === 0) return [];
      const { rows } = await server.use(({ query }) => query(SELECT_KINDS_DUE, [searches.map(({ kind }) => kind)]));
      const due: JobKind[] = rows.map(({ kind }) => kind as JobKind);
      for (const { kind, inVain } of searches) if (!due.includes(kind)) inVain?.();
      return due;
    },
    async claim(kind, { most, mostOfGroup, groups, running = [], skipping = [] }) {
      if (running.length >= most) return [];
      await supervise(world.nowMs());
      const excluded = new Set([...running.map(({ subject }) => subject), ...skipping]);
      const inVain = worthSearching(kind, JSON.stringify([kind, most, mostOfGroup, groups, [...excluded]]));
      if (!inVain) return [];
      const jobs = await server.use(async (session) => {
        const begun = beginWriting(session, "shared");
        // Under this lock, the count of a group's running jobs is exact.
        waitForLocks(session, [`claim ${kind}`]);
        await begun;
        const options = { ...within(dbOver(session)), groupConcurrency: mostOfGroup, includeMetadata: true } as const;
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
        if (unwanted.length > 0) session.send(GIVE_BACK, [kind, unwanted.map((job) => tickets.get(job)?.id)]);
        await session.commit();
        return taken;
      });
      if (jobs.length === 0) inVain();
      return jobs.sort((a, b) => a.dueAtMs - b.dueAtMs);
    },
    /** It takes no lock, so that a busy node does not lose its leases. */
    async renew(job) {
      const ticket = tickets.get(job);
      return ticket !== undefined && affected(await boss.touch(job.kind, ticket));
    },
    finish: (job, againAtMs) => host.transaction(async (tx) => changes.add(tx, release(job, againAtMs)), "concurrent"),
  };
}

/** pg-boss counts the rows that a command changed, and leaves that out of its types. */
function affected(response: object): boolean {
  return "affected" in response && Number(response.affected) > 0;
}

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
    for (const kind of kinds) host.markChanged(tx, kind);
    const ofKind = (kind: JobKind): Change[] => all.filter((change) => change.kind === kind);
    await Promise.all(kinds.map((kind) => applyChanges(boss, tx, kind, ofKind(kind))));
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
