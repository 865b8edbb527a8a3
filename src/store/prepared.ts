// Kysely takes ten times as long to build a query as SQLite takes to run it. So those that every task makes are built once.

import assert from "node:assert";
import {
  type Compilable,
  type CompiledQuery,
  type Insertable,
  type RawBuilder,
  type SelectQueryBuilder,
  sql,
} from "kysely";
import { asStored, connectionOf } from "./connection.js";
import type { Db, Tables } from "./schema.js";

type Values = Record<string, unknown>;

/** Stands for a value while a query is built. Whatever tries to compute with it fails. */
class Placeholder {
  readonly valueIn: (values: Values) => unknown;

  constructor(valueIn: (values: Values) => unknown) {
    this.valueIn = valueIn;
  }

  [Symbol.toPrimitive](): never {
    return this.toJSON();
  }

  toJSON(): never {
    return assert.fail("a prepared query may only pass its values on");
  }
}

const ANY = Symbol("any");

/** What decides a query's text: `= ?` differs from `is null`, and a list has one parameter for each item. */
function shapeOf(value: unknown): unknown {
  if (value === undefined || value === null || typeof value === "boolean") return value;
  return Array.isArray(value) ? value.length : ANY;
}

function placeholderFor([name, value]: [string, unknown]): [string, unknown] {
  if (Array.isArray(value))
    return [name, value.map((_item, index) => new Placeholder((values) => (values[name] as unknown[])[index]))];
  return [name, shapeOf(value) === ANY ? new Placeholder((values) => values[name]) : value];
}

interface Built {
  driver: string;
  names: string[];
  shapes: unknown[];
  query: CompiledQuery;
  givesRows: boolean;
}

function givesRows({ query }: CompiledQuery): boolean {
  return !/^(Insert|Update|Delete)QueryNode$/.test(query.kind) || ("returning" in query && Boolean(query.returning));
}

function fits({ names, shapes }: Built, values: Values): boolean {
  let index = 0;
  for (const name in values) {
    if (name !== names[index] || shapeOf(values[name]) !== shapes[index]) return false;
    index += 1;
  }
  return index === names.length;
}

/**
 * `build` runs once for each shape of its values. It may ask whether one is absent, null, true or false, and must
 * otherwise hand it to the query untouched. A list must be short, since each length is a shape.
 */
export function prepared<Given extends object, Row>(
  build: (db: Db, values: Given) => Compilable<Row>,
): (db: Db, values: Given) => Promise<Row[]> {
  const built: Built[] = [];
  return async (db, given) => {
    const [connection, values] = [connectionOf(db), given as Values];
    const { driver } = connection;
    let found = built.find((each) => each.driver === driver && fits(each, values));
    if (!found) {
      const query = build(db, Object.fromEntries(Object.entries(values).map(placeholderFor)) as Given).compile();
      const [names, shapes] = [Object.keys(values), Object.values(values).map(shapeOf)];
      found = { driver, names, shapes, query, givesRows: givesRows(query) };
      built.push(found);
    }
    const { sql: text, parameters: slots } = found.query;
    const parameters = slots.map((each) => (each instanceof Placeholder ? each.valueIn(values) : each));
    if (found.givesRows || !connection.send) return connection.rowsOf(text, parameters) as Row[] | Promise<Row[]>;
    await connection.send(text, parameters);
    return [];
  };
}

export function inserter<Table extends keyof Tables>(
  table: Table,
): (tx: Db, row: Insertable<Tables[Table]>) => Promise<unknown> {
  return prepared((tx, row: Insertable<Tables[Table]>) => tx.insertInto(table).values(row as never));
}

/** Inserts rows in their order, on PostgreSQL by one statement. All have the same columns, of text or numbers. */
export function batchInserter<Table extends keyof Tables>(
  table: Table,
): (tx: Db, rows: readonly Insertable<Tables[Table]>[]) => Promise<void> {
  const insert = inserter(table);
  return async (tx, rows) => {
    const { send } = connectionOf(tx);
    if (!send || rows.length < 2) {
      for (const row of rows) await insert(tx, row);
      return;
    }
    const columns = `"${Object.keys(rows[0] as object).join('", "')}"`;
    const json = JSON.stringify(rows, (_name, value: unknown) => (typeof value === "string" ? asStored(value) : value));
    const source = `select ${columns} from json_populate_recordset(null::"${table}", $1)`;
    await send(`insert into "${table}" (${columns}) ${source}`, [json]);
  };
}

/** Counts the rows that a filter matches. */
export function counter<Filter extends object, Table extends keyof Tables>(
  matching: (db: Db, filter: Filter) => SelectQueryBuilder<Tables, Table, object>,
): (db: Db, filter: Filter) => Promise<number> {
  const count = prepared((db, filter: Filter) =>
    matching(db, filter)
      .select(({ fn }) => fn.countAll().as("count"))
      .$castTo<{ count: number | string }>(),
  );
  return async (db, filter) => Number((await count(db, filter))[0]?.count);
}

/** A limit that is a bare value has SQLite plan the query again on every run. */
export function atMost(count: number): RawBuilder<number> {
  return sql`${count} + 0`;
}
