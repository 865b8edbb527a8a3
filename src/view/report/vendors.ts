// Takes the agents' names out of a report, even where an agent has signed its own work.

import { isObject, type Json } from "../../base/json/json.js";
import { fill, type Lang } from "../../catalogue/phrase.js";
import { reportWords } from "../../catalogue/report.js";
import { findPeer } from "../../peer/queries.js";
import type { Db } from "../../store/schema.js";
import type { Layout } from "../../workflow/types.js";
import type { ChainLink, Report } from "../shapes/index.js";
import { URL_IN_TEXT } from "./sources.js";

/** So short a name, such as `a` or `AI`, would match ordinary words. Two Chinese characters are a whole name. */
const TOO_SHORT = /^(.|\p{ASCII}{2})?$/su;

/** An agent is often named after its job, so an id such as `research` counts only in a host's name. */
const PLAIN_WORD = /^[a-z]+$/;
const LINK_OR_URL = new RegExp(`(?:!?\\[([^[\\]\\n]*)\\]\\()(${URL_IN_TEXT.source})\\)|${URL_IN_TEXT.source}`, "g");

type Mask = (text: string) => string;

/** By each name, id and address of an agent that had a try: what stands in for it. */
async function aliasesOf(db: Db, chain: ChainLink[], lang: Lang): Promise<Map<string, string>> {
  const [byId, aliases] = [new Map<string, string>(), new Map<string, string>()];
  for (const { id, name } of chain.flatMap(({ tries }) => tries.flatMap(({ agent }) => agent ?? []))) {
    const peer = byId.has(id) ? null : await findPeer(db, "id", id);
    const alias = byId.get(id) ?? fill(reportWords.vendor, lang, { number: byId.size + 1 });
    byId.set(id, alias);
    const jobs = peer?.capabilities.map((capability) => capability.name) ?? [];
    for (const word of [id, name, peer?.name, peer?.address])
      if (word && !TOO_SHORT.test(word) && !jobs.includes(word)) aliases.set(word, alias);
  }
  return aliases;
}

/** A Latin letter or a digit at its edge must not go on, or `Bob` would match in `Bobsleigh`. */
function asWord(name: string): string {
  const [before, after] = [/^[A-Za-z\d]/.test(name), /[A-Za-z\d]$/.test(name)];
  return `${before ? "(?<![A-Za-z\\d])" : ""}${name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}${after ? "(?![A-Za-z\\d])" : ""}`;
}

/** It matches nothing if there are no names. */
function patternOf(names: string[]): RegExp {
  return new RegExp(
    names
      .toSorted((a, b) => b.length - a.length)
      .map(asWord)
      .join("|") || "(?!)",
    "g",
  );
}

function maskOf(aliases: Map<string, string>): Mask {
  const all = [...aliases.keys()];
  const [inHosts, inText] = [patternOf(all), patternOf(all.filter((name) => !PLAIN_WORD.test(name)))];
  const aliasOf = (found: string): string => aliases.get(found) ?? found;
  // A URL goes whole, since with one word changed it would lead to a stranger. A link keeps its words.
  const withoutUrl = (found: string, words: string | undefined, url: string = found): string => {
    const [name] = (url.split("/")[2] ?? "").match(inHosts) ?? url.match(inText) ?? [];
    return name === undefined ? found : words || aliasOf(name);
  };
  return (text) =>
    text.replace(LINK_OR_URL, (found, words, url) => withoutUrl(found, words, url)).replace(inText, aliasOf);
}

function maskedJson(value: Json, mask: Mask): Json {
  if (typeof value === "string") return mask(value);
  if (Array.isArray(value)) return value.map((each) => maskedJson(each, mask));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([field, each]) => [mask(field), maskedJson(each, mask)]));
}

/** It needs the report's whole chain, which says who had a part in it. The titles and labels of `layout` stay as written. */
export async function withoutVendors(db: Db, report: Report, layout: Layout, lang: Lang): Promise<Report> {
  const mask = maskOf(await aliasesOf(db, report.chain, lang));
  const masked = <Part extends Record<string, Json>>(part: Part, ...fields: (keyof Part)[]): Part => ({
    ...part,
    ...Object.fromEntries(fields.map((field) => [field, maskedJson(part[field] ?? null, mask)])),
    ...("agent" in part && { agent: null }),
  });
  const asked = <Part extends Pick<Report["sections"][number], "question">>(part: Part): Part => ({
    ...part,
    question: part.question && masked(part.question, "text"),
  });
  return {
    ...masked(report, "request", "gaps"),
    title: layout.title ? report.title : mask(report.title),
    labels: Object.fromEntries(Object.entries(report.labels).map(([field, label]) => [mask(field), label])),
    sections: report.sections.map((section) => ({
      ...asked(masked(section, "stepId", "content", "missing", "filesFrom")),
      title: layout.sections.length > 0 ? section.title : mask(section.title),
      items: section.items?.map((item) => asked(masked(item, "stepId", "name"))) ?? null,
    })),
    sources: report.sources.map((source) => masked(source, "location", "title", "date", "note", "steps")),
    files: report.files.map((file) => masked(file, "name", "uniqueName", "stepId")),
    chain: report.chain.map((link) => ({
      ...masked(link, "stepId", "needs"),
      tries: link.tries.map((each) => masked(each, "stepId")),
    })),
  };
}
