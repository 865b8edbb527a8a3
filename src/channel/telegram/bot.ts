// A Telegram bot, through grammY. It is told of messages by a long poll.

import { Api, type ApiClientOptions, GrammyError, HttpError } from "grammy";
import type { Update } from "grammy/types";
import { SECOND_MS } from "../../base/time.js";
import type { Bot, BotLogin, Heard, Said } from "../bot/platform.js";
import { CALL_MS, chatFetch } from "../chat/platform.js";

const LONG_POLL_SECONDS = 25;

/** grammY's types name the AbortSignal of a polyfill. */
const its = (signal: AbortSignal) => signal as unknown as Parameters<Api["getMe"]>[0];

function heardIn({ update_id, message, callback_query: press }: Update): Heard | null {
  const [from, chat] = [(message ?? press)?.from, (message ?? press?.message)?.chat];
  // Somebody else has written what is forwarded.
  if (!from || chat?.type !== "private" || message?.forward_origin) return null;
  const who = {
    id: String(update_id),
    userId: String(from.id),
    userName: from.username ?? from.first_name,
    chatId: String(chat.id),
  };
  if (!message) return { ...who, atMs: Date.now(), pressed: press?.data };
  return {
    ...who,
    atMs: message.date * SECOND_MS,
    text: message.text ?? "",
    replyTo: message.reply_to_message?.message_id.toString(),
  };
}

const optionsOf = ({ buttons = [] }: Said) => ({
  link_preview_options: { is_disabled: true },
  reply_markup: {
    inline_keyboard: buttons.map((row) => row.map(({ label, value }) => ({ text: label, callback_data: value }))),
  },
});

export function telegramBot({ url, secret }: BotLogin): Bot {
  const api = new Api(secret, {
    apiRoot: url,
    timeoutSeconds: CALL_MS / SECOND_MS,
    fetch: chatFetch as ApiClientOptions["fetch"],
  });
  api.config.use((next, ...call) =>
    next(...call).catch((error: unknown) => Promise.reject(error instanceof HttpError ? error.error : error)),
  );
  return {
    maxLength: 4096,
    async check(signal) {
      const { id, username } = await api.getMe(its(signal));
      if ((await api.getWebhookInfo(its(signal))).url)
        throw new Error("the bot has a webhook, which gets its messages");
      return { id: String(id), name: `@${username}` };
    },
    async listen({ onReady, onHeard }, signal) {
      // An offset confirms all before it. None is kept longer than that takes: after a quiet week, ids start anywhere.
      for (let [offset, timeout] = [undefined as number | undefined, 0]; !signal.aborted; ) {
        const updates = await api.getUpdates(
          { offset, timeout, allowed_updates: ["message", "callback_query"] },
          its(signal),
        );
        onReady();
        for (const update of updates) {
          // Or the button would spin. One that is too old cannot be answered.
          if (update.callback_query) api.answerCallbackQuery(update.callback_query.id, {}, its(signal)).catch(() => {});
          const heard = heardIn(update);
          if (heard) onHeard(heard);
        }
        const last = updates.at(-1);
        [offset, timeout] = last ? [last.update_id + 1, 0] : [undefined, LONG_POLL_SECONDS];
      }
    },
    send: async (chatId, said, signal) =>
      String((await api.sendMessage(chatId, said.text, optionsOf(said), its(signal))).message_id),
    edit: (chatId, messageId, said, signal) =>
      api
        .editMessageText(chatId, Number(messageId), said.text, optionsOf(said), its(signal))
        .catch(
          (error: unknown) =>
            (error instanceof GrammyError && /not modified/.test(error.description)) || Promise.reject(error),
        ),
  };
}
