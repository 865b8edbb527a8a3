import fc from "fast-check";
import { expect, test } from "vitest";
import { isObject } from "../base/json/json.js";
import { sha256 } from "../base/text.js";
import { requestDigest } from "./repeat.js";

const sorted = (_name, value) =>
  isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

test("a digest is that of the request's JSON with its fields sorted, as stored ones are", () => {
  const name = fc.oneof(fc.string(), fc.constantFrom("10", "9", "09", "-1", "4294967294", "4294967295"));
  const property = fc.property(fc.dictionary(name, fc.option(fc.jsonValue(), { nil: undefined })), (request) => {
    expect(requestDigest([request, undefined])).toBe(sha256(JSON.stringify([request, undefined], sorted)));
  });
  fc.assert(property, { seed: 11, numRuns: 300 });
});
