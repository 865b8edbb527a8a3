// Reads CSV as spreadsheets save it. Every value stays text, since only its owner knows what 007 or 1.234 means.

import { CsvError } from "csv-parse/sync";
import { excerpt, fail } from "../base/error.js";
import type { JsonObject } from "../base/json.js";
import { delimiterOf, findHeader, type Row, rowsOf } from "./layout.js";

const MAX_SKIPPED_LENGTH = 80;

/** What the owner may say where the file does not. */
export interface TableOptions {
  /** The line that names the columns. */
  headerLine?: number;
  delimiter?: string;
}

export interface Table {
  columns: string[];
  skipped: string[];
  records: JsonObject[];
}

function recordOf(columns: string[], { line, cells }: Row, headerLine: number): JsonObject {
  const stray = cells.findIndex((cell, index) => cell.trim() !== "" && !columns[index]);
  if (stray >= 0) fail("csv_column_unnamed", { line, column: stray + 1, header: headerLine });
  return Object.fromEntries(columns.flatMap((name, index) => (name ? [[name, cells[index] ?? ""]] : [])));
}

/** Empty cells at the end of a row may be left out. But short rows at the very end alone are notes, or were cut off. */
function checkLastRows(body: Row[], header: Row, expected: number): void {
  const start = body.findIndex(({ cells }) => cells.length < expected);
  const tail = start < 0 ? [] : body.slice(start);
  const [first] = tail;
  if (first && (tail.length === 1 || tail.every(({ cells }) => cells.length === 1))) {
    fail("csv_row_short", { line: first.line, found: first.cells.length, expected, header: header.line });
  }
}

export function readTable(text: string, { headerLine, delimiter }: TableOptions): Table {
  // Excel's own way to name the delimiter. The line stays, empty, so that the others keep their numbers.
  const [hint = "", named] = /^"?sep=(.)"?(?=[\r\n])/i.exec(text) ?? [];
  const body = text.slice(hint.length);
  let rows: Row[];
  try {
    rows = rowsOf(body, delimiter ?? named ?? delimiterOf(body));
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
  checkLastRows(rows.slice(start + 1), header, columns.findLastIndex(Boolean) + 1);
  return {
    columns: columns.filter(Boolean),
    skipped: rows.slice(0, start).map(({ cells }) => excerpt(cells.filter(Boolean).join(" "), MAX_SKIPPED_LENGTH)),
    records,
  };
}
