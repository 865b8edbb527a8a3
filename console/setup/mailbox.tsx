// Connecting a mailbox: what its provider wants, the login, and a mail to itself.

import { type ReactNode, useState } from "react";
import type { MailSetupView } from "../../src/view/shapes/index.js";
import { send, useRead } from "../lib/api.js";
import { say } from "../lib/words.js";
import { Card, Facts, Loaded, Notice, Time } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { type Choice, Field } from "../parts/forms.js";
import { LiveCheck } from "./doctor.js";
import { Done, More, NeedsProof, PageForm, trimmed, WithStatus } from "./parts.js";

const [BY_ADDRESS, OTHER] = ["", "other"];

const BRANDS: Record<string, string> = {
  qq: "QQ / Foxmail",
  gmail: "Gmail",
  outlook: "Outlook",
  microsoft365: "Microsoft 365",
  icloud: "iCloud",
  fastmail: "Fastmail",
  yahoo: "Yahoo",
};

function brandOf(name: string): string {
  return name === "feishu" || name === "aliyun" || name === "sina" ? say(`brand_${name}`) : (BRANDS[name] ?? name);
}

/** The words are our own, and send the reader to the provider's page. */
function withLink(text: string): ReactNode {
  const [, before, url, after] = /^(.*?)(https:\/\/[\w./-]*\w)(.*)$/s.exec(text) ?? [];
  if (!url) return text;
  return (
    <>
      {before}
      <a href={url} target="_blank" rel="noreferrer">
        {url}
      </a>
      {after}
    </>
  );
}

function Steps({ of: { credential, needsToken } }: { of: MailSetupView["providers"][number] }): ReactNode {
  return (
    <div className="notice busy">
      <div>
        <strong>{credential.message}</strong>
        <p>{needsToken ? say("tokenSteps") : withLink(credential.remedy)}</p>
      </div>
    </div>
  );
}

function MailboxFields({ account, providers, provider: present }: MailSetupView): ReactNode {
  const [picked, setPicked] = useState(present ?? (account ? OTHER : BY_ADDRESS));
  const [address, setAddress] = useState("");
  const [wantsToken, setWantsToken] = useState(false);
  const isLookedUp = picked === BY_ADDRESS && /^\S+@\S+\.\S+$/.test(address);
  const lookUp = useRead("GET /mail", { address }, isLookedUp);
  const found = isLookedUp && !lookUp.isPlaceholderData ? lookUp.data?.provider : undefined;
  const provider = providers.find(({ name }) => name === (picked || found));
  const [needsServers, usesToken] = [picked === OTHER || found === null, provider?.needsToken || wantsToken];

  async function connect(form: Filled): Promise<ReactNode> {
    const mailbox = {
      address: trimmed(form, "address"),
      provider: provider?.name,
      smtp: trimmed(form, "smtp"),
      imap: trimmed(form, "imap"),
      ca: (await form.fileText("ca")) ?? (form.flag("keepCa") ? (account?.ca ?? undefined) : undefined),
      proxy: trimmed(form, "proxy"),
    };
    const saved = await (usesToken
      ? send("PUT /machine/mail", {}, { ...mailbox, tokenCommand: form.text("tokenCommand") })
      : send("PUT /mail", {}, { ...mailbox, password: form.text("password") }));
    return (
      <>
        <Done message={say("mailboxSaved", saved)} />
        <LiveCheck only="mailbox" />
      </>
    );
  }

  return (
    <PageForm verb={say("connectMailbox")} act={connect}>
      <div className="pair">
        <Field
          label={say("mailAddress")}
          name="address"
          inputMode="email"
          defaultValue={account?.address}
          onBlur={({ target }) => setAddress(target.value.trim())}
          required
        />
        <Field
          label={say("mailProvider")}
          name="provider"
          defaultValue={picked}
          choices={[
            [BY_ADDRESS, say("providerByAddress")],
            ...providers.map(({ name }): Choice => [name, brandOf(name)]),
            [OTHER, say("providerOther")],
          ]}
          onPick={setPicked}
        />
      </div>
      <div className="stack outcome" role="status">
        {provider && <Steps of={provider} />}
        {found === null && <p className="note">{say("providerUnknown")}</p>}
      </div>
      {needsServers && (
        <div className="pair">
          <Field label={say("smtpServer")} hint={say("smtpHint")} name="smtp" defaultValue={account?.smtp} required />
          <Field label={say("imapServer")} hint={say("imapHint")} name="imap" defaultValue={account?.imap} required />
        </div>
      )}
      {usesToken && <NeedsProof />}
      {usesToken ? (
        <Field key="token" label={say("tokenCommand")} hint={say("tokenCommandHint")} name="tokenCommand" required />
      ) : (
        <Field label={say("mailPassword")} hint={say("mailPasswordHint")} name="password" type="password" required />
      )}
      <More>
        <Field label={say("privateCa")} hint={say("privateCaHint")} name="ca" type="file" />
        {account?.ca && <Field label={say("keepCa")} name="keepCa" type="checkbox" defaultChecked />}
        <Field label={say("mailProxy")} hint={say("mailProxyHint")} name="proxy" />
        <Field label={say("useOauth")} type="checkbox" onChange={({ target }) => setWantsToken(target.checked)} />
      </More>
    </PageForm>
  );
}

export function MailboxForm(): ReactNode {
  return <Loaded of={useRead("GET /mail", {})}>{(setup) => <MailboxFields {...setup} />}</Loaded>;
}

export function Mailbox(): ReactNode {
  return (
    <>
      <WithStatus>
        {({ mail }) =>
          mail && (
            <Card title={say("inUse")}>
              <Facts
                of={[
                  [say("address"), mail.address],
                  [say("lastRead"), <Time key="time" of={mail.lastSweepAt} />],
                ]}
              />
              <Notice of={mail.problem} />
              <PageForm verb={say("checkMailbox")} act={async () => <LiveCheck only="mailbox" />} />
            </Card>
          )
        }
      </WithStatus>
      <Card title={say("mailboxLogin")}>
        <p className="note">{say("guide_mailbox_hint")}</p>
        <MailboxForm />
      </Card>
    </>
  );
}
