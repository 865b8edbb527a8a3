// Discord's REST API, through discord.js, which keeps to the limits that each response announces.
// The channel's history is read, and no gateway: a node that was off finds there all that it missed.

import {
  DiscordAPIError,
  HTTPError,
  RateLimitError,
  REST,
  type RESTOptions,
  type RequestData,
  type RouteLike,
} from "@discordjs/rest";
import { problem } from "../../base/error.js";
import { isObject } from "../../base/json/json.js";
import { SECOND_MS } from "../../base/time.js";
import {
  CALL_MS,
  ChatError,
  chatFetch,
  FILE_NAME,
  MESSAGE_FILE,
  type Platform,
  type Post,
  refusal,
  silence,
} from "../chat/platform.js";
import type { Login } from "../relay.js";

const NAME = "Discord";
const MAX_TEXT_LENGTH = 2000;
const PAGE = 100;
/** A longer wait is left to the outbox. */
const MOST_WAIT_MS = 3 * SECOND_MS;

interface Message {
  id: string;
  content: string;
  timestamp: string;
  author: { id: string };
  attachments: { filename: string; url: string }[];
}

interface Room {
  /** That message may have been deleted since. */
  last_message_id?: string | null;
}

function hasId(answer: unknown): boolean {
  return isObject(answer) && typeof answer.id === "string" && /^\d+$/.test(answer.id);
}

function isPage(answer: unknown): boolean {
  return Array.isArray(answer) && answer.every(hasId);
}

export function discord(login: Login): Platform {
  const { url, token, chat, address } = login;
  const rest = new REST({
    api: url,
    version: "10",
    timeout: CALL_MS,
    makeRequest: chatFetch as RESTOptions["makeRequest"],
    // It would send a message again whose first sending may have worked.
    retries: 0,
    // After a 429 that names no wait, it would ask again at once, without end.
    rejectOnRateLimit: ({ retryAfter }) => !(retryAfter > 0 && retryAfter <= MOST_WAIT_MS),
    hashSweepInterval: 0,
    handlerSweepInterval: 0,
  }).setToken(token);
  const messages = `/channels/${chat}/messages` as const;
  const call = async <T>(
    method: "get" | "post",
    route: RouteLike,
    request: RequestData,
    fits: (answer: unknown) => boolean,
    signal: AbortSignal,
  ): Promise<T> => {
    // The library never takes its listener off a signal, and a reader's lasts as long as the node runs.
    const own = new AbortController();
    const abort = (): void => own.abort();
    signal.addEventListener("abort", abort);
    try {
      signal.throwIfAborted();
      const answer = await rest[method](route, { ...request, signal: own.signal });
      if (!fits(answer)) throw new Error("not an answer of Discord's API");
      return answer as T;
    } catch (error) {
      // The library forgets its token after a 401.
      rest.setToken(token);
      if (error instanceof RateLimitError) throw refusal(NAME, 429, "", Math.ceil(error.retryAfter) || MOST_WAIT_MS);
      const isAnswered = error instanceof DiscordAPIError || error instanceof HTTPError;
      throw isAnswered ? refusal(NAME, error.status, error.message) : silence(error, login, method === "post");
    } finally {
      signal.removeEventListener("abort", abort);
    }
  };
  const history = async (query: Record<string, string>, signal: AbortSignal): Promise<Message[]> => {
    const page = await call<Message[]>("get", messages, { query: new URLSearchParams(query) }, isPage, signal);
    return page.sort((a, b) => Number(BigInt(a.id) - BigInt(b.id)));
  };
  const postOf = ({ id, author, timestamp, content, attachments }: Message): Post => {
    const file = attachments.find(({ filename }) => MESSAGE_FILE.test(filename));
    return {
      id,
      from: author.id,
      atMs: Date.parse(timestamp),
      text: content,
      file: file ? async () => file.url : null,
    };
  };
  return {
    name: NAME,
    // The usual limit of a channel is five messages in five seconds, and the library counts only this process's.
    pace: { gapMs: 1050, perMinute: 60 },
    maxFileBytes: 10 * 2 ** 20,
    pollMs: 2 * SECOND_MS,
    async check(signal) {
      const { id } = await call<{ id: string }>("get", "/users/@me", {}, hasId, signal);
      const { last_message_id: lastId } = await call<Room>("get", `/channels/${chat}`, {}, hasId, signal);
      const [latest] = await history({ limit: "1" }, signal);
      // Without Read Message History, Discord gives no messages and no error.
      if (lastId && !latest) throw new ChatError(problem("chat_history_hidden"), {});
      return { address: id, chat, cursor: lastId ?? latest?.id ?? "0" };
    },
    async write(to, json, signal) {
      // Without the Message Content intent, a bot sees only what mentions it. No backtick may end the fence early.
      const [mention, allowed_mentions] = [`<@${to}>`, { users: [to] }];
      const content = `${mention}\n\`\`\`json\n${json.replaceAll("`", "\\u0060")}\n\`\`\``;
      const file = { name: FILE_NAME, contentType: "application/json", data: Buffer.from(json) };
      const request =
        content.length <= MAX_TEXT_LENGTH
          ? { body: { content, allowed_mentions } }
          : { body: { content: mention, allowed_mentions }, files: [file] };
      return (await call<Message>("post", messages, request, hasId, signal)).id;
    },
    async read(cursor, _mayWait, signal) {
      const page = await history({ after: cursor ?? "0", limit: String(PAGE) }, signal);
      const posts = page
        .map(postOf)
        .filter(({ from, text }) => from !== address && (/^<@!?(\d+)>/.exec(text)?.[1] ?? address) === address);
      return { posts, cursor: page.at(-1)?.id ?? cursor, isAll: page.length < PAGE };
    },
  };
}
