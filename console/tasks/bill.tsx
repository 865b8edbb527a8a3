// What the owner can do with a bill that is still open.

import type { ReactNode } from "react";
import type { ApprovalView, BillView, TaskView } from "../../src/view/shapes/index.js";
import { send, useRead } from "../lib/api.js";
import { whichTask } from "../lib/location.js";
import { useRights } from "../lib/session.js";
import { agentTokens, say } from "../lib/words.js";
import type { Filled } from "../parts/filled.js";
import { Action, type Choice, Field } from "../parts/forms.js";
import { addressOf, isOpen, subjectOf } from "./actions.js";

/** The first, and three revisions. */
const LAST_NUMBER = 4;

type Props = { task: TaskView; bill: BillView };

function Dispute({ task }: Props): ReactNode {
  const dispute = (form: Filled): Promise<unknown> =>
    send("POST /bills/{id}/dispute", addressOf(task), {
      reason: form.text("reason"),
      field: form.text("field"),
      expected: form.text("expected"),
    });
  const fields: Choice[] = [
    ["", say("noField")],
    ["totalAmount", say("total")],
    ["tokenCount", say("tokens")],
    ["ratePerKToken", say("rate")],
    ["profitMargin", say("marginShare")],
    ["baseCost", say("baseCost")],
    ["profitAmount", say("margin")],
  ];
  return (
    <Action label={say("disputeBill")} verb={say("send")} about={subjectOf(task)} act={dispute}>
      <Field label={say("reason")} name="reason" required />
      <div className="pair">
        <Field label={say("disputedField")} name="field" choices={fields} />
        <Field label={say("expectedValue")} name="expected" inputMode="decimal" />
      </div>
    </Action>
  );
}

function Revise({ task, bill }: Props): ReactNode {
  const figures = [
    ["amount", say("atMost"), bill.totalAmount],
    ["tokens", say("tokens"), bill.tokenCount],
    ["rate", say("rate"), bill.ratePerKToken],
    ["margin", say("marginShare"), bill.profitMargin],
  ] as const;
  const revise = (form: Filled): Promise<unknown> =>
    send(
      "POST /bills/{id}/revise",
      addressOf(task),
      Object.fromEntries(figures.map(([name]) => [name, form.text(name)])),
    );
  return (
    <Action label={say("reviseBill")} verb={say("send")} about={subjectOf(task)} act={revise}>
      <p>{say("reviseHint")}</p>
      <div className="pair">
        {figures.map(([name, label, now]) => (
          <Field key={name} label={label} name={name} placeholder={String(now ?? "")} inputMode="decimal" />
        ))}
      </div>
    </Action>
  );
}

function Withdraw({ task }: Props): ReactNode {
  const withdraw = (form: Filled): Promise<unknown> =>
    send("POST /bills/{id}/withdraw", addressOf(task), { reason: form.text("reason") });
  return (
    <Action label={say("withdrawBill")} tone="danger" about={subjectOf(task)} act={withdraw}>
      <p>{say("withdrawBillHint")}</p>
      <Field label={say("reasonIfAny")} name="reason" />
    </Action>
  );
}

function Settle({ task, bill }: Props): ReactNode {
  const settle = (form: Filled): Promise<unknown> =>
    send("POST /bills/{id}/settle", { id: task.taskId, ...whichTask(task) }, { amount: form.text("amount") });
  const hint = say(task.role === "requester" ? "settlePays" : "settleBooks", { total: agentTokens(bill.totalAmount) });
  return (
    <Action label={say("settleBill")} about={subjectOf(task)} act={settle}>
      <Field label={say("amountIn")} hint={hint} name="amount" inputMode="decimal" />
    </Action>
  );
}

export function BillActions({ approvals, ...props }: Props & { approvals: ApprovalView[] }): ReactNode {
  const { task, bill } = props;
  const [isPending, isDisputed] = [bill.status === "pending", bill.status === "disputed"];
  const mayAct = useRights().mayDecide && !isOpen(task) && (isPending || isDisputed);
  const traits = useRead("GET /peers/{peer}", { peer: `@${task.counterpartyId}` }, mayAct).data?.traits;
  if (!mayAct) return null;
  const [isOurs, isOffered] = [task.role === "provider", approvals.some(({ kind }) => kind === "income")];
  const mayChange = isOurs && isDisputed && !isOffered;
  // The payment of a requester that knows a repeated bill comes by itself.
  const maySettle = !isOurs || isDisputed || isOffered || traits?.deduplicates === false;
  return (
    <div className="row">
      {!isOurs && isPending && <Dispute {...props} />}
      {mayChange && bill.number < LAST_NUMBER && <Revise {...props} />}
      {mayChange && <Withdraw {...props} />}
      {maySettle && <Settle {...props} />}
    </div>
  );
}
