// SEEDS=7 or SEEDS=1-500 runs those seeds, and SEEDS=5-500/5 every fifth. Without it, seeds run from 1 for half a minute,
// and on a slow machine until they have reached the common cases. Each worker takes its share.

import { expect, onTestFinished, test, vi } from "vitest";
import { scratch } from "../support/scratch.js";
import { COMMON_CASES, RARE_CASES } from "./cases.js";
import { simulate } from "./simulate.js";

const [SHARD, SHARDS] = process.env.SHARD.split("/").map(Number);
const IS_SHORT = !process.env.SEEDS;
/** This many seeds must reach every case. */
const ENOUGH = 1000;
const [FIRST, LAST = FIRST, STEP = 1] = IS_SHORT ? [1, ENOUGH] : process.env.SEEDS.split(/[-/]/).map(Number);
const { setTimeout: setRealTimeout, clearTimeout: clearRealTimeout } = globalThis;

/** Gives a function that runs a seed. No real timer fires in a run, and the real date stands still. */
function simulator() {
  // A node warns of each call that its power cut makes it refuse.
  vi.spyOn(process, "emitWarning").mockImplementation((warning) => expect(warning.message).toContain("power cut"));
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "setInterval", "clearInterval", "Date"], now: 0 });
  onTestFinished(() => void vi.useRealTimers());
  const home = scratch();
  return (seed) =>
    new Promise((resolve, reject) => {
      const stuck = setRealTimeout(() => reject(new Error("the run waits for a real timer")), 120_000);
      simulate(seed, home)
        .then(resolve, reject)
        .finally(() => clearRealTimeout(stuck));
    });
}

test("no seed loses a task, pays twice, passes a budget, mixes customers or leaves two sides apart", async () => {
  const run = simulator();
  const endAt = performance.now() + 25_000;
  const [totals, seedsByCase, failures] = [{ seeds: 0, crashes: 0, messages: 0 }, {}, []];
  const missing = (cases) => cases.filter((name) => !seedsByCase[name]);
  for (let seed = FIRST + SHARD * STEP; seed <= LAST && failures.length < 5; seed += SHARDS * STEP) {
    if (IS_SHORT && performance.now() > endAt && missing(COMMON_CASES).length === 0) break;
    try {
      const { reached, crashes, traffic } = await run(seed);
      totals.seeds += 1;
      totals.crashes += crashes;
      totals.messages += traffic.length;
      for (const name of reached) seedsByCase[name] = (seedsByCase[name] ?? 0) + 1;
    } catch (error) {
      failures.push(`SEEDS=${seed}: ${error.code === "ERR_ASSERTION" ? error.message : error.stack}`);
      console.error(failures.at(-1));
    }
    // The store never waits, so without this the test runner could not be heard from.
    await new Promise(setImmediate);
  }
  console.log(JSON.stringify({ ...totals, ...Object.fromEntries(Object.entries(seedsByCase).sort()) }));
  expect(failures).toEqual([]);
  const isEnough = STEP === 1 && LAST - FIRST + 1 >= ENOUGH;
  const cases = IS_SHORT ? COMMON_CASES : isEnough ? [...COMMON_CASES, ...RARE_CASES] : [];
  expect(missing(cases), "cases that no seed reached").toEqual([]);
});

test("a seed gives the same run again", async () => {
  const run = simulator();
  const outcomeOf = (seed) => run(seed).catch(({ message }) => message);
  const last = Math.min(LAST, FIRST + Math.max(9 * STEP, (LAST - FIRST) / 100));
  for (let seed = FIRST + SHARD * STEP; seed <= last; seed += SHARDS * STEP)
    expect(await outcomeOf(seed), `SEEDS=${seed}`).toEqual(await outcomeOf(seed));
});
