// A clock that real processes share, and that a test can put forward to where a mail is repeated or a lease has run out.

import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { psql } from "../support/postgres.js";
import { scratch } from "../support/scratch.js";

/** A process has it if it is started with `env`. */
export function sharedClock() {
  const folder = scratch();
  const [offset, draft, preload] = ["offset", "draft", "clock.cjs"].map((name) => join(folder, name));
  let aheadMs = 0;
  writeFileSync(offset, "0");
  writeFileSync(
    preload,
    `const [{ readFileSync }, { now }] = [require("node:fs"), Date];
     Date.now = () => now() + Number(readFileSync(${JSON.stringify(offset)}, "utf8"));`,
  );
  return {
    env: { NODE_OPTIONS: `--require ${JSON.stringify(preload)}` },
    /** On PostgreSQL, each node's queue tells the time by its database. */
    advance(ms, users) {
      aheadMs += ms;
      writeFileSync(draft, String(aheadMs));
      renameSync(draft, offset);
      const row = `(null, interval '1 ms' * ${aheadMs})`;
      for (const { databaseUrl } of users.filter((each) => each.databaseUrl))
        psql(databaseUrl, `with old as (delete from test_clock) insert into test_clock values ${row}`);
    },
  };
}
