// What a task of ours holds, and whose funds those are.

import { type Problem, problem } from "../../base/error.js";
import { localMonth } from "../../base/time.js";
import type { Memo } from "../../billing/accounts.js";
import { formatMicros, toMicros } from "../../billing/amount.js";
import { availableFunds, customerFunds, whyUnbookable } from "../../billing/ledger.js";
import { holdFor } from "../../billing/price.js";
import { beforeMarkup, withMarkup } from "../../billing/tariff.js";
import type { Micros } from "../../billing/types.js";
import { termsOfCustomer } from "../../customer/queries.js";
import { tariffOf } from "../../peer/tariff.js";
import { supports } from "../../peer/traits.js";
import type { Peer } from "../../peer/types.js";
import type { Db } from "../../store/schema.js";
import type { Terms } from "../../task/types.js";

/** Null unless the peer has a price for each task. */
export function fixedPriceOf(peer: Peer, capability: string | null): Micros | null {
  const tariff = tariffOf(peer, capability);
  return tariff?.per === "task" ? toMicros(tariff.amount) : null;
}

/** The most that this peer can be paid for a task. A fixed price may be more than the budget. */
export function mostFor(peer: Peer, capability: string | null, budgetMicros: Micros): Micros {
  if (supports(peer.traits, "bills")) return holdFor(budgetMicros);
  return fixedPriceOf(peer, capability) ?? (tariffOf(peer, capability) ? budgetMicros : 0);
}

export function whyTooDear(peer: Peer, capability: string | null, budgetMicros: Micros): Problem | null {
  const priceMicros = fixedPriceOf(peer, capability) ?? 0;
  const blanks = { peer: peer.name, price: formatMicros(priceMicros), budget: formatMicros(budgetMicros) };
  return priceMicros > budgetMicros ? problem("price_over_budget", blanks) : null;
}

/** Before any markup. */
export function holdOf({ holdMicros, budgetMicros }: Terms): Micros {
  return holdMicros ?? holdFor(budgetMicros ?? 0);
}

/** What an amount that the task's provider may get takes from the funds behind the task. */
export function costTo({ markup }: Terms, amountMicros: Micros): Micros {
  return markup === undefined ? amountMicros : withMarkup(amountMicros, markup);
}

/** The customer whose account pays. A task from before there were accounts is paid by the node. */
export function payerOf({ markup, context }: Terms): string | null {
  return markup === undefined ? null : context.customerId;
}

export async function limitsOf(db: Db, customerId: string): Promise<NonNullable<Memo["limits"]>> {
  const { creditMicros, capMicros } = await termsOfCustomer(db, customerId);
  return { creditMicros, capMicros };
}

/** Why a customer's account could not hold this much for providers. */
export async function whyUncovered(db: Db, customerId: string, micros: Micros, nowMs: number): Promise<Problem | null> {
  if (micros === 0) return null;
  const { markup, ...limits } = await termsOfCustomer(db, customerId);
  const memo = { customerId, month: localMonth(nowMs), limits };
  return whyUnbookable(db, { type: "hold", amountMicros: withMarkup(micros, markup), memo });
}

/** How much more could be held for providers, out of a customer's funds or else the node's. */
export async function spendable(db: Db, customerId: string | null, nowMs: number): Promise<Micros> {
  if (customerId === null) return availableFunds(db);
  const { markup, creditMicros, capMicros } = await termsOfCustomer(db, customerId);
  const { freeMicros, heldMicros, ofMonthMicros } = await customerFunds(db, customerId, localMonth(nowMs));
  const mostMicros = Math.min(freeMicros + creditMicros, (capMicros ?? Infinity) - ofMonthMicros - heldMicros);
  return beforeMarkup(Math.max(mostMicros, 0), markup);
}
