// An extractive summariser: take the sentence whose words are most frequent in the document, make those words
// count for less, and repeat.

import { sentencesOf } from "./guests/evidence.js";

const SUMMARY_SENTENCES = 5;
const MIN_WORDS = 4;
/** The share of its weight that a word keeps each time that the summary uses it. */
const ONCE_SAID = 0.7;
/** What ends otherwise is a caption, a label or code. */
const SENTENCE_END = /[.!?。！？]["'”’)）]?$/;

const STOP_WORDS = new Set(
  `about all also and any are because been but can does each for from has have how into its may more not one only other our
  than that the their them then there these they this was were what when where which who will with you your
  一个 以及 但是 可以 因为 如果 已经 我们 所以 或者 没有 这个 这些 通过 进行`.split(/\s+/),
);

const words = new Intl.Segmenter(undefined, { granularity: "word" });

/** The paragraphs and list items, without Markdown's code blocks, headings, tables and marks. */
export function prose(document: string): string[] {
  return document
    .replace(/\r\n?/g, "\n")
    .replace(/^```[\s\S]*?^```/gm, "")
    .replace(/^ *(#|\|).*/gm, "")
    .split(/\n\s*\n|\n *(?:[-*]|\d+\.) +/)
    .map((block) =>
      block
        .replace(/^\s*- |[*`]/g, "")
        .replace(/\[([^[\]]*)\]\([^()]*\)/g, "$1")
        .replace(/\s+/g, " ")
        .trim(),
    );
}

function termsOf(sentence: string): string[] {
  return Array.from(words.segment(sentence.toLowerCase()), ({ segment, isWordLike }) =>
    isWordLike ? segment : "",
  ).filter((word) => word.length >= (/\p{Script=Han}/u.test(word) ? 2 : 3) && !STOP_WORDS.has(word));
}

/** Up to five of the document's own sentences, in their order, as a Markdown list. */
export function summarise(document: string): string {
  const blocks = prose(document).filter(Boolean);
  const texts = (blocks.length > 0 ? blocks : [document]).flatMap(sentencesOf);
  const whole = texts.filter((text) => SENTENCE_END.test(text));
  const all = [...new Set(whole.length > 0 ? whole : texts)].map((text) => ({ text, terms: termsOf(text) }));
  const total = all.reduce((count, { terms }) => count + terms.length, 0);
  const weights = new Map<string, number>();
  for (const term of all.flatMap(({ terms }) => terms)) weights.set(term, (weights.get(term) ?? 0) + 1 / total);

  // A fragment's few words would average high, so they are spread over a sentence's worth.
  const score = (terms: string[]): number =>
    terms.reduce((sum, term) => sum + (weights.get(term) ?? 0), 0) / (terms.length + MIN_WORDS);
  const left = new Set(all);
  for (let taken = 0; taken < SUMMARY_SENTENCES && left.size > 0; taken += 1) {
    const best = [...left].reduce((a, b) => (score(b.terms) > score(a.terms) ? b : a));
    left.delete(best);
    for (const term of new Set(best.terms)) weights.set(term, (weights.get(term) ?? 0) * ONCE_SAID);
  }
  return all
    .filter((sentence) => !left.has(sentence))
    .map(({ text }) => `- ${text}`)
    .join("\n");
}
