// A message's or an artifact's parts: text, data and files.

import type { Part } from "@a2a-js/sdk";
import mime from "mime/lite";
import type { Json, JsonObject } from "../../../base/json/json.js";
import type { GivenFile } from "../../../file/types.js";
import { BYTES } from "./names.js";

export interface Contents {
  texts: string[];
  values: Json[];
  files: GivenFile[];
  /** Files that are given by their URLs, as lines of text. Those that may be fetched have been by now. */
  links: string[];
}

export function contentsOf(parts: readonly Part[]): Contents {
  const contents: Contents = { texts: [], values: [], files: [], links: [] };
  for (const { content, filename, mediaType } of parts) {
    if (content?.$case === "text") contents.texts.push(String(content.value ?? ""));
    if (content?.$case === "data") contents.values.push(content.value as Json);
    if (content?.$case === "url") contents.links.push([filename, content.value].filter(Boolean).join(": "));
    if (content?.$case === "raw")
      contents.files.push({ name: filename || `file.${mime.getExtension(mediaType) ?? "bin"}`, bytes: content.value });
  }
  return contents;
}

/** Undefined if there are none. */
export function oneValue(values: Json[]): Json | undefined {
  return values.length > 1 ? values : values[0];
}

/** All but the files' bytes. */
export function asProse(parts: readonly Part[] = []): string {
  const { texts, values, links } = contentsOf(parts);
  return [...texts, ...values.map((value) => JSON.stringify(value)), ...links].join("\n");
}

/** A type that is not among `modes` gives way to plain bytes, if those are. */
export function filePart({ name, bytes }: GivenFile, modes: readonly string[] = []): JsonObject {
  const type = mime.getType(name) ?? BYTES;
  const mediaType = !modes.includes(type) && modes.includes(BYTES) ? BYTES : type;
  return { raw: Buffer.from(bytes).toString("base64"), filename: name, mediaType };
}
