// JSON as people pass it on: in a code fence, or with chat around it.

import { fail } from "../error.js";
import { type Json, type JsonLimits, parseJson } from "./json.js";

export interface ObjectText {
  start: number;
  text: string;
}

/** What may stand between the strings of a JSON text. */
const BETWEEN_STRINGS = /[\s\d,:[\]+.Eaeflnrstu-]/;

/** Where the object that opens at `start` ends, or where it stops being JSON. */
function endOfObject(text: string, start: number): number {
  let depth = 0;
  let isInString = false;
  for (let index = start; index < text.length; index++) {
    const mark = text.charAt(index);
    if (isInString) {
      if (mark === "\n") return index;
      if (mark === "\\") index += 1;
      else if (mark === '"') isInString = false;
    } else if (mark === '"') isInString = true;
    else if (mark === "{") depth += 1;
    else if (mark === "}" ? --depth === 0 : !BETWEEN_STRINGS.test(mark)) return index + 1;
  }
  return text.length;
}

/** Each outermost span that opens as a JSON object, whole or broken. It takes linear time. */
export function findObjects(text: string): ObjectText[] {
  const pieces: ObjectText[] = [];
  const opening = /\{\s{0,200}"/g;
  for (let found = opening.exec(text); found; found = opening.exec(text)) {
    opening.lastIndex = endOfObject(text, found.index);
    pieces.push({ start: found.index, text: text.slice(found.index, opening.lastIndex) });
  }
  return pieces;
}

/** Chat programs indent with spaces that JSON does not know. No JSON string spans lines, so no value changes. */
export function withPlainIndents(text: string): string {
  return text.replace(/(?<=^|\n)[ \t\u00a0\u3000\ufeff]+/g, (indent) => " ".repeat(indent.length));
}

/** The one JSON document in a text. An error gives the line that it has in the whole. */
export function parsePasted(given: string, limits: JsonLimits): Json {
  const text = withPlainIndents(given);
  const inPlace = ({ start, text: piece }: ObjectText): Json =>
    parseJson(text.slice(0, start).replace(/[^\n]/g, " ") + piece, limits);
  if (/^\s*\[\s*[[\]{"]/.test(text)) return parseJson(text, limits);
  const fencedList = /(?<=^ ?```\w{0,9} ?\r?\n) ?\[/m.exec(text);
  if (fencedList)
    return inPlace({ start: fencedList.index, text: text.slice(fencedList.index).split(/^ ?```/m)[0] ?? "" });
  const [first, ...others] = findObjects(text);
  // An object that opens wrongly must not give way to one inside it.
  if (!first || /\{\s*(['“/]|\w+\s*:)/.test(text.slice(0, first.start))) return parseJson(text, limits);
  const value = inPlace(first);
  return others.every((other) => other.text === first.text)
    ? value
    : fail("json_several", { count: others.length + 1 });
}
