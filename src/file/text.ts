// The text of a file, for whoever cannot open it: a model with no tools, or a peer that takes no files.

import { guessText } from "../base/encoding.js";
import { SECOND_MS } from "../base/time.js";
import { limited } from "../base/within.js";
import { type Reading, runReader } from "./document.js";
import type { FileText, GivenFile, ReaderJob } from "./types.js";

/** For all of one task's files together. */
const MAX_READING_MS = 60 * SECOND_MS;
const MAX_TEXT_BYTES = 20_000_000;

export type { Reading };

/** The kinds of file whose text takes a parser. A zip file has the names of its parts in the clear. */
export function documentKind(given: Uint8Array): "pdf" | "docx" | "xlsx" | null {
  const bytes = Buffer.from(given.buffer, given.byteOffset, given.length);
  const start = bytes.toString("latin1", 0, 5);
  if (!start.startsWith("PK\x03\x04")) return start === "%PDF-" ? "pdf" : null;
  return bytes.includes("xl/workbook.xml") && !bytes.includes("word/document") ? "xlsx" : "docx";
}

async function readDocument(kind: ReaderJob, input: Uint8Array, reading: Required<Reading>): Promise<string | null> {
  const exit = await runReader([kind], input, MAX_TEXT_BYTES, reading);
  return (!(exit instanceof Error) && exit.status === 0 && exit.stdout.toString().trim()) || null;
}

/** A file's kind is told by its content. An image, a scan and a damaged document all have no text. */
export async function textsOf(
  files: readonly GivenFile[],
  { hidden = [], needsSandbox = false, signal: stop = new AbortController().signal }: Reading = {},
): Promise<FileText[]> {
  const reading = { hidden, needsSandbox, signal: limited(stop, MAX_READING_MS) };
  const texts: FileText[] = [];
  for (const { name, bytes } of files) {
    const kind = documentKind(bytes);
    texts.push({
      name,
      text: kind ? await readDocument(kind, bytes, reading) : ((await guessText(bytes))?.text ?? null),
    });
  }
  return texts;
}
