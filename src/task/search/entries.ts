// The tasks' entries in the full-text index. A task's own transaction writes none: its events lead the indexer to it.

import { sql } from "kysely";
import { inserter, prepared } from "../../store/prepared.js";
import type { Db, Tables } from "../../store/schema.js";
import { deleteRows, type IdRange, isAmong, putRows } from "../../store/text-index.js";
import type { Task } from "../types.js";

/** A task's tokens are one row of `words`, under its `seq`, or else up to this many rows of `longWords`. */
export const MAX_PARTS = 2 ** 20;

/** Changes whenever a task's searchable text may have, and is known without reading that text. */
const VERSION = sql<string>`octet_length(terms) || case when "keptSinceMs" is null then ' emptied' else '' end
  || coalesce(' ' || octet_length(result) || ' ' || status || ' ' || "tookMs", '')`;

/** A task as it stood when it was read. */
export interface Versioned {
  seq: number;
  version: string;
}

const addToBacklog = inserter("unindexed");

/** For a task that has just been stored. One that was imported may have no event. */
export async function makeSearchable(tx: Db, { key, isDormant }: Task): Promise<void> {
  if (isDormant) await addToBacklog(tx, { taskKey: key });
}

function partsFrom(seq: number, first: number): IdRange {
  return { after: seq * MAX_PARTS + first - 1, before: (seq + 1) * MAX_PARTS };
}

const deleteWhole = (tx: Db, seq: number): Promise<void> =>
  deleteRows(tx, "words", { after: seq - 1, before: seq + 1 });

/** Whatever is left of the task after this transaction is indexed afresh. */
export async function eraseFromSearch(tx: Db, key: string): Promise<void> {
  const { seq } = await tx.selectFrom("tasks").select("seq").where("key", "=", key).executeTakeFirstOrThrow();
  await deleteWhole(tx, seq);
  await deleteRows(tx, "longWords", partsFrom(seq, 0));
  await tx.deleteFrom("indexed").where("taskSeq", "=", seq).execute();
  await addToBacklog(tx, { taskKey: key });
}

function outdated(db: Db) {
  return db
    .selectFrom("tasks")
    .leftJoin("indexed", "taskSeq", "seq")
    .select(["seq", VERSION.as("version")])
    .where(sql`coalesce(version, '')`, "!=", VERSION);
}

/** Those of the tasks whose entry is missing or out of date. */
export function listOutdated(db: Db, keys: string[]): Promise<(Versioned & { bytes: number })[]> {
  return outdated(db)
    .select(sql<number>`octet_length(terms) + coalesce(octet_length(result), 0)`.as("bytes"))
    .where(isAmong(db, "key", keys))
    .orderBy("seq")
    .execute();
}

/** Tokens are made outside the transaction. Meanwhile a task may have been erased, changed or indexed by another. */
async function stillDue<Read extends Versioned>(tx: Db, read: Read[]): Promise<(Read & { isLong: boolean })[]> {
  const seqs = read.map(({ seq }) => seq);
  const rows = await outdated(tx)
    .select("isLong")
    .where(isAmong(tx, "seq", seqs))
    .execute();
  const bySeq = new Map(rows.map((row) => [row.seq, row]));
  return read.flatMap((each) => {
    const row = bySeq.get(each.seq);
    return row?.version === each.version ? [{ ...each, isLong: row.isLong === 1 }] : [];
  });
}

const upsertIndexed = prepared((tx, row: Tables["indexed"]) =>
  tx
    .insertInto("indexed")
    .values(row)
    .onConflict((conflict) => conflict.column("taskSeq").doUpdateSet({ version: row.version, isLong: row.isLong })),
);

async function markIndexed(tx: Db, { seq, version }: Versioned, isLong: boolean): Promise<void> {
  await upsertIndexed(tx, { taskSeq: seq, version, isLong: Number(isLong) });
}

/** Gives false if it had to leave any out. */
export async function putEntries(tx: Db, entries: (Versioned & { tokens: string })[]): Promise<boolean> {
  if (entries.length === 0) return true;
  const due = await stillDue(tx, entries);
  for (const { seq, isLong } of due) if (isLong) await deleteRows(tx, "longWords", partsFrom(seq, 0));
  await putRows(
    tx,
    "words",
    due.map(({ seq, tokens }) => [seq, tokens]),
  );
  for (const entry of due) await markIndexed(tx, entry, false);
  return due.length === entries.length;
}

/** One part of a long task's entry, which counts as out of date until its last. Gives false if it is no longer due. */
export async function putPart(
  tx: Db,
  task: Versioned,
  part: number,
  tokens: string,
  isLast: boolean,
): Promise<boolean> {
  const { seq } = task;
  if ((await stillDue(tx, [task])).length === 0) return false;
  await putRows(tx, "longWords", [[seq * MAX_PARTS + part, tokens]]);
  await markIndexed(tx, isLast ? task : { seq, version: "" }, true);
  if (isLast) await deleteWhole(tx, seq).then(() => deleteRows(tx, "longWords", partsFrom(seq, part + 1)));
  return true;
}
