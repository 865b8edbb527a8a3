import { findTag, type Subject } from "../../../base/mail-subject.js";
import { SECOND_MS } from "../../../base/time.js";
import type { Traits } from "../../../peer/traits.js";

export const NAME = "bossagents";

export const TASK_ROUTE = "/api/v1/task";
export const CALLBACK_ROUTE = "/api/v1/task/callback";
export const DATA_ROUTE = "/api/v1/data";
export const AGENT_KEY = "X-Agent-Key";
export const PLATFORM_KEY = "X-Platform-Key";

/** Section 4.4 fixes this one. */
export const CALLBACK_MS = 10 * SECOND_MS;

export const TRAITS: Traits = { answers: "callback" };

/** Section 10.2. */
export const ERROR_CODES: ReadonlySet<string> = new Set([
  "CAPABILITY_UNAVAILABLE",
  "INVALID_INPUT",
  "AUTH_FAILED",
  "RATE_LIMITED",
  "TIMEOUT",
  "INTERNAL_ERROR",
  "DATA_ACCESS_DENIED",
  "TASK_NOT_FOUND",
]);

/** Its brackets may be full-width ones that a wrong encoding has spoilt, or missing. */
const SUBJECT = /BossAgents-(Task|Result)\b[^\w|]{0,9}([\w.:-]*)/i;

export function readSubject(subject: string | null): Subject | null {
  return findTag(subject, SUBJECT);
}

/** A collection's path under the data route. */
export function collectionPath(customerId: string | null, name: string): string {
  const partition = customerId === null ? "public" : `customers/${encodeURIComponent(customerId)}`;
  return `${partition}/${encodeURIComponent(name)}`;
}
