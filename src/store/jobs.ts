// The job queue. A job is put inside the transaction that calls for it, and worked afterwards under a lease.
// There is at most one job for each kind and subject, so putting it again only moves it.

import type { World } from "../base/world.js";
import { LEASE_MS } from "./leases.js";
import type { Db } from "./schema.js";
import type { Store } from "./store.js";

export type JobKind = "send" | "run" | "acknowledge" | "timer" | "expire" | "chain" | "prune";

export interface Job {
  kind: JobKind;
  subject: string;
  /** Jobs that one slow party could hold up share a group, and a group gets only some of a worker's slots. */
  group: string;
  dueAtMs: number;
  /** Rises with each `putJob`, so that a job put again while it runs is not lost when that run ends. */
  revision: number;
  /** How often it has been claimed since it was put. */
  attempts: number;
}

/** Which jobs a worker has room for. */
export interface Room {
  most: number;
  mostOfGroup?: number;
  /** The only groups to take. */
  groups?: readonly string[];
  /** The jobs that it is working on already. */
  running?: readonly Job[];
  /** Subjects to leave alone. */
  skipping?: readonly string[];
}

export async function putJob(
  tx: Db,
  kind: JobKind,
  subject: string,
  dueAtMs: number,
  group: string = "",
): Promise<void> {
  await tx
    .insertInto("jobs")
    .values({ kind, subject, group, dueAtMs, revision: 1, attempts: 0, holder: null, leasedUntilMs: 0 })
    .onConflict((conflict) =>
      conflict
        .columns(["kind", "subject"])
        .doUpdateSet((set) => ({ group, dueAtMs, attempts: 0, revision: set("jobs.revision", "+", 1) })),
    )
    .execute();
}

export async function cancelJob(tx: Db, kind: JobKind, subject: string): Promise<void> {
  await tx.deleteFrom("jobs").where("kind", "=", kind).where("subject", "=", subject).execute();
}

export async function hasJob(db: Db, kind: JobKind, subject: string): Promise<boolean> {
  const row = await db
    .selectFrom("jobs")
    .select("kind")
    .where("kind", "=", kind)
    .where("subject", "=", subject)
    .executeTakeFirst();
  return row !== undefined;
}

/** By kind: how many jobs are due and unclaimed, and since when the oldest is. */
export async function dueJobs(db: Db, nowMs: number): Promise<{ kind: string; count: number; oldestMs: number }[]> {
  const rows = await db
    .selectFrom("jobs")
    .select(({ fn }) => ["kind", fn.countAll().as("count"), fn.min("dueAtMs").as("oldestMs")])
    .where("dueAtMs", "<=", nowMs)
    .where("leasedUntilMs", "<=", nowMs)
    .groupBy("kind")
    .execute();
  return rows.map(({ kind, count, oldestMs }) => ({ kind, count: Number(count), oldestMs: Number(oldestMs) }));
}

/** One worker's hold on the queue. */
export class JobQueue {
  readonly #store: Store;
  readonly #world: World;
  readonly #holder: string;

  constructor(store: Store, world: World) {
    this.#store = store;
    this.#world = world;
    this.#holder = world.newId();
  }

  /** Leases the due jobs that there is room for, oldest first. */
  async claim(kind: JobKind, { most, mostOfGroup = most, groups, running = [], skipping = [] }: Room): Promise<Job[]> {
    const nowMs = this.#world.nowMs();
    const loads = new Map<string, number>();
    const admit = ({ group }: Pick<Job, "group">): boolean => {
      const load = loads.get(group) ?? 0;
      loads.set(group, load + 1);
      return load < mostOfGroup;
    };
    running.forEach(admit);
    const full = [...loads].flatMap(([group, load]) => (load >= mostOfGroup ? [group] : []));
    const excluded = [...running.map(({ subject }) => subject), ...skipping];
    const due = (db: Db) =>
      db
        .selectFrom("jobs")
        .select(["subject", "group"])
        .where("kind", "=", kind)
        .where("dueAtMs", "<=", nowMs)
        .where("leasedUntilMs", "<=", nowMs)
        .$if(excluded.length > 0, (query) => query.where("subject", "not in", excluded))
        .$if(full.length > 0, (query) => query.where("group", "not in", full))
        .$if(groups !== undefined, (query) => query.where("group", "in", groups ?? []))
        .orderBy("dueAtMs")
        .limit(most - running.length);
    // Look before taking the write lock: most of the time nothing is due.
    if (running.length >= most || !(await this.#store.read((db) => due(db).executeTakeFirst()))) return [];
    const rows = await this.#store.transaction(async (tx) => {
      const subjects = (await due(tx).execute()).filter(admit).map(({ subject }) => subject);
      if (subjects.length === 0) return [];
      return tx
        .updateTable("jobs")
        .set((set) => ({ holder: this.#holder, leasedUntilMs: nowMs + LEASE_MS, attempts: set("attempts", "+", 1) }))
        .where("kind", "=", kind)
        .where("subject", "in", subjects)
        .returning(["subject", "group", "dueAtMs", "revision", "attempts"])
        .execute();
    });
    return rows.map((row) => ({ ...row, kind })).sort((a, b) => a.dueAtMs - b.dueAtMs);
  }

  /** Extends the lease. False means that the job was cancelled, or has passed to another worker. */
  async renew(job: Job): Promise<boolean> {
    const leasedUntilMs = this.#world.nowMs() + LEASE_MS;
    const { numUpdatedRows } = await this.#store.transaction((tx) =>
      tx
        .updateTable("jobs")
        .set({ leasedUntilMs })
        .where((row) => row.and(this.#mine(job)))
        .executeTakeFirstOrThrow(),
    );
    return numUpdatedRows > 0;
  }

  /** Removes the job, or with `againAtMs` keeps it for another try. One that was put again meanwhile stays as put. */
  async finish(job: Job, againAtMs?: number): Promise<void> {
    const unchanged = { ...this.#mine(job), revision: job.revision };
    await this.#store.transaction(async (tx) => {
      if (againAtMs === undefined)
        await tx
          .deleteFrom("jobs")
          .where((row) => row.and(unchanged))
          .execute();
      else
        await tx
          .updateTable("jobs")
          .set({ dueAtMs: againAtMs })
          .where((row) => row.and(unchanged))
          .execute();
      await tx
        .updateTable("jobs")
        .set({ holder: null, leasedUntilMs: 0 })
        .where((row) => row.and(this.#mine(job)))
        .execute();
    });
  }

  #mine({ kind, subject }: Job): { kind: string; subject: string; holder: string } {
    return { kind, subject, holder: this.#holder };
  }
}
