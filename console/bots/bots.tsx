// The bots through which people decide and ask, and whom they listen to.

import { type ReactNode, useState } from "react";
import type { BotsView } from "../../src/view/shapes/index.js";
import { send, useRead } from "../lib/api.js";
import { lang } from "../lib/preferences.js";
import { useCustomers, useRights } from "../lib/session.js";
import { dateText, say } from "../lib/words.js";
import { Card, Loaded, Notice, Secret } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Action, Button, CustomerField, Field } from "../parts/forms.js";

const PLATFORMS = ["feishu", "wecom", "telegram", "discord", "lark"] as const;
type Platform = (typeof PLATFORMS)[number];

const titleOf = (platform: string): string => say(`bot_${platform as Platform}`);
const timeOf = (time: string): string => dateText(time, { dateStyle: "medium", timeStyle: "short" });

function BotFields(): ReactNode {
  const [platform, setPlatform] = useState<Platform>(PLATFORMS[0]);
  return (
    <>
      <Field
        label={say("platform")}
        hint={say(`botSteps_${platform === "lark" ? "feishu" : platform}`)}
        name="platform"
        choices={PLATFORMS.map((each) => [each, titleOf(each)])}
        onPick={(value) => setPlatform(value as Platform)}
      />
      {platform !== "telegram" && platform !== "discord" && <Field label={say("botIdField")} name="id" required />}
      <Field label={say("botSecretField")} name="secret" type="password" required />
      <Field label={say("botUrlField")} hint={say("botUrlHint")} name="url" />
    </>
  );
}

function addBot(form: Filled): Promise<unknown> {
  const login = { id: form.text("id"), secret: form.text("secret"), url: form.text("url") };
  return send("PUT /bots/{platform}", { platform: form.text("platform") }, login);
}

async function pair(form: Filled): Promise<ReactNode> {
  const person = { name: form.text("name"), customer: form.text("customer"), speaks: form.text("speaks") };
  const { code, customerId: customer, expiresAt } = await send("POST /chat-users", {}, person);
  const time = timeOf(expiresAt);
  return <Secret text={code} hint={customer ? say("passCodeOn", { customer, time }) : say("sendOwnCode", { time })} />;
}

function Listed({ of: { bots, users } }: { of: BotsView }): ReactNode {
  const [{ mayDecide }, hasCustomers] = [useRights(), useCustomers().length > 0];
  if (bots.length === 0) return null;
  return (
    <>
      {bots.map(({ platform, name, problem }) => (
        <div key={platform} className="stack">
          <div className="row spread">
            <b>{`${titleOf(platform)} · ${name}`}</b>
            {mayDecide && (
              <Action
                label={say("remove")}
                tone="danger"
                about={{ key: platform, title: name, note: titleOf(platform) }}
                act={() => send("DELETE /bots/{platform}", { platform })}
              >
                <p>{say("removeBotHint")}</p>
              </Action>
            )}
          </div>
          <Notice of={problem} />
        </div>
      ))}
      {users.length === 0 && <p className="note">{say("nobodyPaired")}</p>}
      {users.map(({ id, name, customerId, platform, userId, codeExpiresAt }) => (
        <div key={id} className="row spread">
          <div>
            <div>{[name, customerId ?? say("theOwner")].filter(Boolean).join(" · ")}</div>
            <small>
              {platform ? `${titleOf(platform)} ${userId}` : say("codeWaits", { time: timeOf(codeExpiresAt ?? "") })}
            </small>
          </div>
          {mayDecide && <Button label={say("unpair")} act={() => send("DELETE /chat-users/{id}", { id })} />}
        </div>
      ))}
      {mayDecide && (
        <div>
          <Action label={say("pairAccount")} verb={say("makeCode")} look="primary" act={pair}>
            <Field label={say("name")} name="name" />
            <CustomerField />
            {hasCustomers && <small>{say("pairCustomerHint")}</small>}
            <Field
              label={say("botLanguage")}
              name="speaks"
              defaultValue={lang.value}
              choices={[
                ["en", "English"],
                ["zh", "中文"],
              ]}
            />
          </Action>
        </div>
      )}
    </>
  );
}

export function Bots(): ReactNode {
  const add = useRights().mayDecide && (
    <Action label={say("addBot")} verb={say("add")} act={addBot}>
      <BotFields />
    </Action>
  );
  return (
    <Card title={say("chatBots")} tools={add}>
      <p className="note">{say("chatBotsHint")}</p>
      <Loaded of={useRead("GET /bots", {})}>{(all) => <Listed of={all} />}</Loaded>
    </Card>
  );
}
