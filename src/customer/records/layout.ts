// Works out how a table is laid out: which row is its header, and which columns hold figures.

import type { Problem } from "../../base/error.js";
import { isColumnName, isDate, isFigure, isFilled, isPlaceholder, isUnit, opensNote, totalLabel } from "./cells.js";

export const SAMPLE_ROWS = 100;
/** Each row of the sample is compared with all below it, so the work is bounded across as well. */
const SAMPLE_COLUMNS = 256;

/** One that is not empty. */
export interface Row {
  /** The line on which it ends, or its number in a sheet. */
  line: number;
  cells: string[];
  /** Whether the row above it is empty. */
  isAfterGap: boolean;
  /** Why one of its cells could not be read. That matters only if the row is used. */
  fault?: Problem;
}

export function filled({ cells }: Row): number {
  return cells.filter(isFilled).length;
}

/** The rows that have the commonest number of cells. */
export function usualRows(rows: Row[]): Row[] {
  const byWidth = new Map<number, Row[]>();
  for (const row of rows) byWidth.set(row.cells.length, [...(byWidth.get(row.cells.length) ?? []), row]);
  return [...byWidth].sort((a, b) => b[1].length - a[1].length || b[0] - a[0])[0]?.[1] ?? [];
}

/** The columns with more than two figures for each word. A row that may be no record has no say. */
export function figureColumns(header: Row, body: Row[]): number[] {
  const balance = new Map<number, number>();
  for (const [index, row] of body.entries()) {
    const [first = ""] = row.cells.filter(isFilled);
    const mayBeHeading = index === 0 || row.isAfterGap || filled(row) === 1 || row.cells[0] === header.cells[0];
    if (opensNote(first) || totalLabel(first) || (mayBeHeading && !row.cells.some(isFigure))) continue;
    for (const [column, cell] of row.cells.slice(0, SAMPLE_COLUMNS).entries()) {
      if (!isPlaceholder(cell)) balance.set(column, (balance.get(column) ?? 0) + (isFigure(cell) ? 1 : -2));
    }
  }
  return [...balance].filter(([, votes]) => votes > 0).map(([column]) => column);
}

/** Whether a row has the names of columns, and the row above it has none. */
export function isBetterHeader(cells: string[], above: string[]): boolean {
  return cells.some(isColumnName) && !above.some(isColumnName);
}

/** A title may be as wide as the table. It takes two signs to tell, since either alone also fits a header. */
function isTitle(row: Row, [next, ...body]: Row[]): boolean {
  if (!next || body.length === 0) return false;
  const [label = "", value = ""] = row.cells.filter(isFilled);
  const isField = /[:：]\s*$/.test(label) && !/[:：]\s*$/.test(value);
  if (isField && [next, ...body].some((each) => each.isAfterGap || filled(each) > filled(row))) return true;
  if (filled(next) < filled(row) || next.cells.some(isFigure)) return false;
  const isHeader =
    isBetterHeader(next.cells, row.cells) ||
    figureColumns(next, body).some((column) => {
      const name = next.cells[column] ?? "";
      return !isPlaceholder(name) && !isUnit(name);
    });
  const isNarrower = filled(row) < filled(next);
  const isCaption = row.cells.some((cell) => /[:：]/.test(cell)) || row.cells.filter(isFigure).length === 1;
  return (isHeader && (isNarrower || isCaption || next.isAfterGap)) || (isNarrower && isCaption);
}

/** The first row that fills most of the table's width, and is no title. */
export function findHeader(rows: Row[]): Row | undefined {
  const sample = rows.slice(0, SAMPLE_ROWS).map((row) => ({ ...row, cells: row.cells.slice(0, SAMPLE_COLUMNS) }));
  const width = Math.min(Math.max(...sample.map(filled)), Math.max(usualRows(sample)[0]?.cells.length ?? 0, 2));
  // Some programs leave the first column unnamed.
  const reach = (row: Row): number => (row.cells[0] === "" && filled(row) === width - 1 ? width : filled(row));
  const header = sample
    .slice(0, -1)
    .findIndex((row, index) => reach(row) > 1 && reach(row) * 2 > width && !isTitle(row, sample.slice(index + 1)));
  if (header >= 0) return rows[header];
  // In a single column, only the empty line below it marks a title.
  const [first, second, third] = rows;
  return second?.isAfterGap && third?.isAfterGap === false && !second.cells.some(isFigure) ? second : first;
}

/** Whether the rows come in groups, each below a line that has only its name. */
export function hasGroups(header: Row, body: Row[]): boolean {
  const isHeading = body.map((row, index) => {
    const next = body[index + 1];
    return filled(row) === 1 && next !== undefined && filled(next) === filled(header);
  });
  if (filled(header) < 3 || !isHeading[0] || !isHeading.includes(true, 1)) return false;
  // Where records leave cells empty, one may well have only its name.
  return body.every(
    (row, index) =>
      isHeading[index] ||
      filled(row) === filled(header) ||
      row.cells.some((cell) => totalLabel(cell) || opensNote(cell)),
  );
}

/** Such as 1, 2 or 38, 40, 42. */
function isSeries(names: string[]): boolean {
  const [first = 0, second = 0, ...rest] = names.map((name) => Number.parseFloat(name));
  const step = second - first;
  return rest.length > 0 ? step > 0 && rest.every((each, index) => each === second + step * (index + 1)) : step === 1;
}

/** Whether figures head all the columns of figures, as in a file with no header. A series is names, and so are dates over amounts. */
export function looksLikeRecord(header: Row, body: Row[]): boolean {
  const columns = figureColumns(header, body);
  const names = columns.map((column) => header.cells[column] ?? "");
  if (names.length === 0 || !names.every(isFigure) || header.cells.some(isColumnName)) return false;
  const isOverDates = columns.every((column) => body.every(({ cells }) => isDate(cells[column] ?? "")));
  return names.every(isDate) ? isOverDates : names.length === 1 || !isSeries(names);
}
