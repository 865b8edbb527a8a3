import { setImmediate as turn } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { appendEvent, readEvents } from "../../../feed/queries.js";
import { openSqlite } from "../../../store/sqlite/store.js";
import { TaskWatch } from "./watch.js";

test("a call looks again when its own task moves on, and not when another does", async () => {
  const store = await openSqlite(":memory:");
  // No timer fires, so only the feed can wake a call.
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(async () => {
    vi.useRealTimers();
    await store.close();
  });
  const watch = new TaskWatch({ store });
  const settle = async () => {
    for (let round = 0; round < 20; round++) await turn();
  };
  const move = (key) => store.transaction((tx) => appendEvent(tx, key, { name: "in_progress" }, 0)).then(settle);
  const call = async (key) => {
    const [seen, stop] = [[], new AbortController()];
    const look = async (db) => (await readEvents(db, { taskKey: key })).length;
    const ended = (async () => {
      for await (const count of watch.looks(key, look, stop.signal)) seen.push(count);
    })();
    await settle();
    seen.length = 0;
    return { seen, end: () => Promise.all([stop.abort(), ended]) };
  };

  const [one, same, other] = [await call("a"), await call("a"), await call("b")];
  await move("a");
  await same.end();
  await move("a");
  expect([one.seen, same.seen, other.seen]).toEqual([[1, 2], [1], []]);

  await Promise.all([one.end(), other.end()]);
  await move("b");
  const late = await call("b");
  await move("b");
  expect(late.seen).toEqual([2]);
  await late.end();
});
