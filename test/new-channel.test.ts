// All that a new chat takes: what its folder declares, and a line in channel/index.ts.

import { expect, onTestFinished, test } from "vitest";
import { chatRelay } from "../src/channel/chat/index.js";
import { CHANNELS } from "../src/channel/index.js";
import { createNode } from "../src/index.js";
import { newPlace } from "./support/place.js";
import { ANSWER, BILL } from "./support/post.js";

/** A notice board in memory, on which a bot's token is also its name. */
const posts = [];
const board = chatRelay({
  name: "board",
  usualUrl: "https://board.test",
  chatForm: /^\w+$/,
  addressForm: (given) => /^#\w+$/.exec(given.toLowerCase())?.[0],
  connect: async ({ token, chat, address }) => ({
    name: "Board",
    pace: { gapMs: 0, perMinute: 100 },
    maxFileBytes: 100_000,
    pollMs: 100,
    check: async () => ({ address: `#${token}`, chat, cursor: String(posts.length) }),
    write: async (to, text) =>
      String(posts.push({ id: String(posts.length + 1), from: address, to, text, atMs: Date.now(), file: null })),
    read: async (cursor) => ({
      posts: posts.slice(Number(cursor)).filter(({ to }) => to === address),
      cursor: String(posts.length),
      isAll: true,
    }),
  }),
});

async function onBoard(name) {
  const node = await createNode({ ...newPlace(), name, topup: 10, provider: () => ANSWER });
  onTestFinished(() => node.close());
  await node.channels.set("board", { token: name.toLowerCase(), chat: "hall" });
  return node;
}

test("a chat that is only declared and listed makes friends, and carries a task and its payment", async () => {
  CHANNELS.push(board);
  onTestFinished(() => CHANNELS.pop());
  const [alice, bob] = [await onBoard("Alice"), await onBoard("Bob")];
  const takeTurns = async () => {
    for (const node of [alice, bob, alice, bob]) await node.sync();
  };

  await alice.peers.add((await bob.invite()).invite);
  await takeTurns();
  expect((await bob.peers.show("Alice")).channels).toEqual({ board: "#alice" });

  const { taskId } = await alice.delegate({ to: "Bob", description: "List the rivals." });
  await takeTurns();
  expect(await alice.tasks.show(taskId)).toMatchObject({ status: "completed", result: { content: ANSWER.result } });
  expect((await bob.ledger.show()).balance).toBe(10 + BILL.totalAmount);
});
