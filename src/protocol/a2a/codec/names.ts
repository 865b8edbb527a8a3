import { sha256 } from "../../../base/text.js";
import type { Traits } from "../../../peer/traits.js";

export const NAME = "a2a";

export const ROUTE = "/a2a";
export const CARD_PATH = "/.well-known/agent-card.json";
export const KEYS_PATH = "/.well-known/jwks.json";

/** Our extension: a budget goes down with the request, and a bill comes back with the result. */
export const BILLING = "urn:errandry:a2a:billing:v1";
/** The extension's one method. A task that has ended takes no more messages, so the answer to its bill cannot be one. */
export const DECIDE_BILL = "DecideBill";

/** In the metadata of an answer as we store it, where the agent's thoughts were left out. */
export const HAD_THOUGHTS = "urn:errandry:a2a:had-thoughts";

export const TRAITS: Traits = { answers: "polled", billing: "none", takesFiles: true };

export const TEXT = "text/plain";
export const MARKDOWN = "text/markdown";
export const JSON_TYPE = "application/json";
export const BYTES = "application/octet-stream";

/** The files that our runners can read. Any other goes as plain bytes. */
export const INPUT_MODES = [
  TEXT,
  MARKDOWN,
  JSON_TYPE,
  "text/csv",
  "text/html",
  "application/pdf",
  "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
  "image/png",
  "image/jpeg",
  BYTES,
];

/** A UUID that the same words always give (RFC 9562, version 8). */
export function idFrom(...words: string[]): string {
  const hex = sha256(JSON.stringify(words));
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-8${hex.slice(13, 16)}-8${hex.slice(17, 20)}-${hex.slice(20, 32)}`;
}

/** Section 3.6: only the major and the minor number count, and no number at all means 0.3. */
export function versionOf(given: string | undefined): string {
  return given?.trim().split(".").slice(0, 2).join(".") || "0.3";
}
