// Checks of a backup's SQLite file, before it is opened as a node's.

import { sql } from "kysely";
import { codeOf, fail, messageOf } from "../../base/error.js";
import { hasTable } from "../connection.js";
import { onThread } from "./thread.js";

/** Byte 18 of the header is 2 in WAL mode: sqlite.org/fileformat.html, section 1.3.3. */
export function hasWriteAheadLog(header: Buffer): boolean {
  return header[18] === 2;
}

/** Reads every page and index. Errors name `original`, which `path` is a copy of. */
export async function checkCopy(path: string, original: string): Promise<void> {
  const detail = await onThread(path, 0, async (db) => {
    if (!(await hasTable(db, "format"))) fail("backup_invalid", { path: original });
    return (await sql<{ integrity_check: string }>`pragma integrity_check(1)`.execute(db)).rows[0]?.integrity_check;
  }).catch((error: unknown) => {
    if (codeOf(error) === "SQLITE_NOTADB") fail("backup_invalid", { path: original });
    if (codeOf(error).startsWith("SQLITE_CORRUPT")) return messageOf(error);
    throw error;
  });
  if (detail !== "ok") fail("backup_damaged", { path: original, detail: String(detail) });
}
