// Reads a chat completion, streamed or whole. Servers ignore `stream` and mislabel their replies, so the content decides.

import { createParser } from "eventsource-parser";
import { messageOf, NodeError, problem } from "../error.js";
import { isObject, type Json, type JsonObject } from "../json.js";
import { standingReason } from "./ending.js";
import { type Fault, faultOf, inBrief } from "./fault.js";

/** A stream spends some hundred bytes on each token. */
const MAX_REPLY_BYTES = 100_000_000;
const TOO_LARGE = problem("model_flooded", { limit: MAX_REPLY_BYTES });

/** `cachedTokens` are part of the input. A server that does not count gives 0. */
export type ModelUsage = Record<"inputTokens" | "cachedTokens" | "outputTokens" | "totalTokens", number>;

export interface Completion {
  content: string;
  /** What the server has kept apart from the content. */
  reasoning: string;
  refusal: string;
  /** In the server's own spelling. Null for a stream that never gave one. */
  finishReason: string | null;
  usage: ModelUsage;
  /** The stream came to its closing event. */
  isClosed: boolean;
  fault: Fault | null;
}

const fieldsOf = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});
const textOf = (value: Json | undefined): string => (typeof value === "string" ? value : "");
const countOf = (value: Json | undefined): number => (Number.isSafeInteger(value) ? Math.max(Number(value), 0) : 0);

function parsed(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function usageOf(usage: JsonObject): ModelUsage {
  return {
    inputTokens: countOf(usage.prompt_tokens),
    cachedTokens: countOf(fieldsOf(usage.prompt_tokens_details).cached_tokens ?? usage.prompt_cache_hit_tokens),
    outputTokens: countOf(usage.completion_tokens),
    totalTokens: countOf(usage.total_tokens),
  };
}

export function emptyCompletion(): Completion {
  const usage = usageOf({});
  return { content: "", reasoning: "", refusal: "", finishReason: null, usage, isClosed: false, fault: null };
}

function errorIn(event: JsonObject, choice: JsonObject): Json | undefined {
  // Some relays put an error with every field blank beside a good answer.
  const named = [event.error, choice.error].find((error) =>
    isObject(error) ? Object.values(error).some(Boolean) : error,
  );
  if (named) return named;
  if (fieldsOf(event.base_resp).status_code) return event.base_resp;
  const isError = [event.object, event.type].includes("error") || (event.code && !event.choices);
  return isError ? event : undefined;
}

/** Takes in an event of a stream, which has a `delta`, or a whole completion, which has a `message`. Some have both. */
function add(completion: Completion, event: JsonObject, field: "delta" | "message"): void {
  const choice = fieldsOf(Array.isArray(event.choices) ? event.choices[0] : null);
  const { content, reasoning, reasoning_content, refusal } = fieldsOf(choice[field] ?? choice.message ?? choice.delta);
  const parts = Array.isArray(content) ? content.map(fieldsOf) : [{ type: "text", text: content }];
  for (const { type, text } of parts) if (/^((output_)?text)?$/.test(textOf(type))) completion.content += textOf(text);
  completion.reasoning += textOf(reasoning_content ?? reasoning);
  completion.refusal += textOf(refusal);
  // OpenRouter says "stop" for a provider's reason that it does not know, and gives that beside it.
  for (const reason of [choice.native_finish_reason, choice.finish_reason])
    completion.finishReason = standingReason(completion.finishReason, textOf(reason));
  const usage = usageOf(fieldsOf(event.usage ?? choice.usage));
  if (Object.values(usage).some(Boolean)) completion.usage = usage;
  const error = errorIn(event, choice);
  if (error) completion.fault ??= faultOf(error);
}

function addWhole(completion: Completion, body: string, { ok, status }: Response): void {
  // Gemini puts an error in a list.
  const [whole] = [parsed(body)].flat();
  add(completion, fieldsOf(whole), "message");
  const { choices } = fieldsOf(whole);
  if (ok && Array.isArray(choices) && choices.length > 0) completion.finishReason ??= "stop";
  else if (isObject(whole)) completion.fault ??= faultOf(whole);
  // A web page in place of an answer comes of a wrong address, and no further try mends that.
  else completion.fault ??= { status: body.trimStart().startsWith("<") ? status : null, detail: inBrief(body) };
}

/** What came, however the reply ended. */
export async function readCompletion(response: Response): Promise<Completion> {
  const completion = emptyCompletion();
  let [body, isStream, sizeBytes] = ["", false, 0];
  const parser = createParser({
    onEvent({ event, data }) {
      isStream = true;
      const value = parsed(data);
      if (data.trim() === "[DONE]") completion.isClosed = true;
      else if (event === "error") completion.fault ??= faultOf(fieldsOf(value).error ?? value ?? data);
      else if (isObject(value)) add(completion, value, "delta");
      // Passing over a broken event would leave a hole in the answer.
      else if (data.startsWith("{")) completion.fault ??= { status: null, detail: inBrief(data) };
    },
  });
  const decoder = new TextDecoder();
  try {
    for await (const bytes of response.body ?? []) {
      sizeBytes += bytes.length;
      if (sizeBytes > MAX_REPLY_BYTES) completion.fault = { status: response.status, detail: "", cause: TOO_LARGE };
      const text = decoder.decode(bytes, { stream: true });
      if (!isStream) body += text;
      parser.feed(text);
      if (completion.isClosed || completion.fault) break;
    }
    // The last event may lack its blank line.
    parser.feed("\n\n");
    if (!isStream) addWhole(completion, body, response);
  } catch (error) {
    // Only the count can still be missing once the model has finished.
    if (completion.finishReason === null) completion.fault ??= lostCall(error);
  }
  const { ok, status } = response;
  if (!ok) completion.fault = { ...completion.fault, detail: completion.fault?.detail || `HTTP ${status}`, status };
  return completion;
}

/** fetch keeps what happened in the cause. */
export function lostCall(error: unknown): Fault {
  const cause = (error instanceof Error && error.cause) || error;
  return { status: null, detail: messageOf(cause), ...(cause instanceof NodeError && { cause: cause.problem }) };
}
