// What is particular to the chats: their set-up, their limits, and peers that have no key.

import { getEventListeners } from "node:events";
import { Socket } from "node:net";
import { describe, expect, test, vi } from "vitest";
import { discord } from "../src/channel/discord/platform.js";
import { telegram } from "../src/channel/telegram/platform.js";
import { NO_TURNS, nextTurnMs } from "../src/message/chat.js";
import { alice, CARD, RESULT } from "./support/carol.js";
import { start } from "./support/cli.js";
import { testClock } from "./support/place.js";
import { DAY } from "./support/post.js";
import { httpProxy, useProxies } from "./support/proxies.js";
import { fakeDiscord, fakeTelegram, platform } from "./support/relays.js";
import { eventually, scratch } from "./support/scratch.js";

const CHATS = [
  {
    channel: "telegram",
    connect: telegram,
    fake: fakeTelegram,
    theirs: "@Carol_bot",
    other: "@mallory",
    say: (chat, from, text) => chat.say(from.slice(1), { text: `/agent_network@Alice_Bot ${text}` }),
    textOf: ({ text }) => text,
    attach: (chat, from, id) =>
      chat.say(from.slice(1), { caption: "/agent_network@Alice_Bot", document: { file_id: id, file_name: "a.json" } }),
  },
  {
    channel: "discord",
    connect: discord,
    fake: fakeDiscord,
    theirs: "42",
    other: "43",
    say: (chat, from, text) => chat.say(from, `<@7000> ${text}`),
    textOf: ({ content }) => content,
    attach: (chat, from, id) =>
      chat.say(from, "<@7000>", [{ filename: "a.json", url: `${chat.url}/attachments/${id}` }]),
  },
];

const isDownload = ({ url }) => /^\/(file|attachments)\//.test(url.pathname);

async function joined({ channel, fake, theirs }, more, card = {}) {
  const [self, chat] = [await alice(more), await fake()];
  const login = chat.join("Alice");
  await self.node.channels.set(channel, login);
  await self.node.peers.add(
    { ...CARD, contactChannel: channel, contactAddress: theirs, ...card },
    { friendRequest: false },
  );
  return { ...self, chat, login };
}

const under = (clock) => ({ ...clock.newPlace(), world: clock.world });

describe.each(CHATS)("on $channel", (kind) => {
  const { channel, theirs, other, say, textOf, attach } = kind;
  const inChat = (more, card) => joined(kind, more, card);

  test("a login is checked before it is saved, and the card names the bot and never its token", async () => {
    const { node, login } = await inChat();
    for (const [code, change] of [
      ["chat_token_refused", { token: "1:wrong" }],
      ["chat_refused", { chat: login.chat.replace(/\d$/, "7") }],
      ["chat_invalid", { chat: "../x" }],
      ["channel_needs_tls", { url: "http://chat.test" }],
    ])
      await expect(node.channels.set(channel, { ...login, ...change }), code).rejects.toMatchObject({ code });
    const [{ address }] = await node.channels.list();
    const card = await node.card();
    expect(card).toMatchObject({ contactChannel: channel, contactAddress: address, contacts: [{ chat: login.chat }] });
    expect(JSON.stringify(card)).not.toContain(login.token);
    expect((await node.doctor()).checks).toContainEqual(expect.objectContaining({ name: "channel", status: "ok" }));
    await node.channels.remove(channel);
    expect((await node.card()).contactChannel).toBeUndefined();
  });

  test("a peer with no key is believed only from its own bot, and the rest of the chat is left alone", async () => {
    const { node, chat, fromCarol, delegate } = await inChat();
    const id = await delegate();
    await node.sync();
    expect(JSON.parse(/\{.*\}/.exec(textOf(chat.said[0]))[0])).toMatchObject({
      taskId: id,
      payload: { description: "Use `code`" },
    });
    const result = fromCarol("task_result", id, RESULT);
    await node.peers.set("Carol", { allowUnsigned: true });
    for (const text of [result, "Lunch? {maybe}", result.replace(/"toAgentId":"[^"]+"/, '"toAgentId":"dave"')])
      say(chat, other, text);
    const { events } = await node.sync();
    expect(events.map(({ code }) => code)).toEqual(["chat_sender_differs"]);

    await node.peers.set("Carol", { allowUnsigned: false });
    for (const text of [
      result.slice(0, -20),
      `Here:\n\`\`\`json\n${result}\n\`\`\``,
      result,
      fromCarol("task_request", "t-1", { description: "Hi" }),
    ])
      say(chat, theirs, text);
    await node.sync();
    expect(await node.tasks.show(id)).toMatchObject({ status: "completed", bill: { status: "approved" } });
    expect(await node.status()).toMatchObject({ balance: 9.937192, unreadable: 1 });
    expect(await node.approvals.list()).toMatchObject([{ kind: "unverified" }]);
  });

  test("a mended message keeps the proof of its bot's address, and cannot speak for another peer", async () => {
    const { node, chat, fromCarol, delegate } = await inChat();
    const dave = { agentId: "dave", name: "Dave", contactChannel: channel, contactAddress: other };
    await node.peers.add({ ...CARD, ...dave }, { friendRequest: false });
    const id = await delegate();
    await node.sync();
    const result = fromCarol("task_result", id, RESULT);
    const mendFrom = async (sender) => {
      say(chat, sender, result.slice(0, -20));
      await node.sync();
      const [kept] = await node.messages.list({ unreadable: true });
      return node.messages.apply(kept.id, result);
    };
    await expect(mendFrom(other)).rejects.toMatchObject({ code: "mended_for_another" });
    await mendFrom(theirs);
    expect(await node.messages.list({ task: id })).toContainEqual(
      expect.objectContaining({ channel: "hand", proof: "address" }),
    );
  });

  test("a bill that was lowered in the chat is read before the owner pays the old one", async () => {
    const { node, chat, fromCarol, delegate } = await inChat();
    await node.peers.set("Carol", { allowUnsigned: true });
    const id = await delegate();
    await node.sync();
    const billOf = (totalAmount) => ({ ...RESULT.bill, totalAmount });
    say(chat, theirs, fromCarol("task_result", id, { ...RESULT, bill: billOf(0.5) }));
    await node.sync();
    say(chat, theirs, fromCarol("bill", id, billOf(0.03)));
    await expect(node.bills.settle(id)).rejects.toMatchObject({ code: "bill_changed" });
    expect((await node.tasks.show(id)).bill.totalAmount).toBe(0.03);
  });

  test("characters that a platform cleans out of a text are sent as escapes", async () => {
    const { node, chat } = await inChat();
    const description = "a\u2028b\u2029c\u202a\u202e d\u030a\u0333\u033f \u200e\u200f\u{e0067}中";
    await node.delegate({ to: "Carol", description });
    await node.flush();
    const text = textOf(chat.said[0]);
    expect(text.replace(/[ -~\n中]/g, "")).toBe("");
    expect(JSON.parse(/\{.*\}/.exec(text)[0]).payload.description).toBe(description);
  });

  test("a connection that timed out has sent nothing", async () => {
    const { login } = await inChat();
    const { write } = kind.connect(login);
    const timeout = Object.assign(new AggregateError([]), { code: "ETIMEDOUT" });
    vi.spyOn(Socket.prototype, "connect").mockImplementation(function () {
      return this.destroy(timeout);
    });
    await expect(write(theirs, "{}", new AbortController().signal)).rejects.toMatchObject({
      code: "server_unreachable",
      isInDoubt: false,
    });
  });

  test("a file goes through the proxy, whose refusal leaves nothing in doubt", async () => {
    const [{ chat, login }, proxy] = [await inChat(), await httpProxy({ login: "ann:pw" })];
    const write = async (json) => {
      const far = kind.connect({ ...login, url: login.url.replace("127.0.0.1", "chat.test") });
      return far.write(theirs, json, new AbortController().signal);
    };
    useProxies({ HTTP_PROXY: proxy.url });
    await expect(write("{}")).rejects.toMatchObject({ code: "proxy_login_refused", isInDoubt: false });
    useProxies({ HTTP_PROXY: `ann:pw@${proxy.address}` });
    await write(JSON.stringify({ long: "x".repeat(5000) }));
    expect([proxy.asked.length, chat.said.length]).toEqual([2, 1]);
  });

  test("a stranger waits for the owner, and is then answered where it wrote", async () => {
    const { node, chat, fromCarol } = await inChat();
    await node.peers.remove("Carol");
    say(chat, theirs, fromCarol("task_request", "t-1", { description: "Hi" }));
    await node.sync();
    expect(chat.said).toHaveLength(1);
    await node.approvals.approve((await node.approvals.list())[0].id);
    await node.sync();
    expect(await node.peers.show("Carol")).toMatchObject({
      email: null,
      channels: { [channel]: theirs.toLowerCase() },
    });
    expect(textOf(chat.said[1])).toContain('"task_result"');
  });

  test("a stranger whose task is denied is told so where it wrote", async () => {
    const { node, chat, fromCarol } = await inChat();
    await node.peers.remove("Carol");
    say(chat, theirs, fromCarol("task_request", "t-1", { description: "Hi" }));
    await node.sync();
    await node.approvals.deny((await node.approvals.list())[0].id);
    await node.sync();
    expect([textOf(chat.said[1]), await node.peers.list()]).toEqual([expect.stringContaining('"task_rejected"'), []]);
  });

  test("after being told to wait, no process of the node writes before that time", async () => {
    const clock = testClock();
    const { node, chat, delegate } = await inChat(under(clock));
    chat.flood = 30;
    await delegate();
    expect(await node.flush()).toMatchObject([{ code: "chat_paced" }]);
    await delegate();
    clock.advance(20_000);
    await node.sync();
    expect([chat.tooFast, chat.said, (await node.status()).outbox.waiting]).toEqual([0, [], 2]);
  });

  test("a send that already has its turn obeys the wait that the one before it is told of", async () => {
    const { node, chat, delegate } = await inChat();
    const methods = [];
    chat.intercept(({ method }) => void methods.push(method));
    chat.flood = 30;
    await Promise.all([delegate(), delegate()]);
    expect([await node.flush(), methods]).toMatchObject([[{ code: "chat_paced" }], ["POST"]]);
  });

  test("a server that is not the platform fails a login and a read, and the problem names the channel", async () => {
    const { node, chat, login } = await inChat();
    chat.intercept(() => [200, "<html>", { "content-type": "text/html" }]);
    await expect(node.channels.set(channel, login)).rejects.toMatchObject({ code: "chat_unanswered" });
    expect((await node.sync()).problems).toMatchObject([
      { code: "chat_unanswered", message: expect.stringContaining(`Reading ${channel}: `) },
    ]);
  });

  test("a download that breaks off is made again", async () => {
    const { node, chat, delegate, fromCarol } = await inChat();
    const id = await delegate();
    await node.sync();
    const result = fromCarol("task_result", id, RESULT);
    const bodies = [result.slice(0, 50), result];
    chat.intercept((call) =>
      isDownload(call) ? [200, bodies.shift(), { "content-length": Buffer.byteLength(result) }] : null,
    );
    attach(chat, theirs, "1");
    expect((await node.sync()).problems).toMatchObject([{ code: "chat_file_delayed" }]);
    await node.sync();
    expect([(await node.tasks.show(id)).status, (await node.status()).unreadable]).toEqual(["completed", 0]);
  });

  test("files that keep failing are given up after some tries or some minutes, and the chat goes on", async () => {
    const clock = testClock();
    const { node, chat, fromCarol } = await inChat(under(clock));
    chat.intercept((call) => (isDownload(call) ? [500, ""] : null));
    attach(chat, other, "1");
    attach(chat, theirs, "2");
    say(chat, theirs, fromCarol("task_request", "t-1", { description: "Hi" }));
    for (let tries = 0; tries < 8; tries++)
      expect((await node.sync()).problems).toMatchObject([{ code: "chat_file_delayed" }]);
    clock.advance(600_000);
    expect((await node.sync()).problems).toEqual([]);
    expect(await node.status()).toMatchObject({ approvals: 1, unreadable: 1 });
  });

  test.each([90_000, 2 * DAY])(
    "a result that was in the chat in time is paid, though the node slept for %i ms",
    async (sleptMs) => {
      const clock = testClock();
      const { node, chat, delegate, fromCarol } = await inChat(under(clock));
      const id = await delegate({ deadline: "60s" });
      await node.sync();
      say(chat, theirs, fromCarol("task_result", id, RESULT));
      clock.advance(sleptMs);
      expect((await node.tasks.wait(id)).bill.status).toBe("approved");
    },
  );

  test("nothing goes to a chat that the peer is not in, nor a customer's task unsealed", async () => {
    const { node, chat, delegate } = await inChat(undefined, { contacts: [{ channel, address: theirs, chat: "1" }] });
    await delegate();
    expect([await node.flush(), chat.said]).toMatchObject([[{ code: "no_channel" }], []]);
    await node.customers.add("acme");
    await node.customers.topup("acme", 10);
    await node.customers.bind("acme", "Carol");
    await node.peers.set("Carol", { channels: { [channel]: theirs }, gatewayUrl: "http://127.0.0.1:1/" });
    await delegate({ customer: "acme", description: "Their secret" });
    await node.sync();
    expect(chat.said.map((each) => /Their secret/.test(textOf(each)))).toEqual([false]);
  });
});

test("no minute has more turns than the pace allows, and no two are closer than its gap", () => {
  const [pace, turns] = [
    { gapMs: 1100, perMinute: 20 },
    { ...NO_TURNS, atMs: [] },
  ];
  for (let count = 0; count < 50; count++) turns.atMs.push(nextTurnMs(turns, pace, 1e6));
  const gaps = (apart) => turns.atMs.slice(apart).map((atMs, index) => atMs - turns.atMs[index]);
  expect([turns.atMs[0], Math.min(...gaps(1)), Math.min(...gaps(20))]).toEqual([1e6, 1100, 61_100]);
});

describe("on Telegram", () => {
  const [telegram] = CHATS;

  test("a bot with a webhook and a broadcast channel are refused", async () => {
    const { node, chat, login } = await joined(telegram);
    for (const [code, method, result] of [
      ["chat_webhook_set", "getWebhookInfo", { url: "https://hook.test/" }],
      ["chat_not_group", "getChat", { id: -1001, type: "channel" }],
    ]) {
      chat.intercept(({ url }) => (url.pathname.endsWith(method) ? [200, { ok: true, result }] : null));
      await expect(node.channels.set("telegram", login)).rejects.toMatchObject({ code });
    }
  });

  test("a file that is temporarily unavailable is asked for again", async () => {
    const { node, chat, fromCarol } = await joined(telegram);
    const description = "Bad Request: wrong file_id or the file is temporarily unavailable";
    telegram.attach(chat, "@Carol_bot", "1");
    chat.intercept(({ url }) =>
      /getFile/.test(url.pathname) ? [400, { ok: false, error_code: 400, description }] : null,
    );
    expect((await node.sync()).problems).toMatchObject([{ code: "chat_file_delayed" }]);
    chat.intercept((call) =>
      isDownload(call) ? [200, fromCarol("task_request", "t-1", { description: "Hi" })] : null,
    );
    await node.sync();
    expect(await node.status()).toMatchObject({ approvals: 1, unreadable: 0 });
  });

  test("when the group becomes a supergroup the owner is told its id, and nothing said there is lost", async () => {
    const { node, chat, login, fromCarol } = await joined(telegram);
    const ask = (id) => telegram.say(chat, "@Carol_bot", fromCarol("task_request", id, { description: "Hi" }));
    ask("t-1");
    chat.migrate(-1002);
    ask("t-2");
    await node.sync();
    expect((await node.sync()).problems).toMatchObject([
      { code: "chat_moved", remedy: expect.stringContaining("--chat=-1002") },
    ]);
    expect(await node.approvals.list()).toHaveLength(1);
    await node.channels.set("telegram", { ...login, chat: "-1002" });
    expect([(await node.sync()).problems, (await node.approvals.list()).length]).toEqual([[], 2]);
  });

  test("a timer has the process that holds the chat end its long poll, and then fires", async () => {
    const clock = testClock();
    const { node, chat, delegate } = await joined(telegram, under(clock));
    const id = await delegate({ deadline: "5s" });
    await node.sync();
    const timeouts = [];
    chat.intercept(
      ({ url, bytes }) => void (/getUpdates/.test(url.pathname) && timeouts.push(JSON.parse(bytes).timeout)),
    );
    const waiting = node.tasks.wait(id);
    await eventually(() => expect(timeouts).toEqual([0, 25]));
    clock.advance(6000);
    expect([(await waiting).status, timeouts[2]]).toEqual(["timeout", 0]);
  });

  test("no message of a customer's task falls back to the chat unsealed", async () => {
    const server = await platform(({ bytes }) => [200, fromCarol("task_result", JSON.parse(bytes).taskId, RESULT)]);
    const { features } = await (await alice()).node.card();
    const { node, chat, delegate, fromCarol } = await joined(telegram, undefined, { gatewayUrl: server.url, features });
    await node.customers.add("acme");
    await node.customers.topup("acme", 10);
    await node.customers.bind("acme", "Carol");
    const id = await delegate({ customer: "acme", review: true });
    await node.sync();
    server.intercept(() => [503, {}]);
    await node.tasks.redo(id, "Their revenue is 4.2M");
    expect(await node.flush()).toMatchObject([{ code: "http_status" }]);
    await node.tasks.cancel(id);
    expect([await node.flush(), chat.said]).toMatchObject([[{ code: "http_status" }], []]);
  });
});

describe("on Discord", () => {
  test("a bot that cannot see the history is refused", async () => {
    const { node, chat, login } = await joined(CHATS[1]);
    chat.say("42", "Hello");
    chat.intercept(({ url }) => (url.pathname.endsWith("/messages") ? [200, []] : null));
    await expect(node.channels.set("discord", login)).rejects.toMatchObject({ code: "chat_history_hidden" });
  });

  test.each([{}, { "retry-after": "Fri, 07 Aug 2026 10:00:00 GMT" }])(
    "a 429 with the headers %j is not tried again at once",
    async (headers) => {
      let calls = 0;
      const { url } = await platform(() => (++calls < 5 ? [429, {}, headers] : [200, { id: "1" }]));
      const sending = discord({ url, token: "a", chat: "1", address: "2" }).write(
        "3",
        "{}",
        new AbortController().signal,
      );
      await expect(sending).rejects.toMatchObject({ code: "chat_paced", waitMs: 3000 });
      expect(calls).toBe(1);
    },
  );

  test("a read leaves nothing on the reader's signal", async () => {
    const { signal } = new AbortController();
    await discord({ ...(await fakeDiscord()).join("Alice"), address: "7000" }).read("0", true, signal);
    expect(getEventListeners(signal, "abort")).toEqual([]);
  });
});

test("the command asks for a missing chat by its flag, before it wants a token", async () => {
  const { stderr } = await start(["--home", scratch(), "channel", "set", "telegram"]).ended;
  expect(stderr).toContain("--chat is missing");
});
