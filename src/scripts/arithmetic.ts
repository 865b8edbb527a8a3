// The two scripts that need no node: working a bill out, and checking one.

import { parseSettings } from "../api/setup/config.js";
import { wholeNumber } from "../base/arguments.js";
import { fail, inWords } from "../base/error.js";
import { DEFAULT_JSON_LIMITS, isObject } from "../base/json/json.js";
import { parsePasted } from "../base/json/pasted.js";
import { MAX_AMOUNT, parseFigure, toMicros } from "../billing/amount.js";
import { faultsOf } from "../billing/check.js";
import { calculateBill } from "../billing/price.js";
import type { BillLines, Dispute, Price } from "../billing/types.js";
import type { Lang } from "../catalogue/phrase.js";
import { readBill } from "../protocol/billing.js";

const USUAL_PRICE: Price = { ratePerKToken: 0.01, profitMargin: 0.2 };

export function workOutBill(tokens: string, given: { rate?: string; margin?: string }, own: Partial<Price>): BillLines {
  const { ratePerKToken, profitMargin } = {
    ...USUAL_PRICE,
    ...own,
    ...parseSettings({ ratePerKToken: given.rate, profitMargin: given.margin }),
  };
  return calculateBill(
    { tokenCount: wholeNumber("--token-count", tokens, 1, 1e12), estimated: false },
    { ratePerKToken, profitMargin },
  );
}

/** A budget may be 0 here, and may have more decimals than the ledger keeps. */
export function readBudget(name: string, given: string): number {
  const budget = parseFigure(given, "number");
  return budget?.lte(MAX_AMOUNT)
    ? budget.toNumber()
    : fail("decimal_invalid", { name, value: given, least: 0, most: MAX_AMOUNT });
}

export function judgeBill(text: string, budget: number): { lines: BillLines; reasons: (lang: Lang) => string[] } {
  const document = parsePasted(text, DEFAULT_JSON_LIMITS);
  const { lines } = readBill(isObject(document) ? document : fail("field_missing", { field: "tokenCount" }));
  const terms = { budgetMicros: toMicros(budget), price: { ratePerKToken: null, profitMargin: null } };
  const faults: Dispute[] = [...faultsOf(lines, terms)];
  return { lines, reasons: (lang) => faults.map(({ reason }) => inWords(reason, lang)) };
}
