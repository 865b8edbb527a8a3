// Which changes let more in, let more be spent, or tell the owner less.

import type { Peer } from "../peer/types.js";
import type { Settings } from "./types.js";

type Rules<T> = { [Key in keyof T]-?: (before: T[Key], after: T[Key]) => boolean };

const never = (): boolean => false;
const changed = (before: unknown, after: unknown): boolean => before !== after;
const raised = (before: number | boolean, after: number | boolean): boolean => after > before;
const lowered = (before: number | boolean, after: number | boolean): boolean => after < before;
const widened = (before: string[], after: string[]): boolean => after.some((each) => !before.includes(each));
const asJson = (value: unknown): string => JSON.stringify(value);
/** 0 leaves it to a preset, which may be looser or tighter. */
const paceRaised = (before: number, after: number): boolean =>
  before !== after && (before * after === 0 || after > before);

const SETTINGS: Rules<Settings> = {
  name: never,
  ownerName: never,
  description: never,
  skills: (before, after) => widened(before.map(asJson), after.map(asJson)),
  acknowledgeSeconds: never,
  responseTimeoutSeconds: never,
  drainSeconds: never,
  mailPollSeconds: never,
  mailTimeoutSeconds: never,
  // A lower price makes every budget, and every peer's balance, buy more tokens.
  ratePerKToken: lowered,
  profitMargin: lowered,
  confirmBeforeSending: lowered,
  confirmBeforeTaking: lowered,
  confirmBeforePaying: lowered,
  url: changed,
  consoleHosts: widened,
  passDataKey: raised,
  trustedProxies: (before, after) => changed(before.join(), after.join()),
  reviewCapabilities: (before, after) => widened(after, before),
  maxConcurrentTasks: raised,
  maxRunSeconds: raised,
  maxRequestsPerMinute: raised,
  maxWaitingStrangers: raised,
  maxTokensWithoutBudget: raised,
  maxTokensPerPeerPerDay: raised,
  maxTokensPerDay: raised,
  maxPeerBalance: raised,
  maxDataBytes: raised,
  maxFileBytes: raised,
  maxMessageBytes: raised,
  maxJsonDepth: raised,
  maxWorkflowSteps: raised,
  maxRunMemoryBytes: raised,
  maxRunProcesses: raised,
  maxRunDiskBytes: raised,
  retentionDays: (before, after) => after > 0 && (before === 0 || after < before),
  mailAuthServer: (before, after) => after !== "" && after !== before,
  maxMailsPerMinute: paceRaised,
  maxMailsPerDay: paceRaised,
  maxRepliesPerPeerPerHour: paceRaised,
};

export type PeerChanges = Partial<
  Pick<Peer, "name" | "address" | "url" | "trustLevel" | "allowUnsigned" | "notes" | "keyHash"> &
    Pick<Peer, "origins" | "reviewResults" | "allowCustomerMail" | "requireDkim" | "tools" | "channels">
>;

const STRICTNESS = { normal: 0, ask: 1, blocked: 2 };

const PEER: Rules<Required<PeerChanges>> = {
  name: never,
  notes: never,
  address: changed,
  url: changed,
  keyHash: changed,
  origins: widened,
  tools: widened,
  allowUnsigned: raised,
  allowCustomerMail: raised,
  reviewResults: lowered,
  requireDkim: lowered,
  channels: (before, after) => widened(Object.values(before), Object.values(after)),
  trustLevel: (before, after) => STRICTNESS[after] < STRICTNESS[before],
};

function anyLoosens<T>(rules: Rules<T>, now: T, changes: Partial<T>): boolean {
  return (Object.keys(changes) as (keyof T)[]).some((key) => rules[key](now[key], changes[key] as T[keyof T]));
}

export function loosensSettings(now: Settings, changes: Partial<Settings>): boolean {
  return anyLoosens(SETTINGS, now, changes);
}

export function loosensPeer(now: Peer, changes: PeerChanges): boolean {
  return anyLoosens(PEER, now, changes);
}
