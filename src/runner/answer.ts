// What a runner may answer.

import { z } from "zod";
import { excerpt, fail, type Wording } from "../base/error.js";
import { asText, isObject, type Json } from "../base/json.js";
import { shaped } from "../base/shape.js";
import { ERROR_CODE, MAX_REMARK_LENGTH } from "../task/task.js";
import type { Format, Result, TaskError } from "../task/types.js";

/** A string is the result, with its usage left to an estimate. */
export type Answer =
  | string
  | { result: Json; usage?: { inputTokens?: number; outputTokens?: number }; notes?: string }
  | { error: { code?: string; message: string; retryable?: boolean } }
  | { reject: string };

const MAX_TOKENS = 1e12;

const remark = z.string().transform((text) => excerpt(text, MAX_REMARK_LENGTH));
const tokens = z.int().min(0).max(MAX_TOKENS).nullish();
const success = z.object({
  result: z.custom<Json>((value) => value != null),
  usage: z.object({ inputTokens: tokens, outputTokens: tokens }).nullish(),
  notes: remark.nullish(),
});
const failure = z.union([
  z.object({
    code: z.string().regex(ERROR_CODE).default("FAILED"),
    message: remark.default(""),
    retryable: z.boolean().optional(),
  }),
  remark.transform((message) => ({ code: "FAILED", message })),
]);

const ANSWER_KEYS = new Set(["result", "usage", "notes", "error", "reject", "question"]);

/** Whether a program's JSON output is an answer, as opposed to a result that happens to use one of an answer's keys. */
export function isAnswer(value: unknown): boolean {
  if (!isObject(value)) return false;
  const keys = Object.keys(value);
  return (
    ("result" in value && "usage" in value) ||
    (keys.some((key) => key !== "notes") && keys.every((key) => ANSWER_KEYS.has(key)))
  );
}

export function readAnswer(
  given: unknown,
  format: Format,
): { result: Result; tokenCount: number } | { error: TaskError } | { reject: Wording } {
  const answer = isObject(given) ? given : { result: given };
  if ("error" in answer && answer.error != null) return { error: shaped(failure, answer.error, "error") };
  // The protocol has no message to ask with, so a question goes back as the reason for not doing the task.
  const refusal = "reject" in answer ? answer.reject : "question" in answer ? answer.question : null;
  if (refusal != null) return { reject: shaped(remark, refusal, "reject") };
  const { result, usage, notes } = shaped(success, answer);
  const content = asText(result);
  if (content.trim() === "") fail("result_empty");
  return {
    result: { content, format: typeof result === "string" ? format : "json", notes: notes ?? null },
    tokenCount: (usage?.inputTokens ?? 0) + (usage?.outputTokens ?? 0),
  };
}
