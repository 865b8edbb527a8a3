// The formula, and what follows from it: bills, holds, and the tokens that a budget buys.

import Big from "big.js";
import { CURRENCY, fromMicros, toMicros } from "./amount.js";
import type { BillLines, Micros, Price, Usage } from "./types.js";

export const MIN_MARGIN = 0.1;
export const MAX_MARGIN = 0.5;

/** A bill may reach this multiple of the budget. */
const OVERRUN = 1.2;

export function baseCost(tokenCount: number, ratePerKToken: number): Big {
  return Big(tokenCount).times(ratePerKToken).times(0.001);
}

function costMicros(tokenCount: number, price: Price): { base: Micros; profit: Micros; total: Micros } {
  const exactBase = baseCost(tokenCount, price.ratePerKToken);
  const base = toMicros(exactBase);
  // From the exact base, not the rounded one: rounding twice would disagree with other implementations.
  const profit = toMicros(exactBase.times(price.profitMargin));
  return { base, profit, total: base + profit };
}

export function calculateBill({ tokenCount, estimated, ...counting }: Usage, price: Price): BillLines {
  const { base, profit, total } = costMicros(tokenCount, price);
  return {
    tokenCount,
    ratePerKToken: price.ratePerKToken,
    baseCost: fromMicros(base),
    profitAmount: fromMicros(profit),
    profitMargin: price.profitMargin,
    totalAmount: fromMicros(total),
    currency: CURRENCY,
    estimated,
    ...counting,
    description: null,
  };
}

export function costOf(tokenCount: number, price: Price): Micros {
  return costMicros(tokenCount, price).total;
}

/**
 * Our own bill with the cost of its subtasks added: `provenMicros` at cost, and `unprovenMicros` as the tokens that it
 * would buy. Nobody takes a bill for nothing, so one that would be names a single token.
 */
export function passingOn(own: BillLines, provenMicros: Micros, unprovenMicros: Micros): BillLines {
  const price = { ratePerKToken: own.ratePerKToken ?? 0, profitMargin: own.profitMargin ?? MIN_MARGIN };
  const added = price.ratePerKToken === 0 ? 0 : tokensFor(unprovenMicros, price);
  const tokenCount = Math.max((own.tokenCount ?? 0) + added, provenMicros > 0 ? 0 : 1);
  const lines =
    tokenCount === own.tokenCount ? own : calculateBill({ tokenCount, estimated: true, countedBy: "estimate" }, price);
  if (provenMicros === 0) return lines;
  const totalAmount = fromMicros(toMicros(lines.totalAmount ?? 0) + provenMicros);
  return { ...lines, subcontracted: fromMicros(provenMicros), totalAmount };
}

export function mostPayable(budgetMicros: Micros): Big {
  return Big(fromMicros(budgetMicros)).times(OVERRUN);
}

export function holdFor(budgetMicros: Micros): Micros {
  return toMicros(mostPayable(budgetMicros).round(6, Big.roundUp));
}

/** The largest budget that this hold covers. */
export function budgetHeldBy(holdMicros: Micros): Micros {
  return toMicros(Big(fromMicros(holdMicros)).div(OVERRUN).round(6, Big.roundDown));
}

function perToken(price: Price): Big {
  return baseCost(1, price.ratePerKToken).times(Big(price.profitMargin).plus(1));
}

/** The tokens that a budget pays for, or null where it sets no bound. */
export function tokensWithin(budgetMicros: Micros | null, price: Price): number | null {
  if (budgetMicros === null || price.ratePerKToken === 0) return null;
  const tokens = Big(fromMicros(budgetMicros)).div(perToken(price)).round(0, Big.roundDown).toNumber();
  return Math.min(tokens, Number.MAX_SAFE_INTEGER);
}

/** The fewest tokens that cost this much, at a rate above 0. */
export function tokensFor(amountMicros: Micros, price: Price): number {
  const tokens = Big(fromMicros(amountMicros)).div(perToken(price)).round(0, Big.roundUp).toNumber();
  return Math.min(tokens, Number.MAX_SAFE_INTEGER);
}

/** The least budget that pays for `tokenCount`. */
export function budgetFor(tokenCount: number, price: Price): Micros {
  return toMicros(perToken(price).times(tokenCount).round(6, Big.roundUp));
}
