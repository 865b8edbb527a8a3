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
import { planners, templates } from "../../workflow/queries.js";
import type { Planner, Template } from "../../workflow/types.js";
import { moveOwnFunds } from "../money/funds.js";
import { hurryOutbox } from "../outbound/outbox.js";
import { publishCard } from "../peer/card.js";
import type { UnitOfWork } from "../unit.js";

const MAX_FORMER_PRICES = 50;

export interface Founding {
  home: string;
  keys: Keys;
  settings: Partial<Settings>;
  topupMicros: Micros | null;
}

export async function initialiseNode(unit: UnitOfWork, { home, keys, settings, topupMicros }: Founding): Promise<void> {
  if (await identity.read(unit.db)) fail("node_exists", { home });
  const agentId = unit.newId();
  unit.vault.createKey();
  await unit.vault.write(unit.db, "signingKey", keys.signing.privateKey);
  await unit.vault.write(unit.db, "sealingKeys", JSON.stringify([keys.sealing.privateKey]));
  const publicKeys = { signingKey: keys.signing.publicKey, sealingKey: keys.sealing.publicKey };
  await identity.write(unit.db, { agentId, ...publicKeys, succession: [], createdAtMs: unit.nowMs });
  await changeSettings(unit.db, settings);
  await publishCard(unit);
  await unit.audit("node_created", { agentId });
  if (topupMicros !== null) await moveOwnFunds(unit, "topup", topupMicros);
}

/** A request may be on its way that was made at this price. */
async function keepPrice(unit: UnitOfWork, changes: Partial<Settings>): Promise<void> {
  const { ratePerKToken, profitMargin } = await unit.settings();
  const { ratePerKToken: rate = ratePerKToken, profitMargin: margin = profitMargin } = changes;
  if (rate === ratePerKToken && margin === profitMargin) return;
  const prices = [...((await formerPrices.read(unit.db)) ?? []), { ratePerKToken, profitMargin, untilMs: unit.nowMs }];
  await formerPrices.write(unit.db, prices.slice(-MAX_FORMER_PRICES));
}

export async function configure(unit: UnitOfWork, changes: Partial<Settings>): Promise<void> {
  await keepPrice(unit, changes);
  await changeSettings(unit.db, changes);
  await publishCard(unit);
  await unit.audit("config_changed", { details: { keys: Object.keys(changes) } });
  if (changes.retentionDays) await unit.putJob("prune", "bodies", unit.nowMs);
  if (Object.keys(changes).some((key) => /^(url|maxMails|maxReplies)/.test(key))) await hurryOutbox(unit);
}

export async function setCapabilities(unit: UnitOfWork, change: (now: Capability[]) => Capability[]): Promise<void> {
  const capabilities = change(await readCapabilities(unit.db));
  await ownCapabilities.write(unit.db, capabilities);
  await unit.audit("capabilities_changed", { details: { ids: capabilities.map(({ id }) => id) } });
}

/** A `config` of null leaves a capability's tasks to the runner of all the others. */
export async function setRunner(
  unit: UnitOfWork,
  capability: string | null,
  config: RunnerConfig | null,
  modelKey: string | null,
): Promise<void> {
  const others = (await readRunners(unit.db)).filter((runner) => runner.capability !== capability);
  await chosenRunners.write(unit.db, config ? [...others, { ...config, capability }] : others);
  await unit.vault.write(unit.db, `modelKey:${capability ?? ""}`, modelKey);
  await unit.audit("runner_changed", {
    details: {
      kind: config?.kind ?? null,
      capability,
      ...(config?.sandbox === false && { sandbox: false }),
      ...(config?.kind === "forward" && { to: config.peerId }),
    },
  });
  await publishCard(unit);
  // Those that were put aside for the owner may now have a runner.
  for await (const { key, createdAtMs } of eachTask(unit.db, { role: "provider", statuses: ["pending"] })) {
    if (await unit.hasJob("run", key)) await unit.putJob("run", key, Math.min(createdAtMs, unit.nowMs));
  }
}

/** `baseline` is the end of each folder now. Without one, old mail is told by its date. */
export async function setMailbox(
  unit: UnitOfWork,
  account: Omit<MailAccount, "sinceMs" | "revision">,
  secrets: MailSecrets,
  baseline: MailboxState["cursors"],
): Promise<void> {
  const earlier = await mailAccount.read(unit.db);
  // A new password for the same mailbox keeps its cursor, or what came while the old one failed would be skipped.
  const same = earlier?.address === account.address;
  const sinceMs = same ? earlier.sinceMs : unit.nowMs;
  await mailAccount.write(unit.db, { ...account, sinceMs, revision: unit.newId() });
  const start = same ? {} : { cursors: baseline, sweptAtMs: unit.nowMs };
  await changeMailbox(unit.db, { failure: null, pause: null, ...start });
  await unit.vault.write(unit.db, "mailSecrets", JSON.stringify(secrets));
  await publishCard(unit);
  await unit.audit("mailbox_changed", { details: { address: account.address }, channel: "mail" });
  await hurryOutbox(unit);
}

/** An entry with the same name keeps its place in the order. */
function replaced<T>(all: T[], field: keyof T, name: string, next: T | null): T[] {
  if (!all.some((each) => each[field] === name)) return next ? [...all, next] : all;
  return all.flatMap((each) => (each[field] === name ? (next ?? []) : each));
}

/** Null removes it. */
export async function setTemplate(unit: UnitOfWork, name: string, template: Template | null): Promise<void> {
  const all = (await templates.read(unit.db)) ?? [];
  await templates.write(unit.db, replaced(all, "name", name, template));
  await unit.audit(template ? "template_saved" : "template_removed", { details: { name } });
}

export async function setPlanner(
  unit: UnitOfWork,
  id: string,
  planner: Planner | null,
  key: string | null,
): Promise<void> {
  const all = (await planners.read(unit.db)) ?? [];
  await planners.write(unit.db, replaced(all, "id", id, planner));
  await unit.vault.write(unit.db, `plannerKey:${id}`, key);
  await unit.audit(planner ? "planner_saved" : "planner_removed", { details: { id } });
}
