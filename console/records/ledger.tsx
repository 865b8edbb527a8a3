import type { ReactNode } from "react";
import type { LedgerView, TransactionView } from "../../src/view/shapes/index.js";
import { send, urlOf, useRead } from "../lib/api.js";
import { linkTo, taskLink, useLocation } from "../lib/location.js";
import { useRights } from "../lib/session.js";
import { figure, say, signed, term } from "../lib/words.js";
import { Badge, Card, Empty, Heading, Tiles, Time } from "../parts/basics.js";
import { Action, Download, Field } from "../parts/forms.js";
import { DateFilter, Filter, PagedTable, PeerFilter, Table, useDates, usePage } from "../parts/table.js";
import { Verification } from "./verification.js";

function MoveFunds({ verb, look }: { verb: "topup" | "withdraw"; look?: string }): ReactNode {
  return (
    useRights().mayDecide && (
      <Action
        label={say(verb)}
        look={look}
        act={(form) =>
          send(`POST /ledger/${verb}`, {}, { amount: form.text("amount"), description: form.text("remark") })
        }
      >
        <Field label={say("amountIn")} hint={say("fundsHint")} name="amount" inputMode="decimal" required />
        <Field label={say("remark")} name="remark" />
      </Action>
    )
  );
}

function summary({
  type,
  taskId,
  description,
  counterpartyId,
  counterpartyName,
  createdAt,
}: TransactionView): ReactNode {
  const role = type === "earn" ? "provider" : "requester";
  return (
    <>
      {taskId ? (
        <a href={taskLink({ taskId, role, counterpartyId })}>{description || taskId}</a>
      ) : (
        <span>{description || term(type)}</span>
      )}
      <small>
        <Time of={createdAt} /> {counterpartyName && `· ${counterpartyName}`}
      </small>
    </>
  );
}

function PeerBalances({ peers }: { peers: LedgerView["peers"] }): ReactNode {
  return (
    <Card title={say("byPeer")}>
      <Table
        rows={peers}
        keyOf={({ counterpartyId }) => counterpartyId}
        columns={[
          [
            say("peer"),
            ({ counterpartyId: id, counterpartyName: name }) => (
              <a href={linkTo(["ledger"], { peer: `@${id}` })}>{name || id}</a>
            ),
            "main",
          ],
          [say("earned"), ({ earned }) => figure(earned), "wide number"],
          [say("spent"), ({ spent }) => figure(spent), "wide number"],
          [say("net"), ({ net }) => signed(net), "number"],
        ]}
      />
    </Card>
  );
}

export function LedgerPage(): ReactNode {
  const { filter, peer } = useLocation().query;
  const ledger = useRead("GET /ledger", {}).data;
  const scope = { filter, peer, ...useDates() };
  const tools = (
    <Download url={urlOf("GET /ledger/export", scope)} name="ledger.csv" label={say("exportAs", { format: "CSV" })} />
  );
  return (
    <>
      <Heading title={say("ledger")} note={say("inAgentToken")}>
        <MoveFunds verb="withdraw" />
        <MoveFunds verb="topup" look="primary" />
      </Heading>
      {ledger && (
        <Tiles
          of={[
            [say("available"), figure(ledger.available)],
            [say("held"), figure(ledger.held)],
            [say("earned"), figure(ledger.totalEarned)],
            [say("spent"), figure(ledger.totalSpent)],
          ]}
        />
      )}
      <Verification of="ledger" />
      <Card title={say("transactions")} tools={tools}>
        <search className="filters">
          <Filter name="filter" label={say("type")} of={["earn", "spend", "topup", "withdraw"]} />
          <PeerFilter />
          <DateFilter />
        </search>
        <PagedTable
          of={usePage("GET /ledger/transactions", scope)}
          empty={<Empty title={say("noTransactions")} hint={say("noTransactionsHint")} asksToAct />}
          keyOf={({ txId }) => txId}
          columns={[
            [say("forWhat"), summary, "main"],
            [say("type"), ({ type }) => <Badge value={type} />, "wide"],
            [say("tokens"), ({ tokenCount }) => figure(tokenCount), "wide number"],
            [
              say("amount"),
              ({ type, amount }) => signed(type === "earn" || type === "topup" ? amount : -amount),
              "number",
            ],
          ]}
        />
      </Card>
      {ledger && ledger.peers.length > 0 && <PeerBalances peers={ledger.peers} />}
    </>
  );
}
