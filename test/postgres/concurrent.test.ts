// Concurrent transactions: what they share, and what they never do to each other.

import { sql } from "kysely";
import { expect, onTestFinished, test } from "vitest";
import { realWorld } from "../../src/base/world.js";
import { appendEvent, readEvents } from "../../src/feed/queries.js";
import { atCommit, isConcurrent, lock } from "../../src/store/concurrent.js";
import { actFor, withSavepoint } from "../../src/store/connection.js";
import { fact, lockedFact } from "../../src/store/facts.js";
import { openPostgres } from "../../src/store/postgres/store.js";
import { inserter } from "../../src/store/prepared.js";
import { newPlace } from "../support/place.js";
import { eventually } from "../support/scratch.js";

async function instances(count) {
  const { databaseUrl } = newPlace();
  const stores = [];
  while (stores.length < count) stores.push(await openPostgres(databaseUrl));
  onTestFinished(() => Promise.all(stores.map((store) => store.close())));
  return stores;
}

const beside = (store, work) => store.transaction(work, "concurrent");
const insertSecret = inserter("secrets");
const put = (tx, name) => insertSecret(tx, { name, sealed: "" });
const names = async (db) =>
  (await db.selectFrom("secrets").select("name").orderBy("name").execute()).map(({ name }) => name);
const statuses = async (promises) => (await Promise.allSettled(promises)).map(({ status }) => status);

test("one that is under way holds up no other, unless that needs its lock", async () => {
  const [first, second] = await instances(2);
  const [begun, released, order] = [Promise.withResolvers(), Promise.withResolvers(), []];
  const write = (store, name, lockName, meanwhile) =>
    beside(store, async (tx) => {
      await lock(tx, lockName);
      await appendEvent(tx, name, { name: "created" }, 0);
      await meanwhile?.();
    }).then(() => order.push(name));
  const slow = write(first, "slow", "a", () => {
    begun.resolve();
    return released.promise;
  });
  await begun.promise;
  const related = write(second, "related", "a");
  await write(second, "elsewhere", "b");
  await write(first, "here", "c");
  expect(order).toEqual(["elsewhere", "here"]);
  released.resolve();
  await Promise.all([slow, related]);
  const events = await first.read((db) => readEvents(db, {}));
  expect(events.map(({ taskKey }) => taskKey)).toEqual(["elsewhere", "here", "slow", "related"]);
});

test("those that wait together share a commit", async () => {
  const [store] = await instances(1);
  await Promise.all(["a", "b", "c"].map((name) => beside(store, (tx) => put(tx, name))));
  const commits = await store.read((db) => sql`select distinct xmin::text from secrets`.execute(db));
  expect(commits.rows).toHaveLength(1);
});

const refusing = atCommit(async (_tx, items) => {
  if (items.includes("bad")) throw new Error("refused");
});

test.each([
  ["before its write is sent", (tx) => put(tx, "b").then(() => Promise.reject(new Error("refused")))],
  [
    "after its write is sent",
    async (tx) => {
      await put(tx, "b");
      if ((await names(tx)).includes("b")) throw new Error("refused");
    },
  ],
  ["in the database", (tx) => put(tx, "b").then(() => put(tx, "b"))],
  ["at the commit", (tx) => put(tx, "b").then(() => refusing.add(tx, "bad"))],
])("one that fails %s leaves nothing, and the rest of its group commit", async (_when, failing) => {
  const [store] = await instances(1);
  const works = [(tx) => put(tx, "a"), failing, (tx) => put(tx, "c")];
  expect(await statuses(works.map((work) => beside(store, work)))).toEqual(["fulfilled", "rejected", "fulfilled"]);
  expect(await store.read(names)).toEqual(["a", "c"]);
});

test("a part that fails is undone alone", async () => {
  const [store] = await instances(1);
  await beside(store, async (tx) => {
    await put(tx, "a");
    const part = () => put(tx, "b").then(() => Promise.reject(new Error("refused")));
    await withSavepoint(tx, part, () => null);
  });
  expect(await store.read(names)).toEqual(["a"]);
});

test("no update of a counter is lost, also by work that swallows errors", async () => {
  const stores = await instances(2);
  const counter = lockedFact("counter");
  const count = async (tx) => counter.write(tx, ((await counter.read(tx)) ?? 0) + 1);
  await Promise.all(
    Array.from({ length: 20 }, (_, index) => beside(stores[index % 2], (tx) => count(tx).catch(() => {}))),
  );
  expect(await stores[0].read(counter.read)).toBe(20);
});

test("one that changes what others cache runs exclusively, and every instance knows at once", async () => {
  const [first, second] = await instances(2);
  const setting = fact("setting");
  for (const value of [1, 2]) {
    expect(await beside(first, (tx) => setting.write(tx, value).then(() => isConcurrent(tx)))).toBe(false);
    expect([await second.read(setting.read), await beside(second, setting.read)]).toEqual([value, value]);
  }
});

test("a read that began before a change does not leave the old value in the cache", async () => {
  const [first, second] = await instances(2);
  const setting = fact("setting");
  for (let value = 0; value < 40; value++) {
    let isChanged = false;
    const readOn = async () => {
      while (!isChanged) await first.read((db) => Promise.all([setting.read(db), names(db)]));
    };
    const readers = [readOn(), readOn(), readOn()];
    await second.transaction((tx) => setting.write(tx, value));
    isChanged = true;
    await Promise.all(readers);
    expect(await beside(first, setting.read)).toBe(value);
  }
});

test("one that reads the feed finds its own events there", async () => {
  const [store] = await instances(1);
  const events = await beside(store, (tx) =>
    appendEvent(tx, "a", { name: "created" }, 0).then(() => readEvents(tx, {})),
  );
  expect(events).toMatchObject([{ taskKey: "a" }]);
});

test("each member of a group sees its own customer's records, and one that acts for none sees none", async () => {
  const [store] = await instances(1);
  for (const owner of ["a", "b"]) {
    await store.transaction(async (tx) => {
      await actFor(tx, owner);
      await tx
        .insertInto("records")
        .values({ owner, collection: "c", position: 0, sizeBytes: 2, body: "{}" })
        .execute();
    });
  }
  const owners = (owner) =>
    beside(store, async (tx) => {
      if (owner) await actFor(tx, owner);
      await names(tx);
      return tx.selectFrom("records").select("owner").execute();
    });
  expect(await Promise.all(["a", "b", null].map(owners))).toEqual([[{ owner: "a" }], [{ owner: "b" }], []]);
});

test("events that share a commit may hold any text", async () => {
  const [store] = await instances(1);
  const note = { name: "rejected", reason: "\0\ud800'\\" };
  await Promise.all(["a\0", "\ud800"].map((key) => beside(store, (tx) => appendEvent(tx, key, note, 0))));
  expect(await store.read((db) => readEvents(db, {}))).toMatchObject([
    { taskKey: "a\ufffd", note },
    { taskKey: "\ufffd", note },
  ]);
});

test.each(["by itself", "with the transaction that puts it"])(
  "the lease of a job that is claimed %s runs from the end of the wait for a lock",
  async (how) => {
    const [store, other] = await instances(2);
    const [queue, name] = [store.jobs.queue(realWorld), { kind: "run", subject: "a" }];
    const putJob = (tx) => store.jobs.put(tx, { ...name, group: "", dueAtMs: 0 }, Date.now());
    const rowsOf = async (query) => (await other.read((db) => query.execute(db))).rows;
    if (how === "by itself") await store.transaction(putJob);
    let claiming = null;
    const { rows } = await other.transaction(async (tx) => {
      claiming =
        how === "by itself"
          ? queue.claim("run", { most: 1 })
          : beside(store, (own) => putJob(own).then(() => queue.claimWithin(own, name, 1, claiming)));
      const waiting = sql`select 1 from pg_locks, pg_database where not granted and database = oid and datname = current_database()`;
      await eventually(async () => expect(await rowsOf(waiting)).toHaveLength(1));
      return sql`select clock_timestamp()::text as "at"`.execute(tx);
    });
    await claiming;
    const leases = sql`select heartbeat_on > ${rows[0].at}::timestamptz as "isFresh" from errandry_jobs.job_common`;
    expect(await rowsOf(leases)).toEqual([{ isFresh: true }]);
  },
);
