// The form in which a vendor hands in a card, at first and later.

import type { ReactNode } from "react";
import type { Body } from "../lib/api.js";
import { say } from "../lib/words.js";
import type { Filled } from "../parts/filled.js";
import { Field } from "../parts/forms.js";

export async function applicationIn(form: Filled): Promise<Body<"POST /vendor">> {
  return {
    card: (await form.fileText("file")) ?? form.text("card"),
    credential: form.text("credential"),
    clientId: form.text("clientId"),
    tokenUrl: form.text("tokenUrl"),
    trialCapability: form.text("trialCapability"),
    trialInput: form.json("trialInput"),
  };
}

export function ApplicationFields({ isTried }: { isTried: boolean }): ReactNode {
  return (
    <>
      <Field label={say("cardOrUrl")} name="card" rows={6} />
      <Field label={say("orCardFile")} name="file" type="file" />
      <Field label={say("vendorKey")} hint={say("vendorKeyHint")} name="credential" type="password" />
      {isTried && <Field label={say("trialInput")} hint={say("trialInputHint")} name="trialInput" rows={2} />}
      <details>
        <summary>{say("moreOfApplication")}</summary>
        <div className="stack">
          {isTried && <Field label={say("trialCapability")} hint={say("trialCapabilityHint")} name="trialCapability" />}
          <Field label={say("oauthClient")} hint={say("vendorOauthHint")} name="clientId" />
          <Field label={say("tokenUrl")} hint={say("vendorTokenUrlHint")} name="tokenUrl" />
        </div>
      </details>
    </>
  );
}
