// Where a vendor's invite leads. It needs no session, and uses none that the browser has.

import { type ReactNode, useState } from "react";
import { openSession } from "../access/sign-in.js";
import icon from "../icon.svg";
import { type Answer, call, Refusal, urlOf } from "../lib/api.js";
import { lang } from "../lib/preferences.js";
import { useStore } from "../lib/store.js";
import { say } from "../lib/words.js";
import { Heading, Secret } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Button, Form } from "../parts/forms.js";
import { Preferences } from "../parts/preferences.js";
import { ApplicationFields, applicationIn } from "./application.js";

async function signUp(invite: string, form: Filled): Promise<string> {
  const headers = { Authorization: `Bearer ${encodeURIComponent(invite)}`, "Content-Type": "application/json" };
  const request = { method: "POST", headers, body: JSON.stringify(await applicationIn(form)) };
  const { token } = await call<Answer<"POST /vendor">>(urlOf("POST /vendor", {}), request).catch((refusal: Refusal) => {
    const spent = { code: refusal.code, message: say("inviteSpent"), remedy: say("inviteSpentRemedy") };
    throw refusal.code === "token_refused" ? new Refusal(spent) : refusal;
  });
  return token;
}

async function enter(token: string): Promise<void> {
  await openSession(token);
  history.replaceState(null, "", location.pathname);
  location.reload();
}

export function SignUp({ invite }: { invite: string }): ReactNode {
  const [token, setToken] = useState<string | null>(null);
  // A change of language must not wipe the form, or the token that is shown once.
  useStore(lang);
  return (
    <main className="sign-in">
      <div className="card roomy">
        <img src={icon} alt="" width="40" height="40" />
        <Heading title={say(token ? "signedUp" : "signUpTitle")} />
        {token ? (
          <div className="form" role="status">
            <Secret text={token} hint={say("vendorTokenMade")} />
            <footer>
              <Button label={say("openPortal")} look="primary" act={() => enter(token)} />
            </footer>
          </div>
        ) : (
          <>
            <p>{say("signUpHint")}</p>
            <Form verb={say("signUp")} act={async (form) => setToken(await signUp(invite, form))}>
              <ApplicationFields isTried />
            </Form>
          </>
        )}
      </div>
      <Preferences />
    </main>
  );
}
