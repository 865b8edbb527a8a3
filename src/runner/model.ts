// Asks a model at an OpenAI-compatible endpoint, and bills what the endpoint reports. It is one turn with no tools,
// unless the task may hire.

import { fail, NodeError, type Problem } from "../base/error.js";
import { type ModelEndpoint, ModelFailed, type ModelReply, type ModelTurn } from "../base/model/ask.js";
import { checkKeyRoute } from "../base/names.js";
import { pictureIn } from "../file/files.js";
import type { ModelConfig } from "../settings/types.js";
import type { Answer, ReportedUsage } from "./answer.js";
import { BLIND, messagesFor, within } from "./model-prompt.js";
import { Rounds } from "./model-rounds.js";
import { type JobFile, noteOnUnread, type Runner, type RunnerJob, type Work } from "./runner.js";
import { countsOf } from "./tokens.js";
import { askUntruncated, droppedPictures, refusesPictures, whyUnanswered } from "./truncation.js";

const QUESTION =
  /^\s*(?:```\w*\s*)?<ask_user>(.*?)(?:<\/ask_user>(?:\s*```\s*$)?|$)|<ask_user>((?:(?!<ask_user>).)*)<\/ask_user>\s*$/s;
/** A few sentences lead up to a question. More is the result, which a closing "anything else?" must not throw away. */
const MAX_LEAD_IN_BYTES = 600;

/** No reply if the model has not seen the turn's pictures. No endpoint says beforehand whether it would. */
async function askWithPictures(
  endpoint: ModelEndpoint,
  turn: ModelTurn,
): Promise<{ reply?: ModelReply; refusal?: Problem }> {
  if (!turn.pictures?.length) return { reply: await askUntruncated(endpoint, turn) };
  try {
    const reply = await askUntruncated(endpoint, turn);
    // An earlier round has shown that the server keeps them.
    const isBlind =
      reply.text.includes(BLIND) || (!turn.rounds?.length && (await droppedPictures(endpoint, turn, reply)));
    return isBlind ? {} : { reply };
  } catch (error) {
    if (error instanceof ModelFailed && (await refusesPictures(endpoint, turn, error)))
      return { refusal: error.problem };
    throw error;
  }
}

/** Servers refuse tools, or fail at a model's call to one, with any status and any words. */
function mayBeForTools(error: unknown, { tools, abortSignal }: ModelTurn): boolean {
  return tools !== undefined && !abortSignal?.aborted && error instanceof NodeError && error.code !== "model_declined";
}

function answerOf(
  { text, cutAt }: ModelReply,
  usage: ReportedUsage | null,
  { mayAsk }: RunnerJob,
  without: string | false,
): Answer {
  const question = QUESTION.exec(text)?.slice(1).join("").trim();
  const rest = question ? text.replace(QUESTION, "").trim() : text;
  const isLeadIn = rest === "" || (mayAsk !== false && Buffer.byteLength(rest) <= MAX_LEAD_IN_BYTES);
  if (question && isLeadIn) return { question: `${rest}\n\n${question}`.trim(), usage };
  const notes = [cutAt !== null && `The answer was cut off at ${cutAt} output tokens.`, without, question];
  return { result: rest, usage, notes: notes.filter(Boolean).join(" ") || undefined };
}

export function modelRunner(config: ModelConfig, apiKey: string | null): Runner {
  const { baseUrl, model, allowHttp } = config;
  checkKeyRoute(baseUrl, apiKey, allowHttp);
  const endpoint = { baseUrl, model, apiKey, allowHttp };
  const work: Work = async (job, abortSignal, services) => {
    const rounds = job.mayHire && new Rounds(job, config.maxOutputTokens, services, abortSignal);
    const { onSpent } = rounds ?? services;
    let shown: JobFile[] = config.pictures === false ? [] : job.files.filter(({ bytes }) => pictureIn(bytes));
    let whyUnseen: Problem | undefined;
    for (;;) {
      const unread = job.files.filter((file) => file.text === null && !shown.includes(file));
      const without = noteOnUnread(unread, job.files, whyUnseen);
      const task = messagesFor(job, shown, config.instructions);
      const sized = await (rounds?.next(task) ?? within(job.maxTokens, task, config.maxOutputTokens));
      const turn = { ...sized, abortSignal, onSpent };
      const asked = await askWithPictures(endpoint, turn).catch((error: unknown) =>
        mayBeForTools(error, turn) ? null : Promise.reject(error),
      );
      if (!asked) rounds?.end();
      else if (!asked.reply) [shown, whyUnseen] = [[], asked.refusal];
      else if (!(await rounds?.take(task, turn, asked.reply))) {
        const { reply } = asked;
        const { inputTokens, cachedTokens, outputTokens, totalTokens } = reply.usage;
        const usage = rounds?.usage ?? countsOf(inputTokens, cachedTokens, outputTokens, totalTokens);
        if (reply.text.trim() !== "") return answerOf(reply, usage, job, without);
        const isBudgetSpent = reply.cutAt === turn.maxOutputTokens && reply.cutAt < config.maxOutputTokens;
        if (!isBudgetSpent) throw whyUnanswered(endpoint, reply);
        return fail("model_reasoned_budget_away", { limit: job.maxTokens });
      }
    }
  };
  return { work, upstream: null, reach: null, opensFiles: () => true };
}
