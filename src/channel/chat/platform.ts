// What a chat's folder must supply: a bot that writes to one chat, and reads it.

import { messageOf, NodeError, type Problem, problem } from "../../base/error.js";
import { withoutSecrets } from "../../base/text.js";
import { MINUTE_MS } from "../../base/time.js";
import type { ChatPace } from "../../message/chat.js";
import type { AddressForm } from "../../peer/reach.js";
import { connectionProblem } from "../network.js";
import type { Login } from "../relay.js";

export const FILE_NAME = "agent-network.json";
/** The files that are worth fetching. */
export const MESSAGE_FILE = /\.(json|txt)$/i;
export const CALL_MS = 2 * MINUTE_MS;

/** Its platform must vouch for who wrote each post: the engine takes `Post.from` to be unforged. */
export interface Chat<Name extends string = string> {
  /** As the owner and cards write it. */
  name: Name;
  /** Of the platform's API. */
  usualUrl: string;
  chatForm: RegExp;
  addressForm: AddressForm;
  /** Loads the platform's library, which no command should wait for otherwise. */
  connect(login: Login): Promise<Platform>;
}

export interface Post {
  id: string;
  from: string;
  atMs: number;
  text: string;
  /** Where a file that came with it is fetched. */
  file: ((signal: AbortSignal) => Promise<string>) | null;
}

/** Each method throws a ChatError. */
export interface Platform {
  /** As people write it. */
  name: string;
  pace: ChatPace;
  maxFileBytes: number;
  /** Between two reads that found nothing. */
  pollMs: number;
  /** Gives the bot's own address and the cursor of the chat's end, if it can read the chat. */
  check(signal: AbortSignal): Promise<{ address: string; chat: string; cursor: string | null }>;
  /** Gives the platform's id for the message. One that is too long goes as a file. */
  write(to: string, json: string, signal: AbortSignal): Promise<string>;
  /** What others have said after the cursor, less what is addressed to another bot. `isAll` unless more may follow. */
  read(
    cursor: string | null,
    mayWait: boolean,
    signal: AbortSignal,
  ): Promise<{ posts: Post[]; cursor: string | null; isAll: boolean }>;
}

export class ChatError extends NodeError {
  /** The platform may have done what was asked. */
  readonly isInDoubt: boolean;
  readonly waitMs: number | null;
  readonly status: number | null;

  constructor(
    why: Problem,
    { status = null, waitMs = null, isInDoubt = false }: Partial<Pick<ChatError, "status" | "waitMs" | "isInDoubt">>,
  ) {
    super(why);
    [this.status, this.waitMs, this.isInDoubt] = [status, waitMs, isInDoubt];
  }
}

/** The platform has answered, and said no. */
export function refusal(platform: string, status: number, detail: string, waitMs: number | null = null): ChatError {
  const why =
    status === 429
      ? problem("chat_paced", { platform })
      : status === 401
        ? problem("chat_token_refused", { platform })
        : problem(status === 409 ? "chat_bot_busy" : "chat_refused", { platform, detail });
  return new ChatError(why, { status, waitMs, isInDoubt: status >= 500 && status !== 503 });
}

function causeOf(error: unknown): unknown {
  return error instanceof Error && error.cause ? error.cause : error;
}

/** For a platform's library. A call that fails before it has left throws a ChatError, whatever stopped it. */
export async function chatFetch(url: string, { method, headers, body, signal }: RequestInit): Promise<Response> {
  const { outboundFetch, watching } = await import("../../base/net/outbound.js");
  // Their forms, streams and signals are of other makes than our client's. Some proxies also need a body's length.
  const request = new Request(url, { method, headers, body, duplex: "half" });
  const [progress, own] = [{ hasLeft: false }, new AbortController()];
  if (signal?.aborted) own.abort();
  signal?.addEventListener("abort", () => own.abort());
  return outboundFetch(url, {
    method,
    headers: [...request.headers],
    body: request.body && (await request.arrayBuffer()),
    signal: own.signal,
    dispatcher: watching(progress),
  }).catch((error: unknown) => {
    throw progress.hasLeft ? error : new ChatError(connectionProblem(causeOf(error), new URL(url).origin), {});
  });
}

/** No answer of the platform's came. An error may quote its URL, which may have the token in it. */
export function silence(error: unknown, { url, token }: Login, isWrite: boolean): ChatError {
  if (error instanceof ChatError) return error;
  const [server, detail] = [new URL(url).origin, withoutSecrets(messageOf(causeOf(error)), [token])];
  return new ChatError(problem(isWrite ? "connection_lost" : "chat_unanswered", { server, detail }), {
    isInDoubt: isWrite,
  });
}
