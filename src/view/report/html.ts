// A report as one page, which runs no script and loads nothing.

import { html, raw } from "hono/html";
import { isHttpUrl } from "../../base/names.js";
import type { Lang } from "../../catalogue/phrase.js";
import type { Block, Item } from "../shapes/index.js";
import { captionOf } from "./outline.js";

type Markup = ReturnType<typeof html>;

const STYLE = `
:root { color-scheme: light dark; --soft: #5b6472; --line: #d9dde3; --link: #0b57d0; --warn: #fff4d6; }
@media (prefers-color-scheme: dark) { :root { --soft: #a3abb8; --line: #3a404a; --link: #8ab4f8; --warn: #403512; } }
body { font: 16px/1.7 system-ui, "PingFang SC", "Microsoft YaHei", sans-serif; max-width: 50rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.7rem; line-height: 1.3; }
h2 { font-size: 1.3rem; margin: 2.2rem 0 0.3rem; padding-bottom: 0.2rem; border-bottom: 1px solid var(--line); }
h3 { font-size: 1rem; margin-bottom: 0.3rem; }
p, li > span { white-space: pre-wrap; }
ul, ol { margin-top: 0.3rem; padding-left: 1.5rem; }
li { margin: 0.3rem 0; }
a { color: var(--link); }
sup a { text-decoration: none; }
.aside { color: var(--soft); font-size: 0.875rem; margin: 0.3rem 0; }
.warning { background: var(--warn); padding: 0.6rem 0.9rem; border-radius: 6px; }
.wide { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-size: 0.875rem; overflow-wrap: normal; }
th, td { text-align: left; padding: 0.3rem 0.6rem; border-bottom: 1px solid var(--line); }
`;

function list(items: Item[]): Markup | "" {
  const entry = ({ lead, text, cites, items: inner }: Item): Markup =>
    html`<li>${lead && html`<strong>${lead}</strong> `}<span>${text}</span>${cites.map((number) => html`<sup><a href="#source-${number}">[${number}]</a></sup>`)}${list(inner)}</li>\n`;
  return items.length === 0 ? "" : html`<ul>\n${items.map(entry)}</ul>`;
}

function write(block: Block): Markup | "" {
  switch (block.kind) {
    case "title":
      return html`<h1>${block.text}</h1>`;
    case "heading":
      return html`<h2>${block.text}</h2>`;
    case "subheading":
      return html`<h3>${block.text}</h3>`;
    case "list":
      return list(block.items);
    case "sources":
      return html`<ol>\n${block.sources.map((source) => {
        const { number, location } = source;
        const place = isHttpUrl(location)
          ? html`<a href="${new URL(location).href}" rel="noreferrer">${location}</a>`
          : location;
        return html`<li id="source-${number}">${captionOf(source) && `${captionOf(source)} · `}${place}</li>\n`;
      })}</ol>`;
    case "table": {
      const [head = [], ...rest] = block.rows;
      const rows = rest.map((row) => html`<tr>${row.map((cell) => html`<td>${cell}</td>`)}</tr>\n`);
      return html`<div class="wide"><table>\n<tr>${head.map((cell) => html`<th>${cell}</th>`)}</tr>\n${rows}</table></div>`;
    }
    default:
      return html`<p class="${block.kind}">${block.text}</p>`;
  }
}

export async function toHtml(title: string, blocks: Block[], lang: Lang): Promise<string> {
  return String(
    await html`<!doctype html>
<html lang="${lang === "zh" ? "zh-CN" : "en"}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${raw(STYLE)}</style>
</head>
<body><main>
${blocks.map((block) => html`${write(block)}\n`)}</main></body>
</html>
`,
  );
}
