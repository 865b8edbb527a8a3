import { expect, test } from "vitest";
import { standingsOf } from "./standing.js";

const DAY = 86_400_000;
const USUAL = { seq: 1, atMs: 0, isDone: 1, isRouted: 0, tookMs: 8000, paidMicros: 500_000, stars: null };
const FAILED = { isDone: 0, tookMs: null, paidMicros: null };
const tasks = (count, fields) => Array.from({ length: count }, () => ({ ...USUAL, ...fields }));
const scores = (records, nowMs = 0) => standingsOf(records, nowMs).map(({ score }) => score);

function expectFirstAhead(...records) {
  const [first, second] = scores(records);
  expect(first).toBeGreaterThan(second);
}

test("one perfect, quick and free task does not beat a hundred good ones", () => {
  const lucky = tasks(1, { stars: 5, tookMs: 1, paidMicros: 0 });
  expectFirstAhead([...tasks(5, FAILED), ...tasks(95, { stars: 4 })], lucky);
  expectFirstAhead(tasks(100), lucky);
});

test("ratings, success, speed and price each count", () => {
  expectFirstAhead(tasks(20, { stars: 5 }), tasks(20, { stars: 3 }));
  expectFirstAhead(tasks(20), [...tasks(17), ...tasks(3, FAILED)]);
  expectFirstAhead(tasks(20, { tookMs: 2000 }), tasks(20));
  expectFirstAhead(tasks(20, { paidMicros: 200_000 }), tasks(20));
});

test("no speed and no price makes up for failing every other task", () => {
  expectFirstAhead(
    tasks(40),
    tasks(20, { tookMs: 0, paidMicros: 0 }).flatMap((done) => [done, ...tasks(1, FAILED)]),
  );
});

test("recent tasks weigh more, and an old record fades to that of a newcomer", () => {
  expectFirstAhead([...tasks(50), ...tasks(50, FAILED)], [...tasks(50, FAILED), ...tasks(50)]);
  expect(scores([[], tasks(100, FAILED), tasks(100, { stars: 5 })], 2000 * DAY)).toEqual([44, 44, 44]);
});
