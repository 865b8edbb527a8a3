// How well what a peer offers fits what a task asks, in English and in Chinese.
//
// A term counts once, by the best place in which the card has it. A score that also weighed the length of a card, as
// BM25 does, would part two equally fit peers before their prices could.

import { stemmer } from "stemmer";
import { EMPTY_CHINESE, EMPTY_ENGLISH, FALSE_FRIENDS, TOPICS, TRADITIONAL, VAGUE_TOPICS } from "./topics.js";
import type { Card } from "./types.js";

/** What follows this much of a text is the material to work on, and could match anything. */
const ASKING_LENGTH = 300;
/** Segmenting takes more than linear time, and a task may have any number of requirements. */
const MAX_ASKING_TEXTS = 50;
const MAX_CARD_TEXT_LENGTH = 1000;
const MAX_OFFERS = 100;

const WEIGHTS = { name: 3, detail: 2, description: 1 };
const FACTORS: Record<string, number> = { "#": 2, "~": 1.5 };

const HAN = /\p{Script=Han}+/gu;
const words = new Intl.Segmenter("en", { granularity: "word" });
const EMPTY_STEMS = new Set(EMPTY_ENGLISH.split(/\s+/).map((word) => stemmer(word)));
const EMPTY_HAN = new RegExp(EMPTY_CHINESE.split(/\s+/).join("|"), "g");
/** `#name` for a word that names a topic, and `~name` for one that points to it. */
const TOPIC_OF = new Map(
  TOPICS.flatMap((line) =>
    line
      .split(" | ")
      .flatMap((half, index) =>
        half.split(" ").map((word) => [stemmer(word), "#~"[index] + line.replace(/ .*/, "")] as const),
      ),
  ),
);
const SIMPLIFIED = new Map(TRADITIONAL.split(/\s+/).map((pair) => [pair.charAt(0), pair.charAt(1)]));
const HAN_TOPIC = new RegExp(
  [...TOPIC_OF.keys()]
    .filter((word) => word.match(HAN))
    .sort((a, b) => b.length - a.length)
    .join("|"),
  "g",
);

function folded(text: string): string {
  return text
    .replace(/(?<=\p{Ll})(?=\p{Lu}\p{Ll})/gu, " ")
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\p{Script=Han}/gu, (character) => SIMPLIFIED.get(character) ?? character);
}

/** A topic; any other English word, as its stem; and any other Chinese, as pairs of characters. */
function termsOf(given: string): Set<string> {
  const terms = new Set<string>();
  const text = folded(given)
    .replace(HAN_TOPIC, (word) => {
      terms.add(TOPIC_OF.get(word) ?? word);
      return " ";
    })
    .replace(EMPTY_HAN, " ");
  // A dictionary splits one Chinese phrase in different ways in different sentences. Pairs match all the same.
  for (const [run] of text.matchAll(HAN)) {
    for (let index = 0; index + 2 <= run.length; index++) terms.add(run.slice(index, index + 2));
  }
  for (const { segment, isWordLike } of words.segment(text.replace(HAN, " ").replace(/[_.]|['’]s\b/g, " "))) {
    const stem = stemmer(segment);
    if (FALSE_FRIENDS.includes(segment)) terms.add(`=${segment}`);
    else if (isWordLike && !/^(.|\d+)$/.test(stem) && !EMPTY_STEMS.has(stem)) terms.add(TOPIC_OF.get(stem) ?? stem);
  }
  return terms;
}

export interface Fit {
  score: number;
  /** The skills and capabilities that matched, or failing those the description. */
  skills: string[];
}

const topicOf = (term: string): string => term.replace(/^~/, "#");
const isVague = (term: string): boolean => VAGUE_TOPICS.some((name) => topicOf(term) === `#${name}`);

/** A name such as `C++` or 数据处理 has no term, and is looked for as it stands. */
function isNamedIn(asking: string, name: string): boolean {
  const whole = folded(name).trim();
  if (whole.length < 2 || EMPTY_STEMS.has(stemmer(whole)) || EMPTY_CHINESE.split(/\s+/).includes(whole)) return false;
  return asking
    .split(whole)
    .slice(0, -1)
    .some((before) => !/[a-z]$/.test(before) || !/^[a-z]/.test(whole));
}

/** Gives the function that scores a card. That gives null unless the match is plausible. */
export function matcherFor(texts: readonly string[]): (card: Card) => Fit | null {
  const heads = texts.slice(0, MAX_ASKING_TEXTS).map((text) => text.slice(0, ASKING_LENGTH));
  const asking = folded(heads.join("\n"));
  const asked = termsOf(asking);
  /** How much each term that the text shares with the task counts. */
  const sharedBy = (terms: Set<string>, weight: number): [string, number][] =>
    [...terms].map(topicOf).flatMap((term) => {
      const said = [term, term.replace(/^#/, "~")].find((each) => asked.has(each));
      return said ? [[term, weight * (FACTORS[said.charAt(0)] ?? 1)]] : [];
    });
  const fitOf = (name: string, weight: number, detail: string = ""): [string, number][] => {
    const [ofName, ofDetail] = [
      termsOf(name.slice(0, MAX_CARD_TEXT_LENGTH)),
      termsOf(detail.slice(0, MAX_CARD_TEXT_LENGTH)),
    ];
    const shared = [...sharedBy(ofName, weight), ...sharedBy(ofDetail, WEIGHTS.detail)];
    if (ofName.size === 0 && isNamedIn(asking, name)) shared.push([name, weight]);
    return shared.every(([term]) => isVague(term)) && ![...ofName].every(isVague) ? [] : shared;
  };
  return ({ skills, capabilities, description }) => {
    const offers = [
      ...skills.map(({ name, detail }) => ({ label: name, name, detail: detail ?? "" })),
      ...capabilities.map(({ id, name, description }) => ({ label: id, name: `${id} ${name}`, detail: description })),
    ]
      .slice(0, MAX_OFFERS)
      .map(({ label, name, detail }) => ({ label, shared: fitOf(name, WEIGHTS.name, detail) }));
    const best = new Map<string, number>();
    for (const [term, worth] of [...offers.flatMap(({ shared }) => shared), ...fitOf(description, WEIGHTS.description)])
      best.set(term, Math.max(best.get(term) ?? 0, worth));
    const score = [...best.values()].reduce((sum, worth) => sum + worth, 0);
    // One ordinary word that a sentence of the card happens to share is no reason to send anything.
    const isPlausible = score >= WEIGHTS.name || [...best.keys()].some((term) => term.startsWith("#"));
    const matched = offers.filter(({ shared }) => shared.length > 0).map(({ label }) => label);
    return isPlausible ? { score, skills: matched.length > 0 ? matched : [description] } : null;
  };
}
