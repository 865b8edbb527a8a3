// The node's words, as the console shows them. A phrase of the catalogue that names a command, a flag, a header or the
// API's description gives way to its stand-in. One that has none loses those sentences, and names the page to go to.
// Only the catalogue's own phrases are touched, so whatever fills their blanks stays as it was written.

import { type Place, placeOf } from "./console-places.js";
import { errorNames } from "./console-records.js";
import {
  consoleMessages,
  consoleNotes,
  consoleRemedies,
  fieldNames,
  makeshifts,
  type StandIn,
} from "./console-remedies.js";
import { notes, questions } from "./notes.js";
import { fill, inLang, type Lang, type Phrase } from "./phrase.js";
import { problems } from "./problems.js";
import { findPhrase, wordsOf } from "./recognise.js";

export const NOT_FOR_CONSOLE =
  /errandry [a-z]|(?<![\w-])--[a-z]|openapi\.json|Idempotency-Key|Authorization:|\bX-[A-Z]|[Bb]earer|\b(?!The |A )[A-Z][\w-]+ header|standard input|the command (again|that you)|标准输入|请求头|重新运行命令/;

export interface Rewording {
  from: string;
  to: string;
  /** The longest run of its own words, by which it is looked for. */
  mark: string;
  place?: Place;
  /** Of its problem. */
  code?: string;
}

type Catalogue = Record<string, { message: Phrase; remedy: Phrase }>;

export function withoutCommands(phrase: string, lang: Lang): string {
  const sentences = phrase.split(lang === "zh" ? /(?<=[。？；])/ : /(?<=[.?] )(?=[A-Z"])/);
  const kept = sentences.filter((each) => !NOT_FOR_CONSOLE.test(each)).join("");
  return kept
    .replace(/^Or (\w)/, (_all, letter: string) => letter.toUpperCase())
    .replace(/；$/, "。")
    .trim();
}

function makeshift(phrase: Phrase, lang: Lang, isRemedy: boolean): string {
  const [kept, place] = [withoutCommands(inLang(phrase, lang), lang), placeOf(phrase[0])];
  if (!isRemedy) return kept || inLang(makeshifts.failed, lang);
  const pointer = place && fill(makeshifts.seePage, lang, { page: inLang(place.name, lang) });
  return [kept, pointer].filter(Boolean).join(lang === "zh" ? "" : " ") || inLang(makeshifts.elsewhere, lang);
}

/** The longest first, since one phrase may be a part of another. */
export function rewordingsOf(catalogue: Catalogue, lang: Lang): Rewording[] {
  const of = (phrase: Phrase, given: Phrase | undefined, isRemedy: boolean): Rewording[] => {
    const from = inLang(phrase, lang);
    if (!given && !phrase.some((each) => NOT_FOR_CONSOLE.test(each))) return [];
    const [mark = ""] = wordsOf(from).sort((one, other) => other.length - one.length);
    return [
      { from, to: given ? inLang(given, lang) : makeshift(phrase, lang, isRemedy), mark, place: placeOf(phrase[0]) },
    ];
  };
  const standIn = (all: StandIn[], code: string): Phrase | undefined =>
    all.find(([codes]) => codes.some((each) => each === code))?.[1];
  return [
    ...Object.entries(catalogue).flatMap(([code, { message, remedy }]) => [
      ...of(message, standIn(consoleMessages, code), false).map((each) => ({ ...each, code })),
      ...of(remedy, standIn(consoleRemedies, code), true).map((each) => ({ ...each, code })),
    ]),
    ...[notes, questions]
      .flatMap(Object.entries<Phrase>)
      .flatMap(([name, phrase]) => of(phrase, consoleNotes[name], false)),
  ].sort((one, other) => wordsOf(other.from).join("").length - wordsOf(one.from).join("").length);
}

export function reworded(given: string, rewordings: Rewording[], code?: unknown): { text: string; place?: Place } {
  let [text, place]: [string, Place | undefined] = [given, undefined];
  const likely = rewordings.filter(({ mark }) => given.includes(mark));
  // Problems may share a remedy, and each have a stand-in of its own.
  const own = likely.filter((each) => each.code === code);
  for (const each of likely) {
    const found = findPhrase(each.from, text);
    if (!found) continue;
    const { to } = own.find(({ from }) => from === each.from) ?? each;
    text = text.slice(0, found.start) + fill([to, to], "en", found.blanks) + text.slice(found.end);
    place ??= each.place;
  }
  return { text, place };
}

/** A problem with one field of a request names it as the form does. */
function withFieldName(message: string, code: unknown, lang: Lang): string {
  const phrase = new Map(Object.entries(problems)).get(String(code))?.message;
  const { name, field = name, ...blanks } = (phrase && findPhrase(inLang(phrase, lang), message)?.blanks) ?? {};
  const label = field !== undefined && Object.hasOwn(fieldNames, field) && fieldNames[field];
  if (!phrase || !label) return message;
  return fill(code === "field_missing" ? problems.value_missing.message : phrase, lang, {
    ...blanks,
    name: inLang(label, lang),
  });
}

const ABOUT_A_FIELD: unknown[] = ["value_missing", "text_too_long", "number_invalid", "decimal_invalid"];
/** These hold what a person or a peer wrote, in whatever shape. */
const VERBATIM =
  /^(body|input|output|metadata|details|firstRecord|sample|parameters|forEach|payload|\w+_schema|skillDetails)$/;

const known = new Map<Lang, Rewording[]>();

function withErrorNames(text: string, lang: Lang): string {
  if (lang === "en") return text;
  return text.replace(/\b[A-Z][A-Z_]{5,}\b/g, (code) => (errorNames[code] ? inLang(errorNames[code], lang) : code));
}

function rewordFields(said: Record<string, unknown>, lang: Lang): void {
  const rewordings = known.get(lang) ?? rewordingsOf(problems, lang);
  known.set(lang, rewordings);
  const { code, message, remedy, note, question } = said;
  if (typeof message === "string" && code !== undefined) {
    const isOfRequest =
      code === "field_missing" && String(remedy).includes(inLang(problems.request_shape.remedy, lang));
    const named = isOfRequest || ABOUT_A_FIELD.includes(code) ? withFieldName(message, code, lang) : message;
    said.message = withErrorNames(reworded(named, rewordings, code).text, lang);
  }
  if (typeof note === "string" && "event" in said && said.event !== "progress")
    said.note = withErrorNames(reworded(note, rewordings).text, lang);
  if (typeof question === "string" && "kind" in said) said.question = reworded(question, rewordings).text;
  if (typeof remedy !== "string") return;
  const { text, place } = reworded(remedy, rewordings, code);
  Object.assign(said, { remedy: text }, place && { place });
}

/** Rewords an answer of the admin API in place. A remedy that another page carries out gets that page as its `place`. */
export function forConsole<Answer>(answer: Answer, lang: Lang): Answer {
  if (typeof answer !== "object" || answer === null) return answer;
  const isVerbatim = (name: string): boolean => VERBATIM.test(name) || (name === "items" && "collection" in answer);
  for (const [name, value] of Object.entries(answer)) if (!isVerbatim(name)) forConsole(value, lang);
  if (!Array.isArray(answer)) rewordFields(answer as Record<string, unknown>, lang);
  return answer;
}
