// One turn with a model at an OpenAI-compatible endpoint: as many calls as it takes to get a reply.

import { pauseFor } from "../async.js";
import { NodeError, type Problem, problem } from "../error.js";
import { checkKeyRoute } from "../names.js";
import { errorMessageIn } from "../net/error-body.js";
import { backoffMs, MINUTE_MS, SECOND_MS } from "../time.js";
import { type ApiError, blamesLimit, blamesParameter, isOverContext, isTransient } from "./api-error.js";
import { type CallResult, callModel, type ModelEndpoint, type RequestOptions } from "./call.js";
import type { ModelUsage } from "./completion.js";
import { COMMON_OUTPUT_TOKENS, LEAST_LOWERED_TOKENS } from "./limits.js";
import { type Messages, wordsOf } from "./messages.js";
import { answerIn } from "./reasoning.js";
import type { ToolCall } from "./tool-calls.js";

export type { ModelEndpoint };

const BYTES_OF_A_TOKEN = 4;
const BACKOFF = { firstMs: SECOND_MS, factor: 4, mostMs: MINUTE_MS };

export interface ModelTurn extends Messages {
  maxOutputTokens: number;
  abortSignal?: AbortSignal;
  /** After a transient failure. The default is 2. */
  maxRetries?: number;
  /** A longer Retry-After than this is not waited for. The default is ten minutes. */
  maxPauseMs?: number;
  /** Gets the tokens of each call as it ends, whether or not it has answered. */
  onSpent?: (tokens: number) => Promise<void>;
}

export interface ModelReply {
  /** Without the reasoning. It is empty if the model never came to an answer. */
  text: string;
  /** Of the call that answered. */
  usage: ModelUsage;
  /** What `onSpent` was told of that call. */
  spentTokens: number;
  toolCalls: ToolCall[];
  /** Null unless the server has that field. */
  reasoningContent: string | null;
  /** The output limit at which the answer was cut off, or null for a whole one. */
  cutAt: number | null;
}

export class ModelFailed extends NodeError {
  /** The server will not take this request, as opposed to having failed at it. */
  readonly isRefusal: boolean;

  constructor(why: Problem, isRefusal: boolean) {
    super(why);
    this.isRefusal = isRefusal;
  }
}

/** A call that breaks off reports nothing, though what the model wrote until then is paid for. */
function spentBy({ usage, content, reasoning, toolCalls }: CallResult, messages: Messages): number {
  const reported = Math.max(usage.inputTokens + usage.outputTokens, usage.totalTokens);
  const written = content + reasoning + toolCalls.map((call) => call.name + call.arguments).join("");
  return reported || (written ? Math.ceil(Buffer.byteLength(wordsOf(messages) + written) / BYTES_OF_A_TOKEN) : 0);
}

/** Other options to try, if the error may be about these. No change is ever undone, so the tries come to an end. */
function adapted(options: RequestOptions, apiError: ApiError): RequestOptions | null {
  const { limit, limitName, streams } = options;
  if (limitName === "max_tokens" && apiError.status === 400 && apiError.detail.includes("max_completion_tokens"))
    return { ...options, limitName: "max_completion_tokens" };
  if (blamesLimit(apiError))
    return limit / 2 >= LEAST_LOWERED_TOKENS ? { ...options, limit: Math.floor(limit / 2) } : null;
  if (isTransient(apiError)) return null;
  if (streams && /\bstream|流式/i.test(apiError.detail)) return { ...options, streams: false };
  return blamesParameter(apiError) && limit > COMMON_OUTPUT_TOKENS ? { ...options, limit: COMMON_OUTPUT_TOKENS } : null;
}

function adviceOn(apiError: ApiError): Problem | undefined {
  const { status } = apiError;
  if (status === null) return isTransient(apiError) ? problem("model_unavailable") : undefined;
  return problem(isTransient(apiError) ? "model_status_passing" : "model_status_lasting", { status });
}

function problemWith({ baseUrl: server, apiKey }: ModelEndpoint, call: CallResult): Problem {
  const { ending, apiError, refusal, finishReason } = call;
  if (apiError?.cause) return apiError.cause;
  const words = apiError?.detail || refusal || finishReason || "-";
  const detail = errorMessageIn(apiKey ? words.replaceAll(apiKey, "***") : words);
  if (ending === "filtered") return problem("model_declined", { server, detail });
  if (!apiError) return problem("model_broke_off", { server, detail });
  if (isOverContext(apiError)) return problem("model_context_exceeded", { server, detail });
  return { ...problem("model_failed", { server, detail }), advice: adviceOn(apiError) };
}

/** Throws `ModelFailed`, with the server's own words, unless the model has finished or has reached its output limit. */
export async function askModel(endpoint: ModelEndpoint, turn: ModelTurn): Promise<ModelReply> {
  const { maxRetries = 2, maxPauseMs = 10 * MINUTE_MS, abortSignal = new AbortController().signal } = turn;
  checkKeyRoute(endpoint.baseUrl, endpoint.apiKey, endpoint.allowHttp);
  // Some models reason only in a stream, and proxies end a call that is silent for long.
  let options: RequestOptions = { limit: turn.maxOutputTokens, limitName: "max_tokens", streams: true };
  let retries = 0;
  for (;;) {
    const call = await callModel(endpoint, turn, options, abortSignal);
    const { ending, apiError, content, usage, toolCalls } = call;
    const spent = spentBy(call, turn);
    await turn.onSpent?.(spent);
    // A gateway that has lost its provider may answer with nothing at all, and count nothing.
    if (ending === "whole" && spent === 0 && retries < maxRetries) {
      await pauseFor(backoffMs(BACKOFF, ++retries), abortSignal);
      continue;
    }
    if (ending === "whole" || ending === "cut") {
      const text = answerIn(content, wordsOf(turn));
      const reasoningContent = call.hasReasoningContent ? call.reasoning : null;
      return {
        text,
        usage,
        spentTokens: spent,
        toolCalls,
        reasoningContent,
        cutAt: ending === "cut" ? options.limit : null,
      };
    }
    const isRefusal = ending === "broken" && apiError !== null && !isTransient(apiError);
    const failure = new ModelFailed(problemWith(endpoint, call), isRefusal);
    if (ending !== "broken" || abortSignal.aborted) throw failure;
    const other = apiError && spent === 0 && adapted(options, apiError);
    if (other) {
      options = other;
      continue;
    }
    const pauseMs = call.retryAfterMs ?? backoffMs(BACKOFF, retries + 1);
    if (isRefusal || ++retries > maxRetries || pauseMs > maxPauseMs) throw failure;
    // A stream that closes with no finish reason may be whole or not. A reply in one piece leaves no such doubt.
    if (call.isClosed && call.finishReason === null && !apiError) options = { ...options, streams: false };
    await pauseFor(pauseMs, abortSignal);
    if (abortSignal.aborted) throw failure;
  }
}
