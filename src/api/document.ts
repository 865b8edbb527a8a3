import type { Json, JsonObject } from "../base/json/json.js";
import { parsePasted } from "../base/json/pasted.js";
import type { Context } from "../runtime/context.js";
import { readSettings } from "../settings/queries.js";

/** A file's JSON, as its value or as text, which may have a code fence or chat around it. */
export type Document = string | JsonObject | JsonObject[];

export async function readDocument({ store }: Context, document: Document): Promise<Json> {
  return parsePasted(
    typeof document === "string" ? document : JSON.stringify(document),
    await store.read(readSettings),
  );
}

/** Of plain text, a .docx, an .xlsx or a PDF. Null if it has none. */
export async function textOfFile(bytes: Uint8Array): Promise<string | null> {
  return (await (await import("../file/text.js")).textsOf([{ name: "", bytes }]))[0]?.text ?? null;
}
