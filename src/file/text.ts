// The text of a file, for whoever cannot open it: a model with no tools, or a peer that takes no files.

import { guessText } from "../base/encoding.js";
import { NodeError } from "../base/error.js";
import { inPackage } from "../base/package.js";
import { SECOND_MS } from "../base/time.js";
import { limited } from "../base/within.js";
import type { FileText, GivenFile } from "./types.js";

/** For all of one task's files together. */
const MAX_READING_MS = 60 * SECOND_MS;
const CEILINGS = { maxOutputBytes: 20_000_000, maxRunMemoryBytes: 1e9, maxRunProcesses: 8, maxRunDiskBytes: 1e8 };

/** By way of the package's root, so that the source finds the compiled program too. */
const READER = inPackage("dist/file/reader.js");

export interface Reading {
  /** Folders that the reader's sandbox must not show: the node's own. */
  hidden?: string[];
  /** Where no sandbox can be made, fail. Without this the files count as the owner's own, and are read all the same. */
  needsSandbox?: boolean;
  signal?: AbortSignal;
}

/** The kinds of file whose text takes a parser. */
export function documentKind(bytes: Uint8Array): "pdf" | "docx" | null {
  const start = Buffer.from(bytes.subarray(0, 5)).toString("latin1");
  return start === "%PDF-" ? "pdf" : start.startsWith("PK\x03\x04") ? "docx" : null;
}

/** A document can be built to make its parser hang, swell or run code, so each is read by a process in a sandbox. */
async function readDocument(kind: string, input: Uint8Array, reading: Required<Reading>): Promise<string | null> {
  const [{ execute }, { inRunFolder }, { whyNoSandbox }, { programPaths }, { isWithin, realPathsOf }] =
    await Promise.all([
      import("../sandbox/execute.js"),
      import("../sandbox/folder.js"),
      import("../sandbox/probe.js"),
      import("../sandbox/program.js"),
      import("../sandbox/paths.js"),
    ]);
  const { needsSandbox, signal } = reading;
  // Errandry may be installed inside the node's folder. The reader is then shown its own files there, and no others.
  const hidden = realPathsOf(reading.hidden).filter((folder) => !isWithin(READER, folder));
  const lacking = await whyNoSandbox();
  if (lacking && needsSandbox) throw new NodeError(lacking);
  const [program, args] = [process.execPath, [READER, kind]];
  const policy = lacking ? null : { read: programPaths(program, args), write: [], hidden, network: false };
  return inRunFolder((folder) =>
    execute({ program, args, env: {}, input, folder, policy }, CEILINGS, signal).then(
      ({ status, stdout }) => (status === 0 && stdout.toString().trim()) || null,
      () => null,
    ),
  );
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
