// The text of a file, for whoever cannot open it: a model with no tools, or a peer that takes no files.

import { abortAfter } from "../base/async.js";
import { guessText } from "../base/encoding.js";
import { SECOND_MS } from "../base/time.js";
import type { ParserOptions } from "./document.js";
import type { FileText, GivenFile, ParserMode } from "./types.js";

/** For all of one task's files together. */
const MAX_READING_MS = 60 * SECOND_MS;
const MAX_TEXT_BYTES = 20_000_000;

export type { ParserOptions };

/** The kinds of file whose text takes a parser. A zip file has the names of its parts in the clear. */
export function documentKind(given: Uint8Array): "pdf" | "docx" | "xlsx" | null {
  const bytes = Buffer.from(given.buffer, given.byteOffset, given.length);
  const start = bytes.toString("latin1", 0, 5);
  if (!start.startsWith("PK\x03\x04")) return start === "%PDF-" ? "pdf" : null;
  return bytes.includes("xl/workbook.xml") && !bytes.includes("word/document") ? "xlsx" : "docx";
}

async function readDocument(
  kind: ParserMode,
  input: Uint8Array,
  options: Required<ParserOptions>,
): Promise<string | null> {
  const { runParser } = await import("./document.js");
  const exit = await runParser([kind], input, MAX_TEXT_BYTES, options);
  return (!(exit instanceof Error) && exit.status === 0 && exit.stdout.toString().trim()) || null;
}

/** A file's kind is told by its content. An image, a scan and a damaged document all have no text. */
export async function textsOf(
  files: readonly GivenFile[],
  { hidden = [], needsSandbox = false, signal: stop = new AbortController().signal }: ParserOptions = {},
): Promise<FileText[]> {
  const options = { hidden, needsSandbox, signal: abortAfter(stop, MAX_READING_MS) };
  const texts: FileText[] = [];
  for (const { name, bytes } of files) {
    const kind = documentKind(bytes);
    const text = kind ? await readDocument(kind, bytes, options) : ((await guessText(bytes))?.text ?? null);
    texts.push({ name, text });
  }
  return texts;
}
