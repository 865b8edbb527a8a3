// What makes a bill valid: the protocol's five rules, and the ones that they miss.

import Big from "big.js";
import { type Problem, problem } from "../base/error.js";
import { CURRENCY, inDigits, isAmount } from "./amount.js";
import { baseCost, MAX_MARGIN, MIN_MARGIN, mostPayable } from "./price.js";
import type { BillFigure, BillLines, Dispute, Micros, PinnedPrice } from "./types.js";

/** Other implementations use floating point, and some round to four places. */
const TOLERANCE = 0.0001;

const AMOUNTS = ["ratePerKToken", "baseCost", "profitAmount", "profitMargin", "subcontracted", "totalAmount"] as const;

export const FIGURES = ["tokenCount", ...AMOUNTS] as const;

export interface BillTerms {
  budgetMicros: Micros | null;
  price: PinnedPrice;
}

/** Under these, a bill need only add up. */
export const NO_TERMS: BillTerms = { budgetMicros: null, price: { ratePerKToken: null, profitMargin: null } };

type Fault = (blanks: { field: string; expected: string; actual: string }) => Problem;

/** Each rule that the bill breaks. Sums are checked only among figures that are numbers. */
export function* faultsOf(given: BillLines, { budgetMicros, price }: BillTerms): Generator<Dispute> {
  const lines = { ...given, subcontracted: given.subcontracted === undefined ? 0 : given.subcontracted };
  const dispute = (fault: Fault, field: (typeof FIGURES)[number] | "currency", expected: string): Dispute => {
    const claimed = lines[field];
    const actual = typeof claimed === "number" && Number.isFinite(claimed) ? inDigits(claimed) : String(claimed);
    const reason = fault({ field, expected, actual });
    return { reason, disputedField: field, expectedValue: expected, actualValue: actual };
  };
  const outOfRange: Fault = (blanks) => problem("bill_out_of_range", blanks);
  const notANumber: Fault = ({ field }) => problem("bill_not_a_number", { field });
  const miscalculated: Fault = (blanks) => problem("bill_miscalculated", blanks);
  const notAgreed: Fault = (blanks) => problem("bill_not_as_agreed", blanks);
  const overBudget: Fault = (blanks) => problem("bill_over_budget", blanks);

  // A provider that has only passed the task on has used no tokens.
  if (!Number.isSafeInteger(lines.tokenCount) || Number(lines.tokenCount) < (lines.subcontracted ? 0 : 1)) {
    yield dispute(lines.tokenCount === null ? notANumber : outOfRange, "tokenCount", "> 0");
  }
  const notAmounts = AMOUNTS.filter((field) => !isAmount(lines[field]));
  for (const field of notAmounts) yield dispute(lines[field] === null ? notANumber : outOfRange, field, ">= 0");
  if (lines.currency !== CURRENCY) yield dispute(notAgreed, "currency", CURRENCY);
  if (notAmounts.length > 0 || !Number.isFinite(lines.tokenCount)) return;

  const claim = lines as Record<(typeof FIGURES)[number], number>;
  if (claim.profitMargin < MIN_MARGIN || claim.profitMargin > MAX_MARGIN) {
    yield dispute(outOfRange, "profitMargin", `${MIN_MARGIN}–${MAX_MARGIN}`);
  }
  for (const field of ["ratePerKToken", "profitMargin"] as const) {
    const pinned = price[field];
    if (pinned !== null && claim[field] !== pinned) yield dispute(notAgreed, field, inDigits(pinned));
  }
  const sums: [BillFigure, Big][] = [
    ["baseCost", baseCost(claim.tokenCount, claim.ratePerKToken)],
    ["profitAmount", Big(claim.baseCost).times(claim.profitMargin)],
    ["totalAmount", Big(claim.baseCost).plus(claim.profitAmount).plus(claim.subcontracted)],
  ];
  for (const [field, exact] of sums) {
    const expected = exact.round(6, Big.roundHalfEven);
    if (expected.minus(claim[field]).abs().gt(TOLERANCE)) yield dispute(miscalculated, field, inDigits(expected));
  }
  if (budgetMicros !== null && mostPayable(budgetMicros).lt(claim.totalAmount)) {
    yield dispute(overBudget, "totalAmount", inDigits(mostPayable(budgetMicros)));
  }
}

/** The first rule that the bill breaks, or null. */
export function checkBill(lines: BillLines, terms: BillTerms): Dispute | null {
  const [first = null] = faultsOf(lines, terms);
  return first;
}
