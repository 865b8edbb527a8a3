// What a task's new state means for the ledger.

import { asText } from "../../base/json/json.js";
import { localMonth } from "../../base/time.js";
import type { Memo } from "../../billing/accounts.js";
import { parseFigure } from "../../billing/amount.js";
import { newBill } from "../../billing/bill.js";
import type { TransferType } from "../../billing/kinds.js";
import { book, chargeOf, openHold } from "../../billing/ledger.js";
import { tokensFor } from "../../billing/price.js";
import { billUnder } from "../../billing/tariff.js";
import type { Micros, Usage } from "../../billing/types.js";
import { addUsage } from "../../billing/usage.js";
import { needsHold, type TaskDecision } from "../../task/task.js";
import type { Task } from "../../task/types.js";
import type { UnitOfWork } from "../unit.js";
import { countFunds } from "../workflow/record.js";
import { costTo, holdOf, limitsOf, payerOf, spendable } from "./hold.js";
import { leftToRebate } from "./invoices.js";

const BYTES_OF_A_TOKEN = 4;

/** As its provider has reported it, or else by the length of the texts. */
function usageOf({ metadata, brief, result }: Task): Usage {
  const reported = parseFigure(metadata?.tokens_consumed, "number")?.round().toNumber() ?? 0;
  if (reported > 0 && Number.isSafeInteger(reported))
    return { tokenCount: reported, estimated: false, countedBy: "report" };
  const texts = [brief.description, ...brief.requirements, asText(brief.input ?? ""), result?.content ?? ""];
  const tokenCount = Math.ceil(Buffer.byteLength(texts.join()) / BYTES_OF_A_TOKEN);
  return { tokenCount, estimated: true, countedBy: "estimate" };
}

/** The bill of a provider that sends none is made once its result has been accepted. */
export function withOwnBill(decision: TaskDecision, nowMs: number): TaskDecision {
  const { task, notes } = decision;
  if (!task.tariff || task.status !== "completed" || task.bill) return decision;
  const bill = newBill(billUnder(task.tariff, usageOf(task), task.budgetMicros ?? 0), nowMs);
  return {
    ...decision,
    task: { ...task, bill },
    notes: [...notes, { name: "priced", amount: bill.lines.totalAmount ?? 0 }],
  };
}

/** The most that a task's provider could be paid now. */
export async function fundsFor({ db, nowMs }: UnitOfWork, task: Task): Promise<Micros> {
  return (await spendable(db, payerOf(task), nowMs)) + ((await openHold(db, task.key)) === null ? 0 : holdOf(task));
}

export async function moveFunds(unit: UnitOfWork, before: Task | null, task: Task): Promise<void> {
  const [{ db, nowMs }, { taskId, peerId, peerName, bill, step }, customerId] = [unit, task, payerOf(task)];
  const move = async (type: TransferType, amountMicros: Micros, isLimited = false, more?: Memo): Promise<void> => {
    const limits = customerId !== null && isLimited ? await limitsOf(db, customerId) : undefined;
    const whose = customerId !== null && { customerId, runId: step?.runId, month: localMonth(nowMs), limits, ...more };
    const memo: Memo = {
      taskId,
      peerId,
      peerName,
      description: task.brief.title,
      capability: task.brief.capability ?? undefined,
      lines: bill?.refund ? undefined : bill?.lines,
      ...whose,
    };
    return book(db, { id: unit.newId(), atMs: nowMs, type, amountMicros, taskKey: task.key, memo });
  };
  if (bill?.refund && !before?.bill?.refund) {
    const [{ amountMicros }, wholeMicros] = [bill.refund, bill.paidMicros ?? 0];
    await move(task.role === "provider" ? "refund_out" : "refund_in", amountMicros);
    if (customerId !== null) {
      const { seq, month } = await chargeOf(db, task.key);
      const dueMicros = costTo(task, wholeMicros) - costTo(task, wholeMicros - amountMicros);
      const rebateMicros = Math.min(dueMicros, await leftToRebate(db, customerId, seq));
      await move("rebate", rebateMicros, false, { month, creditedMicros: dueMicros - rebateMicros || undefined });
    }
  }
  // These are the provider's amounts, as a run's budget is.
  let [heldMicros, paidMicros] = [0, 0];
  if (needsHold(task, nowMs)) {
    if (!before && task.budgetMicros !== null) {
      heldMicros = holdOf(task);
      await move("hold", costTo(task, heldMicros), true);
    }
  } else if (task.role === "requester") {
    const openMicros = await openHold(db, task.key);
    if (openMicros !== null) {
      heldMicros = -holdOf(before ?? task);
      await move("release", openMicros);
    }
  }
  if (bill && bill.paidMicros !== null && before?.bill?.status !== "approved") {
    if (task.role === "provider") return move("earn", bill.paidMicros);
    paidMicros = bill.paidMicros;
    // What its hold has covered is paid even if the customer's limits have been lowered since.
    if (customerId !== null) await move("charge", costTo(task, paidMicros), paidMicros + heldMicros > 0);
    await move("spend", paidMicros);
  }
  // Whether or not its parent is ever paid for, the parent's requester has had us spend this.
  if (task.subtaskOf && paidMicros > 0)
    await addUsage(db, task.subtaskOf.peerId, nowMs, tokensFor(paidMicros, task.subtaskOf.price));
  if (step && (heldMicros !== 0 || paidMicros > 0)) await countFunds(unit, step.runId, heldMicros, paidMicros);
}
