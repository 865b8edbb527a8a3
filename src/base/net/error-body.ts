// Extracts the error message from an HTTP error body, whichever framework wrote it: JSON, HTML or plain text.

import { stripVTControlCharacters } from "node:util";
import { Parser } from "htmlparser2";
import { MAX_BLANK_LENGTH } from "../error.js";
import { isObject, type Json, tryParseJson } from "../json/json.js";

/** The most specific first. Spring and Fastify put only the status's name in `error`, and RFC 9457 in `title`. */
const FIELDS = "error_description message msg errmsg status_msg errorMessage detail reason errors error title";
/** A framework's debug page may begin with a long style sheet. */
const MAX_PAGE_LENGTH = 500_000;
const MAX_LISTED = 10;
/** Python prints a class or an object between angle brackets, and that is no page. */
const MARKUP = /^\s*<(?:[!?]|html|.*<\/)/is;
const UNSEEN = new Set(["script", "style"]);
const KEPT_AT_EACH_END = MAX_BLANK_LENGTH / 2 - 2;

/** Empty if the value has no field that tells of an error. */
export function errorFieldIn(value: Json | undefined): string {
  if (typeof value === "string") return value;
  if (Array.isArray(value)) return value.slice(0, MAX_LISTED).map(errorFieldIn).filter(Boolean).join("; ");
  if (!isObject(value)) return "";
  const parts = FIELDS.split(" ").map((field) => value[field]);
  const words =
    [...parts.filter(isObject), ...parts.filter((part) => !isObject(part))].map(errorFieldIn).find(Boolean) ?? "";
  // FastAPI names the field that it misses here.
  return words && Array.isArray(value.loc) ? `${value.loc.join(".")}: ${words}` : words;
}

/** Laravel and ASP.NET list under `errors` what is wrong with each field, and say only "invalid" beside that. */
function fieldErrorsIn(value: Json | undefined): string {
  if (!isObject(value) || !isObject(value.errors)) return "";
  const lists = Object.entries(value.errors).filter(([, faults]) => Array.isArray(faults) && faults.length > 0);
  return errorFieldIn(lists.slice(0, MAX_LISTED).map(([field, faults]) => `${field}: ${errorFieldIn(faults)}`));
}

/** An error page says the same in its title and its heading. */
function pageText(html: string): string {
  const pieces = [""];
  let isUnseen = false;
  const cross = (isOpening: boolean) => (name: string) => {
    if (UNSEEN.has(name)) isUnseen = isOpening;
    pieces.push("");
  };
  const ontext = (text: string): void => void (isUnseen || pieces.push(pieces.pop() + text));
  const handlers = { ontext, onopentagname: cross(true), onclosetag: cross(false) };
  new Parser(handlers, { recognizeCDATA: true }).end(html.slice(0, MAX_PAGE_LENGTH));
  return [...new Set(pieces.map((piece) => piece.trim()))].join(" ");
}

const squeezed = (text: string): string => stripVTControlCharacters(text).replace(/\s+/g, " ").trim();

/** One line. A long text keeps both its ends, since a traceback names its error first or last, by language. */
export function errorMessageIn(body: string | null): string {
  const text = body ?? "";
  if (MARKUP.test(text.slice(0, MAX_PAGE_LENGTH))) return squeezed(pageText(text));
  const json = tryParseJson(text);
  // Stringified again, Chinese shows as characters, where Python and PHP write \u escapes.
  const words = squeezed(
    fieldErrorsIn(json) || errorFieldIn(json) || (json === undefined ? text : JSON.stringify(json)),
  );
  if (words.length <= MAX_BLANK_LENGTH) return words;
  return `${words.slice(0, KEPT_AT_EACH_END)} … ${words.slice(-KEPT_AT_EACH_END)}`.toWellFormed();
}
