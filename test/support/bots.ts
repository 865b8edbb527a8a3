// Stand-ins for the platforms on which a bot talks with people, after each one's documented protocol.
//
// Each gives `login` for `bots.set`; `said`, the bot's messages as people now see them; `write` and `press`, for what a
// person does; and `drop`, which cuts the long connection.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text as textOf } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import { WebSocketServer } from "ws";
import { eventually } from "./scratch.js";

const SECRET = "4242:secret-of-the-bot";

/** `answer` gives a body, or a status and a body. `greet` is given each WebSocket. */
async function standIn(answer, greet) {
  const server = createServer(async (request, response) => {
    const [url, body] = [new URL(request.url, self.url), JSON.parse((await textOf(request)) || "{}")];
    const answered = await answer({
      method: request.method,
      path: url.pathname,
      headers: request.headers,
      body,
      response,
    });
    const [status, json] = Array.isArray(answered) ? answered : [200, answered];
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(json));
  });
  const sockets = new WebSocketServer({ server }).on("connection", (socket) => greet(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const self = {
    url: `http://127.0.0.1:${server.address().port}`,
    said: [],
    /** Adds a message, or changes the one that has this id. */
    show(message, id = String(self.said.length + 1)) {
      self.said[id - 1] = { ...self.said[id - 1], ...message, id };
      return id;
    },
    /** The newest connection that has logged in. */
    live: () =>
      eventually(() => {
        const socket = [...sockets.clients].findLast((each) => each.isIn && each.readyState === each.OPEN);
        expect(socket).toBeDefined();
        return socket;
      }),
    drop() {
      for (const socket of sockets.clients) socket.terminate();
      server.closeAllConnections();
    },
  };
  onTestFinished(() => self.drop(server.close()));
  return self;
}

async function telegram() {
  let [updates, last] = [[], 0];
  const shown = ({ text, reply_markup, parse_mode }) => {
    expect([text.length <= 4096, parse_mode]).toEqual([true, undefined]);
    const buttons = reply_markup.inline_keyboard
      .flat()
      .map((each) => ({ label: each.text, value: each.callback_data }));
    expect(buttons.filter(({ value }) => Buffer.byteLength(value) > 64)).toEqual([]);
    return { text, buttons };
  };
  const methods = {
    getMe: () => ({ id: 4242, username: "errand_bot" }),
    getWebhookInfo: () => ({ url: "" }),
    answerCallbackQuery: () => true,
    sendMessage: (body) => ({ message_id: Number(self.show({ to: body.chat_id, ...shown(body) })) }),
    editMessageText: (body) => Boolean(self.show(shown(body), String(body.message_id))),
    async getUpdates({ offset = 0, timeout }, response) {
      updates = updates.filter(({ update_id }) => update_id >= offset);
      while (timeout > 0 && updates.length === 0 && !response.destroyed) await sleep(20);
      return updates;
    },
  };
  const self = await standIn(async ({ path, body, response }) =>
    path.startsWith(`/bot${SECRET}/`)
      ? { ok: true, result: await methods[path.split("/")[2]](body, response) }
      : [401, { ok: false, error_code: 401, description: "Unauthorized" }],
  );
  const from = (id) => ({ id, first_name: id });
  return Object.assign(self, {
    login: { secret: SECRET, url: self.url },
    write(user, text, { inGroup, isForwarded } = {}) {
      const chat = inGroup ? { id: -1, type: "group" } : { id: user, type: "private" };
      const message = { from: from(user), chat, date: Math.ceil(Date.now() / 1000), text };
      updates.push({
        update_id: ++last,
        message: { ...message, ...(isForwarded && { forward_origin: { type: "user" } }) },
      });
    },
    press(user, data) {
      const message = { chat: { id: user, type: "private" } };
      updates.push({ update_id: ++last, callback_query: { id: randomUUID(), from: from(user), message, data } });
    },
  });
}

async function discord() {
  const [HEARTBEAT, IDENTIFY, RESUME, INVALID_SESSION, HELLO, ACK] = [1, 2, 6, 9, 10, 11];
  let sequence = 0;
  const dispatch = (socket, t, d) => socket.send(JSON.stringify({ op: 0, s: ++sequence, t, d }));
  const shown = ({ content, components, allowed_mentions }) => {
    expect([content.length <= 2000, components.length <= 5, allowed_mentions]).toEqual([true, true, { parse: [] }]);
    const buttons = components
      .flatMap((row) => row.components)
      .map((each) => ({ label: each.label, value: each.custom_id }));
    return { text: /^```\n(.*)\n```$/s.exec(content)[1], buttons };
  };
  const self = await standIn(
    ({ method, path, headers, body }) => {
      const [, , kind, to, , id] = path.split("/");
      if (kind === "interactions") return {};
      if (headers.authorization !== `Bot ${SECRET}`) return [401, { message: "401: Unauthorized", code: 0 }];
      if (kind === "users") return { id: "4242", username: "errand_bot" };
      if (kind === "channels") return { id: self.show({ to, ...shown(body) }, method === "PATCH" ? id : undefined) };
      const session_start_limit = { total: 1000, remaining: 1000, reset_after: 1, max_concurrency: 1 };
      return { url: self.url.replace("http", "ws"), shards: 1, session_start_limit };
    },
    (socket) => {
      socket.send(JSON.stringify({ op: HELLO, d: { heartbeat_interval: 41_250 } }));
      socket.on("message", (data) => {
        const { op, d } = JSON.parse(data);
        if (op === HEARTBEAT) return socket.send(JSON.stringify({ op: ACK }));
        if (d.token !== SECRET) return socket.close(4004);
        socket.isIn = true;
        if (op === RESUME) return dispatch(socket, "RESUMED", {});
        if (op !== IDENTIFY) return socket.send(JSON.stringify({ op: INVALID_SESSION, d: false }));
        dispatch(socket, "READY", { session_id: "one", resume_gateway_url: self.url.replace("http", "ws") });
      });
    },
  );
  const person = (id) => ({ id, username: id });
  return Object.assign(self, {
    login: { secret: SECRET, url: self.url },
    async write(user, content, { inGroup } = {}) {
      const where = inGroup ? { guild_id: "1", channel_id: "group" } : { channel_id: user };
      const message = {
        id: randomUUID(),
        author: person(user),
        timestamp: new Date().toISOString(),
        content,
        ...where,
      };
      dispatch(await self.live(), "MESSAGE_CREATE", message);
    },
    async press(user, custom_id) {
      const press = {
        id: String(sequence),
        token: "once",
        type: 3,
        user: person(user),
        channel: { id: user },
        data: { custom_id },
      };
      dispatch(await self.live(), "INTERACTION_CREATE", press);
    },
  });
}

const varint = (number) => (number < 128 ? [number] : [(number & 127) | 128, ...varint(number >> 7)]);
/** A field of a protobuf message: a number, or else text or bytes. */
const field = (tag, value) =>
  typeof value === "number"
    ? [tag << 3, ...varint(value)]
    : [(tag << 3) | 2, ...varint(Buffer.from(value).length), ...Buffer.from(value)];

async function feishu() {
  const shown = ({ content }) => {
    const [{ text }, ...rows] = JSON.parse(content).elements;
    expect([text.tag, Buffer.byteLength(content) <= 30_000]).toEqual(["plain_text", true]);
    const buttons = rows
      .flatMap(({ actions }) => actions)
      .map((each) => ({ label: each.text.content, value: each.value }));
    return { text: text.content, buttons };
  };
  const self = await standIn(
    ({ method, path, headers, body }) => {
      const isLogin = /tenant_access_token|endpoint/.test(path);
      if (isLogin ? (body.app_secret ?? body.AppSecret) !== SECRET : headers.authorization !== "Bearer t-1")
        return { code: 10014, msg: "app secret invalid" };
      if (path.endsWith("/internal")) return { code: 0, tenant_access_token: "t-1", expire: 7200 };
      if (path.endsWith("/info")) return { code: 0, bot: { app_name: "errand_bot" } };
      if (method === "PATCH") return { code: 0, data: self.show(shown(body), path.split("/").at(-1)) };
      if (path.endsWith("/messages"))
        return { code: 0, data: { message_id: self.show({ to: body.receive_id, ...shown(body) }) } };
      const ClientConfig = { PingInterval: 120, ReconnectCount: -1, ReconnectInterval: 120, ReconnectNonce: 30 };
      return { code: 0, data: { URL: `${self.url.replace("http", "ws")}/ws?device_id=1&service_id=1`, ClientConfig } };
    },
    // The SDK misses a frame that comes with the handshake, which Feishu would send again. Its ping shows that it listens.
    (socket) => socket.once("message", () => Object.assign(socket, { isIn: true })),
  );
  const push = async (event_type, event) => {
    const id = randomUUID();
    const headers = Object.entries({ type: "event", message_id: id, sum: "1", seq: "0", trace_id: id });
    const payload = Buffer.from(JSON.stringify({ schema: "2.0", header: { event_id: id, event_type }, event }));
    // The sequence number, log id, service and method, each 1; then the headers and the event.
    const pairs = headers.map(([key, value]) => field(5, [...field(1, key), ...field(2, value)]));
    (await self.live()).send(Buffer.from([[1, 2, 3, 4].map((tag) => field(tag, 1)), pairs, field(8, payload)].flat(2)));
  };
  return Object.assign(self, {
    login: { id: "cli_0123456789abcdef", secret: SECRET, url: self.url },
    write: (user, text, { inGroup } = {}) =>
      push("im.message.receive_v1", {
        sender: { sender_id: { open_id: user } },
        message: {
          ...{
            message_id: randomUUID(),
            create_time: String(Date.now()),
            message_type: "text",
            content: JSON.stringify({ text }),
          },
          ...(inGroup ? { chat_id: "group", chat_type: "group" } : { chat_id: user, chat_type: "p2p" }),
        },
      }),
    press: (user, value) =>
      push("card.action.trigger", {
        operator: { open_id: user },
        context: { open_chat_id: user },
        action: { tag: "button", value },
      }),
  });
}

async function wecom() {
  const self = await standIn(
    () => [404, {}],
    (socket) =>
      socket.on("message", (data) => {
        const { cmd, headers, body } = JSON.parse(data);
        if (cmd === "aibot_subscribe") socket.isIn = body.secret === SECRET;
        if (!socket.isIn)
          return socket.send(JSON.stringify({ headers, errcode: 853000, errmsg: "invalid bot_id or secret" }));
        if (cmd === "aibot_send_msg" && body.markdown)
          self.show({ to: body.chatid, text: body.markdown.content, buttons: [] });
        // A card is a message of its own, right under its text.
        else if (cmd === "aibot_send_msg")
          self.said
            .at(-1)
            .buttons.push(...body.template_card.button_list.map(({ text, key }) => ({ label: text, value: key })));
        socket.send(JSON.stringify({ headers, errcode: 0, errmsg: "ok" }));
      }),
  );
  const push = async (cmd, userid, more) => {
    const body = { msgid: randomUUID(), aibotid: "aib-1", chattype: "single", from: { userid }, ...more };
    (await self.live()).send(JSON.stringify({ cmd, headers: { req_id: randomUUID() }, body }));
  };
  return Object.assign(self, {
    login: { id: "aib-1", secret: SECRET, url: self.url },
    write: (user, content, { inGroup } = {}) =>
      push("aibot_msg_callback", user, {
        msgtype: "text",
        text: { content },
        ...(inGroup && { chattype: "group", chatid: "group" }),
      }),
    press: (user, event_key) =>
      push("aibot_event_callback", user, {
        msgtype: "event",
        event: {
          eventtype: "template_card_event",
          template_card_event: { card_type: "button_interaction", event_key, task_id: "t" },
        },
      }),
  });
}

export const PLATFORMS = { telegram, discord, feishu, wecom };
