// `${params.NAME}` and `${steps.ID.FIELD}` in a step's texts.
//
// A text is split into its parts once, as the file has it. So whatever a parameter or an output holds stays text.

import { fail, NodeError, type Problem, problem } from "../base/error.js";
import { asText, isObject, type Json } from "../base/json/json.js";
import type { Ask, Outputs, Parameters, Path, Reference, Slot } from "./types.js";

const MARK = /\$\$\{|\$\{([^{}]*)\}?/g;

/** Stands for a parameter that is yet to be given, and has any field. */
export const UNGIVEN: Json = Object.freeze({});

/** Call it with each piece's length before copying that piece. It throws once their total passes the limit. */
export type LengthLimit = (length: number) => void;

export function lengthLimit(limit: number, code: "too_large" | "workflow_too_large"): LengthLimit {
  let total = 0;
  return (length) => {
    total += length;
    if (total > limit) fail(code, { limit });
  };
}

export function valueAt(value: Json | undefined, path: Path): Json | undefined {
  return path.reduce<Json | undefined>((parent, key) => {
    if (Array.isArray(parent)) return /^\d+$/.test(key) ? parent[Number(key)] : undefined;
    return isObject(parent) && Object.hasOwn(parent, key) ? parent[key] : undefined;
  }, value);
}

/** The same value with each text in it changed. Where the change gives undefined, that entry is left out. */
export function mapTexts(
  value: Json,
  change: (text: string, path: Path) => Json | undefined,
  path: Path = [],
): Json | undefined {
  if (typeof value === "string") return change(value, path);
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value).flatMap(([key, each]): [string, Json][] => {
    const changed = mapTexts(each, change, [...path, key]);
    return changed === undefined ? [] : [[key, changed]];
  });
  return Array.isArray(value) ? entries.map(([, each]) => each) : Object.fromEntries(entries);
}

type Part = string | Reference | { value: Json };

export function unknownParameter(name: string, declared: object): Problem {
  return problem("parameter_unknown", { name, known: Object.keys(declared).join(", ") || "-" });
}

function partOf(whole: string, inner: string | undefined, parameters: Parameters): Part {
  if (inner === undefined) return "${";
  const [kind, name = "", ...fields] = inner
    .trim()
    .replace(/\[(\d+)\]/g, ".$1")
    .split(".");
  if (!whole.endsWith("}") || !name || fields.includes("") || (kind !== "steps" && kind !== "params"))
    fail("reference_invalid", { reference: whole });
  if (kind === "steps") return { stepId: name, fields };
  if (parameters[name] === UNGIVEN) return { value: name };
  const value = valueAt(parameters, [name, ...fields]);
  if (value !== undefined) return { value };
  throw new NodeError(unknownParameter([name, ...fields].join("."), parameters));
}

/** Gives the value, if no step is referred to. A text that is one parameter and no more keeps that one's type. */
export function splitText(
  text: string,
  parameters: Parameters,
  count: LengthLimit,
): { value: Json } | Pick<Slot, "parts"> {
  const found: Part[] = [];
  let from = 0;
  for (const { 0: whole, 1: inner, index } of text.matchAll(MARK)) {
    const part = partOf(whole, inner, parameters);
    if (typeof part === "object" && "value" in part) count(asText(part.value).length);
    found.push(text.slice(from, index), part);
    from = index + whole.length;
  }
  const all = [...found, text.slice(from)].filter((part) => part !== "");
  const [first] = all;
  if (all.length === 1 && typeof first === "object" && "value" in first) return first;
  const parts = all.map((part) => (typeof part === "object" && "value" in part ? asText(part.value ?? "") : part));
  return parts.every((part) => typeof part === "string") ? { value: parts.join("") } : { parts };
}

export function referencesIn(slots: Slot[]): Reference[] {
  return slots.flatMap(({ parts }) => parts.filter((part) => typeof part !== "string"));
}

/** The reference that is all of a value of the input, and so need not be text. */
export function soleReference({ path, parts: [first, second] }: Slot): Reference | null {
  return path[0] === "input" && typeof first === "object" && second === undefined ? first : null;
}

export function nameOf({ stepId, fields }: Reference): string {
  return [stepId, ...fields].join(".");
}

/**
 * `outputs` lacks the optional steps that failed. A value of the input that would be such an output is left out. A text
 * with a hole in it, or a task that has nothing at all to work on, is not worth sending. One that would fit in no
 * message is refused before it is built.
 */
export function fillReferences(
  ask: Ask,
  slots: Slot[],
  outputs: Outputs,
  wantsText: (path: Path) => boolean,
  { maxMessageBytes }: { maxMessageBytes: number },
): Ask {
  if (slots.length === 0) return ask;
  const count = lengthLimit(maxMessageBytes, "too_large");
  const resolve = (reference: Reference): Json => {
    if (!outputs.has(reference.stepId)) fail("step_input_missing", { step: reference.stepId });
    const value = valueAt(outputs.get(reference.stepId), reference.fields);
    if (value === undefined) fail("output_field_missing", { field: nameOf(reference) });
    count(asText(value).length);
    return value;
  };
  const byPath = new Map(slots.map((slot) => [JSON.stringify(slot.path), slot]));
  const filled = mapTexts(ask, (text, path) => {
    const slot = byPath.get(JSON.stringify(path));
    if (!slot) return text;
    const sole = soleReference(slot);
    if (!sole) return slot.parts.map((part) => (typeof part === "string" ? part : asText(resolve(part)))).join("");
    if (!outputs.has(sole.stepId) && outputs.size > 0 && path.length > 1) return undefined;
    return wantsText(path.slice(1)) ? asText(resolve(sole)) : resolve(sole);
  });
  return filled as Ask;
}
