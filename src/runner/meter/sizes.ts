// What a call brings with it, and how many tokens that comes to where its provider has not said.

import { isObject, type JsonObject } from "../../base/json/json.js";
import { dig, textAt } from "../../base/json/lookup.js";
import { estimateTokens } from "../tokens.js";

/** A picture or encrypted reasoning is not read as the text that encodes it. */
const ENCODED = /^(data:[^,]{0,100},)?[\w+/=-]{1000,}$/;
const ENCODED_FIELDS = ["data", "url", "image_url", "file_data", "signature", "encrypted_content"];
const MEDIA = /^(input_)?(image|image_url|audio|audio_url|video_url|file|document)$/;
/** Providers scale a picture down. A document has no such ceiling, and counts by its size. */
const MEDIA_TOKENS = 2000;
const DOCUMENT_CHARACTERS_OF_A_TOKEN = 50;
/** Any other kind of tool is run by the provider, which adds what it finds to the input. */
const OWN_TOOLS = /^(function|custom|namespace|local_shell|apply_patch)$/;

/** The fields that carry what the model has written, in all three APIs. */
const WRITTEN = ["content", "reasoning_content", "reasoning", "text", "thinking", "arguments", "partial_json", "delta"];

/** Every object in it that has a `type`. */
function partsOf(value: unknown): JsonObject[] {
  if (Array.isArray(value)) return value.flatMap(partsOf);
  if (!isObject(value) || value.type === "tool_use") return [];
  return [...(typeof value.type === "string" ? [value] : []), ...Object.values(value).flatMap(partsOf)];
}

/** `isOpaque` means that the provider will count more than the call's text shows. */
export async function estimateInput(body: JsonObject): Promise<{ inputEstimate: number; isOpaque: boolean }> {
  const media = partsOf(body).filter(({ type }) => MEDIA.test(String(type)));
  const sizeOf = (part: JsonObject): number =>
    /image/.test(String(part.type)) ? 0 : Math.ceil(JSON.stringify(part).length / DOCUMENT_CHARACTERS_OF_A_TOKEN);
  let tokens = media.reduce((sum, part) => sum + Math.max(sizeOf(part), MEDIA_TOKENS), 0);
  const text = JSON.stringify(body, (key, value: unknown) => {
    if (typeof value !== "string" || !ENCODED_FIELDS.includes(key) || !ENCODED.test(value.slice(0, 2000))) return value;
    if (key === "signature" || key === "encrypted_content") tokens += MEDIA_TOKENS;
    return "";
  });
  const searches = [body.tools].flat().some((tool) => !OWN_TOOLS.test(textAt(tool, "type") ?? "custom"));
  return { inputEstimate: (await estimateTokens(text)) + tokens, isOpaque: media.length > 0 || searches };
}

/** The field, if any, by which a call names something that the owner keeps with the provider. */
export function storedDataIn(body: JsonObject, ownIds: ReadonlySet<string>): string | undefined {
  for (const part of partsOf(body)) {
    if (part.type === "item_reference" && !ownIds.has(String(part.id))) return "item_reference";
    if (textAt(part, "file_id") ?? textAt(part, "file", "file_id")) return "file_id";
    if (dig(part, "vector_store_ids")) return "vector_store_ids";
  }
  return undefined;
}

/** What the model has written in a response, or in one event of a stream. */
export function writtenIn(value: unknown, key: string = ""): string {
  if (typeof value === "string") return WRITTEN.includes(key) ? value : "";
  if (Array.isArray(value)) return value.map((each) => writtenIn(each, key)).join("");
  if (!isObject(value)) return "";
  // The responses API repeats in its closing events what its deltas have said.
  if (/^response\.(?!.*\.delta$)/.test(String(value.type))) return "";
  if (value.type === "tool_use") return JSON.stringify(value.input ?? "");
  return Object.entries(value)
    .map(([name, each]) => writtenIn(each, name))
    .join("");
}
