// Finds a phrase of the catalogue in a text that it was filled into.

export interface Found {
  start: number;
  end: number;
  blanks: Record<string, string>;
}

/** The words of a phrase, between its blanks. */
export const wordsOf = (phrase: string): string[] => phrase.split(/\{\w+\}/);

/** A blank at either end of the phrase takes all the text on that side. It takes linear time. */
export function findPhrase(phrase: string, text: string): Found | null {
  const [first = "", ...rest] = phrase.split(/\{(\w+)\}/);
  const start = text.indexOf(first);
  if (start < 0) return null;
  const found: Found = { start, end: start + first.length, blanks: {} };
  for (let index = 0; index < rest.length; index += 2) {
    const [name = "", words = ""] = rest.slice(index);
    const isLast = index + 2 === rest.length;
    // A blank may have a full stop in it, or a quote.
    const runsToEnd = isLast && words.trim().length < 3 && text.endsWith(words);
    const at = runsToEnd ? text.length - words.length : text.indexOf(words, found.end);
    if (at < found.end) return null;
    found.blanks[name] = text.slice(found.end, at);
    found.end = at + words.length;
  }
  return found;
}
