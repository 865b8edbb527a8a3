// Opens the file of a `data put` as what its content says that it is.

import type { JsonLimits } from "../../base/json/json.js";
import {
  bytesOf,
  type DataFile,
  type FileOptions,
  type Opened,
  readRecords,
  sizeOf,
} from "../../customer/records/file.js";
import { readTable } from "../../customer/records/table.js";
import { isWorkbook, readSheet } from "../../file/workbook.js";
import type { Context } from "../../runtime/context.js";

export async function openDataFile(
  { home }: Context,
  file: DataFile,
  options: FileOptions,
  limits: JsonLimits,
): Promise<Opened> {
  if (!isWorkbook(await bytesOf(file, 0, 4))) return readRecords(file, options, limits);
  const { name, others, rows } = await readSheet(await bytesOf(file, 0, sizeOf(file)), options.sheet, [home]);
  return {
    format: "xlsx",
    encoding: "utf-8",
    encodingSample: [],
    sheet: name,
    otherSheets: others,
    ...(await readTable(rows, options)),
  };
}
