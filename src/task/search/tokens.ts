// The one tokeniser, for tasks and for searches. A change to its tokens needs a migration that indexes all tasks again.

import { normalized } from "../../base/text.js";
import type { Pattern, TextQuery } from "../../store/text-index.js";

const MAX_WORDS = 10;
/** Folding can make several characters of one, and SQLite intersects at most 500 queries. */
const MAX_CLAUSES = 250;
/** As long as an id can be, and well under the 2 KB that PostgreSQL allows. */
const MAX_TOKEN_LENGTH = 128;

/** Scripts that put no spaces between words, or join particles to them. */
const SCRIPTS = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar"];
const LETTER = String.raw`[\p{L}\p{N}\p{M}]`;
const UNSPACED = `[${LETTER}&&[${SCRIPTS.map((name) => String.raw`\p{scx=${name}}`).join("")}]]`;
const WORD = `[${LETTER}--${UNSPACED}]`;
const WORDS = new RegExp(`(?<!${WORD})${WORD}{1,${MAX_TOKEN_LENGTH}}`, "gv");
const RUNS = new RegExp(`${UNSPACED}+`, "gv");
const SIGNS = /[\p{S}%#@&]/gu;

/** Text is read in slices that each take a few milliseconds, and that end with a word if one ends soon. */
const SLICES = new RegExp(`.{1,8192}${LETTER}{0,${MAX_TOKEN_LENGTH}}`, "gsv");
const UNSPACED_END = new RegExp(`${UNSPACED}$`, "v");

/** Letters that Unicode does not take apart into a plain one and an accent. */
const PLAIN: Record<string, string> = { ß: "ss", æ: "ae", œ: "oe", ø: "o", đ: "d", ł: "l", ı: "i", ς: "σ" };

/** Without case, width, accents and invisible characters. */
function folded(text: string): string {
  if (Buffer.byteLength(text) === text.length) return text.toLowerCase();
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

/** The tokens of each slice of the texts: words, signs, and each character and pair of characters of unspaced text. */
export function* tokensOf(texts: string[]): Generator<string[]> {
  let last = "";
  for (const [slice] of texts.join("\n").matchAll(SLICES)) {
    const text = last + folded(slice);
    const tokens: string[] = text.match(WORDS) ?? [];
    for (const sign of text.match(SIGNS) ?? []) tokens.push(widened(sign));
    for (const run of text.match(RUNS) ?? []) {
      let previous = "";
      for (const character of run) {
        tokens.push(character, previous + character);
        previous = character;
      }
    }
    last = UNSPACED_END.exec(text.slice(-2))?.[0] ?? "";
    yield tokens;
  }
}

/** How much of an id must be given, from its start or from a later part of that length. Less would match random ids by chance. */
const FROM_START = { mark: widened("("), least: 4 };
const FROM_PART = { mark: widened("-"), least: 8 };

const GENERATED = /^(task|run)-\d{8}-\d+-[\da-f]+$|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{16,}/gi;

const partsOf = (id: string): string[] => id.toLowerCase().match(/[a-z\d]+/g) ?? [];

/** What someone has chosen of an id, which is searched as any text is. */
export function wordsOfId(id: string): string {
  return id.replace(GENERATED, " ");
}

export function tokensOfId(id: string): string[] {
  const [parts, tokens] = [partsOf(id), [] as string[]];
  let rest = parts.join("");
  for (const [index, part] of parts.entries()) {
    const { mark, least } = index === 0 ? FROM_START : FROM_PART;
    if ((index === 0 ? rest : part).length >= least) tokens.push(mark + rest.slice(0, MAX_TOKEN_LENGTH));
    rest = rest.slice(part.length);
  }
  return tokens;
}

function patternsOfId(typed: string): Pattern[] {
  const start = /(?![a-z\d])[\p{L}\p{N}]/u.test(typed) ? "" : partsOf(typed).join("");
  return [FROM_START, FROM_PART]
    .filter(({ least }) => start.length >= least)
    .map(({ mark }) => ({ token: mark + start.slice(0, MAX_TOKEN_LENGTH), isPrefix: true }));
}

function pairsOf(run: string): string[] {
  const characters = [...run];
  return characters.length === 1 ? characters : characters.slice(1).map((each, index) => characters[index] + each);
}

/** Only the end of what was typed may be an unfinished word. */
function patternsOf(typed: string): Pattern[] {
  const words = Array.from(typed.matchAll(WORDS), ({ 0: token, index }) => ({
    token,
    isPrefix: index + token.length === typed.length,
  }));
  const others = [...(typed.match(RUNS) ?? []).flatMap(pairsOf), ...(typed.match(SIGNS) ?? []).map(widened)];
  return [...words, ...others.map((token) => ({ token, isPrefix: false }))];
}

/** Each word of a search must be in the text, or be the start of an id. A search of punctuation alone has no clause. */
export function queryOf(search: string): TextQuery {
  return folded(search)
    .split(/\s+/)
    .filter(Boolean)
    .slice(0, MAX_WORDS)
    .flatMap((typed) => patternsOf(typed).map((pattern) => [pattern, ...patternsOfId(typed)]))
    .slice(0, MAX_CLAUSES);
}
