// Another node gives its reasons in English. Those that are the catalogue's own can be read in any language.

import { fill, type Lang } from "../catalogue/phrase.js";
import { problems } from "../catalogue/problems.js";
import { findPhrase, wordsOf } from "../catalogue/recognise.js";

/** A phrase with fewer words of its own than this could be anybody's sentence. */
const LEAST_LENGTH = 16;
const MOST_LENGTH = 2000;

let standard: { message: readonly [string, string]; words: string[] }[] | undefined;

/** Any other text is its writer's, and stays as it is. */
export function translated(text: string, lang: Lang): string {
  if (lang === "en" || text.length < LEAST_LENGTH || text.length > MOST_LENGTH || !text.includes(" ")) return text;
  standard ??= Object.values(problems)
    .map(({ message }) => ({ message, words: wordsOf(message[0]) }))
    .filter(({ words }) => words.join("").length >= LEAST_LENGTH)
    .sort((one, other) => other.words.join("").length - one.words.join("").length);
  for (const { message, words } of standard) {
    const found = words.every((each) => text.includes(each)) && findPhrase(message[0], text);
    if (found && found.start === 0 && found.end === text.length) return fill(message, lang, found.blanks);
  }
  return text;
}
