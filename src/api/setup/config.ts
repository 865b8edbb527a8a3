// The settings, by the names that the owner uses, each with the check of its value.

import { isIP } from "node:net";
import { z } from "zod";
import { matching, notBlank, oneOf, wholeNumber } from "../../base/arguments.js";
import { fail } from "../../base/error.js";
import { isObject, type Json, tryParseJson } from "../../base/json/json.js";
import { CAPABILITY_ID, checkBaseUrl } from "../../base/names.js";
import { MAX_AMOUNT, parseFigure } from "../../billing/amount.js";
import { MAX_MARGIN, MIN_MARGIN } from "../../billing/price.js";
import { configure } from "../../engine/setup/setup.js";
import type { Skill } from "../../peer/types.js";
import type { Context } from "../../runtime/context.js";
import { loosensSettings } from "../../settings/loosening.js";
import { readSettings } from "../../settings/queries.js";
import type { Settings } from "../../settings/types.js";
import { json } from "../fields.js";
import { operation } from "../operation.js";
import { runAsOwner } from "../owner.js";

const MAX_RATE = 1000;

type Parser<T> = (name: string, value: Json) => T;

const text: Parser<string> = (_name, value) => String(value).trim();
const flag: Parser<boolean> = (name, value) => oneOf(name, String(value).toLowerCase(), ["true", "false"]) === "true";

function whole(least: number, most: number): Parser<number> {
  return (name, value) => wholeNumber(name, value, least, most);
}

function decimal(least: number, most: number, kind: "number" | "fraction" = "number"): Parser<number> {
  return (name, value) => {
    const number = parseFigure(value, kind);
    const fits = number?.gte(least) && number.lte(most) && number.round(9).eq(number);
    return fits ? Number(number) : fail("decimal_invalid", { name, value: String(value), least, most });
  };
}

/** A list, a JSON list, or entries separated by commas. */
function listOf(value: Json): Json[] {
  const given = typeof value === "string" ? (tryParseJson(value) ?? value) : value;
  if (Array.isArray(given)) return given;
  return String(value)
    .split(/[,，]/)
    .map((entry) => entry.trim())
    .filter(Boolean);
}

/** Each is `NAME` or `NAME=DETAIL`. */
const skills: Parser<Skill[]> = (name, value) =>
  listOf(value).map((entry) => {
    const [skill = "", ...detail] = notBlank(name, entry).split("=");
    return { name: notBlank(name, skill).trim(), detail: detail.join("=").trim() || null };
  });

/** Each is an IP address, or a range such as `10.0.0.0/24`. */
const ranges: Parser<string[]> = (name, value) =>
  listOf(value).map((entry) => {
    const [, address = "", bits = 0] = /^([\da-f:.]+)(?:\/(\d+))?$/i.exec(String(entry)) ?? [];
    const fits = isIP(address) !== 0 && Number(bits) <= (isIP(address) === 4 ? 32 : 128);
    return fits ? String(entry) : fail("field_invalid", { field: name, value: JSON.stringify(entry) });
  });

const PARSERS: { [Key in keyof Settings]: Parser<Settings[Key]> } = {
  name: (name, value) => notBlank(name, value).trim(),
  ownerName: text,
  description: text,
  skills,
  ratePerKToken: decimal(0, MAX_RATE),
  // Every requester disputes a bill whose margin is outside these bounds.
  profitMargin: decimal(MIN_MARGIN, MAX_MARGIN, "fraction"),
  url: (_name, value) => (value ? checkBaseUrl(String(value)) : null),
  consoleHosts: (name, value) => listOf(value).map((entry) => matching(/^[\w.-]+$/, name, String(entry)).toLowerCase()),
  trustedProxies: ranges,
  confirmBeforeSending: flag,
  confirmBeforeTaking: flag,
  confirmBeforePaying: flag,
  reviewCapabilities: (name, value) => listOf(value).map((entry) => matching(CAPABILITY_ID, name, String(entry))),
  passDataKey: flag,
  acknowledgeSeconds: whole(1, 3600),
  responseTimeoutSeconds: whole(1, 30 * 24 * 3600),
  maxConcurrentTasks: whole(1, 1000),
  maxRunSeconds: whole(1, 7 * 24 * 3600),
  maxRunMemoryBytes: whole(10_000_000, 1e13),
  maxRunProcesses: whole(1, 1024),
  maxRunDiskBytes: whole(1_000_000, 1e13),
  maxRequestsPerMinute: whole(1, 1e9),
  maxDataBytes: whole(10_000, 500_000_000),
  maxTokensWithoutBudget: whole(1, 1e12),
  maxTokensPerPeerPerDay: whole(0, 1e15),
  maxTokensPerDay: whole(0, 1e15),
  maxPeerBalance: decimal(0, MAX_AMOUNT),
  maxFileBytes: whole(0, 100_000_000),
  maxWaitingStrangers: whole(0, 100_000),
  maxWorkflowSteps: whole(1, 10_000),
  maxMessageBytes: whole(10_000, 200_000_000),
  maxJsonDepth: whole(8, 500),
  retentionDays: whole(0, 36_500),
  drainSeconds: whole(0, 86_400),
  mailPollSeconds: whole(1, 3600),
  mailTimeoutSeconds: whole(1, 600),
  mailAuthServer: (name, value) => matching(/^[\w.-]*$/, name, text(name, value)).toLowerCase(),
  maxMailsPerMinute: whole(0, 10_000),
  maxMailsPerDay: whole(0, 1e9),
  maxRepliesPerPeerPerHour: whole(0, 1e9),
};

export type ConfigView = Omit<Settings, "skills"> & {
  skills: string[];
  /** All three confirmations at once. */
  requireOwnerConfirmation: boolean;
};

export type ConfigKey = keyof ConfigView;

const KEYS = [...Object.keys(PARSERS), "requireOwnerConfirmation"] as ConfigKey[];

export function parseSettings(given: Partial<Record<ConfigKey, Json>>): Partial<Settings> {
  const parsed = Object.entries(given).flatMap(([name, value]): [string, unknown][] => {
    if (value === undefined) return [];
    const key = oneOf("key", name, KEYS);
    if ([value].flat().some(isObject)) fail("field_invalid", { field: key, value: "{…}" });
    if (key !== "requireOwnerConfirmation") return [[key, PARSERS[key](key, value ?? "")]];
    return ["confirmBeforeSending", "confirmBeforeTaking", "confirmBeforePaying"].map((gate) => [
      gate,
      flag(key, value),
    ]);
  });
  return Object.fromEntries(parsed);
}

async function viewConfig({ store }: Context): Promise<ConfigView> {
  const settings = await store.read(readSettings);
  return {
    ...settings,
    skills: settings.skills.map(({ name, detail }) => (detail ? `${name}=${detail}` : name)),
    requireOwnerConfirmation:
      settings.confirmBeforeSending && settings.confirmBeforeTaking && settings.confirmBeforePaying,
  };
}

export const configOperations = {
  "config.all": operation({
    run: viewConfig,
    output: ({ config }) => config,
    http: { route: "GET /config", id: "showConfig", summary: "All settings." },
  }),

  "config.get": operation({
    input: { key: z.enum(KEYS) },
    args: ["key"],
    effect: "reads",
    run: async (context, { key }) => (await viewConfig(context))[key],
  }),

  "config.set": operation({
    input: { key: z.enum(KEYS), value: json },
    args: ["key", "value"],
    async run(context, { key, value }) {
      const changes = parseSettings({ [key]: value });
      await runAsOwner(context, `config set ${key}`, async (unit, needsOwner) => {
        if (loosensSettings(await unit.settings(), changes)) await needsOwner();
        await configure(unit, changes);
      });
      return (await viewConfig(context))[key];
    },
    output: ({ config }) => config,
    http: {
      route: "PUT /config/{key}",
      id: "setConfig",
      summary: "Change a setting. Gives them all.",
      answer: (_value, _input, context) => viewConfig(context),
    },
  }),
};
