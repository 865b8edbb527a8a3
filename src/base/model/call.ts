// One call to a chat endpoint, and what its end means.

import { outboundFetch } from "../outbound.js";
import { type Completion, emptyCompletion, lostCall, readCompletion } from "./completion.js";
import { type Ending, endingBy } from "./ending.js";
import { askedPauseMs, isFiltered, isOutOfRoom } from "./fault.js";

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

/** What servers disagree about. */
export interface Manner {
  limit: number;
  /** OpenAI's reasoning models refuse `max_tokens`, and many other servers do not know its successor. */
  limitName: "max_tokens" | "max_completion_tokens";
  streams: boolean;
}

export type Call = Completion & { ending: Ending; askedPauseMs: number | null };

function endingOf({ fault, refusal, finishReason }: Completion): Ending {
  if (refusal !== "" || (fault && isFiltered(fault))) return "filtered";
  if (fault && isOutOfRoom(fault)) return "cut";
  if (fault || finishReason === null) return "broken";
  return endingBy(finishReason);
}

function bodyOf(model: string, { system, prompt, pictures = [] }: Messages, manner: Manner): string {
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
    [manner.limitName]: manner.limit,
    // A stream reports its usage only if it is asked to.
    ...(manner.streams && { stream: true, stream_options: { include_usage: true } }),
  });
}

export async function callModel(
  { baseUrl, model, apiKey }: ModelEndpoint,
  messages: Messages,
  manner: Manner,
  signal: AbortSignal,
): Promise<Call> {
  const headers = { "content-type": "application/json", ...(apiKey && { authorization: `Bearer ${apiKey}` }) };
  const url = `${baseUrl.replace(/\/$/, "")}/chat/completions`;
  try {
    const response = await outboundFetch(url, {
      method: "POST",
      headers,
      body: bodyOf(model, messages, manner),
      signal,
    });
    const completion = await readCompletion(response);
    return { ...completion, ending: endingOf(completion), askedPauseMs: askedPauseMs(response.headers) };
  } catch (error) {
    return { ...emptyCompletion(), fault: lostCall(error), ending: "broken", askedPauseMs: null };
  }
}
