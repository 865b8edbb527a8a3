// The store on PostgreSQL, which any number of instances share.
//
// Writers take turns under one advisory lock, as they do on SQLite. So a rule reads and then writes without further
// locks, and the feed's sequence is the order of its commits.

import assert from "node:assert";
import { RateLimiterPostgres } from "rate-limiter-flexible";
import { Queue } from "../../base/async.js";
import { codeOf, fail } from "../../base/error.js";
import type { JobKind, Jobs } from "../jobs.js";
import { RENEW_EVERY_MS } from "../leases.js";
import { MIGRATIONS, type Migration, migrate, missingSteps } from "../migrations.js";
import type { Db } from "../schema.js";
import { type CallCount, RATE_WINDOW, Scans, type Store } from "../store.js";
import { BOSS_SCHEMA, type BossHost, startBoss } from "./boss.js";
import { connect } from "./connect.js";
import { CHANNEL, Listener } from "./listener.js";
import { SCHEMA, type Server, type Session } from "./server.js";

/** A server may be set to acknowledge a commit before it is on the disk. A stricter setting is left as it is. */
const BEGIN_WRITING = `begin isolation level read committed; select pg_advisory_xact_lock(hashtext('${SCHEMA}')),
  case current_setting('synchronous_commit') when 'off' then set_config('synchronous_commit', 'on', true) end`;

const PREPARING = `hashtext('${SCHEMA} preparing')`;
const RECOVERY_MS = 3 * RENEW_EVERY_MS;
const RATES = "rates";

class PostgresStore implements Store, BossHost {
  jobs!: Jobs;
  readonly #server: Server;
  readonly #listener: Listener;
  readonly #rates: RateLimiterPostgres;
  readonly #scans = new Scans();
  readonly #listeners = new Set<() => void>();
  /** By kind of job. The key null counts for every kind. */
  readonly #changeCounts = new Map<string | null, number>();
  /** The kinds of job that the open transaction has changed. This process has one open at a time. */
  readonly #changedKinds = new Set<JobKind>();
  readonly #writers = new Queue({ yields: false });
  #isFailing = false;
  #stopBoss: (() => Promise<void>) | null = null;

  constructor(server: Server) {
    this.#server = server;
    this.#listener = new Listener(server, (payload) => this.#announce(payload?.split(",") ?? [null]));
    this.#rates = new RateLimiterPostgres({
      ...RATE_WINDOW,
      storeClient: server.pool,
      storeType: "pool",
      tableName: RATES,
      tableCreated: true,
    });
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
      await this.transactionWithoutNotify(async (tx, query) => {
        await query(`create schema if not exists ${SCHEMA}`);
        // The rate limiter's own table. Counts need not outlast a crash of the server.
        await query(
          `create unlogged table if not exists ${RATES} (key text primary key, points integer not null default 0, expire bigint)`,
        );
        await migrate(tx, steps);
      });
    }
    const { jobs, stop } = await startBoss(this.#server, this);
    [this.jobs, this.#stopBoss] = [jobs, stop];
  }

  async transaction<T>(work: (tx: Db) => Promise<T>): Promise<T> {
    let kinds: JobKind[] = [];
    const value = await this.transactionWithoutNotify(async (tx, query) => {
      this.#changedKinds.clear();
      const value = await work(tx);
      kinds = [...this.#changedKinds];
      await query(`notify ${CHANNEL}, '${kinds.join()}'`);
      return value;
    });
    this.#announce(kinds);
    return value;
  }

  read<T>(work: (db: Db) => Promise<T>): Promise<T> {
    return this.#server.use(async ({ query, db }) => {
      await query("begin isolation level repeatable read read only");
      const value = await work(db);
      await query("commit");
      return value;
    });
  }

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
    return rows[0].isRecovered;
  }

  markChanged(kind: JobKind): void {
    this.#changedKinds.add(kind);
  }

  changeCount(kind: JobKind): number {
    return (this.#changeCounts.get(kind) ?? 0) + (this.#changeCounts.get(null) ?? 0);
  }

  onChange(listener: () => void): () => void {
    this.#listener.start();
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  countCall(key: string, points: number = 1): Promise<CallCount> {
    return this.#rates.penalty(key, points).catch(this.#server.translate);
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
    await this.#writers.run(async () => {});
    await Promise.all([this.#stopBoss?.(), this.#listener.stop()]);
    await this.#server.pool.end();
  }

  /** Writers queue here, where waiting for the lock takes no connection from the readers. */
  transactionWithoutNotify<T>(work: (tx: Db, query: Session["query"]) => Promise<T>): Promise<T> {
    const commit = async ({ query, db }: Session): Promise<T> => {
      await query(BEGIN_WRITING);
      const value = await work(db, query);
      // After an error that someone caught, COMMIT succeeds and rolls back.
      assert.equal((await query("commit")).command, "COMMIT");
      this.#isFailing = false;
      return value;
    };
    return this.#writers
      .run(() => this.#server.use(commit))
      .catch((error: unknown) => {
        if (codeOf(error) === "store_failed") this.#isFailing = true;
        throw error;
      });
  }

  #announce(kinds: (string | null)[]): void {
    for (const kind of kinds) this.#changeCounts.set(kind, (this.#changeCounts.get(kind) ?? 0) + 1);
    for (const listener of this.#listeners) listener();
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
