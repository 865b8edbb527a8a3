// Every setting, with its default, the form of its value, and which changes of it take the owner's passphrase.

import { DEFAULT_JSON_LIMITS } from "../base/json/json.js";
import type { Skill } from "../peer/types.js";
import { anyLoosens, changed, type Loosens, lowered, never, raised, widened } from "./loosening.js";

/** A pair is the range of a whole number. `api/setup/config.ts` reads each of the others. */
export type Form =
  | [least: number, most: number]
  | ("name" | "text" | "flag" | "url" | "host" | "rate" | "margin" | "amount" | "factor")
  | ("skills" | "hosts" | "ranges" | "capabilities");

function setting<Value>(usual: Value, form: Form, loosens: Loosens<NoInfer<Value>>) {
  return { usual, form, loosens };
}

const asJson = (value: unknown): string => JSON.stringify(value);
/** 0 leaves it to the mail provider's preset, which may be looser or tighter. */
const paceRaised: Loosens<number> = (before, after) => before !== after && (before * after === 0 || after > before);
const DAY = 24 * 3600;

export const SETTINGS = {
  name: setting("", "name", never),
  ownerName: setting("", "text", never),
  description: setting("", "text", never),
  skills: setting<Skill[]>([], "skills", (before, after) => widened(before.map(asJson), after.map(asJson))),
  // A lower price makes every budget, and every peer's balance, buy more tokens.
  ratePerKToken: setting(0.01, "rate", lowered),
  profitMargin: setting(0.2, "margin", lowered),
  /** Where peers reach this node's HTTP server. */
  url: setting<string | null>(null, "url", changed),
  /** Further names under which the console and the admin API answer. */
  consoleHosts: setting<string[]>([], "hosts", widened),
  /** The addresses and ranges whose X-Forwarded-For is believed. Empty means this machine, if `url` is HTTPS. */
  trustedProxies: setting<string[]>([], "ranges", (before, after) => before.join() !== after.join()),
  confirmBeforeSending: setting(false, "flag", lowered),
  confirmBeforeTaking: setting(false, "flag", lowered),
  confirmBeforePaying: setting(false, "flag", lowered),
  /** The results of these capabilities wait for the owner. */
  reviewCapabilities: setting<string[]>([], "capabilities", (before, after) => widened(after, before)),
  passDataKey: setting(false, "flag", raised),
  acknowledgeSeconds: setting(30, [1, 3600], never),
  responseTimeoutSeconds: setting(600, [1, 30 * DAY], never),
  maxConcurrentTasks: setting(4, [1, 1000], raised),
  /** The levels of subtasks under a task that this node asks for or does. */
  maxSubtaskDepth: setting(5, [0, 10], raised),
  maxRunSeconds: setting(3600, [1, 7 * DAY], raised),
  maxRunMemoryBytes: setting(2_000_000_000, [10_000_000, 1e13], raised),
  maxRunProcesses: setting(256, [1, 1024], raised),
  maxRunDiskBytes: setting(2_000_000_000, [1_000_000, 1e13], raised),
  maxRequestsPerMinute: setting(600, [1, 1e9], raised),
  maxDataBytes: setting(100_000_000, [10_000, 500_000_000], raised),
  maxTokensWithoutBudget: setting(100_000, [1, 1e12], raised),
  maxTokensPerPeerPerDay: setting(1_000_000, [0, 1e15], raised),
  maxTokensPerDay: setting(5_000_000, [0, 1e15], raised),
  /** In AgentToken. */
  maxPeerBalance: setting(50, "amount", raised),
  /** What invoices are written in, and how much of that one AgentToken is. */
  invoiceCurrency: setting("AgentToken", "name", never),
  invoiceRate: setting(1, "factor", never),
  maxFileBytes: setting(7_000_000, [0, 100_000_000], raised),
  maxWaitingStrangers: setting(100, [0, 100_000], raised),
  maxWorkflowSteps: setting(1000, [1, 10_000], raised),
  /** 0 keeps every body for good. */
  retentionDays: setting(0, [0, 36_500], (before, after) => after > 0 && (before === 0 || after < before)),
  drainSeconds: setting(20, [0, DAY], never),
  mailPollSeconds: setting(20, [1, 3600], never),
  mailTimeoutSeconds: setting(60, [1, 600], never),
  /** The name under which the mailbox's own server writes Authentication-Results. Empty believes none. */
  mailAuthServer: setting("", "host", (before, after) => after !== "" && after !== before),
  maxMailsPerMinute: setting(0, [0, 10_000], paceRaised),
  maxMailsPerDay: setting(0, [0, 1e9], paceRaised),
  maxRepliesPerPeerPerHour: setting(0, [0, 1e9], paceRaised),
  maxMessageBytes: setting(DEFAULT_JSON_LIMITS.maxMessageBytes, [10_000, 200_000_000], raised),
  maxJsonDepth: setting(DEFAULT_JSON_LIMITS.maxJsonDepth, [8, 500], raised),
};

export type Settings = { [Key in keyof typeof SETTINGS]: (typeof SETTINGS)[Key]["usual"] };

export const DEFAULTS = Object.fromEntries(
  Object.entries(SETTINGS).map(([key, { usual }]) => [key, usual]),
) as Settings;

export function loosensSettings(now: Settings, changes: Partial<Settings>): boolean {
  return anyLoosens((key) => SETTINGS[key].loosens, now, changes);
}
