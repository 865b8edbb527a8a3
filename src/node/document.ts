import { type Json, type JsonObject, parseJson } from "../base/json.js";
import { readSettings } from "../settings/queries.js";
import type { Context } from "./context.js";

/** A file's JSON, as its text or its value. */
export type Document = string | JsonObject | JsonObject[];

export async function readDocument({ store }: Context, document: Document): Promise<Json> {
  return parseJson(typeof document === "string" ? document : JSON.stringify(document), await store.read(readSettings));
}
