import type { ReactNode } from "react";
import { send } from "../lib/api.js";
import { useRights } from "../lib/session.js";
import { agentTokens, say } from "../lib/words.js";
import { Facts, Notice } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Action, Field } from "../parts/forms.js";

async function check(form: Filled): Promise<ReactNode> {
  const receipt = (await form.fileText("file")) ?? form.text("receipt");
  const { ok, faults, title, taskId, requester, provider, billed, paid } = await send(
    "POST /receipts/verification",
    {},
    { receipt },
  );
  const party = ({ name, agentId, fingerprint }: typeof requester): string =>
    `${name ?? agentId}\n${fingerprint ?? say("noKey")}`;
  return (
    <>
      {ok && <Notice of={{ message: say("receiptSound"), remedy: say("receiptKeysHint") }} tone="good" />}
      {faults.map((fault) => (
        <Notice key={fault.message} of={fault} />
      ))}
      <Facts
        of={[
          [say("task"), `${title}\n${taskId}`],
          [say("requester"), party(requester)],
          [say("provider"), party(provider)],
          [say("bill"), agentTokens(billed)],
          [say("paid"), agentTokens(paid)],
        ]}
      />
    </>
  );
}

export function CheckReceipt(): ReactNode {
  return (
    useRights().isOwner && (
      <Action label={say("checkReceipt")} verb={say("check")} act={check}>
        <Field label={say("receiptText")} name="receipt" rows={6} />
        <Field label={say("orReceiptFile")} name="file" type="file" />
      </Action>
    )
  );
}
