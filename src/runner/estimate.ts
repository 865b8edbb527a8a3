// Token counts for work that reported none. They are one tokenizer's (o200k), and other models count differently.

/** Byte-pair encoding is quadratic in an unbroken run of text, so it gets short pieces, and of a long text a sample. */
const PIECE_LENGTH = 1000;
const MAX_PIECES = 200;

export async function estimateTokens(text: string): Promise<number> {
  const { countTokens } = await import("gpt-tokenizer/encoding/o200k_base");
  const stride = Math.max(PIECE_LENGTH, Math.ceil(text.length / MAX_PIECES));
  let tokens = 0;
  let sampled = 0;
  for (let start = 0; start < text.length; start += stride) {
    const piece = text.slice(start, start + PIECE_LENGTH);
    tokens += countTokens(piece, { disallowedSpecial: new Set() });
    sampled += piece.length;
  }
  return sampled === 0 ? 0 : Math.ceil((tokens * text.length) / sampled);
}

/** A count to compare with `ceiling`. A token is at least a byte, so a short text needs no tokenizer loaded. */
export async function tokensUpTo(text: string, ceiling: number): Promise<number> {
  const sizeBytes = Buffer.byteLength(text);
  return sizeBytes <= ceiling ? sizeBytes : estimateTokens(text);
}
