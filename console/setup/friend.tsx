// The guide's step that pairs two nodes, from either side.

import type { ReactNode } from "react";
import type { StatusView } from "../../src/view/shapes/index.js";
import { send } from "../lib/api.js";
import { linkTo } from "../lib/location.js";
import { usePeers } from "../lib/session.js";
import { say } from "../lib/words.js";
import { Badge, Card, Notice, Secret, Warnings } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Field } from "../parts/forms.js";
import { Done, Entry, PageForm } from "./parts.js";
import { QrCode } from "./qr.js";

async function invite(): Promise<ReactNode> {
  const { invite } = await send("POST /invites", {}, {});
  return (
    <div className="invitation">
      <div className="stack">
        <Secret text={invite} hint={say("inviteToGive")} />
      </div>
      <QrCode text={invite} label={say("inviteAsQr")} />
    </div>
  );
}

async function add(form: Filled): Promise<ReactNode> {
  const { name, warnings } = await send("POST /peers", {}, { source: form.text("source") });
  return (
    <>
      <Done message={say("friendAdded", { name })} />
      <Warnings of={warnings} />
    </>
  );
}

export function Friend({ mail, url, channels }: StatusView): ReactNode {
  const peers = usePeers();
  return (
    <>
      <Card title={say("inviteFriend")}>
        {mail || url || channels.length > 0 ? (
          <PageForm verb={say("makeInvite")} act={invite} />
        ) : (
          <Notice of={{ message: say("inviteNeedsWay") }} tone="warn">
            <a href={linkTo(["setup", "guide", "mailbox"])}>{say("guide_mailbox")}</a>
          </Notice>
        )}
      </Card>
      <Card title={say("addFriend")}>
        <PageForm verb={say("add")} act={add}>
          <Field label={say("friendsInvite")} name="source" rows={3} required />
        </PageForm>
      </Card>
      {peers.length > 0 && (
        <Card title={say("peers")}>
          {peers.map(({ agentId, name, email, pairing }) => (
            <Entry key={agentId} title={name} note={email}>
              {pairing && (
                <Badge value={pairing === "done" ? "ok" : "pairing"}>
                  {say(pairing === "done" ? "friendPaired" : "notPairedYet")}
                </Badge>
              )}
            </Entry>
          ))}
        </Card>
      )}
    </>
  );
}
