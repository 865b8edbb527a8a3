import fc from "fast-check";
import { expect, test } from "vitest";
import { NodeError } from "../error.js";
import { DEFAULT_JSON_LIMITS } from "./json.js";
import { parsePasted } from "./pasted.js";

const read = (text) => parsePasted(text, DEFAULT_JSON_LIMITS);
const VALUE = { name: '小 Q {"x"} ``` \\', details: { a: [1, null] } };
const TEXT = JSON.stringify(VALUE, null, 2);

test.each([
  `\ufeff${TEXT.replaceAll("\n", "\r\n")}`,
  `\`\`\`json\n${TEXT}\n\`\`\``,
  `[10:02] Bob: here's "my card" :-{\n${TEXT}\n加我 }`,
  TEXT.replace(/^ +/gm, (indent) => "\u00a0".repeat(indent.length)),
  `${TEXT}\nOnce more: ${TEXT}`,
])("%j gives the one value", (text) => expect(read(text)).toEqual(VALUE));

test("a list is read in a fence too", () => {
  expect(read(`Here:\n\`\`\`json\n[${JSON.stringify(VALUE)}, {"a": 1}]\n\`\`\``)).toEqual([VALUE, { a: 1 }]);
});

test.each([
  [`${TEXT}\n{"name": "Other"}`, "json_several", "2 JSON objects"],
  [`Hi\n\n${TEXT.slice(0, -2)}`, "json_malformed", "line 10"],
  ['{\n "a": 1, // one\n "inner": {"b": 2}\n}', "json_malformed", "line 2"],
  ['{ a: 1, "inner": {"b": 2} }', "json_malformed", "line 1"],
  ["Hello", "json_malformed", "line 1"],
])("%j is refused, and no part of it is taken for the whole", (text, code, named) => {
  expect(() => read(text)).toThrow(expect.objectContaining({ code, message: expect.stringContaining(named) }));
});

test("any text is either read or refused with a problem of ours", () => {
  const pieces = fc.array(fc.constantFrom(...'{}[]",:\\\n `', '"a"', "```", "1"), { maxLength: 14 });
  const property = fc.property(pieces, (parts) => {
    try {
      return read(parts.join("")) !== undefined;
    } catch (error) {
      return error instanceof NodeError;
    }
  });
  fc.assert(property, { seed: 5, numRuns: 5000 });
});
