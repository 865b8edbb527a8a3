// The bill machine: pending, then approved, disputed or void. Pure functions of the bill, an event and the time.
// This file has what both sides share, and the requester's side. earning.ts has the provider's.

import type { Question } from "../approval/types.js";
import { type Problem, problem, type Wording } from "../base/error.js";
import type { Note } from "../feed/types.js";
import type { BillOnWire, Message } from "../message/types.js";
import type { Chain, Refusal, Role } from "../task/types.js";
import { formatMicros, isAmount, toMicros } from "./amount.js";
import { type BillTerms, checkBill, FIGURES } from "./check.js";
import { checkTree } from "./tree.js";
import type { Bill, BillLines, Dispute, Micros } from "./types.js";

export const MAX_REVISIONS = 3;

export interface BillDecision {
  bill: Bill;
  notes: Note[];
  send?: Message;
}

export function isOpen(bill: Bill | null): bill is Bill & { status: "pending" | "disputed" } {
  return bill?.status === "pending" || bill?.status === "disputed";
}

/** The bill's total, or null where it is nothing that could be paid. */
export function totalMicros({ lines }: Bill): Micros | null {
  return isAmount(lines.totalAmount) ? toMicros(lines.totalAmount) : null;
}

export function newBill(lines: BillLines, nowMs: number, number: number = 1): Bill {
  const undecided = { validatedAtMs: null, dispute: null, awaitsOwner: false, offeredMicros: null, paidMicros: null };
  return {
    number,
    status: "pending",
    lines,
    issuedAtMs: nowMs,
    ...undecided,
    earlier: [],
    stands: false,
    isWithdrawn: false,
  };
}

/** What the owner must decide about this bill. A changed bill or offer is a new question. */
export function billQuestion(bill: Bill | null, role: Role): Question | null {
  if (!isOpen(bill)) return null;
  if (bill.offeredMicros !== null) return { kind: "income", about: `offer:${bill.offeredMicros}` };
  if (role === "provider") {
    return bill.status === "disputed" && !bill.stands ? { kind: "revise", about: `bill:${bill.number}` } : null;
  }
  if (bill.status === "disputed") return { kind: "dispute", about: `bill:${bill.number}` };
  return bill.awaitsOwner ? { kind: "pay", about: `bill:${bill.number}` } : null;
}

export function settled(bill: Bill, paidMicros: Micros, nowMs: number): Bill {
  const validatedAtMs = bill.validatedAtMs ?? nowMs;
  return {
    ...bill,
    status: "approved",
    paidMicros,
    validatedAtMs,
    awaitsOwner: false,
    offeredMicros: null,
    isWithdrawn: false,
  };
}

export function voidBill(bill: Bill, reason: Wording): BillDecision {
  const voided: Bill = { ...bill, status: "void", awaitsOwner: false, offeredMicros: null };
  return { bill: voided, notes: [{ name: "bill_void", reason }] };
}

function objection(reason: Problem): Dispute {
  return { reason, disputedField: null, expectedValue: null, actualValue: null };
}

export function hasSameFigures(one: BillLines, other: BillLines): boolean {
  return [...FIGURES, "currency" as const, "estimated" as const].every((field) => one[field] === other[field]);
}

/** A bill has arrived. Only a disputed one can be replaced, and only by different figures. */
export function receiveBill(
  current: Bill | null,
  { number, lines, signed }: BillOnWire,
  nowMs: number,
): BillDecision | Refusal {
  if (current) {
    if (number === null ? hasSameFigures(current.lines, lines) : number <= current.number) return { refused: "repeat" };
    if (current.status !== "disputed" || current.number > MAX_REVISIONS) return { refused: "bill_decided" };
  }
  const bill = { ...newBill(lines, nowMs, number ?? (current?.number ?? 0) + 1), ...(signed && { signed }) };
  return {
    bill,
    notes: [
      { name: "bill_received", amount: lines.totalAmount ?? "?", tokens: lines.tokenCount ?? "?" },
      ...(lines.subcontracted ? [{ name: "passed_on", amount: lines.subcontracted } as const] : []),
    ],
  };
}

export interface Review extends BillTerms {
  resultAccepted: boolean;
  /** What its cost tree must be bound to. */
  chain?: Chain;
  /** This node has worked it out itself. */
  isOwn?: boolean;
  /** The owner wants to be asked before paying. */
  confirm: boolean;
  /** The task's hold and the available funds together. */
  fundsMicros: Micros;
}

export function disputeBill(bill: Bill, dispute: Dispute, nowMs: number): BillDecision {
  return {
    bill: { ...bill, status: "disputed", dispute, validatedAtMs: nowMs, awaitsOwner: false },
    notes: [{ name: "bill_disputed", reason: dispute.reason }],
    send: { type: "dispute", billNumber: bill.number, dispute },
  };
}

/** Judges a pending bill, once its task has ended. */
export function reviewBill(bill: Bill, review: Review, nowMs: number): BillDecision {
  const dispute = review.resultAccepted
    ? !review.isOwn && (checkBill(bill.lines, review) ?? checkTree(bill, review.chain))
    : objection(problem("bill_without_result"));
  if (dispute) return disputeBill(bill, dispute, nowMs);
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

/** The owner pays a bill that waited or was disputed: its total, or a sum that settles the matter. */
export function payByHand(bill: Bill, givenMicros: Micros | null, nowMs: number): BillDecision | Refusal {
  if (!isOpen(bill)) return { refused: "bill_decided" };
  const amountMicros = givenMicros ?? totalMicros(bill);
  return amountMicros === null
    ? { refused: "bill_unpayable" }
    : pay(bill, amountMicros, { name: "owner_confirmed" }, nowMs);
}

/** The owner will not pay. A provider that knows no void bills hears of it as a dispute. */
export function refusePayment(bill: Bill, knowsVoid: boolean): BillDecision | Refusal {
  if (!isOpen(bill)) return { refused: "bill_decided" };
  const reason = problem("owner_declined");
  const dispute = bill.dispute ?? objection(reason);
  const voided = voidBill({ ...bill, dispute }, reason);
  if (knowsVoid) return { ...voided, send: { type: "void", reason } };
  return bill.dispute ? voided : { ...voided, send: { type: "dispute", billNumber: bill.number, dispute } };
}

/** A bill that is decided already has had its answer, and a repeat of that will do. */
export function receiveWithdrawal(bill: Bill | null, reason: Wording, knowsVoid: boolean): BillDecision | Refusal {
  if (!isOpen(bill)) return { refused: "repeat" };
  const voided = voidBill(bill, reason || problem("bill_withdrawn"));
  return knowsVoid ? { ...voided, send: { type: "void", reason: problem("bill_withdrawn") } } : voided;
}
