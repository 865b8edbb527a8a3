// Where the owner is told of what happens.

import type { ReactNode } from "react";
import type { NoticesView } from "../../src/view/shapes/index.js";
import { Bots } from "../bots/bots.js";
import { send } from "../lib/api.js";
import { linkTo } from "../lib/location.js";
import { say } from "../lib/words.js";
import { Card, Notice, Secret, Warnings } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Action, Field } from "../parts/forms.js";
import { Done, Entry, NeedsProof, PageForm, trimmed, WithStatus } from "./parts.js";

type Way = "email" | "webhook" | "openclaw";

/** An empty target switches the way off. */
async function change(way: Way, target: string, secret?: string): Promise<ReactNode> {
  if (way === "openclaw") return send("PATCH /machine/notices", {}, { openclaw: target }).then(() => null);
  const made = (await send("PATCH /notices", {}, { [way]: target, secret })).secret;
  return made && <Secret text={made} hint={say("noticeSecretMade")} />;
}

function Target({ way, now }: { way: Way; now: string | null }): ReactNode {
  const about = { key: way, title: say(`noticesBy_${way}`) };
  const save = (form: Filled): Promise<ReactNode> =>
    change(way, trimmed(form, "target") ?? "", trimmed(form, "secret"));
  return (
    <Entry title={about.title} note={now ?? say("switchedOff")}>
      <Action label={say(now ? "change" : "switchOn")} verb={say("save")} about={about} act={save}>
        {way === "openclaw" && <NeedsProof />}
        <Field
          label={say(`noticesTo_${way}`)}
          hint={say(`noticesTo_${way}_hint`)}
          name="target"
          // Only a webhook's origin is known here.
          defaultValue={way === "webhook" ? "" : (now ?? "")}
          required
        />
        {way === "webhook" && (
          <Field label={say("noticeSecret")} hint={say("noticeSecretHint")} name="secret" type="password" />
        )}
      </Action>
      {now && <Action label={say("switchOff")} tone="danger" about={about} act={() => change(way, "")} />}
    </Entry>
  );
}

function Ways({ notices, hasMailbox }: { notices: NoticesView; hasMailbox: boolean }): ReactNode {
  const test = (): Promise<ReactNode> =>
    send("POST /notices/test", {}).then(() => <Done message={say("testNoticeSent")} />);
  return (
    <Card title={say("noticeWays")}>
      <Warnings of={notices.problems} />
      {(["email", "webhook", "openclaw"] as const).map((way) => (
        <Target key={way} way={way} now={notices[way]} />
      ))}
      {!hasMailbox && (
        <Notice of={{ message: say("noticesNeedMailbox") }} tone="plain">
          <a href={linkTo(["setup", "mailbox"])}>{say("guide_mailbox")}</a>
        </Notice>
      )}
      {(notices.email || notices.webhook || notices.openclaw) && <PageForm verb={say("sendTestNotice")} act={test} />}
    </Card>
  );
}

export function Notices(): ReactNode {
  return (
    <>
      <WithStatus>{({ notices, mail }) => <Ways notices={notices} hasMailbox={mail !== null} />}</WithStatus>
      <Bots />
    </>
  );
}
