// The owner's yes or no to an approval.

import assert from "node:assert";
import { closeApproval, listApprovals } from "../../approval/queries.js";
import type { Approval } from "../../approval/types.js";
import { fail, problem } from "../../base/error.js";
import { payByHand, refusePayment } from "../../billing/bill.js";
import { concession, decideOffer, reviseBill, withdrawBill } from "../../billing/earning.js";
import type { Bill, BillDecision } from "../../billing/types.js";
import { findMessage } from "../../message/queries.js";
import { asCaller, bareCard, newPeer } from "../../peer/peer.js";
import { heardFrom } from "../../peer/reach.js";
import { getTask } from "../../task/queries.js";
import { closesAtMs } from "../../task/task.js";
import type { Refusal, Task } from "../../task/types.js";
import type { Step } from "../engine.js";
import { declineStranger } from "../inbound/decline.js";
import { discard } from "../inbound/quarantine.js";
import { reconsider, reconsiderPeer, reopen } from "../inbound/reconsider.js";
import { decideResend } from "../outbound/send.js";
import { registerPeer } from "../peer/register.js";
import { advance, applyAsProvider, applyAsRequester, catchUp, unchanged, withBill } from "./advance.js";
import { about } from "./record.js";

async function decideMessage(step: Step, { kind, about: id }: Approval, approved: boolean): Promise<void> {
  const kept = await findMessage(step.db, { id });
  assert(kept?.peerId, "an open approval's message is kept, and names its sender");
  if (!approved) {
    if (kind === "stranger") await declineStranger(step, await reopen(step, kept), kept);
    return discard(step, id, "denied");
  }
  if (kind === "stranger") {
    const { inbound } = await reopen(step, kept);
    const card = bareCard(kept.peerId, inbound.senderName, await step.translator.traitsOf(inbound.dialect));
    await registerPeer(
      step,
      newPeer(asCaller(heardFrom(card, kept.channel, kept.address), inbound.dialect), step.nowMs),
    );
  }
  await reconsider(step, kept, true);
  await reconsiderPeer(step, { id: kept.peerId, address: kept.address });
}

function decideBill(
  step: Step,
  kind: Approval["kind"],
  bill: Bill,
  task: Task,
  approved: boolean,
): BillDecision | Refusal {
  const { voidsBills } = task.traits;
  if (kind === "income") return decideOffer(bill, approved, step.nowMs);
  if (kind !== "revise") return approved ? payByHand(bill, null, step.nowMs) : refusePayment(bill, voidsBills);
  if (!approved) return { bill: { ...bill, stands: true }, notes: [{ name: "bill_stands" }] };
  const lower = concession(bill);
  return lower ? reviseBill(bill, lower, step.nowMs) : withdrawBill(bill, null, voidsBills);
}

async function decideTask(step: Step, { kind }: Approval, stored: Task, approved: boolean): Promise<Task | Refusal> {
  const task = await catchUp(step, stored, step.nowMs);
  if (kind === "send" || kind === "review")
    return applyAsRequester(step, task, { type: approved ? "allowed" : "declined" });
  if (kind === "take") {
    return applyAsProvider(
      step,
      task,
      approved ? { type: "allowed" } : { type: "rejected", reason: problem("owner_declined") },
    );
  }
  assert(task.bill, "a question about a bill has one");
  if (approved && step.nowMs >= closesAtMs(task)) fail("task_closed");
  const decision = decideBill(step, kind, task.bill, task, approved);
  return "refused" in decision ? decision : advance(step, task, withBill(unchanged(task), decision));
}

export async function decideApproval(step: Step, id: string, approved: boolean): Promise<void> {
  const [approval] = await listApprovals(step.db, { idPrefix: id }, 1);
  if (approval?.status !== "open") fail("approval_closed", { id });
  await closeApproval(step.db, id, approved ? "approved" : "denied", step.nowMs);
  const task = approval.taskKey === null ? null : await getTask(step.db, approval.taskKey);
  await step.audit(approved ? "approval_approved" : "approval_denied", {
    ...(task && about(task)),
    details: { id, kind: approval.kind },
  });
  if (!task) return decideMessage(step, approval, approved);
  if (approval.kind === "resend") return decideResend(step, approval.about, approved);
  const decided = await decideTask(step, approval, task, approved);
  if ("refused" in decided) fail(decided.refused);
}
