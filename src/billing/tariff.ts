// The price of an agent that sends no bills. The operator sets it, and this node works out each bill by itself.

import Big from "big.js";
import { CURRENCY, fromMicros, toMicros } from "./amount.js";
import type { BillLines, Micros, Tariff, Usage } from "./types.js";

/** Tokens beyond the budget are not paid for. */
export function billUnder(tariff: Tariff, usage: Usage, budgetMicros: Micros): BillLines {
  const isPerTask = tariff.per === "task";
  const exact = isPerTask ? Big(tariff.amount) : Big(tariff.amount).times(usage.tokenCount).div(1000);
  const totalAmount = fromMicros(exact.gt(fromMicros(budgetMicros)) ? budgetMicros : toMicros(exact));
  return {
    ...usage,
    ratePerKToken: isPerTask ? null : tariff.amount,
    baseCost: totalAmount,
    profitMargin: 0,
    profitAmount: 0,
    totalAmount,
    currency: CURRENCY,
    description: null,
  };
}

/** What a customer is charged for an amount that a provider is paid. */
export function withMarkup(amountMicros: Micros, markup: number): Micros {
  return toMicros(Big(fromMicros(amountMicros)).times(Big(markup).plus(1)));
}

/** The most that a provider can be paid out of an amount that a customer has. */
export function beforeMarkup(amountMicros: Micros, markup: number): Micros {
  return Big(amountMicros).div(Big(markup).plus(1)).round(0, Big.roundDown).toNumber();
}
