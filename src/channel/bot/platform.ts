// What a chat's folder must supply for a bot that talks with people, each in a private chat.

import { messageOf, NodeError, problem } from "../../base/error.js";
import { withoutSecrets } from "../../base/text.js";
import type { BotAccount } from "../../feed/desk/types.js";

export type BotLogin = Pick<BotAccount, "url" | "id"> & { secret: string };

/** A message, or a press of a button. The platform vouches for who it is from. */
export interface Heard {
  /** The same if the platform brings it again. */
  id: string;
  userId: string;
  userName: string;
  chatId: string;
  atMs: number;
  text?: string;
  /** The id of the message that it answers. */
  replyTo?: string;
  /** The button's `value`. */
  pressed?: string;
}

export interface Said {
  /** It is shown as it is, with no markup, no mention and no preview. */
  text: string;
  /** At most five rows of five. A value has at most 64 letters, digits and dashes. */
  buttons?: { label: string; value: string }[][];
}

export interface Bot {
  /** The most characters in a message. */
  maxLength: number;
  /** Logs in. Gives the bot's id and name. */
  check(signal: AbortSignal): Promise<Pick<BotAccount, "id" | "name">>;
  /** Holds the long connection until `signal` aborts, and throws if it is lost. */
  listen(events: { onReady(): void; onHeard(heard: Heard): void }, signal: AbortSignal): Promise<void>;
  /** Gives the message's id. It needs `listen` to be under way. */
  send(chatId: string, said: Said, signal: AbortSignal): Promise<string>;
  /** Not every platform can change a message. */
  edit?(chatId: string, messageId: string, said: Said, signal: AbortSignal): Promise<unknown>;
}

/** An error of a platform's library may quote the secret. */
export function botFailure(error: unknown, platform: string, { secret }: BotLogin): NodeError {
  const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
  return new NodeError(problem("bot_failed", { platform, detail: withoutSecrets(messageOf(cause), [secret]) }));
}

/** For a library that tells of its connection by events. It ends with `signal`, or fails when `open` says so. */
export async function holding(
  signal: AbortSignal,
  open: (lose: (why: unknown) => void) => () => unknown,
): Promise<void> {
  if (signal.aborted) return;
  let close: (() => unknown) | undefined;
  let end: (() => void) | undefined;
  try {
    await new Promise<void>((resolve, reject) => {
      end = () => resolve();
      signal.addEventListener("abort", end);
      close = open(reject);
    });
  } finally {
    if (end) signal.removeEventListener("abort", end);
    await close?.();
  }
}
