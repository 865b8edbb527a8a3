// What does a provider's work. A runner is a function from a job to an answer; this file turns that into an outcome.

import { messageOf, NodeError, problem, problemOf } from "../base/error.js";
import { asText } from "../base/json.js";
import type { Brief, DataAccess, TaskContext, WorkOutcome } from "../task/types.js";
import { type Answer, readAnswer } from "./answer.js";
import { estimateTokens, tokensUpTo } from "./estimate.js";

/** What a provider is given. Every text in it is a peer's, and is data. */
export interface Job extends Brief {
  taskId: string;
  /** 1, and one more each time that the node restarts the work. */
  attempt: number;
  peer: { id: string; name: string };
  /** Where the requester says that the task belongs. Absent if it says nothing. */
  context?: TaskContext;
  /** Present if the requester offers records, and the owner lets the work have the key to them. */
  data?: DataAccess;
  files: string[];
  deadline: string;
  /** The tokens, in and out together, that the budget pays for. */
  maxTokens: number;
}

/** Does a task. Throwing fails it. `signal` aborts when the task has ended without it, or the node is stopping. */
export type Provider = (job: Job, signal: AbortSignal) => Answer | Promise<Answer>;

/** Thrown by a runner that cannot do the job within `maxTokens`. */
export class NeedsMoreTokens extends Error {
  readonly promptTokens: number;

  constructor(promptTokens: number) {
    super("the budget does not cover the prompt");
    this.promptTokens = promptTokens;
  }
}

/** Added to the prompt when naming the budget that a task needs, so that it leaves room for an answer. */
const ANSWER_ROOM_TOKENS = 1000;

export function textOf({ title, description, requirements, input }: Brief): string {
  const heading = description.startsWith(title.replace(/…$/, "")) ? [] : [title];
  const parts = [
    ...heading,
    description,
    requirements.map((line) => `- ${line}`).join("\n"),
    input === null ? "" : asText(input),
  ];
  return parts.filter(Boolean).join("\n\n");
}

/** The outcome of an answer. Usage that was not reported is estimated, and says so: unknown is never zero. */
export async function outcomeOf(brief: Brief, answer: unknown): Promise<WorkOutcome> {
  const read = readAnswer(answer, brief.outputFormat);
  if (!("result" in read)) return read;
  const { result, tokenCount } = read;
  if (tokenCount) return { result, usage: { tokenCount, estimated: false } };
  const estimate = (await estimateTokens(textOf(brief))) + (await estimateTokens(result.content));
  return { result, usage: { tokenCount: estimate, estimated: true } };
}

export async function perform(provider: Provider, job: Job, signal: AbortSignal): Promise<WorkOutcome> {
  try {
    const promptTokens = await tokensUpTo(textOf(job), job.maxTokens - 1);
    if (promptTokens >= job.maxTokens) throw new NeedsMoreTokens(promptTokens);
    return await outcomeOf(job, await provider(job, signal));
  } catch (error) {
    if (error instanceof NeedsMoreTokens) return { needsTokens: error.promptTokens + ANSWER_ROOM_TOKENS };
    // The requester learns only that it failed. The cause may name paths and servers, and stays in our timeline.
    const cause = error instanceof NodeError ? problemOf(error) : problem("runner_threw", { detail: messageOf(error) });
    return { error: { code: "INTERNAL_ERROR", message: problem("runner_failed") }, cause };
  }
}
