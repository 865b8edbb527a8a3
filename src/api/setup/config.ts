// The settings, by the names that the owner uses.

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
import { readSettings } from "../../settings/queries.js";
import { type Form, loosensSettings, SETTINGS, type Settings } from "../../settings/table.js";
import { json } from "../fields.js";
import { operation } from "../operation.js";
import { runAsOwner } from "../owner.js";

const MAX_RATE = 1000;

type Parser<T> = (name: string, value: Json) => T;

const text: Parser<string> = (_name, value) => String(value).trim();
const flag: Parser<boolean> = (name, value) => oneOf(name, String(value).toLowerCase(), ["true", "false"]) === "true";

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

const PARSERS: Record<Form & string, Parser<unknown>> = {
  name: (name, value) => notBlank(name, value).trim(),
  text,
  flag,
  url: (_name, value) => (value ? checkBaseUrl(String(value)) : null),
  host: (name, value) => matching(/^[\w.-]*$/, name, text(name, value)).toLowerCase(),
  rate: decimal(0, MAX_RATE),
  // Every requester disputes a bill whose margin is outside these bounds.
  margin: decimal(MIN_MARGIN, MAX_MARGIN, "fraction"),
  amount: decimal(0, MAX_AMOUNT),
  factor: decimal(0.000001, 1e6),
  skills,
  hosts: (name, value) => listOf(value).map((entry) => matching(/^[\w.-]+$/, name, String(entry)).toLowerCase()),
  ranges,
  capabilities: (name, value) => listOf(value).map((entry) => matching(CAPABILITY_ID, name, String(entry))),
};

function parse(key: keyof Settings, value: Json): unknown {
  const { form } = SETTINGS[key];
  return typeof form === "string" ? PARSERS[form](key, value) : wholeNumber(key, value, ...form);
}

export type ConfigView = Omit<Settings, "skills"> & {
  skills: string[];
  /** All three confirmations at once. */
  requireOwnerConfirmation: boolean;
};

export type ConfigKey = keyof ConfigView;

const KEYS = [...Object.keys(SETTINGS), "requireOwnerConfirmation"] as ConfigKey[];

export function parseSettings(given: Partial<Record<ConfigKey, Json>>): Partial<Settings> {
  const parsed = Object.entries(given).flatMap(([name, value]): [string, unknown][] => {
    if (value === undefined) return [];
    const key = oneOf("key", name, KEYS);
    if ([value].flat().some(isObject)) fail("field_invalid", { field: key, value: "{…}" });
    if (key !== "requireOwnerConfirmation") return [[key, parse(key, value ?? "")]];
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
