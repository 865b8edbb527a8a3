import type { ReactNode } from "react";
import type { CustomerView } from "../../src/view/shapes/index.js";
import { send } from "../lib/api.js";
import { go, linkTo, setFilter, useLocation } from "../lib/location.js";
import { useRights } from "../lib/session.js";
import { figure, percent, say } from "../lib/words.js";
import { Empty, Heading, Switch } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Action, Field } from "../parts/forms.js";
import { PagedTable, usePage } from "../parts/table.js";

/** The id goes into a path, where one of only spaces or dots would name something else. */
const NAMES_A_SEGMENT = String.raw`.*[^\s.].*`;

async function add(form: Filled): Promise<void> {
  const { customerId } = await send("PUT /customers/{customer}", { customer: form.text("customer")?.trim() });
  go(linkTo(["customers", customerId]));
}

const link = ({ customerId }: CustomerView): ReactNode => <a href={linkTo(["customers", customerId])}>{customerId}</a>;

export function CustomersPage(): ReactNode {
  const { all = "" } = useLocation().query;
  return (
    <>
      <Heading title={say("customers")} note={say("inAgentToken")}>
        <Switch
          of={[
            ["", say("currentCustomers")],
            ["true", say("removedToo")],
          ]}
          value={all}
          onChange={(value) => setFilter({ all: value })}
        />
        {useRights().mayDecide && (
          <Action label={say("addCustomer")} verb={say("add")} look="primary" act={add}>
            <Field
              label={say("customerId")}
              hint={say("customerIdHint")}
              name="customer"
              pattern={NAMES_A_SEGMENT}
              required
            />
          </Action>
        )}
      </Heading>
      <div className="card">
        <PagedTable
          of={usePage("GET /customers", { all: all === "true" })}
          empty={<Empty title={say("noCustomers")} hint={say("noCustomersHint")} asksToAct />}
          keyOf={({ customerId }) => customerId}
          columns={[
            [say("customer"), link, "main"],
            [say("balance"), ({ balance }) => figure(balance), "number"],
            [say("held"), ({ held }) => figure(held), "wide number"],
            [say("available"), ({ available }) => figure(available), "number"],
            [say("spentThisMonth"), ({ spentThisMonth }) => figure(spentThisMonth), "wide number"],
            [say("markup"), ({ markup }) => percent(markup, 4), "wide number"],
          ]}
        />
      </div>
    </>
  );
}
