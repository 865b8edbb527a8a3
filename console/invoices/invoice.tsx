// One invoice, credit note or statement.

import { type ReactNode, useState } from "react";
import type { InvoiceView } from "../../src/view/shapes/index.js";
import { send, urlOf, useRead } from "../lib/api.js";
import { go, linkTo, taskLink } from "../lib/location.js";
import { type Role, useRights } from "../lib/session.js";
import { agentTokens, dateText, figure, say } from "../lib/words.js";
import { Card, Facts, Heading, LoadedPage, Time } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Action, Button, Download, Field } from "../parts/forms.js";
import { Table } from "../parts/table.js";
import { Status, titleOf, totalOf } from "./list.js";

/** A month may have thousands. The downloads have them all. */
const LINES_AT_FIRST = 100;

type Props = { of: InvoiceView };

const isConverted = ({ currency, rate }: InvoiceView): boolean => currency !== "AgentToken" || rate !== 1;

function Acts({ of }: Props): ReactNode {
  const { invoiceId: id, kind, status, customerId, peerId, month, amount, credited, lines } = of;
  const about = { key: id, title: titleOf(of), note: [of.recipient, month, totalOf(of)].join(" · ") };
  if (status === "draft") {
    const party = customerId === null ? { peer: `@${peerId}` } : { customer: customerId };
    return (
      <>
        <Button
          label={say("redraft")}
          act={async () => go(linkTo(["invoices", (await send("POST /invoices", {}, { ...party, month })).invoiceId]))}
        />
        {lines.length > 0 && (
          <Action
            label={say("issueInvoice")}
            look="primary"
            about={about}
            act={() => send("POST /invoices/{id}/issue", { id })}
          >
            <p>{say("issueInvoiceHint")}</p>
          </Action>
        )}
      </>
    );
  }
  const credit = async (form: Filled): Promise<void> => {
    const given = { amount: form.text("amount"), reason: form.text("reason") };
    go(linkTo(["invoices", (await send("POST /invoices/{id}/credit", { id }, given)).invoiceId]));
  };
  return (
    kind === "invoice" &&
    credited < amount && (
      <Action label={say("creditInvoice")} verb={say("issueInvoice")} about={about} act={credit}>
        <Field
          label={say("amountIn")}
          hint={say("creditHint", { left: agentTokens(amount - credited) })}
          name="amount"
          inputMode="decimal"
        />
        <Field label={say("reason")} hint={say("creditReasonHint")} name="reason" />
      </Action>
    )
  );
}

function work({ date, taskId, runId, description, tasks }: InvoiceView["lines"][number], role: Role): ReactNode {
  const link = runId ? linkTo(["workflows", runId]) : taskId && taskLink({ taskId, role: "requester" });
  return (
    <>
      {link && role !== "vendor" ? (
        <a href={link}>{description || runId || taskId}</a>
      ) : (
        <span>{[description, taskId].filter(Boolean).join(" · ") || "–"}</span>
      )}
      <small>
        <Time of={date} /> {runId && `· ${say("tasksOfRun", { id: runId, count: tasks })}`}
      </small>
    </>
  );
}

function Lines({ of }: Props): ReactNode {
  const [[isWhole, setWhole], { role }] = [useState(false), useRights()];
  const rows = of.lines.slice(0, isWhole ? undefined : LINES_AT_FIRST).map((line, index) => ({ ...line, index }));
  if (rows.length === 0) return <p className="note">{say("nothingToInvoice")}</p>;
  return (
    <>
      <Table
        rows={rows}
        keyOf={({ index }) => String(index)}
        columns={[
          [say("lineWork"), (line) => work(line, role), "main wraps"],
          of.currency !== "AgentToken" && ["AgentToken", ({ amount }) => figure(amount), "wide number"],
          [of.currency, ({ total }) => figure(total), "number"],
        ]}
      />
      {rows.length < of.lines.length && (
        <button type="button" className="quiet" onClick={() => setWhole(true)}>
          {say("showAllLines", { count: of.lines.length })}
        </button>
      )}
      <p className="row spread">
        <b>{say("total")}</b> <b>{totalOf(of)}</b>
      </p>
    </>
  );
}

function Shown({ of }: Props): ReactNode {
  const { isOwner, mayDecide } = useRights();
  const { invoiceId: id, number, customerId, peerId, recipient, issuedAt, credits, credited, rate, currency } = of;
  const party = linkTo(customerId === null ? ["peers", peerId ?? ""] : ["customers", customerId]);
  const exchange = `1 AgentToken = ${figure(rate, { maximumFractionDigits: 12 })} ${currency}`;
  return (
    <>
      <Heading title={titleOf(of)} note={<Status of={of} />}>
        {mayDecide && <Acts of={of} />}
      </Heading>
      <div className="columns">
        <Card title={say("invoiceLines")}>
          <Lines of={of} />
        </Card>
        <Card title={say("details")}>
          <Facts
            of={[
              [say("issuer"), of.issuer],
              [say("recipient"), isOwner ? <a href={party}>{recipient}</a> : recipient],
              [say("month"), of.month],
              issuedAt
                ? [say("issuedOn"), dateText(issuedAt, { dateStyle: "medium" })]
                : [say("made"), <Time key="at" of={of.createdAt} />],
              [say("creditsInvoice"), credits && <a href={linkTo(["invoices", credits])}>{credits}</a>],
              [say("amount"), isConverted(of) && agentTokens(of.amount)],
              [say("exchangeRate"), isConverted(of) && exchange],
              [say("credited"), credited > 0 && agentTokens(credited)],
            ]}
          />
          <div className="row">
            {(["html", "csv", "json"] as const).map((format) => (
              <Download
                key={format}
                url={urlOf("GET /invoices/{id}", { id, format })}
                name={`${number ?? id}.${format}`}
                label={say("downloadAs", { format: format.toUpperCase() })}
              />
            ))}
          </div>
        </Card>
      </div>
    </>
  );
}

export function InvoicePage({ id }: { id: string }): ReactNode {
  return <LoadedPage of={useRead("GET /invoices/{id}", { id })}>{(invoice) => <Shown of={invoice} />}</LoadedPage>;
}
