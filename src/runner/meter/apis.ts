// The three model APIs that the meter knows: where each puts its limit, and how each reports what a call used.

import { isObject, type JsonObject } from "../../base/json/json.js";
import { dig } from "../../base/json/lookup.js";
import type { TokenCounts } from "../../billing/types.js";
import { countAt, countsOf } from "../tokens.js";

/** Anthropic refuses a smaller budget for thinking. */
const MIN_THINKING_TOKENS = 1024;

export interface Api {
  name: "chat" | "responses" | "messages";
  /** The fields that limit the output. The first is set if the call has none. */
  limits: readonly [string, ...string[]];
  /** Fields that would have work done, or context read, which the meter cannot see. */
  unmeterable: readonly string[];
  /** Whatever else must change for the call to keep to its limit and to report. */
  fit(body: JsonObject, limit: number): JsonObject;
  /** The usage in a response, or in one event of a stream. A later event adds to an earlier one's fields. */
  usageIn(event: unknown): unknown;
  counts(usage: unknown): TokenCounts | null;
}

const chat: Api = {
  name: "chat",
  limits: ["max_tokens", "max_completion_tokens"],
  unmeterable: [],
  // A stream reports only if it is asked to.
  fit(body) {
    const options = isObject(body.stream_options) ? body.stream_options : {};
    return body.stream ? { ...body, stream_options: { ...options, include_usage: true } } : body;
  },
  usageIn(event) {
    const choices = dig(event, "choices");
    return dig(event, "usage") ?? dig(Array.isArray(choices) ? choices[0] : null, "usage");
  },
  counts(usage) {
    const cached =
      countAt(usage, "prompt_tokens_details", "cached_tokens") || countAt(usage, "prompt_cache_hit_tokens");
    const of = (name: string): number => countAt(usage, name);
    return countsOf(of("prompt_tokens"), cached, of("completion_tokens"), of("total_tokens"));
  },
};

const responses: Api = {
  name: "responses",
  limits: ["max_output_tokens"],
  unmeterable: ["background", "conversation", "prompt"],
  fit: (body) => body,
  usageIn: (event) => dig(event, "usage") ?? dig(event, "response", "usage"),
  counts(usage) {
    const of = (...path: string[]): number => countAt(usage, ...path);
    const cached = of("input_tokens_details", "cached_tokens");
    return countsOf(of("input_tokens"), cached, of("output_tokens"), of("total_tokens"));
  },
};

const messages: Api = {
  name: "messages",
  limits: ["max_tokens"],
  unmeterable: [],
  fit(body, limit) {
    const { thinking, ...rest } = body;
    if (!isObject(thinking) || countAt(thinking, "budget_tokens") < limit) return body;
    const room = Math.max(Math.floor(limit / 2), MIN_THINKING_TOKENS);
    return room < limit ? { ...rest, thinking: { ...thinking, budget_tokens: room } } : rest;
  },
  usageIn: (event) => dig(event, "usage") ?? dig(event, "message", "usage"),
  /** Its `input_tokens` leaves out the cache. */
  counts(usage) {
    const cached = countAt(usage, "cache_read_input_tokens");
    const input = countAt(usage, "input_tokens") + countAt(usage, "cache_creation_input_tokens") + cached;
    return countsOf(input, cached, countAt(usage, "output_tokens"));
  },
};

/** By the path after `/v1`. */
export const APIS: ReadonlyMap<string, Api> = new Map([
  ["/chat/completions", chat],
  ["/responses", responses],
  ["/messages", messages],
]);

/** The model provider behind the meter. */
export interface Upstream {
  baseUrl: string;
  key: string | null;
}

/** Anthropic's SDKs take a base URL without its /v1, and OpenAI's one with it. Their key headers differ too. */
export function upstreamTarget(
  { baseUrl, key }: Upstream,
  path: string,
  isAnthropic: boolean,
): { url: string; auth: object } {
  const url = baseUrl + (isAnthropic && !baseUrl.endsWith("/v1") ? "/v1" : "") + path;
  const auth = isAnthropic ? { "x-api-key": key } : { authorization: `Bearer ${key}` };
  return { url, auth: key ? auth : {} };
}
