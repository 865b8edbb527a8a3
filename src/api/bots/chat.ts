// One person's chat with a bot: how letters are written there, and changed as their prompts end.

import { randomBytes } from "node:crypto";
import { excerpt } from "../../base/error.js";
import { HOUR_MS } from "../../base/time.js";
import type { Lang } from "../../catalogue/phrase.js";
import type { Bot, Said } from "../../channel/bot/platform.js";
import { changeUser } from "../../engine/desk/bots.js";
import { changeLetter, keepLetter } from "../../engine/desk/letters.js";
import { isDecision } from "../../feed/desk/answers.js";
import { deleteLetters, listLetters } from "../../feed/desk/queries.js";
import type { ChatUser, Letter, Outcome, Prompt } from "../../feed/desk/types.js";
import type { Context } from "../../runtime/context.js";
import { type NewPrompt, outcomeOf, quoted, say } from "./prompts.js";

const MAX_BUTTONS = 5;
const MAX_LABEL = 20;
/** Prices and peers change, so an old plan is not started. */
const PLAN_MS = HOUR_MS;

export type Paired = ChatUser & { account: NonNullable<ChatUser["account"]> };

/** What each of its buttons stands for. Each can be typed too, since a platform may fail to bring a press. */
export function buttonsOf(prompt: Prompt): (boolean | string)[] {
  return isDecision(prompt) ? [true, false] : prompt.choices.length <= MAX_BUTTONS ? prompt.choices : [];
}

function paragraphOf(prompt: Prompt, lang: Lang): string {
  const { number, text, outcome, choices } = prompt;
  const kind = isDecision(prompt) ? "Word" : choices.length > 0 ? "Choice" : "Text";
  const how = say(`numbered${kind}`, lang, { number, choices: quoted(choices.join(" / ")) });
  return `#${number} ${text}\n${outcome ? say(outcome, lang) : how}`;
}

function saidOf({ id, news, prompts }: Letter, lang: Lang): Said {
  const rows = prompts.map((prompt) =>
    (prompt.outcome ? [] : buttonsOf(prompt)).map((value, index) => {
      const verbs = prompt.asked.kind === "plan" ? (["start", "drop"] as const) : (["approve", "deny"] as const);
      const label = typeof value === "string" ? quoted(value, MAX_LABEL) : say(verbs[value ? 0 : 1], lang);
      return {
        label: prompts.length > 1 ? `#${prompt.number} ${label}` : label,
        value: `${id}-${prompt.number}-${index}`,
      };
    }),
  );
  const text = [...news, ...prompts.map((prompt) => paragraphOf(prompt, lang))].join("\n\n");
  return { text, buttons: rows.filter((row) => row.length > 0) };
}

export class Chat {
  constructor(
    /** The node as this person has it. Its `root` keeps the letters. */
    readonly context: Context,
    readonly user: Paired,
    readonly bot: Bot,
    readonly signal: AbortSignal,
  ) {}

  say(key: Parameters<typeof say>[0], blanks?: Parameters<typeof say>[2]): string {
    return say(key, this.user.lang, blanks);
  }

  #fitted(said: Said): Said {
    return { ...said, text: excerpt(said.text, this.bot.maxLength) };
  }

  async send(said: Said): Promise<string> {
    const { engine, world } = this.context.root;
    await engine.run(changeUser, this.user.id, (user) => ({ ...user, toldAtMs: world.nowMs() }));
    return this.bot.send(this.user.account.chatId, this.#fitted(said), this.signal);
  }

  /** Gives false if the platform cannot or will not, as when the message is old or has been deleted. */
  async edit(messageId: string | undefined, said: Said): Promise<boolean> {
    if (!this.bot.edit || !messageId) return false;
    return this.bot.edit(this.user.account.chatId, messageId, this.#fitted(said), this.signal).then(
      () => true,
      () => false,
    );
  }

  letters(isOpen?: 1): Promise<Letter[]> {
    return this.context.root.store.read((db) => listLetters(db, { recipient: this.user.id, isOpen }));
  }

  change({ id }: Letter, change: (letter: Letter) => Letter): Promise<Letter | null> {
    return this.context.root.engine.run(changeLetter, id, change);
  }

  /** It is kept before it is sent, so that no answer can overtake it. */
  async write(news: string[], asking: NewPrompt[]): Promise<void> {
    const [{ engine, world }, { id: recipient, customerId, account, lang }] = [this.context.root, this.user];
    if (asking.length === 0) return void (await this.send({ text: news.join("\n\n") }));
    const letter = await engine.run(async (unit) => {
      const user = await changeUser(unit, recipient, (each) => ({ ...each, prompts: each.prompts + asking.length }));
      if (!user) return null;
      const prompts = asking.map((prompt, index) => ({
        ...prompt,
        number: user.prompts - asking.length + index + 1,
        outcome: null,
      }));
      const made = {
        id: randomBytes(12).toString("hex"),
        way: account.platform,
        recipient,
        customerId,
        atMs: unit.nowMs,
        news,
        prompts,
      };
      return keepLetter(unit, made).then(() => made);
    });
    if (!letter) return;
    const messageId = await this.send(saidOf(letter, lang)).catch(async (error: unknown) => {
      await engine.run(({ db }) => deleteLetters(db, { id: letter.id }));
      throw error;
    });
    await this.change(letter, (each) => ({ ...each, messageId, atMs: world.nowMs() }));
  }

  /** Null while it waits. */
  async outcomeOf(letter: Letter, { asked, outcome }: Prompt): Promise<Outcome | null> {
    const { store, world } = this.context.root;
    if (outcome || asked.kind !== "plan") return outcome ?? store.read((db) => outcomeOf(db, asked));
    return letter.run
      ? "started"
      : letter.isDropped
        ? "dropped"
        : world.nowMs() > letter.atMs + PLAN_MS
          ? "over"
          : null;
  }

  /** Shows how its prompts have ended, wherever they were decided. */
  async bringUpToDate(letter: Letter): Promise<void> {
    const prompts = await Promise.all(
      letter.prompts.map(async (prompt) => ({ ...prompt, outcome: await this.outcomeOf(letter, prompt) })),
    );
    const ended = prompts.filter(({ outcome }, index) => outcome !== letter.prompts[index]?.outcome);
    if (ended.length === 0) return;
    const { lang } = this.user;
    if (!(await this.edit(letter.messageId, saidOf({ ...letter, prompts }, lang))))
      await this.send({
        text: ended
          .map((prompt) => paragraphOf({ ...prompt, text: prompt.text.split("\n", 1).join() }, lang))
          .join("\n\n"),
      });
    await this.change(letter, (each) => ({ ...each, prompts }));
  }
}
