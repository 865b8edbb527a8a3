// The code by which a person pairs a chat account: 60 bits, too many to guess, in letters that are hard to mistake.

import { randomInt } from "node:crypto";
import { normalized } from "../../base/text.js";

const ALPHABET = "23456789ABCDEFGHJKLMNPQRSTUVWXYZ";

export function newCode(): string {
  const group = (): string => Array.from({ length: 4 }, () => ALPHABET[randomInt(ALPHABET.length)]).join("");
  return `PAIR-${group()}-${group()}-${group()}`;
}

export function codeIn(text: string): string | null {
  return /PAIR(-\w{4}){3}/.exec(normalized(text.slice(0, 200), "NFKC").toUpperCase())?.[0] ?? null;
}
