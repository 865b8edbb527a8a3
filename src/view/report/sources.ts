// The sources that the steps' outputs cite, each with one number however many cite it.

import { isObject, type Json, type JsonObject } from "../../base/json/json.js";
import type { CitedSource } from "../shapes/index.js";

export const CITING_FIELD = /^(sources?|source_urls?|urls?|references|citations)$/i;
const DATES = ["date", "published", "published_at"];
/** Chinese has no space after a URL, so its punctuation and curly quotes end one. */
const IN_URL = "[^\\s<>\"'`()[\\]\\u2014\\u2018-\\u201f\\u2026\\u3000-\\u303f\\uff00-\\uffef]";
/** Brackets belong to it in pairs. The end of a sentence or of an emphasis does not. */
export const URL_IN_TEXT = new RegExp(`https?://(?:(?!\\*\\*)${IN_URL}|\\(${IN_URL}*\\)){1,8000}(?<![.,;:!?*~])`, "g");

function textIn(entry: JsonObject, ...fields: string[]): string | null {
  const found = fields.map((field) => entry[field]).find((value) => typeof value === "string" && value.trim() !== "");
  return typeof found === "string" ? found : null;
}

function locationOf(entry: Json): string | null {
  if (typeof entry === "string") return entry.trim() || null;
  if (!isObject(entry)) return null;
  const title = textIn(entry, "title", "name");
  return textIn(entry, "url", "link", "path") ?? (title && [title, textIn(entry, ...DATES) ?? []].flat().join(", "));
}

/** Null unless each entry of the field names a source. */
export function locationsIn(value: Json): string[] | null {
  const locations = [value].flat().map(locationOf);
  return locations.every((each) => each !== null) ? locations : null;
}

function citationsIn(value: Json): Json[] {
  if (Array.isArray(value)) return value.flatMap(citationsIn);
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([field, each]) =>
    CITING_FIELD.test(field) && locationsIn(each) ? [each].flat() : citationsIn(each),
  );
}

/** What stands before a source's location. */
export function captionOf({ title, location, date, note }: CitedSource): string {
  const isItsOwnCaption = [title, `${title}, ${date}`].includes(location);
  return (isItsOwnCaption ? [note] : [title, date, note]).filter(Boolean).join(" · ");
}

export function collectSources(outputs: [stepId: string, output: Json][]): CitedSource[] {
  const sources = new Map<string, CitedSource>();
  for (const [stepId, output] of outputs) {
    for (const entry of typeof output === "string" ? (output.match(URL_IN_TEXT) ?? []) : citationsIn(output)) {
      const location = locationOf(entry) ?? "";
      const blank = { number: sources.size + 1, location, title: null, date: null, note: null, steps: [] };
      const source: CitedSource = sources.get(location) ?? blank;
      sources.set(location, source);
      if (source.steps.at(-1) !== stepId) source.steps.push(stepId);
      if (!isObject(entry)) continue;
      source.title ??= textIn(entry, "title", "name");
      source.date ??= textIn(entry, ...DATES);
      source.note ??= textIn(entry, "note");
    }
  }
  return [...sources.values()];
}
