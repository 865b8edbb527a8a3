import { problem } from "../base/error.js";
import { type Json, tryParseJson } from "../base/json.js";
import type { Brief, Result, TaskError } from "./types.js";

/** The value of a JSON result, or undefined. Models put a code fence around JSON however they are asked not to. */
export function outputOf({ content }: Result): Json | undefined {
  const text = content.trim();
  const fenced = text.startsWith("```") && text.endsWith("```");
  return tryParseJson(fenced ? text.slice(text.indexOf("\n") + 1, -3) : text);
}

/** Why a result is not what was asked for, or null. */
export function checkResult(brief: Brief, result: Result): TaskError | null {
  if (brief.outputFormat !== "json" || outputOf(result) !== undefined) return null;
  return { code: "INVALID_OUTPUT", message: problem("result_not_json") };
}
