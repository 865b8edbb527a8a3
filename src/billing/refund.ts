// Giving back a part or all of a paid bill, which happens once. Pure functions of the bill.

import type { Refusal } from "../task/types.js";
import { formatMicros } from "./amount.js";
import type { BillDecision } from "./bill.js";
import type { Bill, Micros } from "./types.js";

/** What the provider has been paid, less any refund. Null until the bill is paid. */
export function keptMicros(bill: Bill | null): Micros | null {
  return bill?.paidMicros == null ? null : bill.paidMicros - (bill.refund?.amountMicros ?? 0);
}

/** Without an amount, it is all that was paid. */
export function refund(bill: Bill | null, givenMicros: Micros | null): BillDecision | Refusal {
  if (!bill?.paidMicros) return { refused: "bill_not_paid" };
  if (bill.refund) return { refused: "bill_refunded" };
  const amountMicros = givenMicros ?? bill.paidMicros;
  if (amountMicros > bill.paidMicros) return { refused: "refund_too_large" };
  return {
    bill: { ...bill, refund: { amountMicros } },
    notes: [{ name: "refunded", amount: formatMicros(amountMicros) }],
  };
}

/** The provider books it at once, and repeats it until the requester has too. */
export function giveRefund(bill: Bill | null, givenMicros: Micros | null): BillDecision | Refusal {
  const decision = refund(bill, givenMicros);
  if ("refused" in decision) return decision;
  const amountMicros = decision.bill.refund?.amountMicros ?? 0;
  const untold = { ...decision.bill, refund: { amountMicros, isUntold: true } };
  return { ...decision, bill: untold, send: { type: "refund", amountMicros } };
}

export function receiveRefund(bill: Bill | null, amountMicros: Micros): BillDecision | Refusal {
  if (bill?.refund?.amountMicros === amountMicros) return { refused: "repeat" };
  const decision = refund(bill, amountMicros);
  return "refused" in decision ? decision : { ...decision, send: { type: "refunded" } };
}

export function confirmRefund(bill: Bill | null): BillDecision | Refusal {
  if (!bill?.refund?.isUntold) return { refused: "repeat" };
  return { bill: { ...bill, refund: { amountMicros: bill.refund.amountMicros } }, notes: [] };
}
