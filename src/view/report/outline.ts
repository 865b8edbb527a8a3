// A report as headings, paragraphs, lists and tables, from which its Markdown, its page and the console's view are written.

import { localIso } from "../../base/time.js";
import { type Blanks, fill, inLang, type Lang } from "../../catalogue/phrase.js";
import { fieldWords, reportWords } from "../../catalogue/report.js";
import { words } from "../../catalogue/words.js";
import type { Align, Block, ChainLink, ChainTry, Outline, Report, ReportSection } from "../shapes/index.js";
import { itemOf, marked, subheading } from "./blocks.js";
import { sumOf } from "./chain.js";
import { Content, type Named } from "./content.js";
import { type FindFile, Pictures } from "./pictures.js";
import { Prose } from "./prose.js";
import { captionOf } from "./sources.js";

const DIGITS = "零一二三四五六七八九";
/** Of the headings inside a section. */
const LEVEL = 3;
const MAX_GAPS_SHOWN = 20;
const ANSWERERS = { owner: "byOwner", customer: "byCustomer", default: "byDefault" } as const;

type Word = keyof typeof reportWords;
type Chapter = [title: string, blocks: Block[]];

function ordinal(number: number, lang: Lang): string {
  if (lang === "en") return `${number}. `;
  const [tens, ones] = [Math.floor(number / 10), number % 10];
  return tens > 9 ? `${number}、` : `${tens > 1 ? DIGITS[tens] : ""}${tens ? "十" : ""}${ones ? DIGITS[ones] : ""}、`;
}

function sizeOf(bytes: number): string {
  const [unit, size] = bytes >= 1e6 ? ["MB", 1e6] : bytes >= 1e3 ? ["kB", 1e3] : ["B", 1];
  return `${Number((bytes / size).toFixed(1))} ${unit}`;
}

class Outliner {
  readonly #report: Report;
  readonly #lang: Lang;
  readonly #pictures: Pictures;
  readonly #content: Content;

  constructor(report: Report, lang: Lang) {
    this.#report = report;
    this.#lang = lang;
    this.#pictures = new Pictures(report.files, lang);
    this.#content = new Content(report, new Prose(this.#pictures, lang), lang);
  }

  outline(): Outline {
    const { title, sections, files, sources, shows } = this.#report;
    // The sections come first, since the files' own has the pictures that they have not placed.
    const chapters = sections.map((section): Chapter => [section.title, this.#section(section)]);
    if (files.length > 0) chapters.push([this.#say("files"), this.#files()]);
    if (sources.length > 0 || shows.chain)
      chapters.push([this.#say("sources"), [...this.#sources(), ...this.#chain()]]);
    const blocks: Block[] = [
      ...this.#head(),
      ...this.#gaps(),
      ...chapters.flatMap(([name, inner], index): Block[] => [
        { kind: "heading", text: ordinal(index + 1, this.#lang) + name },
        ...inner,
      ]),
      { kind: "rule" },
      this.#cost(),
    ];
    const pictures = [...this.#pictures.shown].map((sha256) => ({ sha256, url: null }));
    return { title, blocks, pictures, files, shows };
  }

  #say(key: Word, blanks?: Blanks): string {
    return fill(reportWords[key], this.#lang, blanks);
  }

  #aside(key: Word, blanks?: Blanks): Block {
    return { kind: "aside", text: this.#say(key, blanks) };
  }

  #duration(seconds: number): string {
    const [minutes, rest] = [Math.floor(Math.round(seconds) / 60), Math.round(seconds) % 60];
    if (minutes >= 60) return this.#say("hours", { hours: Math.floor(minutes / 60), minutes: minutes % 60 });
    return minutes > 0
      ? this.#say("minutes", { minutes, seconds: rest })
      : this.#say("seconds", { seconds: Number(seconds.toFixed(1)) });
  }

  #head(): Block[] {
    const { title, customerId: customer, runId, request, cost, startedAt, endedAt, seconds } = this.#report;
    const time = localIso(Date.parse(endedAt ?? startedAt));
    return [
      { kind: "title", text: title },
      ...(customer === null ? [] : [{ kind: "subtitle", text: this.#say("preparedFor", { customer }) } as const]),
      this.#aside("byline", { runId, time, took: this.#duration(seconds), paid: cost.paid }),
      ...(request && request !== title ? [this.#aside("request", { request })] : []),
    ];
  }

  #cost(): Block {
    const { paid, budget, held, tokens, workSeconds } = this.#report.cost;
    const sentences = [
      this.#say("cost", { paid, budget }),
      held > 0 ? this.#say("costHeld", { held }) : "",
      tokens === null ? "" : this.#say("costTokens", { tokens }),
      this.#say("costTime", { took: this.#duration(workSeconds) }),
    ];
    return { kind: "aside", text: sentences.join("") };
  }

  #gaps(): Block[] {
    const { gaps, endedAt } = this.#report;
    if (gaps.length === 0) return [];
    const count = gaps.length - MAX_GAPS_SHOWN;
    const shown = count > 1 ? [...gaps.slice(0, MAX_GAPS_SHOWN), this.#say("moreGaps", { count })] : gaps;
    return [
      { kind: "warning", text: this.#say(endedAt ? "partial" : "unfinished") },
      { kind: "list", items: shown.map((text) => itemOf([{ kind: "text", text }])) },
    ];
  }

  #section(section: ReportSection): Block[] {
    const { stepId, content, missing, question, items, filesFrom } = section;
    const warnings: Block[] = missing === null ? [] : [{ kind: "warning", text: missing }];
    const finderOf = this.#pictures.finders(filesFrom);
    if (question) return [...this.#question(section, question, finderOf(stepId)), ...warnings];
    if (missing !== null && content === null) return warnings;
    const body = items
      ? this.#list(section, finderOf)
      : this.#content.output(content, { level: LEVEL, find: finderOf(stepId) });
    return [...this.#credit(section), ...warnings, ...body];
  }

  #credit(section: ReportSection): Block[] {
    const makers = section.items?.filter(({ status }) => status === "completed") ?? [section];
    const names = makers.flatMap(({ agent, byHand }) => {
      if (byHand) return this.#say("supplied");
      return agent ? this.#say("withDetail", { name: agent.name, detail: agent.id }) : [];
    });
    return names.length > 0 ? [this.#aside("from", { names: [...new Set(names)].join(this.#say("comma")) })] : [];
  }

  #question(
    { content, byHand }: ReportSection,
    { text, answeredBy }: NonNullable<ReportSection["question"]>,
    find: FindFile,
  ): Block[] {
    const asked: Block = { kind: "quote", blocks: this.#content.output(text, { level: LEVEL, find }) };
    if (typeof content !== "string") return [asked];
    const label = this.#say("detail", { label: inLang(fieldWords.answer, this.#lang), value: "" });
    const who = byHand ? "owner" : answeredBy;
    const answer: Block = { kind: "text", ...marked([label, { kind: "strong", spans: [content] }]) };
    return [asked, answer, ...(who ? [this.#aside(ANSWERERS[who])] : [])];
  }

  #list({ items, content }: ReportSection, finderOf: (stepId: string) => FindFile): Block[] {
    const outputs = (items ?? []).flatMap(({ stepId, name, status, question }, index): Named[] => {
      const output = (Array.isArray(content) ? content[index] : null) ?? null;
      if (status !== "completed") return [];
      return [
        { name, output: question ? { question: question.text, answer: output } : output, find: finderOf(stepId) },
      ];
    });
    const lost = (items ?? []).filter(({ status }) => status === "failed" || status === "cancelled");
    const names = lost.map(({ name }) => name).join(this.#say("comma"));
    const warnings: Block[] = names ? [{ kind: "warning", text: this.#say("itemsMissing", { names }) }] : [];
    return [...warnings, ...this.#content.list(outputs, LEVEL)];
  }

  #files(): Block[] {
    const { files, sections } = this.#report;
    const itemNames = new Map(sections.flatMap(({ items }) => items ?? []).map(({ stepId, name }) => [stepId, name]));
    const rows = files.map(({ uniqueName, stepId, sizeBytes }) => [
      uniqueName,
      stepId === null ? this.#say("given") : (itemNames.get(stepId) ?? stepId),
      sizeOf(sizeBytes),
    ]);
    const head = (["file", "madeBy", "size"] as const).map((key) => this.#say(key));
    const blocks: Block[] = [{ kind: "table", rows: [head, ...rows], align: ["left", "left", "right"] }];
    for (const file of this.#pictures.unplaced()) {
      const picture = this.#pictures.place(file, "");
      if (typeof picture === "string") blocks.push({ kind: "aside", text: picture });
      else blocks.push(subheading(LEVEL, [file.uniqueName]), { kind: "text", ...marked([picture]) });
    }
    return blocks;
  }

  #sources(): Block[] {
    const { sources, startedAt } = this.#report;
    const date = localIso(Date.parse(startedAt)).slice(0, 10);
    const count: Block = { kind: "text", text: this.#say("cited", { count: sources.length, date }) };
    const captioned = sources.map((source) => ({ ...source, caption: captionOf(source) }));
    return sources.length > 0 ? [count, { kind: "sources", sources: captioned }] : [count];
  }

  #chain(): Block[] {
    const { chain, shows } = this.#report;
    if (!shows.chain) return [];
    const columns: Word[] = ["step", "after", "task", "agent", "status", "took", "paid", "tokens"];
    const total = [this.#say("total"), "", "", "", "", ...this.#figures(chain.flatMap(({ tries }) => tries))];
    const rows = [columns.map((key) => this.#say(key)), ...chain.flatMap((link) => this.#rows(link)), total];
    const align = columns.map((_key, index): Align => (index < columns.indexOf("took") ? "left" : "right"));
    const shown = <Cell>(row: Cell[]): Cell[] =>
      row.filter((_cell, index) => shows.vendors || columns[index] !== "agent");
    return [
      subheading(LEVEL, [this.#say("chain")]),
      { kind: "table", rows: rows.map(shown), align: shown(align), hasTotal: true },
    ];
  }

  #figures(tries: ChainTry[]): string[] {
    const { workSeconds, paid, tokens } = sumOf(tries);
    return [this.#duration(workSeconds), String(paid), String(tokens ?? "-")];
  }

  /** The tries that one agent ended alike share a row, so a list has a few rows however many items it has. */
  #rows({ stepId, needs, byHand, status, tries }: ChainLink): string[][] {
    const groups = new Map<string, ChainTry[]>();
    for (const each of tries) {
      const key = JSON.stringify([each.agent?.id, each.status, each.superseded]);
      if (groups.get(key)?.push(each) === undefined) groups.set(key, [each]);
    }
    const rows = [...groups.values()].map((group) => {
      const { taskId, agent, status: ending, superseded } = group[0] as ChainTry;
      const count = new Set(group.map((each) => each.taskId)).size;
      const outcome = superseded ? this.#say("superseded") : inLang(words[ending], this.#lang);
      return [
        count > 1 ? this.#say("tasks", { count }) : taskId,
        agent?.name ?? "-",
        group.length > 1 ? `${outcome} ×${group.length}` : outcome,
        ...this.#figures(group),
      ];
    });
    // No try tells of these.
    if (byHand || rows.length === 0 || status === "skipped" || status === "pending")
      rows.push(["-", byHand ? this.#say("owner") : "-", inLang(words[status], this.#lang), "-", "-", "-"]);
    return rows.map((row, index) => [stepId, index > 0 ? "" : needs.join(", ") || "-", ...row]);
  }
}

export function outline(report: Report, lang: Lang): Outline {
  return new Outliner(report, lang).outline();
}
