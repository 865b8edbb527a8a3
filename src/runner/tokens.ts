// Token counts: as another program reports them, or as we estimate them where none was reported.

import { dig } from "../base/json/lookup.js";
import type { TokenCounts } from "../billing/types.js";

export const MAX_TOKENS = 1e12;

/** 0 for what is no count. */
export function countAt(value: unknown, ...path: string[]): number {
  const found = dig(value, ...path);
  return Number.isInteger(found) && Number(found) >= 0 && Number(found) <= MAX_TOKENS ? Number(found) : 0;
}

export function totalOf({ inputTokens, outputTokens }: TokenCounts): number {
  return inputTokens + outputTokens;
}

/** Null where nothing was counted: servers that do not count say 0. Some count reasoning in their `total` alone. */
export function countsOf(input: number, cached: number, output: number, total: number = 0): TokenCounts | null {
  const outputTokens = Math.max(output, total - input);
  return input + outputTokens > 0 ? { inputTokens: input, cachedTokens: Math.min(cached, input), outputTokens } : null;
}

export function sumOf(all: (TokenCounts | null)[]): TokenCounts | null {
  const sum = (name: keyof TokenCounts): number => all.reduce((total, each) => total + (each?.[name] ?? 0), 0);
  return countsOf(sum("inputTokens"), sum("cachedTokens"), sum("outputTokens"));
}

/** Byte-pair encoding is quadratic in an unbroken run of text, so it gets short pieces, and of a long text a sample. */
const PIECE_LENGTH = 1000;
const MAX_PIECES = 200;

/** By one tokenizer (o200k). Other models count differently. */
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
