// The connection beneath a `Db`: which database it is, the few queries that differ between the two, and its cache.

import assert from "node:assert";
import { sql } from "kysely";
import { codeOf } from "../base/error.js";
import type { Db, Tables } from "./schema.js";

/** The few rows that every unit of work reads: the facts and the peers. */
export type Cache = Map<string, unknown>;

/** How a concurrent transaction is run again: with a commit of its own, or with no other writer at work. */
export type Isolation = "alone" | "exclusive";

/** One kind of write that is put off until the commit. See `atCommit`. */
export interface Batch {
  write(tx: Db, items: readonly unknown[]): Promise<void>;
  hides?: keyof Tables;
  isCheck?: boolean;
}

/** A transaction that runs beside others. Queries use it through concurrent.ts. */
export interface Concurrent {
  readonly locks: ReadonlySet<string>;
  readonly deferred: ReadonlyMap<Batch, readonly unknown[]>;
  /** As `actFor` has named it. */
  owner: string;
  lock(name: string, kind?: "alone" | "new"): Promise<void>;
  defer(batch: Batch, item: unknown): void;
  runAgain(isolation: Isolation): never;
}

export interface SerialName {
  name: string;
  day: string;
}

export interface Connection {
  driver: "sqlite" | "postgres";
  /** A store clears it whenever a write is rolled back, or another connection may have written. */
  cache: Cache;
  /** In its place, for the rows that only an exclusive transaction changes. */
  sharedCache?(): Cache | Promise<Cache>;
  concurrent?: Concurrent;
  /** See `nextSerial`. */
  drawSerial?(serial: SerialName): Promise<number>;
  rowsOf(text: string, parameters: unknown[]): unknown[] | Promise<unknown[]>;
  /** For a write whose answer nobody needs. It may return before that has come, and then a failure shows later. */
  send?(text: string, parameters: unknown[]): Promise<unknown> | undefined;
}

const connections = new WeakMap<object, Connection>();

/** The setting that row-level security compares with a row's owner. Unset, it matches no row. */
export const OWNER_SETTING = "errandry.owner";

/** The setting that says who reads the other tables: `node`, `customer:ID` or `vendor:ID`. Unset, it sees no row. */
export const READER_SETTING = "errandry.reader";
export const WHOLE_NODE = "node";
/** As a subquery, it is read once for a statement, and not for each row. */
export const READER = `(select current_setting('${READER_SETTING}', true))`;

/** The error that a SQLite file raises on a write, once its node has moved to PostgreSQL. */
export const MOVED = "this node has moved";

export function withConnection(db: Db, connection: Connection): Db {
  connections.set(db, connection);
  return db;
}

export function connectionOf(db: object): Connection {
  return connections.get(db) ?? assert.fail("a query runs on what a store has handed out");
}

function isPostgres(db: object): boolean {
  return connectionOf(db).driver === "postgres";
}

/** PostgreSQL's text cannot hold NUL. JSON escapes it, so this alters only text that was unreadable anyway. */
export function withoutNul(value: unknown): unknown {
  return typeof value === "string" && value.includes("\0") ? value.replaceAll("\0", "\ufffd") : value;
}

/** Text as it comes back from any database: none keeps half a surrogate pair, and PostgreSQL keeps no NUL. */
export function asStored(text: string): string {
  return text.replace(/[\0\p{Cs}]/gu, "\ufffd");
}

export async function hasTable(db: Db, name: string): Promise<boolean> {
  const query = isPostgres(db)
    ? sql`select 1 from pg_tables where schemaname = current_schema() and tablename = ${name}`
    : sql`select 1 from sqlite_master where name = ${name}`;
  return (await query.execute(db)).rows.length > 0;
}

/** On PostgreSQL, hides all of a table's rows but those of the owner that `actFor` names, even from the table's owner. */
export async function guardByOwner(db: Db, table: string): Promise<void> {
  if (!isPostgres(db)) return;
  await sql`alter table ${sql.table(table)} enable row level security, force row level security`.execute(db);
  const isOwn = sql`':' || owner = current_setting(${sql.lit(OWNER_SETTING)}, true)`;
  await sql`create policy own_rows on ${sql.table(table)} using (${isOwn}) with check (${isOwn})`.execute(db);
}

/** On PostgreSQL, hides the rows for which the SQL `own` is false from any reader but the node, which alone writes. */
export async function guardByReader(db: Db, table: string, own: string): Promise<void> {
  if (!isPostgres(db)) return;
  await sql`alter table ${sql.table(table)} enable row level security, force row level security`.execute(db);
  const [isNode, isOwn] = [sql.raw(`${READER} = '${WHOLE_NODE}'`), sql.raw(own)];
  await sql`create policy own_rows on ${sql.table(table)} using (${isNode} or ${isOwn}) with check (${isNode})`.execute(
    db,
  );
}

/** On PostgreSQL, `work` sees no rows but those of this customer or vendor, whatever its queries ask for. */
export async function readingAs<T>(db: Db, reader: string | null, work: (db: Db) => Promise<T>): Promise<T> {
  if (reader === null || !isPostgres(db)) return work(db);
  const { rowsOf, send } = connectionOf(db);
  const statement = "select set_config($1, $2, true)";
  await rowsOf(statement, [READER_SETTING, reader]);
  // Only a transaction that writes goes on afterwards.
  return work(db).finally(() => send?.(statement, [READER_SETTING, WHOLE_NODE]));
}

/** Names the owner for row-level security, until the next call or the end of the transaction. */
export async function actFor(db: object, owner: string): Promise<void> {
  const { concurrent } = connectionOf(db);
  if (concurrent) concurrent.owner = `:${owner}`;
  else if (isPostgres(db)) await sql`select set_config(${OWNER_SETTING}, ${`:${owner}`}, true)`.execute(db as Db);
}

/** The database itself has failed, and may have ended the transaction already. */
const DATABASE_FAILURE = /^(store_failed|SQLITE_(BUSY|FULL|IOERR|NOMEM|CANTOPEN|READONLY|CORRUPT|NOTADB|PERM))/;

/**
 * Undoes `work` alone if it fails, and then throws its error or gives what `otherwise` makes of it. A failure of the
 * database ends the whole transaction.
 */
export async function withSavepoint<T>(tx: Db, work: () => Promise<T>, otherwise?: (error: unknown) => T): Promise<T> {
  const { concurrent } = connectionOf(tx);
  // Parts seldom fail, so a concurrent transaction saves the round trips, and starts again if one does.
  if (concurrent) return work().catch(() => concurrent.runAgain("exclusive"));
  await sql`savepoint part`.execute(tx);
  try {
    const value = await work();
    await sql`release savepoint part`.execute(tx);
    return value;
  } catch (error) {
    if (DATABASE_FAILURE.test(codeOf(error))) throw error;
    await sql`rollback to savepoint part`.execute(tx);
    connectionOf(tx).cache.clear();
    await sql`release savepoint part`.execute(tx);
    if (otherwise) return otherwise(error);
    throw error;
  }
}

const MAX_CACHED = 1000;

/** Many readers share the value, so none may change it. */
function frozen<T>(value: T): T {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

export function remember<T>(
  cache: Cache,
  key: string,
  json: string | undefined,
  parse: (json: string) => T = JSON.parse,
): T | null {
  const value = json === undefined ? null : frozen(parse(json));
  if (cache.size >= MAX_CACHED) cache.clear();
  cache.set(key, value);
  return value;
}

/** A row as `load` gives it, or null if there is none. It must be one that only an exclusive transaction changes. */
export async function cached<T>(
  db: Db,
  key: string,
  load: () => Promise<string | undefined>,
  parse?: (json: string) => T,
): Promise<T | null> {
  const { sharedCache, cache: own } = connectionOf(db);
  const cache = sharedCache ? await sharedCache() : own;
  const known = cache.get(key) as T | null | undefined;
  return known === undefined ? remember(cache, key, await load(), parse) : known;
}

export function clearCache(db: Db): void {
  connectionOf(db).cache.clear();
}
