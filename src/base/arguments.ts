// Checks what callers hand to the node's API.

import { fail } from "./error.js";
import { parseTime, type Span } from "./time.js";

const DEFAULT_LIMIT = 100;

export interface Limited {
  /** The most rows to return, newest first. The default is 100. */
  limit?: number;
}

export function wholeNumber(name: string, value: unknown, least: number, most: number): number {
  const number = typeof value === "string" && /^\d+$/.test(value.trim()) ? Number(value) : value;
  const fits = typeof number === "number" && Number.isInteger(number) && number >= least && number <= most;
  return fits ? number : fail("number_invalid", { name, value: String(value), least, most });
}

export function seconds(name: string, value: unknown, most: number): number {
  const fits = /^\d+(\.\d+)?$/.test(String(value)) && Number(value) <= most;
  return fits ? Number(value) : fail("decimal_invalid", { name, value: String(value), least: 0, most });
}

export function limitOf({ limit = DEFAULT_LIMIT }: Limited): number {
  return wholeNumber("limit", limit, 1, 1e9);
}

export function oneOf<Choice extends string>(name: string, value: unknown, choices: readonly Choice[]): Choice {
  return (
    choices.find((choice) => choice === value) ??
    fail("choice_invalid", { name, value: String(value), choices: choices.join(", ") })
  );
}

export function notBlank(name: string, value: unknown): string {
  return typeof value === "string" && value.trim() !== "" ? value : fail("value_missing", { name });
}

export function variableName(name: string): string {
  return /^[A-Za-z_]\w*$/.test(name) ? name : fail("env_name_invalid");
}

/** A key that goes into an HTTP header. */
export function headerSecret(secret: string): string {
  return /^[\x21-\x7e]*$/.test(secret) ? secret : fail("key_invalid");
}

/** The one row that an id's prefix names, from a search for at most two. */
export function only<Row>(rows: Row[], prefix: string, none: () => never): Row {
  if (rows.length > 1) fail("prefix_ambiguous", { id: prefix });
  return rows[0] ?? none();
}

export interface Dated {
  /** ISO 8601 times. A date alone is that whole day, in the node's zone. */
  since?: string;
  until?: string;
}

export function spanOf({ since, until }: Dated): Span {
  const read = (name: string, text: string): number => parseTime(text, "local") ?? fail("time_invalid", { name });
  return {
    sinceMs: since === undefined ? undefined : read("since", since.replace(/^[\d-]{10}$/, "$&T00:00:00")),
    untilMs: until === undefined ? undefined : read("until", until.replace(/^[\d-]{10}$/, "$&T23:59:59.999")),
  };
}
