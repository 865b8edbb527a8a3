// `${params.NAME}`, `${steps.ID.FIELD}`, `${item}`, `${index}` and `${run.FIELD}` in a step's texts.
//
// A text is split into its parts once, as the file has it. So whatever a parameter or an output holds stays text.

import { fail, NodeError, type Problem, problem } from "../base/error.js";
import { asText, isObject, type Json } from "../base/json/json.js";
import type { Parameters, Path, Reference, Slot, Values, Variable } from "./types.js";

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

type Part = string | Reference | Variable | { value: Json };

const VARIABLE = /^(item(\..+)?|index|run\.(id|date|customer))$/s;

export function unknownParameter(name: string, declared: object): Problem {
  return problem("parameter_unknown", { name, known: Object.keys(declared).join(", ") || "-" });
}

function partOf(whole: string, inner: string | undefined, parameters: Parameters): Part {
  if (inner === undefined) return "${";
  const dotted = inner.trim().replace(/\[(\d+)\]/g, ".$1");
  const [kind, ...path] = dotted.split(".");
  const [name = "", ...fields] = path;
  const isKnown = VARIABLE.test(dotted) || (name !== "" && (kind === "steps" || kind === "params"));
  if (!whole.endsWith("}") || !isKnown || path.includes("")) fail("reference_invalid", { reference: whole });
  if (kind === "item" || kind === "index" || kind === "run") return { variable: kind, fields: path };
  if (kind === "steps") return { stepId: name, fields };
  if (parameters[name] === UNGIVEN) return { value: name };
  const value = valueAt(parameters, [name, ...fields]);
  if (value !== undefined) return { value };
  throw new NodeError(unknownParameter([name, ...fields].join("."), parameters));
}

/** Gives the value, if it refers to nothing but parameters. A text that is one parameter and no more keeps that one's type. */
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
  return slots.flatMap(({ parts }) => parts.filter((part) => typeof part !== "string" && "stepId" in part));
}

export function variablesIn(slots: Slot[]): Variable[] {
  return slots.flatMap(({ parts }) => parts.filter((part) => typeof part !== "string" && "variable" in part));
}

/** The reference that is all of a value of the input or of a list, and so need not be text. */
export function soleReference({ path: [field], parts: [first, second] }: Slot): Reference | Variable | null {
  return (field === "input" || field === "forEach") && typeof first === "object" && second === undefined ? first : null;
}

export function nameOf(reference: Reference | Variable): string {
  return ["stepId" in reference ? reference.stepId : reference.variable, ...reference.fields].join(".");
}

/** A slot's text, as a plan shows it. */
export function written(parts: Slot["parts"]): string {
  return parts
    .map((part) => (typeof part === "string" ? part : `\${${"stepId" in part ? "steps." : ""}${nameOf(part)}}`))
    .join("");
}

/**
 * The output of a step that was skipped is left out, and so is a value of the input that an optional step has failed to
 * give. But a text that such a failure leaves a hole in, or a task that it leaves nothing to work on, is not worth
 * sending. One that would fit in no message is refused before it is built.
 */
export function fillReferences(
  fields: Json,
  slots: Slot[],
  { outputs, skipped, variables }: Values,
  { maxMessageBytes }: { maxMessageBytes: number },
  wantsText: (path: Path) => boolean = () => false,
): Json {
  if (slots.length === 0) return fields;
  const count = lengthLimit(maxMessageBytes, "too_large");
  const find = (reference: Reference | Variable): Json | undefined => {
    if ("variable" in reference) {
      const value = valueAt(variables as Json, [reference.variable, ...reference.fields]);
      if (value === undefined) fail("item_field_missing", { name: nameOf(reference), index: variables.index ?? 0 });
      return reference.variable === "run" ? (value ?? undefined) : value;
    }
    if (skipped.has(reference.stepId)) return undefined;
    if (!outputs.has(reference.stepId)) fail("step_input_missing", { step: reference.stepId });
    const value = valueAt(outputs.get(reference.stepId), reference.fields);
    return value === undefined ? fail("output_field_missing", { field: nameOf(reference) }) : value;
  };
  const resolve = (reference: Reference | Variable, isText: boolean): Json | undefined => {
    const value = find(reference);
    if (value === undefined) return undefined;
    const text = asText(value);
    count(text.length);
    return isText ? text : value;
  };
  const hasOther = referencesIn(slots).some(({ stepId }) => outputs.has(stepId)) || "item" in variables;
  const byPath = new Map(slots.map((slot) => [JSON.stringify(slot.path), slot]));
  return mapTexts(fields, (text, path) => {
    const slot = byPath.get(JSON.stringify(path));
    if (!slot) return text;
    const sole = soleReference(slot);
    if (!sole)
      return slot.parts.map((part) => (typeof part === "string" ? part : (resolve(part, true) ?? ""))).join("");
    if ("stepId" in sole && !outputs.has(sole.stepId) && hasOther && path.length > 1) return undefined;
    const value = resolve(sole, wantsText(path.slice(1)));
    return value === undefined && path.length === 1 ? null : value;
  }) as Json;
}
