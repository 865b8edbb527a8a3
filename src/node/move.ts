// Moves a node from its SQLite file to PostgreSQL.

import { verifyChain } from "../audit/chain.js";
import { fail, NodeError } from "../base/error.js";
import { verifyFunds } from "../engine/funds.js";
import { identity, movedAt } from "../settings/queries.js";
import { countLeases } from "../store/leases.js";
import { copyDatabase } from "../store/move.js";
import { openPostgres } from "../store/postgres/store.js";
import type { Db } from "../store/schema.js";
import { databaseUrlOf, homeOf, type OpenOptions, openSqliteNode } from "./open.js";

export interface MoveReport {
  /** By table: the rows that were copied, read back and found the same. */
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
        if (await identity.read(to)) fail("database_taken");
        const rows = await copyDatabase(from, to, target.jobs);
        return { rows, head: await checkBooks(to) };
      });
      await movedAt.write(from, Date.now());
      return report;
    });
    return await moving.finally(() => target.close());
  } finally {
    await source.close();
  }
}
