// Strict reading of JSON that someone else wrote.

import { createRequire } from "node:module";
import { fail, NodeError, problem } from "../error.js";
import { cachedText } from "./text-cache.js";

export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

export interface JsonLimits {
  maxMessageBytes: number;
  maxJsonDepth: number;
}

interface ParseOptions extends JsonLimits {
  /** Where a number need not be exact, because the caller neither keeps it nor passes it on. */
  isUnused?(path: (string | number)[]): boolean;
}

export const DEFAULT_JSON_LIMITS: JsonLimits = { maxMessageBytes: 20_000_000, maxJsonDepth: 64 };

/** Parsing costs by the value far more than by the byte, so a message may have one value for this many bytes. */
const BYTES_FOR_A_VALUE = 40;
/** A text of this length cannot have too many values, so it may be parsed before they are counted. */
const MAX_UNCOUNTED_LENGTH = 100_000;
/** JSON.stringify escapes only the half of a surrogate pair that stands alone. A backslash may itself be escaped. */
const ESCAPED_HALF = /\\(?:\\|ud[89a-f][\da-f]{2})/g;

const require = createRequire(import.meta.url);

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function checkSize(sizeBytes: number, limits: JsonLimits): void {
  if (sizeBytes > limits.maxMessageBytes) fail("too_large", { limit: limits.maxMessageBytes });
}

export function maxValuesOf({ maxMessageBytes }: Pick<JsonLimits, "maxMessageBytes">): number {
  return Math.floor(Math.max(maxMessageBytes, DEFAULT_JSON_LIMITS.maxMessageBytes) / BYTES_FOR_A_VALUE);
}

/**
 * Past 2^53 a double skips whole numbers. There it must be written back as the same number, as 6.02e23 is. An integer
 * must come back digit for digit, since most parsers read one with an exponent as the nearest double.
 */
export function isExact(value: number, written: string): boolean {
  if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return true;
  if (/^[-+]?\d+$/.test(written)) return String(value) === written.replace(/^\+/, "");
  const Big = require("big.js") as typeof import("big.js");
  return (
    Number.isFinite(value) && /^[-+]?[\d.]+(e[-+]?\d+)?$/i.test(written) && Big(written.replace(/^\+/, "")).eq(value)
  );
}

/** How many strings a value has, keys included. NaN if it nests too deep, or if anything in it needs a closer look. */
function countStrings(value: Json, depthLeft: number): number {
  if (typeof value === "string") return value.isWellFormed() ? 1 : Number.NaN;
  if (typeof value === "number") return Math.abs(value) <= Number.MAX_SAFE_INTEGER ? 0 : Number.NaN;
  if (value === null || typeof value === "boolean") return 0;
  if (depthLeft === 0) return Number.NaN;
  let count = 0;
  if (Array.isArray(value)) for (const each of value) count += countStrings(each, depthLeft - 1);
  else {
    for (const key in value) {
      // Node 24 may misread an escaped key as one with a backslash that it has met before, and so hide a duplicate.
      if (key.includes("\\")) return Number.NaN;
      count += countStrings(key, 0) + countStrings(value[key] ?? null, depthLeft - 1);
    }
  }
  return count;
}

/**
 * The value of a short text that has nothing to refuse or to mend, and otherwise undefined. JSON.parse drops a key
 * that comes twice, so the text then has more strings than its value.
 */
function plainValueOf(text: string, maxDepth: number): Json | undefined {
  if (text.length > MAX_UNCOUNTED_LENGTH) return undefined;
  try {
    const value = JSON.parse(text) as Json;
    const bare = text.replace(/\\./g, "");
    let quotes = 0;
    for (let at = bare.indexOf('"'); at >= 0; at = bare.indexOf('"', at + 1)) quotes += 1;
    return quotes === 2 * countStrings(value, maxDepth) ? value : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Parses `text`, and refuses whatever two parsers could read differently (RFC 7493): duplicate keys, and numbers
 * that a double cannot hold. A signature over such text would not say what was signed. Half of a surrogate pair, as
 * is left where someone cut a text short, becomes U+FFFD.
 */
export function parseJson(text: string, limits: ParseOptions): Json {
  checkSize(Buffer.byteLength(text), limits);
  const plain = plainValueOf(text, limits.maxJsonDepth);
  if (plain !== undefined) return plain;
  const { visit } = require("jsonc-parser") as typeof import("jsonc-parser");
  const open: (Set<string> | null)[] = [];
  const maxValues = maxValuesOf(limits);
  let [values, isWellFormed] = [0, true];
  const count = (): void => {
    if (++values > maxValues) fail("json_too_many_values", { limit: maxValues });
  };
  const enter = (keys: Set<string> | null): void => {
    count();
    if (open.push(keys) > limits.maxJsonDepth) fail("json_too_deep", { limit: limits.maxJsonDepth });
  };
  const leave = (): void => void open.pop();
  visit(
    text,
    {
      onObjectBegin: () => enter(new Set()),
      onArrayBegin: () => enter(null),
      onObjectEnd: leave,
      onArrayEnd: leave,
      onObjectProperty(written) {
        const key = written.toWellFormed();
        isWellFormed &&= key === written;
        if (open.at(-1)?.has(key)) fail("json_duplicate_key", { key });
        open.at(-1)?.add(key);
      },
      onLiteralValue(value: unknown, offset, length, _line, _column, pathOf) {
        count();
        if (typeof value === "string") isWellFormed &&= value.isWellFormed();
        if (typeof value !== "number") return;
        const written = text.slice(offset, offset + length);
        if (!isExact(value, written) && !limits.isUnused?.(pathOf())) fail("json_unsafe_number", { number: written });
      },
      onError(_code, offset, _length, line, column) {
        const what = problem("json_malformed", { line: line + 1, column: column + 1 });
        const isAfterLastComma = /[}\]]/.test(text.charAt(offset)) && text.slice(0, offset).trimEnd().endsWith(",");
        throw new NodeError(isAfterLastComma ? { ...what, advice: problem("json_trailing_comma") } : what);
      },
    },
    { disallowComments: true },
  );
  const value = JSON.parse(text) as Json;
  return isWellFormed ? value : wellFormed(value);
}

/** The same value as text that JSON.parse alone may read. */
export function checkedJson(text: string, limits: JsonLimits): string {
  return JSON.stringify(parseJson(text, limits));
}

/** For a value that someone else's parser has read, which may have rounded any number past 2^53. */
export function checkUnrounded(value: unknown): void {
  if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER)
    fail("json_unsafe_number", { number: `≈${value}` });
  if (typeof value === "object" && value !== null) for (const each of Object.values(value)) checkUnrounded(each);
}

/** The value of `text`, or undefined where it is not JSON within the limits. */
export function tryParseJson(text: string, limits: ParseOptions = DEFAULT_JSON_LIMITS): Json | undefined {
  try {
    return parseJson(text, limits);
  } catch {
    return undefined;
  }
}

/** JSON for another program to read. Strict ones, such as jq, refuse a whole text for half of a surrogate pair. */
export function writeJson(value: unknown, indent?: number): string {
  return JSON.stringify(value ?? null, null, indent).replace(ESCAPED_HALF, (found) =>
    found.length > 2 ? "\ufffd" : found,
  );
}

/** Half of a surrogate pair has no UTF-8 form, so text with one has no canonical form and cannot be signed. */
export function wellFormed<T extends Json>(value: T): T {
  return JSON.parse(writeJson(value));
}

/** A string as it is, and any other value as JSON text. */
export function asText(value: Json): string {
  return typeof value === "string" ? value : cachedText(JSON.stringify, value);
}
