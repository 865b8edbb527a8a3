import type { ReactNode } from "react";
import type { Funds, LedgerView } from "../../src/view/shapes/index.js";
import { send, useRead } from "../lib/api.js";
import { linkTo } from "../lib/location.js";
import { useRights } from "../lib/session.js";
import { figure, say, signed } from "../lib/words.js";
import { Card, Heading, Tiles } from "../parts/basics.js";
import { Action, Field } from "../parts/forms.js";
import { Table } from "../parts/table.js";
import { Transactions } from "./transactions.js";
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

function ofCustomers({ spentForCustomers, markupEarned }: Funds): [string, string][] {
  if (spentForCustomers === 0) return [];
  return [
    [say("spentForCustomers"), figure(spentForCustomers)],
    [say("markupEarned"), figure(markupEarned)],
  ];
}

export function LedgerPage(): ReactNode {
  const ledger = useRead("GET /ledger", {}).data;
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
            ...ofCustomers(ledger),
          ]}
        />
      )}
      <Verification of="ledger" />
      <Transactions />
      {ledger && ledger.peers.length > 0 && <PeerBalances peers={ledger.peers} />}
    </>
  );
}
