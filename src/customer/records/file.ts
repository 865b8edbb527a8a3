// Reads a text file of records as people save it: JSON, JSON Lines or CSV. It is read a piece at a time, so that its
// size decides neither the memory it takes nor how long others wait.

import { setImmediate } from "node:timers/promises";
import { decoded, encodingOf } from "../../base/encoding.js";
import { fail, messageOf } from "../../base/error.js";
import type { JsonLimits, JsonObject } from "../../base/json/json.js";
import { csvRows } from "./csv.js";
import { readJson } from "./json.js";
import { readTable, type TableOptions } from "./table.js";

export interface FileOptions extends TableOptions {
  /** A label of the WHATWG Encoding Standard, such as `big5`. */
  encoding?: string;
  delimiter?: string;
  /** Of a workbook: its name, or its number among those that show. */
  sheet?: string;
}

/** How a file was understood, for the owner to check. */
export interface FileSummary {
  format: "json" | "jsonl" | "csv" | "xlsx";
  encoding: string;
  /** The first words that are not ASCII. They are garbled if the encoding is wrong. */
  encodingSample: string[];
  sheet: string | null;
  /** Those that have something in them too, and were not read. */
  otherSheets: string[];
  columns: string[] | null;
  /** The rows of a table that are no records: titles, units, totals and notes. */
  skipped: string[];
  /** The line of each of those. */
  skippedLines: number[];
}

/** The records are read as they are taken, so a fault further down shows only then, and so does a row that is skipped. */
export type Opened = FileSummary & { records: AsyncIterable<JsonObject> };

/** A title such as "[Draft] Orders" opens with a bracket too. */
const OPENS_JSON = /^\s*(\{|\[\s*([[\]{"]|(-?[\d.]+|null|true|false)\s*(,|\]\s*$)|$))/;
/** JSON below a comment or in a code fence is broken JSON, not a table. CSV would double the quotes. */
const HAS_OBJECT_LINE = /^[ \t[]*\{\s*"[^"\n]+"\s*:/m;
/** Many a web site's "Excel file" is a page by another name. */
const OPENS_MARKUP = /^\s*<(\?xml|!doctype|html|head|meta|style|table)\b/i;

/** The format and the delimiter are told from this much of a file. */
const HEAD_LENGTH = 1_000_000;
const SAMPLE_WORDS = 5;
const NON_ASCII_WORD = /[A-Za-z]{0,8}[^\0-\x7f][^\0-@[-`{-\x7f]{0,12}/gu;

async function headOf(text: AsyncIterable<string>): Promise<string> {
  let head = "";
  for await (const piece of text) {
    head += piece;
    if (head.length >= HEAD_LENGTH) break;
  }
  return head;
}

async function* sampling(text: AsyncIterable<string>, words: string[]): AsyncGenerator<string> {
  for await (const piece of text) {
    for (const [word] of words.length < SAMPLE_WORDS ? piece.matchAll(NON_ASCII_WORD) : []) {
      if (!words.includes(word) && words.push(word) === SAMPLE_WORDS) break;
    }
    yield piece;
  }
}

/** `limits` are those of one record. */
export async function readRecords(file: DataFile, options: FileOptions, limits: JsonLimits): Promise<Opened> {
  if (options.sheet !== undefined) fail("file_has_no_sheets");
  const encoding = await encodingOf(await bytesOf(file, 0, 3), piecesOf(file), options.encoding);
  const encodingSample: string[] = [];
  const open = (): AsyncIterable<string> => sampling(decoded(piecesOf(file), encoding), encodingSample);
  const head = await headOf(open());
  const reading = { encoding, encodingSample, sheet: null, otherSheets: [] };
  const isTable = options.headerLine !== undefined || options.delimiter !== undefined;
  if (!isTable && OPENS_MARKUP.test(head)) fail("file_is_markup");
  if (!isTable && (OPENS_JSON.test(head) || HAS_OBJECT_LINE.test(head))) {
    if (options.skipLines !== undefined) fail("lines_not_of_table");
    return { ...(await readJson(open, head, limits)), ...reading, columns: null, skipped: [], skippedLines: [] };
  }
  const rows = csvRows(open(), { head, isWhole: head.length < HEAD_LENGTH }, options.delimiter, limits);
  return { format: "csv", ...reading, ...(await readTable(rows, options)) };
}

/** A Blob from `fs.openAsBlob` stays on the disk. */
export type DataFile = Uint8Array | Blob;

const READ_BYTES = 262_144;
const PIECE_BYTES = 16_384;

export function sizeOf(file: DataFile): number {
  return file instanceof Blob ? file.size : file.length;
}

export async function bytesOf(file: DataFile, start: number, end: number): Promise<Buffer> {
  if (!(file instanceof Blob)) return Buffer.from(file.subarray(start, end));
  const reading = file.slice(start, end).arrayBuffer();
  return Buffer.from(await reading.catch((error: unknown) => fail("data_unreadable", { detail: messageOf(error) })));
}

async function* piecesOf(file: DataFile): AsyncGenerator<Buffer> {
  for (let start = 0; start < sizeOf(file); start += READ_BYTES) {
    const bytes = await bytesOf(file, start, start + READ_BYTES);
    for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
      yield bytes.subarray(at, at + PIECE_BYTES);
      await setImmediate();
    }
  }
}
