// Writes to a chat, within the rate limit that all the node's processes share.

import { setTimeout as sleep } from "node:timers/promises";
import { problem } from "../../base/error.js";
import { SECOND_MS } from "../../base/time.js";
import { pauseChat, reserveTurn } from "../../engine/channel/relays.js";
import { turnsOf } from "../../message/chat.js";
import type { Handoff } from "../../message/transport.js";
import { chatAddressOf } from "../../peer/reach.js";
import type { Sender } from "../../runtime/channel.js";
import type { Context } from "../../runtime/context.js";
import { loginOn } from "../relay.js";
import { type Chat, ChatError, type Platform } from "./platform.js";

/** A send waits this long for its turn. Beyond that it goes back to the outbox. */
const MAX_WAIT_MS = 3 * SECOND_MS;
/**
 * TDLib's clean_input_string drops U+2028 to U+202E and three combining marks, and rewrites runs of U+200E and U+200F.
 * Other invisible characters are not relied on either.
 */
const CLEANED = /[\p{Cf}\p{Zl}\p{Zp}]|\u030a|\u0333|\u033f/gu;

/** The same JSON on one line. Escaped, a character outlasts the platform's cleaning, and a signature with it. */
function asChatText(json: string): string {
  const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(JSON.parse(json)).replace(CLEANED, (found) => found.split("").map(escaped).join(""));
}

export function chatSender(context: Context, kind: Chat): Sender {
  const { store, engine, world } = context;
  const { name } = kind;
  let current: { key: string; platform: Promise<Platform> } | null = null;
  const platform = async (): Promise<Platform> => {
    const login = await loginOn(context, name);
    if (!login) throw new ChatError(problem("channel_not_set", { channel: name }), {});
    const key = JSON.stringify(login);
    if (current?.key !== key) current = { key, platform: kind.connect(login) };
    return current.platform;
  };
  return {
    async destination(peer) {
      const login = chatAddressOf(peer, kind) && (await loginOn(context, name));
      return login ? chatAddressOf(peer, kind, login.chat) : null;
    },
    async inTurn(_use, send) {
      const { name: title, pace } = await platform();
      const paced = (retryAtMs: number): Handoff => ({
        outcome: "later",
        problem: problem("chat_paced", { platform: title }),
        retryAtMs,
      });
      const { atMs, isTaken } = await engine.run(reserveTurn, name, pace, MAX_WAIT_MS);
      if (!isTaken) return paced(atMs);
      await sleep(Math.max(atMs - world.nowMs(), 0));
      // An earlier send may have been told to wait since this one took its turn.
      const untilMs = (await store.read(turnsOf(name).read))?.notBeforeMs ?? 0;
      return untilMs > Math.max(atMs, world.nowMs()) ? paced(untilMs) : send();
    },
    async send(to, { text }, _peer, signal) {
      const [{ write, maxFileBytes }, json] = [await platform(), asChatText(text)];
      if (Buffer.byteLength(json) > maxFileBytes)
        return { outcome: "refused", problem: problem("chat_too_large", { platform: name, limit: maxFileBytes }) };
      try {
        return { outcome: "sent", transportId: await write(to, json, signal) };
      } catch (error) {
        if (!(error instanceof ChatError)) throw error;
        const { problem: why, waitMs, isInDoubt, status } = error;
        if (waitMs === null)
          return { outcome: isInDoubt ? "unknown" : status === 413 ? "refused" : "later", problem: why };
        const retryAtMs = world.nowMs() + waitMs;
        await engine.run(pauseChat, name, retryAtMs);
        return { outcome: "later", problem: why, retryAtMs };
      }
    },
    close() {},
  };
}
