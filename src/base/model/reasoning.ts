// A server with no parser for its model's reasoning leaves that in the content, between the model's own marks.

import { tryParseJson } from "../json/json.js";

type Marks = readonly [opening: string, closing: string];

const tag = (name: string): Marks => [`<${name}>`, `</${name}>`];

const THINK = tag("think");
const REASONING: Marks[] = [
  THINK,
  ...["thinking", "thought", "thoughts", "reasoning", "seed:think", "mm:think"].map(tag),
  ["◁think▷", "◁/think▷"],
  ["[think]", "[/think]"],
  ["<|begin_of_thought|>", "<|end_of_thought|>"],
  ["<|start_thinking|>", "<|end_thinking|>"],
  ["<|channel>thought", "<channel|>"],
  ["<|channel|>analysis<|message|>", "<|channel|>final<|message|>"],
  ["<|channel|>analysis<|message|>", "<|channel|>final <|constrain|>json<|message|>"],
  // The same, from a server that drops special tokens. Its opening is then the ordinary word "analysis".
  ["<|channel|>analysis<|message|>", "assistantfinal"],
];
/** What some of those models put around the answer that follows. */
const ANSWER: Marks[] = [
  ...["answer", "response"].map(tag),
  ["<|begin_of_solution|>", "<|end_of_solution|>"],
  ["<|start_response|>", "<|end_response|>"],
];
/** GLM boxes its answer, and a server with the wrong stop tokens prints the one that ends the turn. */
const STRAY_TOKEN = /<\|(begin|end)_of_box\|>|(?<=[^ :：是为])<\|(im_end|return|eot_id|endoftext)\|>\s*$/g;

/** Only ASCII is folded, so that every character keeps its place. */
const folded = (text: string): string => text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());

const CODE = /^ *```.*?^ *```|`[^`\n]+`/gms;
const SENTENCE_END = /(^|[\n.!?。！？]) *$/;
/** Enough of a mark's neighbours to tell how it stands among them. */
const NEAR = 8;

/** Tells by its neighbours that a mark is only mentioned, as a word of the text. */
type IsMention = (before: string, after: string) => boolean;

const isQuoted: IsMention = (before, after) => /[`"'“「]$/.test(before) && /^[`"'”」]/.test(after);

/** A model ends its reasoning after a sentence or a line, or with no space before the mark and no stop after it. */
const isInSentence: IsMention = (before, after) =>
  !SENTENCE_END.test(before) &&
  (isQuoted(before, after) ||
    /^[.,;:)|\\，。、；：）]/.test(after) ||
    /[ :(：（]$/.test(before) ||
    /[\p{Script=Han}*]{2}/u.test(before.slice(-1) + after.charAt(0)));

/** Where `mark` first ends, as a mark and not as a word of the text. 0 if it never does. */
function endOf(mark: string, text: string, isMention: IsMention): number {
  for (let at = text.indexOf(mark); at >= 0; at = text.indexOf(mark, at + 1)) {
    const end = at + mark.length;
    if (!isMention(text.slice(Math.max(at - NEAR, 0), at), text.slice(end, end + NEAR))) return end;
  }
  return 0;
}

/** The length of the reasoning that `text` starts with. One that is never closed takes all of it. */
function openedLength(text: string, kinds: Marks[]): number {
  const ends = kinds.filter(([opening]) => text.startsWith(opening)).map(([, mark]) => endOf(mark, text, isQuoted));
  return ends.length > 0 ? (ends.find(Boolean) ?? text.length) : 0;
}

/** A chat template may write the opening mark itself, at the end of the prompt. */
function unopenedLength(text: string, kinds: Marks[]): number {
  const prose = text.replace(CODE, (code) => "_".repeat(code.length));
  for (const [opening, closing] of kinds) {
    const end = endOf(closing, prose, isInSentence);
    if (end > 0 && !prose.slice(0, end - closing.length).includes(opening.slice(0, -1))) return end;
  }
  return 0;
}

/** Whether the `<think>` that `text` starts with is only the first word of a sentence about it. */
function isTopic(text: string): boolean {
  return /^<think>[^\n]/.test(text) && endOf(THINK[1], text, isInSentence) === 0;
}

/**
 * Empty if the model never came to an answer. Marks that `asked` itself has may be what the answer is about, or the
 * form that it is to have, so they stay, but for a `<think>` that opens reasoning at the very start.
 */
export function withoutReasoning(content: string, asked: string): string {
  if (tryParseJson(content) !== undefined) return content;
  const [text, task] = [folded(content), folded(asked)];
  const unasked = (all: Marks[]): Marks[] => all.filter((marks) => !marks.some((mark) => task.includes(mark)));
  const kinds = unasked(REASONING);
  const firstKinds = isTopic(text.trimStart()) ? kinds : [THINK, ...kinds];
  let start = 0;
  for (let length = 1; length > 0; ) {
    const rest = text.slice(start).trimStart();
    length = start > 0 ? openedLength(rest, kinds) : openedLength(rest, firstKinds) || unopenedLength(rest, kinds);
    if (length > 0) start = text.length - rest.length + length;
  }
  if (start === 0) return content;
  const answer = content.slice(start).trim();
  const marks = unasked(ANSWER).find(([opening]) => folded(answer).startsWith(opening));
  if (!marks) return answer;
  return answer.slice(marks[0].length, folded(answer).endsWith(marks[1]) ? -marks[1].length : undefined).trim();
}

/** The answer alone. A server that takes the reasoning out leaves the blank lines that followed it. */
export function answerIn(content: string, asked: string): string {
  const answer = withoutReasoning(content, asked).replace(/^\s*\n/, "");
  const bare = answer.replace(STRAY_TOKEN, "");
  // Beside others of their kind, such tokens are the answer's subject.
  return (asked + bare).includes("<|") ? answer : bare;
}
