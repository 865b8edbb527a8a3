import assert from "node:assert";
import { type Limited, limitOf } from "../../base/arguments.js";
import { checkLabel } from "../../base/names.js";
import { iso } from "../../base/time.js";
import { type Customer, listCustomers } from "../../customer/queries.js";
import { bind, enrol, unbind } from "../../engine/customer/customers.js";
import type { UnitOfWork } from "../../engine/engine.js";
import { resolvePeer } from "../../peer/queries.js";
import type { Context } from "../../runtime/context.js";
import { confirmOwner } from "../owner.js";

export interface CustomerView {
  customerId: string;
  /** The ids of the peers that may do its tasks and read its records. */
  peers: string[];
  addedAt: string;
}

function viewCustomer({ id, peerIds, addedAtMs }: Customer): CustomerView {
  return { customerId: id, peers: peerIds, addedAt: iso(addedAtMs) };
}

export class Customers {
  readonly #context: Context;

  /** @internal */
  constructor(context: Context) {
    this.#context = context;
  }

  /** Adding one that exists changes nothing. */
  add(customer: string): Promise<CustomerView> {
    return this.#change(customer, enrol);
  }

  async list(options: Limited = {}): Promise<CustomerView[]> {
    return (await this.#context.store.read((db) => listCustomers(db, {}, limitOf(options)))).map(viewCustomer);
  }

  /** Lets a peer be given the customer's tasks, and read the customer's records while it works on one. */
  async bind(customer: string, peer: string): Promise<CustomerView> {
    await confirmOwner(this.#context, "customer bind");
    return this.#change(customer, async (unit, id) => bind(unit, id, await resolvePeer(unit.db, peer)));
  }

  unbind(customer: string, peer: string): Promise<CustomerView> {
    return this.#change(customer, async (unit, id) => unbind(unit, id, await resolvePeer(unit.db, peer)));
  }

  #change(customer: string, change: (unit: UnitOfWork, id: string) => Promise<void>): Promise<CustomerView> {
    return this.#context.engine.run(async (unit) => {
      const id = checkLabel(customer);
      await change(unit, id);
      const [changed] = await listCustomers(unit.db, { id }, 1);
      assert(changed, "a change fails unless its customer exists");
      return viewCustomer(changed);
    });
  }
}
