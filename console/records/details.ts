// An audit entry's details, in the reader's language.

import type { Json, JsonObject } from "../../src/base/json/json.js";
import { detailNames, detailValues } from "../../src/catalogue/console-records.js";
import type { Phrase } from "../../src/catalogue/phrase.js";
import { problems } from "../../src/catalogue/problems.js";
import { actionName, errorName, inReadersWords, say, term } from "../lib/words.js";

const NAMES = new Map(Object.entries(detailNames));
const VALUES = new Map(Object.entries(detailValues));
const PROBLEMS = new Map<string, { message: Phrase }>(Object.entries(problems));

/** Their values are our own words. Any other's may be a name that only looks like one. */
const IN_CODES = ["actor_role", "channel", "kind", "proof", "role", "scope", "status", "trustLevel", "type"];

function worded(code: string, table: Map<string, Phrase>): string | undefined {
  const phrase = table.get(code);
  return phrase && inReadersWords(phrase);
}

/** `file`, or a kind of planner and its name. */
export function plannerName(plannedBy: string): string {
  const [, kind = "", name] = /^([^:]*):?(.*)/s.exec(plannedBy) ?? [];
  return [worded(kind, VALUES) ?? kind, name].filter(Boolean).join(" ");
}

function textOf(name: string, value: Json, action: string): string {
  if (typeof value === "boolean") return say(value ? "yes" : "no");
  if (Array.isArray(value)) return value.map((each) => textOf(name, each, action)).join(", ");
  if (typeof value === "object")
    return Object.entries(value ?? {})
      .map((pair) => pair.join(" "))
      .join(", ");
  if (typeof value === "number") return String(value);
  const problem = (name === "reason" || name === "trouble") && PROBLEMS.get(value);
  // The log keeps a problem's code, and none of its particulars.
  if (problem) return inReadersWords(problem.message, "…");
  if (name === "code") return errorName(value);
  if (name === "action") return actionName(value);
  if (name === "planned_by") return plannerName(value);
  if (name === "kind" && action.startsWith("approval_")) return term(`ask_${value}`);
  return IN_CODES.includes(name) || name === "reason" ? (worded(value, VALUES) ?? term(value)) : value;
}

/** Hashes are for an auditor's program, and are left to the entry as it is recorded. */
export function detailsOf(details: JsonObject, action: string): [name: string, value: string][] {
  return Object.entries(details)
    .filter(([name]) => !name.endsWith("_sha256") && name !== "token_id")
    .map(([name, value]): [string, string] => [
      worded(name, NAMES) ?? name.replaceAll("_", " "),
      textOf(name, value, action),
    ])
    .filter(([, value]) => value !== "");
}
