// Lines things up by the columns that they take on a terminal: two for a Chinese character.

import truncate from "cli-truncate";
import stringWidth from "string-width";
import { type Explanation, excerpt } from "../base/error.js";
import { oneLine, printable } from "../base/escape.js";
import { localIso } from "../base/time.js";
import type { Label, Wording } from "./wording.js";

export type Cell = string | number | null | undefined;

const MAX_CELL_WIDTH = 40;
const MAX_LAST_CELL_LENGTH = 600;
const ID_PREFIX_LENGTH = 8;

/** Measuring is slow for any text but ASCII, so each is measured once. */
function fitted(whole: string): { text: string; width: number } {
  const width = stringWidth(whole);
  if (width <= MAX_CELL_WIDTH) return { text: whole, width };
  const text = truncate(whole, MAX_CELL_WIDTH);
  return { text, width: stringWidth(text) };
}

/** The last column is left ragged, so it may run long. */
export function table(rows: Cell[][]): string {
  const cells = rows.map((row) =>
    row.map((cell, column) => {
      const text = oneLine(excerpt(String(cell ?? ""), MAX_LAST_CELL_LENGTH));
      return column === row.length - 1 ? { text, width: 0 } : fitted(text);
    }),
  );
  const widths: number[] = [];
  for (const row of cells)
    for (const [column, { width }] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, width);
  const pad = ({ text, width }: ReturnType<typeof fitted>, column: number): string =>
    text + " ".repeat((widths[column] ?? 0) - width);
  return cells.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}

/** Labelled values. Those that are empty are left out. */
export function fields(rows: [label: string, value: Cell][]): string {
  return table(rows.filter(([, value]) => value !== null && value !== undefined && value !== ""));
}

/** Like `fields`, with each label named by its phrase. */
export function facts<Key extends Label>(words: Wording, values: Record<Key, Cell>): string {
  return fields(labelled(words, values));
}

export function labelled<Key extends Label>(words: Wording, values: Record<Key, Cell>): [string, Cell][] {
  return Object.entries<Cell>(values).map(([label, value]) => [words.say(label as Label), value]);
}

/** A table with a heading for each field of its rows, named by its phrase. Without rows, it is empty. */
export function list<Key extends Label>(words: Wording, rows: Record<Key, Cell>[]): string {
  const heading = Object.keys(rows[0] ?? {}).map((label) => words.say(label as Label));
  return table([heading, ...rows.map((row) => Object.values<Cell>(row))]);
}

/** Somebody's text under a heading. The indent keeps it from passing for our own lines. */
export function section(heading: string, body: string | null | undefined): string {
  return body ? `${heading}\n${printable(body).replace(/^(?=.)/gm, "  ")}` : "";
}

export function paragraphs(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

export function explained(problem: Explanation | null | undefined): string {
  return problem ? `${oneLine(problem.message)}\n${oneLine(problem.remedy)}` : "";
}

/** Commands take any unique prefix, and a UUID's first eight characters nearly always are one. */
export function shortId(id: string | null): string {
  return id && /^[0-9a-f-]{36}$/.test(id) ? id.slice(0, ID_PREFIX_LENGTH) : (id ?? "");
}

/** In the user's time zone, as 2030-01-31 18:00:00. */
export function localTime(time: string): string {
  return localIso(Date.parse(time));
}

export function seconds(durationMs: number): string {
  return `${(durationMs / 1000).toFixed(1)} s`;
}

export function percent(fraction: number | null): string {
  return fraction === null ? "?" : `${Number((fraction * 100).toFixed(7))}%`;
}
