// A task as the messages that a model gets, and how many tokens those take.

import { MIN_OUTPUT_TOKENS } from "../base/model/limits.js";
import { type Messages, wordsOf } from "../base/model/messages.js";
import { filesAsText, pictureIn } from "../file/files.js";
import { answeredIn, askedIn } from "./history.js";
import { instructionFor, type JobFile, NeedsMoreTokens, type RunnerJob, textOf } from "./runner.js";
import { tokensUpTo } from "./tokens.js";

/** What a chat template adds around a message, or around a tool or a call to one. */
const TEMPLATE_TOKENS = 8;
/** Providers scale a picture down to about this, or less. */
const PICTURE_TOKENS = 1600;

// Tags work with every model, where tools do not, and no result starts with these by chance.
const MAY_ASK =
  "If the task cannot be done without a fact that only the user has, reply with just <ask_user>your question</ask_user>. Do not ask what you can reasonably assume.";
export const BLIND = "<no_pictures/>";
const MAY_BE_BLIND = `The task comes with pictures. If you cannot see them, reply with just ${BLIND}.`;

export type SizedMessages = Messages & { maxOutputTokens: number };

/** `shown` are those of its files that go as pictures. `instructions` are the owner's. */
export function messagesFor(job: RunnerJob, shown: JobFile[], instructions: string | undefined): Messages {
  const rules = [instructionFor(job), job.mayAsk !== false && MAY_ASK, shown.length > 0 && MAY_BE_BLIND];
  const files = job.files.map((file) =>
    shown.includes(file) ? { ...file, text: `(This is picture ${shown.indexOf(file) + 1}.)` } : file,
  );
  return {
    // None of the peer's text goes in the system message.
    system: [rules.filter(Boolean).join(" "), instructions].filter(Boolean).join("\n\n"),
    history: job.history?.map((past) => ({ asked: askedIn(past), answered: answeredIn(past) })),
    prompt: [textOf(job), ...filesAsText(files)].join("\n\n"),
    pictures: shown.flatMap(({ bytes }) => pictureIn(bytes) ?? []),
  };
}

export function tokensBesideWords({ history = [], pictures = [], tools = [], rounds = [] }: Messages): number {
  const ofRounds = rounds.reduce((sum, { calls }) => sum + 1 + 2 * calls.length, 0);
  return (2 + 2 * history.length + tools.length + ofRounds) * TEMPLATE_TOKENS + pictures.length * PICTURE_TOKENS;
}

/** Gives the answer what the messages leave of `maxTokens`. Throws `NeedsMoreTokens` if that is too little. */
export async function within(maxTokens: number, messages: Messages, maxOutputTokens: number): Promise<SizedMessages> {
  const besides = tokensBesideWords(messages);
  const promptTokens = besides + (await tokensUpTo(wordsOf(messages), maxTokens - maxOutputTokens - besides));
  const limit = Math.min(maxOutputTokens, maxTokens - promptTokens);
  if (limit < Math.min(MIN_OUTPUT_TOKENS, maxOutputTokens)) throw new NeedsMoreTokens(promptTokens);
  return { ...messages, maxOutputTokens: limit };
}
