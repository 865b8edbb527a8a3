// What a runner may answer.

import { z } from "zod";
import { excerpt, fail } from "../base/error.js";
import { asText, isObject, type Json } from "../base/json/json.js";
import { shaped } from "../base/schema/shape.js";
import type { Usage } from "../billing/types.js";
import type { GivenFile } from "../file/types.js";
import { ERROR_CODE, MAX_EXCHANGE_LENGTH, MAX_REMARK_LENGTH } from "../task/task.js";
import type { Format, Result, WorkOutcome } from "../task/types.js";
import { countsOf, MAX_TOKENS, totalOf } from "./tokens.js";

export type AnswerFile = { name: string; content: string | Uint8Array } | { name: string; base64: string };

/** `cachedTokens` are part of `inputTokens`. `totalTokens` is for a count whose parts are not known. */
export type ReportedUsage = Partial<Record<"inputTokens" | "cachedTokens" | "outputTokens" | "totalTokens", number>> & {
  /** The bill says so. */
  estimated?: boolean;
};

/** A string is the result, with its usage left to an estimate. The usage of a result, and of the questions before it, is billed. */
export type Answer =
  | string
  | ({ usage?: ReportedUsage | null } & (
      | { result: Json; notes?: string; files?: AnswerFile[] }
      | { files: AnswerFile[]; notes?: string }
      | { error: { code?: string; message: string; retryable?: boolean } }
      | { reject: string }
      | { question: string }
    ));

const remark = z.string().transform((text) => excerpt(text, MAX_REMARK_LENGTH));
const tokens = z.int().min(0).max(MAX_TOKENS).nullish();
const usage = z
  .object({
    inputTokens: tokens,
    cachedTokens: tokens,
    outputTokens: tokens,
    totalTokens: tokens,
    estimated: z.boolean().catch(false),
  })
  .nullish()
  .transform((given): Usage | null => {
    const counts = countsOf(given?.inputTokens ?? 0, given?.cachedTokens ?? 0, given?.outputTokens ?? 0);
    const tokenCount = counts ? totalOf(counts) : given?.totalTokens;
    const estimated = given?.estimated ?? false;
    return tokenCount ? { tokenCount, estimated, ...counts, countedBy: estimated ? "estimate" : "report" } : null;
  });
const file = z.union([
  z
    .object({ name: z.string(), content: z.union([z.string(), z.instanceof(Uint8Array)]) })
    .transform(({ name, content }) => ({ name, bytes: Buffer.from(content) })),
  z
    .object({ name: z.string(), base64: z.string() })
    .transform(({ name, base64 }) => ({ name, bytes: Buffer.from(base64, "base64") })),
]);
const delivery = z.object({ notes: remark.nullish(), files: z.array(file).nullish() });
const nonNull = z.custom<Json>((value) => value != null);
const failure = z.union([
  z.object({
    code: z.string().regex(ERROR_CODE).default("FAILED"),
    message: remark.default(""),
    retryable: z.boolean().optional(),
  }),
  remark.transform((message) => ({ code: "FAILED", message })),
]);

const ANSWER_KEYS = new Set(["result", "usage", "notes", "files", "error", "reject", "question"]);

/** Whether a program's JSON output is an answer, as opposed to a result that happens to use one of an answer's keys. */
export function isAnswer(value: unknown): boolean {
  if (!isObject(value)) return false;
  const keys = Object.keys(value);
  return (
    ("result" in value && "usage" in value) ||
    (keys.some((key) => key !== "notes" && key !== "files") && keys.every((key) => ANSWER_KEYS.has(key)))
  );
}

/** Whether an answer hands in work, which may be files alone. */
export function isDelivery(answer: object): answer is { files?: unknown } {
  const { error, reject, question } = answer as Record<string, unknown>;
  return (error ?? reject ?? question) == null;
}

/** A count of 0 is taken as none. */
export function readAnswer(
  given: unknown,
  format: Format,
):
  | { result: Omit<Result, "files">; files: GivenFile[]; usage: Usage | null }
  | Exclude<WorkOutcome, { usage: unknown }> {
  const answer: Record<string, unknown> = isObject(given) ? given : { result: given };
  const reported = shaped(usage, answer.usage, "usage");
  const spent = reported && { tokenCount: reported.tokenCount };
  if (answer.error != null) return { error: shaped(failure, answer.error, "error"), ...spent };
  if (answer.reject != null) return { reject: shaped(remark, answer.reject, "reject"), ...spent };
  if (answer.question != null) {
    const question = excerpt(shaped(z.string().trim().min(1), answer.question, "question"), MAX_EXCHANGE_LENGTH);
    return { question, ...(reported && { ...spent, spent: reported }) };
  }
  const { notes = null, files } = shaped(delivery, answer);
  const result = shaped(nonNull, files?.length ? (answer.result ?? "") : answer.result, "result");
  const text = asText(result);
  const content = text.trim() === "" ? "" : text;
  if (!content && !files?.length) fail("result_empty");
  return {
    result: { content, format: typeof result === "string" ? format : "json", notes },
    files: files ?? [],
    usage: reported,
  };
}
