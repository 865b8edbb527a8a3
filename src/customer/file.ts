// Reads a file of records as people save it: JSON, JSON Lines or CSV, in UTF-8 or GBK.

import { fail } from "../base/error.js";
import type { JsonLimits, JsonObject } from "../base/json.js";
import { bytesOf, type DataFile, decoded, encodingOf } from "./decode.js";
import { readJson } from "./json.js";
import { readTable, type TableOptions } from "./table.js";

export interface FileOptions extends TableOptions {
  /** A label of the WHATWG Encoding Standard, such as `big5`. */
  encoding?: string;
}

/** How a file was understood, for the owner to check. */
export interface Reading {
  format: "json" | "jsonl" | "csv";
  encoding: string;
  columns: string[] | null;
  /** The lines above a CSV file's header, which are no records. */
  skipped: string[];
}

/** Zip, as in .xlsx, and the older Office container. */
const WORKBOOK = /^(504b0304|d0cf11e0)/;

/** A title such as "[Draft] Orders" opens with a bracket too. */
const OPENS_JSON = /^\s*(\{|\[\s*([[\]{"]|(-?[\d.]+|null|true|false)\s*(,|\]\s*$)|$))/;
/** JSON below a comment or in a code fence is broken JSON, not a table. CSV would double the quotes. */
const HAS_OBJECT_LINE = /^[ \t[]*\{\s*"[^"\n]+"\s*:/m;

/** The format and the delimiter are told from this much of a file. */
const HEAD_LENGTH = 1_000_000;

async function headOf(text: AsyncIterable<string>): Promise<string> {
  let head = "";
  for await (const piece of text) {
    head += piece;
    if (head.length >= HEAD_LENGTH) break;
  }
  return head;
}

/** The records are read as they are taken, so a fault further down shows only then. `limits` are those of one record. */
export async function readRecords(
  file: DataFile,
  options: FileOptions,
  limits: JsonLimits,
): Promise<Reading & { records: AsyncIterable<JsonObject> }> {
  if (WORKBOOK.test((await bytesOf(file, 0, 4)).toString("hex"))) fail("file_is_workbook");
  const encoding = await encodingOf(file, options.encoding);
  const open = (): AsyncIterable<string> => decoded(file, encoding);
  const head = await headOf(open());
  const isTable = options.headerLine !== undefined || options.delimiter !== undefined;
  if (!isTable && (OPENS_JSON.test(head) || HAS_OBJECT_LINE.test(head))) {
    return { ...(await readJson(open, head, limits)), encoding, columns: null, skipped: [] };
  }
  const start = { head, isWhole: head.length < HEAD_LENGTH };
  return { format: "csv", encoding, ...(await readTable(open(), start, options, limits)) };
}
