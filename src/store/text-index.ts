// Each database's own full-text index: FTS5, or a tsvector with GIN. Neither parses any text. Both are given tokens and
// keep no positions, so they give the same answers.

import { type RawBuilder, sql } from "kysely";
import { connectionOf } from "./connection.js";
import type { Db } from "./schema.js";

export const TEXT_INDEXES = ["words", "longWords"] as const;
export type TextIndex = (typeof TEXT_INDEXES)[number];

/** A token has no ASCII but lower-case letters and digits, so it needs no escaping. */
export interface Pattern {
  token: string;
  isPrefix: boolean;
}

/** A row matches if it has one of the patterns of every clause. */
export type TextQuery = Pattern[][];

/** Both ends are left out. */
export interface IdRange {
  after: number;
  before: number;
}

/** How many pages one step of a merge writes. */
const MERGE_PAGES = 200;

/** A prefix of more tokens than this is left as it is. */
const MAX_SPELLED = 16;

const isPostgres = (db: Db): boolean => connectionOf(db).driver === "postgres";

/** FTS5 ignores a bound on its ids that comes as a float, as every number does. */
function within(id: RawBuilder<unknown>, { after, before }: IdRange): RawBuilder<boolean> {
  return sql`${id} > cast(${after} as bigint) and ${id} < cast(${before} as bigint)`;
}

const idOf = (db: Db): RawBuilder<number> => sql.raw(isPostgres(db) ? "id" : "rowid");

/** `column in (…)` as one statement for lists of any length, since each new statement is parsed and then kept. */
export function isAmong(db: Db, column: string, values: readonly (string | number)[]): RawBuilder<boolean> {
  return isPostgres(db)
    ? sql`${sql.ref(column)} = any(${values})`
    : sql`${sql.ref(column)} in (select value from json_each(${JSON.stringify(values)}))`;
}

/** Replaces any row of the same id. Each row's tokens are distinct, parted by spaces, and under 1 MB in all. */
export async function putRows(tx: Db, index: TextIndex, rows: [id: number, tokens: string][]): Promise<void> {
  // FTS5 starts a new segment whenever the ids do not rise.
  const [table, json] = [sql.table(index), JSON.stringify(rows.toSorted(([a], [b]) => a - b))];
  const statement = isPostgres(tx)
    ? sql`insert into ${table} select (value ->> 0)::bigint, array_to_tsvector(string_to_array(value ->> 1, ' '))
        from jsonb_array_elements(${json}) on conflict (id) do update set tokens = excluded.tokens`
    : sql`insert or replace into ${table} (rowid, tokens) select value ->> 0, value ->> 1 from json_each(${json})`;
  await statement.execute(tx);
}

export async function deleteRows(tx: Db, index: TextIndex, range: IdRange): Promise<void> {
  await sql`delete from ${sql.table(index)} where ${within(idOf(tx), range)}`.execute(tx);
}

/**
 * The same query for `words`, with the tokens that each prefix stands for in its place. FTS5 reads all the rows of a
 * prefix before it gives the first, and those of a whole token only as they are asked for.
 */
export async function spellOut(db: Db, query: TextQuery): Promise<TextQuery> {
  if (isPostgres(db)) return query;
  const prefixes = new Set(query.flat().flatMap(({ token, isPrefix }) => (isPrefix ? token : [])));
  const firstFrom = (start: RawBuilder<string>): RawBuilder<string> =>
    sql`(select term from words_tokens where term >= ${start} and term <= prefix || char(0x10ffff) limit 1)`;
  const { rows } = await sql<{ prefix: string; token: string }>`with recursive known(prefix, token, count) as (
      select prefix, ${firstFrom(sql`prefix`)}, 1 from (select value as prefix from json_each(${JSON.stringify([...prefixes])}))
      union all
      select prefix, ${firstFrom(sql`token || char(1)`)}, count + 1 from known
        where token is not null and count <= ${MAX_SPELLED}
    ) select prefix, token from known where token is not null`.execute(db);
  const spelled = (pattern: Pattern): Pattern[] => {
    const tokens = rows.filter(({ prefix }) => prefix === pattern.token).map(({ token }) => token);
    if (!pattern.isPrefix || tokens.length > MAX_SPELLED) return [pattern];
    return [...new Set([pattern.token, ...tokens])].map((token) => ({ token, isPrefix: false }));
  };
  return query.map((clause) => clause.flatMap(spelled));
}

/**
 * A subquery for the `id` of each matching row. Asked for the highest ids first, PostgreSQL would test every row in
 * turn, in the hope of early matches. It may do so only if the range `isNarrow`.
 */
export function matchingIds(
  db: Db,
  index: TextIndex,
  query: TextQuery,
  range: IdRange,
  isNarrow: boolean = false,
): RawBuilder<{ id: number }> {
  const [quote, star, or, and] = isPostgres(db) ? ["'", ":*", " | ", " & "] : ['"', "*", " OR ", " AND "];
  const written = ({ token, isPrefix }: Pattern): string => quote + token + quote + (isPrefix ? star : "");
  const text = query.map((clause) => `(${clause.map(written).join(or)})`).join(and);
  const id = isPostgres(db) && !isNarrow ? sql`id + 0` : idOf(db);
  const matches = isPostgres(db) ? sql`tokens @@ ${text}::tsquery` : sql`${sql.table(index)} match ${text}`;
  return sql`(select ${id} as id from ${sql.table(index)} where ${matches} and ${within(id, range)})`;
}

/** One short step of a merge. Gives whether there was anything to do. */
async function merge(tx: Db, index: TextIndex, pages: number): Promise<boolean> {
  const changes = async (): Promise<number> =>
    (await sql<{ count: number }>`select total_changes() as count`.execute(tx)).rows[0]?.count ?? 0;
  const [table, before] = [sql.table(index), await changes()];
  await sql`insert into ${table} (${table}, rank) values ('merge', ${sql.lit(pages)})`.execute(tx);
  return (await changes()) - before > 1;
}

/**
 * FTS5 keeps a deleted row's tokens until it merges the segment that has them, so this merges all segments, in steps
 * that each take a transaction. Its `secure-delete` would not do: that leaves the start of each page's first token.
 */
export async function purgeDeletedRows(step: (work: (tx: Db) => Promise<boolean>) => Promise<boolean>): Promise<void> {
  for (const index of TEXT_INDEXES) {
    const advance = (pages: number): Promise<boolean> => step(async (tx) => !isPostgres(tx) && merge(tx, index, pages));
    // A merge that is under way may have copied the rows already, so it is finished before the whole one starts.
    while (await advance(MERGE_PAGES));
    if (await advance(-MERGE_PAGES)) while (await advance(MERGE_PAGES));
  }
}
