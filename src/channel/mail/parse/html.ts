// The text that an HTML part shows, with quoted lines marked as in plain text.
//
// It uses the tokenizer alone. A tree takes more than linear time on deep nesting, and converters that build one also
// collapse runs of spaces, which would alter a value.

import { Tokenizer } from "htmlparser2";

const BLOCKS = new Set("blockquote br dd div dt h1 h2 h3 h4 h5 h6 hr li p pre table tr".split(" "));
const UNSEEN = new Set(["script", "style", "title"]);
/** Stands where what is shown is not the text: a picture, an exponent, or something struck out or hidden. */
export const NOT_TEXT = "\ufffc";
const NOT_AS_WRITTEN = new Set(["del", "img", "s", "strike", "sub", "sup"]);
const NOT_AS_WRITTEN_STYLE = /line-through|display:\s?none|visibility:\s?hidden/i;
/** Any other tag may be the sender's own words in angle brackets, such as `List<String>`. */
const KNOWN =
  /:|^(a|b|big|body|center|code|em|font|head|html|i|ins|kbd|mark|meta|nobr|ol|samp|small|span|strong|tbody|td|th|tt|u|ul|wbr)$/;
/** Some programs show this line break as a space, and others as nothing. */
const BREAK_IN_CHINESE = /(?<=\p{Script=Han})\n(?=\p{Script=Han})/gu;

export function htmlText(html: string): string {
  const pieces: string[] = [];
  const state = { quotes: 0, isUnseen: false, isLineStart: true };
  /** The element within which the source's own line breaks show, and how many of its name are open. */
  let pre: { name: string; depth: number } | null = null;
  let [tag, attributes] = ["", ""];

  const write = (text: string): void => {
    if (state.isUnseen || text === "" || (state.isLineStart && text === " ")) return;
    const quote = state.quotes > 0 ? ">" : "";
    // Editors write a typed space as a no-break one wherever it would otherwise collapse.
    pieces.push(state.isLineStart ? quote : "", text.replaceAll("\u00a0", " ").replaceAll("\n", `\n${quote}`));
    state.isLineStart = false;
  };
  const cross = (name: string, step: 1 | -1): void => {
    if (UNSEEN.has(name)) state.isUnseen = step > 0;
    if (name === "blockquote") state.quotes = Math.max(state.quotes + step, 0);
    if (pre?.name === name) pre = pre.depth + step > 0 ? { name, depth: pre.depth + step } : null;
    else if (!pre && step > 0 && (name === "pre" || /white-space:\s?(pre|break-spaces)/i.test(attributes)))
      pre = { name, depth: 1 };
    if (step > 0 && (NOT_AS_WRITTEN.has(name) || NOT_AS_WRITTEN_STYLE.test(attributes))) write(NOT_TEXT);
    else if (step > 0 && !KNOWN.test(name) && !BLOCKS.has(name) && !UNSEEN.has(name)) write("\ufffd");
    if (name === "td") write(" ");
    if (BLOCKS.has(name) && !state.isLineStart) pieces.push("\n");
    state.isLineStart ||= BLOCKS.has(name);
  };
  const skip = (): void => {};
  const tokenizer = new Tokenizer(
    {},
    {
      ontext(start, end) {
        const text = html.slice(start, end);
        write(
          pre
            ? text
            : text.replace(BREAK_IN_CHINESE, "\ufffd").replace(/[ \t\n]+/g, (run) => (run.includes("\n") ? " " : run)),
        );
      },
      ontextentity: (codepoint) => write(String.fromCodePoint(codepoint)),
      onopentagname(start, end) {
        [tag, attributes] = [html.slice(start, end).toLowerCase(), ""];
      },
      onattribdata(start, end) {
        attributes += html.slice(start, end);
      },
      onopentagend: () => cross(tag, 1),
      onselfclosingtag: () => (UNSEEN.has(tag) ? undefined : cross(tag, 1)),
      onclosetag: (start, end) => cross(html.slice(start, end).toLowerCase(), -1),
      onattribentity: skip,
      onattribend: skip,
      onattribname: skip,
      oncdata: skip,
      oncomment: skip,
      ondeclaration: skip,
      onend: skip,
      onprocessinginstruction: skip,
    },
  );
  tokenizer.write(html);
  tokenizer.end();
  return pieces.join("");
}
