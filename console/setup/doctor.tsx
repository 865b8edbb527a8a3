// Trying what the node depends on.

import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useEffect } from "react";
import type { DoctorCheck } from "../../src/view/shapes/index.js";
import { send } from "../lib/api.js";
import { duration, say, term } from "../lib/words.js";
import { Badge, Notice } from "../parts/basics.js";
import { Field } from "../parts/forms.js";
import { Done, PageForm } from "./parts.js";

function detailOf({ name, detail, durationMs }: DoctorCheck): string | null {
  if (durationMs !== null) return duration(durationMs / 1000);
  if (name === "channel") return term(detail ?? "");
  // A runner's is its kind, after its capability if it has one.
  const kind = /(manual|model|command|openclaw|forward)$/;
  return name === "runner" && detail ? detail.replace(kind, (each) => say(`runner_${each as "manual"}`)) : detail;
}

function Check({ of }: { of: DoctorCheck }): ReactNode {
  return (
    <li>
      <div className="row">
        <Badge value={of.status === "warning" ? "open" : of.status}>{say(`checked_${of.status}`)}</Badge>
        <b>{say(`check_${of.name}`)}</b>
        <small>{detailOf(of)}</small>
      </div>
      <Notice of={of.problem} tone={of.status === "failed" ? "bad" : "warn"} />
    </li>
  );
}

/** It runs once, as soon as it is shown. */
export function LiveCheck({ only, tryRunner }: { only?: "mailbox" | "runners"; tryRunner?: boolean }): ReactNode {
  const { mutate, data, error } = useMutation({ mutationFn: () => send("POST /doctor", {}, { only, tryRunner }) });
  useEffect(() => mutate(), [mutate]);
  const what = only ?? "all";
  if (!data) return error ? <Notice of={error} /> : <Notice of={{ message: say(`checking_${what}`) }} tone="busy" />;
  return (
    <>
      {data.ok ? <Done message={say(`passed_${what}`)} /> : <Notice of={{ message: say("checkFailed") }} />}
      <ul className="checks">
        {data.checks.map((check) => (
          <Check key={`${check.name} ${check.detail}`} of={check} />
        ))}
      </ul>
    </>
  );
}

export function Doctor(): ReactNode {
  return (
    <div className="card">
      <PageForm verb={say("runChecks")} act={async (form) => <LiveCheck tryRunner={form.flag("trial")} />}>
        <p>{say("doctorHint")}</p>
        <Field label={say("withTrial")} hint={say("withTrialHint")} name="trial" type="checkbox" />
      </PageForm>
    </div>
  );
}
