// Detects a text file's encoding, and decodes it. The console uses this too, in the browser.

import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { fail, NodeError, problem } from "./error.js";

type Chunks = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

/** A guess is trusted only if it is one of these. */
const EXPECTED = ["utf-8", "gb18030"];
/**
 * Almost any bytes are valid GBK, so the detector needs other candidates. The last three win where UTF-8 is mixed with
 * GBK. Others, such as EUC-KR, would win too often where a short text is GBK.
 */
const OTHER_CANDIDATES = ["windows-1252", "big5", "shift_jis", "windows-1251", "ptcp154", "cp720", "cp862"];
const SAMPLE_BYTES = 65_536;
/** No character of those encodings has a byte below 0x30 inside it, so a word ends there. */
const WORD = /[A-Za-z]?[\x80-\xff][0-\xff]*/g;
const LONG_ASCII = /(?<=[\0-\x7f]{8})[\0-\x7f]+(?=[\0-\x7f])/g;

/** ASCII is the same in all those encodings. Left in, a page of it would outweigh the one name that tells them apart. */
async function sampleOf(chunks: Chunks): Promise<string> {
  const { latin1toString } = await import("@exodus/bytes/single-byte.js");
  let text = "";
  for await (const chunk of chunks) {
    text = (text + latin1toString(chunk)).replace(LONG_ASCII, " ");
    if (text.length > SAMPLE_BYTES) break;
  }
  return [...new Set(text.slice(0, SAMPLE_BYTES).match(WORD))].join(" ");
}

/** Node's own decoders depend on how it was built, and these tables are large. */
const decoders = (): Promise<typeof import("@exodus/bytes/encoding.js")> => import("@exodus/bytes/encoding.js");

/** `start` is the first bytes, and `label` a WHATWG encoding name. An untrusted guess fails, and is named as advice. */
export async function encodingOf(start: Uint8Array, chunks: Chunks, label?: string): Promise<string> {
  const named =
    label === undefined ? null : ((await decoders()).normalizeEncoding(label) ?? fail("encoding_unknown", { label }));
  const stated = getBOMEncoding(start) ?? named;
  if (stated) return stated;
  const { detect } = await import("jschardet");
  const guess = detect(await sampleOf(chunks), {
    detectEncodings: [...EXPECTED, ...OTHER_CANDIDATES],
  }).encoding?.toLowerCase();
  if (guess && EXPECTED.includes(guess)) return guess;
  const encoding = guess && (await decoders()).normalizeEncoding(guess);
  throw new NodeError({
    ...problem("encoding_unclear"),
    ...(encoding && { advice: problem("encoding_guessed", { encoding }) }),
  });
}

/** Fails at the first chunk that is not text in that encoding. */
export async function* decoded(chunks: Chunks, encoding: string): AsyncGenerator<string> {
  const decoder = new (await decoders()).TextDecoder(encoding, { fatal: true });
  const decode = (bytes?: Uint8Array): string => {
    try {
      return decoder.decode(bytes, { stream: bytes !== undefined });
    } catch {
      return fail("encoding_unclear");
    }
  };
  for await (const chunk of chunks) {
    const text = decode(chunk);
    if (text.includes("\0")) throw new NodeError({ ...problem("encoding_unclear"), advice: problem("text_has_nul") });
    yield text;
  }
  yield decode();
}

/** Null if the bytes are no text, or their encoding is not clear. */
export async function guessText(bytes: Uint8Array): Promise<{ text: string; encoding: string } | null> {
  try {
    const encoding = await encodingOf(bytes, [bytes]);
    let text = "";
    for await (const chunk of decoded([bytes], encoding)) text += chunk;
    return { text, encoding };
  } catch (error) {
    if (error instanceof NodeError) return null;
    throw error;
  }
}

export async function savedText(bytes: Uint8Array): Promise<string> {
  return (await guessText(bytes))?.text ?? fail("not_utf8");
}
