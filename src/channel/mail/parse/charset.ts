// A part's bytes as text. Whatever cannot be decoded for certain becomes U+FFFD, which marks it as damaged.

import { isAscii, isUtf8 } from "node:buffer";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";

const ALIASES: Record<string, string> = { cp936: "gbk", ms936: "gbk", cp950: "big5", ms950: "big5", ascii: "us-ascii" };

/** Text in another encoding is next to never valid UTF-8 with a three-byte character, so that overrules a label. */
function isSurelyUtf8(bytes: Uint8Array): boolean {
  return isUtf8(bytes) && bytes.some((byte) => byte >= 0xe0);
}

const DAMAGE = "\ufffd";

/** Programs that know no better call everything Latin-1. No European word looks like these pairs of high bytes. */
const CHINESE_AS_LATIN = /[\xa1-\xfe]{4}|(?<![a-z\x80-\xff])[\xb0-\xf7][\xa1-\xfe](?![a-z])/i;

function inDoubt(text: string): string {
  return text.replace(/[^\0-\x7f]/g, DAMAGE);
}

export async function decodePart(bytes: Uint8Array, given: string = "us-ascii"): Promise<string> {
  const label = ALIASES[given.toLowerCase()] ?? given.toLowerCase();
  const [bom, asUtf8] = [getBOMEncoding(bytes), (): string => new TextDecoder().decode(bytes)];
  // These shift out of ASCII in ways that no standard decoder follows.
  if (/^hz|utf-7|2022-(kr|cn)/.test(label)) return asUtf8().replace(/~\{|\+|[^\s -~]/g, DAMAGE);
  if (!bom && (label === "utf-8" || (isAscii(bytes) && !/2022|16/.test(label)) || isSurelyUtf8(bytes))) return asUtf8();
  // Node 20's own decoder takes gb2312 and gbk at their word, and spoils the GB18030 that is sent under those names.
  const { normalizeEncoding, TextDecoder: Decoder } = await import("@exodus/bytes/encoding.js");
  if (bom) return new Decoder(bom).decode(bytes);
  const named = label === "us-ascii" ? null : normalizeEncoding(label);
  const isWestern = named === null || named === "replacement" || named === "windows-1252";
  // Two bytes of GBK can be valid UTF-8 as well, most often as a letter that is not Latin.
  if (isUtf8(bytes) && !isAscii(bytes))
    return isWestern && !/[\u0250-\u07ff]/.test(asUtf8()) ? asUtf8() : inDoubt(asUtf8());
  if (named === null || named === "replacement") return asUtf8();
  const text = new Decoder(named).decode(bytes);
  // Big5 that is read as GBK falls into the private use area.
  return (isWestern ? CHINESE_AS_LATIN : /[\ue000-\uf8ff]/).test(text) ? inDoubt(text) : text;
}

/** RFC 3676. A line that ends in a space goes on in the next, if that is quoted as deeply. */
export function unflowed(text: string, deletesSpace: boolean): string {
  const pieces: string[] = [];
  let openQuote: string | null = null;
  for (const line of text.split("\n")) {
    const quote = /^>*/.exec(line)?.[0] ?? "";
    const content = line.slice(quote.length).replace(/^ /, "");
    const flows = content.endsWith(" ") && content !== "-- ";
    if (quote !== openQuote) pieces.push("\n", quote);
    pieces.push(flows && deletesSpace ? content.slice(0, -1) : content);
    openQuote = flows ? quote : null;
  }
  return pieces.join("").slice(1);
}
