// The explorer: gathers what its documents and feeds say of a topic or of some companies, and finds the trends in that.

import { excerpt, fail } from "../../base/error.js";
import type { JsonObject } from "../../base/json/json.js";
import {
  bySentence,
  CUES,
  evidenceIn,
  langOfText,
  plain,
  type Statement,
  sentencesOf,
  shareIn,
  termsOf,
  textsIn,
} from "./evidence.js";
import { type Analysis, type Capabilities, type Lists, sayIn } from "./guest.js";
import { type Document, type Library, readLibrary } from "./library.js";
import { trendsIn } from "./trends.js";

/** A document is about a topic if it has this share of the topic's terms. */
const RELEVANT_SHARE = 0.6;
const SENTENCES_OF_A_FINDING = 5;
const MAX_SENTENCE_LENGTH = 500;
const RESULTS = 10;
const OF_A_KIND = 6;

const allOf = ({ title, company, tags, text }: Document): string => [title, company, tags, text].join("\n");

/** The sentences with most of the topic's terms and most cues, in their own order. */
function quote({ company, title, date, url, text }: Document, topic: Set<string>): Statement {
  const sentences = sentencesOf(text).map((each) => excerpt(each, MAX_SENTENCE_LENGTH));
  const worth = new Map(
    sentences.map((each) => [
      each,
      3 * shareIn(each, topic) + Object.values(CUES).filter((cues) => cues.test(each)).length,
    ]),
  );
  const best = [...worth.keys()]
    .sort((a, b) => (worth.get(b) ?? 0) - (worth.get(a) ?? 0))
    .slice(0, SENTENCES_OF_A_FINDING);
  const chosen = [...worth.keys()].filter((each) => best.includes(each));
  return { title: company ?? title, date, text: chosen.join(langOfText(text) === "zh" ? "" : " "), sources: [url] };
}

function cited(documents: Document[], lists: Lists): JsonObject[] {
  const urls = new Set(Object.values(lists).flatMap((list) => list.flatMap(({ sources }) => sources)));
  return documents.filter(({ url }) => urls.has(url)).map(({ url, title, date, note }) => ({ url, title, date, note }));
}

function gather({ documents, unread }: Library, input: JsonObject): Analysis {
  const [topic = "", scope = ""] = [textsIn(input.topic)[0], textsIn(input.scope)[0]];
  const [lang, wanted, preferred] = [langOfText(topic), termsOf(topic), termsOf(scope)];
  const say = sayIn(lang);
  const found = documents
    .map((document) => ({ document, share: shareIn(allOf(document), wanted) }))
    .filter(({ share }) => share >= RELEVANT_SHARE)
    .map(({ document, share }) => ({ document, worth: share + shareIn(allOf(document), preferred) }))
    .sort((a, b) => b.worth - a.worth || String(b.document.date).localeCompare(String(a.document.date)))
    .slice(0, Math.max(Number(input.max_results ?? RESULTS), 1))
    .map(({ document }) => document);
  // Where some documents name a company, the others are about the market.
  const general = found.some(({ company }) => company) ? found.filter(({ company }) => !company) : [];
  const quoted = (list: Document[]): Statement[] => list.map((document) => quote(document, wanted));
  const lists = { findings: quoted(found.filter((each) => !general.includes(each))), background: quoted(general) };
  const titles = new Map(found.map(({ url, title }) => [url, title]));
  return {
    lang,
    lists,
    evidence: quoted(found),
    method: say("bySearch"),
    task: "Report what each competitor is doing on the topic (findings), and the state of the market (background).",
    finish: (final, method) => ({
      summary: [
        ...(final.background ?? []).map(({ text, sources }) =>
          say("quoted", { text, source: sources.map((url) => titles.get(url)).join(", ") }),
        ),
        say("searched", { topic, found: found.length, count: documents.length }),
        ...new Set(found.flatMap(({ note }) => note ?? [])),
        ...(unread.length > 0 ? [say("unread", { names: excerpt(unread.join(", ")) })] : []),
        method,
      ].join("\n\n"),
      ...final,
      sources: cited(found, final),
    }),
  };
}

/** `2026-6-1` or `2026年6月` in the form that sorts. */
function dayOf(date: string): string | null {
  const [, year, month = "1", day = "1"] = /^\s*(\d{4})(?:\D{1,3}(\d{1,2}))?(?:\D{1,3}(\d{1,2}))?/.exec(date) ?? [];
  return year ? `${year}-${month.padStart(2, "0")}-${day.padStart(2, "0")}` : null;
}

function monitor({ documents }: Library, input: JsonObject): Analysis {
  const [names, [since = ""]] = [textsIn(input.competitors).filter((name) => name.trim()), textsIn(input.since)];
  const firstDay = since && (dayOf(since) ?? fail("field_invalid", { field: "since", value: JSON.stringify(since) }));
  const lang = langOfText(names.join());
  const has = (text: string | null, name: string): boolean => Boolean(text?.toLowerCase().includes(name.toLowerCase()));
  const recent = documents
    .filter(({ date }) => !date || (dayOf(date) ?? date) >= firstDay)
    .sort((a, b) => String(b.date).localeCompare(String(a.date)));
  const events = recent.flatMap((document) =>
    names.flatMap((name) => {
      const text = has(document.company, name)
        ? document.text
        : sentencesOf(document.text)
            .filter((each) => has(each, name))
            .join("\n");
      return text ? quote({ ...document, company: name, text }, termsOf(name)) : [];
    }),
  );
  const unseen = names.filter((name) => !events.some(({ title }) => title === name));
  return {
    lang,
    lists: { events },
    evidence: events,
    method: sayIn(lang)("byMention"),
    task: "List each competitor's product news, funding and partnerships, with its name as the title.",
    finish: (final, method) => ({ ...final, not_found: unseen, sources: cited(documents, final), method }),
  };
}

function findTrends(input: JsonObject): Analysis {
  const sentences = bySentence(evidenceIn(input, "data_source"));
  const given = textsIn(input.focus_areas);
  const lang = langOfText(given.join() || sentences.map(({ text }) => text).join());
  const say = sayIn(lang);
  const trends = (given.length > 0 ? given : say("usualAreas").split(",")).flatMap((area) =>
    trendsIn(sentences, area, 2).map(({ phrase, sentences: uses }) => ({
      title: area,
      text: say("trend", {
        phrase,
        count: uses.length,
        who: uses.map(({ title, sources }) => title ?? sources[0]).join(say("comma")),
      }),
      sources: uses.flatMap(({ sources }) => sources),
    })),
  );
  const risks = sentences.filter(({ text }) => CUES.risk.test(text));
  const chances = sentences.filter((each) => CUES.opportunity.test(each.text) && !risks.includes(each));
  return {
    lang,
    evidence: sentences,
    method: say("byPhrases"),
    lists: {
      trends,
      risk_signals: risks.slice(0, OF_A_KIND).map(plain),
      opportunity_signals: chances.slice(0, OF_A_KIND).map(plain),
    },
    task: "Name the trends in each focus area, with the area as the title, and the signals of risk and of opportunity.",
  };
}

/** `places` are folders, and the URLs of RSS or Atom feeds. They are read afresh for each task. */
export function explorer(places: string[]): Capabilities {
  return {
    "web-intelligence": async (input, signal) => gather(await readLibrary(places, signal), input),
    "competitor-monitoring": async (input, signal) => monitor(await readLibrary(places, signal), input),
    "trend-analysis": findTrends,
  };
}
