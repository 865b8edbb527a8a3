// The earlier tasks of a conversation, shortened to fit a budget, and put into words.

import { asText } from "../base/json/json.js";
import { filesAsText } from "../file/files.js";
import { type JobFile, type PastTask, textOf } from "./runner.js";
import { estimateTokens } from "./tokens.js";

const SHORTENED = "The earlier tasks of this conversation were shortened to fit the budget.";
/** Less of an older task than this would say nothing. */
const LEAST_USEFUL_TOKENS = 200;

/** What was asked, as the user's turn of a chat. */
export function askedIn(past: PastTask): string {
  return [past.note && `(${past.note})`, textOf(past), ...filesAsText(past.files)].filter(Boolean).join("\n\n");
}

/** What came of it, as the assistant's turn. */
export function answeredIn({ result, resultFiles, status }: PastTask): string {
  if (result === null) return `(There is no result. The task's status is "${status}".)`;
  return [result, ...filesAsText(resultFiles)].filter(Boolean).join("\n\n");
}

/** For whoever takes no turns. The new task follows it. */
export function historyAsText(history: readonly PastTask[]): string {
  const turns = history.map(
    (past, index) => `=== Earlier task ${index + 1} ===\n${askedIn(past)}\n\n=== Its result ===\n${answeredIn(past)}`,
  );
  return ["This continues a conversation. Its earlier tasks come first.", ...turns, "=== The new task ==="].join(
    "\n\n",
  );
}

function mapTexts(past: PastTask, change: (text: string) => string): PastTask {
  const ofFile = (file: JobFile): JobFile => ({ ...file, text: file.text && change(file.text) });
  const input = past.input === null ? "" : asText(past.input);
  const changedInput = change(input);
  return {
    ...past,
    description: change(past.description),
    requirements: past.requirements.map(change),
    input: changedInput === input ? past.input : changedInput,
    questions: past.questions.map(({ question, answer }) => ({
      question: change(question),
      answer: answer && change(answer),
    })),
    result: past.result && change(past.result),
    files: past.files.map(ofFile),
    resultFiles: past.resultFiles.map(ofFile),
  };
}

/** What is asked for may stand at either end of a long text. */
function withoutMiddle(text: string, kept: number): string {
  return text.length <= 2 * kept ? text : `${text.slice(0, kept)}…${text.slice(text.length - kept)}`.toWellFormed();
}

/** Cuts the longest texts first, until this share of all is left. So a long file goes before a word of the result does. */
function cutTo(share: number, past: PastTask): PastTask {
  const lengths: number[] = [];
  mapTexts(past, (text) => {
    lengths.push(text.length);
    return text;
  });
  let room = share * lengths.reduce((sum, length) => sum + length, 0);
  let most = 0;
  for (const [index, length] of lengths.sort((a, b) => a - b).entries()) {
    most = Math.min(length, room / (lengths.length - index));
    room -= most;
  }
  return mapTexts(past, (text) => withoutMiddle(text, Math.ceil(most / 2)));
}

const tokensOf = (past: PastTask): Promise<number> => estimateTokens(askedIn(past) + answeredIn(past));

/**
 * Keeps the latest tasks whole, cuts the one that no longer fits, and reads no further. Gives them oldest first, and the
 * first has a note if anything is missing. `latestFirst` ends with null if it has left older tasks out itself.
 */
export async function fitHistory(latestFirst: AsyncIterable<PastTask | null>, maxTokens: number): Promise<PastTask[]> {
  const history: PastTask[] = [];
  let leftTokens = maxTokens;
  for await (const past of latestFirst) {
    const tokens = past && (await tokensOf(past));
    if (past && tokens !== null && tokens <= leftTokens) {
      history.unshift(past);
      leftTokens -= tokens;
      continue;
    }
    if (past && tokens && (history.length === 0 || leftTokens >= LEAST_USEFUL_TOKENS))
      history.unshift(cutTo(Math.max(leftTokens, 0) / tokens, past));
    return history.map((each, index) => (index === 0 ? { ...each, note: SHORTENED } : each));
  }
  return history;
}
