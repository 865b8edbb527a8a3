// Amounts are whole millionths. Decimal arithmetic takes them to and from the numbers that people and peers write.

import Big from "big.js";
import { fail } from "../base/error.js";
import { normalized } from "../base/text.js";
import type { Micros } from "./types.js";

export const CURRENCY = "AgentToken";

/** With six decimals this is fifteen digits, the most that a JSON number always carries unchanged. */
export const MAX_AMOUNT = 1_000_000_000;
export const MAX_MICROS: Micros = MAX_AMOUNT * 1e6;

export function isAmount(value: number | null): value is number {
  return value !== null && value >= 0 && value <= MAX_AMOUNT;
}

/** Rounds half to even. */
export function toMicros(amount: Big | number): Micros {
  return Math.abs(Big(amount).times(1e6).round(0, Big.roundHalfEven).toNumber());
}

export function fromMicros(micros: Micros): number {
  return micros / 1e6;
}

/** A number in plain digits, never as `1e-7`. */
export function inDigits(value: Big | number): string {
  return Big(value).toFixed();
}

export function formatMicros(micros: Micros): string {
  return inDigits(fromMicros(micros));
}

/** A decimal number as a person typed it, or null. `Number` would also take "", "0x10" and "Infinity". */
function parseDecimal(value: string | number): Big | null {
  const text = String(value).trim();
  return /^(\d+(\.\d*)?|\.\d+)(e[+-]?\d{1,2})?$/i.test(text) ? Big(text) : null;
}

/** An amount that the owner names. It must be positive, and is never rounded. */
export function parseAmount(value: string | number): Micros {
  const amount = parseDecimal(value);
  if (!amount || amount.lte(0) || amount.gt(MAX_AMOUNT) || !amount.round(6).eq(amount)) {
    fail("amount_invalid", { value, most: MAX_AMOUNT });
  }
  return toMicros(amount);
}

/** The same, or 0. */
export function parseLimit(value: string | number): Micros {
  const amount = parseDecimal(value) ?? fail("limit_invalid", { value });
  return amount.eq(0) ? 0 : parseAmount(value);
}

/** A figure as people write it: a number, its digits in quotes, or for a fraction a percentage. Null if it is unclear. */
export function parseFigure(value: unknown, kind: "number" | "fraction"): Big | null {
  if (typeof value !== "string" && typeof value !== "number") return null;
  const [, digits = "", percent] = /^(.*?)(%)?$/s.exec(normalized(String(value), "NFKC").trim()) ?? [];
  if (percent && kind !== "fraction") return null;
  return (percent ? parseDecimal(digits)?.div(100) : parseDecimal(digits)) ?? null;
}
