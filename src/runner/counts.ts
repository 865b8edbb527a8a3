// Token counts, out of JSON that some other program wrote.

import { isObject } from "../base/json.js";
import type { TokenCounts } from "../billing/types.js";

export const MAX_TOKENS = 1e12;

/** What lies at a path of keys, if anything. */
export function dig(value: unknown, ...path: string[]): unknown {
  return path.reduce((parent, key) => (isObject(parent) ? parent[key] : undefined), value);
}

export function textAt(value: unknown, ...path: string[]): string | null {
  const found = dig(value, ...path);
  return typeof found === "string" ? found : null;
}

/** 0 for what is no count. */
export function countAt(value: unknown, ...path: string[]): number {
  const found = dig(value, ...path);
  return Number.isInteger(found) && Number(found) >= 0 && Number(found) <= MAX_TOKENS ? Number(found) : 0;
}

export function totalOf({ inputTokens, outputTokens }: TokenCounts): number {
  return inputTokens + outputTokens;
}

/** Null where nothing was counted: servers that do not count say 0. Some count reasoning in their `total` alone. */
export function countsOf(input: number, cached: number, output: number, total: number = 0): TokenCounts | null {
  const outputTokens = Math.max(output, total - input);
  return input + outputTokens > 0 ? { inputTokens: input, cachedTokens: Math.min(cached, input), outputTokens } : null;
}

export function sumOf(all: (TokenCounts | null)[]): TokenCounts | null {
  const sum = (name: keyof TokenCounts): number => all.reduce((total, each) => total + (each?.[name] ?? 0), 0);
  return countsOf(sum("inputTokens"), sum("cachedTokens"), sum("outputTokens"));
}

/** The last JSON object that fills whole lines of a program's output. Some print a notice or two before it. */
export function lastObjectIn(output: string): Record<string, unknown> | null {
  const starts = [...output.matchAll(/(?<![^\n])\{/g)].map(({ index }) => index);
  const end = output.lastIndexOf("}") + 1;
  for (const start of new Set([starts.at(-1) ?? 0, starts[0] ?? 0])) {
    const value = looseJson(output.slice(start, end));
    if (isObject(value)) return value;
  }
  return null;
}

/** For JSON that we only look into. Undefined if it is none. */
export function looseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
