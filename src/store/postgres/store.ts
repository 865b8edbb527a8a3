// The store on PostgreSQL, which any number of instances share.
//
// An exclusive transaction has the node to itself, as every transaction has on SQLite, so it needs no further lock.
// Concurrent ones run beside each other, in groups.

import { randomUUID } from "node:crypto";
import { Queue } from "../../base/async.js";
import { codeOf, fail } from "../../base/error.js";
import type { Cache } from "../connection.js";
import type { Jobs } from "../jobs.js";
import { RENEW_EVERY_MS } from "../leases.js";
import { MIGRATIONS, type Migration, migrate, missingSteps } from "../migrations.js";
import type { Db } from "../schema.js";
import { type CallCount, type ChangeListener, Scans, type Store } from "../store.js";
import { startBoss } from "./boss.js";
import type { BossHost, JobNews } from "./boss-queue.js";
import { CREATE_REVISION, SharedCache, startRevision } from "./cache.js";
import { coalesced } from "./coalesce.js";
import { connect } from "./connect.js";
import { CREATE_RATES, callCounter, serialCounter } from "./counts.js";
import { dbOver } from "./dialect.js";
import { GroupCommit, type GroupHost } from "./group-commit.js";
import { BOSS_SCHEMA } from "./job-changes.js";
import { CHANNEL, Listener } from "./listener.js";
import { beginWriting } from "./locks.js";
import { readFrom } from "./reader.js";
import { SCHEMA, type Server } from "./server.js";
import type { Session } from "./session.js";

const PREPARING = `hashtext('${SCHEMA} preparing')`;
const RECOVERY_MS = 3 * RENEW_EVERY_MS;

class PostgresStore implements Store, BossHost, GroupHost {
  jobs!: Jobs;
  readonly drawSerial: GroupHost["drawSerial"];
  readonly #server: Server;
  readonly #listener: Listener;
  readonly #countCall: ReturnType<typeof callCounter>;
  readonly #scans = new Scans();
  readonly #listeners = new Set<ChangeListener>();
  /** By piece of news. The key null counts for every one. */
  readonly #changeCounts = new Map<string | null, number>();
  /** What each open transaction has done to jobs. */
  readonly #news = new WeakMap<Db, Set<JobNews>>();
  /** Exclusive writers queue here, where waiting for the lock takes no connection from the readers. */
  readonly #writers = new Queue({ yields: false });
  readonly #cache = new SharedCache();
  readonly #groups: GroupCommit;
  /** It marks our own notifications, which come back to us. */
  readonly #id = randomUUID();
  #isFailing = false;
  #stopBoss: (() => Promise<void>) | null = null;

  constructor(server: Server) {
    this.#server = server;
    this.#groups = new GroupCommit(server, this.#cache, this);
    this.#listener = new Listener(server, (payload) => {
      const [sender, ...news] = payload?.split(",") ?? [null, null];
      if (sender !== this.#id) this.#announce(news, false);
    });
    this.#countCall = callCounter(server);
    this.drawSerial = serialCounter(server);
  }

  /** Instances that start together take turns, since "if not exists" is no guard against another's open transaction. */
  prepare(steps: readonly Migration[]): Promise<void> {
    return this.#server.use(async ({ query }) => {
      await query(`select pg_advisory_lock(${PREPARING})`);
      await this.#prepare(steps).finally(() => query(`select pg_advisory_unlock(${PREPARING})`));
    });
  }

  async #prepare(steps: readonly Migration[]): Promise<void> {
    if ((await this.read((db) => missingSteps(db, steps))).length > 0) {
      await this.exclusively(async (tx, { query }) => {
        await query(`create schema if not exists ${SCHEMA}`);
        await query(CREATE_RATES);
        await query(CREATE_REVISION);
        await migrate(tx, steps);
      });
    }
    const { jobs, stop } = await startBoss(this.#server, this);
    [this.jobs, this.#stopBoss] = [jobs, stop];
  }

  async transaction<T>(work: (tx: Db) => Promise<T>, mode?: "exclusive" | "concurrent"): Promise<T> {
    try {
      return await (mode === "concurrent" ? this.#groups.write(work) : this.exclusively((tx) => work(tx)));
    } catch (error) {
      if (codeOf(error) === "store_failed") this.#isFailing = true;
      throw error;
    }
  }

  exclusively<T>(work: (tx: Db, session: Session) => Promise<T>): Promise<T> {
    const transact = async (session: Session): Promise<T> => {
      await beginWriting(session, "exclusive");
      const tx = dbOver(session, { drawSerial: this.drawSerial });
      const value = await work(tx, session);
      startRevision(session);
      await this.commit(session, tx);
      return value;
    };
    return this.#writers.run(() => this.#server.use(transact));
  }

  async commit(session: Session, tx: Db): Promise<void> {
    const news = [...(this.#news.get(tx) ?? [])];
    session.send("select pg_notify($1, $2)", [CHANNEL, [this.#id, ...news].join()]);
    await session.commit();
    this.#isFailing = false;
    this.#announce(news, true);
  }

  read<T>(work: (db: Db) => Promise<T>): Promise<T> {
    return readFrom(this.#server, { shared: this.#cache, current: () => this.#currentCache(null) }, work);
  }

  readonly #currentCache = coalesced<null, Cache>(async (asked) => {
    const cache = await this.#server.use((session) => this.#cache.at(session));
    return asked.map(() => cache);
  });

  scan<T>(work: (db: Db) => Promise<T>): Promise<T> {
    return this.#scans.run(() => this.read(work));
  }

  async isRecovered(): Promise<boolean> {
    if (performance.now() - this.#server.failedAt < RECOVERY_MS) return false;
    // A process that started after the outage knows of it only from the server.
    const sinceStart = `${BOSS_SCHEMA}.job_now() - pg_postmaster_start_time()`;
    const { rows } = await this.#server.use(({ query }) =>
      query(`select ${sinceStart} not between interval '0' and interval '${RECOVERY_MS} ms' as "isRecovered"`),
    );
    return rows[0]?.isRecovered === true;
  }

  markChanged(tx: Db, news: JobNews): void {
    this.#news.set(tx, (this.#news.get(tx) ?? new Set<JobNews>()).add(news));
  }

  changeCount(news: JobNews): number {
    return (this.#changeCounts.get(news) ?? 0) + (this.#changeCounts.get(null) ?? 0);
  }

  onChange(listener: ChangeListener): () => void {
    this.#listener.start();
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  countCall(key: string, points: number = 1): Promise<CallCount> {
    return this.#countCall(key, points);
  }

  isFailing(): boolean {
    return this.#isFailing;
  }

  async copyTo(): Promise<void> {
    fail("backup_is_postgres");
  }

  /** The server's files are its own: no statement that an ordinary role may run clears its log or its dead rows. */
  async wipe(): Promise<boolean> {
    return true;
  }

  async close(): Promise<void> {
    await this.#scans.ended();
    await this.#groups.ended();
    await this.#writers.run(async () => {});
    await Promise.all([this.#stopBoss?.(), this.#listener.stop()]);
    await this.#server.pool.end();
  }

  #announce(news: (string | null)[], isOwn: boolean): void {
    for (const each of news) this.#changeCounts.set(each, (this.#changeCounts.get(each) ?? 0) + 1);
    for (const listener of this.#listeners) listener(isOwn);
  }
}

/** Connects, and brings the database to the current format. */
export async function openPostgres(url: string, steps: readonly Migration[] = MIGRATIONS): Promise<Store> {
  const store = new PostgresStore(await connect(url));
  try {
    await store.prepare(steps);
    return store;
  } catch (error) {
    await store.close();
    throw error;
  }
}
