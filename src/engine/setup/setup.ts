// The owner sets the node up.

import { fail } from "../../base/error.js";
import type { Micros } from "../../billing/types.js";
import { changeMailbox, type MailboxState } from "../../message/mailbox.js";
import type { Keys } from "../../peer/keys.js";
import type { Capability } from "../../peer/types.js";
import {
  changeSettings,
  chosenRunners,
  formerPrices,
  identity,
  mailAccount,
  ownCapabilities,
  readCapabilities,
  readRunners,
} from "../../settings/queries.js";
import type { MailAccount, MailSecrets, RunnerConfig, Settings } from "../../settings/types.js";
import { eachTask } from "../../task/queries.js";
import type { Step } from "../engine.js";
import { moveOwnFunds } from "../money/funds.js";
import { hurryOutbox } from "../outbound/outbox.js";
import { publishCard } from "../peer/card.js";

const MAX_FORMER_PRICES = 50;

export interface Founding {
  home: string;
  keys: Keys;
  settings: Partial<Settings>;
  topupMicros: Micros | null;
}

export async function found(step: Step, { home, keys, settings, topupMicros }: Founding): Promise<void> {
  if (await identity.read(step.db)) fail("node_exists", { home });
  const agentId = step.newId();
  step.vault.createKey();
  await step.vault.write(step.db, "signingKey", keys.signing.privateKey);
  await step.vault.write(step.db, "sealingKeys", JSON.stringify([keys.sealing.privateKey]));
  const publicKeys = { signingKey: keys.signing.publicKey, sealingKey: keys.sealing.publicKey };
  await identity.write(step.db, { agentId, ...publicKeys, succession: [], createdAtMs: step.nowMs });
  await changeSettings(step.db, settings);
  await publishCard(step);
  await step.audit("node_created", { agentId });
  if (topupMicros !== null) await moveOwnFunds(step, "topup", topupMicros);
}

/** A request may be on its way that was made at this price. */
async function keepPrice(step: Step, changes: Partial<Settings>): Promise<void> {
  const { ratePerKToken, profitMargin } = await step.settings();
  if (
    (changes.ratePerKToken ?? ratePerKToken) === ratePerKToken &&
    (changes.profitMargin ?? profitMargin) === profitMargin
  )
    return;
  const prices = [...((await formerPrices.read(step.db)) ?? []), { ratePerKToken, profitMargin, untilMs: step.nowMs }];
  await formerPrices.write(step.db, prices.slice(-MAX_FORMER_PRICES));
}

export async function configure(step: Step, changes: Partial<Settings>): Promise<void> {
  await keepPrice(step, changes);
  await changeSettings(step.db, changes);
  await publishCard(step);
  await step.audit("config_changed", { details: { keys: Object.keys(changes) } });
  if (changes.retentionDays) await step.putJob("prune", "bodies", step.nowMs);
  if (Object.keys(changes).some((key) => /^(url|maxMails|maxReplies)/.test(key))) await hurryOutbox(step);
}

export async function setCapabilities(step: Step, change: (now: Capability[]) => Capability[]): Promise<void> {
  const capabilities = change(await readCapabilities(step.db));
  await ownCapabilities.write(step.db, capabilities);
  await step.audit("capabilities_changed", { details: { ids: capabilities.map(({ id }) => id) } });
}

/** A `config` of null leaves a capability's tasks to the runner of all the others. */
export async function setRunner(
  step: Step,
  capability: string | null,
  config: RunnerConfig | null,
  modelKey: string | null,
): Promise<void> {
  const others = (await readRunners(step.db)).filter((runner) => runner.capability !== capability);
  await chosenRunners.write(step.db, config ? [...others, { ...config, capability }] : others);
  await step.vault.write(step.db, `modelKey:${capability ?? ""}`, modelKey);
  await step.audit("runner_changed", {
    details: { kind: config?.kind ?? null, capability, ...(config?.sandbox === false && { sandbox: false }) },
  });
  // Those that were put aside for the owner may now have a runner.
  for await (const { key, createdAtMs } of eachTask(step.db, { role: "provider", statuses: ["pending"] })) {
    if (await step.hasJob("run", key)) await step.putJob("run", key, Math.min(createdAtMs, step.nowMs));
  }
}

/** `baseline` is the end of each folder now. Without one, old mail is told by its date. */
export async function setMailbox(
  step: Step,
  account: Omit<MailAccount, "sinceMs" | "revision">,
  secrets: MailSecrets,
  baseline: MailboxState["cursors"],
): Promise<void> {
  const earlier = await mailAccount.read(step.db);
  // A new password for the same mailbox keeps its cursor, or what came while the old one failed would be skipped.
  const same = earlier?.address === account.address;
  await mailAccount.write(step.db, {
    ...account,
    sinceMs: same ? earlier.sinceMs : step.nowMs,
    revision: step.newId(),
  });
  await changeMailbox(step.db, {
    failure: null,
    pause: null,
    ...(!same && { cursors: baseline, sweptAtMs: step.nowMs }),
  });
  await step.vault.write(step.db, "mailSecrets", JSON.stringify(secrets));
  await publishCard(step);
  await step.audit("mailbox_changed", { details: { address: account.address }, channel: "mail" });
  await hurryOutbox(step);
}
