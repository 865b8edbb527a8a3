import type { core, ZodType } from "zod";
import { excerpt, fail } from "../error.js";
import { isObject } from "../json/json.js";
import { REDACTED } from "../names.js";

/** Only the first issue is reported, and collecting one for each entry of a long list takes seconds. */
export const FIRST_ISSUE_ONLY: core.ParseContextInternal<core.$ZodIssue> = { abortEarly: true };

/** A value as an error may show it. What stands in the wrong place may still be, or hold, a key. */
function preview(field: string, found: unknown): string {
  if (isObject(found)) return Object.keys(found).length > 0 ? "{…}" : "{}";
  if (Array.isArray(found)) return found.length > 0 ? "[…]" : "[]";
  const isSecret = /(^|\.)(auth|key_value)$/.test(field) || /\/\/[^/]*@/.test(String(found));
  return isSecret ? REDACTED : JSON.stringify(found);
}

/** Checks `value` against a schema. A failure names the first wrong field, under `root` if one is given. */
export function shaped<T>(schema: ZodType<T>, value: unknown, root?: string): T {
  const checked = schema.safeParse(value, FIRST_ISSUE_ONLY);
  if (checked.success) return checked.data;
  const path = (checked.error.issues[0]?.path ?? []).map(String);
  const found = path.reduce<unknown>(
    (parent, key) => (isObject(parent) || Array.isArray(parent) ? Reflect.get(parent, key) : undefined),
    value,
  );
  const field = (root ? [root, ...path] : path).join(".") || "$";
  if (found === undefined) fail("field_missing", { field });
  return fail("field_invalid", { field, value: excerpt(preview(field, found), 60) });
}
