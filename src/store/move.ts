// Copies a SQLite database into an empty PostgreSQL one, and reads the copy back to compare it.

import { createHash } from "node:crypto";
import { type Kysely, sql, type TableMetadata } from "kysely";
import { fail } from "../base/error.js";
import { actFor, clearCache, MOVED, withoutNul } from "./connection.js";
import type { JobKind, Jobs } from "./jobs.js";
import type { Db } from "./schema.js";
import { TEXT_INDEXES } from "./text-index.js";

type Row = Record<string, unknown>;
type AnyDb = Kysely<Record<string, Row>>;

/** A row can hold a message of many megabytes, so few are read at once, and a large one is written alone. */
const PAGE = 20;
const LARGE_VALUE_LENGTH = 100_000;
/** The target has its own format, its own kinds of queue and of full-text index, and no process at work. */
const NOT_COPIED = ["format", "jobs", "leases", "indexed", "unindexed"];

/** Leaves out the virtual tables of FTS5, and those that it keeps for itself. */
async function ordinaryTables(source: Db): Promise<TableMetadata[]> {
  const tables = await source.introspection.getTables();
  return tables.filter(({ name }) => !TEXT_INDEXES.some((index) => name.split("_")[0] === index));
}

/** A count and a checksum that do not depend on the order of the rows. */
class Digest {
  rows = 0;
  #sum = 0n;

  add(row: Row): void {
    const hash = createHash("sha256");
    for (const name of Object.keys(row).sort()) {
      const value = row[name];
      hash.update(value instanceof Uint8Array ? value : JSON.stringify([name, withoutNul(value)]));
    }
    this.rows += 1;
    this.#sum += BigInt(`0x${hash.digest("hex")}`);
  }

  equals(other: Digest): boolean {
    return this.rows === other.rows && this.#sum === other.#sum;
  }
}

async function* pagesOf(source: Db, table: string, owner: string | null): AsyncGenerator<Row[]> {
  for (let after: unknown = 0; ; ) {
    const ofOwner = owner === null ? sql`` : sql`and owner = ${owner}`;
    const query = sql<Row>`select rowid as "_rowid", * from ${sql.table(table)} not indexed where rowid > ${after} ${ofOwner} order by rowid limit ${PAGE}`;
    const { rows } = await query.execute(source);
    if (rows.length === 0) return;
    after = rows.at(-1)?._rowid;
    yield rows.map(({ _rowid, ...row }) => row);
  }
}

async function readBack(target: Db, table: string, digest: Digest): Promise<void> {
  await sql`declare copied cursor for select * from ${sql.table(table)}`.execute(target);
  for (let count = PAGE; count === PAGE; ) {
    const { rows } = await sql<Row>`fetch ${sql.lit(PAGE)} from copied`.execute(target);
    for (const row of rows) digest.add(row);
    count = rows.length;
  }
  await sql`close copied`.execute(target);
}

async function copyTable(source: Db, target: Db, table: string, columns: string[]): Promise<number> {
  const [written, read] = [new Digest(), new Digest()];
  // Row-level security lets one owner's rows in, and out again, at a time.
  const distinct = sql<{ owner: string }>`select distinct owner from ${sql.table(table)}`;
  const owners = columns.includes("owner") ? (await distinct.execute(source)).rows.map(({ owner }) => owner) : [null];
  for (const owner of owners) {
    if (owner !== null) await actFor(target, owner);
    for await (const rows of pagesOf(source, table, owner)) {
      for (const row of rows) written.add(row);
      const isLarge = (value: unknown): boolean => Number(Object(value).length) > LARGE_VALUE_LENGTH;
      const batches = rows.some((row) => Object.values(row).some(isLarge)) ? rows.map((row) => [row]) : [rows];
      for (const batch of batches) await (target as unknown as AnyDb).insertInto(table).values(batch).execute();
    }
    await readBack(target, table, read);
  }
  if (!written.equals(read)) fail("copy_differs", { table });
  if (columns.includes("seq")) {
    // SQLite never gives a deleted row's number out again, and a reader of the feed may be holding one.
    const { rows } = await sql<{ seq: number }>`select seq from sqlite_sequence where name = ${table}`.execute(source);
    const next = (rows[0]?.seq ?? 0) + 1;
    await sql`select setval(pg_get_serial_sequence(quote_ident(${table}), 'seq'), ${next}, false)`.execute(target);
  }
  return written.rows;
}

/** Call it inside a transaction on each side. Gives the number of rows of each table. */
export async function copyDatabase(source: Db, target: Db, jobs: Jobs): Promise<Record<string, number>> {
  const counts: Record<string, number> = {};
  for (const { name, columns } of await ordinaryTables(source)) {
    const names = columns.map((column) => column.name);
    if (!NOT_COPIED.includes(name)) counts[name] = await copyTable(source, target, name, names);
  }
  await sql`insert into unindexed ("taskKey") select key from tasks order by seq`.execute(target);
  clearCache(target);
  const waiting = await source
    .selectFrom("jobs")
    .select(["kind", "subject", "group", "dueAtMs"])
    .orderBy("dueAtMs")
    .execute();
  for (const row of waiting) {
    const job = { ...row, kind: row.kind as JobKind };
    await jobs.put(target, job, Date.now());
    if (!(await jobs.has(target, job))) fail("copy_differs", { table: "jobs" });
  }
  return { ...counts, jobs: waiting.length };
}

/** A process that has the file open already must not go on adding to it. */
export async function refuseWrites(source: Db): Promise<void> {
  for (const { name } of await ordinaryTables(source)) {
    for (const verb of ["insert", "update", "delete"]) {
      const trigger = sql`${sql.id(`moved_${name}_${verb}`)} before ${sql.raw(verb)} on ${sql.table(name)}`;
      await sql`create trigger ${trigger} begin select raise(abort, ${sql.lit(MOVED)}); end`.execute(source);
    }
  }
}
