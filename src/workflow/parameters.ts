// A workflow's parameters, and the instruction that may supply them.

import { problem } from "../base/error.js";
import { isObject, type Json, tryParseJson } from "../base/json/json.js";
import { normalized } from "../base/text.js";
import { withinTimeLimit } from "../base/time-limit.js";
import { UNGIVEN, unknownParameter } from "./references.js";
import type { PARAMETER_TYPES, WorkflowFile } from "./shape.js";
import { refuseAt, type Source } from "./source.js";
import type { Parameters } from "./types.js";

type Type = (typeof PARAMETER_TYPES)[number];
type Declared = NonNullable<WorkflowFile["parameters"]>;

const FITS: Record<Type, (value: unknown) => boolean> = {
  string: (value) => typeof value === "string",
  integer: Number.isInteger,
  number: (value) => typeof value === "number",
  boolean: (value) => typeof value === "boolean",
  array: Array.isArray,
  object: isObject,
};

/** Failing a declared type, the default's. */
function typeOf(declared: Declared[string]): Type {
  const shown = (["number", "boolean", "array", "object"] as const).find((type) => FITS[type](declared?.default));
  return declared?.type ?? shown ?? "string";
}

/** A command line and an instruction give nothing but text, and a default may be in quotes. */
function converted(value: Json, type: Type): Json {
  if (typeof value !== "string" || type === "string") return value;
  if (type !== "array" || /^\s*\[/.test(value))
    return tryParseJson(value) ?? tryParseJson(normalized(value, "NFKC")) ?? value;
  return value.split(/[,，、]/).flatMap((item) => item.trim() || []);
}

/** With `given` null, a parameter that has no default is let pass, so that the rest can be checked. */
export function bindParameters(source: Source, declared: Declared, given: Parameters | null): Parameters {
  const stray = Object.keys(given ?? {}).find((name) => !Object.hasOwn(declared, name));
  if (stray !== undefined) refuseAt(source, ["parameters"], unknownParameter(stray, declared));
  const bound = Object.entries(declared).map(([name, entry]): [string, Json] => {
    const [type, path] = [typeOf(entry), ["parameters", name]];
    const isGiven = given !== null && Object.hasOwn(given, name);
    const written = isGiven ? (given[name] ?? null) : (entry?.default as Json | undefined);
    if (written === undefined)
      return given ? refuseAt(source, path, problem("parameter_missing", { name })) : [name, UNGIVEN];
    const value = converted(written, type);
    const fits = FITS[type](value) || (value === null && entry?.default === null);
    return fits ? [name, value] : refuseAt(source, path, problem("schema_type_wrong", { field: name, type }));
  });
  return Object.fromEntries(bound);
}

export function patternOf(source: string): RegExp {
  return new RegExp(source, "isu");
}

/** The parameters that the first matching pattern takes from an instruction, or null if none matches. */
export function matchInstruction(patterns: string[], instruction: string): Parameters | null {
  for (const pattern of patterns) {
    const found = withinTimeLimit(() => patternOf(pattern).exec(instruction), null);
    if (!found) continue;
    const groups = Object.entries(found.groups ?? {}).filter(([, text]) => text?.trim());
    return Object.fromEntries(groups.map(([name, text]) => [name, text.trim()]));
  }
  return null;
}
