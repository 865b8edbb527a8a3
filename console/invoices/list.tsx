import type { ReactNode } from "react";
import type { InvoiceHead } from "../../src/view/shapes/index.js";
import { useRead } from "../lib/api.js";
import { linkTo, useLocation } from "../lib/location.js";
import { useRights } from "../lib/session.js";
import { figure, say } from "../lib/words.js";
import { Badge, Card, Empty, Heading, Loaded } from "../parts/basics.js";
import { CustomerFilter, Paged, PeerFilter, Table, usePage } from "../parts/table.js";
import { DraftInvoice, DraftStatement } from "./draft.js";

export function titleOf({ kind, number }: InvoiceHead): string {
  return number === null ? say("invoiceDraft", { kind: say(`kind_${kind}`) }) : `${say(`kind_${kind}`)} ${number}`;
}

export const totalOf = ({ total, currency }: InvoiceHead): string => `${figure(total)} ${currency}`;

export function Status({ of: { status } }: { of: InvoiceHead }): ReactNode {
  return status === "draft" ? (
    <Badge value="open">{say("draft")}</Badge>
  ) : (
    <Badge value="ok">{say("invoiceIssued")}</Badge>
  );
}

function summary(invoice: InvoiceHead): ReactNode {
  return (
    <>
      <a href={linkTo(["invoices", invoice.invoiceId])}>{titleOf(invoice)}</a>
      <small>{[invoice.recipient, invoice.month, invoice.credits].filter(Boolean).join(" · ")}</small>
    </>
  );
}

function InvoiceTable({ invoices }: { invoices: InvoiceHead[] }): ReactNode {
  return (
    <Table
      rows={invoices}
      keyOf={({ invoiceId }) => invoiceId}
      columns={[
        [say("invoiceDocument"), summary, "main"],
        [say("status"), (invoice) => <Status of={invoice} />, "wide"],
        [say("total"), totalOf, "number"],
      ]}
    />
  );
}

function NoInvoices(): ReactNode {
  const { isOwner } = useRights();
  return (
    <Empty
      title={say("noInvoicesYet")}
      hint={say(isOwner ? "noInvoicesHint" : "noOwnInvoicesHint")}
      asksToAct={isOwner}
    />
  );
}

export function LatestInvoices({ customer }: { customer?: string }): ReactNode {
  return (
    <Card title={say("invoices")} tools={<a href={linkTo(["invoices"], { customer })}>{say("seeAll")}</a>}>
      <Loaded of={useRead("GET /invoices", { customer, limit: 6 })}>
        {({ items }) => (items.length > 0 ? <InvoiceTable invoices={items} /> : <NoInvoices />)}
      </Loaded>
    </Card>
  );
}

export function InvoicesPage(): ReactNode {
  const [{ customer, peer }, { isOwner, mayDecide }] = [useLocation().query, useRights()];
  return (
    <>
      <Heading title={say("invoices")}>
        {mayDecide && (
          <>
            <DraftStatement first={peer} />
            <DraftInvoice first={customer} />
          </>
        )}
      </Heading>
      {isOwner && (
        <search className="filters">
          <CustomerFilter />
          <PeerFilter />
        </search>
      )}
      <div className="card">
        <Paged of={usePage("GET /invoices", isOwner ? { customer, peer } : {})} empty={<NoInvoices />}>
          {(rows) => <InvoiceTable invoices={rows} />}
        </Paged>
      </div>
    </>
  );
}
