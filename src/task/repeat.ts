// Tells the repeat of a request from another request under the same id.

import { isObject, type Json } from "../base/json.js";
import { sha256 } from "../base/text.js";
import type { Brief, Task } from "./types.js";

function inOrder(_name: string, value: Json): Json {
  return isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}

/** The same for the same values, in whatever order their fields stand. */
export function requestDigest(request: unknown): string {
  return sha256(JSON.stringify(request, inOrder));
}

function wordsOf({ description, requirements, input, files }: Brief): string {
  return requestDigest([description, requirements, input ?? {}, files]);
}

/** For a task that has no digest, such as an imported one. Once its text is gone, nothing shows that it is the same. */
export function hasBrief({ brief, bodiesDroppedAtMs }: Task, asked: Brief): boolean {
  const isSameCapability = (asked.capability ?? brief.capability) === brief.capability;
  return bodiesDroppedAtMs === undefined && isSameCapability && wordsOf(brief) === wordsOf(asked);
}
