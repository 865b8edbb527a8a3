// Lays out an output: texts as Markdown, lists of records as tables, and other fields under their labels.

import { asText, isObject, type Json, type JsonObject } from "../../base/json/json.js";
import { type Blanks, fill, inLang, type Lang, type Phrase } from "../../catalogue/phrase.js";
import { fieldWords, reportWords } from "../../catalogue/report.js";
import type { Align, Block, Report, Span } from "../shapes/index.js";
import { cited, itemOf, marked, subheading, tableOf } from "./blocks.js";
import type { FindFile } from "./pictures.js";
import type { Prose } from "./prose.js";
import { CITING_FIELD, locationsIn } from "./sources.js";

const LEADS = ["title", "name", "label", "area"];
const MAX_COLUMNS = 10;
/** In characters: what fits in a cell, and what stands beside its label. */
const MAX_CELL_LENGTH = 400;
const MAX_BESIDE_LENGTH = 80;
/** A heading, a picture, or a further line that begins a paragraph, a list, a table or the like. */
const HAS_BLOCKS = /^#{1,6} |!\[|\n[ \t]*(?:[-*+>|#=:`~\r\n]|\d+[.)] )/;
const FIGURE = /^[-+]?[$€£¥]?\d[\d,.]*%?$/;

/** Where something is shown. */
export interface Place {
  /** Of the headings that it gets. */
  level: number;
  find: FindFile;
}

/** The output of one item of a list. */
export interface Named {
  name: string;
  output: Json;
  find: FindFile;
}

interface Fields {
  /** Those that have something to say. */
  fields: Map<string, Json>;
  /** The sources that the others name. */
  cites: number[];
}

type Row = Fields & { name: Span[]; find: FindFile };

const isScalar = (value: Json): boolean => typeof value !== "object" || value === null;
const isFlat = (value: Json): boolean => isScalar(value) || (Array.isArray(value) && value.every(isScalar));

function isEmpty(value: Json): boolean {
  if (typeof value === "string") return value.trim() === "";
  return value === null || (typeof value === "object" && Object.keys(value).length === 0);
}

function fitsOneLine(value: Json, most: number = MAX_CELL_LENGTH): boolean {
  const parts = isObject(value) ? Object.values(value) : [value];
  if (!parts.every(isFlat) || asText(value).length > most) return false;
  return !parts.flat().some((part) => typeof part === "string" && HAS_BLOCKS.test(part.trim()));
}

export class Content {
  readonly #prose: Prose;
  readonly #lang: Lang;
  readonly #labels: Map<string, string>;
  readonly #numbers: Map<string, number>;

  constructor({ labels, sources }: Report, prose: Prose, lang: Lang) {
    this.#prose = prose;
    this.#lang = lang;
    const usual = Object.entries<Phrase>(fieldWords).map(([field, words]) => [field, inLang(words, lang)] as const);
    this.#labels = new Map([...usual, ...Object.entries(labels)]);
    this.#numbers = new Map(sources.map(({ location, number }) => [location, number]));
  }

  /** A whole output. Its sources are in the report's list, and the section's title is label enough for a lone field. */
  output(value: Json, place: Place): Block[] {
    if (!isObject(value)) return this.#body(value, place);
    const { fields } = this.#split(value);
    const [only, another] = fields.values();
    if (only === undefined) return this.#body(value, place);
    return another === undefined && typeof only !== "number" && typeof only !== "boolean"
      ? this.#body(only, place)
      : this.#labelled([...fields], place);
  }

  /** The outputs of a list. Where they name their items themselves, no second column does. */
  list(outputs: Named[], level: number): Block[] {
    if (outputs.length === 0) return this.#nothing();
    const split = outputs.map(({ output }) => this.#split(isObject(output) ? output : { result: output }));
    const naming = [...(split[0]?.fields.keys() ?? [])].find((field) =>
      split.every(({ fields }, index) => asText(fields.get(field) ?? null) === outputs[index]?.name),
    );
    const rows = outputs.map(({ name, find }, index) => ({ ...(split[index] as Fields), name: [name], find }));
    if (naming !== undefined) for (const { fields } of rows) fields.delete(naming);
    return this.#records(rows, naming === undefined ? this.#say("item") : this.#label(naming), level);
  }

  #say(key: keyof typeof reportWords, blanks?: Blanks): string {
    return fill(reportWords[key], this.#lang, blanks);
  }

  #nothing(): Block[] {
    return [{ kind: "aside", text: this.#say("nothing") }];
  }

  #label(field: string): string {
    return this.#labels.get(field) || field.replaceAll("_", " ");
  }

  #lead(field: string): string {
    return this.#say("detail", { label: this.#label(field), value: "" });
  }

  #split(value: JsonObject): Fields {
    const cites = new Set<number>();
    const fields = Object.entries(value).filter(([field, each]) => {
      const locations = CITING_FIELD.test(field) ? locationsIn(each) : null;
      for (const location of locations ?? []) cites.add(this.#numbers.get(location) ?? 0);
      return !locations && !isEmpty(each);
    });
    return { fields: new Map(fields), cites: [...cites].filter(Boolean).sort((a, b) => a - b) };
  }

  #citation(cites: number[]): Block[] {
    const spans = [this.#say("from", { names: "" }), ...cited(cites)];
    return cites.length > 0 ? [{ kind: "aside", ...marked(spans) }] : [];
  }

  #body(value: Json, place: Place): Block[] {
    if (isEmpty(value)) return this.#nothing();
    if (Array.isArray(value)) return this.#array(value, place);
    if (!isObject(value)) return this.#text(asText(value), place);
    const { fields, cites } = this.#split(value);
    if (fields.size + cites.length === 0) return this.#nothing();
    return [...this.#labelled([...fields], place), ...this.#citation(cites)];
  }

  #text(text: string, { level, find }: Place): Block[] {
    const isOneLine = !/^#{1,6} |[\r\n]/.test(text.trim());
    if (!isOneLine) return this.#prose.blocks(text, level, find);
    return [{ kind: "text", ...marked(this.#prose.line(text.trim(), find)) }];
  }

  /** For a value that fits on one line. */
  #line(value: Json, find: FindFile): Span[] {
    const between = (parts: Span[][], key: "separator" | "comma"): Span[] =>
      parts.flatMap((part, index) => (index === 0 ? part : [this.#say(key), ...part]));
    if (Array.isArray(value)) {
      // It may be a row, whose values are known by their places.
      const parts = value.map((each) => (isEmpty(each) ? "–" : each));
      const areWords = parts.every((each) => !/[\s,，。]/.test(asText(each)));
      return between(
        parts.map((each) => this.#line(each, find)),
        areWords ? "comma" : "separator",
      );
    }
    if (!isObject(value)) return this.#prose.line(asText(value ?? "").trim(), find);
    const { fields, cites } = this.#split(value);
    const parts = [...fields].map(([field, each]) => [this.#lead(field), ...this.#line(each, find)]);
    return [...between(parts, "separator"), ...cited(cites)];
  }

  /** The short ones come first, in a list, since after a heading they would seem to belong to it. */
  #labelled(fields: [string, Json][], place: Place): Block[] {
    const isShort = ([, value]: [string, Json]): boolean => isScalar(value) && fitsOneLine(value, MAX_BESIDE_LENGTH);
    const items = fields
      .filter(isShort)
      .map(([field, value]) =>
        itemOf([{ kind: "text", ...marked(this.#line(value, place.find)) }], this.#lead(field).trim()),
      );
    const long = fields
      .filter((field) => !isShort(field))
      .flatMap(([field, value]) => [
        subheading(place.level, [this.#label(field)]),
        ...this.#body(value, { ...place, level: place.level + 1 }),
      ]);
    return items.length > 0 ? [{ kind: "list", items }, ...long] : long;
  }

  #array(given: Json[], place: Place): Block[] {
    const values = given.filter((value) => !isEmpty(value));
    if (values.length === 0) return this.#nothing();
    if (values.every(isObject)) return this.#table(values, place);
    const items = values.map((value) => {
      if (!fitsOneLine(value)) return itemOf(this.#body(value, place));
      const { fields, cites } = isObject(value) ? this.#split(value) : { fields: null, cites: [] };
      const spans = this.#line(fields ? Object.fromEntries(fields) : value, place.find);
      return itemOf([{ kind: "text", ...marked(spans) }], null, cites);
    });
    return [{ kind: "list", items }];
  }

  #table(records: JsonObject[], { level, find }: Place): Block[] {
    const split = records.map((record) => this.#split(record));
    const lead = LEADS.find(
      (field) =>
        split.some(({ fields }) => fields.has(field)) &&
        split.every(({ fields }) => fitsOneLine(fields.get(field) ?? null)),
    );
    if (lead === undefined)
      return this.#records(
        split.map((row) => ({ ...row, name: [], find })),
        null,
        level,
      );
    const rows = split.map((row) => ({ ...row, name: this.#line(row.fields.get(lead) ?? null, find), find }));
    for (const { fields } of rows) fields.delete(lead);
    return this.#records(rows, this.#label(lead), level);
  }

  /** What fits in cells makes a table. A field that does not, in any record, follows it under each record's name. */
  #records(given: Row[], nameLabel: string | null, level: number): Block[] {
    const [counts, long] = [new Map<string, number>(), new Set<string>()];
    for (const { fields } of given) {
      for (const [field, value] of fields) {
        counts.set(field, (counts.get(field) ?? 0) + 1);
        if (!fitsOneLine(value)) long.add(field);
      }
    }
    const rows = given.map((row, index) => ({ ...row, name: row.name.length > 0 ? row.name : [`#${index + 1}`] }));
    const short = [...counts].filter(([field]) => !long.has(field));
    const hasTable = short.length > 0 || long.size === 0;
    const details = rows.flatMap(({ name, fields, cites, find }) => {
      const [own, place] = [[...fields].filter(([field]) => long.has(field)), { level: level + 1, find }];
      if (own.length === 0 && hasTable) return [];
      // A record's only field needs no label.
      const body =
        (hasTable || long.size > 1) && own.length > 0
          ? this.#labelled(own, place)
          : this.#body(own[0]?.[1] ?? null, place);
      return [subheading(level, name), ...body, ...this.#citation(hasTable ? [] : cites)];
    });
    if (!hasTable) return details;
    return [
      this.#grid(rows, short, nameLabel ?? (long.size > 0 || short.length === 0 ? this.#say("item") : null)),
      ...details,
    ];
  }

  /** Of too many fields, those that the fewest records have share a column. */
  #grid(rows: Row[], counts: [field: string, count: number][], nameLabel: string | null): Block {
    const byUse = counts.toSorted(([, a], [, b]) => b - a).map(([field]) => field);
    const rare = new Set(byUse.length > MAX_COLUMNS ? byUse.slice(MAX_COLUMNS - 1) : []);
    const columns: { head: string; align?: Align; cell(row: Row): Span[] }[] = [];
    if (nameLabel !== null) columns.push({ head: nameLabel, cell: ({ name }) => name });
    for (const [field] of counts.filter(([each]) => !rare.has(each))) {
      const isFigure = rows.every(({ fields }) => FIGURE.test(asText(fields.get(field) ?? 0)));
      const cell = ({ fields, find }: Row): Span[] => this.#line(fields.get(field) ?? null, find);
      columns.push({ head: this.#label(field), align: isFigure ? "right" : "left", cell });
    }
    const others = ({ fields, find }: Row): Span[] =>
      this.#line(Object.fromEntries([...fields].filter(([field]) => rare.has(field))), find);
    if (rare.size > 0) columns.push({ head: this.#say("other"), cell: others });
    if (rows.some(({ cites }) => cites.length > 0))
      columns.push({ head: this.#say("cites"), cell: ({ cites }) => cited(cites) });
    const cells = [columns.map(({ head }) => [head]), ...rows.map((row) => columns.map(({ cell }) => cell(row)))];
    return tableOf(
      cells,
      columns.map(({ align = "left" }) => align),
    );
  }
}
