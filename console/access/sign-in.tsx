import type { ReactNode } from "react";
import type { SessionView } from "../../src/view/shapes/index.js";
import icon from "../icon.svg";
import { cache, call, type Refusal, serverUrl } from "../lib/api.js";
import { setFilter, useLocation } from "../lib/location.js";
import { endSession, keepSecret } from "../lib/secret.js";
import { say } from "../lib/words.js";
import { Heading, Notice } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Field, Form } from "../parts/forms.js";
import { Preferences } from "../parts/preferences.js";

export async function openSession(token: string): Promise<void> {
  const headers = { Authorization: `Bearer ${encodeURIComponent(token)}` };
  keepSecret((await call<{ secret: string }>(serverUrl(["session"]), { method: "POST", headers })).secret);
}

/** Being refused is an answer. Any other failure is not. */
const refused = (refusal: Refusal): Refusal | Promise<never> =>
  refusal.code === "token_refused" ? refusal : Promise.reject(refusal);

/** A link's token leaves the address bar once the node has taken or refused it. */
async function followLink(): Promise<void> {
  const token = new URLSearchParams(location.search).get("token");
  if (token === null) return;
  const refusal = await openSession(token).catch(refused);
  history.replaceState(null, "", location.pathname + location.hash);
  if (refusal) setFilter({ link: "spent" });
}

export async function findSession(): Promise<SessionView | Refusal> {
  await followLink();
  return call<SessionView>(serverUrl(["session"])).catch(refused);
}

export function signOut(): Promise<never> {
  return call(serverUrl(["session"]), { method: "DELETE" }).then(endSession);
}

async function signIn(form: Filled): Promise<void> {
  await openSession(form.text("token")?.trim() ?? "");
  setFilter({ link: null });
  await cache.resetQueries();
}

export function SignIn({ refusal }: { refusal: Refusal }): ReactNode {
  const isSpent = useLocation().query.link === "spent";
  return (
    <main className="sign-in">
      <div className="card">
        <img src={icon} alt="" width="40" height="40" />
        <Heading title={say("signInTitle")} />
        <Notice
          of={refusal.code !== "token_refused" ? refusal : isSpent ? { message: say("linkSpent") } : null}
          tone="warn"
        />
        <p>{say("signInHint")}</p>
        <pre className="secret">errandry console</pre>
        <Form verb={say("signIn")} act={signIn}>
          <Field label={say("orToken")} name="token" type="password" required />
        </Form>
      </div>
      <Preferences />
    </main>
  );
}
