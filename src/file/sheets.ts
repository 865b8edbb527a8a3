// The sheets of an .xlsx file as rows of text. Only the parser's process loads this.

import { convertBinary, type Workbook } from "@borgar/xlsx-convert";
import { ZipArchive } from "@borgar/zip";
import { stringify } from "csv-stringify/sync";
import { DomUtils, parseDocument } from "htmlparser2";
import { fail, messageOf, NodeError, type Problem, problem } from "../base/error.js";
import { type NumberWriter, numberWriter } from "./cells.js";
import { MAX_WORKBOOK_BYTES, type SheetHead, type SheetRow } from "./types.js";

type Sheet = Workbook["sheets"][number];
type Cell = Sheet["cells"][string];

interface Book {
  sheets: Sheet[];
  /** By the number of a cell's style. */
  writers: NumberWriter[];
  /** Set by a program that writes formulas and leaves it to a spreadsheet to work them out. */
  awaitsCalculation: boolean;
}

/** With its empty cells filled in, a table may have this many. */
const MAX_AREA = 20_000_000;
const MAX_COVER_LINES = 10;

/** East Asian dates have built-in formats, which a file gives by number alone (ECMA-376 §18.8.30). The library takes them for amounts. */
async function localDateStyles(zip: ZipArchive): Promise<Set<number>> {
  const styles = parseDocument((await zip.readText("xl/styles.xml")) ?? "", { xmlMode: true });
  const idsIn = (list: string): number[] =>
    (DomUtils.findOne(({ name }) => name.replace(/^\w+:/, "") === list, styles.children)?.children ?? [])
      .filter(DomUtils.isTag)
      .map(({ attribs }) => Number(attribs.numFmtId));
  const defined = new Set(idsIn("numFmts"));
  const isDate = (id: number): boolean => ((id >= 27 && id <= 36) || (id >= 50 && id <= 58)) && !defined.has(id);
  return new Set(idsIn("cellXfs").flatMap((id, style) => (isDate(id) ? style : [])));
}

async function open(bytes: Buffer): Promise<Book> {
  const zip = new ZipArchive(new Uint8Array(bytes).buffer);
  if (!zip.has("xl/workbook.xml")) fail("file_is_workbook");
  const parts = zip.files.filter((name) => !name.startsWith("xl/media/"));
  // A file that lies about its sizes meets the ceiling on this process's memory.
  if (parts.reduce((sum, name) => sum + (zip.info(name)?.size ?? 0), 0) > MAX_WORKBOOK_BYTES)
    fail("workbook_too_large", { limit: MAX_WORKBOOK_BYTES });
  const options = { skipMerged: false, cellFormulas: true };
  const { sheets, styles = [], calculationProperties } = await convertBinary(bytes, "book.xlsx", options);
  const dates = await localDateStyles(zip);
  const writers = styles.map(({ numberFormat = "General" }, style) =>
    numberWriter(dates.has(style) ? "yyyy-mm-dd" : numberFormat, calculationProperties?.epoch ?? 1900),
  );
  return { sheets, writers, awaitsCalculation: calculationProperties?.fullCalcOnLoad === true };
}

/** Columns count from 0, and rows from 1. */
function placeOf(address: string): { column: number; line: number } {
  const [, letters = "", digits] = /^([A-Z]{1,3})(\d+)$/.exec(address) ?? fail("workbook_damaged", { detail: address });
  return {
    column: [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0) - 1,
    line: Number(digits),
  };
}

/** A value that is merged down belongs to each of those rows. One that is merged across stays in its first column. */
function fillMerges(rows: Map<number, SheetRow>, merges: string[]): void {
  const lastLine = [...rows.keys()].reduce((most, line) => Math.max(most, line), 0);
  for (const merge of merges) {
    const [from, to] = merge.split(":").map(placeOf);
    const top = from && rows.get(from.line);
    if (!from || !to || !top) continue;
    for (let line = from.line + 1; line <= Math.min(to.line, lastLine); line++) {
      const row = rows.get(line);
      if (row) row.cells[from.column] = top.cells[from.column] ?? "";
    }
  }
}

function rowsOf({ cells, merges = [] }: Sheet, { writers, awaitsCalculation }: Book): SheetRow[] {
  const general = numberWriter("General", 1900);
  // XlsxWriter saves 0 as the value of each formula, and openpyxl saves none.
  const hasNoResults = awaitsCalculation && Object.values(cells).every(({ f, v }) => f == null || !v);
  const read = (cell: string, { v, f, s = 0 }: Cell): [text: string, fault?: Problem] => {
    if (f != null && (v == null || hasNoResults)) return [`=${f}`, problem("formula_has_no_value", { cell })];
    if (typeof v !== "number") return [typeof v === "boolean" ? String(v).toUpperCase() : (v ?? "").trim()];
    const text = (writers[s] ?? general)(v);
    return text === null ? [String(v), problem("cell_lost_digits", { cell, value: String(v) })] : [text];
  };
  const rows = new Map<number, SheetRow>();
  for (const [address, cell] of Object.entries(cells)) {
    const [text, fault] = read(address, cell);
    if (text === "") continue;
    const { line, column } = placeOf(address);
    const row = rows.get(line) ?? { line, cells: [] };
    row.cells[column] = text;
    row.fault ??= fault;
    rows.set(line, row);
  }
  fillMerges(rows, merges);
  if (rows.size * widthOf([...rows.values()]) > MAX_AREA) fail("workbook_too_large", { limit: MAX_WORKBOOK_BYTES });
  return [...rows.values()]
    .sort((a, b) => a.line - b.line)
    .map((row) => ({ ...row, cells: Array.from(row.cells, (cell) => cell ?? "") }));
}

function widthOf(rows: SheetRow[]): number {
  return rows.reduce((most, { cells }) => Math.max(most, cells.length), 0);
}

function usedAddresses({ cells }: Sheet): string[] {
  return Object.entries(cells).flatMap(([address, { v, f }]) => ((v ?? f ?? "") === "" ? [] : address));
}

/** A few lines of text and no table, as on a cover or a "Read me". */
function isCover(sheet: Sheet): boolean {
  const addresses = usedAddresses(sheet);
  return (
    addresses.length <= MAX_COVER_LINES &&
    new Set(addresses.map((each) => placeOf(each).line)).size === addresses.length
  );
}

function choose(sheets: Sheet[], used: Sheet[], wanted: string | null): Sheet {
  const shown = sheets.filter(({ hidden }) => !hidden);
  const list = (some: Sheet[]): string => some.map(({ name }) => JSON.stringify(name)).join(", ");
  if (wanted !== null) {
    const fold = (name: string): string => name.trim().toLowerCase();
    const named = sheets.find(({ name }) => name === wanted) ?? sheets.find(({ name }) => fold(name) === fold(wanted));
    return named ?? shown[Number(wanted) - 1] ?? fail("sheet_unknown", { name: wanted, sheets: list(sheets) });
  }
  const seen = used.filter(({ hidden }) => !hidden);
  const [only, ...others] = seen.every(isCover) ? seen : seen.filter((sheet) => !isCover(sheet));
  if (only && others.length > 0) fail("sheet_unclear", { sheets: list([only, ...others]) });
  return only ?? (used.length > 0 ? fail("sheets_hidden", { sheets: list(used) }) : fail("file_has_no_records"));
}

/** JSON Lines: a head, and then the rows. */
export async function sheetLines(bytes: Buffer, wanted: string | null): Promise<string> {
  const lines = (head: SheetHead, rows: SheetRow[]): string =>
    [head, ...rows].map((each) => `${JSON.stringify(each)}\n`).join("");
  try {
    const book = await open(bytes);
    const used = book.sheets.filter((each) => usedAddresses(each).length > 0);
    const sheet = choose(book.sheets, used, wanted);
    const others = used.filter((each) => each !== sheet).map(({ name }) => name);
    const rows = rowsOf(sheet, book);
    return lines({ name: sheet.name, others, width: widthOf(rows) }, rows);
  } catch (error) {
    const why = error instanceof NodeError ? error.problem : problem("workbook_damaged", { detail: messageOf(error) });
    return lines({ problem: why }, []);
  }
}

/** Each sheet that shows, as CSV under its name. Whoever sent the file may not know what a hidden one holds. */
export async function workbookText(bytes: Buffer): Promise<string> {
  const book = await open(bytes);
  const texts = book.sheets.map((sheet) => {
    const rows = sheet.hidden ? [] : rowsOf(sheet, book);
    const spaced = rows.flatMap(({ line, cells }, index) =>
      line > (rows[index - 1]?.line ?? line) + 1 ? [[], cells] : [cells],
    );
    return rows.length > 0 ? `# ${sheet.name}\n${stringify(spaced)}` : "";
  });
  return texts.filter(Boolean).join("\n");
}
