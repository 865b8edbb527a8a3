// A report in Markdown. Nothing that an agent wrote becomes a link, an image, a tag or a heading.

import type { Block, CitedSource, Item } from "../shapes/index.js";
import { captionOf } from "./outline.js";

/** GitHub's Markdown links a bare URL, and takes a backslash after it for a part of it. */
const BARE_URL = /((?:(?:https?|ftp):\/\/|www\.)[\w.~:/?#@!$&*+,;=%-]*)/i;

/** An underscore inside a word marks nothing. */
function escaped(text: string): string {
  return text.replace(/[\\`*[\]<>|~$#]|&(?=#?\w+;)|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, "\\$&");
}

function inline(text: string): string {
  const pieces = text.replace(/\s+/g, " ").trim().split(BARE_URL);
  return pieces.map((piece, index) => (index % 2 === 1 ? `\`${piece}\`` : escaped(piece))).join("");
}

function atLineStart(line: string): string {
  return line.replace(/^[-+=:]/, "\\$&").replace(/^(\d+)([.)])(?= |$)/, "$1\\$2");
}

function lines(text: string, indent: string = ""): string {
  return text
    .split(/[\r\n]+/)
    .map(inline)
    .filter(Boolean)
    .map(atLineStart)
    .join(`  \n${indent}`);
}

function list(items: Item[], indent: string): string {
  return items
    .map(({ lead, text, cites, items: inner }) => {
      const words = [
        lead?.trim() && `**${inline(lead)}**`,
        lines(text, `${indent}  `),
        cites.map((number) => `[${number}]`).join(""),
      ];
      return [`${indent}- ${words.filter(Boolean).join(" ")}`, list(inner, `${indent}  `)].filter(Boolean).join("\n");
    })
    .join("\n");
}

function sourceLine(source: CitedSource): string {
  const text = [captionOf(source), source.location].filter(Boolean).join(" · ");
  return `${source.number}. ${lines(text.replace(/\s+/g, " "))}`;
}

function write(block: Block): string {
  switch (block.kind) {
    case "title":
    case "heading":
    case "subheading":
      return `${{ title: "#", heading: "##", subheading: "###" }[block.kind]} ${inline(block.text)}`;
    case "text":
      return lines(block.text);
    case "aside":
      return `_${inline(block.text)}_`;
    case "warning":
      return `> **${inline(block.text)}**`;
    case "list":
      return list(block.items, "");
    case "sources":
      return block.sources.map(sourceLine).join("\n");
    case "table": {
      const [head = [], ...rest] = block.rows.map((row) => row.map(inline));
      return [head, head.map(() => "---"), ...rest].map((row) => `| ${row.join(" | ")} |`).join("\n");
    }
  }
}

export function toMarkdown(blocks: Block[]): string {
  return `${blocks.map(write).filter(Boolean).join("\n\n")}\n`;
}
