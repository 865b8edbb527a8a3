// The rows of one sheet of an .xlsx file, by way of the parser's process.

import { setImmediate } from "node:timers/promises";
import { Queue } from "../base/async.js";
import { fail, NodeError } from "../base/error.js";
import { SECOND_MS } from "../base/time.js";
import { MAX_WORKBOOK_BYTES, type SheetHead, type SheetRow } from "./types.js";

const MAX_READING_MS = 120 * SECOND_MS;
/** A text is stored once in a workbook, and written out for each cell that has it. */
const MAX_OUTPUT_BYTES = 5 * MAX_WORKBOOK_BYTES;
const MAX_SHEET_NAME_LENGTH = 200;
const CELLS_IN_A_TURN = 5000;

const ZIP = "504b0304";
/** The container of an .xls file, and of any workbook that has a password. */
const COMPOUND = "d0cf11e0";

/** One at a time, since each may take all the memory that a parser may have. */
const parses = new Queue();

const signatureOf = (bytes: Buffer): string => bytes.toString("hex", 0, 4);

export function isWorkbook(start: Buffer): boolean {
  return [ZIP, COMPOUND].includes(signatureOf(start));
}

async function* rowsIn(output: Buffer, width: number): AsyncGenerator<SheetRow & { isAfterGap: boolean }> {
  let [start, above, cells] = [output.indexOf("\n") + 1, 0, 0];
  while (start < output.length) {
    const end = output.indexOf("\n", start);
    const row = JSON.parse(output.toString("utf8", start, end)) as SheetRow;
    // A sheet's empty cells are there all the same, as they are in the CSV that it would be saved as.
    while (row.cells.length < width) row.cells.push("");
    yield { ...row, isAfterGap: row.line > above + 1 };
    [start, above, cells] = [end + 1, row.line, cells + width];
    if (cells < CELLS_IN_A_TURN) continue;
    cells = 0;
    await setImmediate();
  }
}

/** With no `sheet`, the only one that shows and has a table. `hidden` is the folders that the parser must not see. */
export async function readSheet(
  bytes: Buffer,
  sheet: string | undefined,
  hidden: string[],
): Promise<{ name: string; others: string[]; rows: ReturnType<typeof rowsIn> }> {
  if (signatureOf(bytes) === COMPOUND)
    fail(bytes.includes("EncryptedPackage", 0, "utf16le") ? "workbook_encrypted" : "workbook_is_xls");
  const wanted = JSON.stringify(sheet?.slice(0, MAX_SHEET_NAME_LENGTH) ?? null);
  const { runParser } = await import("./document.js");
  const exit = await parses.run(() =>
    runParser(["sheet", wanted], bytes, MAX_OUTPUT_BYTES, {
      hidden,
      needsSandbox: false,
      signal: AbortSignal.timeout(MAX_READING_MS),
    }),
  );
  if (exit instanceof NodeError && exit.code === "program_not_started") throw exit;
  // The parser reports whatever is wrong with a file, so only a ceiling ends it early.
  if (exit instanceof Error || exit.status !== 0) fail("workbook_too_large", { limit: MAX_WORKBOOK_BYTES });
  const head = JSON.parse(exit.stdout.toString("utf8", 0, exit.stdout.indexOf("\n"))) as SheetHead;
  if ("problem" in head) throw new NodeError(head.problem);
  return { name: head.name, others: head.others, rows: rowsIn(exit.stdout, head.width) };
}
