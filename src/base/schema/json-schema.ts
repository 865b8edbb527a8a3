// Checks values against a JSON Schema that a peer wrote.

import { createRequire } from "node:module";
import type { Ajv, ErrorObject, FuncKeywordDefinition, ValidateFunction } from "ajv";
import Big from "big.js";
import { fail, messageOf, type Problem, problem } from "../error.js";
import { isObject, type Json, type JsonObject } from "../json/json.js";
import { withinTimeLimit } from "../time-limit.js";

const MAX_COMPILED = 200;

const require = createRequire(import.meta.url);
const compiled = new Map<string, ValidateFunction>();

/** The same for values that are equal, in whatever order their fields stand. */
function canonicalText(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(canonicalText)}]`;
  if (!isObject(value)) return JSON.stringify(value);
  return `{${Object.entries(value)
    .map(([key, each]) => JSON.stringify(key) + canonicalText(each))
    .sort()}}`;
}

function equalsAny(allowed: Json[]): (value: Json) => boolean {
  const texts = new Set(allowed.map(canonicalText));
  return (value) => texts.has(canonicalText(value));
}

/**
 * These replace Ajv's own. It divides in binary, where 19.99 is no multiple of 0.01, and its comparison throws on an
 * object with a field named `valueOf` or `toString`.
 */
const OWN_KEYWORDS: (FuncKeywordDefinition & { keyword: string })[] = [
  {
    keyword: "multipleOf",
    type: "number",
    compile: (step: number) => (value: number) => new Big(value).mod(step).eq(0),
    error: { message: ({ schema }) => `must be multiple of ${schema}` },
  },
  { keyword: "const", compile: (only: Json) => equalsAny([only]), error: { message: "must be equal to constant" } },
  { keyword: "enum", compile: equalsAny, error: { message: "must be equal to one of the allowed values" } },
  {
    keyword: "uniqueItems",
    type: "array",
    compile: (isAsked: boolean) => (items: Json[]) =>
      !isAsked || new Set(items.map(canonicalText)).size === items.length,
    error: { message: "must NOT have duplicate items" },
  },
];

/** Each schema gets a validator of its own, so that one peer's `$id` means nothing to another's `$ref`. */
function compiler(
  { $schema, $async: _async, ...schema }: JsonObject,
  validateSchema: boolean,
  allErrors: boolean = false,
): () => ValidateFunction {
  const isOldDraft = /draft-0\d/.test(String($schema)) || Array.isArray(schema.items);
  const Validator = (require(isOldDraft ? "ajv" : "ajv/dist/2020.js") as { default: typeof Ajv }).default;
  const options = { strict: false, validateFormats: false, ownProperties: true, logger: false } as const;
  // Copied to each place that refers to it, a definition would make a few kB of schema take minutes.
  const validator = new Validator({ ...options, inlineRefs: false, validateSchema, allErrors });
  for (const own of OWN_KEYWORDS) validator.removeKeyword(own.keyword).addKeyword({ ...own, errors: false });
  return () => validator.compile(schema);
}

export function checkJsonSchema(schema: JsonObject, field: string): void {
  try {
    if (withinTimeLimit(compiler(schema, true), null)) return;
  } catch (error) {
    fail("schema_invalid", { field, detail: messageOf(error) });
  }
  fail("schema_too_slow", { field });
}

/** These keywords do not depend on the values inside an object or a list. */
const OUTLINE_RULES = /^(type|required|additionalProperties|(min|max)(Items|Properties))$/;

/** A JSON Pointer, and the pointers of its ancestors. */
function withAncestors(pointer: string): string[] {
  return pointer.split("/").map((_key, index, keys) => keys.slice(0, index + 1).join("/"));
}

/** The errors that would stand whatever the values at the `open` paths turn out to be. */
function certain(errors: ErrorObject[], open: string[][]): ErrorObject[] {
  const pointers = open.map((path) =>
    path.map((key) => `/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`).join(""),
  );
  const holders = new Set(pointers.flatMap(withAncestors));
  const doubtful = errors
    .filter(({ keyword, instancePath }) => !OUTLINE_RULES.test(keyword) && holders.has(instancePath))
    .map(({ instancePath }) => instancePath);
  const unsure = new Set([...pointers, ...doubtful]);
  return errors.filter(({ instancePath }) => !withAncestors(instancePath).some((each) => unsure.has(each)));
}

export function jsonSchemaMismatch(
  schema: JsonObject,
  value: Json,
  root: string,
  open: string[][] = [],
): Problem | null {
  const allErrors = open.length > 0;
  const text = JSON.stringify([schema, allErrors]);
  if (compiled.size >= MAX_COMPILED) compiled.clear();
  const validate = compiled.get(text) ?? compiler(schema, false, allErrors)();
  compiled.set(text, validate);
  // A peer can write both a pattern that backtracks without end and the text that sets it off.
  const fits = withinTimeLimit(() => validate(value), null);
  if (fits === null) return problem("schema_too_slow", { field: root });
  // Where several branches fail, the last error is the one that sums them up.
  const error = fits ? undefined : certain(validate.errors ?? [], open).at(-1);
  if (!error) return null;
  const { instancePath, keyword, params, message = "" } = error;
  const inner: unknown = params.missingProperty ?? params.additionalProperty;
  const field = [root, ...instancePath.split("/").slice(1), ...(inner === undefined ? [] : [inner])].join(".");
  if (keyword === "required") return problem("schema_field_missing", { field });
  if (keyword === "type") return problem("schema_type_wrong", { field, type: String(params.type) });
  return problem("schema_rule_broken", { field, rule: message });
}
