// A Feishu or Lark app, through the official SDK. A long connection brings its events and its cards' callbacks.

import lark from "@larksuiteoapi/node-sdk";
import { abortAfter } from "../../base/async.js";
import { isObject, tryParseJson } from "../../base/json/json.js";
import { outboundFetch } from "../../base/net/outbound.js";
import { SECOND_MS } from "../../base/time.js";
import { type Bot, type BotLogin, type Heard, holding, type Said } from "../bot/platform.js";
import { socketAgent } from "../bot/socket-agent.js";

const CALL_MS = 30 * SECOND_MS;
const nothing = (): void => {};
/** The SDK would print each failed request, with its secret. */
const QUIET = { logger: { error: nothing, warn: nothing, info: nothing, debug: nothing, trace: nothing } };

interface Request {
  url: string;
  method?: string;
  headers?: Record<string, string>;
  params?: Record<string, string>;
  data?: object;
}

interface Press {
  event_id: string;
  operator: { open_id: string };
  context: { open_chat_id: string };
  action: { value?: { pressed?: string } };
}

/** Takes the place of the SDK's own client, so that calls go our way out. Feishu may say no with any status. */
function httpFor(signal: AbortSignal): lark.HttpInstance {
  const request = async ({ url, method = "POST", headers, params = {}, data }: Request): Promise<unknown> => {
    const query = new URLSearchParams(params).toString();
    const response = await outboundFetch(query ? `${url}?${query}` : url, {
      method: method.toUpperCase(),
      headers: { ...headers, "content-type": "application/json; charset=utf-8" },
      body: data && JSON.stringify(data),
      signal: abortAfter(signal, CALL_MS),
    });
    const answer = tryParseJson(await response.text());
    if (isObject(answer) && answer.code === 0) return answer;
    throw new Error(isObject(answer) ? `${answer.msg} (${answer.code})` : `HTTP ${response.status}`);
  };
  return { request, post: (url: string, data: object) => request({ url, data }) } as lark.HttpInstance;
}

/** Every message is a card, since only a card can be changed, and its plain text has no mentions. */
function cardOf({ text, buttons = [] }: Said): string {
  const plain = (content: string) => ({ tag: "plain_text", content });
  const rows = buttons.map((row) => ({
    tag: "action",
    actions: row.map(({ label, value }, index) => ({
      tag: "button",
      type: index === 0 ? "primary" : "default",
      text: plain(label),
      value: { pressed: value },
    })),
  }));
  return JSON.stringify({ config: { update_multi: true }, elements: [{ tag: "div", text: plain(text) }, ...rows] });
}

function dispatcherFor(onHeard: (heard: Heard) => void): lark.EventDispatcher {
  return new lark.EventDispatcher(QUIET).register({
    "im.message.receive_v1": async ({ sender, message }) => {
      const [userId, content] = [sender.sender_id?.open_id, tryParseJson(message.content)];
      if (!userId || message.chat_type !== "p2p") return;
      const text = message.message_type === "text" && isObject(content) ? String(content.text) : "";
      const { message_id: id, chat_id: chatId, parent_id: replyTo } = message;
      onHeard({
        id,
        userId,
        userName: "",
        chatId,
        atMs: Number(message.create_time),
        text,
        replyTo: replyTo || undefined,
      });
    },
    // It must be answered within three seconds, so the card is changed afterwards.
    "card.action.trigger": async ({ event_id: id, operator, context, action }: Press) => {
      const who = { userId: operator.open_id, userName: "", chatId: context.open_chat_id };
      onHeard({ id, ...who, atMs: Date.now(), pressed: action.value?.pressed ?? "" });
      return {};
    },
  });
}

export function feishuBot({ url: domain, id: appId, secret: appSecret }: BotLogin): Bot {
  const [login, cache] = [{ appId, appSecret, domain, ...QUIET }, new lark.DefaultCache()];
  const clientFor = (signal: AbortSignal) => new lark.Client({ ...login, cache, httpInstance: httpFor(signal) });
  return {
    // A card may have 30 KB.
    maxLength: 6000,
    async check(signal) {
      const { bot } = await clientFor(signal).request<{ bot: { app_name: string } }>({
        method: "GET",
        url: "/open-apis/bot/v3/info",
      });
      return { id: appId, name: bot.app_name };
    },
    listen: ({ onReady, onHeard }, signal) =>
      holding(signal, (lose) => {
        const { request } = httpFor(signal);
        const client = new lark.WSClient({
          ...login,
          // It would keep quiet about a failure, and try again for ever.
          httpInstance: { request: (options) => request(options).catch(lose) } as lark.HttpInstance,
          agent: socketAgent(domain),
          handshakeTimeoutMs: CALL_MS,
          wsConfig: { pingTimeout: CALL_MS / SECOND_MS },
          onReady,
          onReconnected: onReady,
          onError: lose,
          onReconnecting: () => lose(new Error("the connection was lost")),
        });
        client.start({ eventDispatcher: dispatcherFor(onHeard) }).catch(lose);
        return () => client.close({ force: true });
      }),
    async send(chatId, said, signal) {
      const data = { receive_id: chatId, msg_type: "interactive", content: cardOf(said) };
      return (
        (await clientFor(signal).im.v1.message.create({ params: { receive_id_type: "chat_id" }, data })).data
          ?.message_id ?? ""
      );
    },
    edit: (_chatId, messageId, said, signal) =>
      clientFor(signal).im.v1.message.patch({ path: { message_id: messageId }, data: { content: cardOf(said) } }),
  };
}
