// The files that a command is given, to read or to write. `-` stands for standard input.

import { createReadStream, existsSync, openAsBlob } from "node:fs";
import { stat } from "node:fs/promises";
import { basename } from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { readUpTo } from "../base/async.js";
import { writeWhole } from "../base/atomic-files.js";
import { savedText } from "../base/encoding.js";
import { codeOf, fail, messageOf } from "../base/error.js";
import { fileText } from "../base/escape.js";
import { DEFAULT_JSON_LIMITS, type Json, type JsonLimits, parseJson } from "../base/json/json.js";
import type { Shell } from "./shell.js";

/** What followed the first line of standard input, once that has been taken. */
let restOfInput: Buffer | null = null;

/** A file, or standard input for `-`. Reading stops at the size limit. */
async function readBytes(
  path: string,
  { maxMessageBytes: limit }: Pick<JsonLimits, "maxMessageBytes"> = DEFAULT_JSON_LIMITS,
  tooLarge: "too_large" | "data_too_large" | "files_too_large" = "too_large",
): Promise<Buffer> {
  const stream = path !== "-" ? createReadStream(path) : restOfInput ? Readable.from([restOfInput]) : process.stdin;
  const bytes = await readUpTo(stream, limit).catch((error: unknown) =>
    fail("file_unreadable", { path, detail: messageOf(error) }),
  );
  return bytes ?? fail(tooLarge, { limit });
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
  shell: Shell,
  paths: string[] | undefined,
): Promise<{ name: string; bytes: Buffer }[]> {
  const limit = await (await shell.node()).config.get("maxFileBytes");
  const files = [];
  for (const path of paths ?? []) {
    files.push({
      name: path === "-" ? "stdin" : basename(path),
      bytes: await readBytes(path, { maxMessageBytes: limit }, "files_too_large"),
    });
  }
  return files;
}

/** Within the node's limits. */
export async function readAs(
  shell: Shell,
  path: string,
  form: "text" | "bytes" | "records",
): Promise<string | Buffer | Blob> {
  const limits = await (await shell.node()).config.all();
  if (form !== "records") return (form === "text" ? readText : readBytes)(path, limits);
  // A file is read as it is loaded. A pipe cannot be read twice, as finding its encoding needs, so it is held in memory.
  const found = path === "-" ? null : await stat(path).catch(() => null);
  return found?.isFile()
    ? openAsBlob(path)
    : readBytes(path, { maxMessageBytes: limits.maxDataBytes }, "data_too_large");
}

/** JSON, or `@FILE` for a file of it. */
export async function readJson(given: string, limits: JsonLimits): Promise<Json> {
  return parseJson(given.startsWith("@") ? await readText(given.slice(1), limits) : given, limits);
}

/** Writes the file `out`, and says so. */
export async function writeOut(
  shell: Shell,
  out: string,
  content: string | AsyncIterable<string>,
  phrase: "wrote" | "receiptWritten" = "wrote",
): Promise<void> {
  await writeWhole(out, content, shell.interruption());
  await shell.print({ file: out }, () => shell.say(phrase, { file: out }));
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
  await writeOut(shell, out, escaped());
}
