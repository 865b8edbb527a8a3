// Writes CSV that is safe from formula injection, whatever spreadsheet opens it.

import { stringify } from "csv-stringify/sync";
import { writeJson } from "./json/json.js";

/** A spreadsheet that splits at semicolons or tabs would start a new cell there, whatever the quotes say. */
const CAST = {
  object: (value: object): string => writeJson(value).replaceAll(";", "\\u003b"),
  string: (text: string): string => text.replace(/\p{Cc}+/gu, " ").replace(/;(?=[\s"]*[=+@-])/g, ";'"),
};

/** A byte order mark tells Excel that it is UTF-8, and an apostrophe keeps a cell from being a formula. */
export function csvText(rows: object[], columns: string[], isStart: boolean = true): string {
  const options = { columns, header: isStart, bom: isStart, escape_formulas: true };
  return stringify(rows, { ...options, record_delimiter: "windows", cast: CAST });
}
