import { type AliasedRawBuilder, type RawBuilder, type SelectQueryBuilder, sql } from "kysely";
import { readingAs } from "./connection.js";
import type { Jobs } from "./jobs.js";
import type { Db, Tables } from "./schema.js";

/** Calls are counted by the minute. The limit is a setting, so the limiter's own is never used. */
export const RATE_WINDOW = { points: 1, duration: 60 };

/** A caller's calls in the current minute, and what is left of that minute. */
export interface CallCount {
  consumedPoints: number;
  msBeforeNext: number;
}

/** `isOwn` is true only for a commit by this very store. */
export type ChangeListener = (isOwn: boolean) => void;

/** The node's database. Several processes may have it open at once. */
export interface Store {
  readonly jobs: Jobs;
  /**
   * Commits all of `work` durably, or none of it. Inside, use only `tx`: any other call on the store would hang.
   *
   * By default no other writer is at work meanwhile. A concurrent transaction runs beside others where the database
   * allows that, by the rules in concurrent.ts. It may be run more than once, so it must change nothing but the store.
   */
  transaction<T>(work: (tx: Db) => Promise<T>, mode?: "exclusive" | "concurrent"): Promise<T>;
  /** Only a store that puts its commits off has this. It calls `tell` once all that has been written is committed. */
  afterCommit?(tell: () => void): void;
  /** Runs queries against one consistent snapshot. */
  read<T>(work: (db: Db) => Promise<T>): Promise<T>;
  /**
   * As `read`, for work that grows with the database. It holds up no other, and the event loop turns between its
   * queries, so each should give a page of rows. Inside, start no other scan.
   */
  scan<T>(work: (db: Db) => Promise<T>): Promise<T>;
  /** Calls `listener` after a commit by any process. Returns the function that stops it. */
  onChange(listener: ChangeListener): () => void;
  /**
   * Counts a call for a rate limit, across all the node's instances. With 0 points it only reads the count. It may be
   * called inside a transaction.
   */
  countCall(key: string, points?: number): Promise<CallCount>;
  /** Whether this process's latest attempt to commit failed for want of a working database. */
  isFailing(): boolean;
  /** Writes a consistent copy into an empty file, while others go on writing. */
  copyTo(path: string): Promise<void>;
  /** Erases deleted data from the files, where the database allows that. False means that it must be tried again. */
  wipe(): Promise<boolean>;
  close(): Promise<void>;
}

/** The store with some of its methods replaced. */
export function storeWith(store: Store, parts: Partial<Store>): Store {
  return new Proxy(store, {
    get(_store, name) {
      const member: unknown = Reflect.get(parts, name) ?? Reflect.get(store, name);
      return typeof member === "function" ? member.bind(store) : member;
    },
  });
}

/** The store whose reads are those of one customer or vendor. See `readingAs`. */
export function confinedTo(store: Store, reader: string | null): Store {
  if (reader === null) return store;
  return storeWith(store, {
    read: (work) => store.read((db) => readingAs(db, reader, work)),
    scan: (work) => store.scan((db) => readingAs(db, reader, work)),
  });
}

/** A condition for "starts with" that uses an index, and that means the same in every database, unlike LIKE. */
export function startsWith(column: string, prefix: string): RawBuilder<boolean> {
  return sql`${sql.ref(column)} between ${prefix} and ${prefix} || '~'`;
}

/** A text column, written so that no index on it is chosen. SQLite cannot tell that one with few values narrows little. */
export function unindexed(column: string): RawBuilder<string> {
  return sql`(${sql.ref(column)} || '')`;
}

/** Where a filter leaves few rows, they are sorted. PostgreSQL might else walk a whole index that has them in order. */
export function seqOrder(isFew: boolean): RawBuilder<number> {
  return isFew ? sql`seq + 0` : sql`seq`;
}

/** How many rows a query matches. */
export async function countRows<Table extends keyof Tables>(
  query: SelectQueryBuilder<Tables, Table, object>,
): Promise<number> {
  const row = await query
    .select((select) => select.fn.countAll().as("count"))
    .$castTo<{ count: number | string }>()
    .executeTakeFirstOrThrow();
  return Number(row.count);
}

export async function seqOf(db: Db, table: "runs" | "messages" | "approvals", id: string): Promise<number> {
  return (await db.selectFrom(table).select("seq").where("id", "=", id).executeTakeFirstOrThrow()).seq;
}

/** How many whole steps after `sinceMs` a time lies. SQLite would take a bound number as a float, and not round. */
export function bucketOf(column: string, sinceMs: number, stepMs: number): AliasedRawBuilder<number, "bucket"> {
  return sql<number>`(${sql.ref(column)} - ${sql.lit(sinceMs)}) / ${sql.lit(stepMs)}`.as("bucket");
}

/** Each scan takes a connection, and on SQLite a thread. Further ones wait, so that short reads and writes never do. */
const MAX_SCANS = 3;

/** A semaphore for a store's long reads. */
export class Scans {
  readonly #running = new Set<Promise<unknown>>();

  async run<T>(work: () => Promise<T>): Promise<T> {
    while (this.#running.size >= MAX_SCANS) await Promise.race(this.#running);
    const result = work();
    const forget = (): boolean => this.#running.delete(ended);
    const ended: Promise<unknown> = result.then(forget, forget);
    this.#running.add(ended);
    return result;
  }

  async ended(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running);
  }
}
