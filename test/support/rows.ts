import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { psql } from "./postgres.js";

/** Counts behind a node's back. `from` is a table, and may go on with a condition. */
export function countRows({ home, databaseUrl }, from) {
  if (databaseUrl)
    return Number(psql(databaseUrl, "set errandry.reader = node", `select count(*) from errandry.${from}`));
  const db = new Sqlite(join(home, "errandry.db"), { readonly: true });
  const count = db.prepare(`select count(*) from ${from}`).pluck().get();
  db.close();
  return count;
}
