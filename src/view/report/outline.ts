// A report as headings, paragraphs, lists and a table. Every text in it is plain, and each writer escapes all of it.

import { asText, isObject, type Json, type JsonObject } from "../../base/json/json.js";
import { localIso } from "../../base/time.js";
import { type Blanks, fill, type Lang } from "../../catalogue/phrase.js";
import { reportWords } from "../../catalogue/report.js";
import { words } from "../../catalogue/words.js";
import type { Block, ChainLink, CitedSource, Item, Report, ReportSection } from "../shapes/index.js";
import { CITING_FIELD, locationsIn } from "./sources.js";

const LEADS = ["title", "name", "label", "area"];
const BODIES = ["text", "summary", "description", "content", "detail"];
const DIGITS = "零一二三四五六七八九";

function ordinal(number: number, lang: Lang): string {
  if (lang === "en") return `${number}. `;
  const [tens, ones] = [Math.floor(number / 10), number % 10];
  return tens > 9 ? `${number}、` : `${tens > 1 ? DIGITS[tens] : ""}${tens ? "十" : ""}${ones ? DIGITS[ones] : ""}、`;
}

const isPlain = (value: Json): boolean => typeof value !== "object";
const isEmpty = (value: Json): boolean =>
  value === null || value === "" || (typeof value === "object" && Object.keys(value).length === 0);

class Outliner {
  readonly #report: Report;
  readonly #lang: Lang;
  readonly #numbers: Map<string, number>;

  constructor(report: Report, lang: Lang) {
    this.#report = report;
    this.#lang = lang;
    this.#numbers = new Map(report.sources.map(({ location, number }) => [location, number]));
  }

  blocks(): Block[] {
    const { title, runId, request, gaps, sections, sources, chain, cost, startedAt, endedAt, seconds } = this.#report;
    const heading = (index: number, text: string): Block => ({
      kind: "heading",
      text: ordinal(index + 1, this.#lang) + text,
    });
    const time = localIso(Date.parse(endedAt ?? startedAt));
    const columns = (["step", "after", "task", "agent", "status", "took", "paid", "tokens"] as const).map((key) =>
      this.#say(key),
    );
    const warnings: Block[] = [
      { kind: "warning", text: this.#say(endedAt ? "partial" : "unfinished") },
      { kind: "list", items: gaps.map((gap) => this.#item(gap)) },
    ];
    return [
      { kind: "title", text: title },
      { kind: "aside", text: this.#say("byline", { runId, time, took: this.#duration(seconds), paid: cost.paid }) },
      ...(request && request !== title ? [{ kind: "aside", text: this.#say("request", { request }) } as const] : []),
      ...(gaps.length > 0 ? warnings : []),
      ...sections.flatMap((section, index) => [heading(index, section.title), ...this.#section(section)]),
      heading(sections.length, this.#say("sources")),
      {
        kind: "text",
        text: this.#say("cited", { count: sources.length, date: localIso(Date.parse(startedAt)).slice(0, 10) }),
      },
      { kind: "sources", sources },
      { kind: "subheading", text: this.#say("chain") },
      { kind: "table", rows: [columns, ...chain.map((link) => this.#row(link))] },
      { kind: "aside", text: this.#say("cost", { ...cost, tokens: cost.tokens ?? "?" }) },
    ];
  }

  #say(key: keyof typeof reportWords, blanks?: Blanks): string {
    return fill(reportWords[key], this.#lang, blanks);
  }

  #duration(seconds: number): string {
    const [minutes, rest] = [Math.floor(Math.round(seconds) / 60), Math.round(seconds) % 60];
    return minutes > 0
      ? this.#say("minutes", { minutes, seconds: rest })
      : this.#say("seconds", { seconds: Number(seconds.toFixed(1)) });
  }

  #row({ stepId, needs, taskId, agent, byHand, status, seconds, paid, tokens }: ChainLink): string[] {
    const who = byHand ? this.#say("owner") : agent?.name;
    const took = seconds === null ? null : this.#duration(seconds);
    return [stepId, needs.join(", "), taskId, who, fill(words[status], this.#lang), took, paid, tokens].map(
      (cell) => String(cell ?? "") || "-",
    );
  }

  #label(field: string): string {
    const { labels } = this.#report;
    return (Object.hasOwn(labels, field) && labels[field]) || field.replaceAll("_", " ");
  }

  /** Its fields that have something to say, and the sources that the others name. */
  #split(value: JsonObject): { fields: [string, Json][]; cites: number[] } {
    const cites = new Set<number>();
    const fields = Object.entries(value).filter(([field, each]) => {
      const locations = CITING_FIELD.test(field) ? locationsIn(each) : null;
      for (const location of locations ?? []) cites.add(this.#numbers.get(location) ?? 0);
      return !locations && !isEmpty(each);
    });
    return { fields, cites: [...cites].filter(Boolean).sort((a, b) => a - b) };
  }

  #item(value: Json, label: string | null = null): Item {
    if (Array.isArray(value)) return { lead: label, text: "", cites: [], items: value.map((each) => this.#item(each)) };
    if (!isObject(value)) return { lead: label, text: asText(value ?? ""), cites: [], items: [] };
    const { fields, cites } = this.#split(value);
    const pick = (names: string[]): [string, Json] | undefined =>
      fields.find(([field, each]) => names.includes(field) && isPlain(each));
    const [lead, body] = [label === null ? pick(LEADS) : undefined, pick(BODIES)];
    const rest = fields.filter((field) => field !== lead && field !== body);
    const isShort = ([, each]: [string, Json]): boolean => Boolean(body) && isPlain(each) && asText(each).length <= 40;
    const short = rest.filter(isShort);
    const details = short.map(([field, each]) =>
      this.#say("detail", { label: this.#label(field), value: asText(each) }),
    );
    return {
      lead: label ?? (lead ? asText(lead[1]) : null),
      text:
        asText(body?.[1] ?? "") +
        (details.length > 0 ? this.#say("details", { details: details.join(this.#say("separator")) }) : ""),
      cites,
      items: rest.filter((field) => !isShort(field)).map(([field, each]) => this.#item(each, this.#label(field))),
    };
  }

  #body(value: Json): Block[] {
    if (isEmpty(value)) return [{ kind: "aside", text: this.#say("nothing") }];
    if (Array.isArray(value)) return [{ kind: "list", items: value.map((each) => this.#item(each)) }];
    if (!isObject(value))
      return asText(value)
        .split(/\n\s*\n/)
        .map((text) => ({ kind: "text", text }));
    const { lead, text, cites, items } = this.#item(value, "");
    return [{ kind: "list", items: text || cites.length > 0 ? [{ lead: lead || null, text, cites, items }] : items }];
  }

  #section({ agent, byHand, content, missing }: ReportSection): Block[] {
    if (missing !== null) return [{ kind: "warning", text: missing }];
    const credit: Block = {
      kind: "aside",
      text: byHand ? this.#say("fromOwner") : this.#say("from", { name: agent?.name ?? "", id: agent?.id ?? "" }),
    };
    if (!isObject(content)) return [credit, ...this.#body(content)];
    const { fields } = this.#split(content);
    const [only, another] = fields;
    if (!another) return [credit, ...this.#body(only?.[1] ?? null)];
    return [
      credit,
      ...fields.flatMap(([field, each]): Block[] => [
        { kind: "subheading", text: this.#label(field) },
        ...this.#body(each),
      ]),
    ];
  }
}

export function outline(report: Report, lang: Lang): Block[] {
  return new Outliner(report, lang).blocks();
}

/** What stands before a source's location. */
export function captionOf({ title, location, date, note }: CitedSource): string {
  const isItsOwnCaption = [title, `${title}, ${date}`].includes(location);
  return (isItsOwnCaption ? [note] : [title, date, note]).filter(Boolean).join(" · ");
}
