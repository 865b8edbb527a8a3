import { setTimeout as sleep } from "node:timers/promises";
import { problem } from "../../base/error.js";
import { SECOND_MS } from "../../base/time.js";
import type { ChatPace } from "../../message/chat.js";
import type { Handoff } from "../../message/types.js";
import { addressOn } from "../../peer/reach.js";
import type { Chat } from "../../peer/types.js";
import type { Channel } from "../../runtime/channel.js";
import { ChatError, type Login, type Platform } from "./platform.js";

/** A send waits this long for its turn. Beyond that it goes back to the outbox. */
const PATIENCE_MS = 3 * SECOND_MS;
/**
 * TDLib's clean_input_string drops U+2028 to U+202E and three combining marks, and rewrites runs of U+200E and U+200F.
 * Other invisible characters are not relied on either.
 */
const CLEANED = /[\p{Cf}\p{Zl}\p{Zp}]|\u030a|\u0333|\u033f/gu;

export interface ChatNeeds {
  /** Null unless the owner has set the channel up. */
  login(): Promise<Login | null>;
  reserveTurn(pace: ChatPace, maxWaitMs: number): Promise<{ atMs: number; isTaken: boolean }>;
  /** For every process of the node. */
  pause(untilMs: number): Promise<void>;
  pausedUntilMs(): Promise<number>;
  nowMs(): number;
}

/** Its client is loaded only now. */
export async function openPlatform(chat: Chat, login: Login): Promise<Platform> {
  return chat === "telegram"
    ? (await import("../telegram/platform.js")).telegram(login)
    : (await import("../discord/platform.js")).discord(login);
}

/** The same JSON on one line. Escaped, a character outlasts the platform's cleaning, and a signature with it. */
function asChatText(json: string): string {
  const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(JSON.parse(json)).replace(CLEANED, (found) => found.split("").map(escaped).join(""));
}

export function chatChannel(name: Chat, needs: ChatNeeds): Channel {
  let current: { key: string; platform: Promise<Platform> } | null = null;
  const platform = async (): Promise<Platform> => {
    const login = await needs.login();
    if (!login) throw new ChatError(problem("channel_not_set", { channel: name }), {});
    const key = JSON.stringify(login);
    if (current?.key !== key) current = { key, platform: openPlatform(name, login) };
    return current.platform;
  };
  return {
    name,
    async destination(peer) {
      const login = addressOn(peer, name) && (await needs.login());
      return login ? addressOn(peer, name, login.chat) : null;
    },
    async inTurn(_use, send) {
      const { name: title, pace } = await platform();
      const paced = (retryAtMs: number): Handoff => ({
        outcome: "later",
        problem: problem("chat_paced", { platform: title }),
        retryAtMs,
      });
      const { atMs, isTaken } = await needs.reserveTurn(pace, PATIENCE_MS);
      if (!isTaken) return paced(atMs);
      await sleep(Math.max(atMs - needs.nowMs(), 0));
      // An earlier send may have been told to wait since this one took its turn.
      const untilMs = await needs.pausedUntilMs();
      return untilMs > Math.max(atMs, needs.nowMs()) ? paced(untilMs) : send();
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
        const retryAtMs = needs.nowMs() + waitMs;
        await needs.pause(retryAtMs);
        return { outcome: "later", problem: why, retryAtMs };
      }
    },
    close() {},
  };
}
