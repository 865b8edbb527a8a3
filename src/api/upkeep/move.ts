// Moves a node from its SQLite file to PostgreSQL.

import { verifyChain } from "../../audit/chain.js";
import { listAudit } from "../../audit/log.js";
import { fail, NodeError } from "../../base/error.js";
import { verifyFunds } from "../../engine/money/funds.js";
import { identity, movedAt } from "../../settings/queries.js";
import { countLeases } from "../../store/leases.js";
import { copyDatabase, refuseWrites } from "../../store/move.js";
import { openPostgres } from "../../store/postgres/store.js";
import type { Db } from "../../store/schema.js";
import { databaseUrlOf, homeOf, type OpenOptions, openSqliteNode } from "../open.js";

export interface MoveReport {
  /** By table: the rows that were copied, read back and found the same. Empty if an earlier run did that. */
  rows: Record<string, number>;
  /** The audit log's head, which the move does not change. */
  head: string;
}

async function checkBooks(db: Db): Promise<string> {
  const { head, fault } = await verifyChain(db);
  const first = fault ?? (await verifyFunds(db)).faults[0];
  if (first) throw new NodeError(first);
  return head.hash;
}

/** An earlier move died between its two commits, and nothing has happened in the file since. */
async function isCopyOf(source: Db, target: Db): Promise<boolean> {
  const [last] = await listAudit(source, {}, 1);
  return last !== undefined && (await listAudit(target, {}, 1, last.seq - 1))[0]?.logId === last.logId;
}

/** All or nothing. The file is then marked, because two copies of one node would each pay the same bills. */
export async function moveToPostgres(options: OpenOptions): Promise<MoveReport> {
  const url = databaseUrlOf(options) ?? fail("database_url_missing");
  const source = await openSqliteNode(homeOf(options));
  try {
    const target = await openPostgres(url);
    // The file's write lock is held throughout, so nothing can be added to it behind the copy.
    const moving = source.transaction(async (from) => {
      if (await movedAt.read(from)) fail("node_moved", { home: homeOf(options) });
      if ((await countLeases(from, Date.now())) > 0) fail("node_busy");
      const report = await target.transaction(async (to) => {
        const isTaken = (await identity.read(to)) !== null;
        if (isTaken && !(await isCopyOf(from, to))) fail("database_taken");
        const rows = isTaken ? {} : await copyDatabase(from, to, target.jobs);
        return { rows, head: await checkBooks(to) };
      });
      await movedAt.write(from, Date.now());
      await refuseWrites(from);
      return report;
    });
    return await moving.finally(() => target.close());
  } finally {
    await source.close();
  }
}
