// The stored files that a page can show, told by their content.

import { sql } from "kysely";
import type { Db } from "../store/schema.js";
import { pictureIn } from "./files.js";

const SVG = "image/svg+xml";
/** Room for what a drawing program writes before the root element. */
const HEAD_BYTES = 4096;
const PROLOG = /<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>[]*(?:\[.*?\]\s*)?>/gs;

function typeOf(head: Uint8Array): string | null {
  const isSvg = (): boolean => /^\s*<svg[\s/>]/.test(new TextDecoder().decode(head).replace(PROLOG, ""));
  return pictureIn(head)?.mediaType ?? (isSvg() ? SVG : null);
}

/** The media type of a PNG, a JPEG, a GIF, a WebP or an SVG, and otherwise null. */
export async function pictureTypeOf(db: Db, taskKey: string, sha256: string): Promise<string | null> {
  const row = await db
    .selectFrom("files")
    .select(sql<Uint8Array | null>`substr(bytes, 1, ${sql.lit(HEAD_BYTES)})`.as("head"))
    .where("taskKey", "=", taskKey)
    .where("sha256", "=", sha256)
    .executeTakeFirst();
  return row?.head ? typeOf(row.head) : null;
}

/** Models often leave it out, and a browser then draws nothing. Latin-1 gives every other byte back as it was. */
function withNamespace(svg: Buffer): Buffer {
  const text = svg.toString("latin1");
  if (/\sxmlns\s*=/.test(text.slice(0, 2 * HEAD_BYTES))) return svg;
  return Buffer.from(text.replace(/<svg(?=[\s/>])/, '<svg xmlns="http://www.w3.org/2000/svg"'), "latin1");
}

/** For an `<img>`, in which an SVG runs no script and loads nothing. Null if it is no picture. */
export function dataUrlOf(bytes: Uint8Array): string | null {
  const [type, buffer] = [typeOf(bytes.subarray(0, HEAD_BYTES)), Buffer.from(bytes)];
  return type && `data:${type};base64,${(type === SVG ? withNamespace(buffer) : buffer).toString("base64")}`;
}
