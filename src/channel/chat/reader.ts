// Reads a chat. One process at a time has its lease, and the cursor moves only after what it passes is committed.

import { pauseFor } from "../../base/async.js";
import { problemOf } from "../../base/error.js";
import { type Backoff, backoffMs, MINUTE_MS, SECOND_MS } from "../../base/time.js";
import { noteReading } from "../../engine/channel/relays.js";
import { READING_NOTED_MS, type Reading, readingOf } from "../../message/chat.js";
import { chatAddressOf } from "../../peer/reach.js";
import type { Reader } from "../../runtime/channel.js";
import type { Context } from "../../runtime/context.js";
import { until } from "../../runtime/until.js";
import { readRelays } from "../../settings/queries.js";
import type { RelayAccount } from "../../settings/types.js";
import { Lease } from "../../store/leases.js";
import { loginOn } from "../relay.js";
import { type Chat, ChatError } from "./platform.js";

const RECONNECT: Backoff = { firstMs: SECOND_MS, factor: 2, mostMs: 2 * MINUTE_MS };
/** How soon a new account, or a chat that another process has let go of, is noticed. */
const LOOK_MS = SECOND_MS;
/** How often a timer looks for the read that it has asked another process for, before it is put off. */
const MAX_LOOKS = 5;

type Account = RelayAccount & Pick<Chat, "connect">;

async function accountOn({ store }: Context, { name, connect }: Chat): Promise<Account | null> {
  const account = (await store.read(readRelays)).find(({ channel }) => channel === name);
  return account ? { ...account, connect } : null;
}

/** A request dated in the future means that the clock was set back. It must not keep us reading. */
function isWanted(reading: Reading | null, nowMs: number): boolean {
  const { wantedAtMs = 0, readAtMs = 0 } = reading ?? {};
  return wantedAtMs > readAtMs && wantedAtMs <= nowMs;
}

/** Cuts `wait` short, and gives null, once `isMet` or on `stop`. */
async function unless<T>(
  context: Context,
  isMet: () => Promise<boolean>,
  stop: AbortSignal,
  wait: (signal: AbortSignal) => Promise<T>,
): Promise<T | null> {
  const over = new AbortController();
  const end = (): void => over.abort();
  if (stop.aborted) end();
  stop.addEventListener("abort", end);
  const watching = until(context, isMet, Number.POSITIVE_INFINITY, over.signal).then(end, () => {});
  try {
    return await wait(over.signal);
  } catch (error) {
    if (!over.signal.aborted) throw error;
    return null;
  } finally {
    end();
    stop.removeEventListener("abort", end);
    await watching;
  }
}

/** Reads until it has everything, or with `forGood` until `stop`. Gives false if another process has the lease. */
function read(context: Context, account: Account, forGood: boolean, stop: AbortSignal): Promise<boolean> {
  const { store, engine, world } = context;
  const { channel } = account;
  return new Lease(store, world, channel).hold(stop, async (signal) => {
    const [login, { takeInPost }] = [await loginOn(context, channel), await import("./intake.js")];
    if (!login) return;
    const platform = await account.connect(login);
    const isAsked = async (): Promise<boolean> => isWanted(await store.read(readingOf(channel).read), world.nowMs());
    try {
      // The first read does not wait, so that timers soon know what has come.
      for (let isFirst = true; !signal.aborted; isFirst = false) {
        const [before, startedAtMs] = [await store.read(readingOf(channel).read), world.nowMs()];
        const mayWait = forGood && !isFirst && !isWanted(before, startedAtMs);
        const ask = (cutOff: AbortSignal) => platform.read(before?.cursor ?? null, mayWait, cutOff);
        // A long poll that began before a timer's time tells that timer nothing.
        const page = await (mayWait ? unless(context, isAsked, signal, ask) : ask(signal));
        if (!page) continue;
        const { posts, cursor, isAll } = page;
        for (const post of posts) await takeInPost(context, account, post, signal);
        const isNews = !mayWait || cursor !== before?.cursor || startedAtMs - before.readAtMs >= READING_NOTED_MS;
        if (isNews)
          await engine.run(noteReading, account, {
            cursor,
            stuck: {},
            problem: null,
            ...(isAll && { readAtMs: startedAtMs }),
          });
        if (isAll && !forGood) return;
        await pauseFor(isAll ? platform.pollMs : 0, signal);
      }
    } catch (error) {
      if (signal.aborted) return;
      if (problemOf(error).code !== "chat_paced") await engine.run(noteReading, account, { problem: problemOf(error) });
      throw error;
    }
  });
}

async function keepReading(context: Context, account: Account, signal: AbortSignal): Promise<void> {
  for (let failures = 0; !signal.aborted; ) {
    const startedAtMs = performance.now();
    const pauseMs = await read(context, account, true, signal).then(
      () => LOOK_MS,
      (error: unknown) => {
        failures = performance.now() - startedAtMs > RECONNECT.mostMs ? 1 : failures + 1;
        return (error instanceof ChatError && error.waitMs) || backoffMs(RECONNECT, failures);
      },
    );
    await pauseFor(pauseMs, signal);
  }
}

/** Reads the chat whenever there is an account for it, and starts again when that is replaced. */
async function watch(context: Context, kind: Chat, stop: AbortSignal): Promise<void> {
  while (!stop.aborted) {
    // The workers tell of a database that is down.
    const account = await accountOn(context, kind).catch(() => null);
    const isReplaced = async (): Promise<boolean> => {
      // The pause keeps a busy node from asking after every commit.
      await pauseFor(LOOK_MS, stop);
      return (await accountOn(context, kind).catch(() => account))?.revision !== account?.revision;
    };
    if (account) await unless(context, isReplaced, stop, (signal) => keepReading(context, account, signal));
    else await until(context, isReplaced, Number.POSITIVE_INFINITY, stop);
  }
}

/** Has the chat read at or after `sinceMs`, by this process or by the one that has its lease. */
async function readSince(context: Context, account: Account, sinceMs: number, signal: AbortSignal): Promise<boolean> {
  const { store, engine, world } = context;
  const isRead = async (): Promise<boolean> =>
    ((await store.read(readingOf(account.channel).read))?.readAtMs ?? 0) >= sinceMs;
  for (let looks = 0; looks < MAX_LOOKS && !signal.aborted && !(await isRead()); looks++) {
    // A read that fails has said why in the node's status.
    if (await read(context, account, false, signal).catch(() => true)) break;
    if (looks === 0) await engine.run(noteReading, account, { wantedAtMs: world.nowMs() });
    await until(context, isRead, LOOK_MS, signal);
  }
  return isRead();
}

/** A chat that cannot be read fails no round. It says why in the node's status. */
export function chatReader(context: Context, kind: Chat): Reader {
  return {
    watch: (stop) => watch(context, kind, stop),
    async catchUp(signal, expected) {
      const account = await accountOn(context, kind);
      if (!account) return true;
      if (!expected) return read(context, account, false, signal).catch(() => false);
      return !chatAddressOf(expected.peer, kind, account.chat) || readSince(context, account, expected.sinceMs, signal);
    },
  };
}
