// A document can be built to make its parser hang, swell or run code, so each is read by a process in a sandbox.

import { NodeError } from "../base/error.js";
import { inPackage } from "../base/paths.js";
import type { Exit } from "../sandbox/execute.js";
import { MAX_READER_BYTES, type ReaderJob } from "./types.js";

/** By way of the package's root, so that the source finds the compiled program too. */
const READER = inPackage("dist/file/reader.js");
const HEAP_SHARE = 0.8;
const CEILINGS = { maxRunProcesses: 8, maxRunDiskBytes: 1e8 };

export interface Reading {
  /** Folders that the reader's sandbox must not show: the node's own. */
  hidden?: string[];
  /** Where no sandbox can be made, fail. Without this the files count as the owner's own, and are read all the same. */
  needsSandbox?: boolean;
  signal?: AbortSignal;
}

/** `words` are the arguments of reader.ts. It gives the error if the reader cannot start, or passes a ceiling. */
export async function runReader(
  words: [ReaderJob, ...string[]],
  input: Uint8Array,
  maxOutputBytes: number,
  reading: Required<Reading>,
): Promise<Exit | Error> {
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
  const maxRunMemoryBytes = MAX_READER_BYTES[words[0]];
  // Left to itself, the heap would pass the ceiling with garbage.
  const heap = `--max-old-space-size=${Math.floor((HEAP_SHARE * maxRunMemoryBytes) / 2 ** 20)}`;
  const [program, args] = [process.execPath, [heap, READER, ...words]];
  const policy = lacking ? null : { read: programPaths(program, [READER]), write: [], hidden, network: false };
  // A date in a workbook has no time zone, and must not be given the machine's.
  const launch = { program, args, env: { TZ: "UTC" }, input, policy };
  return inRunFolder((folder) =>
    execute({ ...launch, folder }, { ...CEILINGS, maxRunMemoryBytes, maxOutputBytes }, signal).catch(
      (error: Error) => error,
    ),
  );
}
