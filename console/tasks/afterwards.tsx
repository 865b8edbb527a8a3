// What can be done with a task that has ended: rating it, and giving back what was paid.

import type { ReactNode } from "react";
import type { TaskView } from "../../src/view/shapes/index.js";
import { send, useRead } from "../lib/api.js";
import { whichTask } from "../lib/location.js";
import { useRights } from "../lib/session.js";
import { agentTokens, say } from "../lib/words.js";
import type { Filled } from "../parts/filled.js";
import { Action, type Choice, Field } from "../parts/forms.js";
import { subjectOf } from "./actions.js";

export function Rate({ task }: { task: TaskView }): ReactNode {
  const { taskId: id, role, status, rating } = task;
  if (!useRights().mayAct || role !== "requester" || !["completed", "failed", "timeout"].includes(status)) return null;
  const rate = (form: Filled): Promise<unknown> =>
    send("POST /tasks/{id}/rating", { id }, { stars: Number(form.text("stars")), comment: form.text("comment") });
  const choices = [5, 4, 3, 2, 1].map((stars): Choice => [String(stars), say("starsGiven", { stars })]);
  return (
    <Action label={say("rateTask")} verb={say("save")} about={subjectOf(task)} act={rate}>
      <Field
        label={say("rating")}
        name="stars"
        choices={[["", ""], ...choices]}
        defaultValue={rating?.stars}
        required
      />
      <Field label={say("comment")} hint={say("commentHint")} name="comment" defaultValue={rating?.comment ?? ""} />
    </Action>
  );
}

/** The provider gives it, or the requester in the name of a provider that sends no bills. */
export function Refund({ task }: { task: TaskView }): ReactNode {
  const { taskId: id, role, bill, counterpartyId } = task;
  const isOpen = useRights().mayDecide && Boolean(bill?.paidAmount) && bill?.refundedAmount === null;
  const traits = useRead("GET /peers/{peer}", { peer: `@${counterpartyId}` }, isOpen).data?.traits;
  if (!isOpen || !(role === "provider" ? traits?.refunds : traits?.bills === false)) return null;
  const refund = (form: Filled): Promise<unknown> =>
    send("POST /bills/{id}/refund", { id, ...whichTask(task) }, { amount: form.text("amount") });
  const hint = say("refundHint", { paid: agentTokens(bill?.paidAmount ?? null) });
  return (
    <Action label={say("refund")} about={subjectOf(task)} act={refund}>
      <Field label={say("amountIn")} hint={hint} name="amount" inputMode="decimal" />
    </Action>
  );
}
