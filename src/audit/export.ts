// The audit log as a file.

import { stringify } from "csv-stringify/sync";

export const EXPORT_FORMATS = ["jsonl", "csv"] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

const COLUMNS = [
  "log_id",
  "timestamp",
  "agent_id",
  "action",
  "task_id",
  "details",
  "ip_address",
  "channel",
  "position",
  "hash",
];

/** A spreadsheet that splits at semicolons or tabs would start a new cell there, whatever the quotes say. */
function asOneCell(details: object): string {
  return JSON.stringify(details).replaceAll(";", "\\u003b");
}

/** In CSV, a byte order mark tells Excel that it is UTF-8, and an apostrophe keeps a cell from being a formula. */
export function exportText(rows: object[], format: ExportFormat, isStart: boolean): string {
  if (format === "jsonl") return rows.map((row) => `${JSON.stringify(row)}\n`).join("");
  const options = { columns: COLUMNS, header: isStart, bom: isStart, escape_formulas: true };
  return stringify(rows, { ...options, record_delimiter: "windows", cast: { object: asOneCell } });
}
