import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { expect, onTestFinished, test, vi } from "vitest";
import { eventually, scratch } from "../../test/support/scratch.js";
import { fact } from "./facts.js";
import { cancelJob, JobQueue, putJob } from "./jobs.js";
import { LEASE_MS, Lease } from "./leases.js";
import { MIGRATIONS } from "./migrations.js";
import { openSqlite } from "./sqlite.js";
import { Vault } from "./vault.js";

const counter = fact("counter");

async function open(path = join(scratch(), "test.db"), steps = MIGRATIONS) {
  const store = await openSqlite(path, steps);
  onTestFinished(() => store.close());
  const world = { now: 1000, nowMs: () => world.now, newId: randomUUID };
  return { store, path, world };
}

test("commits are durable", async () => {
  const { store } = await open();
  const { rows } = await store.read((db) => sql`select * from pragma_synchronous, pragma_journal_mode`.execute(db));
  expect(rows).toEqual([{ synchronous: 2, journal_mode: "wal" }]);
});

test("connections that read and then write lose no update", async () => {
  const first = await open();
  const second = await open(first.path);
  const increment = ({ store }) =>
    store.transaction(async (tx) => {
      const value = (await counter.read(tx)) ?? 0;
      await new Promise(setImmediate);
      await counter.write(tx, value + 1);
    });
  await Promise.all(Array.from({ length: 40 }, (_, index) => increment(index % 2 ? first : second)));
  expect(await first.store.read(counter.read)).toBe(40);
});

test("a commit by another connection is noticed", async () => {
  const { store, path } = await open();
  const listener = vi.fn();
  store.onChange(listener);
  await (await open(path)).store.transaction((tx) => counter.write(tx, 1));
  await eventually(() => expect(listener).toHaveBeenCalled());
});

test("a migration that fails leaves nothing behind, and can be run again", async () => {
  const { path } = await open();
  const create = (db) => db.schema.createTable("extra").addColumn("a", "text").execute();
  const broken = (db) => create(db).then(() => Promise.reject(new Error("halfway")));
  await expect(openSqlite(path, [...MIGRATIONS, broken])).rejects.toThrow("halfway");
  await open(path, [...MIGRATIONS, create]);
  await expect(openSqlite(path)).rejects.toMatchObject({ code: "store_too_new" });
});

test("a file that is no database gives a remedy", async () => {
  const path = join(scratch(), "test.db");
  writeFileSync(path, "These are my notes, and no database. ".repeat(10));
  await expect(openSqlite(path)).rejects.toMatchObject({ code: "store_failed" });
});

test("a job is leased to one worker, and passes on when that worker stops renewing it", async () => {
  const { store, world } = await open();
  const [first, second] = [new JobQueue(store, world), new JobQueue(store, world)];
  await store.transaction((tx) => putJob(tx, "send", "a", 2000));
  expect(await first.claim("send", { most: 5 })).toEqual([]);
  world.now = 2000;
  const [job] = await first.claim("send", { most: 5 });
  expect(await second.claim("send", { most: 5 })).toEqual([]);
  world.now += LEASE_MS;
  expect(await first.claim("send", { most: 5, running: [job] })).toEqual([]);
  const [taken] = await second.claim("send", { most: 5 });
  expect(taken).toMatchObject({ subject: "a", attempts: 2 });
  expect(await first.renew(job)).toBe(false);
  await first.finish(job);
  expect(await second.renew(taken)).toBe(true);
});

test("a job that is put again while it runs is kept, and one that is cancelled says so", async () => {
  const { store, world } = await open();
  const queue = new JobQueue(store, world);
  await store.transaction((tx) => putJob(tx, "send", "a", 0));
  const [job] = await queue.claim("send", { most: 1 });
  await store.transaction((tx) => putJob(tx, "send", "a", 0));
  await queue.finish(job);
  const [again] = await queue.claim("send", { most: 1 });
  await store.transaction((tx) => cancelJob(tx, "send", "a"));
  expect(await queue.renew(again)).toBe(false);
});

test("a lease has one holder until it is given up or runs out", async () => {
  const { store, world } = await open();
  const { signal } = new AbortController();
  const tryHold = () => new Lease(store, world, "mailbox").hold(signal, async () => {});
  const seen = [];
  await new Lease(store, world, "mailbox").hold(signal, async () => void seen.push(await tryHold()));
  await new Lease(store, world, "mailbox").hold(signal, async () => {
    world.now += LEASE_MS;
    seen.push(await tryHold());
  });
  expect(seen).toEqual([false, true]);
});

test("a secret opens only with its own master key", async () => {
  const { store, path } = await open();
  const [ours, theirs] = [new Vault(`${path}.key`), new Vault(`${path}.other`)];
  ours.createKey();
  await store.transaction((tx) => ours.write(tx, "signingKey", "open sesame"));
  const read = (vault) => store.read((db) => vault.read(db, "signingKey"));
  expect(await read(ours)).toBe("open sesame");
  await expect(read(theirs)).rejects.toMatchObject({ code: "master_key_missing" });
  theirs.createKey();
  await expect(read(theirs)).rejects.toMatchObject({ code: "master_key_wrong" });
  await expect(store.transaction((tx) => theirs.write(tx, "modelKey", "x"))).rejects.toMatchObject({
    code: "master_key_wrong",
  });
});
