// One call to a chat endpoint, and what its end means.

import { outboundFetch } from "../net/outbound.js";
import { hitOutputLimit, isFiltered, retryAfterMs } from "./api-error.js";
import { type Completion, type Ending, emptyCompletion, endingBy, networkError, readCompletion } from "./completion.js";

export interface ModelEndpoint {
  baseUrl: string;
  model: string;
  apiKey: string | null;
  allowHttp?: string;
}

export interface Picture {
  mediaType: string;
  bytes: Uint8Array;
}

export interface Messages {
  /** Our own words and the owner's. Anyone else's go in `prompt`. */
  system: string;
  prompt: string;
  pictures?: Picture[];
}

/** The parts of a request that servers disagree about. */
export interface RequestOptions {
  limit: number;
  /** OpenAI's reasoning models refuse `max_tokens`, and many other servers do not know its successor. */
  limitName: "max_tokens" | "max_completion_tokens";
  streams: boolean;
}

export type CallResult = Completion & { ending: Ending; retryAfterMs: number | null };

function endingOf({ apiError, refusal, finishReason }: Completion): Ending {
  if (refusal !== "" || (apiError && isFiltered(apiError))) return "filtered";
  if (apiError && hitOutputLimit(apiError)) return "cut";
  if (apiError || finishReason === null) return "broken";
  return endingBy(finishReason);
}

function bodyOf(model: string, { system, prompt, pictures = [] }: Messages, options: RequestOptions): string {
  const parts = pictures.map(({ mediaType, bytes }) => ({
    type: "image_url",
    image_url: { url: `data:${mediaType};base64,${Buffer.from(bytes).toString("base64")}` },
  }));
  return JSON.stringify({
    model,
    messages: [
      { role: "system", content: system },
      { role: "user", content: parts.length === 0 ? prompt : [{ type: "text", text: prompt }, ...parts] },
    ],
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
    return { ...completion, ending: endingOf(completion), retryAfterMs: retryAfterMs(response.headers) };
  } catch (error) {
    return { ...emptyCompletion(), apiError: networkError(error), ending: "broken", retryAfterMs: null };
  }
}
