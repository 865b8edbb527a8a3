import Big from "big.js";
import fc from "fast-check";
import { expect, test } from "vitest";
import { NodeError } from "../error.js";
import { DEFAULT_JSON_LIMITS, parseJson, tryParseJson, wellFormed, writeJson } from "./json.js";

const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);

function codeFor(text, limits = DEFAULT_JSON_LIMITS) {
  try {
    parseJson(text, limits);
  } catch (error) {
    return error instanceof NodeError ? error.code : error;
  }
}

test.each([
  ["", "json_malformed"],
  ['{"a": 1', "json_malformed"],
  ['{"a": 1,}', "json_malformed"],
  ['{"a": NaN}', "json_malformed"],
  ["{} // remark", "json_malformed"],
  ["{} {}", "json_malformed"],
  ['{"a": 1, "\\u0061": 2}', "json_duplicate_key"],
  ['{"a": {"b": 1}, "b": 2}', undefined],
  ["9007199254740993", "json_unsafe_number"],
  ["9007199254740993.0", "json_unsafe_number"],
  ["-9.007199254740993e15", "json_unsafe_number"],
  ["1152921504606846976", "json_unsafe_number"],
  ["123450000000000000000000", "json_unsafe_number"],
  ["-1000000000000000000000", "json_unsafe_number"],
  ["1e999", "json_unsafe_number"],
  ["[6.02e23, 1e20, 100000000000000000000, 0.10000000000000000555]", undefined],
  ['{"a\\ud800": 1, "a\\ud801": 2}', "json_duplicate_key"],
  [nested(64), undefined],
  [nested(65), "json_too_deep"],
])("%j gives %s", (text, code) => expect(codeFor(text)).toBe(code));

test("a million open brackets are refused without exhausting the stack", () => {
  expect(codeFor("[".repeat(1_000_000))).toBe("json_too_deep");
});

test("a message has room for one value in 40 bytes", () => {
  const zeros = (count) => JSON.stringify(Array(count).fill(0));
  expect([codeFor(zeros(499_999)), codeFor(zeros(500_000))]).toEqual([undefined, "json_too_many_values"]);
  expect(codeFor(zeros(500_000), { ...DEFAULT_JSON_LIMITS, maxMessageBytes: 21_000_000 })).toBeUndefined();
});

test("a number that is read is written back as the same number, and an integer digit for digit", () => {
  const digits = fc.bigInt(-(10n ** 24n), 10n ** 24n);
  const property = fc.property(digits, fc.nat(12), fc.constantFrom("", ".0", "e0"), (given, zeros, tail) => {
    const whole = given - (given % 10n ** BigInt(zeros));
    const value = tryParseJson(`${whole}${tail}`);
    if (value === undefined) return true;
    return tail ? Big(writeJson(value)).eq(String(whole)) : writeJson(value) === String(whole);
  });
  fc.assert(property, { seed: 5, numRuns: 2000 });
});

test("size is counted in bytes", () => {
  expect(codeFor('"你好"', { ...DEFAULT_JSON_LIMITS, maxMessageBytes: 7 })).toBe("too_large");
});

test("any text either parses or fails with a problem of ours", () => {
  const pieces = fc.constantFrom(...'{}[]",:\\-+.01eu \n\t\u00a0\u2028\ufeff\v/', "true", '"a"');
  const property = fc.property(
    fc.array(pieces, { maxLength: 8 }),
    (parts) => !(codeFor(parts.join("")) instanceof Error),
  );
  fc.assert(property, { seed: 3, numRuns: 20_000 });
});

test("half of a surrogate pair is replaced in keys and in values", () => {
  expect(wellFormed([{ "a\ud83d": { b: "\ude00😀" } }])).toEqual([{ "a\ufffd": { b: "\ufffd😀" } }]);
  expect(parseJson('{"\\uD83D": ["\\ud83d\\ude00\\ud83d"]}', DEFAULT_JSON_LIMITS)).toEqual({ "\ufffd": ["😀\ufffd"] });
  expect(JSON.parse(writeJson(["\\ud83d", "\\\ud83d"]))).toEqual(["\\ud83d", "\\\ufffd"]);
});

test("a comma before a closing bracket is named as the cause", () => {
  const refusal = { code: "json_malformed", remedy: expect.stringContaining("comma") };
  for (const text of ['{"a": 1,\n}', "[1, ]"])
    expect(() => parseJson(text, DEFAULT_JSON_LIMITS)).toThrow(expect.objectContaining(refusal));
});

test("a short text is read just as a long one is", () => {
  const string = fc.constantFrom('"a"', '"\\u0061"', '"\\""', '"\\\\"', '"\\\\\\""', '"\\ud800"', '"__proto__"', '":"');
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.oneof(string, fc.constantFrom("null", "false", "-0", "1.5", "1e20", "9007199254740993", "1e999")),
      fc.array(tie("value"), { maxLength: 2 }).map((items) => `[${items}]`),
      fc
        .array(fc.tuple(string, tie("value")), { maxLength: 3 })
        .map((pairs) => `{${pairs.map((pair) => pair.join(":"))}}`),
    ),
  }));
  const limits = { ...DEFAULT_JSON_LIMITS, maxJsonDepth: 3 };
  const read = (text) => codeFor(text, limits) ?? { value: parseJson(text, limits) };
  const padding = " ".repeat(100_000);
  fc.assert(
    fc.property(value, (text) => void expect(read(text)).toEqual(read(text + padding))),
    { seed: 7, numRuns: 400 },
  );
});
