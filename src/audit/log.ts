// The audit log: who did what, and when. It holds summaries, never a task's text or a secret.

import type { JsonObject } from "../base/json.js";
import type { Db } from "../store/schema.js";

export interface AuditEntry {
  logId: string;
  atMs: number;
  action: string;
  agentId: string | null;
  taskId: string | null;
  details: JsonObject;
  ipAddress: string | null;
  channel: string | null;
}

export async function appendAudit(tx: Db, entry: AuditEntry): Promise<void> {
  await tx
    .insertInto("audit")
    .values({ ...entry, details: JSON.stringify(entry.details) })
    .execute();
}

/** Newest first. */
export async function listAudit(
  db: Db,
  filter: { taskId?: string; action?: string },
  limit: number,
): Promise<AuditEntry[]> {
  const rows = await db
    .selectFrom("audit")
    .select(["logId", "atMs", "action", "agentId", "taskId", "details", "ipAddress", "channel"])
    .where((row) => row.and(filter))
    .orderBy("seq", "desc")
    .limit(limit)
    .execute();
  return rows.map((row) => ({ ...row, details: JSON.parse(row.details) as JsonObject }));
}
