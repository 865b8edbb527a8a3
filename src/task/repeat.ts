// Tells the repeat of a request from another request under the same id.

import { cachedText } from "../base/json/text-cache.js";
import { sha256 } from "../base/text.js";
import type { Brief, Task } from "./types.js";

/** As JSON, with each object's fields sorted. It makes no sorted copy, which for a wide object costs several times more. */
export function inOrder(value: unknown): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value ?? null);
  if (Array.isArray(value)) return `[${value.map((item) => cachedText(inOrder, item)).join()}]`;
  if (value instanceof Date) return JSON.stringify(value);
  const names = Object.keys(value);
  // Whole numbers come first in any object, by their value, and stored digests have them so.
  const firstWord = names.findIndex((name) => !/^(0|[1-9]\d*)$/.test(name) || Number(name) >= 2 ** 32 - 1);
  const words = firstWord < 0 ? [] : names.splice(firstWord).sort();
  const fields: string[] = [];
  for (const name of names.concat(words)) {
    const field: unknown = Reflect.get(value, name);
    if (field !== undefined) fields.push(`${JSON.stringify(name)}:${cachedText(inOrder, field)}`);
  }
  return `{${fields.join()}}`;
}

/** The same for the same values, in whatever order their fields stand. */
export function requestDigest(request: unknown): string {
  return sha256(inOrder(request));
}

function wordsOf({ description, requirements, input, files }: Brief): string {
  return requestDigest([description, requirements, input ?? {}, files]);
}

/** For a task that has no digest, such as an imported one. Once its text is gone, nothing shows that it is the same. */
export function hasBrief({ brief, bodiesDroppedAtMs }: Task, asked: Brief): boolean {
  const isSameCapability = (asked.capability ?? brief.capability) === brief.capability;
  return bodiesDroppedAtMs === undefined && isSameCapability && wordsOf(brief) === wordsOf(asked);
}
