import { pauseChat, reserveTurn } from "../../engine/channel/chats.js";
import { turnsOf } from "../../message/chat.js";
import type { Chat, Relay } from "../../peer/types.js";
import type { Context } from "../../runtime/context.js";
import { readRelays } from "../../settings/queries.js";
import type { ChatNeeds } from "./channel.js";
import type { Login } from "./platform.js";

export function loginOn({ store, vault }: Pick<Context, "store" | "vault">, channel: Relay): Promise<Login | null> {
  return store.read(async (db) => {
    const account = (await readRelays(db)).find((each) => each.channel === channel);
    return account ? { ...account, token: (await vault.read(db, `channel:${channel}`)) ?? "" } : null;
  });
}

export function chatNeeds(parts: Pick<Context, "store" | "vault" | "engine" | "world">, chat: Chat): ChatNeeds {
  const { store, engine, world } = parts;
  return {
    login: () => loginOn(parts, chat),
    reserveTurn: (pace, maxWaitMs) => engine.run(reserveTurn, chat, pace, maxWaitMs),
    pause: (untilMs) => engine.run(pauseChat, chat, untilMs),
    pausedUntilMs: async () => (await store.read(turnsOf(chat).read))?.notBeforeMs ?? 0,
    nowMs: () => world.nowMs(),
  };
}
