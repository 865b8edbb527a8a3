import { type ReactNode, useContext } from "react";
import type { TokenView } from "../../src/view/shapes/index.js";
import { send } from "../lib/api.js";
import { TokenContext, useRights } from "../lib/session.js";
import { say } from "../lib/words.js";
import { Empty, Heading, Secret, Time } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Action, CustomerField, Field } from "../parts/forms.js";
import { PagedTable, usePage } from "../parts/table.js";

export function reachOf({ kind, customerId, vendorId, readOnly }: TokenView): string {
  if (kind === "invite") return say("vendorInvite");
  return [customerId, vendorId && say("ofVendor", { id: vendorId }), readOnly && say("readOnly")]
    .filter(Boolean)
    .join(" · ");
}

async function issue(form: Filled): Promise<ReactNode> {
  const options = { name: form.text("name"), readOnly: form.flag("readOnly"), customer: form.text("customer") };
  return <Secret text={(await send("POST /tokens", {}, options)).token} hint={say("tokenMade")} />;
}

export function TokensPage(): ReactNode {
  const [own, { mayDecide }] = [useContext(TokenContext), useRights()];
  const nameOf = ({ id, name, kind }: TokenView): string =>
    [name, kind === "session" && say(id === own?.id ? "thisBrowser" : "browser")].filter(Boolean).join(" · ") || id;
  const summary = (token: TokenView): ReactNode => (
    <>
      <b>{nameOf(token)}</b>
      <small>
        <Time of={token.createdAt} /> · {reachOf(token) || say("fullAccess")}
      </small>
    </>
  );
  const revoke = (token: TokenView): ReactNode => (
    <Action
      label={say("revoke")}
      tone="danger"
      about={{ key: token.id, title: nameOf(token), note: reachOf(token) || say("fullAccess") }}
      act={() => send("DELETE /tokens/{id}", { id: token.id })}
    >
      <p>{say("revokeHint")}</p>
    </Action>
  );
  return (
    <>
      <Heading
        title={say("access")}
        note={
          <>
            <span>{say("accessHint")}</span>
            <a href="openapi.json">openapi.json</a>
          </>
        }
      >
        {mayDecide && (
          <Action label={say("issueToken")} verb={say("issue")} look="primary" act={issue}>
            <Field label={say("name")} name="name" required />
            <CustomerField />
            <Field label={say("readOnly")} name="readOnly" type="checkbox" />
          </Action>
        )}
      </Heading>
      <div className="card">
        <PagedTable
          of={usePage("GET /tokens", {})}
          empty={<Empty title={say("noTokens")} hint={say("accessHint")} />}
          keyOf={({ id }) => id}
          columns={[
            [say("name"), summary, "main"],
            [say("expires"), ({ expiresAt }) => <Time of={expiresAt} />, "wide number"],
            mayDecide && [say("action"), revoke, "number"],
          ]}
        />
      </div>
    </>
  );
}
