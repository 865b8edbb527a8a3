import type { ReactNode } from "react";
import type { TaskView } from "../../src/view/shapes/index.js";
import { useRead } from "../lib/api.js";
import { useRights } from "../lib/session.js";
import { agentTokens, say } from "../lib/words.js";
import { Warnings } from "../parts/basics.js";

/** What else comes of cancelling a task. */
export function Cancelling({ task }: { task: TaskView }): ReactNode {
  const { runId, stepId, subtaskOf, bill, status, waitingFor, counterpartyId, counterpartyName: peer } = task;
  const traits = useRead("GET /peers/{peer}", { peer: `@${counterpartyId}` }, useRights().isOwner).data?.traits;
  const isAtWork = status !== "pending" && waitingFor !== "owner";
  const messages = [
    runId && say("cancelFailsStep", { run: runId, step: stepId ?? "" }),
    subtaskOf && say("cancelFailsSubtask"),
    isAtWork && traits?.cancels === false && say("cancelIsUntold", { peer }),
    bill
      ? say("cancelLeavesBill", { peer, amount: agentTokens(bill.totalAmount) })
      : isAtWork && traits?.bills && say("cancelMayBeBilled", { peer }),
  ];
  return <Warnings of={messages.flatMap((message) => (message ? { message } : []))} />;
}
