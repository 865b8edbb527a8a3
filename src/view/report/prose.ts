// Reads an agent's Markdown into blocks. None of its text is passed on as markup: each writer escapes every string.

import type { Token } from "markdown-it";
import { withinTimeLimit } from "../../base/time-limit.js";
import { fill, type Lang } from "../../catalogue/phrase.js";
import { reportWords } from "../../catalogue/report.js";
import type { Align, Block, Span } from "../shapes/index.js";
import { itemOf, linkTarget, marked, plainOf, subheading, tableOf } from "./blocks.js";
import { MAX_NESTING, parser } from "./parser.js";
import type { FindFile, Pictures } from "./pictures.js";
import { URL_IN_TEXT } from "./sources.js";

/** In characters, of one text and of all in a report. A text past either is shown as it was written. */
const MAX_TEXT_LENGTH = 500_000;
const MAX_REPORT_LENGTH = 4_000_000;
/** A text that is dense with marks costs by its tokens, and counts as this many characters for each. */
const LENGTH_OF_A_TOKEN = 8;
/** The parser is meant to take linear time. Past this length it is not taken at its word. */
const TIMED_LENGTH = 5000;
/** A list's numbers may have nine digits. One more, and its items would be read as something else. */
const MAX_START = 1_000_000;

const INLINE_MARK = /[*_`~[<\\&]|https?:/;
const MARKS = { strong_open: "strong", em_open: "emphasis", s_open: "struck" } as const;

/** A token, with those between it and the one that closes it. */
interface Branch {
  token: Token;
  children: Branch[];
}

function treeOf(tokens: Token[]): Branch[] {
  const open: Branch[][] = [[]];
  for (const token of tokens) {
    const children: Branch[] = [];
    if (token.nesting < 0) open.pop();
    else open.at(-1)?.push({ token, children });
    if (token.nesting > 0) open.push(children);
  }
  return open[0] ?? [];
}

function isTooDeep(tokens: Token[]): boolean {
  return tokens.some(({ level, children }) => level >= MAX_NESTING - 1 || (children !== null && isTooDeep(children)));
}

function withLinks(text: string): Span[] {
  const spans: Span[] = [];
  let from = 0;
  for (const { 0: found, index } of text.matchAll(URL_IN_TEXT)) {
    const url = linkTarget(found);
    if (!url) continue;
    spans.push(text.slice(from, index), { kind: "link", url, spans: [found] });
    from = index + found.length;
  }
  return [...spans, text.slice(from)].filter((span) => span !== "");
}

function joined(spans: Span[]): Span[] {
  const all: Span[] = [];
  for (const span of spans) {
    const last = all.at(-1);
    if (typeof span === "string" && typeof last === "string") all[all.length - 1] = last + span;
    else all.push(span);
  }
  return all;
}

/** As in `2*3 and 4*5`, `单价*数量*折扣` and `__init__.py`, which CommonMark would take for emphasis. */
function isLiteral({ markup }: Token, before: Token | undefined): boolean {
  const last = before?.type === "text" ? before.content.slice(-1) : "";
  return markup === "__" || (markup === "*" ? /[\p{L}\p{N}%)）]/u.test(last) : markup === "**" && /\d/.test(last));
}

/** A model may put its whole answer in a fence, to say that it is Markdown. */
function unwrapped(text: string): string {
  return /^\s*(`{3,})(?:markdown|md)[ \t]*\r?\n(.*)\n\1\s*$/is.exec(text)?.[2] ?? text;
}

export class Prose {
  readonly #pictures: Pictures;
  readonly #lang: Lang;
  #leftLength = MAX_REPORT_LENGTH;

  constructor(pictures: Pictures, lang: Lang) {
    this.#pictures = pictures;
    this.#lang = lang;
  }

  /** Its highest heading gets this level. */
  blocks(text: string, level: number, find: FindFile): Block[] {
    const tokens = this.#parse("parse", unwrapped(text), find);
    if (!tokens?.length) return [{ kind: "text", text }];
    const levels = new Set(tokens.flatMap(({ type, tag }) => (type === "heading_open" ? Number(tag[1]) : [])));
    return this.#blocks(treeOf(tokens), level - Math.min(...levels), find);
  }

  /** For a cell or a label's value, where `- 5` is no list and `> 50%` no quotation. */
  line(text: string, find: FindFile): Span[] {
    if (!INLINE_MARK.test(text)) return [text];
    const tokens = this.#parse("parseInline", text, find);
    return tokens ? this.#inline(treeOf(tokens), find) : [text];
  }

  #parse(method: "parse" | "parseInline", text: string, find: FindFile): Token[] | null {
    if (text.length > Math.min(MAX_TEXT_LENGTH, this.#leftLength)) return null;
    // What is refused here stays in the text as it was written, as `list[i](x)` should.
    parser.validateLink = (url) => linkTarget(url) !== null || /^data:image\//i.test(url) || find(url) !== undefined;
    // The parser fills short rows up with cells, by default 100,000 of them for each text, however small.
    const parse = (): Token[] => parser[method](text, { tableCellBudget: text.length });
    const tokens = text.length > TIMED_LENGTH ? withinTimeLimit(parse, null) : parse();
    const count = tokens?.reduce((sum, { children }) => sum + 1 + (children?.length ?? 0), 0) ?? MAX_REPORT_LENGTH;
    this.#leftLength -= Math.max(text.length, count * LENGTH_OF_A_TOKEN);
    return tokens && !isTooDeep(tokens) ? tokens : null;
  }

  #blocks(branches: Branch[], shift: number, find: FindFile): Block[] {
    return branches.flatMap(({ token, children }): Block | Block[] => {
      switch (token.type) {
        case "paragraph_open":
          return { kind: "text", ...marked(this.#inline(children, find)) };
        case "heading_open":
          return children[0]?.token.content
            ? subheading(Number(token.tag[1]) + shift, this.#inline(children, find))
            : [];
        case "blockquote_open":
          return { kind: "quote", blocks: this.#blocks(children, shift, find) };
        case "bullet_list_open":
        case "ordered_list_open": {
          const items = children.map((item) => itemOf(this.#blocks(item.children, shift, find)));
          const start = Math.min(Number(token.attrGet("start") ?? 1), MAX_START);
          return { kind: "list", items, ...(token.tag === "ol" && { start }) };
        }
        case "table_open": {
          const rows = children.flatMap((part) => part.children).map((row) => row.children);
          const alignOf = (cell: Branch): Align =>
            (/right|center/.exec(String(cell.token.attrGet("style")))?.[0] ?? "left") as Align;
          const cells = rows.map((row) => row.map((cell) => this.#inline(cell.children, find)));
          return tableOf(cells, rows[0]?.map(alignOf) ?? []);
        }
        case "hr":
          return { kind: "rule" };
        default:
          return { kind: "code", text: token.content.replace(/\n$/, "") };
      }
    });
  }

  #inline([inline]: Branch[], find: FindFile): Span[] {
    return this.#spans(treeOf(inline?.token.children ?? []), find, false);
  }

  #spans(branches: Branch[], find: FindFile, isInLink: boolean): Span[] {
    const spans = branches.flatMap(({ token, children }, index): Span | Span[] => {
      if (token.type === "code_inline") return { kind: "code", text: token.content };
      if (token.type === "softbreak" || token.type === "hardbreak") return "\n";
      if (token.type === "image") return this.#image(token, find, isInLink);
      if (token.type === "link_open")
        return this.#link(String(token.attrGet("href")), this.#spans(children, find, true), find, isInLink);
      // Nothing else breaks a line in a table's cell.
      if (token.nesting === 0) return token.content.replace(/<br ?\/?>/gi, "\n");
      const inner = this.#spans(children, find, isInLink);
      if (isLiteral(token, branches[index - 1]?.token)) return [token.markup, ...inner, token.markup];
      return { kind: MARKS[token.type as keyof typeof MARKS], spans: inner };
    });
    return joined(spans).flatMap((span) => (typeof span === "string" && !isInLink ? withLinks(span) : span));
  }

  /** One to a file of the run can lead nowhere, so it names that file. */
  #link(target: string, spans: Span[], find: FindFile, isInLink: boolean): Span | Span[] {
    const [url, words] = [isInLink ? null : linkTarget(target), plainOf(spans).trim()];
    if (url) return { kind: "link", url, spans: words ? spans : [url] };
    const name = find(target)?.uniqueName;
    return name === undefined || words.includes(name) ? spans : [...spans, ` (${name})`];
  }

  #image(token: Token, find: FindFile, isInLink: boolean): Span | Span[] {
    const target = String(token.attrGet("src"));
    const [file, alt] = [find(target), parser.renderer.renderInlineAsText(token.children ?? [], parser.options, {})];
    if (file) return this.#pictures.place(file, alt);
    return this.#link(target, [fill(reportWords.pictureRemote, this.#lang, { name: alt || "-" })], find, isInLink);
  }
}
