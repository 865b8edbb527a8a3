// A node on PostgreSQL, through Debian's PgBouncer.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import pg from "pg";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { codeOf } from "../../src/base/error.js";
import { createNode, openNode, serve } from "../../src/index.js";
import { connect } from "../../src/store/postgres/connect.js";
import { openPostgres } from "../../src/store/postgres/store.js";
import { completed, httpGuest } from "../support/guests.js";
import { asSuperuser, newDatabase } from "../support/place.js";
import { psql, startPostgres } from "../support/postgres.js";
import { eventually, freePort, scratch } from "../support/scratch.js";
import { debian } from "./lab.js";

await debian("pgbouncer");
const postgres = await startPostgres(await freePort(), "-c fsync=off");
afterAll(postgres.remove);

/** Gives the URL of an empty database behind a PgBouncer, which is at its defaults but for `settings`. */
async function pooled(settings = "") {
  const [folder, port, direct] = [scratch(), await freePort(), new URL(newDatabase(postgres.url, "template0"))];
  chmodSync(folder, 0o755);
  writeFileSync(join(folder, "users"), '"app" ""\n"postgres" ""\n');
  writeFileSync(
    join(folder, "pgbouncer.ini"),
    `[databases]\n* = host=127.0.0.1 port=${direct.port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = ${port}
unix_socket_dir =\nauth_type = trust\nauth_file = ${folder}/users\n${settings}\n`,
  );
  const pooler = spawn("pgbouncer", ["--user", "nobody", join(folder, "pgbouncer.ini")], { stdio: "ignore" });
  onTestFinished(() => (pooler.kill() ? once(pooler, "exit") : undefined));
  const url = Object.assign(direct, { port }).href;
  await eventually(() => psql(url, "select 1"));
  return url;
}

test("two instances make a node through a pooler, and one hears of the other's work", async () => {
  const place = { home: scratch(), databaseUrl: await pooled(), lang: "en" };
  const [first, second] = [await createNode({ ...place, name: "Platform" }), await openNode(place)];
  onTestFinished(() => first.close());
  const serving = await serve(second, { port: 0 });
  onTestFinished(() => second.close().then(serving.close));
  await first.config.set("url", serving.url);
  const guest = await httpGuest("scout", (task, response) => response.end(JSON.stringify(completed(task))));
  await first.peers.add(guest.card);
  const { taskId } = await first.delegate({ to: "scout", input: { topic: "x" } });
  expect(await first.tasks.wait(taskId)).toMatchObject({ status: "completed" });
  expect([guest.tasks.length, (await second.audit.verify()).ok]).toEqual([1, true]);
});

test("a pooler that is told to ignore start-up options costs a node neither its limits nor its lesser role", async () => {
  const store = await openPostgres(asSuperuser(await pooled("ignore_startup_parameters = options")));
  onTestFinished(() => store.close());
  const session = sql`select current_user as role, current_schema as schema, current_setting('lock_timeout') as wait`;
  expect((await store.read((db) => session.execute(db))).rows).toEqual([
    { role: "errandry_node", schema: "errandry", wait: "30s" },
  ]);
});

test.each([
  ["transaction mode", "pool_mode = transaction"],
  ["transaction mode that takes its connections in turn", "pool_mode = transaction\nserver_round_robin = 1"],
  ["statement mode", "pool_mode = statement"],
])("a pooler in %s is refused before anything is made", async (_name, settings) => {
  const databaseUrl = await pooled(settings);
  const busy = () => once(spawn("psql", [databaseUrl, "-c", "select pg_sleep(0.3)"], { stdio: "ignore" }), "exit");
  await Promise.all([busy(), busy(), busy()]);
  await expect(createNode({ home: scratch(), databaseUrl, name: "Platform" })).rejects.toMatchObject({
    code: "database_pooler_mode",
    remedy: expect.stringContaining("pool_mode=session"),
  });
  expect(psql(databaseUrl, "select count(*) from pg_namespace where nspname like 'errandry%'")).toBe("0");
});

test("other clients' traffic does not hide that a pooler is in transaction mode", async () => {
  const [url, state] = [await pooled("pool_mode = transaction"), { isOver: false }];
  const traffic = Array.from({ length: 12 }, async () => {
    const client = new pg.Client(url);
    await client.connect();
    while (!state.isOver) await client.query("select pg_sleep(random() * 0.004)");
    await client.end();
  });
  const verdicts = new Set();
  for (let tries = 0; tries < 40; tries++) verdicts.add(await connect(url).then(({ pool }) => pool.end(), codeOf));
  state.isOver = true;
  await Promise.all(traffic);
  expect([...verdicts]).toEqual(["database_pooler_mode"]);
});
