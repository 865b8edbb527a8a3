// What only PostgreSQL has: roles, row-level security, and a node's move there.

import { writeFileSync } from "node:fs";
import { Socket } from "node:net";
import { dirname, join } from "node:path";
import { sql } from "kysely";
import { expect, onTestFinished, test, vi } from "vitest";
import { createNode, openNode } from "../../src/index.js";
import { actFor, readingAs } from "../../src/store/connection.js";
import { Listener } from "../../src/store/postgres/listener.js";
import { Server } from "../../src/store/postgres/server.js";
import { openPostgres } from "../../src/store/postgres/store.js";
import { served } from "../support/admin.js";
import { pairByHttp, user } from "../support/cli.js";
import { asSuperuser, newDatabase, POSTGRES, tamper } from "../support/place.js";
import { psql } from "../support/postgres.js";
import { eventually, freePort, httpServer, scratch } from "../support/scratch.js";
import { worker } from "../support/workflow.js";

const emptyDatabase = () => newDatabase(POSTGRES, "template0");

test.each([
  ["an ordinary role", (url) => url],
  ["a superuser", asSuperuser],
])("under %s, a query that forgets its customer gets no other's rows", async (_name, as) => {
  const databaseUrl = as(emptyDatabase());
  const node = await createNode({ home: scratch(), databaseUrl, name: "Platform" });
  onTestFinished(() => node.close());
  await node.data.put("notes", [{ owner: "public" }], { public: true });
  for (const customer of ["acme", "rival"]) {
    await node.customers.add(customer);
    await node.data.put("notes", [{ owner: customer }], { customer });
  }
  const store = await openPostgres(databaseUrl);
  onTestFinished(() => store.close());
  const run = (owner, query) =>
    store.transaction(async (tx) => {
      if (owner !== null) await actFor(tx, owner);
      return (await query.execute(tx)).rows;
    });
  const everything = sql`select owner from records union all select owner from collections`;
  expect(await run("acme", everything)).toEqual([{ owner: "acme" }, { owner: "acme" }]);
  expect([await run(null, everything), await run(null, sql`delete from records returning owner`)]).toEqual([[], []]);
  await expect(run("acme", sql`update records set owner = 'rival', position = 1`)).rejects.toThrow(
    "row-level security",
  );
  expect(await node.data.list()).toHaveLength(3);
});

test("every table with a customer's rows shows a query with no condition only its reader's own", async () => {
  const { node, databaseUrl } = await served("Platform");
  const hook = await httpServer((_request, response) => response.end());
  for (const customer of ["acme", "rival"]) {
    await node.customers.add(customer);
    await node.customers.topup(customer, 5);
    await node.peers.add((await worker(`for-${customer}`, ["work"])).card, { customer });
    await node.peers.set(`for-${customer}`, { pricePerTask: 0.5 });
    await node.tokens.issue({ customer });
    await node.webhooks.add(hook.url, { customer });
    const workflow = { steps: [{ id: "a", capability: "work", input: { customer }, filesFrom: ["run"] }] };
    const files = [{ name: `${customer}.txt`, bytes: Buffer.from(customer) }];
    await node.workflows.wait((await node.workflows.run(workflow, { id: `${customer}-run`, customer, files })).runId);
    await node.schedules.add(customer, { cron: "0 9 * * mon", workflow, customer });
    await node.invoices.create({ customer });
    await node.invoices.create({ peer: `for-${customer}` });
  }
  const tablesWhere = (condition) =>
    psql(databaseUrl, `select relname from pg_class where relnamespace = 'errandry'::regnamespace and ${condition}`);
  const guarded = tablesWhere("relforcerowsecurity and relname not in ('records', 'collections')").split("\n");
  const tablesNaming = async (reader, word) => {
    const found = [];
    for (const table of guarded) {
      const all = (db) => sql`select * from ${sql.table(table)}`.execute(db);
      const { rows } = await node.context.store.read((db) => readingAs(db, reader, all));
      if (JSON.stringify(rows).includes(word)) found.push(table);
    }
    return found;
  };
  const own = await tablesNaming("customer:acme", "acme");
  expect([own.length > 14, own]).toEqual([
    true,
    (await tablesNaming(null, "acme")).filter((each) => each !== "secrets"),
  ]);
  expect(await tablesNaming("vendor:for-acme", "for-acme")).toEqual(expect.arrayContaining(["tasks", "invoices"]));
  for (const reader of ["customer:acme", "vendor:for-acme", "", "customer:"])
    expect(await tablesNaming(reader, "rival"), reader).toEqual([]);
  expect(psql(databaseUrl, "select count(*) from errandry.tasks")).toBe("0");
  // A new table is guarded, or else named here. docs/deployment.md says why the search index is not.
  expect(tablesWhere("relkind = 'r' and not relforcerowsecurity").split("\n").sort().join(" ")).toBe(
    "facts format indexed jobs leases longWords peers rates revision spans unindexed usage words",
  );
});

test("instances that start together on an empty database make one node", async () => {
  const options = { home: scratch(), databaseUrl: emptyDatabase(), name: "Platform" };
  const outcomes = await Promise.allSettled([1, 2, 3].map(() => createNode(options).then((node) => node.close())));
  for (const { reason } of outcomes) expect([undefined, "database_taken", "node_exists"]).toContain(reason?.code);
  expect(outcomes.filter(({ status }) => status === "fulfilled")).toHaveLength(1);
});

test("a database that cannot be used gives a remedy, and never its password", async () => {
  const alice = await user("Alice");
  const withPassword = (url) => url.replace("app@", "app:hunter2@");
  for (const [url, code] of [
    [`postgres://app:hunter2@127.0.0.1:${await freePort()}/errandry`, "store_failed"],
    [withPassword(`${alice.databaseUrl}_missing`), "store_failed"],
    [`${withPassword(alice.databaseUrl)}?sslrootcert=${scratch()}/missing.pem`, "store_failed"],
    ["mysql://app:hunter2@127.0.0.1/errandry", "database_url_invalid"],
    [withPassword(emptyDatabase()), "database_empty"],
  ]) {
    const refusal = await alice.refusal(["status"], { env: { ERRANDRY_DATABASE_URL: url } });
    expect([refusal.code, JSON.stringify(refusal).includes("hunter2")]).toEqual([code, false]);
  }
  expect((await alice.refusal(["backup", "copy.db"])).remedy).toContain("pg_dump");
  tamper(alice, "update format set version = version + 1; drop schema errandry_jobs cascade");
  expect((await alice.refusal(["serve"])).code).toBe("store_too_new");
  expect(psql(alice.databaseUrl, "select count(*) from pg_namespace where nspname = 'errandry_jobs'")).toBe("0");
});

test("a listener whose certificate cannot be read tries again, and its connection is probed while it idles", async () => {
  const certificate = join(scratch(), "ca.pem");
  const server = new Server(`${emptyDatabase()}?sslmode=disable&sslrootcert=${certificate}`);
  const [onNews, probing] = [vi.fn(), vi.spyOn(Socket.prototype, "setKeepAlive")];
  const listener = new Listener(server, onNews);
  onTestFinished(() => listener.stop().finally(() => probing.mockRestore()));
  listener.start();
  writeFileSync(certificate, "");
  await eventually(() => expect(onNews).toHaveBeenCalledWith(null));
  expect(probing).toHaveBeenCalledWith(true, 30_000);
});

test("a SQLite node moves whole, goes on with its open task, and cannot be used in its old place", async () => {
  const { alice, bob } = await pairByHttp({ server: null });
  await bob.setRunner();
  const provider = await bob.serve();
  await alice.json(["delegate", "整理资料", "--to", "Bob", "--wait"]);
  await provider.stop();
  await alice.json(["delegate", "unsent", "--to", "Bob", "--id", "open"]);
  await alice.json(["customer", "add", "acme"]);
  for (const whose of [["--public"], ["--customer", "acme"]])
    await alice.json(["data", "put", "rows", "-", ...whose], { input: `n\n${"1\n".repeat(120)}` });
  const env = { ERRANDRY_DATABASE_URL: emptyDatabase() };

  const serving = await alice.serve();
  expect((await alice.refusal(["database", "move"], { env })).code).toBe("node_busy");
  await serving.stop();
  expect((await alice.refusal(["database", "move"])).code).toBe("database_url_missing");
  expect(
    (await alice.refusal(["database", "move"], { env: { ERRANDRY_DATABASE_URL: (await user("Other")).databaseUrl } }))
      .code,
  ).toBe("database_taken");
  const shown = async (databaseUrl) => {
    const node = await openNode({ home: alice.home, databaseUrl });
    const lists = [
      node.tasks.list(),
      node.messages.list(),
      node.ledger.show(),
      node.audit.list(),
      node.data.list(),
      node.peers.list(),
    ];
    return Promise.all(lists).finally(() => node.close());
  };
  const [before, { head }] = [await shown(""), await alice.json(["audit", "verify"])];
  expect(await alice.json(["task", "list", "--search", "open"])).toHaveLength(1);
  const [leftOpen, { file }] = [await openNode({ home: alice.home }), await alice.json(["backup", "errandry.db"])];
  onTestFinished(() => leftOpen.close());
  expect(await alice.json(["database", "move"], { env })).toMatchObject({ head, rows: { tasks: 2, records: 240 } });
  expect(await shown(env.ERRANDRY_DATABASE_URL)).toEqual(before);
  expect(await alice.json(["task", "list", "--search", "open"], { env })).toMatchObject([{ taskId: "open" }]);
  expect((await alice.refusal(["status"])).code).toBe("node_moved");
  await expect(leftOpen.delegate({ to: "Bob", description: "lost?" })).rejects.toMatchObject({ code: "node_moved" });
  // The copy is the file as a move would leave it if it died just before marking it.
  await alice.json(["--home", dirname(file), "database", "move"], { env });
  expect((await alice.refusal(["--home", dirname(file), "status"])).code).toBe("node_moved");

  await bob.serve();
  expect(await alice.json(["task", "wait", "open"], { env })).toMatchObject({
    status: "completed",
    bill: { status: "approved" },
  });
  expect(await alice.json(["audit", "verify", "--head", head], { env })).toMatchObject({ ok: true });
});

test("a node whose books do not verify is not moved", async () => {
  const alice = await user("Alice", { server: null, init: ["--topup", "1"] });
  tamper(alice, "update audit set details = '{\"x\":1}'");
  const env = { ERRANDRY_DATABASE_URL: emptyDatabase() };
  expect((await alice.refusal(["database", "move"], { env })).code).toBe("audit_entry_altered");
  expect([(await alice.json(["status"])).balance, (await alice.refusal(["status"], { env })).code]).toEqual([
    1,
    "database_empty",
  ]);
});
