// A PostgreSQL for the benchmark, and what it has spent.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import pg from "pg";
import { scratch } from "./support.mjs";

/** Linux gives a process's times in hundredths of a second. */
const TICK_MS = 10;
/** Statements are tracked only in a database that asks for it. */
const OPTIONS = "-c shared_preload_libraries=pg_stat_statements -c pg_stat_statements.track=none";

export const urlOf = (port, database) => `postgres://postgres@127.0.0.1:${port}/${database}`;

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

/** Of a process and its children, whether they still run or have ended. */
function cpuMsOf(pid) {
  const stat = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];
  const own = stat.slice(11, 15).map((ticks) => TICK_MS * ticks);
  return [...own, ...children.map(cpuMsOf)].reduce((sum, ms) => sum + ms);
}

export async function startPostgres() {
  const [folder, port] = [scratch(), await freePort()];
  const control = (verb) =>
    execFileSync("bash", ["scripts/postgres-lab.sh", verb, folder, String(port)], {
      env: { ...process.env, POSTGRES_LAB_OPTIONS: OPTIONS },
    });
  control("up");
  // The server is no child of this process, and must be stopped before its folder goes.
  process.prependListener("exit", () => control("down"));
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));
  const pid = Number.parseInt(readFileSync(join(folder, "data/postmaster.pid"), "utf8"), 10);
  const admin = new pg.Client(urlOf(port, "postgres"));
  await admin.connect();
  const rows = async (text, values) => (await admin.query(text, values)).rows;
  await rows("create extension pg_stat_statements; create extension pg_walinspect");
  let databases = 0;
  return {
    port,
    cpuMs: () => cpuMsOf(pid),
    close: () => admin.end(),

    async createDatabase({ tracked = false } = {}) {
      const name = `bench_${++databases}`;
      await rows(`create database ${name}`);
      if (tracked) await rows(`alter database ${name} set pg_stat_statements.track = top`);
      return name;
    },

    /** The returned function gives the statements since this call, slowest first, and the commits that wrote. */
    async startTally() {
      const [{ lsn }] = await rows("select pg_current_wal_flush_lsn() as lsn, pg_stat_statements_reset()");
      return async () => {
        const statements = await rows(
          "select query, calls::int, total_exec_time as ms from pg_stat_statements order by ms desc",
        );
        const [{ commits }] = await rows(
          `select count::int as commits from pg_get_wal_stats($1, pg_current_wal_flush_lsn(), true)
            where "resource_manager/record_type" = 'Transaction/COMMIT'`,
          [lsn],
        );
        return { statements, commits };
      };
    },
  };
}
