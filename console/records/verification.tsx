import type { ReactNode } from "react";
import { send, useRead } from "../lib/api.js";
import { dateText, figure, say } from "../lib/words.js";
import { Notice } from "../parts/basics.js";
import { Button } from "../parts/forms.js";

export function Verification({ of }: { of: "ledger" | "audit" }): ReactNode {
  const { data: check } = useRead(`GET /${of}/verification`, {});
  if (check === undefined) return null;
  const blanks = check && {
    count: figure(check.entries),
    time: dateText(check.checkedAt, { dateStyle: "medium", timeStyle: "short" }),
  };
  const state = !blanks
    ? { message: say("neverVerified"), remedy: say(of === "ledger" ? "ledgerCheckHint" : "auditCheckHint") }
    : {
        message: say(!check.ok ? "verificationFailed" : of === "ledger" ? "ledgerVerified" : "verified", blanks),
        remedy:
          check.ok && of === "ledger"
            ? say("ledgerCount", blanks)
            : check.faults.map(({ message, remedy }) => `${message} ${remedy}`).join("\n"),
      };
  return (
    <div role="status">
      <Notice of={state} tone={!check ? "plain" : check.ok ? "good" : "bad"}>
        <Button label={say("verifyNow")} act={() => send(`POST /${of}/verification`, {})} />
      </Notice>
    </div>
  );
}
