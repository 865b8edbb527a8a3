// The operator's customers, and the peers that may work for each.

import { checkLabel } from "../../base/names.js";
import { listCustomers } from "../../customer/queries.js";
import { bindToCustomer, enrolCustomer, unbindFromCustomer } from "../../engine/customer/customers.js";
import type { UnitOfWork } from "../../engine/unit.js";
import { resolvePeer } from "../../peer/queries.js";
import type { Context } from "../../runtime/context.js";
import { showCustomer, viewCustomer } from "../../view/customer.js";
import type { CustomerView } from "../../view/shapes/index.js";
import { limit, text } from "../fields.js";
import { operation, type Show } from "../operation.js";

function change(
  { engine }: Context,
  customer: string,
  act: (unit: UnitOfWork, id: string) => Promise<void>,
): Promise<CustomerView> {
  return engine.run(async (unit) => {
    const id = checkLabel(customer);
    await act(unit, id);
    return showCustomer(unit.db, id, unit.nowMs);
  });
}

const show: Show<CustomerView> = (customer, screens, wording) => screens.customerList(wording, [customer]);

export const customerOperations = {
  /** Adding one that exists changes nothing. */
  "customers.add": operation({
    help: "customerAdd",
    input: { customer: text },
    args: ["customer"],
    run: (context, { customer }) => change(context, customer, enrolCustomer),
    output: ({ customer }) => customer,
    http: { route: "PUT /customers/{customer}", id: "addCustomer" },
    cli: { usage: "customer add <customer>", examples: ["acme"], show },
  }),

  "customers.list": operation({
    help: "customerList",
    input: { limit },
    run: ({ store, world }, { limit }) =>
      store.read(async (db) =>
        Promise.all((await listCustomers(db, {}, limit)).map((each) => viewCustomer(db, each, world.nowMs()))),
      ),
    output: ({ page, customer }) => page(customer),
    http: { route: "GET /customers", id: "listCustomers", pagedBy: ({ customerId }) => customerId },
    cli: { usage: "customer list", show: "customerList" },
  }),

  /** Lets a peer be given the customer's tasks, and read the customer's records while it works on one. */
  "customers.bind": operation({
    help: "customerBind",
    input: { customer: text, peer: text },
    args: ["customer", "peer"],
    passphrase: "customer bind",
    run: (context, { customer, peer }) =>
      change(context, customer, async (unit, id) => bindToCustomer(unit, id, await resolvePeer(unit.db, peer))),
    output: ({ customer }) => customer,
    http: { route: "PUT /customers/{customer}/peers/{peer}", id: "bindPeer" },
    cli: { usage: "customer bind <customer> <peer>", examples: ["acme Scout"], show },
  }),

  "customers.unbind": operation({
    help: "customerUnbind",
    input: { customer: text, peer: text },
    args: ["customer", "peer"],
    run: (context, { customer, peer }) =>
      change(context, customer, async (unit, id) => unbindFromCustomer(unit, id, await resolvePeer(unit.db, peer))),
    output: ({ customer }) => customer,
    http: { route: "DELETE /customers/{customer}/peers/{peer}", id: "unbindPeer" },
    cli: { usage: "customer unbind <customer> <peer>", examples: ["acme Scout"], show },
  }),
};
