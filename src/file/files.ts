// The files that travel with a task or a result.

import { extname } from "node:path";
import sanitize from "sanitize-filename";
import { type Problem, problem } from "../base/error.js";
import { asText, isObject, type Json } from "../base/json/json.js";
import type { Picture } from "../base/model/messages.js";
import { sha256 } from "../base/text.js";
import type { Blobs, FileInfo, FileText, GivenFile } from "./types.js";

export const MAX_FILES = 100;

/** In characters, so that a name fits in 255 bytes even with a number added. */
const MAX_STEM_LENGTH = 50;
const MAX_EXTENSION_LENGTH = 10;
/** Only the end of a longer name is looked at, since the work on it grows faster than its length. */
const MAX_PATH_LENGTH = 1024;

/** A name that is no path, no hidden file, no flag and no Windows device, and that cannot disguise its extension. */
function safeName(given: string): string {
  const last = given.slice(-MAX_PATH_LENGTH).toWellFormed().normalize().split(/[/\\]/).findLast(Boolean) ?? "";
  const name = last.replace(/[\p{Cf}\p{Cc}]/gu, "").replace(/^[\s.-]+|[\s.]+$/g, "");
  const extension = extname(name).length <= MAX_EXTENSION_LENGTH ? extname(name) : "";
  const stem = [...name.slice(0, name.length - extension.length)].slice(0, MAX_STEM_LENGTH).join("");
  const [safeStem, safeExtension] = [stem, extension].map((part) => sanitize(part, { replacement: "_" }));
  return `${safeStem || "file"}${safeExtension}`;
}

/** `report.pdf`, then `report (2).pdf`. */
export function numberedName(name: string, number: number): string {
  const extension = extname(name);
  return number === 1 ? name : `${name.slice(0, name.length - extension.length)} (${number})${extension}`;
}

/**
 * Names are compared as a file system that ignores case would. Of too many files it packs one more than may travel,
 * which is enough for `excessOf` to refuse them.
 */
export function packFiles(given: readonly GivenFile[]): { files: FileInfo[]; blobs: Blobs } {
  const blobs = new Map<string, Uint8Array>();
  const taken = new Set<string>();
  const files = given.slice(0, MAX_FILES + 1).map(({ name: asGiven, bytes }): FileInfo => {
    const safe = safeName(asGiven);
    let name = safe;
    for (let number = 2; taken.has(name.toLowerCase()); number++) name = numberedName(safe, number);
    taken.add(name.toLowerCase());
    const hash = sha256(bytes);
    blobs.set(hash, bytes);
    return { name, sizeBytes: bytes.length, sha256: hash };
  });
  return { files, blobs };
}

export function bytesIn(files: readonly FileInfo[]): number {
  return files.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
}

export function excessOf(files: readonly FileInfo[], { maxFileBytes }: { maxFileBytes: number }): Problem | null {
  if (files.length > MAX_FILES) return problem("files_too_many", { limit: MAX_FILES });
  return bytesIn(files) > maxFileBytes ? problem("files_too_large", { limit: maxFileBytes }) : null;
}

export function filesAsText(files: readonly FileText[]): string[] {
  return files.map(({ name, text }) => `--- ${name} ---\n${text ?? "(This file has no text that could be read.)"}`);
}

/** For a peer that takes no files: their text, as part of the input. One that needs an object gets it as a field. */
export function foldIntoInput(input: Json, files: readonly FileText[], needsObject: boolean): Json {
  if (!needsObject) return [input === null ? [] : asText(input), filesAsText(files)].flat().join("\n\n");
  const fields = input ?? {};
  return isObject(fields) ? { ...fields, attached_files: files.map(({ name, text }) => ({ name, text })) } : input;
}

/** The kinds that models take, by their first bytes in hex. */
const SIGNATURES = {
  "image/png": /^89504e470d0a1a0a0000000d49484452/,
  "image/jpeg": /^ffd8ff/,
  "image/gif": /^474946383[79]61/,
  "image/webp": /^52494646.{8}57454250/,
};

/** A file's kind is told by its content. Null if it is no picture that a model takes. */
export function pictureIn(bytes: Uint8Array): Picture | null {
  const start = Buffer.from(bytes.subarray(0, 16)).toString("hex");
  const mediaType = Object.entries(SIGNATURES).find(([, signature]) => signature.test(start))?.[0];
  return mediaType ? { mediaType, bytes } : null;
}
