import { clearCache } from "../store/connection.js";
import { type Fact, fact } from "../store/facts.js";
import { atMost, counter, prepared } from "../store/prepared.js";
import type { Db } from "../store/schema.js";
import { startsWith } from "../store/store.js";
import type { Approval, Question, Sender } from "./types.js";

export type ApprovalFilter = Partial<Pick<Approval, "kind" | "status" | "about">> & {
  taskKey?: string;
  idPrefix?: string;
  before?: number;
};

export async function openApproval(
  tx: Db,
  asked: Question & Pick<Approval, "id" | "taskKey">,
  nowMs: number,
): Promise<void> {
  const approval: Approval = { ...asked, status: "open", createdAtMs: nowMs, decidedAtMs: null };
  await tx.insertInto("approvals").values(approval).execute();
}

export async function closeApproval(tx: Db, id: string, status: Approval["status"], nowMs: number): Promise<void> {
  await tx.updateTable("approvals").set({ status, decidedAtMs: nowMs }).where("id", "=", id).execute();
}

const SENDER = "sender:";

export const senderOf = (messageId: string): Fact<Sender> => fact(SENDER + messageId);

export async function deleteApprovals(tx: Db, about: string): Promise<void> {
  const { numDeletedRows } = await tx
    .deleteFrom("facts")
    .where("name", "=", SENDER + about)
    .executeTakeFirst();
  if (numDeletedRows > 0) clearCache(tx);
  await tx.deleteFrom("approvals").where("about", "=", about).execute();
}

function matching(db: Db, { idPrefix, before, ...equal }: ApprovalFilter) {
  let query = db.selectFrom("approvals").where((row) => row.and(equal));
  if (before !== undefined) query = query.where("seq", "<", before);
  return idPrefix === undefined ? query : query.where(startsWith("id", idPrefix));
}

const select = prepared((db, { limit, ...filter }: ApprovalFilter & { limit: number | undefined }) => {
  const query = matching(db, filter)
    .select(["id", "kind", "about", "status", "taskKey", "createdAtMs", "decidedAtMs"])
    .orderBy("seq", "desc");
  return limit === undefined ? query : query.limit(atMost(limit));
});

/** Newest first. */
export function listApprovals(db: Db, filter: ApprovalFilter, limit?: number): Promise<Approval[]> {
  return select(db, { ...filter, limit }) as Promise<Approval[]>;
}

export const countApprovals = counter(matching);
