// One call to a chat endpoint, and what its end means.

import { outboundFetch } from "../net/outbound.js";
import { hitOutputLimit, isFiltered, retryAfterMs } from "./api-error.js";
import { type Completion, type Ending, emptyCompletion, endingBy, networkError, readCompletion } from "./completion.js";
import { chatOf, type Messages } from "./messages.js";

export interface ModelEndpoint {
  baseUrl: string;
  model: string;
  apiKey: string | null;
  allowHttp?: string;
}

/** The parts of a request that servers disagree about. */
export interface RequestOptions {
  limit: number;
  /** OpenAI's reasoning models refuse `max_tokens`, and many other servers do not know its successor. */
  limitName: "max_tokens" | "max_completion_tokens";
  streams: boolean;
}

export type CallResult = Completion & { ending: Ending; retryAfterMs: number | null };

const FOR_TOOLS = /^(tool|function).?(calls?|use)$/i;

function endingOf({ apiError, refusal, finishReason, toolCalls }: Completion, { tools }: Messages): Ending {
  if (refusal !== "" || (apiError && isFiltered(apiError))) return "filtered";
  if (apiError && hitOutputLimit(apiError)) return "cut";
  if (apiError || finishReason === null) return "broken";
  const ending = endingBy(finishReason);
  return ending === "unknown" && tools && toolCalls.length > 0 && FOR_TOOLS.test(finishReason) ? "whole" : ending;
}

function bodyOf(model: string, messages: Messages, options: RequestOptions): string {
  return JSON.stringify({
    model,
    ...chatOf(messages),
    [options.limitName]: options.limit,
    // A stream reports its usage only if it is asked to.
    ...(options.streams && { stream: true, stream_options: { include_usage: true } }),
  });
}

export async function callModel(
  { baseUrl, model, apiKey }: ModelEndpoint,
  messages: Messages,
  options: RequestOptions,
  signal: AbortSignal,
): Promise<CallResult> {
  const headers = { "content-type": "application/json", ...(apiKey && { authorization: `Bearer ${apiKey}` }) };
  const url = `${baseUrl.replace(/\/$/, "")}/chat/completions`;
  try {
    const body = bodyOf(model, messages, options);
    const response = await outboundFetch(url, { method: "POST", headers, body, signal });
    const completion = await readCompletion(response);
    return { ...completion, ending: endingOf(completion, messages), retryAfterMs: retryAfterMs(response.headers) };
  } catch (error) {
    return { ...emptyCompletion(), apiError: networkError(error), ending: "broken", retryAfterMs: null };
  }
}
