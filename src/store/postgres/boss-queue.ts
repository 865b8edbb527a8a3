// One worker's handle on pg-boss.

import { randomUUID } from "node:crypto";
import type { JobWithMetadata, PgBoss } from "pg-boss";
import type { World } from "../../base/world.js";
import type { Deferred } from "../concurrent.js";
import { connectionOf } from "../connection.js";
import { JOB_KINDS, type Job, type JobKind, type JobQueue } from "../jobs.js";
import type { Db } from "../schema.js";
import type { Store } from "../store.js";
import { dbOver } from "./dialect.js";
import {
  ACTIVATE,
  affected,
  BOSS_SCHEMA,
  type Change,
  claimLock,
  type Data,
  rowOf,
  SELECT_RUNNING,
  TABLE,
  type Ticket,
  within,
} from "./job-changes.js";
import { beginWriting, waitForLocks } from "./locks.js";
import type { Server } from "./server.js";

/** Time alone makes a job due, and nothing announces that. */
const POLL_EVERY_MS = 500;

/** That jobs of a kind have changed in any way, or that one is now due and unclaimed. */
export type JobNews = JobKind | `${JobKind} due`;

/** What the queue needs of its store. */
export interface BossHost extends Pick<Store, "transaction"> {
  /** False just after an outage, when live workers have yet to renew the leases that they could not. */
  isRecovered(): Promise<boolean>;
  /** Notes what the transaction has done, so that workers look for jobs after its commit. */
  markChanged(tx: Db, news: JobNews): void;
  /** Rises whenever such a transaction has committed, in any instance. */
  changeCount(news: JobNews): number;
}

interface Parts {
  boss: PgBoss;
  server: Server;
  host: BossHost;
  changes: Deferred<Change>;
  supervise(nowMs: number): Promise<void>;
}

const IS_DUE = `state < 'active' and not blocked and start_after <= ${BOSS_SCHEMA}.job_now()`;

const SELECT_KINDS_DUE = `select kind from unnest($1::text[]) kind where exists (select from ${TABLE} where name = kind and ${IS_DUE})`;

/** Gives a row if fewer than $3 of the kind are running, none is waiting, and the subject has no job yet. */
const SELECT_FREE = `select 1 where (${SELECT_RUNNING}) < $3 and not exists (select from ${TABLE} where name = $1 and ${IS_DUE})
  and not exists (select from ${TABLE} where name = $1 and singleton_key = $2)`;

/** The rows stay, so that a put or a cancel that is waiting for one of them still finds it. */
const GIVE_BACK = `update ${TABLE} set started_on = null, heartbeat_on = null,
  state = case retry_count when 0 then 'created' else 'retry' end::${BOSS_SCHEMA}.job_state
  where name = $1 and id = any($2::uuid[])`;

const COUNT_OF_GROUP = `${SELECT_RUNNING} and id != $2 and group_id = $3`;
const REGROUP = `update ${TABLE} set group_id = $3 where name = $1 and id = $2 and state = 'active'`;

export function bossQueue({ boss, server, host, changes, supervise }: Parts, world: World): JobQueue {
  const tickets = new WeakMap<Job, Ticket>();
  /** The count of changes when a search last found nothing. A worker asks after every commit, which is too often to pass on. */
  const lastEmpty = new Map<string, number>();
  let clearedAtMs = world.nowMs();
  let claimsUnderWay = 0;

  /** `key` has whatever else decides what is found. It gives the function that notes a search in vain. */
  function worthSearching(news: JobNews, key: string = news): (() => void) | null {
    if (Math.abs(world.nowMs() - clearedAtMs) >= POLL_EVERY_MS) {
      lastEmpty.clear();
      clearedAtMs = world.nowMs();
    }
    const changeCount = host.changeCount(news);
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
      const searches = JOB_KINDS.map((kind) => ({ kind, inVain: worthSearching(`${kind} due`) })).filter(
        ({ inVain }) => inVain,
      );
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
        waitForLocks(session, [claimLock(kind)]);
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
        const idsOf = (some: Job[]): unknown[] => some.map((job) => tickets.get(job)?.id);
        if (unwanted.length > 0) session.send(GIVE_BACK, [kind, idsOf(unwanted)]);
        if (taken.length > 0) session.send(ACTIVATE, [kind, idsOf(taken)]);
        await session.commit();
        return taken;
      });
      if (jobs.length === 0) inVain();
      return jobs.sort((a, b) => a.dueAtMs - b.dueAtMs);
    },
    async claimWithin(tx, { kind, subject }, most, outcome) {
      const change = changes.pending(tx).findLast((each) => each.kind === kind && each.subject === subject);
      if (!change || !("put" in change)) return null;
      // The count leaves out the claims that are on their way to a commit. Those of other instances show only there.
      const others = claimsUnderWay++;
      void outcome.then(() => claimsUnderWay--);
      const [row] = await connectionOf(tx).rowsOf(SELECT_FREE, [kind, subject, most - others]);
      if (!row) return null;
      const { put } = change;
      const ticket = { id: randomUUID(), retryCount: 0 };
      await changes.add(tx, { kind, subject, put, claim: { id: ticket.id, most } });
      const job = { kind, subject, group: put.group.id.slice(1), dueAtMs: put.data.dueAtMs, attempts: 1 };
      tickets.set(job, ticket);
      return job;
    },
    regroup: (job, group, most) =>
      server.use(async (session) => {
        const values = [job.kind, tickets.get(job)?.id, `:${group}`];
        const begun = beginWriting(session, "shared");
        waitForLocks(session, [claimLock(job.kind)]);
        await begun;
        const hasRoom = Number((await session.query(COUNT_OF_GROUP, values)).rows[0]?.count) < most;
        if (hasRoom) session.send(REGROUP, values);
        await session.commit();
        return hasRoom;
      }),
    /** It takes no lock, so that a busy node does not lose its leases. */
    async renew(job) {
      const ticket = tickets.get(job);
      return ticket !== undefined && affected(await boss.touch(job.kind, ticket));
    },
    finish: (job, againAtMs) => host.transaction(async (tx) => changes.add(tx, release(job, againAtMs)), "concurrent"),
  };
}
