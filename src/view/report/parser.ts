// The Markdown parser, changed wherever CommonMark would drop something that an agent wrote.

import MarkdownIt, { type StateCore } from "markdown-it";
import cjkFriendly from "markdown-it-cjk-friendly";

/** The parser drops whatever is nested deeper. A list takes two levels. */
export const MAX_NESTING = 24;
const MAX_PATH_LENGTH = 260;

/** A row with more cells than its table has columns keeps the rest in its last. */
function keepSurplusCells({ src, tokens }: StateCore): void {
  if (!tokens.some(({ type }) => type === "table_open")) return;
  const lines = src.split("\n");
  let [line, count] = ["", 0];
  for (const [index, { type, map }] of tokens.entries()) {
    if (type === "tr_open") [line, count] = [lines[map?.[0] ?? -1] ?? "", 0];
    if (type === "td_open") count += 1;
    const last = type === "tr_close" && count > 0 && tokens[index - 2];
    if (!last) continue;
    const cells = line.replace(/^[\s>]*\|/, "").split(/(?<!\\)\|/);
    while (cells.at(-1)?.trim() === "") cells.pop();
    if (cells.length > count)
      last.content = cells
        .slice(count - 1)
        .join("|")
        .trim();
  }
}

/** In `C:\temp\_new`, the second backslash escapes nothing. */
function keepBackslashesOfPaths({ tokens }: StateCore): void {
  for (const { children } of tokens) {
    let word = "";
    for (const token of children ?? []) {
      const isEscape = token.type === "text_special" && token.info === "escape" && token.content !== "\\";
      if (isEscape && /\\|^[A-Za-z]:$/.test(word)) token.content = token.markup;
      word = (word + (token.content || " ")).slice(-MAX_PATH_LENGTH).split(/\s/).at(-1) ?? "";
    }
  }
}

// The console's parser, micromark, takes quadratic time over some texts, which here would stop the whole node.
export const parser = new MarkdownIt({ html: false, maxNesting: MAX_NESTING }).use(cjkFriendly);
parser.normalizeLink = (url) => url;
parser.normalizeLinkText = (url) => url;
// `[1]: https://…` is how a model lists its references, and as a definition it would not be shown.
parser.disable("reference");
parser.core.ruler.before("inline", "surplus_cells", keepSurplusCells);
parser.core.ruler.before("text_join", "paths", keepBackslashesOfPaths);
