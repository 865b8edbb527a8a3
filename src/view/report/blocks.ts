// Makes the blocks of an outline, each with its plain text beside its marks.

import { isHttpUrl } from "../../base/names.js";
import type { Align, Block, Item, Marked, Span, Table } from "../shapes/index.js";

/** HTML and Markdown have no deeper heading. */
const MAX_LEVEL = 6;

export function plainOf(spans: Span[]): string {
  const textOf = (span: Span): string => {
    if (typeof span === "string") return span;
    if ("spans" in span) return plainOf(span.spans);
    return span.kind === "code" ? span.text : span.kind === "cite" ? `[${span.number}]` : span.alt;
  };
  return spans.map(textOf).join("");
}

const hasMarks = (spans: Span[]): boolean => spans.some((span) => typeof span !== "string");

export function marked(spans: Span[]): Marked {
  return { text: plainOf(spans), ...(hasMarks(spans) && { spans }) };
}

export function spansOf({ text, spans = [text] }: Marked): Span[] {
  return spans;
}

export function cited(numbers: number[]): Span[] {
  return numbers.map((number) => ({ kind: "cite", number }));
}

/** Null unless it may be a link. */
export function linkTarget(url: string): string | null {
  return isHttpUrl(url) || (/^mailto:\S{3,500}$/i.test(url) && URL.canParse(url)) ? new URL(url).href : null;
}

export function subheading(level: number, spans: Span[]): Block {
  return { kind: "subheading", level: Math.min(level, MAX_LEVEL), ...marked(spans) };
}

/** The first paragraph is the item's own text. */
export function itemOf(blocks: Block[], lead: string | null = null, cites: number[] = []): Item {
  const [first] = blocks;
  const own = first?.kind === "text" ? marked(spansOf(first)) : null;
  const rest = blocks.slice(own ? 1 : 0);
  const [next, more] = rest;
  const items = next?.kind === "list" && next.start === undefined && !more ? next.items : null;
  return { lead, text: "", ...own, cites, items: items ?? [], ...(next && !items && { blocks: rest }) };
}

/** All that stands on an item's own line. */
export function lineOf(item: Item): Span[] {
  const lead: Span[] = item.lead ? [{ kind: "strong", spans: [item.lead] }, " "] : [];
  return [...lead, ...spansOf(item), ...cited(item.cites)];
}

export function tableOf(cells: Span[][][], align: Align[]): Table {
  const rows = cells.map((row) => row.map(plainOf));
  return { kind: "table", rows, align, ...(cells.some((row) => row.some(hasMarks)) && { spans: cells }) };
}

export function cellsOf({ rows, spans }: Table): Span[][][] {
  return spans ?? rows.map((row) => row.map((cell) => [cell]));
}
