// A customer, with its account.

import assert from "node:assert";
import { iso, isoOrNull, localMonth } from "../base/time.js";
import { fromMicros } from "../billing/amount.js";
import { customerFunds } from "../billing/ledger.js";
import { type Customer, listCustomers } from "../customer/queries.js";
import type { Db } from "../store/schema.js";
import type { CustomerView } from "./shapes/index.js";

export async function viewCustomer(
  db: Db,
  { id, peerIds, addedAtMs, removedAtMs, terms }: Customer,
  nowMs: number,
): Promise<CustomerView> {
  const { freeMicros, heldMicros, spentMicros, ofMonthMicros } = await customerFunds(db, id, localMonth(nowMs));
  return {
    customerId: id,
    peers: peerIds,
    balance: fromMicros(freeMicros + heldMicros),
    held: fromMicros(heldMicros),
    available: fromMicros(Math.max(freeMicros + terms.creditMicros, 0)),
    spent: fromMicros(spentMicros),
    spentThisMonth: fromMicros(ofMonthMicros),
    markup: terms.markup,
    creditLimit: fromMicros(terms.creditMicros),
    monthlyCap: terms.capMicros === null ? null : fromMicros(terms.capMicros),
    addedAt: iso(addedAtMs),
    removedAt: isoOrNull(removedAtMs),
  };
}

export async function showCustomer(db: Db, id: string, nowMs: number): Promise<CustomerView> {
  const [customer] = await listCustomers(db, { id }, 1);
  assert(customer, "its id has been checked");
  return viewCustomer(db, customer, nowMs);
}
