// Keeps each bot connected. One process at a time has its lease, since a platform would share its events among several.

import { setMaxListeners } from "node:events";
import { pauseFor, Queue, Wakeup } from "../../base/async.js";
import { codeOf, NodeError, type Problem } from "../../base/error.js";
import { readName } from "../../base/names.js";
import { type Backoff, backoffMs, HOUR_MS, MINUTE_MS, SECOND_MS } from "../../base/time.js";
import { BOT_PLATFORMS, type BotPlatformName } from "../../channel/bot/index.js";
import { type Bot, botFailure, type Heard } from "../../channel/bot/platform.js";
import { noteBot, pair } from "../../engine/desk/bots.js";
import { botProblem, listChatUsers, readBots } from "../../feed/desk/queries.js";
import type { BotAccount } from "../../feed/desk/types.js";
import { type Context, report } from "../../runtime/context.js";
import { until } from "../../runtime/until.js";
import { Lease } from "../../store/leases.js";
import { Chat, type Paired } from "./chat.js";
import { codeIn } from "./code.js";
import { hear } from "./hearing.js";
import { contextFor, say } from "./prompts.js";
import { tell } from "./telling.js";

const AGAIN: Backoff = { firstMs: SECOND_MS, factor: 2, mostMs: 5 * MINUTE_MS };
/** The owner hears of a bot that has failed this many times in a row. */
const FAILURES_TO_TELL = 3;
/** A connection that is lost again within an hour must then hold this long before the owner hears that it is back. */
const STEADY_MS = 10 * MINUTE_MS;
/** Between two looks at what is new, which also keeps a chat within its platform's rate limit. */
const LOOK_MS = SECOND_MS;
const MAX_REMEMBERED = 2000;

/** Whether it is the first time, of the last few thousand. */
function isNew(seen: Set<string>, id: string): boolean {
  if (seen.has(id)) return false;
  for (const oldest of seen) if (seen.size < MAX_REMEMBERED || !seen.delete(oldest)) break;
  return Boolean(seen.add(id));
}

class Keeper {
  readonly #heard = new Set<string>();
  readonly #strangers = new Set<string>();
  /** By user: its messages are taken in order, and one that waits for a plan holds up nobody else's. */
  readonly #queues = new Map<string, Queue>();
  /** By user: one who has blocked the bot is tried less and less often. */
  readonly #setbacks = new Map<string, { count: number; untilMs: number; trouble: Problem | null }>();
  #failures = 0;
  #backAtMs = -Infinity;
  #steadyAtMs = -Infinity;

  constructor(
    readonly context: Context,
    readonly account: BotAccount,
  ) {}

  async #note(trouble: Problem | null): Promise<void> {
    const { store, engine } = this.context;
    const known = await store.read(botProblem(this.account.platform).read);
    if (known?.code === trouble?.code || (!trouble && performance.now() < this.#steadyAtMs)) return;
    await engine.run(noteBot, this.account, trouble);
    if (!trouble) this.#backAtMs = performance.now();
  }

  async #users(): Promise<Paired[]> {
    const all = await this.context.store.read(listChatUsers);
    return all.filter((user): user is Paired => user.account?.platform === this.account.platform);
  }

  async #chatWith(user: Paired, bot: Bot, signal: AbortSignal): Promise<Chat> {
    return new Chat(await contextFor(this.context, this.account.platform, user), user, bot, signal);
  }

  async #take(heard: Heard, bot: Bot, signal: AbortSignal): Promise<unknown> {
    const [{ engine, lang }, { userId, chatId, userName }, code] = [this.context, heard, codeIn(heard.text ?? "")];
    const account = { platform: this.account.platform, userId, chatId };
    const paired = code && (await engine.run(pair, code, account, readName(userName.slice(0, 100)) ?? ""));
    if (paired) return bot.send(chatId, { text: `${say("paired", paired.lang)} ${say("help", paired.lang)}` }, signal);
    const user = (await this.#users()).find((each) => each.account.userId === userId);
    if (user && !code) return hear(await this.#chatWith(user, bot, signal), heard);
    // A stranger is answered once, and learns nothing of the node.
    const isToBeTold = user || (heard.text !== undefined && isNew(this.#strangers, `${userId} ${Boolean(code)}`));
    return isToBeTold && bot.send(chatId, { text: say(code ? "wrongCode" : "stranger", user?.lang ?? lang) }, signal);
  }

  async #tellAll(bot: Bot, signal: AbortSignal, failure: (error: unknown) => Problem): Promise<void> {
    const users = await this.#users();
    for (const id of this.#setbacks.keys()) if (!users.some((user) => user.id === id)) this.#setbacks.delete(id);
    for (const user of users) {
      const { count = 0, untilMs = 0 } = this.#setbacks.get(user.id) ?? {};
      if (performance.now() < untilMs) continue;
      try {
        await tell(await this.#chatWith(user, bot, signal));
        this.#setbacks.delete(user.id);
      } catch (error) {
        const trouble = count + 1 >= FAILURES_TO_TELL && user.customerId === null ? failure(error) : null;
        this.#setbacks.set(user.id, {
          count: count + 1,
          untilMs: performance.now() + backoffMs(AGAIN, count + 1),
          trouble,
        });
      }
    }
    if (!signal.aborted) await this.#note([...this.#setbacks.values()].find(({ trouble }) => trouble)?.trouble ?? null);
  }

  /** Until `stop`, or until the connection is lost, which it throws. */
  async #connect(stop: AbortSignal): Promise<void> {
    const [{ context }, { platform, url, id }] = [this, this.account];
    const login = {
      url,
      id,
      secret: (await context.store.read((db) => context.vault.read(db, `bot:${platform}`))) ?? "",
    };
    const { title, open } = BOT_PLATFORMS[platform as BotPlatformName];
    const failure = (error: unknown): Problem => botFailure(error, title, login).problem;
    const [bot, lost, wakeup, busy] = [
      await open(login),
      new AbortController(),
      new Wakeup(),
      new Set<Promise<unknown>>(),
    ];
    const signal = AbortSignal.any([stop, lost.signal]);
    setMaxListeners(Infinity, signal);
    let telling: Promise<void> | undefined;
    const look = async (): Promise<boolean> => {
      await this.#tellAll(bot, signal, failure);
      await pauseFor(LOOK_MS, signal);
      if (this.#setbacks.size > 0 || performance.now() < this.#steadyAtMs + MINUTE_MS) wakeup.wake();
      return false;
    };
    const onReady = (): void => {
      telling ??= until(context, look, Number.POSITIVE_INFINITY, signal, wakeup).catch((error: unknown) =>
        lost.abort(error),
      );
    };
    const onHeard = (heard: Heard): void => {
      if (!isNew(this.#heard, heard.id)) return;
      const queue = this.#queues.get(heard.userId) ?? new Queue();
      this.#queues.set(heard.userId, queue);
      const taking = queue
        .run(() => this.#take(heard, bot, signal))
        .catch((error: unknown) => (signal.aborted ? undefined : report(context, new NodeError(failure(error)))))
        .finally(() => busy.delete(taking) && busy.size === 0 && this.#queues.clear());
      busy.add(taking);
    };
    try {
      await bot.listen({ onReady, onHeard }, signal);
      lost.signal.throwIfAborted();
    } catch (error) {
      if (!stop.aborted) throw new NodeError(failure(error));
    } finally {
      lost.abort();
      await Promise.all([telling, ...busy]);
    }
  }

  async keep(stop: AbortSignal): Promise<void> {
    const { store, world } = this.context;
    while (!stop.aborted) {
      const startedAtMs = performance.now();
      if (this.#failures >= FAILURES_TO_TELL && startedAtMs < this.#backAtMs + HOUR_MS)
        this.#steadyAtMs = startedAtMs + STEADY_MS;
      try {
        await new Lease(store, world, `bot ${this.account.platform}`).hold(stop, (signal) => this.#connect(signal));
        await pauseFor(LOOK_MS, stop);
      } catch (error) {
        this.#failures = performance.now() - startedAtMs > AGAIN.mostMs ? 1 : this.#failures + 1;
        // The workers tell of a database that is down.
        if (this.#failures >= FAILURES_TO_TELL && codeOf(error) === "bot_failed")
          await this.#note((error as NodeError).problem).catch(() => {});
        await pauseFor(backoffMs(AGAIN, this.#failures), stop);
      }
    }
  }
}

/** Starts and stops a keeper for each account, as the owner sets and removes them. */
export async function keepBots(context: Context, stop: AbortSignal): Promise<void> {
  const kept = new Map<string, { end: AbortController; ended: Promise<void> }>();
  const look = async (): Promise<boolean> => {
    const accounts = await context.store.read(readBots);
    for (const [revision, { end, ended }] of kept) {
      if (accounts.some((each) => each.revision === revision)) continue;
      end.abort();
      await ended;
      kept.delete(revision);
    }
    for (const account of accounts.filter(({ revision }) => !kept.has(revision))) {
      const end = new AbortController();
      kept.set(account.revision, {
        end,
        ended: new Keeper(context, account).keep(AbortSignal.any([stop, end.signal])),
      });
    }
    await pauseFor(LOOK_MS, stop);
    return false;
  };
  await until(context, look, Number.POSITIVE_INFINITY, stop);
  await Promise.all(Array.from(kept.values(), ({ ended }) => ended));
}
