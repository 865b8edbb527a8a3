// Detects a prompt that was silently truncated. Ollama cuts a prompt that is over its context, and some servers drop
// the pictures for a model that reads none. Both answer as usual, and only their count of input tokens shows it.

import { fail, NodeError, problem } from "../base/error.js";
import { askModel, type ModelEndpoint, type ModelFailed, type ModelReply, type ModelTurn } from "../base/model/ask.js";
import { MIN_OUTPUT_TOKENS } from "../base/model/limits.js";
import { wordsOf } from "../base/model/messages.js";
import { estimateTokens } from "./tokens.js";

/** No context is smaller, so a lower count is not that of a cut prompt. */
const MIN_CONTEXT_TOKENS = 256;
/** Tokenizers differ, but hardly any makes less of a text than this share of what ours does. */
const LEAST_RATIO = 0.7;
/** Contexts are multiples of this. A prompt is cut to one, or to half of one, give or take a few tokens. */
const CONTEXT_STEP = 512;
const CUT_SLACK_TOKENS = 8;
/** More tokens than a server leaves in a dropped picture's place, and fewer than a picture of any use takes. */
const PADDING = " and".repeat(12);
/** A PNG whose left half is green and whose right half is yellow. */
const TEST_PICTURE =
  "iVBORw0KGgoAAAANSUhEUgAAAIAAAACACAIAAABMXPacAAAAzElEQVR42u3RQQkAQAwDwVD/Is5p+6iIozBLFGSSl9Prvr2KvgYAAAABACAAAAQAgAAAEAAAAgBAAAAIAAABACAAAAQAgAAAEAAAAgBAAAAIAAABACAAAAQAgAAAEAAAAgBAAAAIAAABACAAAAQAgAAAEAAAAgBAAAAAcAEAAAIAQAAACAAAAQAgAAAEAIAAABAAAAIAQAAACAAAAQAgAAAEAIAAABAAAAIAQAAACAAAAQAgAAAEAIAAABAAAAIAQAAACAAAAQAgAAC0DdoEqH9gewvhAAAAAElFTkSuQmCC";
/** Leaves room for a little reasoning. */
const TEST_OUTPUT_TOKENS = 1024;

/** The smallest turn that shows whether a model answers at all. */
export function greet(
  endpoint: ModelEndpoint,
  { abortSignal, onSpent, tools }: Partial<ModelTurn>,
): Promise<ModelReply> {
  const words = { system: "Reply with the word OK.", prompt: "Hello.", tools };
  return askModel(endpoint, { ...words, maxOutputTokens: MIN_OUTPUT_TOKENS, maxRetries: 0, abortSignal, onSpent });
}

/** Ollama drops the oldest turns first, so words that are added to a later one would be counted though it has. */
function withPadding(turn: ModelTurn, padding: string): ModelTurn {
  const [oldest, ...later] = turn.history ?? [];
  if (!oldest) return { ...turn, prompt: turn.prompt + padding };
  return { ...turn, history: [{ ...oldest, asked: oldest.asked + padding }, ...later] };
}

/** The server's count of a prompt with a few words added, or 0 if it gives none. */
async function recount(endpoint: ModelEndpoint, turn: ModelTurn, paddings: number): Promise<number> {
  const padded = { ...withPadding(turn, PADDING.repeat(paddings)), maxOutputTokens: MIN_OUTPUT_TOKENS };
  return askModel(endpoint, { ...padded, maxRetries: 0 }).then(
    ({ usage }) => usage.inputTokens,
    () => 0,
  );
}

/** Our tokenizer is not the model's, so a low count is only a suspicion. A count that added words do not raise is proof. */
async function wasCut(endpoint: ModelEndpoint, turn: ModelTurn, counted: number): Promise<boolean> {
  const text = wordsOf(turn);
  if (counted < MIN_CONTEXT_TOKENS || Buffer.byteLength(text) <= counted) return false;
  const estimate = await estimateTokens(text);
  const isRound = (counted + CUT_SLACK_TOKENS) % CONTEXT_STEP <= 2 * CUT_SLACK_TOKENS;
  if (counted >= estimate * (isRound ? 2 : LEAST_RATIO)) return false;
  const again = await recount(endpoint, turn, 1);
  return again === 0 ? counted < estimate / 2 : again === counted;
}

function seesTestPicture(endpoint: ModelEndpoint, turn: ModelTurn): Promise<boolean> {
  return askModel(endpoint, {
    abortSignal: turn.abortSignal,
    onSpent: turn.onSpent,
    system: "Reply in a few English words.",
    prompt: "Which two colours does this picture have?",
    pictures: [{ mediaType: "image/png", bytes: Buffer.from(TEST_PICTURE, "base64") }],
    maxOutputTokens: Math.min(turn.maxOutputTokens, TEST_OUTPUT_TOKENS),
  }).then(({ text }) => /green|绿/i.test(text) && /yellow|黄/i.test(text));
}

/**
 * The same words with no pictures, and a few more, come to fewer tokens only if the pictures were counted. Some servers
 * show pictures that they do not count, so there the model is asked about one of ours.
 */
export async function droppedPictures(endpoint: ModelEndpoint, turn: ModelTurn, reply: ModelReply): Promise<boolean> {
  const { pictures = [], ...words } = turn;
  const counted = reply.usage.inputTokens;
  const isUncounted = counted > 0 && (await recount(endpoint, words, pictures.length)) > counted;
  return isUncounted && !(await seesTestPicture(endpoint, turn));
}

/**
 * Servers refuse a picture with all sorts of messages. It was the picture if the server takes a few words without one,
 * and with the same tools.
 */
export async function refusesPictures(
  endpoint: ModelEndpoint,
  turn: ModelTurn,
  failure: ModelFailed,
): Promise<boolean> {
  if (!failure.isRefusal || failure.code !== "model_failed") return false;
  return greet(endpoint, turn).then(
    () => true,
    () => false,
  );
}

/** As `askModel`, but it fails where the model has answered only a part of the prompt. */
export async function askUntruncated(endpoint: ModelEndpoint, turn: ModelTurn): Promise<ModelReply> {
  const reply = await askModel(endpoint, turn);
  const counted = reply.usage.inputTokens;
  if (!(await wasCut(endpoint, turn, counted))) return reply;
  return fail("model_prompt_cut", { server: endpoint.baseUrl, counted });
}

/** Why a reply has no answer in it. */
export function whyUnanswered({ baseUrl: server }: ModelEndpoint, { cutAt }: ModelReply): NodeError {
  const why = cutAt === null ? problem("model_silent", { server }) : problem("model_out_of_room", { server, cutAt });
  return new NodeError(why);
}
