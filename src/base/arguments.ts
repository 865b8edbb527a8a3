// Checks of single values, where no operation's schema can make them.

import { fail } from "./error.js";
import { parseTime, type Span } from "./time.js";

export function wholeNumber(name: string, value: unknown, least: number, most: number): number {
  const number = typeof value === "string" && /^\d+$/.test(value.trim()) ? Number(value) : value;
  const fits = typeof number === "number" && Number.isInteger(number) && number >= least && number <= most;
  return fits ? number : fail("number_invalid", { name, value: String(value), least, most });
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

export function matching(form: RegExp, field: string, value: string): string {
  return form.test(value) ? value : fail("field_invalid", { field, value: JSON.stringify(value) });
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
