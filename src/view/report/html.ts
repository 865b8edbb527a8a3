// A report as one page, which runs no script and loads nothing.

import { html, raw } from "hono/html";
import { fill, type Lang } from "../../catalogue/phrase.js";
import { reportWords } from "../../catalogue/report.js";
import type { Block, CaptionedSource, Item, Outline, Span, Table } from "../shapes/index.js";
import { cellsOf, lineOf, linkTarget, plainOf, spansOf } from "./blocks.js";
import { POLICY, STYLE } from "./style.js";

type Markup = ReturnType<typeof html> | string;

const TAGS = { strong: "strong", emphasis: "em", struck: "del" };
/** A cell this short is kept on one line. Chinese could otherwise be squeezed to one character a line. */
const MAX_BRIEF_LENGTH = 12;
/** On paper, a table with more columns breaks even those, since it cannot scroll. */
const MAX_ROOMY_COLUMNS = 8;

const element = (tag: string, inner: Markup[]): Markup => html`<${tag}>${inner}</${tag}>`;

class Writer {
  readonly #urls: Map<string, string | null>;
  readonly #lang: Lang;

  constructor({ pictures }: Outline, lang: Lang) {
    this.#urls = new Map(pictures.map(({ sha256, url }) => [sha256, url]));
    this.#lang = lang;
  }

  blocks(blocks: Block[]): Markup[] {
    return blocks.map((block) => html`${this.#block(block)}\n`);
  }

  /** It says where it leads, unless its words do. */
  #link(url: string, spans: Span[]): Markup {
    const { host, pathname } = new URL(url);
    const words = plainOf(spans);
    const isPlain = linkTarget(words) === url || words === (host || pathname);
    const place = isPlain ? "" : html`<small> (${host || pathname})</small>`;
    return html`<a href="${url}" rel="noreferrer">${this.#spans(spans)}${place}</a>`;
  }

  #spans(spans: Span[]): Markup[] {
    return spans.map((span) => {
      if (typeof span === "string") return span;
      switch (span.kind) {
        case "code":
          return element("code", [span.text]);
        case "cite":
          return html`<a class="cite" href="#source-${span.number}">[${span.number}]</a>`;
        case "link":
          return this.#link(span.url, span.spans);
        case "picture": {
          const url = this.#urls.get(span.sha256);
          return url
            ? html`<img src="${url}" alt="${span.alt}">`
            : fill(reportWords.picture, this.#lang, { name: span.name });
        }
        default:
          return element(TAGS[span.kind], this.#spans(span.spans));
      }
    });
  }

  #list(items: Item[], start?: number): Markup {
    if (items.length === 0) return "";
    const entries = items.map(
      (item) =>
        html`<li><span>${this.#spans(lineOf(item))}</span>${this.#list(item.items)}${this.blocks(item.blocks ?? [])}</li>\n`,
    );
    return start === undefined ? element("ul", entries) : html`<ol start="${start}">${entries}</ol>`;
  }

  #table(table: Table): Markup {
    const { rows, align, hasTotal } = table;
    const classOf = (...names: (string | false | undefined)[]): Markup =>
      names.some(Boolean) ? html` class="${names.filter(Boolean).join(" ")}"` : "";
    const [head, ...body] = cellsOf(table).map((row, line) => {
      const tag = line === 0 ? "th" : "td";
      const cells = row.map((cell, column) => {
        const isBrief = (rows[line]?.[column] ?? "").length <= MAX_BRIEF_LENGTH;
        const look = classOf(align[column] !== "left" && align[column], isBrief && "brief");
        return html`<${tag}${look}>${this.#spans(cell)}</${tag}>`;
      });
      return html`<tr>${cells}</tr>\n`;
    });
    const look = classOf(hasTotal && "totalled", align.length > MAX_ROOMY_COLUMNS && "many");
    return html`<div class="wide"><table${look}>\n<thead>${head}</thead><tbody>${body}</tbody></table></div>`;
  }

  #source({ number, caption, location }: CaptionedSource): Markup {
    const url = linkTarget(location);
    return html`<li id="source-${number}">${caption && `${caption} · `}${url ? this.#link(url, [location]) : location}</li>\n`;
  }

  #block(block: Block): Markup {
    switch (block.kind) {
      case "title":
        return element("h1", this.#spans(spansOf(block)));
      case "heading":
        return element("h2", this.#spans(spansOf(block)));
      case "subheading":
        return element(`h${block.level}`, this.#spans(spansOf(block)));
      case "text":
        return element("p", this.#spans(spansOf(block)));
      case "list":
        return this.#list(block.items, block.start);
      case "quote":
        return element("blockquote", this.blocks(block.blocks));
      case "code":
        return html`<pre><code>${block.text}</code></pre>`;
      case "rule":
        return html`<hr>`;
      case "sources":
        return html`<ol class="sources">\n${block.sources.map((source) => this.#source(source))}</ol>`;
      case "table":
        return this.#table(block);
      default:
        return html`<p class="${block.kind}">${this.#spans(spansOf(block))}</p>`;
    }
  }
}

export async function toHtml(outline: Outline, lang: Lang): Promise<string> {
  const { title, blocks } = outline;
  const written = new Writer(outline, lang).blocks(blocks);
  const start = blocks.findIndex(({ kind }) => !["title", "subtitle", "aside"].includes(kind));
  return String(
    await html`<!doctype html>
<html lang="${lang === "zh" ? "zh-CN" : "en"}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${raw(POLICY)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${raw(STYLE)}</style>
</head>
<body><main>
<header>${written.slice(0, start)}</header>
${written.slice(start)}</main></body>
</html>
`,
  );
}
