// The bill machine on the provider's side: being paid, being disputed, and revising or withdrawing a bill.

import { problem, type Wording } from "../base/error.js";
import type { Note } from "../feed/types.js";
import type { Refusal } from "../task/types.js";
import { formatMicros, parseFigure, toMicros } from "./amount.js";
import {
  type BillDecision,
  hasSameFigures,
  isOpen,
  MAX_REVISIONS,
  newBill,
  settled,
  totalMicros,
  voidBill,
} from "./bill.js";
import { calculateBill, MIN_MARGIN, passingOn, tokensWithin } from "./price.js";
import type { Bill, BillLines, Dispute, Micros, Price } from "./types.js";

export function earn(bill: Bill, amountMicros: Micros, nowMs: number): BillDecision {
  return { bill: settled(bill, amountMicros, nowMs), notes: [{ name: "settled", amount: formatMicros(amountMicros) }] };
}

/** The requester has paid, so the payment stands even if a revision or a withdrawal has crossed it. */
export function receiveApproval(
  bill: Bill | null,
  { billNumber, amountMicros }: { billNumber: number | null; amountMicros: Micros },
  nowMs: number,
): BillDecision | Refusal {
  if (!bill || (billNumber ?? 0) > bill.number) return { refused: "bill_unknown" };
  if (bill.status === "approved") return { refused: "repeat" };
  if (bill.status === "void" && !bill.isWithdrawn) return { refused: "bill_decided" };
  const all = [...bill.earlier.map((lines, index) => ({ ...bill, lines, signed: undefined, number: index + 1 })), bill];
  const paid = all.findLast(
    (each) => (billNumber ?? each.number) === each.number && totalMicros(each) === amountMicros,
  );
  if (paid) return earn(paid, amountMicros, nowMs);
  if (amountMicros === bill.offeredMicros) return { refused: "repeat" };
  const status = bill.isWithdrawn ? "disputed" : bill.status;
  const notes: Note[] = [{ name: "amount_differs", amount: formatMicros(amountMicros) }];
  return { bill: { ...bill, status, isWithdrawn: false, offeredMicros: amountMicros }, notes };
}

/** Peers that do not number bills mean the current one. */
export function receiveDispute(
  bill: Bill | null,
  { billNumber, dispute }: { billNumber: number | null; dispute: Dispute },
): BillDecision | Refusal {
  if (!bill || (billNumber ?? bill.number) !== bill.number) return { refused: "bill_unknown" };
  if (bill.status !== "pending") return { refused: bill.status === "void" ? "bill_decided" : "repeat" };
  return { bill: { ...bill, status: "disputed", dispute }, notes: [{ name: "bill_disputed", reason: dispute.reason }] };
}

/** The requester's void is final for the whole round, whichever of its bills it had seen. */
export function receiveVoid(bill: Bill | null, reason: Wording): BillDecision | Refusal {
  if (bill?.isWithdrawn) return { bill: { ...bill, isWithdrawn: false }, notes: [] };
  return isOpen(bill) ? voidBill(bill, reason) : { refused: "repeat" };
}

/** The owner's answer to a payment that was not the bill's total. Declining books nothing and leaves the bill open. */
export function decideOffer(bill: Bill, approved: boolean, nowMs: number): BillDecision | Refusal {
  if (bill.offeredMicros === null) return { refused: "bill_decided" };
  if (approved) return earn(bill, bill.offeredMicros, nowMs);
  return {
    bill: { ...bill, status: "disputed", offeredMicros: null, stands: true },
    notes: [{ name: "offer_declined" }],
  };
}

export function issued(bill: Bill): BillDecision {
  const { number, lines, signed } = bill;
  return {
    bill,
    notes: [{ name: "bill_issued", amount: lines.totalAmount ?? "?", tokens: lines.tokenCount ?? "?" }],
    send: { type: "bill", bill: { number, lines, signed } },
  };
}

/** A dispute shows that the requester has the result. Before that, another message would displace it. */
function whyFixed(bill: Bill): Refusal | null {
  if (!isOpen(bill)) return { refused: "bill_decided" };
  if (bill.offeredMicros !== null) return { refused: "payment_offered" };
  return bill.status === "disputed" ? null : { refused: "bill_not_disputed" };
}

export function reviseBill(bill: Bill, lines: BillLines, nowMs: number): BillDecision | Refusal {
  const refusal = whyFixed(bill);
  if (refusal) return refusal;
  if (bill.number > MAX_REVISIONS) return { refused: "revisions_used_up" };
  if (hasSameFigures(bill.lines, lines)) return { refused: "bill_unchanged" };
  return issued({ ...newBill(lines, nowMs, bill.number + 1), earlier: [...bill.earlier, bill.lines] });
}

export function withdrawBill(bill: Bill, given: string | null, knowsVoid: boolean): BillDecision | Refusal {
  const reason = given ?? problem("bill_withdrawn");
  const voided = voidBill({ ...bill, isWithdrawn: true }, reason);
  return whyFixed(bill) ?? (knowsVoid ? { ...voided, send: { type: "withdrawal", reason } } : voided);
}

export interface Revision extends Partial<Price> {
  tokenCount?: number;
  /** Fewer tokens are billed, if that is what it takes to stay within this. */
  mostMicros?: Micros;
  /** The cost of subtasks is billed as tokens, and no longer passed on with its proof. */
  dropsProof?: boolean;
}

/** Our own bill, worked out again with some figures changed. Null if it would be for nothing. */
export function reworked({ lines }: Pick<Bill, "lines">, revision: Revision): BillLines | null {
  const price = {
    ratePerKToken: revision.ratePerKToken ?? lines.ratePerKToken ?? 0,
    profitMargin: revision.profitMargin ?? lines.profitMargin ?? MIN_MARGIN,
  };
  const { mostMicros = Number.MAX_SAFE_INTEGER } = revision;
  const passedMicros = toMicros(lines.subcontracted ?? 0);
  const wanted = revision.tokenCount ?? lines.tokenCount ?? 0;
  const ownOf = (tokenCount: number): BillLines => ({
    // How the work was counted says nothing of another count.
    ...(tokenCount === lines.tokenCount && { ...lines, subcontracted: undefined }),
    ...calculateBill({ tokenCount, estimated: lines.estimated }, price),
    description: lines.description,
  });
  if (passedMicros > 0 && (revision.dropsProof || passedMicros > mostMicros))
    return reworked({ lines: passingOn(ownOf(wanted), 0, passedMicros) }, { ...revision, tokenCount: undefined });
  const tokenCount = Math.min(wanted, tokensWithin(mostMicros - passedMicros, price) ?? wanted);
  if (tokenCount < (passedMicros > 0 ? 0 : 1)) return null;
  const revised = passingOn(ownOf(tokenCount), passedMicros, 0);
  // Each line is rounded, which can carry the total a millionth past the limit.
  const isOver = toMicros(revised.totalAmount ?? 0) > mostMicros;
  return isOver ? reworked({ lines }, { ...revision, tokenCount: tokenCount - 1 }) : revised;
}

/** The bill that would meet a dispute, or null where it names no figure that a valid bill could have. */
export function concession(bill: Bill): BillLines | null {
  const field = bill.dispute?.disputedField;
  const expected = parseFigure(bill.dispute?.expectedValue, field === "profitMargin" ? "fraction" : "number");
  if (!expected || bill.number > MAX_REVISIONS) return null;
  if (field === "subcontracted")
    return bill.lines.subcontracted ? reworked(bill, { dropsProof: true, mostMicros: totalMicros(bill) ?? 0 }) : null;
  const revisions: Record<string, Revision> = {
    totalAmount: { mostMicros: toMicros(expected) },
    tokenCount: { tokenCount: Math.floor(expected.toNumber()) },
    ratePerKToken: { ratePerKToken: expected.toNumber() },
    profitMargin: { profitMargin: Math.max(expected.toNumber(), MIN_MARGIN) },
  };
  const lines = field && Object.hasOwn(revisions, field) ? reworked(bill, revisions[field] ?? {}) : null;
  return lines && (lines.totalAmount ?? 0) < (bill.lines.totalAmount ?? 0) ? lines : null;
}
