// A customer's account, as the owner sees it and as the customer does.

import { type ReactNode, useContext } from "react";
import type { CustomerView } from "../../src/view/shapes/index.js";
import { DraftInvoice } from "../invoices/draft.js";
import { LatestInvoices } from "../invoices/list.js";
import { type Body, send, urlOf, useRead } from "../lib/api.js";
import { linkTo } from "../lib/location.js";
import { MOST, TokenContext, usePeers, useRights } from "../lib/session.js";
import { agentTokens, figure, percent, say } from "../lib/words.js";
import { Card, Facts, Heading, Loaded, LoadedPage, Notice, Tiles } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Action, Button, type Choice, Download, Field, type Subject } from "../parts/forms.js";
import { Transactions } from "../records/transactions.js";

type Props = { of: CustomerView };

const subjectOf = ({ customerId }: CustomerView): Subject => ({ key: `customer ${customerId}`, title: customerId });

function MoveFunds({ of, verb }: Props & { verb: "topup" | "withdraw" }): ReactNode {
  const isTopup = verb === "topup";
  const move = (form: Filled): Promise<unknown> =>
    send(
      `POST /customers/{customer}/${verb}`,
      { customer: of.customerId },
      { amount: form.text("amount"), description: form.text("remark") },
    );
  return (
    <Action
      label={say(isTopup ? "topup" : "payOut")}
      look={isTopup ? "primary" : undefined}
      about={subjectOf(of)}
      act={move}
    >
      <Field
        label={say("amountIn")}
        hint={say(isTopup ? "depositHint" : "payoutHint")}
        name="amount"
        inputMode="decimal"
        required
      />
      <Field label={say("remark")} name="remark" />
    </Action>
  );
}

function Terms({ of }: Props): ReactNode {
  const { customerId: customer, markup, creditLimit, monthlyCap } = of;
  // 0.07 times 100 is not quite 7.
  const shown = { markup: Number((markup * 100).toPrecision(12)), creditLimit, monthlyCap: monthlyCap ?? "" };
  // Only what was changed is sent, so that nothing is undone that somebody else has set meanwhile.
  const save = async (form: Filled): Promise<unknown> => {
    const typed = (name: keyof typeof shown): string => form.text(name)?.trim() ?? "";
    const isChanged = (name: keyof typeof shown): boolean => typed(name) !== String(shown[name]);
    const changes: Body<"PATCH /customers/{customer}"> = {
      ...(isChanged("markup") && { markup: `${typed("markup").replace(/\s*[%％]$/, "") || 0}%` }),
      ...(isChanged("creditLimit") && { creditLimit: typed("creditLimit") || 0 }),
      ...(isChanged("monthlyCap") && { monthlyCap: typed("monthlyCap") || "none" }),
    };
    return Object.keys(changes).length > 0 && send("PATCH /customers/{customer}", { customer }, changes);
  };
  const change = useRights().mayDecide && (
    <Action label={say("change")} verb={say("save")} about={subjectOf(of)} act={save}>
      {(["markup", "creditLimit", "monthlyCap"] as const).map((name) => (
        <Field
          key={name}
          label={say(name === "markup" ? "markupIn" : name)}
          hint={say(`${name}Hint`)}
          name={name}
          defaultValue={shown[name]}
          inputMode="decimal"
        />
      ))}
    </Action>
  );
  return (
    <Card title={say("customerTerms")} tools={change}>
      <Facts
        of={[
          [say("markup"), percent(markup, 4)],
          [say("creditLimit"), agentTokens(creditLimit)],
          [say("monthlyCap"), monthlyCap === null ? say("noCap") : agentTokens(monthlyCap)],
        ]}
      />
    </Card>
  );
}

function BoundPeers({ of }: Props): ReactNode {
  const [peers, { mayDecide }] = [usePeers(), useRights()];
  const others = peers.filter(({ agentId }) => !of.peers.includes(agentId));
  const bind = (method: "PUT" | "DELETE", id: string = ""): Promise<unknown> =>
    send(`${method} /customers/{customer}/peers/{peer}`, { customer: of.customerId, peer: `@${id}` });
  const add = mayDecide && others.length > 0 && (
    <Action label={say("bind")} about={subjectOf(of)} act={(form) => bind("PUT", form.text("peer"))}>
      <Field
        label={say("peer")}
        hint={say("bindHint")}
        name="peer"
        choices={others.map(({ agentId, name }): Choice => [agentId, name])}
      />
    </Action>
  );
  return (
    <Card title={say("boundPeers")} tools={add}>
      {of.peers.length === 0 && <p className="note">{say("noBoundPeers")}</p>}
      {of.peers.map((id) => (
        <div key={id} className="row spread">
          <a href={linkTo(["peers", id])}>{peers.find(({ agentId }) => agentId === id)?.name ?? id}</a>
          {mayDecide && <Button label={say("unbind")} act={() => bind("DELETE", id)} />}
        </div>
      ))}
    </Card>
  );
}

/** A customer may not read the peers, but it is told who takes its tasks. */
function Providers(): ReactNode {
  return (
    <Card title={say("boundPeers")}>
      <Loaded of={useRead("GET /providers", MOST)}>
        {({ items }) =>
          items.length > 0 ? (
            items.map(({ agentId, name }) => <div key={agentId}>{name}</div>)
          ) : (
            <p className="note">{say("askOperator")}</p>
          )
        }
      </Loaded>
    </Card>
  );
}

function Leaving({ of }: Props): ReactNode {
  const { customerId: customer, removedAt } = of;
  const remove = (): Promise<unknown> => send("DELETE /customers/{customer}", { customer });
  return (
    <Card title={say("allItsData")}>
      <p className="note">{say("exportCustomerHint")}</p>
      <div className="row">
        <Download
          url={urlOf("GET /customers/{customer}/export", { customer })}
          name={`${customer}.jsonl`}
          label={say("exportAs", { format: "JSON Lines" })}
        />
        {useRights().mayDecide && !removedAt && (
          <Action label={say("removeCustomer")} tone="danger" about={subjectOf(of)} act={remove}>
            <p>{say("removeCustomerHint")}</p>
          </Action>
        )}
      </div>
    </Card>
  );
}

function Shown({ of }: Props): ReactNode {
  const { isOwner, mayDecide } = useRights();
  const { customerId: customer, balance, held, available, spent, spentThisMonth, creditLimit } = of;
  const note = (
    <>
      <span>{say("inAgentToken")}</span>
      {isOwner && <a href={linkTo(["tasks"], { customer })}>{say("tasks")}</a>}
      {isOwner && <a href={linkTo(["data"], { customer })}>{say("data")}</a>}
    </>
  );
  return (
    <>
      <Heading title={customer} note={note}>
        {mayDecide && (
          <>
            <DraftInvoice customer={customer} />
            <MoveFunds of={of} verb="withdraw" />
            <MoveFunds of={of} verb="topup" />
          </>
        )}
      </Heading>
      <Notice of={of.removedAt ? { message: say("customerIsRemoved") } : null} tone="plain" />
      <Tiles
        of={[
          [say("balance"), figure(balance)],
          [say("held"), figure(held)],
          [say("available"), figure(available), creditLimit > 0 ? say("withCredit") : undefined],
          [say("customerSpent"), figure(spent), say("ofThisMonth", { amount: figure(spentThisMonth) })],
        ]}
      />
      <div className="columns">
        <div className="stack">
          {isOwner && <Transactions of={customer} />}
          <LatestInvoices customer={isOwner ? customer : undefined} />
        </div>
        <div className="stack">
          <Terms of={of} />
          {isOwner ? !of.removedAt && <BoundPeers of={of} /> : <Providers />}
          <Leaving of={of} />
        </div>
      </div>
    </>
  );
}

export function CustomerPage({ id }: { id: string }): ReactNode {
  return (
    <LoadedPage of={useRead("GET /customers/{customer}", { customer: id })}>
      {(customer) => <Shown of={customer} />}
    </LoadedPage>
  );
}

export function AccountPage(): ReactNode {
  return <CustomerPage id={useContext(TokenContext)?.customerId ?? ""} />;
}
