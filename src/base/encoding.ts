// Text as people save it: UTF-8, what a byte order mark says, or GBK. The console uses this too, in the browser.

import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { fail } from "./error.js";

function tryDecode(decoder: { decode(bytes: Uint8Array): string }, bytes: Uint8Array): string | null {
  try {
    const text = decoder.decode(bytes);
    return text.includes("\0") ? null : text;
  } catch {
    return null;
  }
}

/**
 * Almost any bytes decode as GBK, "Müller" in Latin-1 too, and so does Big5. But everyday simplified Chinese has both
 * bytes of a character above 0xA0, where those others have a letter or a low byte in a third of their pairs or more.
 */
function looksLikeGbk(bytes: Uint8Array): boolean {
  let [pairs, unusual] = [0, 0];
  for (let index = 0; index < bytes.length; index++) {
    const first = bytes[index] ?? 0;
    if (first < 0x80) continue;
    pairs += 1;
    if (Math.min(first, bytes[++index] ?? 0) <= 0xa0) unusual += 1;
  }
  return unusual * 4 <= pairs;
}

/**
 * A short Chinese name in GBK can be valid UTF-8 as well: 小强 reads as "Сǿ". Such a reading has only two-byte
 * characters, and among them a word that belongs to no one alphabet.
 */
function isGbkInDisguise(text: string): boolean {
  if (/[\u0800-\uffff]/.test(text) || /[A-Za-z][\x80-\u07ff]|[\x80-\u07ff][A-Za-z]/.test(text)) return false;
  const words = text.match(/[\x80-\u07ff]+/g) ?? [];
  const oneAlphabet = /^([\u0400-\u045f]+|[\u0386-\u03ce]+|[\u0531-\u06ff]+|[\xa0-\xbf]+|.)$/;
  const isEveryday = (word: string): boolean => new TextEncoder().encode(word).every((byte) => byte > 0xa0);
  return words.every(isEveryday) && words.some((word) => !oneAlphabet.test(word));
}

/** Null if the bytes are no text, or their encoding is not clear. `label` names it, as the WHATWG standard does. */
export async function guessText(bytes: Uint8Array, label?: string): Promise<{ text: string; encoding: string } | null> {
  const plain = label === undefined ? tryDecode(new TextDecoder("utf-8", { fatal: true }), bytes) : null;
  if (plain !== null && (getBOMEncoding(bytes) || !isGbkInDisguise(plain))) return { text: plain, encoding: "utf-8" };
  // Node's own decoders depend on how it was built, and these tables are large.
  const { normalizeEncoding, TextDecoder: Decoder } = await import("@exodus/bytes/encoding.js");
  const named = label === undefined ? null : (normalizeEncoding(label) ?? fail("encoding_unknown", { label }));
  const encoding = getBOMEncoding(bytes) ?? named ?? (looksLikeGbk(bytes) ? "gb18030" : null);
  const text = encoding && tryDecode(new Decoder(encoding, { fatal: true }), bytes);
  return encoding && text !== null ? { text, encoding } : null;
}

export async function savedText(bytes: Uint8Array): Promise<string> {
  return (await guessText(bytes))?.text ?? fail("not_utf8");
}
