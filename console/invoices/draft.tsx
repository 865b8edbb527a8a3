// The dialogs that draft a customer's invoice and a vendor's statement.

import type { ReactNode } from "react";
import { send, useRead } from "../lib/api.js";
import { go, linkTo } from "../lib/location.js";
import { useCustomers, usePeers } from "../lib/session.js";
import { say } from "../lib/words.js";
import type { Filled } from "../parts/filled.js";
import { Action, type Choice, Field } from "../parts/forms.js";

async function draft(form: Filled, customer = form.text("customer")): Promise<void> {
  const { invoiceId } = await send(
    "POST /invoices",
    {},
    { customer, peer: form.text("peer"), month: form.text("month") },
  );
  go(linkTo(["invoices", invoiceId]));
}

function MonthField(): ReactNode {
  return <Field label={say("month")} hint={say("monthHint")} name="month" />;
}

/** Without a `customer` it asks for one, and offers `first` first. */
export function DraftInvoice({ customer, first }: { customer?: string; first?: string }): ReactNode {
  const choices = useCustomers().map((id): Choice => [id, id]);
  if (!customer && choices.length === 0) return null;
  return (
    <Action
      label={say("draftInvoice")}
      verb={say("makeDraft")}
      look={customer ? undefined : "primary"}
      about={customer ? { key: `customer ${customer}`, title: customer } : undefined}
      act={(form) => draft(form, customer)}
    >
      {!customer && <Field label={say("customer")} name="customer" choices={choices} defaultValue={first} />}
      <MonthField />
    </Action>
  );
}

export function DraftStatement({ first }: { first?: string }): ReactNode {
  // A peer that has been removed may still have earned something.
  const paid = useRead("GET /ledger", {}).data?.peers.filter(({ spent }) => spent > 0) ?? [];
  const choices = new Map([
    ...paid.map(({ counterpartyId: id, counterpartyName: name }): Choice => [`@${id}`, name || id]),
    ...usePeers().map(({ agentId, name }): Choice => [`@${agentId}`, name]),
  ]);
  return (
    choices.size > 0 && (
      <Action label={say("draftStatement")} verb={say("makeDraft")} act={(form) => draft(form)}>
        <Field label={say("vendor")} name="peer" choices={[...choices]} defaultValue={first} />
        <MonthField />
      </Action>
    )
  );
}
