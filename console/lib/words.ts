// Phrases, numbers and times in the reader's language.

import { auditActions } from "../../src/catalogue/audit.js";
import { consoleWords, terms } from "../../src/catalogue/console.js";
import { errorNames, rarerActions } from "../../src/catalogue/console-records.js";
import { type BlanksFor, fill, inLang, type Phrase } from "../../src/catalogue/phrase.js";
import { words } from "../../src/catalogue/words.js";
import { lang } from "./preferences.js";

const TERMS = new Map<string, Phrase>(Object.entries({ ...words, ...terms }));

export function say<Key extends keyof typeof consoleWords>(
  key: Key,
  ...[blanks]: BlanksFor<(typeof consoleWords)[Key][0]>
): string {
  return fill(consoleWords[key], lang.value, blanks);
}

/** A status, a kind or a type from the API. One that is not known is shown as it is. */
export function term(value: string): string {
  const phrase = TERMS.get(value);
  return phrase ? fill(phrase, lang.value) : value;
}

/** Each of its blanks becomes `blank`. */
export const inReadersWords = (phrase: Phrase, blank: string = ""): string =>
  inLang(phrase, lang.value).replace(/\{\w+\}/g, blank);

/** A peer's own code is shown as it is. */
export function errorName(code: string): string {
  const phrase = Object.hasOwn(errorNames, code) && errorNames[code];
  return phrase ? inReadersWords(phrase) : code;
}

export const ACTIONS = new Map<string, Phrase>(Object.entries({ ...rarerActions, ...auditActions }));

export function actionName(action: string): string {
  const phrase = ACTIONS.get(action);
  return phrase ? fill(phrase, lang.value) : action.replaceAll("_", " ");
}

function locale(): string {
  if (lang.value === "zh") return "zh-CN";
  return navigator.language.startsWith("en") ? navigator.language.replace(/@.*/, "") : "en";
}

export function figure(value: number | null, options: Intl.NumberFormatOptions = {}): string {
  return value === null ? "–" : value.toLocaleString(locale(), { maximumFractionDigits: 6, ...options });
}

export const signed = (value: number): string => figure(value, { signDisplay: "exceptZero" });
export const percent = (share: number | null, decimals: number = 1): string =>
  figure(share, { style: "percent", maximumFractionDigits: decimals });
export const agentTokens = (value: number | null): string => (value === null ? "–" : `${figure(value)} AgentToken`);

function scaled(value: number, units: [unit: string, size: number][]): string {
  const [unit, size] = units.findLast(([, least], index) => index === 0 || value >= least) ?? ["", 1];
  return figure(value / size, { style: "unit", unit, unitDisplay: "short", maximumFractionDigits: 1 });
}

export function duration(seconds: number | null): string {
  if (seconds === null) return "–";
  return scaled(seconds, [
    ["millisecond", 0.001],
    ["second", 1],
    ["minute", 60],
    ["hour", 3600],
    ["day", 86_400],
  ]);
}

export const fileSize = (bytes: number): string =>
  scaled(bytes, [
    ["byte", 1],
    ["kilobyte", 1e3],
    ["megabyte", 1e6],
  ]);

export function dateText(time: string, options: Intl.DateTimeFormatOptions): string {
  return new Date(time).toLocaleString(locale(), { hourCycle: "h23", ...options });
}
