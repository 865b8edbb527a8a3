// The store on one SQLite file, which the CLI and `serve` share.

import { closeSync, openSync } from "node:fs";
import { dirname } from "node:path";
import Sqlite from "better-sqlite3";
import { Kysely, SqliteDialect, sql } from "kysely";
import type { RateLimiterMemory } from "rate-limiter-flexible";
import { codeOf, messageOf, NodeError, problem } from "../../base/error.js";
import { clearCache, MOVED, withConnection } from "../connection.js";
import type { Jobs } from "../jobs.js";
import { MIGRATIONS, type Migration, migrate, missingSteps } from "../migrations.js";
import type { Db, Tables } from "../schema.js";
import { type CallCount, type ChangeListener, RATE_WINDOW, Scans, type Store } from "../store.js";
import { BUSY_TIMEOUT_MS, GroupCommit } from "./group-commit.js";
import { jobTable } from "./job-table.js";

const CHANGE_POLL_MS = 40;
const CHECKPOINT_PAGES = 12_000;
const MAX_CACHED_STATEMENTS = 500;
/** Writers wait while the file is rewritten, which at this size takes a second or two. */
const MAX_REWRITTEN_BYTES = 128 * 1024 * 1024;
/** Writers also wait while a checkpoint waits for readers. */
const WIPE_TIMEOUT_MS = 500;

const SETTINGS = [
  // With less than FULL, a power cut can undo a commit. macOS needs fullfsync to reach the disk at all.
  "synchronous = FULL",
  "fullfsync = ON",
  // Or what retention has dropped would stay readable in free pages.
  "secure_delete = ON",
];

/** A failure of the file becomes an error with a remedy. Anything else, such as a broken constraint, is our bug. */
function translate(error: unknown, path: string): unknown {
  if (messageOf(error) === MOVED) return new NodeError(problem("node_moved", { home: dirname(path) }));
  const failure = /^(SQLITE_(BUSY|FULL|IOERR|CANTOPEN|READONLY|CORRUPT|NOTADB|PERM)|EACCES|EROFS|ENOSPC)/;
  if (!failure.test(codeOf(error))) return error;
  return new NodeError(problem("store_failed", { path, detail: messageOf(error) }), { cause: error });
}

function connect(path: string): Sqlite.Database {
  // SQLite would make the file readable by all, and gives its journal the same mode.
  try {
    if (path !== ":memory:") closeSync(openSync(path, "wx", 0o600));
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  }
  const file = new Sqlite(path, { timeout: BUSY_TIMEOUT_MS });
  for (const setting of SETTINGS) file.pragma(setting);
  // A commit writes each page that it has touched, and a task touches some 50, mostly for a few bytes. A file keeps the
  // size that it was made with.
  file.pragma("page_size = 2048");
  // Each transaction of a batch keeps the pages that it changes, to undo them. By default that goes to a file.
  file.pragma("temp_store = MEMORY");
  // Between two checkpoints a page reaches the main file once, however often it has changed.
  file.pragma(`wal_autocheckpoint = ${CHECKPOINT_PAGES}`);
  return file;
}

// A plain BEGIN takes the write lock late, and fails if another process has written since its first read.
function beginWriting(file: Sqlite.Database): void {
  file.exec("pragma busy_timeout = 0");
  try {
    file.exec("begin immediate");
  } finally {
    file.exec(`pragma busy_timeout = ${BUSY_TIMEOUT_MS}`);
  }
}

class SqliteStore implements Store {
  readonly jobs: Jobs = jobTable(this);
  #rates: Promise<RateLimiterMemory> | undefined;
  readonly #path: string;
  readonly #file: Sqlite.Database;
  readonly #db: Db;
  readonly #commits: GroupCommit;
  readonly #scans = new Scans();
  readonly #statements = new Map<string, Sqlite.Statement>();
  readonly #listeners = new Set<ChangeListener>();
  #cachedVersion: unknown;
  #isFailing = false;
  #poll: NodeJS.Timeout | undefined;

  constructor(path: string) {
    this.#path = path;
    const file = connect(path);
    this.#file = file;
    const database = { prepare: (text: string) => this.#prepare(text), close() {} };
    this.#db = withConnection(new Kysely<Tables>({ dialect: new SqliteDialect({ database }) }), {
      driver: "sqlite",
      cache: new Map(),
      rowsOf: (text, parameters) => this.#rowsOf(text, parameters),
    });
    this.#commits = new GroupCommit(
      {
        run: (text) => this.#rowsOf(text, []),
        begin: (writes) => this.#begin(writes),
        undo: (text) => {
          clearCache(this.#db);
          if (file.inTransaction) this.#rowsOf(text, []);
        },
        isInTransaction: () => file.inTransaction,
      },
      () => this.#announce(true),
    );
  }

  async transaction<T>(work: (tx: Db) => Promise<T>): Promise<T> {
    try {
      const value = await this.#commits.write(() => work(this.#db)).catch(this.#translate);
      this.#isFailing = false;
      return value;
    } catch (error) {
      if (codeOf(error) === "store_failed") this.#isFailing = true;
      throw error;
    }
  }

  /** One process listens on a file's node, so its memory is enough. */
  async countCall(key: string, points: number = 1): Promise<CallCount> {
    this.#rates ??= import("rate-limiter-flexible").then(({ RateLimiterMemory }) => new RateLimiterMemory(RATE_WINDOW));
    return (await this.#rates).penalty(key, points);
  }

  isFailing(): boolean {
    return this.#isFailing;
  }

  async copyTo(path: string): Promise<void> {
    await this.#onThread(BUSY_TIMEOUT_MS, (db) => sql`vacuum into ${path}`.execute(db)).catch((error: unknown) => {
      throw translate(error, path);
    });
  }

  /**
   * `secure_delete` misses the copy that a row can leave behind when it moves to another page, and only a rewrite
   * removes that. The log keeps old pages until it is cut.
   */
  wipe(): Promise<boolean> {
    return this.#onThread(WIPE_TIMEOUT_MS, async (db) => {
      for (const setting of SETTINGS) await sql.raw(`pragma ${setting}`).execute(db);
      const size = sql<{ bytes: number }>`select (page_count - freelist_count) * page_size as bytes
        from pragma_page_count, pragma_freelist_count, pragma_page_size`;
      if (((await size.execute(db)).rows[0]?.bytes ?? 0) <= MAX_REWRITTEN_BYTES) await sql`vacuum`.execute(db);
      return (await sql<{ busy: number }>`pragma wal_checkpoint(truncate)`.execute(db)).rows[0]?.busy === 0;
    }).catch((error: unknown) => (codeOf(error).startsWith("SQLITE_BUSY") ? false : this.#translate(error)));
  }

  /** It changes the file, so it waits until the format is known to be ours. */
  useWriteAheadLog(): void {
    this.#file.pragma("journal_mode = WAL");
  }

  read<T>(work: (db: Db) => Promise<T>): Promise<T> {
    return this.#commits.read(() => work(this.#db)).catch(this.#translate);
  }

  scan<T>(work: (db: Db) => Promise<T>): Promise<T> {
    return this.#onThread(BUSY_TIMEOUT_MS, async (db) => {
      await sql`pragma query_only = ON`.execute(db);
      await sql`begin`.execute(db);
      return work(db);
    }).catch(this.#translate);
  }

  onChange(listener: ChangeListener): () => void {
    if (this.#listeners.size === 0) this.#watchOtherProcesses();
    this.#listeners.add(listener);
    return () => {
      this.#listeners.delete(listener);
      if (this.#listeners.size === 0) clearInterval(this.#poll);
    };
  }

  async close(): Promise<void> {
    clearInterval(this.#poll);
    await this.#scans.ended();
    await this.#commits.last(async () => void this.#file.close());
  }

  #onThread<T>(timeoutMs: number, work: (db: Db) => Promise<T>): Promise<T> {
    return this.#scans.run(async () => (await import("./thread.js")).onThread(this.#path, timeoutMs, work));
  }

  readonly #translate = (error: unknown): never => {
    throw translate(error, this.#path);
  };

  #begin(writes: boolean): void {
    if (writes) beginWriting(this.#file);
    else this.#rowsOf("begin", []);
    const version = this.#version();
    if (version !== this.#cachedVersion) clearCache(this.#db);
    this.#cachedVersion = version;
  }

  /** It changes when another connection has committed. */
  #version(): unknown {
    return this.#prepare("pragma data_version").pluck().get();
  }

  #prepare(text: string): Sqlite.Statement {
    let statement = this.#statements.get(text);
    if (!statement) {
      if (this.#statements.size >= MAX_CACHED_STATEMENTS) this.#statements.clear();
      statement = this.#file.prepare(text);
      this.#statements.set(text, statement);
    }
    return statement;
  }

  #rowsOf(text: string, parameters: unknown[]): unknown[] {
    const statement = this.#prepare(text);
    if (statement.reader) return statement.all(parameters);
    statement.run(parameters);
    return [];
  }

  #announce(isOwn: boolean): void {
    for (const listener of this.#listeners) listener(isOwn);
  }

  #watchOtherProcesses(): void {
    let seen = this.#version();
    this.#poll = setInterval(() => {
      try {
        const current = this.#version();
        if (current === seen) return;
        seen = current;
      } catch {
        // The listeners' own queries will meet the same failure, where it can be reported.
      }
      this.#announce(false);
    }, CHANGE_POLL_MS).unref();
  }
}

/** Opens the file, or makes it, and brings it to the current format. */
export async function openSqlite(path: string, steps: readonly Migration[] = MIGRATIONS): Promise<Store> {
  let store: SqliteStore | undefined;
  try {
    store = new SqliteStore(path);
    const missing = await store.read((db) => missingSteps(db, steps));
    store.useWriteAheadLog();
    if (missing.length > 0) await store.transaction((tx) => migrate(tx, steps));
    return store;
  } catch (error) {
    await store?.close();
    throw translate(error, path);
  }
}
