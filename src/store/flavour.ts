// The few places where the two databases need different words.

import assert from "node:assert";
import { sql } from "kysely";
import { codeOf } from "../base/error.js";
import type { Db } from "./schema.js";

/** What lies beneath a `Db`. */
export interface Connection {
  flavour: "sqlite" | "postgres";
  /** See memory.ts. */
  memory: Map<string, unknown>;
  rowsOf(text: string, parameters: unknown[]): unknown[] | Promise<unknown[]>;
}

const connections = new WeakMap<object, Connection>();

/** The setting that row-level security compares with a row's owner. Unset, it matches no row. */
const OWNER_SETTING = "errandry.owner";

/** What a SQLite file says to a write once its node has moved. */
export const MOVED = "this node has moved";

export function withConnection(db: Db, connection: Connection): Db {
  connections.set(db, connection);
  return db;
}

export function connectionOf(db: object): Connection {
  return connections.get(db) ?? assert.fail("a query runs on what a store has handed out");
}

function isPostgres(db: object): boolean {
  return connectionOf(db).flavour === "postgres";
}

/** PostgreSQL's text cannot hold NUL. JSON escapes it, so this alters only text that was unreadable anyway. */
export function withoutNul(value: unknown): unknown {
  return typeof value === "string" && value.includes("\0") ? value.replaceAll("\0", "\ufffd") : value;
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

/** It holds until the next call, or the end of the transaction. */
export async function actFor(db: object, owner: string): Promise<void> {
  if (isPostgres(db)) await sql`select set_config(${OWNER_SETTING}, ${`:${owner}`}, true)`.execute(db as Db);
}

/** The database itself is in trouble, and may have ended the transaction already. */
const TROUBLE = /^(store_failed|SQLITE_(BUSY|FULL|IOERR|NOMEM|CANTOPEN|READONLY|CORRUPT|NOTADB|PERM))/;

/**
 * Undoes `work` alone if it fails, and then throws its error or gives what `otherwise` makes of it. Trouble with the
 * database ends the whole transaction.
 */
export async function withSavepoint<T>(tx: Db, work: () => Promise<T>, otherwise?: (error: unknown) => T): Promise<T> {
  await sql`savepoint part`.execute(tx);
  try {
    const value = await work();
    await sql`release savepoint part`.execute(tx);
    return value;
  } catch (error) {
    if (TROUBLE.test(codeOf(error))) throw error;
    await sql`rollback to savepoint part`.execute(tx);
    connectionOf(tx).memory.clear();
    await sql`release savepoint part`.execute(tx);
    if (otherwise) return otherwise(error);
    throw error;
  }
}
