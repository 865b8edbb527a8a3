// One turn with a model at an OpenAI-compatible endpoint, with no tools: as many calls as it takes to get an answer.

import { pauseFor } from "./async.js";
import { complaintIn } from "./complaint.js";
import { NodeError, type Problem, problem } from "./error.js";
import { type Call, callModel, type Manner, type Messages, type ModelEndpoint } from "./model/call.js";
import type { ModelUsage } from "./model/completion.js";
import { blamesLimit, blamesParameter, type Fault, isOverContext, isPassing } from "./model/fault.js";
import { COMMON_OUTPUT_TOKENS, LEAST_LOWERED_TOKENS } from "./model/limits.js";
import { answerIn } from "./model/reasoning.js";
import { checkKeyRoute } from "./model-key.js";
import { backoffMs, MINUTE_MS, SECOND_MS } from "./time.js";

export type { ModelEndpoint };

const BYTES_OF_A_TOKEN = 4;
const BACKOFF = { firstMs: SECOND_MS, factor: 4, mostMs: MINUTE_MS };

export interface ModelTurn extends Messages {
  maxOutputTokens: number;
  abortSignal?: AbortSignal;
  /** After a passing failure. The default is 2. */
  maxRetries?: number;
  /** A server that asks for a longer pause is not tried again. The default is ten minutes. */
  maxPauseMs?: number;
  /** Gets the tokens of each call as it ends, whether or not it has answered. */
  onSpent?: (tokens: number) => Promise<void>;
}

export interface ModelReply {
  /** Without the reasoning. It is empty if the model never came to an answer. */
  text: string;
  /** Of the call that answered. */
  usage: ModelUsage;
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
function spentBy({ usage, content, reasoning }: Call, { system, prompt }: Messages): number {
  const reported = Math.max(usage.inputTokens + usage.outputTokens, usage.totalTokens);
  const written = content + reasoning;
  return reported || (written ? Math.ceil(Buffer.byteLength(system + prompt + written) / BYTES_OF_A_TOKEN) : 0);
}

/** A manner that the server may take, if its refusal can be of this one. Each change is for good, so they come to an end. */
function adapted(manner: Manner, fault: Fault): Manner | null {
  const { limit, limitName, streams } = manner;
  if (limitName === "max_tokens" && fault.status === 400 && fault.detail.includes("max_completion_tokens"))
    return { ...manner, limitName: "max_completion_tokens" };
  if (blamesLimit(fault)) return limit / 2 >= LEAST_LOWERED_TOKENS ? { ...manner, limit: Math.floor(limit / 2) } : null;
  if (isPassing(fault)) return null;
  if (streams && /\bstream|流式/i.test(fault.detail)) return { ...manner, streams: false };
  return blamesParameter(fault) && limit > COMMON_OUTPUT_TOKENS ? { ...manner, limit: COMMON_OUTPUT_TOKENS } : null;
}

function adviceOn(fault: Fault): Problem | undefined {
  const { status } = fault;
  if (status === null) return isPassing(fault) ? problem("model_unavailable") : undefined;
  return problem(isPassing(fault) ? "model_status_passing" : "model_status_lasting", { status });
}

function problemWith({ baseUrl: server, apiKey }: ModelEndpoint, call: Call): Problem {
  const { ending, fault, refusal, finishReason } = call;
  if (fault?.cause) return fault.cause;
  const words = fault?.detail || refusal || finishReason || "-";
  const detail = complaintIn(apiKey ? words.replaceAll(apiKey, "***") : words);
  if (ending === "filtered") return problem("model_declined", { server, detail });
  if (!fault) return problem("model_broke_off", { server, detail });
  if (isOverContext(fault)) return problem("model_context_exceeded", { server, detail });
  return { ...problem("model_failed", { server, detail }), advice: adviceOn(fault) };
}

/** Throws `ModelFailed`, with the server's own words, unless the model has finished or has reached its output limit. */
export async function askModel(endpoint: ModelEndpoint, turn: ModelTurn): Promise<ModelReply> {
  const { maxRetries = 2, maxPauseMs = 10 * MINUTE_MS, abortSignal = new AbortController().signal } = turn;
  checkKeyRoute(endpoint.baseUrl, endpoint.apiKey, endpoint.allowHttp);
  // Some models reason only in a stream, and proxies end a call that is silent for long.
  let manner: Manner = { limit: turn.maxOutputTokens, limitName: "max_tokens", streams: true };
  let retries = 0;
  for (;;) {
    const call = await callModel(endpoint, turn, manner, abortSignal);
    const { ending, fault, content, usage } = call;
    const spent = spentBy(call, turn);
    await turn.onSpent?.(spent);
    // A relay that has lost its provider may answer with nothing at all, and count nothing.
    if (ending === "whole" && spent === 0 && retries < maxRetries) {
      await pauseFor(backoffMs(BACKOFF, ++retries), abortSignal);
      continue;
    }
    if (ending === "whole" || ending === "cut") {
      const text = answerIn(content, turn.system + turn.prompt);
      return { text, usage, cutAt: ending === "cut" ? manner.limit : null };
    }
    const isRefusal = ending === "broken" && fault !== null && !isPassing(fault);
    const failure = new ModelFailed(problemWith(endpoint, call), isRefusal);
    if (ending !== "broken" || abortSignal.aborted) throw failure;
    const other = fault && spent === 0 && adapted(manner, fault);
    if (other) {
      manner = other;
      continue;
    }
    const pauseMs = call.askedPauseMs ?? backoffMs(BACKOFF, retries + 1);
    if (isRefusal || ++retries > maxRetries || pauseMs > maxPauseMs) throw failure;
    // A stream that closes with no finish reason may be whole or not. A reply in one piece leaves no such doubt.
    if (call.isClosed && call.finishReason === null && !fault) manner = { ...manner, streams: false };
    await pauseFor(pauseMs, abortSignal);
    if (abortSignal.aborted) throw failure;
  }
}
