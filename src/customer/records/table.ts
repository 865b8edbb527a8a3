// Makes records of a table's rows. Every value stays text, since only its owner knows what 007 or 1.234 means.

import { excerpt, fail, NodeError } from "../../base/error.js";
import type { JsonObject } from "../../base/json/json.js";
import { Body } from "./body.js";
import { isFilled } from "./cells.js";
import { findHeader, hasGroups, looksLikeRecord, type Row, SAMPLE_ROWS } from "./layout.js";

const MAX_SKIPPED_LENGTH = 80;
/** Each is listed for the owner. */
const MAX_SKIPPED_ROWS = 10_000;
/** Six times what a spreadsheet can have. */
const MAX_COLUMNS = 100_000;
const MAX_RANGES = 1000;

/** What the owner may say where the file does not. */
export interface TableOptions {
  /** The line that names the columns. */
  headerLine?: number;
  /** Lines that are no records, such as `2,40-42`. `40-` runs to the end. */
  skipLines?: string;
  /** Lines that are records, whatever they look like. */
  keepLines?: string;
}

/** The lists of what was skipped are whole once the last record has been taken. */
export interface Table {
  columns: string[];
  skipped: string[];
  skippedLines: number[];
  records: AsyncIterable<JsonObject>;
}

function linesIn(list: string | undefined): (line: number) => boolean {
  const ranges = (list?.split(/[,，]/) ?? []).map((range) => {
    const [, first, dash, last] = /^\s*(\d+)(?:(-)(\d*))?\s*$/.exec(range) ?? [];
    return { from: Number(first), to: dash ? Number(last || Number.POSITIVE_INFINITY) : Number(first) };
  });
  if (ranges.length > MAX_RANGES || !ranges.every(({ from, to }) => from <= to)) fail("lines_invalid");
  return (line) => ranges.some(({ from, to }) => from <= line && line <= to);
}

function summaryOf({ cells }: Row): string {
  return excerpt(cells.filter(isFilled).join(" "), MAX_SKIPPED_LENGTH);
}

async function* withNext(first: Row[], rest: AsyncIterable<Row>): AsyncGenerator<[Row, Row | undefined]> {
  let held: Row | undefined;
  for (const rows of [first, rest]) {
    for await (const row of rows) {
      if (held) yield [held, row];
      held = row;
    }
  }
  if (held) yield [held, undefined];
}

function columnsOf({ line, cells, fault }: Row): string[] {
  if (fault) throw new NodeError(fault);
  if (cells.length > MAX_COLUMNS) fail("csv_too_wide", { line, limit: MAX_COLUMNS });
  const columns = cells.map((cell) => cell.trim());
  const seen = new Set<string>();
  for (const name of columns.filter(Boolean)) {
    if (seen.has(name)) fail("csv_column_twice", { line, name });
    seen.add(name);
  }
  return columns;
}

export async function readTable(rows: AsyncGenerator<Row>, { headerLine, ...options }: TableOptions): Promise<Table> {
  const [isSkipped, isKept] = [linesIn(options.skipLines), linesIn(options.keepLines)];
  const [skipped, skippedLines]: [string[], number[]] = [[], []];
  const skip = (row: Row): void => {
    if (skipped.push(summaryOf(row)) > MAX_SKIPPED_ROWS) fail("rows_skipped_too_many", { limit: MAX_SKIPPED_ROWS });
    skippedLines.push(row.line);
  };
  const first: Row[] = [];
  /** With the lines that the owner skips: one heading that is skipped still shows that there are others. */
  const written: Row[] = [];
  while (first.length < SAMPLE_ROWS) {
    const { done, value: row } = await rows.next();
    if (done) break;
    if (written.length < SAMPLE_ROWS) written.push(row);
    if (isSkipped(row.line)) continue;
    if (row.line < (headerLine ?? 0)) skip(row);
    else first.push(row);
  }
  const header = (headerLine === undefined ? findHeader(first) : first[0]) ?? fail("file_has_no_records");
  const [above, sample] = [first.slice(0, first.indexOf(header)), first.slice(first.indexOf(header) + 1)];
  if (headerLine === undefined && looksLikeRecord(header, sample))
    fail("header_may_be_record", { line: header.line, text: summaryOf(header) });
  for (const row of above) skip(row);
  const columns = columnsOf(header);
  const named = [...columns.entries()].filter(([, name]) => name);
  const expected = columns.findLastIndex(Boolean) + 1;

  async function* records(): AsyncGenerator<JsonObject> {
    const body = new Body(header, sample, hasGroups(header, written.slice(written.indexOf(header) + 1)));
    let count = 0;
    /** From the first short row on. */
    let tail: { first: Row; rows: number; isNotes: boolean } | undefined;
    for await (const [row, next] of withNext(sample, rows)) {
      const { line, cells, fault } = row;
      if (isSkipped(line)) continue;
      const verdict = isKept(line) ? ({ is: "record" } as const) : body.judge(row, next);
      if ("mayBe" in verdict) fail(`row_may_be_${verdict.mayBe}`, { line, text: summaryOf(row) });
      body.pass(row, verdict.is);
      if (verdict.is !== "record") {
        skip(row);
        continue;
      }
      if (fault) throw new NodeError(fault);
      const stray = cells.findIndex((cell, index) => !columns[index] && isFilled(cell));
      if (stray >= 0) fail("csv_column_unnamed", { line, column: stray + 1, header: header.line });
      if (cells.length < expected && !isKept(line)) tail ??= { first: row, rows: 0, isNotes: true };
      if (tail) tail = { ...tail, rows: tail.rows + 1, isNotes: tail.isNotes && cells.length === 1 };
      count += 1;
      yield Object.fromEntries(named.map(([index, name]) => [name, cells[index] ?? ""]));
    }
    if (count === 0) fail("file_has_no_records");
    // Empty cells at the end of a row may be left out. But short rows at the very end alone are notes, or were cut off.
    if (tail && (tail.rows === 1 || tail.isNotes))
      fail("csv_row_short", { line: tail.first.line, found: tail.first.cells.length, expected, header: header.line });
  }
  return { columns: columns.filter(Boolean), skipped, skippedLines, records: records() };
}
