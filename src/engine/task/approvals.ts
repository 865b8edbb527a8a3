// The owner's yes or no to an approval.

import assert from "node:assert";
import { closeApproval, listApprovals } from "../../approval/queries.js";
import type { Approval, ApprovalKind } from "../../approval/types.js";
import { fail, problem } from "../../base/error.js";
import { type BillDecision, payByHand, refusePayment } from "../../billing/bill.js";
import { concession, decideOffer, reviseBill, withdrawBill } from "../../billing/earning.js";
import { findMessage } from "../../message/queries.js";
import { supports } from "../../peer/traits.js";
import { getTask } from "../../task/queries.js";
import { closesAtMs } from "../../task/task.js";
import type { Refusal, Task } from "../../task/types.js";
import { declineStranger, strangerAt } from "../inbound/decline.js";
import { dropBody } from "../inbound/quarantine.js";
import { reconsider, reconsiderPeer, reopen } from "../inbound/receive.js";
import { decideSettlement } from "../money/statements.js";
import { decideResend } from "../outbound/send.js";
import { registerPeer } from "../peer/register.js";
import { decideVendor } from "../peer/vendors.js";
import type { UnitOfWork } from "../unit.js";
import { advance, applyAsProvider, applyAsRequester, applyDueAlarms, unchanged, withBill } from "./advance.js";
import { about } from "./record.js";

async function decideMessage(unit: UnitOfWork, { kind, about: id }: Approval, approved: boolean): Promise<void> {
  const kept = await findMessage(unit.db, { id });
  assert(kept?.peerId, "an open approval's message is kept, and names its sender");
  if (!approved) {
    if (kind === "stranger") await declineStranger(unit, await reopen(unit, kept), kept);
    return dropBody(unit, id, "denied");
  }
  if (kind === "stranger") {
    const { senderName: name, dialect } = (await reopen(unit, kept)).inbound;
    await registerPeer(unit, await strangerAt(unit, { id: kept.peerId, name, dialect }, kept));
  }
  await reconsider(unit, kept, true);
  await reconsiderPeer(unit, { id: kept.peerId, address: kept.address });
}

function decideBill(task: Task, kind: ApprovalKind, approved: boolean, nowMs: number): BillDecision | Refusal {
  const { bill } = task;
  assert(bill, "a question about a bill has one");
  const voidsBills = supports(task.traits, "voidsBills");
  if (kind === "income") return decideOffer(bill, approved, nowMs);
  if (kind !== "revise") return approved ? payByHand(bill, null, nowMs) : refusePayment(bill, voidsBills);
  if (!approved) return { bill: { ...bill, stands: true }, notes: [{ name: "bill_stands" }] };
  const lower = concession(bill);
  return lower ? reviseBill(bill, lower, nowMs) : withdrawBill(bill, null, voidsBills);
}

async function decideTask(
  unit: UnitOfWork,
  stored: Task,
  kind: ApprovalKind,
  approved: boolean,
): Promise<Task | Refusal> {
  const task = await applyDueAlarms(unit, stored, unit.nowMs);
  if (kind === "send" || kind === "review")
    return applyAsRequester(unit, task, { type: approved ? "allowed" : "declined" });
  if (kind === "take") {
    const reason = problem("owner_declined");
    return applyAsProvider(unit, task, approved ? { type: "allowed" } : { type: "rejected", reason });
  }
  if (approved && unit.nowMs >= closesAtMs(task)) fail("task_closed");
  const decision = decideBill(task, kind, approved, unit.nowMs);
  return "refused" in decision ? decision : advance(unit, task, withBill(unchanged(task), decision));
}

export async function decideApproval(unit: UnitOfWork, id: string, approved: boolean): Promise<void> {
  const [approval] = await listApprovals(unit.db, { idPrefix: id }, 1);
  if (approval?.status !== "open") fail("approval_closed", { id });
  await closeApproval(unit.db, id, approved ? "approved" : "denied", unit.nowMs);
  const task = approval.taskKey === null ? null : await getTask(unit.db, approval.taskKey);
  await unit.audit(approved ? "approval_approved" : "approval_denied", {
    ...(task && about(task)),
    details: { id, kind: approval.kind },
  });
  await unit.announce({ name: approved ? "approval_approved" : "approval_denied", kind: approval.kind, id });
  if (approval.kind === "settle") return decideSettlement(unit, approval, approved);
  if (approval.kind === "vendor" || approval.kind === "proposal") return decideVendor(unit, approval, approved);
  if (!task) return decideMessage(unit, approval, approved);
  if (approval.kind === "resend") return decideResend(unit, approval.about, approved);
  const decided = await decideTask(unit, task, approval.kind, approved);
  if ("refused" in decided) fail(decided.refused);
}
