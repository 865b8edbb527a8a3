import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { expect, onTestFinished, test, vi } from "vitest";
import { POSTGRES, testClock } from "../../test/support/place.js";
import { eventually, scratch } from "../../test/support/scratch.js";
import { fact } from "./facts.js";
import { LEASE_MS, Lease } from "./leases.js";
import { MIGRATIONS } from "./migrations.js";
import { openPostgres } from "./postgres/store.js";
import { prepared } from "./prepared.js";
import { openSqlite } from "./sqlite/store.js";
import { startsWith } from "./store.js";
import { Vault } from "./vault.js";

const counter = fact("counter");

async function open(place, steps = MIGRATIONS) {
  const clock = testClock(Date.UTC(2030, 0));
  const { home, databaseUrl } = place ?? clock.newPlace();
  const store = await (databaseUrl ? openPostgres(databaseUrl, steps) : openSqlite(join(home, "test.db"), steps));
  onTestFinished(() => store.close());
  const { world } = clock;
  const put = (subject, inMs = 0, group = "") =>
    store.transaction((tx) =>
      store.jobs.put(tx, { kind: "send", subject, group, dueAtMs: world.nowMs() + inMs }, world.nowMs()),
    );
  return { store, place: { home, databaseUrl }, ...clock, put };
}

test("commits are durable", async () => {
  const { store } = await open();
  const query = POSTGRES ? sql`show synchronous_commit` : sql`select * from pragma_synchronous, pragma_journal_mode`;
  const { rows } = await store.transaction((tx) => query.execute(tx));
  expect(rows).toEqual([POSTGRES ? { synchronous_commit: "on" } : { synchronous: 2, journal_mode: "wal" }]);
});

test("connections that read and then write lose no update", async () => {
  const first = await open();
  const second = await open(first.place);
  const increment = ({ store }) =>
    store.transaction(async (tx) => {
      const value = (await counter.read(tx)) ?? 0;
      await new Promise(setImmediate);
      await counter.write(tx, value + 1);
    });
  await Promise.all(Array.from({ length: 40 }, (_, index) => increment(index % 2 ? first : second)));
  expect(await first.store.read(counter.read)).toBe(40);
});

test("transactions that wait together each succeed or fail alone, and what was undone is not remembered", async () => {
  const { store } = await open();
  const add = (amount) =>
    store.transaction(async (tx) => {
      await counter.write(tx, ((await counter.read(tx)) ?? 0) + amount);
      if (amount === 10) throw new Error("refused");
    });
  const outcomes = await Promise.allSettled([1, 10, 100, 10].map(add));
  expect(outcomes.map(({ status }) => status)).toEqual(["fulfilled", "rejected", "fulfilled", "rejected"]);
  expect(await store.read(counter.read)).toBe(101);
});

test.skipIf(POSTGRES)("when a shared commit is lost, none of its transactions is told that it succeeded", async () => {
  const { store } = await open();
  await store.transaction((tx) => sql`pragma max_page_count = 200`.execute(tx));
  const write = (value) => store.transaction((tx) => counter.write(tx, value));
  const outcomes = await Promise.allSettled([
    write(1),
    store.transaction((tx) => sql`insert or rollback into facts values ('counter', '2')`.execute(tx)),
  ]);
  expect(outcomes.map(({ status }) => status)).toEqual(["rejected", "rejected"]);
  expect(await store.read(counter.read)).toBeNull();
  await expect(write("x".repeat(1e6))).rejects.toMatchObject({ code: "store_failed" });
  await write(3);
  expect(await store.read(counter.read)).toBe(3);
});

test("a prepared query follows the shape of its values, and may not compute with one", async () => {
  const { store } = await open();
  await store.transaction((tx) => Promise.all(["a", "b"].map((name) => fact(name).write(tx, 1))));
  const find = prepared((db, { names }) =>
    db
      .selectFrom("facts")
      .select("name")
      .$if(names !== null, (query) => query.where("name", "in", names)),
  );
  for (const [names, count] of [
    [["a"], 1],
    [["c"], 0],
    [[], 0],
    [["a", "b"], 2],
    [null, 2],
  ])
    expect(await store.read((db) => find(db, { names }))).toHaveLength(count);
  const wrong = prepared((db, { name }) => db.selectFrom("facts").selectAll().where("name", "=", `${name}!`));
  await expect(store.read((db) => wrong(db, { name: "a" }))).rejects.toThrow(/only pass/);
});

test("a commit by another connection is noticed", async () => {
  const { store, place } = await open();
  const listener = vi.fn();
  store.onChange(listener);
  await (await open(place)).store.transaction((tx) => counter.write(tx, 1));
  await eventually(() => expect(listener).toHaveBeenCalled());
});

test("a migration that fails leaves nothing behind, and can be run again", async () => {
  const { place } = await open();
  const create = (db) => db.schema.createTable("extra").addColumn("a", "text").execute();
  const broken = (db) => create(db).then(() => Promise.reject(new Error("halfway")));
  await expect(open(place, [...MIGRATIONS, broken])).rejects.toThrow("halfway");
  await open(place, [...MIGRATIONS, create]);
  await expect(open(place)).rejects.toMatchObject({ code: "store_too_new" });
});

test("a file that is no database gives a remedy", async () => {
  const path = join(scratch(), "test.db");
  writeFileSync(path, "These are my notes, and no database. ".repeat(10));
  await expect(openSqlite(path)).rejects.toMatchObject({ code: "store_failed" });
});

test("a job is leased to one worker, and passes on when that worker stops renewing it", async () => {
  const { store, world, advance, put } = await open();
  const [first, second] = [store.jobs.queue(world), store.jobs.queue(world)];
  await put("a", 1000);
  expect(await first.claim("send", { most: 5 })).toEqual([]);
  advance(1000);
  const [job] = await first.claim("send", { most: 5 });
  advance(9000);
  expect([await first.renew(job), await second.claim("send", { most: 5 })]).toEqual([true, []]);
  advance(9000);
  expect(await second.claim("send", { most: 5 })).toEqual([]);
  advance(LEASE_MS);
  expect(await first.claim("send", { most: 5, running: [job] })).toEqual([]);
  const [taken] = await second.claim("send", { most: 5 });
  expect(taken).toMatchObject({ subject: "a", attempts: 2 });
  expect(await first.renew(job)).toBe(false);
  await first.finish(job);
  expect(await second.renew(taken)).toBe(true);
});

test("a job that is renewed stays with its worker for longer than the longest run", async () => {
  const { store, world, advance, put } = await open();
  const [first, second] = [store.jobs.queue(world), store.jobs.queue(world)];
  await put("a");
  const [job] = await first.claim("send", { most: 1 });
  advance(8 * 86_400_000);
  expect(await first.renew(job)).toBe(true);
  expect([await second.claim("send", { most: 1 }), await first.renew(job)]).toEqual([[], true]);
});

test("a job that is put again while it runs is kept, and one that is cancelled says so", async () => {
  const { store, world, put } = await open();
  const queue = store.jobs.queue(world);
  await put("a");
  const [job] = await queue.claim("send", { most: 1 });
  await put("a");
  expect(await store.jobs.queue(world).claim("send", { most: 1 })).toEqual([]);
  await queue.finish(job, world.nowMs() + 60_000);
  const [again] = await queue.claim("send", { most: 1 });
  await store.transaction((tx) => store.jobs.cancel(tx, again));
  expect([await queue.renew(again), await store.read((db) => store.jobs.has(db, again))]).toEqual([false, false]);
});

test("a job goes with its transaction, and putting it again only moves it", async () => {
  const { store, world, advance, put } = await open();
  const lost = { kind: "send", subject: "lost", group: "", dueAtMs: 0 };
  await expect(
    store.transaction((tx) => store.jobs.put(tx, lost, 0).then(() => Promise.reject(new Error("no")))),
  ).rejects.toThrow("no");
  await put("a");
  await put("a", 30 * 86_400_000);
  const queue = store.jobs.queue(world);
  expect(await queue.claim("send", { most: 5 })).toEqual([]);
  advance(400 * 86_400_000);
  expect(await queue.claim("send", { most: 5 })).toMatchObject([{ subject: "a", attempts: 1 }]);
});

test.each([{ groups: ["ours"] }, { skipping: ["a", "b", "c"] }])(
  "a claim for %j finds a job behind those that it does not want",
  async (wanted) => {
    const { store, world, advance, put } = await open();
    for (const subject of ["a", "b", "c", "d"]) {
      await put(subject, 0, subject === "d" ? "ours" : "theirs");
      advance(1);
    }
    const queue = store.jobs.queue(world);
    expect(await queue.claim("send", { most: 2, ...wanted })).toMatchObject([{ subject: "d" }]);
    expect((await queue.claim("send", { most: 9 })).map(({ attempts }) => attempts)).toEqual([1, 1, 1]);
  },
);

test("a job that was passed over because it was still running is found once it has ended", async () => {
  const { store, world, put } = await open();
  await put("a", 0);
  const queue = store.jobs.queue(world);
  const running = await queue.claim("send", { most: 2 });
  await queue.finish(running[0], world.nowMs());
  expect(await queue.claim("send", { most: 2, running })).toEqual([]);
  expect(await queue.claim("send", { most: 2 })).toMatchObject([{ subject: "a", attempts: 2 }]);
});

test("a group's limit holds among all workers, and leaves other groups free", async () => {
  const { store, place, world, put } = await open();
  for (const subject of ["a", "b", "c", "d", "e"]) await put(subject, 0, "slow");
  await put("f", 0, "quick");
  const queues = [store, (await open(place)).store].map((each) => each.jobs.queue(world));
  expect(await queues[0].claim("send", { most: 9, groups: ["other"] })).toEqual([]);
  const claims = await Promise.all(
    [...queues, ...queues].map((queue) => queue.claim("send", { most: 9, mostOfGroup: 2 })),
  );
  expect(
    claims
      .flat()
      .map(({ group }) => group)
      .sort(),
  ).toEqual(["quick", "slow", "slow"]);
});

test("text is searched by its bytes, and may hold anything", async () => {
  const { store } = await open();
  const names = ["a", "a-1", "aZ", "A", "b", "a\0b"];
  await store.transaction((tx) =>
    tx
      .insertInto("facts")
      .values(names.map((name) => ({ name, value: "0" })))
      .execute(),
  );
  const found = await store.read((db) =>
    db.selectFrom("facts").select("name").where(startsWith("name", "a")).orderBy("name").execute(),
  );
  expect(found.map(({ name }) => name)).toEqual(expect.arrayContaining(["a", "a-1", "aZ"]));
  expect(found.map(({ name }) => name[0]).join("")).toMatch(/^a+$/);
});

test("a lease has one holder until it is given up or runs out", async () => {
  const { store, world, advance } = await open();
  const { signal } = new AbortController();
  const tryHold = () => new Lease(store, world, "mailbox").hold(signal, async () => {});
  const seen = [];
  await new Lease(store, world, "mailbox").hold(signal, async () => void seen.push(await tryHold()));
  await new Lease(store, world, "mailbox").hold(signal, async () => {
    advance(LEASE_MS);
    seen.push(await tryHold());
  });
  expect(seen).toEqual([false, true]);
});

test("a lease runs from when it was taken, however long that waited for the write lock", async () => {
  const { store, world, advance } = await open();
  const { signal } = new AbortController();
  const slow = {
    read: (work) => store.read(work),
    transaction(...args) {
      advance(LEASE_MS);
      return store.transaction(...args);
    },
  };
  let isTakenTwice = null;
  await new Lease(slow, world, "mailbox").hold(signal, async () => {
    isTakenTwice = await new Lease(store, world, "mailbox").hold(signal, async () => {});
  });
  expect(isTakenTwice).toBe(false);
});

test("a secret opens only with its own master key", async () => {
  const { store } = await open();
  const path = join(scratch(), "master");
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
