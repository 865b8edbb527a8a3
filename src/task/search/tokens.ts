// The one tokeniser, for tasks and for searches. A change to its tokens needs a migration that indexes all tasks again.

import { normalized } from "../../base/text.js";
import type { Pattern, TextQuery } from "../../store/text-index.js";

const MAX_WORDS = 10;
/** As long as an id can be, and well under the 2 KB that PostgreSQL allows. */
const MAX_TOKEN_LENGTH = 128;

/** Scripts that put no spaces between words, or join particles to them. */
const SCRIPTS = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar"];
const LETTER = String.raw`[\p{L}\p{N}\p{M}]`;
const UNSPACED = `[${LETTER}&&[${SCRIPTS.map((name) => String.raw`\p{scx=${name}}`).join("")}]]`;
const WORD = `[${LETTER}--${UNSPACED}]`;
const PIECES = new RegExp(String.raw`(${WORD}{1,${MAX_TOKEN_LENGTH}})${WORD}*|(${UNSPACED}+)|[\p{S}%#@&]`, "gv");

/** Text is read in slices that each take a few milliseconds, and that end with a word if one ends soon. */
const SLICES = new RegExp(`.{1,8192}${LETTER}{0,${MAX_TOKEN_LENGTH}}`, "gsv");
const UNSPACED_END = new RegExp(`${UNSPACED}$`, "v");

/** Letters that Unicode does not take apart into a plain one and an accent. */
const PLAIN: Record<string, string> = { ß: "ss", æ: "ae", œ: "oe", ø: "o", đ: "d", ł: "l", ı: "i", ς: "σ" };

/** Without case, width, accents and invisible characters. */
function folded(text: string): string {
  return normalized(text, "NFKC")
    .toLowerCase()
    .replace(/[\u0300-\u036f\p{Default_Ignorable_Code_Point}]/gu, "")
    .replace(/[\u00df-\u04ff\u1e00-\u1fff]/g, (letter) => letter.normalize("NFD").charAt(0))
    .replace(/[ßæœøđłıς]/g, (letter) => PLAIN[letter] ?? letter);
}

/** An ASCII sign means something to the databases. Its full-width form does not, and no folded text has that. */
function widened(sign: string): string {
  return sign < "\x7f" ? String.fromCharCode(sign.charCodeAt(0) + 0xfee0) : sign;
}

function pairsOf(characters: string[]): string[] {
  return characters.slice(1).map((character, index) => characters[index] + character);
}

/** The tokens of each slice of the texts: words, signs, and each character and pair of characters of unspaced text. */
export function* tokensOf(texts: string[]): Generator<string[]> {
  let last = "";
  for (const [slice] of texts.join("\n").matchAll(SLICES)) {
    const [text, tokens] = [last + folded(slice), [] as string[]];
    for (const [piece, word, unspaced] of text.matchAll(PIECES)) {
      if (unspaced) for (const token of [...unspaced, ...pairsOf([...unspaced])]) tokens.push(token);
      else tokens.push(word ?? widened(piece));
    }
    last = UNSPACED_END.exec(text.slice(-2))?.[0] ?? "";
    yield tokens;
  }
}

/** How much of an id must be given, from its start or from a later part. Less would match random ids by chance. */
const FROM_START = { mark: widened("("), least: 4 };
const FROM_PART = { mark: widened("-"), least: 8 };

const GENERATED = /^(task|run)-\d{8}-\d+-[\da-f]+$|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{16,}/gi;

const partsOf = (id: string): string[] => id.toLowerCase().match(/[a-z\d]+/g) ?? [];

/** What someone has chosen of an id, which is searched as any text is. */
export function wordsOfId(id: string): string {
  return id.replace(GENERATED, " ");
}

export function tokensOfId(id: string): string[] {
  return partsOf(id).flatMap((_part, index, parts) => {
    const [{ mark, least }, rest] = [index === 0 ? FROM_START : FROM_PART, parts.slice(index).join("")];
    return rest.length < least ? [] : mark + rest.slice(0, MAX_TOKEN_LENGTH);
  });
}

function patternsOfId(typed: string): Pattern[] {
  const start = /(?![a-z\d])[\p{L}\p{N}]/u.test(typed) ? "" : partsOf(typed).join("");
  return [FROM_START, FROM_PART]
    .filter(({ least }) => start.length >= least)
    .map(({ mark }) => ({ token: mark + start.slice(0, MAX_TOKEN_LENGTH), isPrefix: true }));
}

/** Only the end of what was typed may be an unfinished word. */
function patternsOf(typed: string): Pattern[] {
  return [...typed.matchAll(PIECES)].flatMap(({ 0: piece, 1: word, 2: unspaced, index }): Pattern[] => {
    if (word) return [{ token: word, isPrefix: index + piece.length === typed.length }];
    const pairs = unspaced ? pairsOf([...unspaced]) : [];
    return (pairs.length > 0 ? pairs : [widened(piece)]).map((token) => ({ token, isPrefix: false }));
  });
}

/** Each word of a search must be in the text, or be the start of an id. A search of punctuation alone has no clause. */
export function queryOf(search: string): TextQuery {
  return folded(search)
    .split(/\s+/)
    .filter(Boolean)
    .slice(0, MAX_WORDS)
    .flatMap((typed) => patternsOf(typed).map((pattern) => [pattern, ...patternsOfId(typed)]));
}
