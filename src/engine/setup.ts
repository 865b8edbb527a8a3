// The owner sets the node up.

import { fail } from "../base/error.js";
import type { Micros } from "../billing/types.js";
import { changeMailbox } from "../message/mailbox.js";
import type { MailCursor } from "../message/types.js";
import type { Capability } from "../peer/types.js";
import {
  changeSettings,
  identity,
  mailAccount,
  ownCapabilities,
  readCapabilities,
  runnerConfig,
} from "../settings/queries.js";
import type { MailAccount, RunnerConfig, Settings } from "../settings/types.js";
import type { Step } from "./engine.js";
import { moveOwnFunds } from "./funds.js";
import { hurryOutbox } from "./outbox.js";

export interface Founding {
  home: string;
  keys: { publicKey: string; privateKey: string };
  settings: Partial<Settings>;
  topupMicros: Micros | null;
}

export async function found(step: Step, { home, keys, settings, topupMicros }: Founding): Promise<void> {
  if (await identity.read(step.db)) fail("node_exists", { home });
  const agentId = step.newId();
  step.vault.createKey();
  await step.vault.write(step.db, "signingKey", keys.privateKey);
  await identity.write(step.db, { agentId, signingKey: keys.publicKey });
  await changeSettings(step.db, settings);
  await step.audit("node_created", { agentId });
  if (topupMicros !== null) await moveOwnFunds(step, "topup", topupMicros);
}

export async function configure(step: Step, changes: Partial<Settings>): Promise<void> {
  await changeSettings(step.db, changes);
  await step.audit("config_changed", { details: { keys: Object.keys(changes) } });
  if (changes.retentionDays) await step.putJob("prune", "bodies", step.nowMs);
  if (changes.url) await hurryOutbox(step);
}

export async function setCapabilities(step: Step, change: (now: Capability[]) => Capability[]): Promise<void> {
  const capabilities = change(await readCapabilities(step.db));
  await ownCapabilities.write(step.db, capabilities);
  await step.audit("capabilities_changed", { details: { ids: capabilities.map(({ id }) => id) } });
}

export async function setRunner(step: Step, config: RunnerConfig, modelKey: string | null): Promise<void> {
  await runnerConfig.write(step.db, config);
  await step.vault.write(step.db, "modelKey", modelKey);
  await step.audit("runner_changed", { details: { kind: config.kind } });
}

/** `baseline` is the end of the inbox now. */
export async function setMailbox(
  step: Step,
  account: Pick<MailAccount, "address" | "smtp" | "imap">,
  password: string,
  baseline: MailCursor,
): Promise<void> {
  const earlier = await mailAccount.read(step.db);
  // A new password for the same mailbox keeps its cursor, or what came while the old one failed would be skipped.
  const same = earlier?.address === account.address;
  await mailAccount.write(step.db, {
    ...account,
    sinceMs: same ? earlier.sinceMs : step.nowMs,
    revision: step.newId(),
  });
  await changeMailbox(step.db, same ? { failure: null } : { failure: null, cursor: baseline, sweptAtMs: step.nowMs });
  await step.vault.write(step.db, "mailPassword", password);
  await step.audit("mailbox_changed", { details: { address: account.address }, channel: "mail" });
  await hurryOutbox(step);
}
