// The two halves of pairing.

import type { ReactNode } from "react";
import { PLACES, type Place } from "../../src/catalogue/console-places.js";
import type { StatusView } from "../../src/view/shapes/index.js";
import { type Body, send, useRead } from "../lib/api.js";
import { useRights } from "../lib/session.js";
import { say } from "../lib/words.js";
import { Notice, Secret, warned } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Action, CustomerField, Field } from "../parts/forms.js";

async function add(form: Filled): Promise<ReactNode> {
  const peer: Body<"POST /peers"> = {
    source: (await form.fileText("file")) ?? form.text("source"),
    customer: form.text("customer"),
    credential: form.text("credential"),
    clientId: form.text("clientId"),
    tokenUrl: form.text("tokenUrl"),
    allowUnsigned: form.flag("unsigned") || undefined,
    replaceKey: form.flag("replaceKey") || undefined,
    message: form.text("message"),
    friendRequest: form.flag("quietly") ? false : undefined,
  };
  return warned(await send("POST /peers", {}, peer));
}

async function invite(form: Filled): Promise<ReactNode> {
  const made = await send("POST /invites", {}, { expires: form.text("expires") });
  return <Secret text={made.invite} hint={say("inviteMade")} />;
}

/** The warning for a node that no peer can reach. */
export function noWayBack({
  mail,
  url,
  channels,
}: StatusView): { message: string; remedy: string; place?: Place } | null {
  if (mail || url || channels.length > 0) return null;
  return {
    message: say("noWayBack"),
    remedy: say("noWayBackRemedy"),
    place: PLACES.find(({ commands }) => commands.includes("mail")),
  };
}

export function Pairing(): ReactNode {
  const { mayDecide } = useRights();
  const status = useRead("GET /status", {}, mayDecide).data;
  const cutOff = status && noWayBack(status);
  return (
    mayDecide &&
    status && (
      <>
        <Action label={say("invite")} verb={say("makeInvite")} act={invite} isBarred={Boolean(cutOff)}>
          {cutOff ? (
            <Notice of={{ ...cutOff, remedy: say("inviteUnanswerable") }} tone="warn" />
          ) : (
            <Field label={say("validFor")} name="expires" defaultValue="7d" hint={say("inviteHint")} />
          )}
        </Action>
        <Action label={say("addPeer")} verb={say("add")} look="primary" act={add}>
          <Field label={say("inviteOrCard")} name="source" rows={6} />
          <Field label={say("orCardFile")} name="file" type="file" />
          <Field label={say("agentKey")} hint={say("agentKeyHint")} name="credential" type="password" />
          <Field label={say("oauthClient")} hint={say("oauthClientHint")} name="clientId" />
          <Field label={say("tokenUrl")} hint={say("tokenUrlHint")} name="tokenUrl" />
          <CustomerField />
          <Field label={say("allowUnsigned")} hint={say("allowUnsignedHint")} name="unsigned" type="checkbox" />
          <details>
            <summary>{say("furtherOptions")}</summary>
            <div className="stack">
              <Field label={say("friendNote")} name="message" />
              <Field label={say("noFriendRequest")} name="quietly" type="checkbox" />
              <Field label={say("replaceKey")} hint={say("replaceKeyHint")} name="replaceKey" type="checkbox" />
            </div>
          </details>
        </Action>
      </>
    )
  );
}
