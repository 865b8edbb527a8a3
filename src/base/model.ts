// One turn with a model at an OpenAI-compatible endpoint, with no tools.

import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { APICallError, type FinishReason, generateText, type LanguageModelUsage, RetryError } from "ai";
import { fail, messageOf } from "./error.js";
import { checkKeyRoute } from "./model-key.js";
import { outboundFetch } from "./outbound.js";

export interface ModelEndpoint {
  baseUrl: string;
  model: string;
  apiKey: string | null;
  allowHttp?: string;
}

export interface ModelTurn {
  /** Our own words. Anyone else's go in `prompt`. */
  system: string;
  prompt: string;
  maxOutputTokens: number;
  abortSignal?: AbortSignal;
  maxRetries?: number;
}

export interface ModelReply {
  text: string;
  usage: LanguageModelUsage;
  finishReason: FinishReason;
}

/** OpenAI's reasoning models refuse `max_tokens`, and many other servers do not know its successor. */
function withNewLimitName({ max_tokens, ...body }: Record<string, unknown>): Record<string, unknown> {
  return { ...body, max_completion_tokens: max_tokens };
}

function wantsNewLimitName(thrown: unknown): boolean {
  const error = RetryError.isInstance(thrown) ? thrown.lastError : thrown;
  return APICallError.isInstance(error) && error.statusCode === 400 && error.message.includes("max_completion_tokens");
}

export async function askModel(
  { baseUrl, model, apiKey, allowHttp }: ModelEndpoint,
  turn: ModelTurn,
): Promise<ModelReply> {
  checkKeyRoute(baseUrl, apiKey, allowHttp);
  const ask = (transformRequestBody?: typeof withNewLimitName): Promise<ModelReply> => {
    const endpoint = createOpenAICompatible({
      name: "model",
      baseURL: baseUrl,
      apiKey: apiKey ?? undefined,
      transformRequestBody,
      fetch: outboundFetch as typeof fetch,
    });
    return generateText({ model: endpoint(model), ...turn });
  };
  return ask()
    .catch((error: unknown) => (wantsNewLimitName(error) ? ask(withNewLimitName) : Promise.reject(error)))
    .catch((error: unknown) => {
      const detail = apiKey ? messageOf(error).replaceAll(apiKey, "***") : messageOf(error);
      return fail("model_failed", { server: baseUrl, detail });
    });
}
