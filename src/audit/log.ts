// The audit log: who did what, and when. It holds summaries, never a task's body or a secret.

import type { JsonObject } from "../base/json.js";
import type { Span } from "../base/time.js";
import type { Db } from "../store/schema.js";
import { joinWords } from "./words.js";

export interface AuditEntry {
  logId: string;
  atMs: number;
  action: string;
  agentId: string | null;
  taskId: string | null;
  customerId: string | null;
  details: JsonObject;
  ipAddress: string | null;
  channel: string | null;
}

export interface AuditFilter extends Span {
  taskId?: string;
  taskIds?: string[];
  action?: string;
  customerId?: string;
  before?: number;
}

export type StoredEntry = AuditEntry & { seq: number; position: number; hash: string };

/** Newest first, or with `after` the entries that follow that `seq`, oldest first. */
export async function listAudit(
  db: Db,
  { taskIds, before, sinceMs, untilMs, ...filter }: AuditFilter,
  limit: number,
  after?: number,
): Promise<StoredEntry[]> {
  const rows = await db
    .selectFrom("audit")
    .selectAll()
    .where((row) => row.and(filter))
    .$if(taskIds !== undefined, (query) => query.where("taskId", "in", taskIds ?? []))
    .$if(sinceMs !== undefined, (query) => query.where("atMs", ">=", sinceMs ?? 0))
    .$if(untilMs !== undefined, (query) => query.where("atMs", "<=", untilMs ?? 0))
    .$if(before !== undefined, (query) => query.where("seq", "<", before ?? 0))
    .where("seq", ">", after ?? 0)
    .orderBy("seq", after === undefined ? "desc" : "asc")
    .limit(limit)
    .execute();
  return rows.map((row) => ({ ...row, details: joinWords(row) }));
}
