// What the owner has set up.

import assert from "node:assert";
import type { Capability } from "../peer/types.js";
import { fact } from "../store/facts.js";
import type { Db } from "../store/schema.js";
import { DEFAULTS, type Settings } from "./table.js";
import type { ChosenRunner, FormerPrice, Identity, MailAccount, NoticeTargets, RelayAccount } from "./types.js";

export const identity = fact<Identity>("identity");
/** When this copy of the node gave way to one in PostgreSQL. */
export const movedAt = fact<number>("movedAt");
export const mailAccount = fact<MailAccount>("mailAccount");
export const relayAccounts = fact<RelayAccount[]>("relayAccounts");
/** The hash of all that the card says of this node, how many features it lists, and when either last changed. */
export const cardEdition = fact<{ digest: string; features?: number; updatedAtMs: number }>("cardEdition");
/** Oldest first. */
export const formerPrices = fact<FormerPrice[]>("formerPrices");
export const noticeTargets = fact<NoticeTargets>("noticeTargets");
export const chosenRunners = fact<ChosenRunner[]>("runners");
export const ownCapabilities = fact<Capability[]>("capabilities");

/** Only what differs from the defaults is stored. */
const chosen = fact<Partial<Settings>>("settings");

export async function readIdentity(db: Db): Promise<Identity> {
  const found = await identity.read(db);
  assert(found, "a node is opened only once it has an identity");
  return found;
}

const completed = new WeakMap<object, Settings>();

export async function readSettings(db: Db): Promise<Settings> {
  const stored = (await chosen.read(db)) ?? DEFAULTS;
  const settings = completed.get(stored) ?? Object.freeze({ ...DEFAULTS, ...stored });
  completed.set(stored, settings);
  return settings;
}

export async function changeSettings(tx: Db, changes: Partial<Settings>): Promise<void> {
  await chosen.write(tx, { ...(await chosen.read(tx)), ...changes });
}

export async function readRelays(db: Db): Promise<RelayAccount[]> {
  return (await relayAccounts.read(db)) ?? [];
}

export async function readCapabilities(db: Db): Promise<Capability[]> {
  return (await ownCapabilities.read(db)) ?? [];
}

/** The one for all other tasks comes first. */
export async function readRunners(db: Db): Promise<[ChosenRunner, ...ChosenRunner[]]> {
  const all = (await chosenRunners.read(db)) ?? [];
  const general = all.find(({ capability }) => capability === null) ?? { kind: "manual", capability: null };
  return [general, ...all.filter(({ capability }) => capability !== null)];
}

export async function runnerFor(db: Db, capability: string | null): Promise<ChosenRunner> {
  const runners = await readRunners(db);
  return runners.find((runner) => runner.capability === capability) ?? runners[0];
}

/** Where the latest `serve` listens. */
export const servedAt = fact<string>("servedAt");
