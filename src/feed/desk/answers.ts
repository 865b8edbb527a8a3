// What a person's words mean as answers. Whatever could mean two things means nothing.

import { normalized } from "../../base/text.js";
import type { Prompt } from "./types.js";

const YES =
  /^(y|yes|yep|ok|okay|approved?|confirm(ed)?|agreed?|accept(ed)?|go ahead|是的?|好的?|同意|批准|确认|確認|可以|通过|通過|行)$/;
const NO =
  /^(n|no|nope|deny|denied|reject(ed)?|declined?|cancel|否|不|不要|不同意|不批准|不可以|不通过|不通過|不行|拒绝|拒絕|取消)$/;
const COURTESY = /[\s,]*(please|thanks|thank you|谢谢|謝謝)$/;
/** What takes back, or hedges, a word above it. */
const HEDGE =
  /\b(but|wait|actually|only|unless|until|if|after|before|first|later|no|not|never|don.t|yes|hold|stop|cancel|sorry|meant|instead|except|provided|p\.?s)\b|[?？但不别別等先再否]|如果|只要|只有|除非|算了|取消|拒绝|之后|抱歉/i;
const SIGN_OFF =
  /^((best|kind|warm|many) )?(regards|wishes|best|thanks|thank you|cheers|sincerely|谢谢|謝謝|此致|祝好)[,，.。!！]?$/i;
/** A paragraph that a company's server adds to every mail. */
const FOOTER = /confidential|intended\s+(only\s+)?(recipient|for)|保密|免责声明/i;
const NUMBERED = /^[#＃]?(\d{1,9})(?:[\s.、:：)）]+|(?=\p{Script=Han}))(\S.*)$/su;

export interface Answer {
  prompt: Prompt;
  /** A yes or a no, or the text for a question. */
  value: boolean | string;
}

const bare = (text: string): string =>
  normalized(text, "NFKC")
    .toLowerCase()
    .replace(/[\s.!。]+$/, "")
    .trim();

export const isDecision = ({ asked }: Pick<Prompt, "asked">): boolean =>
  asked.kind === "approval" || asked.kind === "plan";

function verdictOf(text: string): boolean | null {
  const word = bare(text).replace(COURTESY, "");
  return YES.test(word) ? true : NO.test(word) ? false : null;
}

/** A word, or one of its choices. So nothing that was meant otherwise is taken for it. */
function plainValueOf(prompt: Prompt, text: string): Answer["value"] | null {
  if (isDecision(prompt)) return verdictOf(text);
  const [named, verdict] = [prompt.choices.find((choice) => bare(choice) === bare(text)), verdictOf(text)];
  const [alike, another] = prompt.choices.filter((choice) => verdict !== null && verdictOf(choice) === verdict);
  return named ?? (another ? null : (alike ?? null));
}

const linesOf = (text: string): string[] => text.split("\n").flatMap((line) => line.trim() || []);
const takesAnyText = (prompt: Prompt): boolean => !isDecision(prompt) && prompt.choices.length === 0;

/** A signature may hold any word, so after a sign-off only the start of a line counts. */
function isHedged(lines: string[]): boolean {
  const signOff = lines.findIndex((line) => SIGN_OFF.test(line));
  return lines.some((line, index) =>
    signOff < 0 || index < signOff ? HEDGE.test(line) : HEDGE.exec(line)?.index === 0,
  );
}

/** For a text that is known to be about this prompt. A name and a greeting may follow a word. */
export function answerTo(prompt: Prompt, text: string): Answer | null {
  const [first = "", ...rest] = linesOf(text);
  if (takesAnyText(prompt)) return first ? { prompt, value: text.trim() } : null;
  const value = plainValueOf(prompt, first);
  return value === null || isHedged(rest) ? null : { prompt, value };
}

export const isPlainAnswer = (prompt: Prompt, text: string): boolean => plainValueOf(prompt, text) !== null;
export const isWord = (text: string): boolean => verdictOf(text) !== null;
export const numberIn = (text: string): number | null => Number(NUMBERED.exec(text.trim())?.[1]) || null;

/** For lines such as `1 yes` and `#2 Only Europe`. Null unless the text begins with one, and each is clear. */
export function numberedAnswers(prompts: Prompt[], text: string): Answer[] | null {
  const parts: { prompt: Prompt; lines: string[] }[] = [];
  const pieces = (line: string): string[] => {
    const all = line.split(/\s*[,，;；]\s*/);
    return all.every((piece) => isWord(NUMBERED.exec(piece)?.[2] ?? "")) ? all : [line];
  };
  for (const line of linesOf(text).flatMap(pieces)) {
    const [, number, said = ""] = NUMBERED.exec(line) ?? [];
    const [prompt, last] = [prompts.find((each) => each.number === Number(number)), parts.at(-1)];
    // Without its #, "2 weeks" could be an answer in itself, or an item of a list in the answer above.
    const isFree = prompt && (takesAnyText(prompt) || (last && takesAnyText(last.prompt)));
    if (isFree && !/^[#＃]/.test(line)) return null;
    if (prompt) parts.push({ prompt, lines: [said] });
    else if (!last || (number && !takesAnyText(last.prompt) && isWord(said))) return null;
    else last.lines.push(line);
  }
  const answers = parts.flatMap(({ prompt, lines }) => answerTo(prompt, lines.join("\n")) ?? []);
  const isEachOnce = new Set(parts.map(({ prompt }) => prompt)).size === parts.length;
  return answers.length > 0 && answers.length === parts.length && isEachOnce ? answers : null;
}

/** For a reply to one mail or message. With several prompts in that, each answer needs its number. */
export function answersIn(prompts: Prompt[], written: string): Answer[] | null {
  const paragraphs = written.trim().split(/\n\s*\n/);
  // A free answer is kept whole, whatever it speaks of.
  const footer = prompts.some(takesAnyText)
    ? -1
    : paragraphs.findIndex((each, index) => index > 0 && each.length > 80 && FOOTER.test(each));
  const text = footer < 0 ? written : paragraphs.slice(0, footer).join("\n\n");
  const [only, another] = prompts;
  if (!only || another) return numberedAnswers(prompts, text);
  const isNumbered = !takesAnyText(only) || /^[#＃]/.test(text.trim());
  const answer = (isNumbered && numberedAnswers(prompts, text)?.[0]) || answerTo(only, text);
  return answer && [answer];
}
