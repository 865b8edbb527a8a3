// Where a test's node keeps its data: a SQLite file, or in a project that has a server, a PostgreSQL database of its own.

import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { inject, onTestFinished } from "vitest";
import { psql, withDatabase } from "./postgres.js";
import { scratch } from "./scratch.js";

export const POSTGRES = inject("postgres");

export const asSuperuser = (url) => url.replace("app@", "postgres@");

export function newDatabase(server = POSTGRES, template = "prepared") {
  const name = `test_${randomUUID().replaceAll("-", "")}`;
  psql(server, `create database ${name} template ${template}`);
  if (server === POSTGRES) onTestFinished(() => void psql(asSuperuser(server), `drop database ${name} with (force)`));
  return withDatabase(server, name);
}

/** The options that open it. */
export function newPlace(server = POSTGRES) {
  return { home: scratch(), databaseUrl: server ? newDatabase(server) : "" };
}

/** A clock that the test moves, for nodes and for their queues. Without a time to stop at, it also runs by itself. */
export function testClock(stoppedAtMs = null) {
  let aheadMs = 0;
  const urls = [];
  const stopped = stoppedAtMs === null ? "null" : `'${new Date(stoppedAtMs).toISOString()}'`;
  const tell = (url) =>
    psql(
      url,
      `with old as (delete from test_clock) insert into test_clock values (${stopped}, interval '1 ms' * ${aheadMs})`,
    );
  return {
    world: { nowMs: () => (stoppedAtMs ?? Date.now()) + aheadMs, newId: () => randomUUID() },
    /** A new place under this clock. */
    newPlace() {
      const place = newPlace();
      if (place.databaseUrl) tell(urls[urls.push(place.databaseUrl) - 1]);
      return place;
    },
    advance(ms) {
      aheadMs += ms;
      if (ms !== 0) urls.forEach(tell);
    },
  };
}

/** Changes a node's database behind its back. */
export function tamper({ home, databaseUrl }, statement) {
  if (databaseUrl)
    return void psql(databaseUrl, `set search_path = errandry; set errandry.reader = node; ${statement}`);
  const db = new Sqlite(join(home, "errandry.db"));
  db.exec(statement);
  db.close();
}

/** All that a node has stored, for a search for what must not be there. */
export function storedText({ home, databaseUrl }) {
  const dump =
    databaseUrl &&
    execFileSync("pg_dump", ["--data-only", asSuperuser(databaseUrl)], {
      encoding: "latin1",
      stdio: "pipe",
      maxBuffer: 1e9,
    });
  return [dump, ...readdirSync(home).map((file) => readFileSync(join(home, file), "latin1"))].join();
}
