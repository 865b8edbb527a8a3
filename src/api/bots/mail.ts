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
import { act, contextFor, outcomeOf, promptOf, quoted, say } from "./prompts.js";

function noticeOf({ world }: Context, type: Notice["type"], text: string): Notice {
  return { id: `msg_${world.newId()}`, type, timestamp: iso(world.nowMs()), data: { text }, ownWords: "" };
}

function howToAnswer(prompt: Prompt, isAlone: boolean, lang: Lang): string {
  const blanks = { number: prompt.number, choices: prompt.choices.map((each) => quoted(each)).join(" / ") };
  const kind = isDecision(prompt) ? "Word" : prompt.choices.length > 0 ? "Choice" : "Text";
  return say(isAlone ? `reply${kind}` : `numbered${kind}`, lang, blanks);
}

export async function askByMail(context: Context, told: [FeedEvent, Notice][]): Promise<OwnersMail> {
  const { store, engine, world, lang } = context;
  const [prompts, news] = [[] as (Prompt & { notice: Notice })[], [] as Notice[]];
  const recipient = await store.read(async (db) => {
    for (const [event, notice] of told) {
      const prompt = await promptOf(db, context, event);
      const isRepeat = prompts.some(({ asked }) => JSON.stringify(asked) === JSON.stringify(prompt?.asked));
      if (prompt && !isRepeat) prompts.push({ ...prompt, number: prompts.length + 1, outcome: null, notice });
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
async function takeReply(context: Context, { recipient, prompts }: Letter, text: string): Promise<string[]> {
  const { lang, store } = context;
  const isWaiting = async ({ asked }: Prompt): Promise<boolean> =>
    (await store.read((db) => outcomeOf(db, asked))) === null;
  if (!(await Promise.all(prompts.map(isWaiting))).includes(true)) return [say("tooLate", lang)];
  const answers = answersIn(prompts, text);
  if (!answers)
    return [
      [say("unclearMail", lang), ...prompts.map((each) => howToAnswer(each, prompts.length === 1, lang))].join("\n"),
    ];
  const owner = await contextFor(context, "mail", { id: recipient, name: recipient, customerId: null, lang });
  const refusals: string[] = [];
  for (const answer of answers) {
    const why = await act(owner, answer);
    if (why) refusals.push(say("notDone", lang, { what: answer.prompt.text.split("\n", 1).join(), why }));
  }
  return refusals;
}

export async function attendMail(context: Context): Promise<OwnersMail> {
  const { store, engine, lang } = context;
  const [notices, shown] = [[] as Notice[], new Map<string, Map<number, Outcome>>()];
  for (const letter of await store.read((db) => listLetters(db, { way: "mail", isOpen: 1 }))) {
    let { replies = [] } = letter;
    for (const { id, text } of replies) {
      if (text === null) continue;
      const answer = (await takeReply(context, letter, text)).join("\n") || undefined;
      const done = (each: Letter): Letter => ({
        ...each,
        replies: each.replies?.map((reply) => (reply.id === id ? { id, text: null, answer } : reply)),
      });
      replies = (await engine.run(changeLetter, letter.id, done))?.replies ?? [];
    }
    const outcomes = new Map<number, Outcome>();
    for (const { number, asked, text, outcome: known } of letter.prompts) {
      const outcome = known ? null : await store.read((db) => outcomeOf(db, asked));
      if (!outcome) continue;
      outcomes.set(number, outcome);
      notices.push(noticeOf(context, "decided", `${text.split("\n", 1)}\n${say(outcome, lang)}`));
    }
    const answers = replies.flatMap(({ answer }) => answer ?? []);
    notices.push(...answers.map((text) => noticeOf(context, "undecided", text)));
    if (outcomes.size + answers.length > 0) shown.set(letter.id, outcomes);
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
  return { notices, settle };
}
