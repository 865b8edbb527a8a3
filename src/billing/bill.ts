// The bill machine: pending, then approved, disputed or void. Pure functions of the bill, an event and the time.

import type { Question } from "../approval/types.js";
import { type Problem, problem } from "../base/error.js";
import type { Note } from "../feed/types.js";
import type { BillOnWire } from "../message/types.js";
import type { Refusal, Role } from "../task/types.js";
import { formatMicros, isAmount, toMicros } from "./amount.js";
import { type BillTerms, checkBill } from "./check.js";
import type { Bill, BillDecision, BillLines, Dispute, Micros } from "./types.js";

const MAX_REVISIONS = 3;

export function isOpen(bill: Bill | null): bill is Bill & { status: "pending" | "disputed" } {
  return bill?.status === "pending" || bill?.status === "disputed";
}

/** The bill's total, or null where it is nothing that could be paid. */
export function totalMicros({ lines }: Bill): Micros | null {
  return isAmount(lines.totalAmount) ? toMicros(lines.totalAmount) : null;
}

export function newBill(lines: BillLines, nowMs: number, number: number = 1): Bill {
  const undecided = { validatedAtMs: null, dispute: null, awaitsOwner: false, offeredMicros: null, paidMicros: null };
  return { number, status: "pending", lines, issuedAtMs: nowMs, ...undecided };
}

/** What the owner must decide about this bill. A changed bill or offer is a new question. */
export function billQuestion(bill: Bill | null, role: Role): Question | null {
  if (!isOpen(bill)) return null;
  if (bill.offeredMicros !== null) return { kind: "income", about: `offer:${bill.offeredMicros}` };
  if (role === "provider") return null;
  if (bill.status === "disputed") return { kind: "dispute", about: `bill:${bill.number}` };
  return bill.awaitsOwner ? { kind: "pay", about: `bill:${bill.number}` } : null;
}

function settled(bill: Bill, paidMicros: Micros, nowMs: number): Bill {
  const validatedAtMs = bill.validatedAtMs ?? nowMs;
  return { ...bill, status: "approved", paidMicros, validatedAtMs, awaitsOwner: false, offeredMicros: null };
}

export function voidBill(bill: Bill, reason: Problem): BillDecision {
  const voided: Bill = { ...bill, status: "void", awaitsOwner: false, offeredMicros: null };
  return { bill: voided, notes: [{ name: "bill_void", reason }] };
}

function objection(reason: Problem): Dispute {
  return { reason, disputedField: null, expectedValue: null, actualValue: null };
}

// --- As requester

/** A bill has arrived. Only a disputed one can be replaced, and only by different figures. */
export function receiveBill(
  current: Bill | null,
  { number, lines }: BillOnWire,
  nowMs: number,
): BillDecision | Refusal {
  if (current) {
    const figures = (of: BillLines): string => JSON.stringify({ ...of, description: null });
    if (figures(current.lines) === figures(lines) || (number !== null && number <= current.number))
      return { refused: "repeat" };
    if (current.status !== "disputed" || current.number > MAX_REVISIONS) return { refused: "bill_decided" };
  }
  const bill = newBill(lines, nowMs, number ?? (current?.number ?? 0) + 1);
  return {
    bill,
    notes: [{ name: "bill_received", amount: lines.totalAmount ?? "?", tokens: lines.tokenCount ?? "?" }],
  };
}

export interface Review extends BillTerms {
  resultAccepted: boolean;
  /** The owner wants to be asked before paying. */
  confirm: boolean;
  /** The task's hold and the available funds together. */
  fundsMicros: Micros;
}

/** Judges a pending bill, once its task has ended. */
export function reviewBill(bill: Bill, review: Review, nowMs: number): BillDecision {
  const dispute = review.resultAccepted ? checkBill(bill.lines, review) : objection(problem("bill_without_result"));
  if (dispute) {
    return {
      bill: { ...bill, status: "disputed", dispute, validatedAtMs: nowMs },
      notes: [{ name: "bill_disputed", reason: dispute.reason }],
      send: { type: "dispute", billNumber: bill.number, dispute },
    };
  }
  const valid: Bill = { ...bill, validatedAtMs: nowMs };
  const amountMicros = totalMicros(bill) ?? 0;
  if (review.confirm || amountMicros > review.fundsMicros) {
    return { bill: { ...valid, awaitsOwner: true }, notes: [{ name: "bill_ok" }] };
  }
  return pay(valid, amountMicros, { name: "bill_ok" }, nowMs);
}

function pay(bill: Bill, amountMicros: Micros, because: Note, nowMs: number): BillDecision {
  return {
    bill: settled(bill, amountMicros, nowMs),
    notes: [because, { name: "settled", amount: formatMicros(amountMicros) }],
    send: { type: "approval", billNumber: bill.number, amountMicros },
  };
}

/** The owner's answer to a bill that waited or was disputed. */
export function decidePayment(bill: Bill, approved: boolean, nowMs: number): BillDecision | Refusal {
  if (!isOpen(bill)) return { refused: "bill_decided" };
  if (approved) {
    const amountMicros = totalMicros(bill);
    return amountMicros === null
      ? { refused: "bill_unpayable" }
      : pay(bill, amountMicros, { name: "owner_confirmed" }, nowMs);
  }
  const reason = problem("owner_declined");
  if (bill.dispute) return voidBill(bill, reason);
  const dispute = objection(reason);
  return { ...voidBill({ ...bill, dispute }, reason), send: { type: "dispute", billNumber: bill.number, dispute } };
}

// --- As provider

/** The open bill that an approval or a dispute speaks of. Peers that do not number bills mean the current one. */
function billMeant(bill: Bill | null, billNumber: number | null): Bill | Refusal {
  if (!bill || (billNumber ?? bill.number) !== bill.number) return { refused: "bill_unknown" };
  if (bill.status === "approved") return { refused: "repeat" };
  return bill.status === "void" ? { refused: "bill_decided" } : bill;
}

function earn(bill: Bill, amountMicros: Micros, nowMs: number): BillDecision {
  return { bill: settled(bill, amountMicros, nowMs), notes: [{ name: "settled", amount: formatMicros(amountMicros) }] };
}

export function receiveApproval(
  current: Bill | null,
  { billNumber, amountMicros }: { billNumber: number | null; amountMicros: Micros },
  nowMs: number,
): BillDecision | Refusal {
  const bill = billMeant(current, billNumber);
  if ("refused" in bill) return bill;
  if (amountMicros === totalMicros(bill)) return earn(bill, amountMicros, nowMs);
  if (amountMicros === bill.offeredMicros) return { refused: "repeat" };
  const notes: Note[] = [{ name: "amount_differs", amount: formatMicros(amountMicros) }];
  return { bill: { ...bill, offeredMicros: amountMicros }, notes };
}

export function receiveDispute(
  current: Bill | null,
  { billNumber, dispute }: { billNumber: number | null; dispute: Dispute },
): BillDecision | Refusal {
  const bill = billMeant(current, billNumber);
  if ("refused" in bill) return bill;
  if (bill.status === "disputed") return { refused: "repeat" };
  return { bill: { ...bill, status: "disputed", dispute }, notes: [{ name: "bill_disputed", reason: dispute.reason }] };
}

/** The owner's answer to a payment that was not the bill's total. Declining books nothing and leaves the bill open. */
export function decideOffer(bill: Bill, approved: boolean, nowMs: number): BillDecision | Refusal {
  if (bill.offeredMicros === null) return { refused: "bill_decided" };
  if (approved) return earn(bill, bill.offeredMicros, nowMs);
  return { bill: { ...bill, status: "disputed", offeredMicros: null }, notes: [{ name: "offer_declined" }] };
}
