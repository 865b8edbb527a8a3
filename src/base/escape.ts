// A peer's text is data. None of it may move the cursor, recolour the terminal or reverse what is shown.

import { writeJson } from "./json/json.js";

/** Control characters but tab and line feed, and the marks that reorder text. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

export function printable(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(UNSAFE, "\ufffd");
}

export function oneLine(text: string): string {
  return printable(text.replace(/[\t\r\n\u2028\u2029]+/g, " "));
}

/** For text whose values are JSON, which escapes the first 32 control characters. This escapes the others too. */
export function fileText(text: string): string {
  return text.replace(UNSAFE, (mark) =>
    mark === "\r" ? mark : `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function jsonText(value: unknown): string {
  return fileText(writeJson(value, 2));
}
