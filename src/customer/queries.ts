// Customers, and which peers may work for each.

import { fail } from "../base/error.js";
import { normalized } from "../base/text.js";
import type { Micros } from "../billing/types.js";
import { prepared } from "../store/prepared.js";
import type { Db, Tables } from "../store/schema.js";

/** On which it spends its funds. */
export interface CustomerTerms {
  /** The share that is added to what its providers are paid. */
  markup: number;
  /** How far below zero its balance may go. */
  creditMicros: Micros;
  /** The most that it may be charged in a calendar month. */
  capMicros: Micros | null;
}

const termsIn = (stored: string | null = null): CustomerTerms =>
  stored === null ? { markup: 0, creditMicros: 0, capMicros: null } : JSON.parse(stored);

const selectTerms = prepared((db, { id }: { id: string }) =>
  db.selectFrom("customers").select("terms").where("id", "=", id),
);

export async function termsOfCustomer(db: Db, id: string): Promise<CustomerTerms> {
  return termsIn((await selectTerms(db, { id }))[0]?.terms);
}

export async function saveTerms(tx: Db, id: string, terms: CustomerTerms): Promise<void> {
  await tx
    .updateTable("customers")
    .set({ terms: JSON.stringify(terms) })
    .where("id", "=", id)
    .execute();
}

export interface Customer {
  terms: CustomerTerms;
  id: string;
  addedAtMs: number;
  removedAtMs: number | null;
  peerIds: string[];
}

/** Gives false if there is one by that id already. */
export async function addCustomer(tx: Db, id: string, addedAtMs: number): Promise<boolean> {
  const added = await tx
    .insertInto("customers")
    .values({ id, addedAtMs })
    .onConflict((conflict) => conflict.doNothing())
    .returning("id")
    .executeTakeFirst();
  return added !== undefined;
}

const selectRemoval = prepared((db, { id }: { id: string }) =>
  db.selectFrom("customers").select("removedAtMs").where("id", "=", id),
);

/** The id, if it is or was a customer's. A mistyped one must never pass for a customer who has nothing. */
export async function checkAccount(db: Db, given: string): Promise<string> {
  const id = normalized(given);
  return (await selectRemoval(db, { id })).length > 0 ? id : fail("customer_unknown", { id });
}

/** As `checkAccount`, for anything but its books. */
export async function checkCustomer(db: Db, given: string): Promise<string> {
  const id = normalized(given);
  const [found = fail("customer_unknown", { id })] = await selectRemoval(db, { id });
  return found.removedAtMs === null ? id : fail("customer_removed", { id });
}

export async function markRemoved(tx: Db, id: string, removedAtMs: number): Promise<void> {
  await tx.updateTable("customers").set({ removedAtMs }).where("id", "=", id).execute();
  await tx.deleteFrom("bindings").where("customerId", "=", id).execute();
}

/** Newest first. */
export async function listCustomers(
  db: Db,
  filter: { id?: string; removedAtMs?: null },
  limit: number,
): Promise<Customer[]> {
  const customers = await db
    .selectFrom("customers")
    .selectAll()
    .where((row) => row.and(filter))
    .orderBy("addedAtMs", "desc")
    .orderBy("id")
    .limit(limit)
    .execute();
  const withPeers = async (customer: Tables["customers"]): Promise<Customer> => ({
    ...customer,
    terms: termsIn(customer.terms),
    peerIds: (await listBindings(db, { customerId: customer.id })).map(({ peerId }) => peerId),
  });
  return Promise.all(customers.map(withPeers));
}

export interface Binding {
  customerId: string;
  peerId: string;
}

export function listBindings(db: Db, filter: Partial<Binding>): Promise<Binding[]> {
  return db
    .selectFrom("bindings")
    .selectAll()
    .where((row) => row.and(filter))
    .orderBy("customerId")
    .orderBy("peerId")
    .execute();
}

/** Any peer may do the node's own tasks, which have no customer. */
export async function mayWorkFor(db: Db, peerId: string, customerId: string | null): Promise<boolean> {
  return customerId === null || (await listBindings(db, { peerId, customerId })).length > 0;
}

export async function addBinding(tx: Db, binding: Binding): Promise<void> {
  await tx
    .insertInto("bindings")
    .values(binding)
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** Without a customer, all of the peer's bindings go. */
export async function deleteBindings(tx: Db, filter: { peerId: string; customerId?: string }): Promise<void> {
  await tx
    .deleteFrom("bindings")
    .where((row) => row.and(filter))
    .execute();
}
