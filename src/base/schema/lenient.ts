// Zod wrappers for hand-written files, which accept another spelling of a field where it has only one meaning. The
// published schemas show the plain form alone.

import { z } from "zod";
import { tryParseJson } from "../json/json.js";
import { normalized } from "../text.js";

/** No number or keyword is longer. */
const MAX_LENGTH = 64;

function plain(value: unknown): unknown {
  const isShort = typeof value === "string" && value.length <= MAX_LENGTH;
  return isShort ? normalized(value, "NFKC").trim().toLowerCase() : value;
}

/** A number or a boolean, also in quotes. `"1,000"` means two things, and stays the text that it is. */
export function orQuoted<T extends z.ZodType>(schema: T) {
  return z.preprocess((value) => {
    const meant = typeof value === "string" ? tryParseJson(String(plain(value))) : value;
    return typeof meant === "number" || typeof meant === "boolean" ? meant : value;
  }, schema);
}

/** One of a few lower-case words, in any case or width. */
export function keyword<T extends z.ZodType>(schema: T) {
  return z.preprocess(plain, schema);
}

/** The same for the `type` that tells the members of a union apart. */
export function byType<T extends z.ZodType>(schema: T) {
  return z.preprocess(
    (value) => (typeof value === "object" && value && "type" in value ? { ...value, type: plain(value.type) } : value),
    schema,
  );
}

/** A text such as a version, also without its quotes. */
export function orUnquoted<T extends z.ZodType>(schema: T) {
  return z.preprocess((value) => (typeof value === "number" ? String(value) : value), schema);
}

/** An optional field, for which null and an empty string count as absent. */
export function orEmpty<T extends z.ZodType>(schema: T) {
  return z.preprocess((value) => (value === null || value === "" ? undefined : value), schema.optional()).optional();
}
