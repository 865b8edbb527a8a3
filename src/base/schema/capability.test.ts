import { expect, test } from "vitest";
import { explain } from "../error.js";
import { checkSchema, mismatchOf } from "./capability.js";

const faultOf = (schema, value) => mismatchOf(schema, value, "input")?.code ?? null;

test.each([
  ["string（必填）- 主题", undefined, "schema_field_missing"],
  ["string（必填）- 主题", null, "schema_field_missing"],
  ["string（必填）- 主题", 5, "schema_type_wrong"],
  ["string（必填）- 主题，范围可选", undefined, "schema_field_missing"],
  ["String (required): the topic", undefined, "schema_field_missing"],
  ["string, required", undefined, "schema_field_missing"],
  ["string - 主题（必填）", undefined, "schema_field_missing"],
  ["string（可选）- 比必填项更细的范围", undefined, null],
  ["string（非必填）", undefined, null],
  ["string - what is required of it", undefined, null],
  ["integer（可选）- 条数，默认10", 1.5, "schema_type_wrong"],
  ["integer（可选）- 条数，默认10", null, null],
  ["array（可选）", "a", "schema_type_wrong"],
  ["array of string", "a", "schema_type_wrong"],
  ["array<string>", ["a"], null],
  ["string[] - names", ["a"], null],
  ["string | array", [], null],
  ["布尔值（必填）", false, null],
  ["a date, as a string", 5, null],
])("the prose %j makes of %j: %s", (line, value, fault) => {
  expect(faultOf({ field: line }, value === undefined ? {} : { field: value, extra: 1 })).toBe(fault);
});

test("prose may have fields named like JSON Schema's keywords, or like an object's own", () => {
  const schema = { type: "string", properties: "array", required: "boolean", constructor: "string（必填）" };
  expect([faultOf(schema, { type: "x", constructor: "y" }), faultOf(schema, {})]).toEqual([
    null,
    "schema_field_missing",
  ]);
});

test.each([undefined, "http://json-schema.org/draft-07/schema#", "https://json-schema.org/draft/2020-12/schema"])(
  "a JSON Schema with $schema %s names the field at fault",
  ($schema) => {
    const tags = { type: "array", items: { type: "string", minLength: 2 } };
    const schema = {
      ...($schema && { $schema }),
      $id: "same",
      type: "object",
      properties: { tags },
      required: ["tags"],
      additionalProperties: false,
    };
    checkSchema(schema, "input_schema");
    const said = (value) => explain(mismatchOf(schema, value, "input"), "en").message;
    expect(faultOf(schema, { tags: ["ab"] })).toBeNull();
    expect([said({}), said({ tags: ["ab", 1] }), said({ tags: ["a"] }), said({ tags: [], more: 1 })]).toEqual(
      ["input.tags is missing", "input.tags.1 must be of type string", "input.tags.0 breaks", "input.more breaks"].map(
        (part) => expect.stringContaining(part),
      ),
    );
  },
);

test.each([
  [{ type: "object", properties: { a: { type: "text" } } }, "schema_invalid"],
  [{ $ref: "https://schemas.test/other.json" }, "schema_invalid"],
  [{ topic: { type: "string" } }, "schema_not_prose"],
])("the schema %j is refused", (schema, code) => {
  expect(() => checkSchema(schema, "input_schema")).toThrow(expect.objectContaining({ code }));
});

test.each([
  [{ type: "object", properties: { a: { pattern: "^(a+)+$" } } }],
  [{ $ref: "#/$defs/loop", $defs: { loop: { allOf: [{ $ref: "#/$defs/loop" }, { type: "object" }] } } }],
])("a check against %j is stopped", (schema) => {
  expect(faultOf(schema, { a: `${"a".repeat(60)}!` })).toBe("schema_too_slow");
});

test.each([
  [{ multipleOf: 0.01 }, 19.99, null],
  [{ multipleOf: 0.01 }, 19.995, "must be multiple of 0.01"],
  [{ multipleOf: 1 }, 1e21, null],
  [{ multipleOf: 2 }, "odd", null],
  [{ const: { a: 1, valueOf: 2 } }, { valueOf: 2, a: 1 }, null],
  [{ const: null }, 0, "must be equal to constant"],
  [{ enum: [{ a: 1 }, "1"] }, { toString: 1 }, "must be equal to one of the allowed values"],
  [{ enum: [{ a: 1 }, "1"] }, 1, "must be equal to one of the allowed values"],
  [{ uniqueItems: true }, [{ valueOf: 1 }, { valueOf: 2 }], null],
  [{ uniqueItems: true }, [{ constructor: {} }, { constructor: {} }], "must NOT have duplicate items"],
  [{ uniqueItems: false }, [1, 1], null],
])("by the rule %j, the fault of %j is %s", (rule, a, fault) => {
  const schema = { properties: { a: rule } };
  checkSchema(schema, "output_schema");
  expect(mismatchOf(schema, { a }, "output")?.blanks.rule ?? null).toBe(fault);
});

const fields = (count, schema) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`f${index}`, schema]));

test("a definition may be used in many places, and a schema that takes too long to read is refused", () => {
  const $defs = { row: { properties: fields(100, { type: "string" }) } };
  expect(faultOf({ $defs, properties: fields(100, { $ref: "#/$defs/row" }) }, { f1: { f2: 3 } })).toBe(
    "schema_type_wrong",
  );
  const vast = { properties: fields(300, { properties: fields(300, { type: "string" }) }) };
  expect(() => checkSchema(vast, "input_schema")).toThrow(expect.objectContaining({ code: "schema_too_slow" }));
});
