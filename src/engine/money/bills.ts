// The owner takes a bill in hand.

import { fail } from "../../base/error.js";
import { formatMicros } from "../../billing/amount.js";
import { type BillDecision, disputeBill, isOpen, payByHand, totalMicros } from "../../billing/bill.js";
import { checkBill, NO_TERMS } from "../../billing/check.js";
import { earn, type Revision, reviseBill, reworked, withdrawBill } from "../../billing/earning.js";
import { giveRefund, refund } from "../../billing/refund.js";
import type { Bill, Dispute, Micros } from "../../billing/types.js";
import { findPeer } from "../../peer/queries.js";
import { supports } from "../../peer/traits.js";
import { getTask } from "../../task/queries.js";
import { closesAtMs, hasEnded } from "../../task/task.js";
import type { Refusal, Task } from "../../task/types.js";
import { advance, unchanged, withBill } from "../task/advance.js";
import type { UnitOfWork } from "../unit.js";

async function change(
  unit: UnitOfWork,
  key: string,
  decide: (bill: Bill, task: Task) => BillDecision | Refusal,
): Promise<void> {
  const task = await getTask(unit.db, key);
  if (!task.bill) fail("bill_unknown");
  if (!isOpen(task.bill)) fail("bill_decided");
  if (!hasEnded(task)) fail("task_not_ready");
  if (unit.nowMs >= closesAtMs(task)) fail("task_closed");
  const decision = decide(task.bill, task);
  if ("refused" in decision) fail(decision.refused);
  await advance(unit, task, withBill(unchanged(task), decision));
}

export function disputeByHand(unit: UnitOfWork, key: string, given: Omit<Dispute, "actualValue">): Promise<void> {
  return change(unit, key, (bill) => {
    if (bill.status === "disputed") return { refused: "repeat" };
    const claimed = given.disputedField === null ? null : (Reflect.get(bill.lines, given.disputedField) ?? null);
    return disputeBill(bill, { ...given, actualValue: claimed === null ? null : String(claimed) }, unit.nowMs);
  });
}

export function reviseByHand(unit: UnitOfWork, key: string, revision: Revision): Promise<void> {
  return change(unit, key, (bill) => {
    const lines = reworked(bill, revision) ?? fail("revision_empty");
    const fault = checkBill(lines, NO_TERMS);
    return fault ? fail("bill_unpayable") : reviseBill(bill, lines, unit.nowMs);
  });
}

export function withdrawByHand(unit: UnitOfWork, key: string, reason: string | null): Promise<void> {
  return change(unit, key, (bill, { traits }) => withdrawBill(bill, reason, supports(traits, "voidsBills")));
}

/** A requester pays what the two owners have agreed. A provider books a payment that no message will tell it of. */
export function settleByHand(unit: UnitOfWork, key: string, givenMicros: Micros | null): Promise<void> {
  return change(unit, key, (bill, { role, traits }) => {
    const mostMicros = totalMicros(bill) ?? givenMicros ?? fail("bill_unpayable");
    if ((givenMicros ?? 0) > mostMicros) fail("settlement_too_large", { total: formatMicros(mostMicros) });
    if (role === "requester") return payByHand(bill, givenMicros, unit.nowMs);
    // Booking it would end the repeats of a result that may not have arrived.
    if (supports(traits, "deduplicates") && bill.status === "pending" && bill.offeredMicros === null)
      fail("payment_will_come");
    return earn(bill, givenMicros ?? bill.offeredMicros ?? mostMicros, unit.nowMs);
  });
}

/** A provider tells its requester. An agent that sends no bills keeps no book with us, so there the requester books it. */
export async function refundByHand(unit: UnitOfWork, key: string, givenMicros: Micros | null): Promise<void> {
  const task = await getTask(unit.db, key);
  const { role, bill, tariff, peerName: peer } = task;
  const decision = (tariff ? refund : giveRefund)(bill, givenMicros);
  if ("refused" in decision) fail(decision.refused);
  if (!tariff) {
    if (role === "requester") fail("refund_is_providers", { peer });
    const known = await findPeer(unit.db, "id", task.peerId);
    if (known?.trustLevel === "blocked") fail("peer_blocked", { peer, id: known.id });
    if (!known || !supports(known.traits, "refunds")) fail("peer_takes_no_refunds", { peer });
  }
  await advance(unit, task, withBill(unchanged(task), decision));
}
