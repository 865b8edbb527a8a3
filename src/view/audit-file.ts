// The audit log as a signed file, and the check of one. Each row has a `link`, the hash of all the rows up to it, and
// the last has the node's signature over its link. So every line is an entry. docs/audit.md has the recipe.

import canonicalize from "canonicalize";
import { parse } from "csv-parse/sync";
import { z } from "zod";
import { csvText } from "../base/csv.js";
import { fail, type Problem, problem } from "../base/error.js";
import { fileText } from "../base/escape.js";
import { isObject, type Json, type JsonObject, tryParseJson, wellFormed, writeJson } from "../base/json/json.js";
import { sign, verify } from "../base/jws.js";
import { sha256 } from "../base/text.js";
import { fingerprint } from "../peer/peer.js";
import type { AuditFileReport } from "./shapes/index.js";

const STATEMENT = "errandry/v1 audit export";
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
const SIGNED_COLUMNS = [...COLUMNS, "link", "signature"];
const ANY_SIZE = { maxMessageBytes: Number.POSITIVE_INFINITY, maxJsonDepth: 1000 };

const linkAfter = (previous: string, row: JsonObject): string => sha256(previous + canonicalize(wellFormed(row)));

/** What the signature says besides the rows. */
export interface Attestation {
  agentId: string;
  agentName: string;
  key: string;
  exportedAt: string;
  /** What was asked for. An empty one is the whole log. */
  filter: JsonObject;
  /** The first entry that does not fit the node's own chain. */
  unsound: string | null;
}

export class AuditFile {
  readonly #format: "jsonl" | "csv";
  #link = "";
  #entries = 0;

  constructor(format: "jsonl" | "csv") {
    this.#format = format;
  }

  /** The next rows as text. `end` is given with the last of them. */
  write(entries: JsonObject[], end?: Attestation & { privateKey: string }): string {
    const [isCsv, isStart] = [this.#format === "csv", this.#entries === 0];
    // What is hashed must be what a reader finds in the cells.
    const shown = isCsv
      ? (parse(fileText(csvText(entries, COLUMNS, false)), { columns: COLUMNS }) as JsonObject[])
      : entries;
    const rows = shown.map((row): JsonObject => {
      this.#link = linkAfter(this.#link, row);
      return { ...row, link: this.#link };
    });
    this.#entries += rows.length;
    const last = rows.at(-1);
    if (end && last) {
      const { privateKey, ...said } = end;
      last.signature = sign(
        wellFormed({ statement: STATEMENT, ...said, entries: this.#entries, link: this.#link }),
        privateKey,
      );
    }
    return isCsv ? csvText(rows, SIGNED_COLUMNS, isStart) : rows.map((row) => `${writeJson(row)}\n`).join("");
  }
}

const signatureShape = z.object({
  statement: z.literal(STATEMENT),
  agentId: z.string(),
  agentName: z.string(),
  key: z.string(),
  exportedAt: z.string(),
  filter: z.custom<JsonObject>(isObject),
  unsound: z.string().nullable(),
  entries: z.number(),
  link: z.string(),
});

function cellsIn(text: string): string[][] {
  const lenient = { skip_records_with_empty_values: true, skip_empty_lines: true, relax_column_count: true };
  try {
    return parse(text, { ...lenient, record_delimiter: ["\r\n", "\n", "\r"] });
  } catch {
    return fail("audit_file_invalid");
  }
}

/** Undefined stands for a line that is no JSON. */
function rowsIn(text: string): (Json | undefined)[] {
  if (text.startsWith("{"))
    return text.split(/[\r\n]+/).flatMap((line) => (line.trim() ? [tryParseJson(line, ANY_SIZE)] : []));
  const [header = [], ...lines] = cellsIn(text);
  if (header.join() === COLUMNS.join()) return lines.map(([id = ""]) => ({ log_id: id }));
  // A reader must find no cell in the file but those that are checked.
  if (JSON.stringify(header) !== JSON.stringify(SIGNED_COLUMNS)) fail("audit_file_invalid");
  return lines.map((cells) => {
    if (cells.length > header.length) return undefined;
    const { signature, ...row } = Object.fromEntries(header.map((name, index) => [name, cells[index] ?? ""]));
    return signature ? { ...row, signature: tryParseJson(signature) ?? null } : row;
  });
}

/** `wanted` is the fingerprint that the signing key must have. */
export function checkAuditFile(
  text: string,
  wanted?: string,
): Omit<AuditFileReport, "ok" | "fault"> & { fault: Problem | null } {
  const rows = rowsIn(text.trim());
  if (rows.length === 0) fail("audit_file_invalid");
  const unsigned = { agentId: null, agentName: null, fingerprint: null, exportedAt: null, filter: null };
  let [link, signature]: [string, Json | undefined] = ["", undefined];
  for (const [entries, row] of rows.entries()) {
    const { link: claimed, signature: its, ...fields } = isObject(row) ? row : ({} as JsonObject);
    if (entries === 0 && "log_id" in fields && claimed === undefined)
      return { ...unsigned, entries, fault: problem("audit_file_unsigned") };
    if (entries === 0 && isObject(row) && !("log_id" in fields)) fail("audit_file_invalid");
    link = linkAfter(link, fields);
    if (link !== claimed || signature !== undefined)
      return { ...unsigned, entries, fault: problem("audit_file_altered", { number: entries + 1 }) };
    signature = its;
  }
  const [entries, said] = [rows.length, signatureShape.safeParse(signature).data];
  if (signature === undefined) return { ...unsigned, entries, fault: problem("audit_file_unsigned") };
  if (!said || !isObject(signature) || !verify(signature, said.key) || said.link !== link || said.entries !== entries)
    return { ...unsigned, entries: 0, fault: problem("audit_file_forged") };
  const { agentId, agentName, exportedAt, filter, unsound } = said;
  const [found, digits] = [
    fingerprint(said.key),
    (given: string): string => given.toLowerCase().replace(/[^0-9a-z]/g, ""),
  ];
  const fault =
    wanted !== undefined && digits(wanted) !== digits(found)
      ? problem("audit_file_other_key", { found })
      : unsound === null
        ? null
        : problem("audit_file_unsound", { id: unsound });
  return { agentId, agentName, fingerprint: found, exportedAt, filter, entries, fault };
}
