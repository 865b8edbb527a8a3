// A collection is loaded a batch at a time, and is all there or not at all.

import { expect, test } from "vitest";
import { acknowledge, httpGuest, readData } from "./support/guests.js";
import { gateway } from "./support/host.js";
import { storedText, tamper } from "./support/place.js";

const PUBLIC = { public: true };
/** Three batches, in more than the megabyte that is read ahead. */
const rows = (word) => `id,note\n${`7,${word.padEnd(1000, ".")}\n`.repeat(2500)}`;

/** A file whose last part comes only when `release` is called. */
function slowFile(text) {
  let [arrive, release] = [];
  const reached = new Promise((resolve) => (arrive = resolve));
  const released = new Promise((resolve) => (release = resolve));
  const file = new Blob([text]);
  file.slice = (start, end) => ({
    async arrayBuffer() {
      if (end >= file.size) await Promise.all([arrive(), released]);
      return Buffer.from(text).subarray(start, end);
    },
  });
  return { file, reached, release };
}

async function withNotes() {
  const [host, guest] = [await gateway(), await httpGuest("scout", acknowledge, { sla: {} })];
  await host.node.peers.add(guest.card);
  await host.node.data.put("notes", [{ note: "former" }], PUBLIC);
  await host.dispatch();
  const first = async () => (await readData(guest.tasks[0], "public/notes?limit=1")).body.records[0].note.slice(0, 6);
  const counts = async () => (await host.node.data.list()).map(({ records }) => records);
  /** Starts a load, and resolves once it has stored some of its records. */
  const halfLoad = async () => {
    const { file, reached, release } = slowFile(rows("latter"));
    const loading = host.node.data.put("notes", file, { ...PUBLIC, encoding: "utf-8" });
    await Promise.race([reached, loading]);
    expect(storedText(host)).toContain("latter");
    return () => {
      release();
      return loading;
    };
  };
  /** The database refuses the index if two records are left. */
  const expectOneRecord = () => tamper(host, "create unique index only_one on records (owner)");
  return { host, first, counts, halfLoad, expectOneRecord };
}

test("during a load others write, and guests read the old collection", async () => {
  const { host, first, counts, halfLoad, expectOneRecord } = await withNotes();
  const finish = await halfLoad();
  await host.node.customers.add("acme");
  expect([await first(), await counts()]).toEqual(["former", [1]]);
  expect(await finish()).toMatchObject({ records: 2500 });
  expect([await first(), await counts()]).toEqual(["latter", [2500]]);
  await host.node.data.put("notes", [{ note: "little" }], PUBLIC);
  expectOneRecord();
});

test("a fault on the last line leaves the old collection, and nothing of the new", async () => {
  const { host, first, expectOneRecord } = await withNotes();
  const loading = host.node.data.put("notes", Buffer.from(`${rows("latter")}8,a,b\n`), PUBLIC);
  await expect(loading).rejects.toMatchObject({ code: "csv_column_unnamed" });
  expect(await first()).toBe("former");
  expectOneRecord();
});

test("what a dead load has left is deleted after an hour, and it cannot finish", async () => {
  const { host, counts, halfLoad, expectOneRecord } = await withNotes();
  const finish = await halfLoad();
  await host.pass(3601);
  expectOneRecord();
  await expect(finish()).rejects.toMatchObject({ code: "data_load_ended" });
  expect(await counts()).toEqual([1]);
});

test("removing a collection ends its load", async () => {
  const { host, counts, halfLoad } = await withNotes();
  const finish = await halfLoad();
  await host.node.data.remove("notes", PUBLIC);
  await expect(finish()).rejects.toMatchObject({ code: "data_load_ended" });
  expect(await counts()).toEqual([]);
});

test("a collection that is stored under its name alone is read, and replaced whole", async () => {
  const { host, first, expectOneRecord } = await withNotes();
  const asOwner = host.databaseUrl ? "set errandry.owner = ':';" : "";
  tamper(host, `${asOwner} update records set collection = 'notes'; update collections set revision = '0123abcd'`);
  expect(await first()).toBe("former");
  await host.node.data.put("notes", [{ note: "latter" }], PUBLIC);
  expect(await first()).toBe("latter");
  expectOneRecord();
});

test("a long header over many short rows is refused, since each record would repeat it", async () => {
  const { node } = await gateway();
  await node.config.set("maxDataBytes", 1_000_000);
  const file = Buffer.from(`${"a".repeat(10_000)},b\n${"1,2\n".repeat(1000)}`);
  await expect(node.data.put("wide", file, PUBLIC)).rejects.toMatchObject({ code: "records_too_large" });
});
