// Checks values against a JSON Schema that a peer wrote.

import { createRequire } from "node:module";
import { type Context, createContext, runInContext } from "node:vm";
import type { Ajv, ValidateFunction } from "ajv";
import { codeOf, fail, messageOf, type Problem, problem } from "./error.js";
import type { Json, JsonObject } from "./json.js";

const MAX_CHECK_MS = 2000;
const MAX_COMPILED = 200;

const require = createRequire(import.meta.url);
const compiled = new Map<string, ValidateFunction>();
let sandbox: Context | undefined;

/** A peer can write both a pattern that backtracks without end and the text that sets it off. Only `vm` can stop that. */
function withinTimeLimit<T>(work: () => T): T {
  sandbox ??= createContext();
  sandbox.work = work;
  try {
    return runInContext("work()", sandbox, { timeout: MAX_CHECK_MS }) as T;
  } finally {
    sandbox.work = undefined;
  }
}

/** Each schema gets a validator of its own, so that one peer's `$id` means nothing to another's `$ref`. */
function compile({ $schema, $async: _async, ...schema }: JsonObject, validateSchema: boolean): ValidateFunction {
  const isOldDraft = /draft-0\d/.test(String($schema)) || Array.isArray(schema.items);
  const Validator = (require(isOldDraft ? "ajv" : "ajv/dist/2020.js") as { default: typeof Ajv }).default;
  const options = { strict: false, validateFormats: false, ownProperties: true, logger: false } as const;
  return new Validator({ ...options, validateSchema }).compile(schema);
}

export function checkJsonSchema(schema: JsonObject, field: string): void {
  try {
    compile(schema, true);
  } catch (error) {
    fail("schema_invalid", { field, detail: messageOf(error) });
  }
}

export function jsonSchemaMismatch(schema: JsonObject, value: Json, root: string): Problem | null {
  const text = JSON.stringify(schema);
  if (compiled.size >= MAX_COMPILED) compiled.clear();
  const validate = compiled.get(text) ?? compile(schema, false);
  compiled.set(text, validate);
  try {
    if (withinTimeLimit(() => validate(value))) return null;
  } catch (error) {
    if (codeOf(error) !== "ERR_SCRIPT_EXECUTION_TIMEOUT" && !(error instanceof RangeError)) throw error;
    return problem("schema_too_slow", { field: root });
  }
  // Where several branches fail, the last error is the one that sums them up.
  const { instancePath = "", keyword, params = {}, message = "" } = validate.errors?.at(-1) ?? {};
  const inner: unknown = params.missingProperty ?? params.additionalProperty;
  const field = [root, ...instancePath.split("/").slice(1), ...(inner === undefined ? [] : [inner])].join(".");
  if (keyword === "required") return problem("schema_field_missing", { field });
  if (keyword === "type") return problem("schema_type_wrong", { field, type: String(params.type) });
  return problem("schema_rule_broken", { field, rule: message });
}
