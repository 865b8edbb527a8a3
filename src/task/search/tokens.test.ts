import { expect, test } from "vitest";
import { tokensOf } from "./tokens.js";

test("no word and no pair of characters is lost where a long text is sliced", () => {
  const characters = Array.from({ length: 20_000 }, (_, index) => String.fromCodePoint(0x20000 + index));
  const pairs = characters.slice(1).map((character, index) => characters[index] + character);
  const words = characters.map((_, index) => `word${index}`);
  const slices = [...tokensOf([characters.join(""), words.join(" ")])];
  expect(slices.length).toBeGreaterThan(20);
  expect([...new Set(slices.flat())].sort()).toEqual([...characters, ...pairs, ...words].sort());
});
