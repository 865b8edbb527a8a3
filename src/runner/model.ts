// Asks a model at an OpenAI-compatible endpoint, in one turn with no tools, and bills what the endpoint reports.

import type { LanguageModelUsage } from "ai";
import { problem } from "../base/error.js";
import { askModel } from "../base/model.js";
import { checkKeyRoute } from "../base/model-key.js";
import type { TokenCounts } from "../billing/types.js";
import { filesAsText } from "../file/files.js";
import type { RunnerConfig } from "../settings/types.js";
import { countAt, countsOf } from "./counts.js";
import { tokensUpTo } from "./estimate.js";
import { instructionFor, NeedsMoreTokens, type Provider, RunFailed, type Runner, textOf } from "./runner.js";

type Model = Extract<RunnerConfig, { kind: "model" }>;

/** What a chat template adds around the two messages. */
const TEMPLATE_TOKENS = 16;
const MIN_OUTPUT_TOKENS = 16;

function reported({
  inputTokens = 0,
  inputTokenDetails,
  outputTokens = 0,
  raw,
}: LanguageModelUsage): TokenCounts | null {
  return countsOf(inputTokens, inputTokenDetails.cacheReadTokens ?? 0, outputTokens, countAt(raw, "total_tokens"));
}

export function modelRunner({ baseUrl, model, maxOutputTokens, allowHttp }: Model, apiKey: string | null): Runner {
  checkKeyRoute(baseUrl, apiKey, allowHttp);
  const work: Provider = async (job, abortSignal) => {
    // The peer's text goes in the user message alone.
    const system = instructionFor(job);
    const prompt = [textOf(job), ...filesAsText(job.files)].join("\n\n");
    const promptTokens =
      TEMPLATE_TOKENS + (await tokensUpTo(system + prompt, job.maxTokens - maxOutputTokens - TEMPLATE_TOKENS));
    const limit = Math.min(maxOutputTokens, job.maxTokens - promptTokens);
    if (limit < Math.min(MIN_OUTPUT_TOKENS, maxOutputTokens)) throw new NeedsMoreTokens(promptTokens);

    const turn = { system, prompt, maxOutputTokens: limit, abortSignal };
    const { text, usage, finishReason } = await askModel({ baseUrl, model, apiKey, allowHttp }, turn);
    // The library gives a refusal's words, and whatever a filter had let through, as if they were the answer.
    if (finishReason === "content-filter")
      throw new RunFailed(problem("model_declined", { server: baseUrl }), reported(usage));
    const notes = finishReason === "length" ? `The answer was cut off at ${limit} output tokens.` : undefined;
    return { result: text, usage: reported(usage), notes };
  };
  return { work, upstream: null, reach: null, opensFiles: () => false };
}
