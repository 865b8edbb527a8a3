// Keeps every answer within what a client takes. Claude Code refuses one above 25,000 tokens. Tokenizers differ most on
// rare characters, but none makes more than a token of a byte, so bytes are what is counted.

import { isObject, writeJson } from "../base/json/json.js";

/** The rest of the 25,000 is for the notice, and for what the client wraps around an answer. */
const MAX_ANSWER_BYTES = 23_500;
/** A third of that, for a part that must leave room for others. */
const MAX_PART_BYTES = 7800;

const MORE = "This is one page. For the rest of each text and list, repeat the call with `offset` set to `nextOffset`.";

/** The same stretch of each text, by characters, or of each list, by entries. */
export interface Page {
  text(whole: string): string;
  list<Entry>(whole: Entry[]): Entry[];
}

function fits(value: unknown, maxBytes: number): boolean {
  return Buffer.byteLength(writeJson(value)) <= maxBytes;
}

/** What `make` gives for the greatest length that fits, or for 1. */
function longest<Made>(make: (length: number) => Made, maxBytes: number): Made {
  const whole = make(maxBytes);
  if (fits(whole, maxBytes)) return whole;
  let [least, most] = [1, maxBytes];
  while (least < most) {
    const length = Math.ceil((least + most) / 2);
    if (fits(make(length), maxBytes)) least = length;
    else most = length - 1;
  }
  return make(least);
}

/** Half of a surrogate pair would be lost on both pages. */
function boundary(text: string, index: number): number {
  return (text.codePointAt(index - 1) ?? 0) > 0xffff ? index + 1 : index;
}

function pageAt(offset: number, length: number, show: (page: Page) => object, more: string): object {
  const nextOffset = offset + length;
  let hasMore = false;
  const shown = show({
    text(whole) {
      hasMore ||= whole.length > boundary(whole, nextOffset);
      return whole.slice(boundary(whole, offset), boundary(whole, nextOffset));
    },
    list(whole) {
      hasMore ||= whole.length > nextOffset;
      return whole.slice(offset, nextOffset);
    },
  });
  return hasMore ? { ...shown, nextOffset, more } : shown;
}

/** As much from `offset` on as fits, with `nextOffset` if anything is left. */
export function paged(offset: number, show: (page: Page) => object, more: string = MORE): object {
  return longest((length) => pageAt(offset, length, show, more), MAX_ANSWER_BYTES);
}

const WHOLE: Page = { text: (whole) => whole, list: (whole) => whole };
const BLANK: Page = { text: () => "", list: () => [] };

/**
 * An answer whose bulk is under `key`. If that is too large by more than its long texts, as with hundreds of skills, it
 * comes as its JSON text, under `json`. `rest` has no say in that, since it may differ from page to page.
 */
export function pagedUnder(
  key: string,
  offset: number,
  rest: object,
  show: (page: Page) => object,
  more?: string,
): object {
  if (fits(show(BLANK), 2 * MAX_PART_BYTES)) return paged(offset, (page) => ({ ...rest, [key]: show(page) }), more);
  const json = writeJson(show(WHOLE));
  return paged(offset, (page) => ({ ...rest, [key]: { json: page.text(json) } }), more);
}

function cut(value: unknown, length: number): unknown {
  if (typeof value === "string") return value.length > length ? `${value.slice(0, boundary(value, length))}…` : value;
  if (Array.isArray(value)) return value.slice(0, length).map((each) => cut(each, length));
  if (!isObject(value)) return value;
  const kept = Object.entries(value).slice(0, length);
  return Object.fromEntries(kept.map(([name, each]) => [cut(name, length), cut(each, length)]));
}

/** With the start of each text and list under `untrusted`, if the whole is too large. `hint` says where the rest is. */
export function abridged<Entry extends { untrusted: unknown }>(
  entry: Entry,
  hint: string,
  maxBytes: number = MAX_PART_BYTES,
): Entry {
  if (fits(entry, maxBytes)) return entry;
  return longest((length) => ({ ...entry, abridged: hint, untrusted: cut(entry.untrusted, length) }), maxBytes);
}
