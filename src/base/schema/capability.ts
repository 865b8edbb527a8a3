// A capability's input or output schema, as its author wrote it: JSON Schema, or one line of prose for each field.

import { fail, type Problem, problem } from "../error.js";
import { isObject, type Json, type JsonObject } from "../json/json.js";
import { normalized } from "../text.js";
import { checkJsonSchema, jsonSchemaMismatch } from "./json-schema.js";

const TYPE_WORDS: [type: string, words: RegExp, fits: (value: Json) => boolean][] = [
  ["array", /^(array|list|数组|列表)$|\[\]$/, Array.isArray],
  ["string", /^(string|str|text|字符串|文本)$/, (value) => typeof value === "string"],
  ["integer", /^(integer|int|整数)$/, Number.isInteger],
  ["number", /^(number|float|double|数字|数值)$/, (value) => typeof value === "number"],
  ["boolean", /^(boolean|bool|布尔值?)$/, (value) => typeof value === "boolean"],
  ["object", /^(object|dict|对象)$/, isObject],
];

const OPTIONAL = /可选|选填|非必|optional|not required/;
const REQUIRED = /必填|必需|必须|必选|required/;

/** Reads `string（必填）- 采集主题` or `integer (optional): how many`. `required` is null where it says neither. */
function readProse(line: string): { types: typeof TYPE_WORDS; required: boolean | null } {
  const text = normalized(line, "NFKC")
    .toLowerCase()
    .replace(/<[^<>]*>/g, "");
  const [head = "", ...description] = text.split(/[-–—:]/);
  const words = (head.split(/[(,]/)[0] ?? "").replace(/ of .*/, "").split(/[\s|/或]+/);
  const kinds = words.map((word) => TYPE_WORDS.find(([, pattern]) => pattern.test(word)));
  // The description may use the same words in passing, so there they count only in brackets or as a clause.
  const clauses = description.join("-").split(/[(),;.。]/);
  const marks = [
    head,
    ...clauses.filter((clause) => /^(非?必[填需选]|可选|选填|required|optional)$/.test(clause.trim())),
  ];
  return {
    types: kinds[0] ? kinds.filter((kind) => kind !== undefined) : [],
    required: OPTIONAL.test(marks.join()) ? false : REQUIRED.test(marks.join()) ? true : null,
  };
}

/** In prose every value is a line of text, and a field named `type` has more to it than the word `object`. */
export function isJsonSchema(schema: Json): schema is JsonObject {
  if (!isObject(schema)) return false;
  if ("$schema" in schema || "$ref" in schema || schema.type === "object" || isObject(schema.properties)) return true;
  if (schema.type === "array" && isObject(schema.items)) return true;
  return ["required", "allOf", "anyOf", "oneOf"].some((keyword) => Array.isArray(schema[keyword]));
}

/** Fails, naming `field`, unless values can be checked against the schema. */
export function checkSchema(schema: Json, field: string): void {
  if (isJsonSchema(schema)) checkJsonSchema(schema, field);
  else if (isObject(schema)) {
    const odd = Object.keys(schema).find((name) => typeof schema[name] !== "string");
    if (odd !== undefined) fail("schema_not_prose", { field: `${field}.${odd}` });
  }
}

/**
 * The first way in which `value` does not fit, or null. With no schema, any value fits. Prose lists what an output has,
 * but what an input may have, so a field that is marked neither way is expected of an output alone. The values at
 * the `open` paths are yet to come, and pass.
 */
export function mismatchOf(schema: Json, value: Json, root: "input" | "output", open: string[][] = []): Problem | null {
  if (isJsonSchema(schema)) return jsonSchemaMismatch(schema, value, root, open);
  if (!isObject(schema) || open.some((path) => path.length === 0)) return null;
  if (!isObject(value)) return problem("schema_type_wrong", { field: root, type: "object" });
  for (const [name, line] of Object.entries(schema)) {
    const { types, required } = readProse(String(line));
    if (open.some((path) => path.length === 1 && path[0] === name)) continue;
    const field = `${root}.${name}`;
    const given = Object.hasOwn(value, name) ? (value[name] ?? null) : null;
    if (given === null) {
      if (required ?? root === "output") return problem("schema_field_missing", { field });
    } else if (types.length > 0 && !types.some(([, , fits]) => fits(given))) {
      return problem("schema_type_wrong", { field, type: types.map(([type]) => type).join(" | ") });
    }
  }
  return null;
}

/** The types that a schema gives the value at a path: none if it does not say, and null if it has no such field. */
export function typesAt(schema: Json, [key, ...rest]: string[]): string[] | null {
  if (!isObject(schema) || Object.keys(schema).length === 0) return [];
  if (isJsonSchema(schema)) return declaredTypes(schema, key === undefined ? [] : [key, ...rest]);
  if (key === undefined) return ["object"];
  if (!Object.hasOwn(schema, key)) return null;
  return declaredTypes({ type: readProse(String(schema[key])).types.map(([type]) => type) }, rest);
}

function declaredTypes(schema: Json | undefined, [key, ...rest]: string[]): string[] | null {
  if (
    !isObject(schema) ||
    ["$ref", "allOf", "anyOf", "oneOf", "if", "patternProperties"].some((word) => word in schema)
  )
    return [];
  const { type = [], properties, additionalProperties, items } = schema;
  const types = [type].flat().map(String);
  if (key === undefined) return types;
  if (types.includes("array") && /^\d+$/.test(key)) return declaredTypes(items, rest);
  if (types.length > 0 && !types.includes("object")) return null;
  if (isObject(properties) && Object.hasOwn(properties, key)) return declaredTypes(properties[key], rest);
  return isObject(properties) && !additionalProperties ? null : declaredTypes(additionalProperties, rest);
}
