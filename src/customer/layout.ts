// Works out how a CSV file is laid out: what parts its cells, and which row is its header.

import { type Options, parse } from "csv-parse/sync";
import { codeOf, fail } from "../base/error.js";

const DELIMITERS = [",", ";", "\t", "|"];
export const SAMPLE_ROWS = 100;
/** A number or a date, in any of the ways that people write them. */
const FIGURE = /^[-+$¥€£]?\d[\d\s.,:/年月日-]*%?$/;

export interface Row {
  /** The line on which it ends. */
  line: number;
  cells: string[];
}

function filled({ cells }: Row): number {
  return cells.filter((cell) => cell.trim() !== "").length;
}

/** How a file starts. */
export interface Start {
  head: string;
  isWhole: boolean;
}

/** With these, the parser adds to `rows` each row that is not empty, and gives nothing itself. */
export function gatheringInto(rows: Row[], delimiter: string): Options {
  return {
    delimiter,
    record_delimiter: ["\r\n", "\n", "\r"],
    relax_column_count: true,
    relax_quotes: true,
    trim: delimiter !== "\t",
    on_record(cells: string[], { lines }) {
      if (cells.some((cell) => cell.trim() !== "")) rows.push({ line: lines, cells });
      return null;
    },
  };
}

/** The rows that have the commonest number of cells. */
function usualRows(rows: Row[]): Row[] {
  const byWidth = new Map<number, Row[]>();
  for (const row of rows) byWidth.set(row.cells.length, [...(byWidth.get(row.cells.length) ?? []), row]);
  return [...byWidth].sort((a, b) => b[1].length - a[1].length || b[0] - a[0])[0]?.[1] ?? [];
}

function cutBy({ head, isWhole }: Start, delimiter: string): Row[] {
  const rows: Row[] = [];
  try {
    parse(head, { ...gatheringInto(rows, delimiter), to: SAMPLE_ROWS });
  } catch (error) {
    // The head may end inside a cell.
    if (isWhole || codeOf(error) !== "CSV_QUOTE_NOT_CLOSED") return [];
  }
  return usualRows(rows.filter(({ cells }) => cells.length > 1));
}

/** Whether a header of names stands over rows whose only commas are inside figures, as in `valve;1,50`. */
function hasDecimalCommas([header, ...body]: Row[]): boolean {
  const withCommas = body.flatMap(({ cells }) => cells).filter((cell) => cell.includes(","));
  const hasNames = header?.cells.every((cell) => !FIGURE.test(cell)) ?? false;
  return hasNames && withCommas.length > 0 && withCommas.every((cell) => FIGURE.test(cell));
}

/** The delimiter that cuts the most rows into the same number of cells. */
export function delimiterOf(start: Start): string {
  const cuts = DELIMITERS.map((delimiter) => ({ delimiter, rows: cutBy(start, delimiter) }));
  const commasAreDecimal = cuts.some(({ delimiter, rows }) => delimiter !== "," && hasDecimalCommas(rows));
  const [best, second] = cuts
    .filter(({ delimiter, rows }) => rows.length > 0 && !(commasAreDecimal && delimiter === ","))
    .sort((a, b) => b.rows.length - a.rows.length);
  if (best && second && best.rows.length === second.rows.length) {
    fail("csv_delimiter_unclear", { one: JSON.stringify(best.delimiter), other: JSON.stringify(second.delimiter) });
  }
  return best?.delimiter ?? ",";
}

/** A title may be as wide as the table. It takes two signs to tell, since either alone also fits a header. */
function isTitle(row: Row, [next, ...body]: Row[]): boolean {
  if (!next || body.length === 0 || filled(next) < filled(row) || next.cells.some((cell) => FIGURE.test(cell)))
    return false;
  const namesFigures = next.cells.some(
    (name, column) => name && body.every(({ cells }) => FIGURE.test(cells[column] ?? "")),
  );
  const isNarrower = filled(row) < filled(next);
  const isCaption = row.cells.some((cell) => FIGURE.test(cell) || /[:：]/.test(cell));
  return (namesFigures && (isNarrower || isCaption || next.line > row.line + 1)) || (isNarrower && isCaption);
}

/** The first row that fills most of the table's width, and is no title. */
export function findHeader(rows: Row[]): Row | undefined {
  const sample = rows.slice(0, SAMPLE_ROWS);
  const width = Math.min(Math.max(...sample.map(filled)), Math.max(usualRows(sample)[0]?.cells.length ?? 0, 2));
  // Some programs leave the first column unnamed.
  const reach = (row: Row): number => (row.cells[0] === "" && filled(row) === width - 1 ? width : filled(row));
  const header = sample
    .slice(0, -1)
    .find((row, index) => reach(row) > 1 && reach(row) * 2 > width && !isTitle(row, sample.slice(index + 1)));
  if (header) return header;
  // In a single column, only the empty line below it marks a title.
  const [first, second, third] = rows;
  return first && second && third && second.line > first.line + 1 && third.line === second.line + 1 ? second : first;
}
