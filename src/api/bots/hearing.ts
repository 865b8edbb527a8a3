// What a paired person means by a press or a message.

import { SECOND_MS } from "../../base/time.js";
import type { Heard } from "../../channel/bot/platform.js";
import {
  type Answer,
  answersIn,
  answerTo,
  isPlainAnswer,
  isWord,
  numberedAnswers,
  numberIn,
} from "../../feed/desk/answers.js";
import type { Letter, Prompt } from "../../feed/desk/types.js";
import { buttonsOf, type Chat } from "./chat.js";
import { act } from "./prompts.js";
import { decideRun, proposeRun } from "./runs.js";

/** A word that comes sooner after a prompt was typed for something else. Some platforms count whole seconds. */
const READING_MS = SECOND_MS;
const GREETING = /^(\/\w+|help|hi|hello|[?？]|帮助|你好)?[.!。！]?$/i;

/** The answers; or that they are unclear, or too late; or null for a text that is no answer. */
async function meaningOf(
  chat: Chat,
  letters: Letter[],
  { pressed, text = "", replyTo, atMs }: Heard,
): Promise<Answer[] | "unclear" | "tooLate" | null> {
  const all = letters.flatMap(({ prompts }) => prompts);
  if (pressed !== undefined) {
    const [id, number, index] = pressed.split("-");
    const prompt = letters.find((each) => each.id === id)?.prompts.find((each) => each.number === Number(number));
    const value = prompt && buttonsOf(prompt)[Number(index)];
    return prompt && value !== undefined ? [{ prompt, value }] : "tooLate";
  }
  const answered = letters.find(({ messageId }) => messageId === replyTo && replyTo);
  if (answered) return answersIn(answered.prompts, text) ?? "unclear";
  const named = all.find(({ number }) => number === numberIn(text));
  const hasMark = /^[#＃]\d/.test(text);
  // "3 rivals of ours" is an instruction, even while a question has that number.
  if (hasMark || (named && isWord(text.replace(/^\d+[\s.、:：]*/, ""))))
    return numberedAnswers(all, text) ?? (named?.outcome ? "tooLate" : "unclear");
  const waiting: Prompt[] = [];
  for (const letter of letters)
    for (const prompt of letter.prompts) if ((await chat.outcomeOf(letter, prompt)) === null) waiting.push(prompt);
  if (!isWord(text) && !waiting.some((prompt) => isPlainAnswer(prompt, text))) return null;
  // A word alone is for the one thing that waits, if that is also the last that the bot has said.
  const [[only, another], last] = [waiting, letters.at(-1)];
  if (!only) return "tooLate";
  const isClear =
    !another &&
    replyTo === undefined &&
    last?.prompts.length === 1 &&
    last.prompts[0] === only &&
    (chat.user.toldAtMs ?? 0) <= last.atMs &&
    atMs >= last.atMs + READING_MS;
  const answer = isClear && answerTo(only, text);
  return answer ? [answer] : "unclear";
}

export async function hear(chat: Chat, heard: Heard): Promise<void> {
  const [letters, text] = [await chat.letters(), heard.text?.trim() ?? ""];
  const meaning = await meaningOf(chat, letters, { ...heard, text });
  if (meaning === null)
    return GREETING.test(text) ? void (await chat.send({ text: chat.say("help") })) : proposeRun(chat, text);
  if (typeof meaning === "string")
    return void (await chat.send({ text: chat.say(meaning === "unclear" ? "unclearChat" : meaning) }));
  for (const answer of meaning) {
    const { prompt, value } = answer;
    const letter = letters.find(({ prompts }) => prompts.includes(prompt)) as Letter;
    const outcome = await chat.outcomeOf(letter, prompt);
    const why = outcome
      ? chat.say(outcome)
      : prompt.asked.kind === "plan"
        ? await decideRun(chat, letter, value === true)
        : await act(chat.context, answer);
    if (why) await chat.send({ text: chat.say("notDone", { what: `#${prompt.number}`, why }) });
  }
}
