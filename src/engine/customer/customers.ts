// The operator's customers, and which peers may work for each.

import { type Problem, problem } from "../../base/error.js";
import { fromMicros } from "../../billing/amount.js";
import { book } from "../../billing/ledger.js";
import type { Micros } from "../../billing/types.js";
import {
  addBinding,
  addCustomer,
  type CustomerTerms,
  checkCustomer,
  deleteBindings,
  listBindings,
  mayWorkFor,
  saveTerms,
} from "../../customer/queries.js";
import { mayMailCustomers } from "../../peer/peer.js";
import type { Peer } from "../../peer/types.js";
import type { Db } from "../../store/schema.js";
import type { UnitOfWork } from "../unit.js";

export async function enrolCustomer(unit: UnitOfWork, customerId: string): Promise<void> {
  if (await addCustomer(unit.db, customerId, unit.nowMs)) await unit.audit("customer_added", { customerId });
  // A newcomer under an old id would be shown the old one's invoices.
  else await checkCustomer(unit.db, customerId);
}

export async function setCustomerTerms(unit: UnitOfWork, customerId: string, terms: CustomerTerms): Promise<void> {
  const { markup, creditMicros, capMicros } = terms;
  await saveTerms(unit.db, customerId, terms);
  const details = { markup, credit_limit: fromMicros(creditMicros), monthly_cap: capMicros && fromMicros(capMicros) };
  await unit.audit("customer_terms_set", { customerId, details });
}

export async function moveCustomerFunds(
  unit: UnitOfWork,
  customerId: string,
  type: "deposit" | "payout",
  amountMicros: Micros,
  description?: string,
): Promise<void> {
  const memo = { customerId, description };
  await book(unit.db, { id: unit.newId(), atMs: unit.nowMs, type, amountMicros, taskKey: null, memo });
  await unit.audit(`customer_${type}`, { customerId, details: { amount: fromMicros(amountMicros) } });
}

export async function bindToCustomer(unit: UnitOfWork, customer: string, peer: Peer): Promise<void> {
  const customerId = await checkCustomer(unit.db, customer);
  await addBinding(unit.db, { customerId, peerId: peer.id });
  await unit.audit("customer_bound", { customerId, agentId: peer.id });
}

/** From this commit on, the peer reads none of the customer's records and is sent none of their tasks. */
export async function unbindFromCustomer(unit: UnitOfWork, customer: string, peer: Peer): Promise<void> {
  const customerId = await checkCustomer(unit.db, customer);
  await deleteBindings(unit.db, { customerId, peerId: peer.id });
  await unit.audit("customer_unbound", { customerId, agentId: peer.id });
}

/** Whether a peer may work for this customer. Any may do the node's own tasks. */
export async function boundTo(db: Db, customerId: string | null): Promise<(peer: Peer) => boolean> {
  if (customerId === null) return () => true;
  const ids = new Set((await listBindings(db, { customerId })).map(({ peerId }) => peerId));
  return ({ id }) => ids.has(id);
}

/** Why a customer's task must not go to this peer. It is asked when the task is made, and again before each send. */
export async function customerBar(unit: UnitOfWork, peer: Peer, customerId: string | null): Promise<Problem | null> {
  if (customerId === null) return null;
  const blanks = { peer: peer.name, id: peer.id };
  if (!(await mayWorkFor(unit.db, peer.id, customerId)))
    return problem("peer_not_bound", { ...blanks, customer: customerId });
  return peer.url || mayMailCustomers(peer) ? null : problem("customer_mail_not_allowed", blanks);
}
