// Reads CSV as spreadsheets save it. Every value stays text, since only its owner knows what 007 or 1.234 means.

import { CsvError, parse } from "csv-parse/sync";
import { excerpt, fail } from "../base/error.js";
import type { JsonObject } from "../base/json.js";

const DELIMITERS = [",", ";", "\t", "|"];
const SAMPLE_ROWS = 100;
const MAX_SKIPPED_LENGTH = 80;

interface Row {
  /** The line on which it ends. */
  line: number;
  cells: string[];
}

export interface Table {
  columns: string[];
  skipped: string[];
  records: JsonObject[];
}

function filled({ cells }: Row): number {
  return cells.filter((cell) => cell.trim() !== "").length;
}

function rowsOf(text: string, delimiter: string, most?: number): Row[] {
  const rows: Row[] = [];
  parse(text, {
    delimiter,
    record_delimiter: ["\r\n", "\n", "\r"],
    relax_column_count: true,
    relax_quotes: true,
    trim: delimiter !== "\t",
    to: most,
    on_record(cells: string[], { lines }) {
      rows.push({ line: lines, cells });
      return cells;
    },
  });
  return rows.filter((row) => filled(row) > 0);
}

/** The commonest number of cells, and how many rows have it. */
function commonWidth(rows: Row[]): { width: number; count: number } {
  const counts = new Map<number, number>();
  for (const { cells } of rows) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  const [width = 0, count = 0] = [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0])[0] ?? [];
  return { width, count };
}

/** The delimiter that cuts the most rows into the same number of cells. A decimal comma never reaches the header. */
function delimiterOf(text: string): string {
  const scored = DELIMITERS.map((delimiter) => {
    try {
      const cut = rowsOf(text, delimiter, SAMPLE_ROWS).filter(({ cells }) => cells.length > 1);
      return { delimiter, rows: cut.length, ...commonWidth(cut) };
    } catch {
      return { delimiter, rows: 0, width: 0, count: 0 };
    }
  });
  return scored.sort((a, b) => b.count - a.count || b.rows - a.rows || b.width - a.width)[0]?.delimiter ?? ",";
}

/** A title fills a cell or two. The header is the first row that fills most of the table's width. */
function findHeader(rows: Row[]): Row | undefined {
  const width = rows.reduce((most, row) => Math.max(most, filled(row)), 0);
  if (width > 1 && rows.slice(0, -1).some((row) => filled(row) > 1)) {
    const usual = Math.min(width, Math.max(commonWidth(rows).width, 2));
    const index = rows.findIndex((row) => filled(row) > 1 && filled(row) * 2 > usual);
    return rows[index];
  }
  if (width > 1 && rows.length <= 2) return rows.length === 2 && rows[0]?.cells.length === 1 ? rows[0] : rows.at(-1);
  // In a single column, only the empty line below it marks a title.
  const [first, second, third] = rows;
  return first && second && third && second.line > first.line + 1 && third.line === second.line + 1 ? second : first;
}

function recordOf(columns: string[], { line, cells }: Row, headerLine: number): JsonObject {
  const stray = cells.findIndex((cell, index) => cell.trim() !== "" && !columns[index]);
  if (stray >= 0) fail("csv_column_unnamed", { line, column: stray + 1, header: headerLine });
  return Object.fromEntries(columns.flatMap((name, index) => (name ? [[name, cells[index] ?? ""]] : [])));
}

/** Empty cells at the end of a row may be left out. But a last row that alone is short is a note, or was cut off. */
function checkLastRow(rows: Row[], header: Row, expected: number): void {
  const short = rows.filter(({ line, cells }) => line > header.line && cells.length < expected);
  const [{ line, cells } = header] = short;
  if (short.length === 1 && short[0] === rows.at(-1))
    fail("csv_row_short", { line, found: cells.length, expected, header: header.line });
}

export function readTable(text: string, headerLine?: number): Table {
  // Excel's own way to name the delimiter. The line stays, empty, so that the others keep their numbers.
  const [hint = "", named] = /^"?sep=(.)"?(?=[\r\n])/i.exec(text) ?? [];
  const body = text.slice(hint.length);
  let rows: Row[];
  try {
    rows = rowsOf(body, named ?? delimiterOf(body));
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    return fail("csv_malformed", { detail: error.message });
  }
  const header = headerLine === undefined ? findHeader(rows) : rows.find(({ line }) => line >= headerLine);
  if (!header) fail("file_has_no_records");
  const columns = header.cells.map((cell) => cell.trim());
  const twice = columns.find((name, index) => name && columns.indexOf(name) < index);
  if (twice) fail("csv_column_twice", { line: header.line, name: twice });
  const start = rows.indexOf(header);
  const records = rows.slice(start + 1).map((row) => recordOf(columns, row, header.line));
  if (records.length === 0) fail("file_has_no_records");
  checkLastRow(rows, header, columns.findLastIndex(Boolean) + 1);
  return {
    columns: columns.filter(Boolean),
    skipped: rows.slice(0, start).map(({ cells }) => excerpt(cells.filter(Boolean).join(" "), MAX_SKIPPED_LENGTH)),
    records,
  };
}
