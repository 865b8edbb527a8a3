// A WeCom smart bot, through the official SDK. One connection carries everything, and a second one would evict it.

import { randomUUID } from "node:crypto";
import wecom from "@wecom/aibot-node-sdk";
import { SECOND_MS } from "../../base/time.js";
import { type Bot, type BotLogin, type Heard, holding } from "../bot/platform.js";
import { socketAgent } from "../bot/socket-agent.js";

const nothing = (): void => {};
const HANDSHAKE_MS = 30 * SECOND_MS;

type Client = InstanceType<typeof wecom.WSClient>;
type Pressed = { event_key?: string; task_id?: string };

/** A bot can begin a message only in Markdown, whose own escapes WeCom does not document. */
const asText = (text: string): string =>
  text.replace(/[<>[\]`*]/g, (mark) => String.fromCharCode(mark.charCodeAt(0) + 0xfee0));

/** The SDK rejects with the answer itself. */
const refused = (answer: unknown): never => {
  const { errmsg, errcode } = answer as { errmsg?: string; errcode?: number };
  throw answer instanceof Error ? answer : new Error(`${errmsg} (${errcode})`);
};

function follow(client: Client, onHeard: (heard: Heard) => void): void {
  const who = (id: string, userId: string) => ({ id, userId, userName: userId, chatId: userId });
  client.on("message", ({ body }) => {
    if (body?.chattype !== "single") return;
    const atMs = body.create_time ? body.create_time * SECOND_MS : Date.now();
    // A quotation comes without the id of its message.
    onHeard({ ...who(body.msgid, body.from.userid), atMs, text: body.text?.content ?? "", replyTo: body.quote && "" });
  });
  client.on("event.template_card_event", (frame) => {
    if (!frame.body || frame.body.chattype === "group") return;
    const { msgid, from, event } = frame.body;
    // The SDK's types have the fields in the event, and the platform's own pages one level down.
    const { event_key: pressed = "", task_id } =
      (event as { template_card_event?: Pressed }).template_card_event ?? event;
    // A card can be changed only within five seconds of a press, so the outcome comes as a message.
    const used = { card_type: "text_notice", main_title: { title: "✓" }, task_id };
    client.updateTemplateCard(frame, used).catch(nothing);
    onHeard({ ...who(msgid, from.userid), atMs: Date.now(), pressed });
  });
}

export function wecomBot({ url, id, secret }: BotLogin): Bot {
  let connected: Client | null = null;
  const listen: Bot["listen"] = ({ onReady, onHeard }, signal) =>
    holding(signal, (lose) => {
      const client = new wecom.WSClient({
        botId: id,
        secret,
        wsUrl: url.replace(/^http/, "ws"),
        wsOptions: { agent: socketAgent(url), handshakeTimeout: HANDSHAKE_MS },
        logger: { debug: nothing, info: nothing, warn: nothing, error: nothing },
        // Its own tries end after ten, or when it is evicted. Ours do not.
        maxReconnectAttempts: 0,
        maxAuthFailureAttempts: 0,
      });
      client
        .on("authenticated", onReady)
        .on("error", lose)
        .on("disconnected", (reason) => lose(new Error(reason)));
      follow(client, onHeard);
      connected = client.connect();
      return () => client.disconnect();
    });
  return {
    // A message may have 20,480 bytes.
    maxLength: 4000,
    listen,
    async check(signal) {
      const isIn = new AbortController();
      await listen({ onReady: () => isIn.abort(), onHeard: nothing }, AbortSignal.any([signal, isIn.signal]));
      signal.throwIfAborted();
      return { id, name: id };
    },
    async send(chatId, { text, buttons = [] }) {
      const send = (body: Parameters<Client["sendMessage"]>[1]) => connected?.sendMessage(chatId, body).catch(refused);
      await send({ msgtype: "markdown", markdown: { content: asText(text) } });
      for (const row of buttons) {
        const button_list = row.map(({ label, value }, index) => ({
          text: label,
          key: value,
          style: index === 0 ? 1 : 2,
        }));
        const card = {
          card_type: "button_interaction",
          main_title: { title: row.map(({ label }) => label).join(" / ") },
          button_list,
          task_id: randomUUID(),
        };
        // The text has gone, and says what to type in place of a press.
        await send({ msgtype: "template_card", template_card: card })?.catch(nothing);
      }
      return randomUUID();
    },
  };
}
