// The two halves of pairing.

import type { ReactNode } from "react";
import { send, useRead } from "../lib/api.js";
import { useRights } from "../lib/session.js";
import type { AddedPeer, Status } from "../lib/types.js";
import { say } from "../lib/words.js";
import { Notice, Secret } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Action, Field } from "../parts/forms.js";
import { warned } from "../tasks/actions.js";
import { CustomerField } from "../tasks/delegate.js";

async function add(form: Filled): Promise<ReactNode> {
  const source = (await form.fileText("file")) ?? form.text("source");
  const options = {
    customer: form.text("customer"),
    credential: form.text("credential"),
    clientId: form.text("clientId"),
    tokenUrl: form.text("tokenUrl"),
    allowUnsigned: form.flag("unsigned") || undefined,
  };
  return warned(await send<AddedPeer>("POST", ["peers"], { source, ...options }));
}

async function invite(form: Filled): Promise<ReactNode> {
  const made = await send<{ invite: string }>("POST", ["invites"], { expires: form.text("expires") });
  return <Secret text={made.invite} hint={say("inviteMade")} />;
}

export function Pairing(): ReactNode {
  const { mayDecide } = useRights();
  const status = useRead<Status>(["status"], {}, mayDecide).data;
  const noWayBack =
    status && !status.mail && !status.url && status.channels.length === 0
      ? { message: say("noWayBack"), remedy: say("noWayBackRemedy") }
      : null;
  return (
    mayDecide && (
      <>
        <Action label={say("invite")} verb={say("makeInvite")} act={invite}>
          <Notice of={noWayBack} tone="warn" />
          <Field label={say("validFor")} name="expires" defaultValue="7d" hint={say("inviteHint")} />
        </Action>
        <Action label={say("addPeer")} verb={say("add")} look="primary" act={add}>
          <Field label={say("inviteOrCard")} name="source" rows={6} />
          <Field label={say("orCardFile")} name="file" type="file" />
          <Field label={say("agentKey")} hint={say("agentKeyHint")} name="credential" type="password" />
          <Field label={say("oauthClient")} hint={say("oauthClientHint")} name="clientId" />
          <Field label={say("tokenUrl")} hint={say("tokenUrlHint")} name="tokenUrl" />
          <CustomerField />
          <Field label={say("allowUnsigned")} hint={say("allowUnsignedHint")} name="unsigned" type="checkbox" />
        </Action>
      </>
    )
  );
}
