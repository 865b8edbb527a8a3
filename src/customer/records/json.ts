// Reads records from JSON, one at a time: a list, one object on each line, or a single object.

import { fail, NodeError, problem } from "../../base/error.js";
import {
  isObject,
  type Json,
  type JsonLimits,
  type JsonObject,
  parseJson,
  tryParseJson,
} from "../../base/json/json.js";

type Text = AsyncIterable<string>;

/** A segment of the file, and where it starts. */
interface Segment {
  text: string;
  line: number;
  column: number;
}

function checkLength({ text, line }: Segment, { maxMessageBytes: limit }: JsonLimits): void {
  if (text.length > limit) fail("record_too_large", { line, limit });
}

function parse(segment: Segment, limits: JsonLimits): Json {
  try {
    return parseJson(segment.text, limits);
  } catch (error) {
    if (!(error instanceof NodeError)) throw error;
    const { code, blanks } = error.problem;
    if (code === "too_large") fail("record_too_large", { line: segment.line, limit: limits.maxMessageBytes });
    if (code !== "json_malformed") throw error;
    const [line, column] = [Number(blanks.line), Number(blanks.column)];
    const inFile = { line: segment.line + line - 1, column: line === 1 ? segment.column + column - 1 : column };
    throw new NodeError({ ...error.problem, ...problem("json_malformed", inFile) });
  }
}

/** The entries of the list that the text is. Only their bounds are found here, and each is then parsed strictly. */
async function* entriesOf(text: Text, limits: JsonLimits): AsyncGenerator<Json> {
  let entry: Segment = { text: "", line: 1, column: 1 };
  let [line, column, previous] = [1, 1, ""];
  let [depth, entries, isInString, isEscaped, isClosed] = [0, 0, false, false, false];
  for await (const piece of text) {
    let start = 0;
    for (let index = 0; index < piece.length; index++) {
      const mark = piece.charAt(index);
      const isStray = depth === 0 && !" \t\r\n".includes(mark) && (isClosed || mark !== "[");
      if (isStray || (isInString && mark === "\n") || (depth === 1 && mark === "}" && !isInString))
        fail("json_malformed", { line, column });
      if (mark === "\r" || (mark === "\n" && previous !== "\r")) line += 1;
      [column, previous] = [mark === "\r" || mark === "\n" ? 1 : column + 1, mark];
      if (isInString) [isInString, isEscaped] = [isEscaped || mark !== '"', !isEscaped && mark === "\\"];
      else if (mark === '"') isInString = true;
      else if (depth === 0 ? mark === "[" : depth === 1 && (mark === "," || mark === "]")) {
        entry.text += piece.slice(start, index);
        isClosed = mark === "]";
        const isEmptyList = isClosed && entries === 0 && entry.text.trim() === "";
        if (depth === 1 && !isEmptyList) yield parse(entry, limits);
        entries += depth;
        [depth, start, entry] = [isClosed ? 0 : 1, index + 1, { text: "", line, column }];
      } else if (mark === "{" || mark === "[") depth += 1;
      else if (mark === "}" || mark === "]") depth -= 1;
    }
    if (depth > 0) entry.text += piece.slice(start);
    checkLength(entry, limits);
  }
  if (isClosed) return;
  // A bracket that was left open has made one entry of all the rest, and the parser can say where.
  parse(entry, limits);
  fail("json_malformed", { line, column });
}

/** The lines that are not empty. */
async function* linesOf(text: Text, limits: JsonLimits): AsyncGenerator<Segment> {
  let open: Segment = { text: "", line: 1, column: 1 };
  let isAfterReturn = false;
  for await (const piece of text) {
    const [first = "", ...others] = piece.slice(isAfterReturn && piece.startsWith("\n") ? 1 : 0).split(/\r\n?|\n/);
    isAfterReturn = piece.endsWith("\r");
    open.text += first;
    checkLength(open, limits);
    for (const next of others) {
      if (open.text.trim() !== "") yield open;
      open = { text: next, line: open.line + 1, column: 1 };
    }
  }
  if (open.text.trim() !== "") yield open;
}

async function isJsonLines(text: Text, limits: JsonLimits): Promise<boolean> {
  let isAfterObject = false;
  for await (const line of linesOf(text, limits)) {
    if (isAfterObject) return true;
    isAfterObject = isObject(tryParseJson(line.text, { ...limits, isUnused: () => true }));
    if (!isAfterObject) break;
  }
  return false;
}

async function* valuesOnLines(text: Text, limits: JsonLimits): AsyncGenerator<Json> {
  for await (const line of linesOf(text, limits)) yield parse(line, limits);
}

/** One record, or a page that was saved from a data route. */
async function* valuesInObject(text: Text, limits: JsonLimits): AsyncGenerator<Json> {
  const whole: Segment = { text: "", line: 1, column: 1 };
  for await (const piece of text) {
    whole.text += piece;
    checkLength(whole, limits);
  }
  const document = parse(whole, limits);
  const isPage = isObject(document) && Object.keys(document).every((key) => key === "records" || key === "next");
  if (isPage && Array.isArray(document.records)) return yield* document.records;
  const inner =
    isObject(document) && Object.entries(document).find(([, value]) => Array.isArray(value) && value.some(isObject));
  if (inner) fail("records_unclear", { field: inner[0] });
  yield document;
}

async function* asRecords(values: AsyncIterable<Json>): AsyncGenerator<JsonObject> {
  let number = 0;
  for await (const value of values) {
    number += 1;
    yield isObject(value) ? value : fail("record_invalid", { number });
  }
}

/** `open` gives the text from its start, which is `head`. `limits` are those of one record. */
export async function readJson(
  open: () => Text,
  head: string,
  limits: JsonLimits,
): Promise<{ format: "json" | "jsonl"; records: AsyncIterable<JsonObject> }> {
  if (/^\s*\[/.test(head)) return { format: "json", records: asRecords(entriesOf(open(), limits)) };
  if (await isJsonLines(open(), limits)) return { format: "jsonl", records: asRecords(valuesOnLines(open(), limits)) };
  return { format: "json", records: asRecords(valuesInObject(open(), limits)) };
}
