// The operator's customers, and the peers that may work for each.

import { checkLabel } from "../../base/names.js";
import { listCustomers } from "../../customer/queries.js";
import { bindToCustomer, enrolCustomer, unbindFromCustomer } from "../../engine/customer/customers.js";
import type { UnitOfWork } from "../../engine/unit.js";
import { resolvePeer } from "../../peer/queries.js";
import type { Context } from "../../runtime/context.js";
import { pruneHandler } from "../../runtime/jobs/handlers.js";
import { workWhatIsDue } from "../../runtime/jobs/worker.js";
import { showCustomer, viewCustomer } from "../../view/customer.js";
import type { CustomerView } from "../../view/shapes/index.js";
import { flag, limit, text, yesOrNo } from "../fields.js";
import { Download, operation, type Show } from "../operation.js";

const JSON_LINES = "application/x-ndjson";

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
    input: { all: flag("--all", "customerAll", yesOrNo), limit },
    run: ({ store, world }, { all, limit }) =>
      store.read(async (db) =>
        Promise.all(
          (await listCustomers(db, all ? {} : { removedAtMs: null }, limit)).map((each) =>
            viewCustomer(db, each, world.nowMs()),
          ),
        ),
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

  /** All that the node has of a customer, as that customer may see it: pieces of JSON Lines. */
  "customers.export": operation({
    input: { customer: text },
    args: ["customer"],
    forCustomers: true,
    run: async (context, { customer }) => (await import("./export.js")).exportCustomer(context, customer),
    http: {
      route: "GET /customers/{customer}/export",
      id: "exportCustomer",
      summary: "All of a customer's tasks, runs, files, records, charges, invoices and audit entries, as JSON Lines.",
      downloads: [JSON_LINES],
      answer: (content, { customer }) => new Download(`${customer}.jsonl`, JSON_LINES, content),
    },
  }),

  /**
   * Ends its tokens, schedules and webhooks, and erases its records and the texts of its tasks and runs. Its balance,
   * transactions, invoices and audit entries stay, and its id cannot be used again. It fails while work is open.
   */
  "customers.remove": operation({
    help: "customerRemove",
    input: { customer: text },
    args: ["customer"],
    passphrase: "customer remove",
    async run(context, { customer }) {
      const { removeCustomer } = await import("../../engine/customer/removal.js");
      const id = await context.engine.run(removeCustomer, customer);
      // A request may be one commit, so `serve` leaves this to the jobs. Anywhere else no worker may be there to do it.
      if (!context.isRemote)
        await context.lifetime.run((stop) => workWhatIsDue(context, [pruneHandler(context)], stop));
      return context.store.read((db) => showCustomer(db, id, context.world.nowMs()));
    },
    output: ({ customer }) => customer,
    http: { route: "DELETE /customers/{customer}", id: "removeCustomer" },
    cli: {
      usage: "customer remove <customer>",
      examples: ["acme"],
      show: ({ customerId: id, balance }, _screens, wording) => wording.say("customerRemoved", { id, balance }),
    },
  }),
};
