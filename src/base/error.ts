// What went wrong, as data. A problem is stored without words, so that it reads in whichever language asks.

import { type Blanks, type BlanksFor, fill, type Lang } from "../catalogue/phrase.js";
import { problems } from "../catalogue/problems.js";

export type ProblemCode = keyof typeof problems;
type BlanksOf<Code extends ProblemCode> = BlanksFor<(typeof problems)[Code]["message" | "remedy"][0]>;

export interface Problem {
  code: ProblemCode;
  blanks: Blanks;
  /** Where it was found, such as a file and line. Its message goes before this one's. */
  within?: Problem;
  /** Advice for this particular case, shown in place of the remedy. */
  advice?: Problem;
  /** What would have gone wrong on a node with only the customer's own peers. A customer's token is told that. */
  toCustomer?: Problem;
}

export interface Explanation {
  code: ProblemCode;
  message: string;
  remedy: string;
}

/** Somebody's own words, or a problem of ours that is put into words when it is shown. */
export type Wording = string | Problem;

export const MAX_BLANK_LENGTH = 400;

export function problem<Code extends ProblemCode>(code: Code, ...[blanks]: BlanksOf<Code>): Problem {
  const entries = Object.entries((blanks ?? {}) as Blanks);
  return { code, blanks: Object.fromEntries(entries.map(([name, value]) => [name, excerpt(String(value))])) };
}

export function explain({ code, blanks, within, advice }: Problem, lang: Lang): Explanation {
  const { message, remedy } = problems[code];
  const place = within ? explain(within, lang).message : "";
  const advised = advice && explain(advice, lang);
  return {
    code,
    message: place + fill(message, lang, blanks),
    remedy: advised ? `${advised.message} ${advised.remedy}` : fill(remedy, lang, blanks),
  };
}

export function inWords(wording: Wording, lang: Lang): string {
  return typeof wording === "string" ? wording : explain(wording, lang).message;
}

export function excerpt(text: string, length: number = MAX_BLANK_LENGTH): string {
  return text.length > length ? `${text.slice(0, length - 1).toWellFormed()}…` : text;
}

/** A failure that someone can act on. `code` never changes; `message` and `remedy` are English, and `explain` translates. */
export class NodeError extends Error {
  override readonly name = "NodeError";
  /** @internal */
  readonly problem: Problem;
  readonly code: ProblemCode;
  readonly remedy: string;

  /** @internal */
  constructor(what: Problem, options?: ErrorOptions) {
    const { message, remedy } = explain(what, "en");
    super(message, options);
    this.problem = what;
    this.code = what.code;
    this.remedy = remedy;
  }

  explain(lang: Lang): Explanation {
    return explain(this.problem, lang);
  }
}

export function fail<Code extends ProblemCode>(code: Code, ...blanks: BlanksOf<Code>): never {
  throw new NodeError(problem(code, ...blanks));
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message || codeOf(error) : String(error);
}

/** The `code` that Node and most libraries put on their errors, or an empty string. `vm`'s are no instances of Error. */
export function codeOf(error: unknown): string {
  return typeof error === "object" && error !== null && "code" in error ? String(error.code) : "";
}

export function problemOf(error: unknown): Problem {
  return error instanceof NodeError ? error.problem : problem("internal", { detail: messageOf(error) });
}
