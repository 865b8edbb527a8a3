// Asking the owner by mail, and acting on the replies.

import { randomBytes } from "node:crypto";
import { sha256 } from "../../base/text.js";
import { iso } from "../../base/time.js";
import type { Lang } from "../../catalogue/phrase.js";
import { changeLetter, keepLetter } from "../../engine/desk/letters.js";
import { answersIn, isDecision } from "../../feed/desk/answers.js";
import { deleteLetters, listLetters } from "../../feed/desk/queries.js";
import type { Letter, Outcome, Prompt } from "../../feed/desk/types.js";
import type { FeedEvent } from "../../feed/types.js";
import type { Notice, OwnersMail } from "../../runtime/channel.js";
import type { Context } from "../../runtime/context.js";
import { noticeTargets } from "../../settings/queries.js";
import { act, contextFor, type NewPrompt, outcomeOf, promptOf, quoted, say } from "./prompts.js";

/** To one notice and those that repeat it. An answering machine that we fail to know cannot keep us writing. */
const MAX_ANSWERS = 5;

function noticeOf({ world }: Context, type: Notice["type"], text: string): Notice {
  return { id: `msg_${world.newId()}`, type, timestamp: iso(world.nowMs()), data: { text }, ownWords: "" };
}

function howToAnswer(prompt: Prompt, isAlone: boolean, lang: Lang): string {
  const blanks = { number: prompt.number, choices: prompt.choices.map((each) => quoted(each)).join(" / ") };
  const kind = isDecision(prompt) ? "Word" : prompt.choices.length > 0 ? "Choice" : "Text";
  return say(isAlone ? `reply${kind}` : `numbered${kind}`, lang, blanks);
}

export async function askByMail(context: Context, told: [FeedEvent, Notice][], unclear: Letter[]): Promise<OwnersMail> {
  const { store, engine, world, lang } = context;
  const [prompts, news] = [[] as (Prompt & { notice: Notice })[], [] as Notice[]];
  const ask = (prompt: NewPrompt, notice: Notice): unknown =>
    prompts.some(({ asked }) => JSON.stringify(asked) === JSON.stringify(prompt.asked)) ||
    prompts.push({ ...prompt, number: prompts.length + 1, outcome: null, notice });
  for (const prompt of unclear.flatMap((letter) => letter.prompts)) ask(prompt, noticeOf(context, "undecided", ""));
  const recipient = await store.read(async (db) => {
    for (const [event, notice] of told) {
      const prompt = await promptOf(db, context, event);
      if (prompt) ask(prompt, notice);
      // What has been decided meanwhile is no news.
      else if (!/^approval|question$/.test(notice.type)) news.push(notice);
    }
    return (await noticeTargets.read(db))?.email ?? "";
  });
  if (prompts.length === 0) return { notices: news, settle: async () => {} };
  const [token, isAlone] = [randomBytes(16).toString("hex"), prompts.length === 1];
  const id = sha256(token);
  const kept = prompts.map(({ notice: _notice, ...prompt }) => prompt);
  await engine.run(keepLetter, {
    id,
    way: "mail",
    recipient,
    customerId: null,
    atMs: world.nowMs(),
    news: [],
    prompts: kept,
    repeats: Math.max(0, ...unclear.map(({ repeats = 0, replies = [] }) => repeats + replies.length)),
  });
  const asking = prompts.map(({ notice, ...prompt }) => {
    const text = `${isAlone ? "" : `#${prompt.number} `}${prompt.text}\n${howToAnswer(prompt, isAlone, lang)}`;
    return { ...notice, data: { text } };
  });
  const settle = async (mayHaveArrived: boolean): Promise<void> =>
    mayHaveArrived ? undefined : engine.run(({ db }) => deleteLetters(db, { id }));
  return { notices: [...asking, ...news], token, settle };
}

/** Gives what the owner must be told of one reply, beyond the outcomes. */
async function takeReply(
  context: Context,
  { recipient, prompts }: Letter,
  text: string,
): Promise<{ answer?: string; isUnclear?: true }> {
  const { lang, store } = context;
  const isWaiting = async ({ asked }: Prompt): Promise<boolean> =>
    (await store.read((db) => outcomeOf(db, asked))) === null;
  if (!(await Promise.all(prompts.map(isWaiting))).includes(true)) return { answer: say("tooLate", lang) };
  const answers = answersIn(prompts, text);
  if (!answers) return { answer: say("unclearMail", lang), isUnclear: true };
  const owner = await contextFor(context, "mail", { id: recipient, name: recipient, customerId: null, lang });
  const refusals: string[] = [];
  for (const answer of answers) {
    const why = await act(owner, answer);
    if (why) refusals.push(say("notDone", lang, { what: answer.prompt.text.split("\n", 1).join(), why }));
  }
  return { answer: refusals.join("\n") || undefined };
}

export async function attendMail(context: Context): Promise<OwnersMail> {
  const { store, engine, lang } = context;
  const [notices, shown] = [[] as Notice[], new Map<string, Map<number, Outcome>>()];
  // What has been put again is in two letters, and its end is told once.
  const [unclear, ended] = [[] as Letter[], new Set<string>()];
  for (const letter of await store.read((db) => listLetters(db, { way: "mail", isOpen: 1 }))) {
    let { replies = [] } = letter;
    for (const [index, { id, text }] of replies.entries()) {
      if (text === null) continue;
      const taken = await takeReply(context, letter, text);
      const answer = (letter.repeats ?? 0) + index < MAX_ANSWERS && taken;
      const done = (each: Letter): Letter => ({
        ...each,
        replies: each.replies?.map((reply) => (reply.id === id ? { id, text: null, ...answer } : reply)),
      });
      replies = (await engine.run(changeLetter, letter.id, done))?.replies ?? [];
    }
    const outcomes = new Map<number, Outcome>();
    for (const { number, asked, text, outcome: known } of letter.prompts) {
      const outcome = known ? null : await store.read((db) => outcomeOf(db, asked));
      if (!outcome) continue;
      outcomes.set(number, outcome);
      const key = JSON.stringify(asked);
      if (!ended.has(key)) notices.push(noticeOf(context, "decided", `${text.split("\n", 1)}\n${say(outcome, lang)}`));
      ended.add(key);
    }
    const waiting = letter.prompts.filter(({ number, outcome }) => !outcome && !outcomes.has(number));
    if (waiting.length > 0 && replies.some(({ isUnclear }) => isUnclear))
      unclear.push({ ...letter, prompts: waiting, replies });
    const answers = [
      ...new Set(replies.flatMap(({ answer, isUnclear }) => (isUnclear && waiting.length === 0 ? [] : (answer ?? [])))),
    ];
    notices.push(...answers.map((text) => noticeOf(context, "undecided", text)));
    if (outcomes.size > 0 || replies.some(({ answer }) => answer)) shown.set(letter.id, outcomes);
  }
  const settle = async (mayHaveArrived: boolean): Promise<void> => {
    for (const [id, outcomes] of mayHaveArrived ? shown : [])
      await engine.run(changeLetter, id, (letter) => ({
        ...letter,
        prompts: letter.prompts.map((prompt) => ({
          ...prompt,
          outcome: prompt.outcome ?? outcomes.get(prompt.number) ?? null,
        })),
        replies: letter.replies?.map(({ id, text }) => ({ id, text })),
      }));
  };
  return { notices, unclear, settle };
}
