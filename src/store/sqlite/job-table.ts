// The job queue on SQLite: a table of leases.

import { sql } from "kysely";
import type { World } from "../../base/world.js";
import {
  type Capacity,
  JOB_KINDS,
  type Job,
  type JobKind,
  type JobName,
  type JobQueue,
  type Jobs,
  type NewJob,
} from "../jobs.js";
import { LEASE_MS } from "../leases.js";
import { atMost, prepared } from "../prepared.js";
import type { Db } from "../schema.js";
import type { Store } from "../store.js";

type Transactions = Pick<Store, "read" | "transaction">;

type LeasedJob = JobName & { holder: string; revision?: number };

/** A list of any length as one value, so that the query's text stays the same. */
const itemsOf = (json: string) => sql<string>`(select value from json_each(${json}))`;

// The plus keeps SQLite to the index of due times. By the other, it would read every timer.
const selectKindsDue = prepared((db, { nowMs }: { nowMs: number }) => {
  const query = sql<{ kind: JobKind }>`select value as kind from json_each(${JSON.stringify(JOB_KINDS)})
      where exists (select 1 from jobs where kind = value and "dueAtMs" <= ${nowMs} and +"leasedUntilMs" <= ${nowMs})`;
  return { compile: () => query.compile(db) };
});

const selectLeased = prepared((db, { kind, nowMs }: { kind: JobKind; nowMs: number }) =>
  db.selectFrom("jobs").select(["group", "subject"]).where("kind", "=", kind).where("leasedUntilMs", ">", nowMs),
);

const selectDue = prepared(
  (db, wanted: { kind: JobKind; nowMs: number; excluded: string; full: string; groups?: string; limit: number }) =>
    db
      .selectFrom("jobs")
      .select(["subject", "group"])
      .where("kind", "=", wanted.kind)
      .where("dueAtMs", "<=", wanted.nowMs)
      .where(sql`+"leasedUntilMs"`, "<=", wanted.nowMs)
      .where("subject", "not in", itemsOf(wanted.excluded))
      .where("group", "not in", itemsOf(wanted.full))
      .$if(wanted.groups !== undefined, (query) => query.where("group", "in", itemsOf(wanted.groups ?? "")))
      .orderBy("dueAtMs")
      .limit(atMost(wanted.limit)),
);

const lease = prepared(
  (tx, { kind, subjects, ...terms }: { kind: JobKind; subjects: string; holder: string; leasedUntilMs: number }) =>
    tx
      .updateTable("jobs")
      .set((set) => ({ ...terms, attempts: set("attempts", "+", 1) }))
      .where("kind", "=", kind)
      .where("subject", "in", itemsOf(subjects))
      .returning(["subject", "group", "dueAtMs", "revision", "attempts"]),
);

const leaseIfFirst = prepared(
  (tx, { kind, subject, nowMs, most, ...terms }: LeasedJob & { nowMs: number; most: number; leasedUntilMs: number }) =>
    tx
      .updateTable("jobs")
      .set({ ...terms, attempts: 1 })
      .where((row) => row.and({ kind, subject }))
      .where(sql`+"leasedUntilMs"`, "<=", nowMs)
      .where(sql<boolean>`(select count(*) from jobs where kind = ${kind} and "leasedUntilMs" > ${nowMs}) < ${most}`)
      .where(sql<boolean>`not exists (select 1 from jobs where kind = ${kind} and "leasedUntilMs" <= ${nowMs}
        and +"dueAtMs" <= ${nowMs} and subject != ${subject})`)
      .returning(["group", "dueAtMs", "revision", "attempts"]),
);

const postpone = prepared((tx, { dueAtMs, ...job }: LeasedJob & { dueAtMs: number }) =>
  tx
    .updateTable("jobs")
    .set({ dueAtMs })
    .where((row) => row.and(job)),
);

const release = prepared((tx, job: LeasedJob) =>
  tx
    .updateTable("jobs")
    .set({ holder: null, leasedUntilMs: 0 })
    .where((row) => row.and(job)),
);

const remove = prepared((tx, job: JobName | LeasedJob) => tx.deleteFrom("jobs").where((row) => row.and(job)));

const select = prepared((db, job: JobName) =>
  db
    .selectFrom("jobs")
    .select("kind")
    .where((row) => row.and(job)),
);

const upsert = prepared((tx, job: NewJob) =>
  tx
    .insertInto("jobs")
    .values({ ...job, revision: 1, attempts: 0, holder: null, leasedUntilMs: 0 })
    .onConflict((conflict) =>
      conflict.columns(["kind", "subject"]).doUpdateSet((set) => ({
        group: job.group,
        dueAtMs: job.dueAtMs,
        attempts: 0,
        revision: set("jobs.revision", "+", 1),
      })),
    ),
);

function tableQueue(store: Transactions, world: World): JobQueue {
  const holder = world.newId();
  const mine = ({ kind, subject }: Job): LeasedJob => ({ kind, subject, holder });
  /** It rises with each `put`, so that a job put again while it runs is not lost when that run ends. */
  const revisions = new WeakMap<Job, number>();
  return {
    async kindsDue() {
      const nowMs = world.nowMs();
      return (await store.read((db) => selectKindsDue(db, { nowMs }))).map(({ kind }) => kind);
    },
    async claim(kind, room) {
      const nowMs = world.nowMs();
      // Look before taking the write lock: most of the time nothing is due.
      if ((await store.read((db) => claimable(db, kind, room, nowMs))).length === 0) return [];
      const rows = await store.transaction(async (tx) => {
        const subjects = await claimable(tx, kind, room, nowMs);
        if (subjects.length === 0) return [];
        // The wait for the write lock may have been long.
        const leasedUntilMs = world.nowMs() + LEASE_MS;
        return lease(tx, { kind, subjects: JSON.stringify(subjects), holder, leasedUntilMs });
      });
      return rows
        .sort((a, b) => a.dueAtMs - b.dueAtMs)
        .map(({ revision, ...row }) => {
          const job = { ...row, kind };
          revisions.set(job, revision);
          return job;
        });
    },
    async claimWithin(tx, name, most) {
      const nowMs = world.nowMs();
      const [row] = await leaseIfFirst(tx, { ...name, holder, nowMs, most, leasedUntilMs: nowMs + LEASE_MS });
      if (!row) return null;
      const { revision, ...fields } = row;
      const job = { ...name, ...fields };
      revisions.set(job, revision);
      return job;
    },
    async regroup(job, group, most) {
      const hasRoom = async (db: Db): Promise<boolean> =>
        (await selectLeased(db, { kind: job.kind, nowMs: world.nowMs() })).filter(
          (each) => each.group === group && each.subject !== job.subject,
        ).length < most;
      if (!(await store.read(hasRoom))) return false;
      return store.transaction(async (tx) => {
        if (!(await hasRoom(tx))) return false;
        await tx
          .updateTable("jobs")
          .set({ group })
          .where((row) => row.and(mine(job)))
          .execute();
        return true;
      });
    },
    async renew(job) {
      const { numUpdatedRows } = await store.transaction((tx) =>
        tx
          .updateTable("jobs")
          .set({ leasedUntilMs: world.nowMs() + LEASE_MS })
          .where((row) => row.and(mine(job)))
          .executeTakeFirstOrThrow(),
      );
      return numUpdatedRows > 0;
    },
    async finish(job, againAtMs) {
      const unchanged = { ...mine(job), revision: revisions.get(job) ?? 0 };
      await store.transaction(async (tx) => {
        await (againAtMs === undefined ? remove(tx, unchanged) : postpone(tx, { ...unchanged, dueAtMs: againAtMs }));
        await release(tx, mine(job));
      });
    },
  };
}

async function claimable(db: Db, kind: JobKind, room: Capacity, nowMs: number): Promise<string[]> {
  const { most, mostOfGroup = Number.POSITIVE_INFINITY, groups, running = [], skipping = [] } = room;
  if (running.length >= most) return [];
  const loads = new Map<string, number>();
  const admit = ({ group }: Pick<Job, "group">): boolean => {
    const load = loads.get(group) ?? 0;
    loads.set(group, load + 1);
    return load < mostOfGroup;
  };
  (await selectLeased(db, { kind, nowMs })).forEach(admit);
  const full = [...loads].flatMap(([group, load]) => (load >= mostOfGroup ? [group] : []));
  const excluded = [...running.map(({ subject }) => subject), ...skipping];
  const due = await selectDue(db, {
    kind,
    nowMs,
    limit: most - running.length,
    excluded: JSON.stringify(excluded),
    full: JSON.stringify(full),
    groups: groups && JSON.stringify(groups),
  });
  return due.filter(admit).map(({ subject }) => subject);
}

export function jobTable(store: Transactions): Jobs {
  return {
    put: async (tx, job) => void (await upsert(tx, job)),
    cancel: async (tx, { kind, subject }) => void (await remove(tx, { kind, subject })),
    has: async (db, { kind, subject }) => (await select(db, { kind, subject })).length > 0,
    async backlog(db, nowMs) {
      const rows = await db
        .selectFrom("jobs")
        .select(({ fn }) => ["kind", fn.countAll().as("count"), fn.min("dueAtMs").as("oldestMs")])
        .where("dueAtMs", "<=", nowMs)
        .where("leasedUntilMs", "<=", nowMs)
        .groupBy("kind")
        .execute();
      return rows.map((row) => ({ ...row, count: Number(row.count) }));
    },
    queue: (world) => tableQueue(store, world),
  };
}
