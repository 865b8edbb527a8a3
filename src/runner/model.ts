// Asks a model at an OpenAI-compatible endpoint, in one turn with no tools, and bills what the endpoint reports.

import { fail, type Problem } from "../base/error.js";
import { type ModelEndpoint, ModelFailed, type ModelReply, type ModelTurn } from "../base/model/ask.js";
import { MIN_OUTPUT_TOKENS } from "../base/model/limits.js";
import { checkKeyRoute } from "../base/names.js";
import { filesAsText, pictureIn } from "../file/files.js";
import type { ModelConfig } from "../settings/types.js";
import type { Answer } from "./answer.js";
import {
  instructionFor,
  type JobFile,
  NeedsMoreTokens,
  noteOnUnread,
  type Runner,
  type RunnerJob,
  textOf,
} from "./runner.js";
import { countsOf, tokensUpTo } from "./tokens.js";
import { askUntruncated, droppedPictures, refusesPictures, whyUnanswered } from "./truncation.js";

/** What a chat template adds around the two messages. */
const TEMPLATE_TOKENS = 16;
/** Providers scale a picture down to about this, or less. */
const PICTURE_TOKENS = 1600;

// Tags work with every model, where tools do not, and no result starts with these by chance.
const MAY_ASK =
  "If the task cannot be done without a fact that only the user has, reply with just <ask_user>your question</ask_user>. Do not ask what you can reasonably assume.";
const QUESTION =
  /^\s*(?:```\w*\s*)?<ask_user>(.*?)(?:<\/ask_user>(?:\s*```\s*$)?|$)|<ask_user>((?:(?!<ask_user>).)*)<\/ask_user>\s*$/s;
/** A few sentences lead up to a question. More is the result, which a closing "anything else?" must not throw away. */
const MAX_LEAD_IN_BYTES = 600;
const BLIND = "<no_pictures/>";
const MAY_BE_BLIND = `The task comes with pictures. If you cannot see them, reply with just ${BLIND}.`;

async function turnFor(
  { instructions, maxOutputTokens }: ModelConfig,
  job: RunnerJob,
  shown: JobFile[],
): Promise<ModelTurn> {
  const rules = [instructionFor(job), job.mayAsk !== false && MAY_ASK, shown.length > 0 && MAY_BE_BLIND];
  // The peer's text goes in the user message alone.
  const system = [rules.filter(Boolean).join(" "), instructions].filter(Boolean).join("\n\n");
  const files = job.files.map((file) =>
    shown.includes(file) ? { ...file, text: `(This is picture ${shown.indexOf(file) + 1}.)` } : file,
  );
  const prompt = [textOf(job), ...filesAsText(files)].join("\n\n");
  const besides = TEMPLATE_TOKENS + shown.length * PICTURE_TOKENS;
  const promptTokens = besides + (await tokensUpTo(system + prompt, job.maxTokens - maxOutputTokens - besides));
  const limit = Math.min(maxOutputTokens, job.maxTokens - promptTokens);
  if (limit < Math.min(MIN_OUTPUT_TOKENS, maxOutputTokens)) throw new NeedsMoreTokens(promptTokens);
  return { system, prompt, pictures: shown.flatMap(({ bytes }) => pictureIn(bytes) ?? []), maxOutputTokens: limit };
}

/** No reply if the model has not seen the turn's pictures. No endpoint says beforehand whether it would. */
async function askWithPictures(
  endpoint: ModelEndpoint,
  turn: ModelTurn,
): Promise<{ reply?: ModelReply; refusal?: Problem }> {
  if (!turn.pictures?.length) return { reply: await askUntruncated(endpoint, turn) };
  try {
    const reply = await askUntruncated(endpoint, turn);
    return reply.text.includes(BLIND) || (await droppedPictures(endpoint, turn, reply)) ? {} : { reply };
  } catch (error) {
    if (error instanceof ModelFailed && (await refusesPictures(endpoint, turn, error)))
      return { refusal: error.problem };
    throw error;
  }
}

function answerOf({ text, usage: counted, cutAt }: ModelReply, { mayAsk }: RunnerJob, without: string | false): Answer {
  const usage = countsOf(counted.inputTokens, counted.cachedTokens, counted.outputTokens, counted.totalTokens);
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
  const workWith = async (
    job: RunnerJob,
    shown: JobFile[],
    calls: Partial<ModelTurn>,
    why?: Problem,
  ): Promise<Answer> => {
    const unread = job.files.filter((file) => file.text === null && !shown.includes(file));
    const without = noteOnUnread(unread, job.files, why);
    const turn = await turnFor(config, job, shown);
    const { reply, refusal } = await askWithPictures(endpoint, { ...turn, ...calls });
    if (!reply) return workWith(job, [], calls, refusal);
    if (reply.text.trim() !== "") return answerOf(reply, job, without);
    const isBudgetSpent = reply.cutAt === turn.maxOutputTokens && reply.cutAt < config.maxOutputTokens;
    if (!isBudgetSpent) throw whyUnanswered(endpoint, reply);
    return fail("model_reasoned_budget_away", { limit: job.maxTokens });
  };
  const picturesOf = ({ files }: RunnerJob): JobFile[] =>
    config.pictures === false ? [] : files.filter(({ bytes }) => pictureIn(bytes));
  return {
    work: (job, abortSignal, { onSpent }) => workWith(job, picturesOf(job), { abortSignal, onSpent }),
    upstream: null,
    reach: null,
    opensFiles: () => true,
  };
}
