// The store on one SQLite file, which the CLI and `serve` share.

import { closeSync, openSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Sqlite from "better-sqlite3";
import {
  CompiledQuery,
  type DatabaseConnection,
  Kysely,
  SqliteAdapter,
  SqliteDriver,
  SqliteIntrospector,
  SqliteQueryCompiler,
  sql,
  type TransactionSettings,
} from "kysely";
import type { RateLimiterMemory } from "rate-limiter-flexible";
import { codeOf, messageOf, NodeError, problem } from "../base/error.js";
import { MOVED } from "./flavour.js";
import { jobTable } from "./job-table.js";
import type { Jobs } from "./jobs.js";
import { MIGRATIONS, type Migration, migrate, missingSteps } from "./migrations.js";
import type { Db, Tables } from "./schema.js";
import { RATE_WINDOW, type Store, type Tally } from "./store.js";

const BUSY_TIMEOUT_MS = 30_000;
const BUSY_PAUSE_MS = 4;
const CHANGE_POLL_MS = 40;
const MAX_CACHED_STATEMENTS = 500;

class Driver extends SqliteDriver {
  readonly #file: Sqlite.Database;

  constructor(file: Sqlite.Database) {
    const cache = new Map<string, Sqlite.Statement>();
    const prepare = (text: string): Sqlite.Statement => {
      if (cache.size >= MAX_CACHED_STATEMENTS) cache.clear();
      const statement = cache.get(text) ?? file.prepare(text);
      cache.set(text, statement);
      return statement;
    };
    super({ database: { prepare, close: () => file.close() } });
    this.#file = file;
  }

  // A plain BEGIN takes the write lock late, and fails if another process has written since its first read.
  // SQLite's own waiting would block the event loop, so the wait for the lock happens out here.
  override async beginTransaction(connection: DatabaseConnection, settings?: TransactionSettings): Promise<void> {
    if (settings?.accessMode === "read only") return super.beginTransaction(connection);
    const giveUpAt = performance.now() + BUSY_TIMEOUT_MS;
    this.#file.pragma("busy_timeout = 0");
    try {
      for (;;) {
        try {
          await connection.executeQuery(CompiledQuery.raw("begin immediate"));
          return;
        } catch (error) {
          if (!codeOf(error).startsWith("SQLITE_BUSY") || performance.now() > giveUpAt) throw error;
          await sleep(BUSY_PAUSE_MS);
        }
      }
    } finally {
      this.#file.pragma(`busy_timeout = ${BUSY_TIMEOUT_MS}`);
    }
  }

  // On a full disk SQLite rolls back by itself. A second rollback would fail, and hide the cause.
  override async rollbackTransaction(connection: DatabaseConnection): Promise<void> {
    if (this.#file.inTransaction) await super.rollbackTransaction(connection);
  }
}

/** Trouble with the file becomes an error with a remedy. Anything else, such as a broken constraint, is our bug. */
function translate(error: unknown, path: string): unknown {
  if (messageOf(error) === MOVED) return new NodeError(problem("node_moved", { home: dirname(path) }));
  const trouble = /^(SQLITE_(BUSY|FULL|IOERR|CANTOPEN|READONLY|CORRUPT|NOTADB|PERM)|EACCES|EROFS|ENOSPC)/;
  if (!trouble.test(codeOf(error))) return error;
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
  // With less than FULL, a power cut can undo a commit. macOS needs fullfsync to reach the disk at all.
  file.pragma("synchronous = FULL");
  file.pragma("fullfsync = ON");
  // Or what retention has dropped would stay readable in free pages.
  file.pragma("secure_delete = ON");
  return file;
}

class SqliteStore implements Store {
  readonly jobs: Jobs = jobTable(this);
  #rates: Promise<RateLimiterMemory> | undefined;
  readonly #path: string;
  readonly #file: Sqlite.Database;
  readonly #db: Db;
  readonly #listeners = new Set<() => void>();
  #isFailing = false;
  #poll: NodeJS.Timeout | undefined;

  constructor(path: string) {
    this.#path = path;
    this.#file = connect(path);
    this.#db = new Kysely<Tables>({
      dialect: {
        createDriver: () => new Driver(this.#file),
        createAdapter: () => new SqliteAdapter(),
        createQueryCompiler: () => new SqliteQueryCompiler(),
        createIntrospector: (db) => new SqliteIntrospector(db),
      },
    });
  }

  async transaction<T>(work: (tx: Db) => Promise<T>): Promise<T> {
    try {
      const value = await this.#run("read write", work);
      this.#isFailing = false;
      this.#announce();
      return value;
    } catch (error) {
      if (codeOf(error) === "store_failed") this.#isFailing = true;
      throw error;
    }
  }

  /** One process listens on a file's node, so its memory is enough. */
  async countCall(key: string): Promise<Tally> {
    this.#rates ??= import("rate-limiter-flexible").then(({ RateLimiterMemory }) => new RateLimiterMemory(RATE_WINDOW));
    return (await this.#rates).penalty(key);
  }

  isFailing(): boolean {
    return this.#isFailing;
  }

  async copyTo(path: string): Promise<void> {
    try {
      await sql`vacuum into ${path}`.execute(this.#db);
    } catch (error) {
      throw translate(error, path);
    }
  }

  /** It changes the file, so it waits until the format is known to be ours. */
  useWriteAheadLog(): void {
    this.#file.pragma("journal_mode = WAL");
  }

  read<T>(work: (db: Db) => Promise<T>): Promise<T> {
    return this.#run("read only", work);
  }

  onChange(listener: () => void): () => void {
    if (this.#listeners.size === 0) this.#watchOtherProcesses();
    this.#listeners.add(listener);
    return () => {
      this.#listeners.delete(listener);
      if (this.#listeners.size === 0) clearInterval(this.#poll);
    };
  }

  async close(): Promise<void> {
    clearInterval(this.#poll);
    await this.#db.destroy();
  }

  async #run<T>(mode: "read write" | "read only", work: (tx: Db) => Promise<T>): Promise<T> {
    try {
      return await this.#db.transaction().setAccessMode(mode).execute(work);
    } catch (error) {
      throw translate(error, this.#path);
    }
  }

  #announce(): void {
    for (const listener of this.#listeners) listener();
  }

  #watchOtherProcesses(): void {
    const version = this.#file.prepare("pragma data_version").pluck();
    let seen = version.get();
    this.#poll = setInterval(() => {
      try {
        const current = version.get();
        if (current === seen) return;
        seen = current;
      } catch {
        // The listeners' own queries will meet the same trouble, where it can be reported.
      }
      this.#announce();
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
