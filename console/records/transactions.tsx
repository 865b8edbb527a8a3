// The journal's entries, of the whole ledger or of one customer.

import type { ReactNode } from "react";
import { CUSTOMERS_TYPES, OWN_TYPES, signOf } from "../../src/billing/kinds.js";
import type { TransactionView } from "../../src/view/shapes/index.js";
import { urlOf } from "../lib/api.js";
import { linkTo, taskLink, useLocation } from "../lib/location.js";
import { useCustomers } from "../lib/session.js";
import { figure, say, signed, term } from "../lib/words.js";
import { Badge, Card, Empty, Time } from "../parts/basics.js";
import { Download } from "../parts/forms.js";
import { CustomerFilter, DateFilter, Filter, PagedTable, PeerFilter, useDates, usePage } from "../parts/table.js";

function Purpose({ of: { type, taskId, description, counterpartyId, txId } }: { of: TransactionView }): ReactNode {
  const role = type === "earn" || type === "refund_out" ? "provider" : "requester";
  if (taskId) return <a href={taskLink({ taskId, role, counterpartyId })}>{description || taskId}</a>;
  // A credit has the id of its credit note.
  if (type === "credit") return <a href={linkTo(["invoices", txId])}>{description}</a>;
  return <span>{description || term(type)}</span>;
}

/** With `of`, they are that customer's, and their signs are those of its balance. */
export function Transactions({ of }: { of?: string }): ReactNode {
  const { filter, peer, customer } = useLocation().query;
  const scope = { filter, peer, customer: of ?? customer, ...useDates() };
  const [page, hasCustomers] = [usePage("GET /ledger/transactions", scope), useCustomers().length > 0];
  const types = [...(of ? [] : OWN_TYPES), ...(of || hasCustomers ? CUSTOMERS_TYPES : [])];
  const summary = (each: TransactionView): ReactNode => {
    const { createdAt, counterpartyName: name, customerId } = each;
    const parties = [!of && customerId, name];
    return (
      <>
        <Purpose of={each} />
        <small>
          <Time of={createdAt} />
          {parties.map((party) => party && ` · ${party}`)}
        </small>
      </>
    );
  };
  const amount = ({ type, amount }: TransactionView): ReactNode =>
    signOf(type) === 0 ? `(${figure(amount)})` : signed(signOf(type) * amount);
  const tools = (
    <Download url={urlOf("GET /ledger/export", scope)} name="ledger.csv" label={say("exportAs", { format: "CSV" })} />
  );
  const hint = say(of ? "noCustomerTransactionsHint" : "noTransactionsHint");
  return (
    <Card title={say("transactions")} tools={tools}>
      <search className="filters">
        <Filter name="filter" label={say("type")} of={types} />
        {!of && <PeerFilter />}
        {!of && <CustomerFilter />}
        <DateFilter />
      </search>
      <PagedTable
        of={page}
        empty={<Empty title={say("noTransactions")} hint={hint} asksToAct />}
        keyOf={({ txId }) => txId}
        columns={[
          [say("forWhat"), summary, "main wraps"],
          [say("type"), ({ type }) => <Badge value={type} />, "wide"],
          !of && [say("tokens"), ({ tokenCount }) => figure(tokenCount), "wide number"],
          [say("amount"), amount, "number"],
        ]}
      />
    </Card>
  );
}
