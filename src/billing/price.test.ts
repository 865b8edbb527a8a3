import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { fromMicros, parseAmount, toMicros } from "./amount.js";
import { checkBill } from "./check.js";
import { budgetFor, calculateBill, holdFor, tokensWithin } from "./price.js";

const PRICE = { ratePerKToken: 0.01, profitMargin: 0.2 };
const { vectors } = JSON.parse(readFileSync("test/fixtures/bill-vectors.json", "utf8"));
const bill = (tokenCount, price = PRICE) => calculateBill({ tokenCount, estimated: false }, price);
const prices = fc.record({
  ratePerKToken: fc.integer({ min: 1, max: 10_000_000 }).map((n) => n / 1e6),
  profitMargin: fc.integer({ min: 100, max: 500 }).map((n) => n / 1000),
});

test("5,234 tokens at the default price cost 0.062808", () => {
  expect(bill(5234)).toMatchObject({ baseCost: 0.05234, profitAmount: 0.010468, totalAmount: 0.062808 });
});

test("the reference calculator's 300 bills agree within 0.000002, and exactly where there is no tie", () => {
  expect(vectors).toHaveLength(300);
  for (const { tokenCount, rate, margin, tie, bill: theirs } of vectors) {
    const price = { ratePerKToken: rate, profitMargin: margin };
    const ours = bill(tokenCount, price);
    for (const line of ["baseCost", "profitAmount", "totalAmount"]) {
      if (tie) expect(Math.abs(toMicros(ours[line]) - toMicros(theirs[line]))).toBeLessThanOrEqual(2);
      else expect(ours[line]).toBe(theirs[line]);
    }
    expect(checkBill(theirs, { budgetMicros: null, price })).toBeNull();
  }
});

test("a tie rounds to the even millionth", () => {
  for (const { tokenCount, rate, margin, exactHalfEven } of vectors) {
    const { baseCost, profitAmount } = bill(tokenCount, { ratePerKToken: rate, profitMargin: margin });
    expect([baseCost, profitAmount]).toEqual([Number(exactHalfEven.baseCost), Number(exactHalfEven.profitAmount)]);
  }
});

test("work that stays within maxTokens gives a valid bill that the hold covers", () => {
  const property = fc.property(prices, fc.integer({ min: 10, max: 1e10 }), (price, budgetMicros) => {
    const tokens = tokensWithin(budgetMicros, price);
    fc.pre(tokens > 0);
    const lines = bill(tokens, price);
    expect(checkBill(lines, { budgetMicros, price })).toBeNull();
    expect(toMicros(lines.totalAmount)).toBeLessThanOrEqual(holdFor(budgetMicros));
    expect(budgetFor(tokens, price)).toBeLessThanOrEqual(budgetMicros);
    expect(budgetFor(tokens + 1, price)).toBeGreaterThan(budgetMicros);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("every amount survives being written as a JSON number", () => {
  const property = fc.property(
    fc.integer({ min: 1, max: 1e15 }),
    (micros) => parseAmount(JSON.stringify(fromMicros(micros))) === micros,
  );
  fc.assert(property, { seed: 2, numRuns: 1000 });
});

test.each(["-1", "0", "NaN", "Infinity", "", "0x10", "1,5", "0.0000001", "1e99", "5 tokens", Number.NaN, -0.5])(
  "%j is not an amount",
  (value) => expect(() => parseAmount(value)).toThrow(/is not an amount/),
);
