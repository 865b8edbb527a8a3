// A Discord bot, through discord.js. Its gateway brings direct messages and presses, and needs no privileged intent.

import { REST, type RESTOptions } from "@discordjs/rest";
import { type ManagerShardEventsMap, WebSocketManager, WebSocketShardEvents } from "@discordjs/ws";
import { type Bot, type BotLogin, type Heard, holding, type Said } from "../bot/platform.js";
import { CALL_MS, chatFetch } from "../chat/platform.js";

const DIRECT_MESSAGES = 1 << 12;
const [ROW, BUTTON, PRESS, ACKNOWLEDGE, NO_PREVIEWS] = [1, 2, 3, 6, 1 << 2];
const [PRIMARY, SECONDARY] = [1, 2];

type Dispatch = ManagerShardEventsMap[WebSocketShardEvents.Dispatch][0];

function heardIn(event: Dispatch): Heard | null {
  if (event.t === "MESSAGE_CREATE" && !event.d.guild_id && !event.d.author.bot) {
    const { id, author, channel_id: chatId, timestamp, content: text, referenced_message: answered } = event.d;
    return {
      id,
      userId: author.id,
      userName: author.username,
      chatId,
      atMs: Date.parse(timestamp),
      text,
      replyTo: answered?.id,
    };
  }
  if (event.t !== "INTERACTION_CREATE" || event.d.type !== PRESS) return null;
  const { id, user, channel, data } = event.d;
  // Only a press in a direct message has a `user`.
  if (!user || !channel || !data || !("custom_id" in data)) return null;
  return {
    id,
    userId: user.id,
    userName: user.username,
    chatId: channel.id,
    atMs: Date.now(),
    pressed: data.custom_id,
  };
}

const bodyOf = ({ text, buttons = [] }: Said) => ({
  // In a code block nothing is markup, and no run of backticks may end it early.
  content: `\`\`\`\n${text.replace(/`(?=`)/g, "ˋ")}\n\`\`\``,
  flags: NO_PREVIEWS,
  allowed_mentions: { parse: [] },
  components: buttons.map((row) => ({
    type: ROW,
    components: row.map(({ label, value }, index) => ({
      type: BUTTON,
      style: index === 0 ? PRIMARY : SECONDARY,
      label,
      custom_id: value,
    })),
  })),
});

export function discordBot({ url, secret }: BotLogin): Bot {
  const rest = new REST({
    api: url,
    timeout: CALL_MS,
    makeRequest: chatFetch as RESTOptions["makeRequest"],
    hashSweepInterval: 0,
    handlerSweepInterval: 0,
  }).setToken(secret);
  // The library never takes its listener off a signal.
  const until = (signal: AbortSignal) => ({ signal: AbortSignal.any([signal]) });
  return {
    maxLength: 1990,
    async check(signal) {
      const { id, username: name } = (await rest.get("/users/@me", until(signal))) as { id: string; username: string };
      return { id, name };
    },
    listen: ({ onReady, onHeard }, signal) =>
      holding(signal, (lose) => {
        const gateway = new WebSocketManager({ token: secret, intents: DIRECT_MESSAGES as never, rest });
        gateway
          .on(WebSocketShardEvents.Ready, onReady)
          .on(WebSocketShardEvents.Error, lose)
          .on(WebSocketShardEvents.SocketError, lose);
        gateway.on(WebSocketShardEvents.Dispatch, (event) => {
          if (event.t === "INTERACTION_CREATE")
            rest
              .post(`/interactions/${event.d.id}/${event.d.token}/callback`, {
                auth: false,
                body: { type: ACKNOWLEDGE },
              })
              .catch(() => {});
          const heard = heardIn(event);
          if (heard) onHeard(heard);
        });
        gateway.connect().catch(lose);
        return () => gateway.destroy();
      }),
    send: async (chatId, said, signal) =>
      ((await rest.post(`/channels/${chatId}/messages`, { body: bodyOf(said), ...until(signal) })) as { id: string })
        .id,
    edit: (chatId, messageId, said, signal) =>
      rest.patch(`/channels/${chatId}/messages/${messageId}`, { body: bodyOf(said), ...until(signal) }),
  };
}
