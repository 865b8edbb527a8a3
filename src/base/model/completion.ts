// Reads a chat completion, streamed or whole. Servers ignore `stream` and mislabel their replies, so the content decides.

import { createParser } from "eventsource-parser";
import { messageOf, NodeError, problem } from "../error.js";
import { isObject, type Json, type JsonObject } from "../json/json.js";
import { looseJson, objectAt, textAt } from "../json/lookup.js";
import { type ApiError, apiErrorOf, detailOf } from "./api-error.js";
import { addToolCalls, type ToolCall } from "./tool-calls.js";

/** A stream spends some hundred bytes on each token. */
const MAX_REPLY_BYTES = 100_000_000;
const TOO_LARGE = problem("model_flooded", { limit: MAX_REPLY_BYTES });

/** `cachedTokens` are part of the input. A server that does not count gives 0. */
export type ModelUsage = Record<"inputTokens" | "cachedTokens" | "outputTokens" | "totalTokens", number>;

export interface Completion {
  content: string;
  /** What the server has kept apart from the content. */
  reasoning: string;
  /** It came in the field `reasoning_content`, even if that was empty. */
  hasReasoningContent: boolean;
  toolCalls: ToolCall[];
  refusal: string;
  /** In the server's own spelling. Null for a stream that never gave one. */
  finishReason: string | null;
  usage: ModelUsage;
  /** The stream came to its closing event. */
  isClosed: boolean;
  apiError: ApiError | null;
}

const textOf = (value: Json | undefined): string => textAt(value) ?? "";
const countOf = (value: Json | undefined): number => (Number.isSafeInteger(value) ? Math.max(Number(value), 0) : 0);

/** `cut` is at the output limit, and `broken` is by a failure. */
export type Ending = "whole" | "cut" | "filtered" | "broken" | "unknown";

/**
 * Each provider has its own finish reasons, so an answer is whole only if its reason is known to say so. These match a
 * reason's letters alone, so that `end_turn`, `endTurn` and `END-TURN` are one.
 */
const ENDINGS: [Ending, RegExp][] = [
  ["whole", /^(stop(ped)?|eo[st])(sequence|token|word|string)?(found)?$/],
  ["whole", /^(end(ed|(of)?(turn|text|sequence))?|normal|completed?|finish(ed)?|done|success)$/],
  ["cut", /^((model|max)?length|max(imum)?(output|new|completion)?tokens?|tokenlimit)$/],
  ["cut", /^(model)?context(length|window)exceeded$/],
  ["filtered", /filter|safety|sensitive|refusal|recitation|blocklist|prohibited|guardrail|spii|toxic/],
  ["broken", /error|abort|timeout|insufficientsystemresource|overloaded/],
];

export function endingBy(finishReason: string): Ending {
  const letters = finishReason.toLowerCase().replace(/^finish_reason|[^a-z]/g, "");
  return ENDINGS.find(([, pattern]) => pattern.test(letters))?.[0] ?? "unknown";
}

/** A gateway may end every stream with its own "stop", after the provider has said that the answer is not whole. */
function prevailingReason(earlier: string | null, later: string): string | null {
  if (/^(null|none|)$/i.test(later)) return earlier;
  return earlier === null || ["whole", "unknown"].includes(endingBy(earlier)) ? later : earlier;
}

function usageOf(usage: JsonObject): ModelUsage {
  return {
    inputTokens: countOf(usage.prompt_tokens),
    cachedTokens: countOf(objectAt(usage.prompt_tokens_details).cached_tokens ?? usage.prompt_cache_hit_tokens),
    outputTokens: countOf(usage.completion_tokens),
    totalTokens: countOf(usage.total_tokens),
  };
}

export function emptyCompletion(): Completion {
  const usage = usageOf({});
  return {
    content: "",
    reasoning: "",
    hasReasoningContent: false,
    toolCalls: [],
    refusal: "",
    finishReason: null,
    usage,
    isClosed: false,
    apiError: null,
  };
}

function errorIn(event: JsonObject, choice: JsonObject): Json | undefined {
  // Some gateways put an error with every field blank beside a good answer.
  const named = [event.error, choice.error].find((error) =>
    isObject(error) ? Object.values(error).some(Boolean) : error,
  );
  if (named) return named;
  if (objectAt(event.base_resp).status_code) return event.base_resp;
  const isError = [event.object, event.type].includes("error") || (event.code && !event.choices);
  return isError ? event : undefined;
}

/** Takes in an event of a stream, which has a `delta`, or a whole completion, which has a `message`. Some have both. */
function add(completion: Completion, event: JsonObject, field: "delta" | "message"): void {
  const choice = objectAt(Array.isArray(event.choices) ? event.choices[0] : null);
  const { content, reasoning, reasoning_content, refusal, tool_calls } = objectAt(
    choice[field] ?? choice.message ?? choice.delta,
  );
  const parts = Array.isArray(content) ? content.map((part) => objectAt(part)) : [{ type: "text", text: content }];
  for (const { type, text } of parts) if (/^((output_)?text)?$/.test(textOf(type))) completion.content += textOf(text);
  completion.reasoning += textOf(reasoning_content ?? reasoning);
  completion.hasReasoningContent ||= typeof reasoning_content === "string";
  addToolCalls(completion.toolCalls, tool_calls, field === "message");
  completion.refusal += textOf(refusal);
  // OpenRouter says "stop" for a provider's reason that it does not know, and gives that beside it.
  for (const reason of [choice.native_finish_reason, choice.finish_reason])
    completion.finishReason = prevailingReason(completion.finishReason, textOf(reason));
  const usage = usageOf(objectAt(event.usage ?? choice.usage));
  if (Object.values(usage).some(Boolean)) completion.usage = usage;
  const error = errorIn(event, choice);
  if (error) completion.apiError ??= apiErrorOf(error);
}

function addWhole(completion: Completion, body: string, { ok, status }: Response): void {
  // Gemini puts an error in a list.
  const [whole] = [looseJson(body)].flat();
  add(completion, objectAt(whole), "message");
  const { choices } = objectAt(whole);
  if (ok && Array.isArray(choices) && choices.length > 0) completion.finishReason ??= "stop";
  else if (isObject(whole)) completion.apiError ??= apiErrorOf(whole);
  // A web page in place of an answer means a wrong address, so the error is permanent.
  else completion.apiError ??= { status: body.trimStart().startsWith("<") ? status : null, detail: detailOf(body) };
}

/** Never throws: it returns whatever had come when the reply ended or broke off. */
export async function readCompletion(response: Response): Promise<Completion> {
  const completion = emptyCompletion();
  let [body, isStream, sizeBytes] = ["", false, 0];
  const parser = createParser({
    onEvent({ event, data }) {
      isStream = true;
      const value = looseJson(data);
      if (data.trim() === "[DONE]") completion.isClosed = true;
      else if (event === "error") completion.apiError ??= apiErrorOf(objectAt(value).error ?? value ?? data);
      else if (isObject(value)) add(completion, value, "delta");
      // Passing over a broken event would leave a hole in the answer.
      else if (data.startsWith("{")) completion.apiError ??= { status: null, detail: detailOf(data) };
    },
  });
  const decoder = new TextDecoder();
  try {
    for await (const bytes of response.body ?? []) {
      sizeBytes += bytes.length;
      if (sizeBytes > MAX_REPLY_BYTES) completion.apiError = { status: response.status, detail: "", cause: TOO_LARGE };
      const text = decoder.decode(bytes, { stream: true });
      if (!isStream) body += text;
      parser.feed(text);
      if (completion.isClosed || completion.apiError) break;
    }
    // The last event may lack its blank line.
    parser.feed("\n\n");
    if (!isStream) addWhole(completion, body, response);
  } catch (error) {
    // Only the count can still be missing once the model has finished.
    if (completion.finishReason === null) completion.apiError ??= networkError(error);
  }
  const [{ ok, status }, { apiError }] = [response, completion];
  if (!ok) completion.apiError = { ...apiError, detail: apiError?.detail || `HTTP ${status}`, status };
  return completion;
}

/** fetch keeps what happened in the cause. */
export function networkError(error: unknown): ApiError {
  const cause = (error instanceof Error && error.cause) || error;
  return { status: null, detail: messageOf(cause), ...(cause instanceof NodeError && { cause: cause.problem }) };
}
