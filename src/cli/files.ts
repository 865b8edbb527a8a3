// The files that a command is given, to read or to write. `-` stands for standard input.

import { createReadStream, existsSync } from "node:fs";
import { basename } from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { savedText } from "../base/encoding.js";
import { codeOf, fail, messageOf, NodeError } from "../base/error.js";
import { DEFAULT_JSON_LIMITS, type JsonLimits } from "../base/json.js";
import { writeWhole } from "../base/whole-files.js";
import { fileText } from "../screen/escape.js";
import type { Shell } from "./shell.js";

/** What followed the first line of standard input, once that has been taken. */
let restOfInput: Buffer | null = null;

/** A file, or standard input for `-`. Reading stops at the size limit. */
export async function readBytes(
  path: string,
  { maxMessageBytes: limit }: Pick<JsonLimits, "maxMessageBytes"> = DEFAULT_JSON_LIMITS,
  tooLarge: "too_large" | "data_too_large" | "files_too_large" = "too_large",
): Promise<Buffer> {
  const stream = path !== "-" ? createReadStream(path) : restOfInput ? Readable.from([restOfInput]) : process.stdin;
  const chunks: Buffer[] = [];
  let sizeBytes = 0;
  try {
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      sizeBytes += chunk.length;
      if (sizeBytes > limit) fail(tooLarge, { limit });
      chunks.push(chunk);
    }
  } catch (error) {
    if (error instanceof NodeError) throw error;
    fail("file_unreadable", { path, detail: messageOf(error) });
  }
  return Buffer.concat(chunks);
}

export async function readText(path: string, limits?: JsonLimits): Promise<string> {
  return savedText(await readBytes(path, limits));
}

/** The rest is left for whatever else reads standard input. */
export async function readFirstLine(): Promise<string> {
  const bytes = await readBytes("-");
  const end = bytes.includes("\n") ? bytes.indexOf("\n") : bytes.length;
  restOfInput = bytes.subarray(end + 1);
  return (await savedText(bytes.subarray(0, end))).replace(/\r$/, "");
}

/** A card, an invite or a URL: the text itself, or a file that has it. */
export async function readPeerSource(given: string, limits: JsonLimits): Promise<string> {
  if (/errandry-invite:|\{\s*"|^https?:\/\//i.test(given)) return given;
  return given === "-" || existsSync(given) ? readText(given, limits) : fail("source_unknown", { source: given });
}

export async function readAttachments(
  paths: string[] | undefined,
  limit: number,
): Promise<{ name: string; bytes: Buffer }[]> {
  const files = [];
  for (const path of paths ?? []) {
    files.push({
      name: path === "-" ? "stdin" : basename(path),
      bytes: await readBytes(path, { maxMessageBytes: limit }, "files_too_large"),
    });
  }
  return files;
}

export function writeOut(path: string, text: string): Promise<void> {
  return writeWhole(path, text);
}

/** An export, to standard output or to the file `out`. */
export async function writeExport(shell: Shell, pieces: AsyncIterable<string>, out: string | undefined): Promise<void> {
  async function* escaped(): AsyncGenerator<string> {
    for await (const piece of pieces) yield fileText(piece);
  }
  if (out === undefined) {
    return pipeline(escaped, process.stdout, { end: false }).catch((error: unknown) => {
      if (codeOf(error) !== "EPIPE") throw error;
    });
  }
  await writeWhole(out, escaped(), shell.interruption());
  await shell.print({ file: out }, () => shell.say("wrote", { file: out }));
}
