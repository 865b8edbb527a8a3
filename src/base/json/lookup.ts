// Looks into JSON of no known shape, such as another program's output or settings. Nothing here throws.

import { isObject, type Json, type JsonObject } from "./json.js";

/** JSON.parse with none of `parseJson`'s checks, for a value that is only looked into. Undefined if it is not JSON. */
export function looseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** What lies at a path of keys, if anything. */
export function dig(value: unknown, ...path: string[]): unknown {
  return path.reduce((parent, key) => (isObject(parent) ? parent[key] : undefined), value);
}

export function textAt(value: unknown, ...path: string[]): string | null {
  const found = dig(value, ...path);
  return typeof found === "string" ? found : null;
}

/** An empty object where there is none. */
export function objectAt(value: unknown, ...path: string[]): JsonObject {
  const found = dig(value, ...path);
  return isObject(found) ? found : {};
}

/** The last JSON object that fills whole lines of a program's output. Some print a notice or two before it. */
export function lastObjectIn(output: string): JsonObject | null {
  const starts = [...output.matchAll(/(?<![^\n])\{/g)].map(({ index }) => index);
  const end = output.lastIndexOf("}") + 1;
  for (const start of new Set([starts.at(-1) ?? 0, starts[0] ?? 0])) {
    const value = looseJson(output.slice(start, end));
    if (isObject(value)) return value;
  }
  return null;
}
