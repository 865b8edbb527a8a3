// Telegram's Bot API, through grammY. In a group, a bot hears another by a command that names it.

import { Api, type ApiClientOptions, GrammyError, HttpError, InputFile } from "grammy";
import type { Message, Update } from "grammy/types";
import { problem } from "../../base/error.js";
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

const NAME = "Telegram";
const COMMAND = "/agent_network";
const MAX_TEXT_LENGTH = 4096;
const LONG_POLL_SECONDS = 25;

/** grammY's types name the AbortSignal of a polyfill. */
type Signal = Parameters<Api["getMe"]>[0];

/** A group that becomes a supergroup gets a new id. */
function moved(chat: number): ChatError {
  return new ChatError(problem("chat_moved", { chat }), {});
}

export function telegram(login: Login): Platform {
  const { url, token, chat, address } = login;
  const api = new Api(token, {
    apiRoot: url,
    timeoutSeconds: CALL_MS / SECOND_MS,
    fetch: chatFetch as ApiClientOptions["fetch"],
  });
  const call = <T>(signal: AbortSignal, make: (signal: Signal) => Promise<T>, isWrite: boolean = false): Promise<T> =>
    make(signal as unknown as Signal).catch((error: unknown) => {
      if (!(error instanceof GrammyError))
        throw silence(error instanceof HttpError ? error.error : error, login, isWrite);
      if (typeof error.error_code !== "number") throw silence("not an answer of Telegram's API", login, isWrite);
      const { retry_after: seconds, migrate_to_chat_id: newId } = error.parameters;
      if (newId) throw moved(newId);
      throw refusal(NAME, error.error_code, error.description, seconds === undefined ? null : seconds * SECOND_MS);
    });
  /** Both the old group and the new one are told of the move. */
  const newIdIn = ({ message }: Update): number | undefined => {
    if (String(message?.migrate_from_chat_id) === chat) return message?.chat.id;
    return String(message?.chat.id) === chat ? message?.migrate_to_chat_id : undefined;
  };
  const postOf = ({ message_id, from, date, text, caption, document }: Message): Post => ({
    id: `${chat}/${message_id}`,
    from: `@${from?.username?.toLowerCase() ?? from?.id}`,
    atMs: date * SECOND_MS,
    text: text ?? caption ?? "",
    file:
      document && MESSAGE_FILE.test(document.file_name ?? "")
        ? async (signal) =>
            `${url}/file/bot${token}/${(await call(signal, (stop) => api.getFile(document.file_id, stop))).file_path}`
        : null,
  });
  return {
    name: NAME,
    // About one message a second in a chat, and twenty a minute in a group.
    pace: { gapMs: 1100, perMinute: 20 },
    // A bot may send 50 MB, but fetch only 20.
    maxFileBytes: 20_000_000,
    pollMs: 0,
    async check(signal) {
      const { username } = await call(signal, (stop) => api.getMe(stop));
      const { url: webhook } = await call(signal, (stop) => api.getWebhookInfo(stop));
      if (webhook) throw new ChatError(problem("chat_webhook_set"), {});
      const { id, type } = await call(signal, (stop) => api.getChat(chat, stop));
      if (type !== "group" && type !== "supergroup") throw new ChatError(problem("chat_not_group", { chat }), {});
      return { address: `@${username.toLowerCase()}`, chat: String(id), cursor: null };
    },
    async write(to, json, signal) {
      const [caption, quiet] = [COMMAND + to, { disable_notification: true }];
      const text = `${caption} ${json}`;
      const sent = await call<Message>(
        signal,
        (stop) =>
          text.length <= MAX_TEXT_LENGTH
            ? api.sendMessage(chat, text, { ...quiet, link_preview_options: { is_disabled: true } }, stop)
            : api.sendDocument(chat, new InputFile(Buffer.from(json), FILE_NAME), { ...quiet, caption }, stop),
        true,
      );
      return `${chat}/${sent.message_id}`;
    },
    async read(cursor, mayWait, signal) {
      // An offset confirms all before it. None is kept longer than that takes: after a quiet week, ids start anywhere.
      const asked = {
        ...(cursor !== null && { offset: Number(cursor) }),
        timeout: mayWait && cursor === null ? LONG_POLL_SECONDS : 0,
      };
      const all = await call(signal, (stop) => api.getUpdates({ ...asked, allowed_updates: ["message"] }, stop));
      // Nothing from a move onwards is confirmed, so Telegram keeps it until the owner has set the new id.
      const newId = all[0] && newIdIn(all[0]);
      if (newId) throw moved(newId);
      const moveAt = all.findIndex(newIdIn);
      const updates = moveAt < 0 ? all : all.slice(0, moveAt);
      const posts = updates
        .flatMap(({ message }) => (message && String(message.chat.id) === chat ? [postOf(message)] : []))
        .filter(({ text }) => (/^\/\w+(@\w+)/.exec(text)?.[1]?.toLowerCase() ?? address) === address);
      const last = updates.at(-1);
      return { posts, cursor: last ? String(last.update_id + 1) : null, isAll: !last };
    },
  };
}
