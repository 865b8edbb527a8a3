// A report in Markdown, for any renderer and for a terminal. It is written anew from the outline, so the only markup in
// it is ours. A mark is escaped only where it could mean something, which keeps the text readable as it stands.

import type { Block, CaptionedSource, Item, Outline, Span, Table } from "../shapes/index.js";
import { cellsOf, lineOf, linkTarget, plainOf, spansOf } from "./blocks.js";

/** GitHub's Markdown links a bare URL, and takes a backslash after it for a part of it. */
const BARE_URL = /((?:(?:https?|ftp):\/\/|xmpp:|www\.)[\w.~:/?#@!$&*+,;=%-]*)/i;
/** A number in brackets, a mark between spaces, a comparison and a price. */
const HARMLESS = /\[\d+\](?![(:])| [*_~](?= )|<(?=[ \d=])|\$(?=\d)/u;
/** An underscore inside a word marks nothing. */
const MARK = /[\\`*[\]<~$]|&(?=#?\w+;)|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/u;
const EITHER = new RegExp(`(${HARMLESS.source})|${MARK.source}`, "gu");

const DELIMITERS = { strong: "**", emphasis: "*", struck: "~~" };
const ALIGNMENTS = { left: "---", center: ":-:", right: "--:" };

function escaped(text: string): string {
  return text.replace(EITHER, (mark, harmless) => harmless ?? `\\${mark}`);
}

/** Two pieces that are each sound may not be so together: `!` makes a link a picture, and backticks add up. */
function joined(pieces: string[]): string {
  const filled = pieces.filter(Boolean);
  const parted = (piece: string, index: number): string => {
    const edge = piece.slice(-1) + filled[index + 1]?.[0];
    return edge === "![" ? `${piece.slice(0, -1)}\\!` : edge === "``" ? `${piece} ` : piece;
  };
  return filled.map(parted).join("");
}

function plain(text: string): string {
  const pieces = text.replace(/[^\S\n]+/g, " ").split(BARE_URL);
  return joined(pieces.map((piece, index) => (index % 2 === 1 ? `\`${piece}\`` : escaped(piece))));
}

/** Percent-encodes all but letters, digits and what `kept` matches. */
function destination(text: string, kept: RegExp): string {
  const encoded = (mark: string): string => Buffer.from(mark).toString("hex").toUpperCase().replace(/../g, "%$&");
  return text.replace(/[^\p{L}\p{N}]/gu, (mark) => (kept.test(mark) ? mark : encoded(mark)));
}

function atLineStart(line: string): string {
  return line.replace(/^(?:[=:>#|]|~~~|[-+*_](?= |$)|-[-|:])/, "\\$&").replace(/^(\d+)([.)])(?= |$)/, "$1\\$2");
}

/** Longer than any run of backticks inside it, so that nothing closes it early. */
function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${text}\n${fence}`;
}

function prefixed(text: string, prefix: string): string {
  return text
    .split("\n")
    .map((line) => (line ? prefix + line : prefix.trimEnd()))
    .join("\n");
}

class Writer {
  readonly #urls: Map<string, string | null>;

  constructor({ pictures }: Outline) {
    this.#urls = new Map(pictures.map(({ sha256, url }) => [sha256, url]));
  }

  blocks(blocks: Block[], isAtTop: boolean = false): string {
    const written = blocks.map((block) => {
      const text = this.#block(block);
      // A renderer takes the indent off again. In a terminal, it keeps a line of code from passing for a heading of ours.
      return isAtTop && block.kind === "code" && /^[#>]/m.test(text) ? prefixed(text, " ") : text;
    });
    return written.filter(Boolean).join("\n\n");
  }

  /** Null if it is to be written as text. */
  #markup(span: Exclude<Span, string>): string | null {
    switch (span.kind) {
      case "cite":
        return null;
      case "code":
        // Renderers differ on where such a span ends, and what fell outside it would not be escaped.
        return /[`|]/.test(span.text) || !span.text.trim() ? null : `\`${span.text.replace(/\s/g, " ")}\``;
      case "picture": {
        const url = this.#urls.get(span.sha256) ?? destination(span.name, /[._-]/);
        return `![${plain(span.alt.replace(/\s+/g, " "))}](${url})`;
      }
      case "link": {
        const url = destination(span.url, /[-._~:/?#@!$&*+,;=%[\]]/);
        const [label] = span.spans;
        if (span.spans.length === 1 && typeof label === "string" && linkTarget(label) === span.url) return `<${url}>`;
        return `[${this.#line(span.spans)}](${url.replace(/&(?=#?\w+;)/g, "\\&")})`;
      }
      default: {
        // A delimiter beside a space is none.
        const [inner, delimiter] = [this.#inline(span.spans), DELIMITERS[span.kind]];
        const [core, start] = [inner.trim(), inner.length - inner.trimStart().length];
        return core ? inner.slice(0, start) + delimiter + core + delimiter + inner.slice(start + core.length) : null;
      }
    }
  }

  /** Texts that stand side by side are escaped as one, since their marks could add up. */
  #inline(spans: Span[]): string {
    const pieces: string[] = [];
    let text = "";
    for (const span of spans) {
      const markup = typeof span === "string" ? null : this.#markup(span);
      if (markup !== null) pieces.push(plain(text), markup);
      text = markup === null ? text + plainOf([span]) : "";
    }
    return joined([...pieces, plain(text)]);
  }

  #line(spans: Span[]): string {
    return this.#inline(spans).replace(/\s+/g, " ").trim();
  }

  #lines(spans: Span[]): string {
    const lines = this.#inline(spans).split("\n");
    return lines.flatMap((line) => atLineStart(line.trim()) || []).join("  \n");
  }

  /** An empty item is left out: its lone `-` would underline the line above, and make that a heading. */
  #list(items: Item[], start: number | undefined): string {
    const entries = items.map((item, index) => {
      const marker = start === undefined ? "- " : `${start + index}. `;
      const own = [this.#lines(lineOf(item)), this.#list(item.items, undefined)].filter(Boolean).join("\n");
      const body = [own, this.blocks(item.blocks ?? [])].filter(Boolean).join("\n\n");
      return body && marker + prefixed(body, " ".repeat(marker.length)).slice(marker.length);
    });
    return entries.filter(Boolean).join("\n");
  }

  #table(table: Table): string {
    const [head = [], ...rest] = cellsOf(table).map((row) =>
      row.map((cell) => this.#line(cell).replaceAll("|", "\\|")),
    );
    return [head, table.align.map((align) => ALIGNMENTS[align]), ...rest]
      .map((row) => `| ${row.join(" | ")} |`)
      .join("\n");
  }

  #source({ number, caption, location }: CaptionedSource): string {
    const url = linkTarget(location);
    const place: Span = url ? { kind: "link", url, spans: [location] } : location;
    return `${number}. ${atLineStart(this.#line([caption && `${caption} · `, place]))}`;
  }

  #heading(level: number, spans: Span[]): string {
    return `${"#".repeat(level)} ${this.#line(spans).replace(/(?<=^|[ #])#$/, "\\#")}`;
  }

  #block(block: Block): string {
    switch (block.kind) {
      case "title":
        return this.#heading(1, spansOf(block));
      case "heading":
        return this.#heading(2, spansOf(block));
      case "subheading":
        return this.#heading(block.level, spansOf(block));
      case "subtitle":
        return `**${this.#line(spansOf(block))}**`;
      case "text":
        return this.#lines(spansOf(block));
      case "aside":
        return `_${this.#line(spansOf(block))}_`;
      case "warning":
        return `> **${this.#line(spansOf(block))}**`;
      case "list":
        return this.#list(block.items, block.start);
      case "quote":
        return prefixed(this.blocks(block.blocks), "> ");
      case "code":
        return fenced(block.text);
      case "rule":
        return "***";
      case "sources":
        return block.sources.map((source) => this.#source(source)).join("\n");
      case "table":
        return this.#table(block);
    }
  }
}

/** A picture that has no URL is named as a file beside the document. */
export function toMarkdown(outline: Outline): string {
  return `${new Writer(outline).blocks(outline.blocks, true)}\n`;
}
