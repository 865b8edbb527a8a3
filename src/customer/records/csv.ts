// Cuts CSV into rows, as spreadsheets save it.

import { Parser } from "csv-parse";
import { type Options, parse } from "csv-parse/sync";
import { codeOf, fail, messageOf } from "../../base/error.js";
import type { JsonLimits } from "../../base/json/json.js";
import { isFigure, isFilled } from "./cells.js";
import { type Row, SAMPLE_ROWS, usualRows } from "./layout.js";

const DELIMITERS = [",", ";", "\t", "|"];

/** How a file starts. */
export interface FileHead {
  head: string;
  isWhole: boolean;
}

/** With these, the parser adds to `rows` each row that is not empty, and gives nothing itself. */
function gatheringInto(rows: Row[], delimiter: string): Options {
  let isAfterGap = false;
  return {
    delimiter,
    record_delimiter: ["\r\n", "\n", "\r"],
    relax_column_count: true,
    relax_quotes: true,
    trim: delimiter !== "\t",
    on_record(cells: string[], { lines }) {
      const isEmpty = !cells.some(isFilled);
      if (!isEmpty) rows.push({ line: lines, cells, isAfterGap });
      isAfterGap = isEmpty;
      return null;
    },
  };
}

function cutBy({ head, isWhole }: FileHead, delimiter: string): Row[] {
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
  const hasNames = header?.cells.every((cell) => !isFigure(cell)) ?? false;
  return hasNames && withCommas.length > 0 && withCommas.every(isFigure);
}

/** The delimiter that cuts the most rows into the same number of cells. */
function delimiterOf(start: FileHead): string {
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

export function csvRows(
  text: AsyncIterable<string>,
  start: FileHead,
  delimiter: string | undefined,
  limits: JsonLimits,
): AsyncGenerator<Row> {
  // Excel's own way to name the delimiter. The line stays, empty, so that the others keep their numbers.
  const [hint = "", named] = /^"?sep=(.)"?(?=[\r\n])/i.exec(start.head) ?? [];
  return rowsOf(text, hint.length, delimiter ?? named ?? delimiterOf(start), limits);
}
