// The audit log as a file.

import { csvText } from "../base/csv.js";
import { writeJson } from "../base/json/json.js";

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

export function exportText(rows: object[], format: ExportFormat, isStart: boolean): string {
  return format === "jsonl" ? rows.map((row) => `${writeJson(row)}\n`).join("") : csvText(rows, COLUMNS, isStart);
}
