// Further ways to reach friends: a chat that the agents share, or the owner's own OpenClaw.

import type { ReactNode } from "react";
import type { ChannelView } from "../../src/view/shapes/index.js";
import { send } from "../lib/api.js";
import { say, term } from "../lib/words.js";
import { Card, Facts, Notice, Time } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Action, Field } from "../parts/forms.js";
import { More, NeedsProof, trimmed, WithStatus } from "./parts.js";

const NAMES = ["telegram", "discord", "openclaw"] as const;

function Fields({ name, now }: { name: (typeof NAMES)[number]; now?: ChannelView }): ReactNode {
  if (name === "openclaw") {
    return (
      <>
        <NeedsProof />
        <p>{say("gatewayHint")}</p>
        <Field label={say("gatewayAgent")} name="agent" defaultValue={now?.address ?? "main"} />
        <More>
          <Field label={say("gatewayUrl")} name="url" />
          <Field label={say("gatewayToken")} name="token" type="password" />
        </More>
      </>
    );
  }
  return (
    <>
      <p>{say(`channel_${name}_steps`)}</p>
      <Field label={say("relayToken")} name="token" type="password" required />
      <Field label={say("relayChat")} name="chat" defaultValue={now?.chat ?? ""} required />
      <More>
        <Field label={say("relayUrl")} name="url" defaultValue={now?.url} />
      </More>
    </>
  );
}

function Channel({ name, now }: { name: (typeof NAMES)[number]; now?: ChannelView }): ReactNode {
  const about = { key: name, title: term(name) };
  const connect = (form: Filled): Promise<unknown> => {
    const [token, chat, agent, url] = ["token", "chat", "agent", "url"].map((field) => trimmed(form, field));
    return send("PUT /channels/{name}", { name }, { token, chat, agent, url });
  };
  const tools = (
    <>
      <Action label={say(now ? "change" : "connectChannel")} verb={say("connectChannel")} about={about} act={connect}>
        <Fields name={name} now={now} />
      </Action>
      {now && (
        <Action
          label={say("remove")}
          tone="danger"
          about={about}
          act={() => send("DELETE /channels/{name}", { name })}
        />
      )}
    </>
  );
  return (
    <Card title={term(name)} tools={tools}>
      <p className="note">{say(name === "openclaw" ? "gatewayFor" : "relayFor")}</p>
      {now && (
        <Facts
          of={[
            [say("address"), now.address],
            [say("relayChat"), now.chat],
            [say("lastRead"), now.lastReadAt && <Time key="time" of={now.lastReadAt} />],
          ]}
        />
      )}
      <Notice of={now?.problem ?? null} />
    </Card>
  );
}

export function Channels(): ReactNode {
  return (
    <WithStatus>
      {({ channels }) =>
        NAMES.map((name) => <Channel key={name} name={name} now={channels.find(({ channel }) => channel === name)} />)
      }
    </WithStatus>
  );
}
