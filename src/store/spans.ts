// Filters by date, with no index that every write would pay for. Rows are stored roughly in order of time, so the
// earliest and the latest time in each block of rows tell where to look, as in PostgreSQL's BRIN.

import { type RawBuilder, sql } from "kysely";
import type { Span } from "../base/time.js";
import type { Db } from "./schema.js";

const TIMES = { tasks: "madeAtMs", audit: "atMs", transfers: "atMs" } as const;
export type Dated = keyof typeof TIMES;
export const DATED = Object.keys(TIMES) as Dated[];

const BLOCK = 512;
const BLOCKS_AT_ONCE = 8;

/** Bounds on `seq`, both left out. */
export interface Bounds {
  after?: number;
  before?: number;
}

/** The first `seq` past the blocks whose spans are recorded. */
function firstUnrecorded(table: Dated): RawBuilder<number> {
  return sql`(select coalesce(max(block) + 1, 0) * ${sql.lit(BLOCK)} from spans where name = ${sql.lit(table)})`;
}

/** Narrows the bounds to the blocks that may have a row within the span. */
export async function boundsOf(db: Db, table: Dated, span: Span, bounds: Bounds): Promise<Required<Bounds>> {
  const { after = 0, before = Number.MAX_SAFE_INTEGER } = bounds;
  if (span.sinceMs === undefined && span.untilMs === undefined) return { after, before };
  const { sinceMs = Number.MIN_SAFE_INTEGER, untilMs = Number.MAX_SAFE_INTEGER } = span;
  const { rows } = await sql<{ low: number | null; high: number | null }>`
    select min(low) as low, max(high) as high from (
      select min(block) * ${sql.lit(BLOCK)} as low, (max(block) + 1) * ${sql.lit(BLOCK)} as high from spans
        where name = ${sql.lit(table)} and "lastMs" >= ${sinceMs} and "firstMs" <= ${untilMs}
      union all
      select min(seq + 0), max(seq + 0) + 1 from ${sql.table(table)}
        where seq >= ${firstUnrecorded(table)} and ${isDuring(table, span)}
    ) as parts`.execute(db);
  return { after: Math.max(after, (rows[0]?.low ?? 0) - 1), before: Math.min(before, rows[0]?.high ?? 0) };
}

/** Written so that no index on the time is chosen, which would have all the span's rows read and sorted. */
export function isDuring(table: Dated, { sinceMs, untilMs }: Span): RawBuilder<boolean> {
  const time = sql`${sql.ref(TIMES[table])} + 0`;
  const since = sinceMs === undefined ? sql`true` : sql`${time} >= ${sinceMs}`;
  return untilMs === undefined ? sql`${since}` : sql`${since} and ${time} <= ${untilMs}`;
}

/** The next few blocks that are full and not yet recorded, as a range of `seq`. */
export async function dueBlocks(db: Db, table: Dated): Promise<{ from: number; to: number } | null> {
  const { rows } = await sql<{ first: number | null; last: number }>`select
    (select min(seq) from ${sql.table(table)} where seq >= ${firstUnrecorded(table)}) as first,
    (select max(seq) from ${sql.table(table)}) as last`.execute(db);
  const { first = null, last = 0 } = rows[0] ?? {};
  const startOf = (seq: number): number => seq - (seq % BLOCK);
  const from = startOf(first ?? last);
  const to = Math.min(startOf(last), from + BLOCKS_AT_ONCE * BLOCK);
  return to > from ? { from, to } : null;
}

/** No row of these blocks may be still to be committed. For tasks, that takes an exclusive transaction. */
export async function recordSpans(tx: Db, table: Dated): Promise<void> {
  const due = await dueBlocks(tx, table);
  if (!due) return;
  const time = sql.ref(TIMES[table]);
  await sql`insert into "spans" (name, block, "firstMs", "lastMs")
    select ${sql.lit(table)}, seq / ${sql.lit(BLOCK)}, min(${time}), max(${time}) from ${sql.table(table)}
    where seq >= ${due.from} and seq < ${due.to} group by 2`.execute(tx);
}
