// A document can be built to make its parser hang, swell or run code, so each is read by a process in a sandbox.

import { NodeError } from "../base/error.js";
import { inPackage } from "../base/paths.js";
import { type Exit, execute } from "../sandbox/execute.js";
import { inRunFolder } from "../sandbox/folder.js";
import { isWithin, realPathsOf } from "../sandbox/paths.js";
import { whyNoSandbox } from "../sandbox/probe.js";
import { programPaths } from "../sandbox/program.js";
import { MAX_PARSER_BYTES, type ParserMode } from "./types.js";

/** By way of the package's root, so that the source finds the compiled program too. */
const PARSER = inPackage("dist/file/parser.js");
const HEAP_SHARE = 0.8;
const CEILINGS = { maxRunProcesses: 8, maxRunDiskBytes: 1e8 };

export interface ParserOptions {
  /** Folders that the parser's sandbox must not show: the node's own. */
  hidden?: string[];
  /** Where no sandbox can be made, fail. Without this the files count as the owner's own, and are read all the same. */
  needsSandbox?: boolean;
  signal?: AbortSignal;
}

/** Runs parser.ts. It returns the error if that cannot start, or passes a ceiling. */
export async function runParser(
  parserArgs: [ParserMode, ...string[]],
  input: Uint8Array,
  maxOutputBytes: number,
  options: Required<ParserOptions>,
): Promise<Exit | Error> {
  const { needsSandbox, signal } = options;
  // Errandry may be installed inside the node's folder. The parser is then shown its own files there, and no others.
  const hidden = realPathsOf(options.hidden).filter((folder) => !isWithin(PARSER, folder));
  const lacking = await whyNoSandbox();
  if (lacking && needsSandbox) throw new NodeError(lacking);
  const maxRunMemoryBytes = MAX_PARSER_BYTES[parserArgs[0]];
  // Left to itself, the heap would pass the ceiling with garbage.
  const heap = `--max-old-space-size=${Math.floor((HEAP_SHARE * maxRunMemoryBytes) / 2 ** 20)}`;
  const [program, args] = [process.execPath, [heap, PARSER, ...parserArgs]];
  const policy = lacking ? null : { read: programPaths(program, [PARSER]), write: [], hidden, network: false };
  // A date in a workbook has no time zone, and must not be given the machine's.
  const launch = { program, args, env: { TZ: "UTC" }, input, policy };
  const ceilings = { ...CEILINGS, maxRunMemoryBytes, maxOutputBytes };
  return inRunFolder((folder) => execute({ ...launch, folder }, ceilings, signal).catch((error: Error) => error));
}
