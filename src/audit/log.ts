// The audit log: who did what, and when. It holds summaries, never a task's body or a secret.

import { randomUUID } from "node:crypto";
import type { JsonObject } from "../base/json/json.js";
import { sha256 } from "../base/text.js";
import type { Span } from "../base/time.js";
import { auditSeal, NO_SEAL, withoutWords } from "../store/audit-seal.js";
import type { Db, Tables } from "../store/schema.js";
import { boundsOf, isDuring } from "../store/spans.js";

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
  const bounds = await boundsOf(db, "audit", { sinceMs, untilMs }, { after, before });
  const rows = await db
    .selectFrom("audit")
    .selectAll()
    .where((row) => row.and(filter))
    .$if(taskIds !== undefined, (query) => query.where("taskId", "in", taskIds ?? []))
    .where(isDuring("audit", { sinceMs, untilMs }))
    .where("seq", ">", bounds.after)
    .where("seq", "<", bounds.before)
    .orderBy("seq", after === undefined ? "desc" : "asc")
    .limit(limit)
    .execute();
  return rows.map((row) => ({ ...row, details: joinWords(row) }));
}

/**
 * The few details that quote a task. They are stored beside their entry with a salt, and the chain has only the hash of
 * the two. So retention can erase them, every hash stays as it was, and none can confirm a guess.
 */
const QUOTING = ["input_summary", "workflow"];

/** The action of the entry that accounts for an erasure, under the same task or run. */
export const ERASURE = "bodies_dropped";

type Columns = Pick<Tables["audit"], "details" | "words">;

export function splitWords(given: JsonObject): Columns & { wordsHash: string } {
  const names = QUOTING.filter((name) => given[name]);
  if (names.length === 0) return { details: JSON.stringify(given), words: null, wordsHash: "" };
  const words = JSON.stringify([randomUUID(), Object.fromEntries(names.map((name) => [name, given[name]]))]);
  const details = JSON.stringify({ ...given, ...Object.fromEntries(names.map((name) => [name, ""])) });
  return { details, words, wordsHash: sha256(words) };
}

function joinWords({ details, words }: Columns): JsonObject {
  return { ...JSON.parse(details), ...(words !== null && JSON.parse(words)[1]) };
}

/** The caller must add an entry of the action `ERASURE`, or the chain no longer verifies. */
export async function eraseWords(tx: Db, taskId: string, action: string): Promise<void> {
  const sealed = ((await auditSeal.read(tx)) ?? NO_SEAL).position;
  const rows = await tx.selectFrom("audit").selectAll().where("taskId", "=", taskId).execute();
  for (const row of rows.filter((each) => each.action === action)) {
    const details = row.position <= sealed ? withoutWords(row.details) : row.details;
    if (row.words !== null || details !== row.details)
      await tx.updateTable("audit").set({ details, words: null }).where("seq", "=", row.seq).execute();
  }
}
