// Reads CSV as spreadsheets save it. Every value stays text, since only its owner knows what 007 or 1.234 means.

import { Parser } from "csv-parse";
import { excerpt, fail, messageOf } from "../base/error.js";
import type { JsonLimits, JsonObject } from "../base/json.js";
import { delimiterOf, findHeader, gatheringInto, type Row, SAMPLE_ROWS, type Start } from "./layout.js";

const MAX_SKIPPED_LENGTH = 80;
/** Six times what a spreadsheet can have. */
const MAX_COLUMNS = 100_000;

/** What the owner may say where the file does not. */
export interface TableOptions {
  /** The line that names the columns. */
  headerLine?: number;
  delimiter?: string;
}

export interface Table {
  columns: string[];
  skipped: string[];
  records: AsyncIterable<JsonObject>;
}

/** The rows that are not empty, less the first `skip` characters. */
async function* rowsOf(
  text: AsyncIterable<string>,
  skip: number,
  delimiter: string,
  { maxMessageBytes: limit }: JsonLimits,
): AsyncGenerator<Row> {
  const rows: Row[] = [];
  // Each error also reaches the callback that waits for it.
  const parser = new Parser(gatheringInto(rows, delimiter)).on("error", () => {});
  const feed = (piece: string | null): Promise<void> =>
    new Promise<Error | null | undefined>((done) =>
      piece === null ? parser.end(done) : parser.write(piece, done),
    ).then((error) => (error ? fail("csv_malformed", { detail: messageOf(error) }) : undefined));
  /** Of the row that has yet to end. */
  let open = { line: 1, length: 0 };
  let toSkip = skip;
  for await (const piece of text) {
    const ended = parser.info.records;
    await feed(piece.slice(toSkip));
    toSkip = 0;
    if (parser.info.records > ended) open = { line: (rows.at(-1)?.line ?? parser.info.lines - 1) + 1, length: 0 };
    else open.length += piece.length;
    if (open.length > limit) fail("record_too_large", { line: open.line, limit });
    yield* rows.splice(0);
  }
  await feed(null);
  yield* rows;
}

async function* recordsOf(
  header: Row,
  columns: string[],
  ...body: (Row[] | AsyncIterable<Row>)[]
): AsyncGenerator<JsonObject> {
  const named = [...columns.entries()].filter(([, name]) => name);
  const expected = columns.findLastIndex(Boolean) + 1;
  let count = 0;
  /** From the first short row on. */
  let tail: { first: Row; rows: number; isNotes: boolean } | undefined;
  for (const rows of body) {
    for await (const row of rows) {
      const { line, cells } = row;
      const stray = cells.findIndex((cell, index) => !columns[index] && cell.trim() !== "");
      if (stray >= 0) fail("csv_column_unnamed", { line, column: stray + 1, header: header.line });
      if (cells.length < expected) tail ??= { first: row, rows: 0, isNotes: true };
      if (tail) tail = { ...tail, rows: tail.rows + 1, isNotes: tail.isNotes && cells.length === 1 };
      count += 1;
      yield Object.fromEntries(named.map(([index, name]) => [name, cells[index] ?? ""]));
    }
  }
  if (count === 0) fail("file_has_no_records");
  // Empty cells at the end of a row may be left out. But short rows at the very end alone are notes, or were cut off.
  if (tail && (tail.rows === 1 || tail.isNotes)) {
    fail("csv_row_short", { line: tail.first.line, found: tail.first.cells.length, expected, header: header.line });
  }
}

function columnsOf({ line, cells }: Row): string[] {
  if (cells.length > MAX_COLUMNS) fail("csv_too_wide", { line, limit: MAX_COLUMNS });
  const columns = cells.map((cell) => cell.trim());
  const seen = new Set<string>();
  for (const name of columns.filter(Boolean)) {
    if (seen.has(name)) fail("csv_column_twice", { line, name });
    seen.add(name);
  }
  return columns;
}

export async function readTable(
  text: AsyncIterable<string>,
  { head, isWhole }: Start,
  { headerLine, delimiter }: TableOptions,
  limits: JsonLimits,
): Promise<Table> {
  // Excel's own way to name the delimiter. The line stays, empty, so that the others keep their numbers.
  const [hint = "", named] = /^"?sep=(.)"?(?=[\r\n])/i.exec(head) ?? [];
  const rows = rowsOf(text, hint.length, delimiter ?? named ?? delimiterOf({ head, isWhole }), limits);
  const first: Row[] = [];
  while (headerLine === undefined ? first.length < SAMPLE_ROWS : (first.at(-1)?.line ?? 0) < headerLine) {
    const { done, value } = await rows.next();
    if (done) break;
    first.push(value);
  }
  const header = headerLine === undefined ? findHeader(first) : first.find(({ line }) => line >= headerLine);
  if (!header) fail("file_has_no_records");
  const [columns, start] = [columnsOf(header), first.indexOf(header)];
  return {
    columns: columns.filter(Boolean),
    skipped: first.slice(0, start).map(({ cells }) => excerpt(cells.filter(Boolean).join(" "), MAX_SKIPPED_LENGTH)),
    records: recordsOf(header, columns, first.slice(start + 1), rows),
  };
}
