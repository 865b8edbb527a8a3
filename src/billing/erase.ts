// Retention's share of the ledger: what a payment says of its task. Ids, names and figures stay.

import type { Db } from "../store/schema.js";
import type { Memo } from "./ledger.js";

const PAGE = 200;

async function erase(tx: Db, rows: { seq: number; memo: string }[]): Promise<void> {
  for (const row of rows) {
    const { lines, record, description: _description, ...rest } = JSON.parse(row.memo) as Memo;
    // An import knows its own transactions by their record.
    const memo: Memo = { ...rest, lines: lines && { ...lines, description: null }, record: record && {} };
    await tx
      .updateTable("transfers")
      .set({ memo: JSON.stringify(memo) })
      .where("seq", "=", row.seq)
      .execute();
  }
}

export async function eraseMemos(tx: Db, taskKey: string): Promise<void> {
  await erase(tx, await tx.selectFrom("transfers").select(["seq", "memo"]).where("taskKey", "=", taskKey).execute());
}

/** Empties a page of the old payments that were imported without their tasks. Gives false if there was none. */
export async function eraseStrayMemos(tx: Db, beforeMs: number): Promise<boolean> {
  const rows = await tx
    .selectFrom("transfers")
    .select(["seq", "memo"])
    .where("taskKey", "is", null)
    .where("type", "in", ["spend", "earn"])
    .where("atMs", "<", beforeMs)
    .where("memo", "like", '%"record":{"%')
    .limit(PAGE)
    .execute();
  await erase(tx, rows);
  return rows.length > 0;
}
