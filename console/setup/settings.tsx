// Every setting, in groups that are each saved by themselves.

import type { UseQueryResult } from "@tanstack/react-query";
import { type ReactNode, useRef } from "react";
import type { ConfigKey, ConfigView } from "../../src/api/setup/config.js";
import type { Json } from "../../src/base/json/json.js";
import { cache, type Refusal, send, useRead } from "../lib/api.js";
import { say } from "../lib/words.js";
import { Card, Loaded } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Field } from "../parts/forms.js";
import { Done, PageForm, trimmed } from "./parts.js";

/** The skills have a list of their own, and the other stands for three that are here. */
type Key = Exclude<ConfigKey, "skills" | "requireOwnerConfirmation">;

const GROUPS = ["card", "asking", "allowances", "address", "work", "mail", "books", "sizes"] as const;
type Group = (typeof GROUPS)[number];

const GROUP_OF: Record<Key, Group> = {
  name: "card",
  ownerName: "card",
  description: "card",
  ratePerKToken: "card",
  profitMargin: "card",
  responseTimeoutSeconds: "card",
  confirmBeforeSending: "asking",
  confirmBeforeTaking: "asking",
  confirmBeforePaying: "asking",
  reviewCapabilities: "asking",
  maxTokensWithoutBudget: "allowances",
  maxTokensPerPeerPerDay: "allowances",
  maxTokensPerDay: "allowances",
  maxPeerBalance: "allowances",
  maxWaitingStrangers: "allowances",
  url: "address",
  consoleHosts: "address",
  trustedProxies: "address",
  maxRequestsPerMinute: "address",
  maxConcurrentTasks: "work",
  maxRunSeconds: "work",
  maxSubtaskDepth: "work",
  maxRunMemoryBytes: "work",
  maxRunDiskBytes: "work",
  maxRunProcesses: "work",
  acknowledgeSeconds: "work",
  drainSeconds: "work",
  passDataKey: "work",
  mailPollSeconds: "mail",
  mailTimeoutSeconds: "mail",
  maxMailsPerMinute: "mail",
  maxMailsPerDay: "mail",
  maxRepliesPerPeerPerHour: "mail",
  mailAuthServer: "mail",
  invoiceCurrency: "books",
  invoiceRate: "books",
  retentionDays: "books",
  maxFileBytes: "sizes",
  maxDataBytes: "sizes",
  maxMessageBytes: "sizes",
  maxJsonDepth: "sizes",
  maxWorkflowSteps: "sizes",
};

export const useConfig = (): UseQueryResult<ConfigView, Refusal> =>
  useRead("GET /config", {}) as UseQueryResult<ConfigView, Refusal>;

export async function saveSetting(key: ConfigKey, value: Json): Promise<void> {
  await send("PUT /config/{key}", { key }, { value });
  // The frame has the name from there.
  if (key === "name") await cache.invalidateQueries({ queryKey: ["session"] });
}

/** As its field holds it. */
function shown(value: ConfigView[Key]): string | boolean {
  return typeof value === "boolean" ? value : [value ?? ""].flat().join(", ");
}

/** Only what was edited is sent, so that it undoes nothing that was changed elsewhere meanwhile. */
export function SettingsForm({ group, config }: { group: Group; config: ConfigView }): ReactNode {
  const keys = (Object.keys(GROUP_OF) as Key[]).filter((key) => GROUP_OF[key] === group);
  const known = useRef(new Map(keys.map((key) => [key, shown(config[key])]))).current;
  const save = async (form: Filled): Promise<ReactNode> => {
    for (const [key, before] of known) {
      const value = typeof before === "boolean" ? form.flag(key) : (trimmed(form, key) ?? "");
      if (value !== before) await saveSetting(key, value);
      known.set(key, value);
    }
    return <Done message={say("settingsSaved")} />;
  };
  return (
    <PageForm verb={say("save")} act={save}>
      <div className="pair">
        {[...known].map(([key, value]) => (
          // A refusal, and the docs, call it by its key.
          <Field
            key={key}
            label={say(`setting_${key}`)}
            hint={key}
            name={key}
            inputMode={typeof config[key] === "number" ? "decimal" : undefined}
            {...(typeof value === "boolean" ? { type: "checkbox", defaultChecked: value } : { defaultValue: value })}
          />
        ))}
      </div>
    </PageForm>
  );
}

export function Settings(): ReactNode {
  return (
    <Loaded of={useConfig()}>
      {(config) =>
        GROUPS.map((group) => (
          <Card key={group} title={say(`settings_${group}`)}>
            <SettingsForm group={group} config={config} />
          </Card>
        ))
      }
    </Loaded>
  );
}
