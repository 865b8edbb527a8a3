// The mail channel against the demo's servers. test/mail/ has the same against Postfix and Dovecot.

import { expect, onTestFinished, test, vi } from "vitest";
import { fail } from "../src/base/error.js";
import { compose } from "../src/channel/mail/sender/compose.js";
import { startMailServer } from "../src/demo/mail-server.js";
import { Engine } from "../src/engine/engine.js";
import { receive } from "../src/engine/inbound/receive.js";
import { createNode, openNode } from "../src/index.js";
import { testClock } from "./support/place.js";
import { ANSWER, BILL, HOUR, plainPeer } from "./support/post.js";
import { eventually } from "./support/scratch.js";

const ADDRESS = "bob@example.test";

async function setUp(before = async () => {}) {
  const carol = plainPeer();
  const mail = await startMailServer([ADDRESS, carol.address]);
  onTestFinished(mail.close);
  const { account, imap } = mail.mailbox(ADDRESS);
  const clock = testClock();
  const options = { ...clock.newPlace(), lang: "en", world: clock.world, provider: () => ANSWER };
  const node = await createNode({ ...options, name: "Bob", topup: 10 });
  onTestFinished(() => node.close());
  const self = { id: (await node.card()).agentId };
  const arrive = async ({ from, subject, body, text = JSON.stringify(body) }, date = new Date()) =>
    imap.appendMessage("INBOX", [], date, (await compose(from, ADDRESS, { subject, text })).raw.toString("latin1"));
  const request = (id, more) => carol.letter(self, "task_request", id, { title: "Rivals", ...more });
  const taskIds = async () => (await node.tasks.list()).map(({ taskId }) => taskId).reverse();
  await before({ arrive, request });
  await node.setMail(account);
  await node.peers.add(carol.card, { allowUnsigned: true, friendRequest: false });
  return { node, options, self, carol, mail, account, imap, clock, arrive, request, taskIds };
}

test("mail from before the mailbox was set is not answered, and setting it again skips nothing", async () => {
  const { node, account, arrive, request, taskIds } = await setUp(({ arrive, request }) => arrive(request("old")));
  await arrive(request("new"));
  await node.setMail(account);
  await node.sync();
  expect(await taskIds()).toEqual(["new"]);
});

test("a renumbered inbox is read again, which loses nothing and repeats nothing", async () => {
  const { node, imap, arrive, request, taskIds } = await setUp(({ arrive, request }) =>
    arrive(request("old"), new Date(Date.now() - HOUR)),
  );
  await arrive(request("first"));
  await node.sync();
  await arrive(request("second"));
  const inbox = imap.getMailbox("INBOX");
  inbox.uidvalidity += 1;
  for (const [index, message] of inbox.messages.reverse().entries()) message.uid = index + 1;
  await node.sync();
  expect(await taskIds()).toEqual(["first", "second"]);
  expect(await node.audit.list({ action: "message_sent" })).toHaveLength(2);
});

test("a bad mail never blocks the next", async () => {
  const { node, arrive, request, taskIds } = await setUp();
  await node.config.set("maxMessageBytes", 20_000);
  await arrive({ ...request("a"), text: '{"protocol": ' });
  await arrive({ ...request("b"), text: "[".repeat(100) });
  await arrive(request("c", { description: "x".repeat(30_000) }));
  await arrive(request("../x"));
  await arrive(request("good"));
  await node.sync();
  expect(await taskIds()).toEqual(["good"]);
  const unreadable = (await node.messages.list()).filter(({ state }) => state === "unreadable");
  expect(unreadable.map(({ problem }) => problem.code).reverse()).toEqual([
    "json_malformed",
    "json_too_deep",
    "mail_too_large_to_read",
    "id_invalid",
  ]);
});

test("a burst is taken in the order in which it came, around the owner's own mail and a large one", async () => {
  const { node, arrive, request, taskIds } = await setUp();
  const ids = Array.from({ length: 90 }, (_, index) => `task-${index}`);
  for (const [index, id] of ids.entries()) {
    if (index === 85) await arrive({ from: "aunt@example.test", subject: "Dinner", text: "On Friday?" });
    // A longer one takes longer to read, so those behind it are ready first.
    await arrive(request(id, { description: "x ".repeat(index === 87 ? 20_000 : index % 4 === 1 ? 1 : 6500) }));
  }
  await node.sync();
  expect(await taskIds()).toEqual(ids);
});

test("a mail whose commit fails is not overtaken by a later one about the same task", async () => {
  const { node, carol, self, arrive, request, taskIds } = await setUp();
  await arrive(request("first"));
  await arrive({
    ...carol.letter(self, "task_cancel", "first", { reason: "No need" }),
    subject: "Agent-Network-Cancel: first",
  });
  const { runConcurrently: run } = Engine.prototype;
  const taken = [];
  const spy = vi.spyOn(Engine.prototype, "runConcurrently").mockImplementation(function (handler, ...args) {
    if (handler !== receive) return run.call(this, handler, ...args);
    const down = () => fail("store_failed", { path: "the database", detail: "down" });
    return run.call(this, taken.push(args[0].inbound.message.type) === 1 ? down : handler, ...args);
  });
  onTestFinished(() => spy.mockRestore());
  await expect(node.sync()).rejects.toMatchObject({ code: "store_failed" });
  await node.sync();
  expect([taken, await taskIds()]).toEqual([["request", "request", "cancel"], ["first"]]);
});

test("a result that reached the mailbox in time is paid, though the node slept through the deadline", async () => {
  const { node, self, carol, clock, arrive } = await setUp();
  const { taskId } = await node.delegate({ to: "Carol", description: "List them.", deadline: "1h" });
  await node.flush();
  await arrive(carol.letter(self, "task_result", taskId, { status: "completed", result: "Three.", bill: BILL }));
  clock.advance(5 * HOUR);
  expect(await node.tasks.wait(taskId)).toMatchObject({ status: "completed", bill: { status: "approved" } });
});

test("while the mailbox cannot be read, no deadline fires and the owner is told", async () => {
  const { node, mail, clock } = await setUp();
  const { taskId } = await node.delegate({ to: "Carol", description: "List them.", deadline: "1h" });
  await node.flush();
  await mail.close();
  clock.advance(5 * HOUR);
  await expect(node.sync()).rejects.toMatchObject({ code: "server_unreachable" });
  expect([(await node.tasks.show(taskId)).status, (await node.status()).mail.problem.code]).toEqual([
    "dispatched",
    "server_unreachable",
  ]);
});

test("a running node keeps one connection, serves another process's sync, and comes back after losing it", async () => {
  const { node, options, imap, arrive, request, taskIds } = await setUp();
  const sockets = [];
  imap.connectionHandlers.push(({ socket }) => sockets.push(socket));
  await node.config.set("mailPollSeconds", 3600);
  node.run();
  await eventually(() => expect(sockets).toHaveLength(1));
  await arrive(request("idle"));
  await eventually(async () => expect(await taskIds()).toEqual(["idle"]));
  const twin = await openNode(options);
  await twin.sync().finally(() => twin.close());
  expect(sockets).toHaveLength(1);
  sockets[0].destroy();
  await arrive(request("after"));
  await eventually(async () => expect(await taskIds()).toEqual(["idle", "after"]));
});

test("a wrong password saves nothing, and an unknown recipient fails the task with the server's words", async () => {
  const { node, account } = await setUp();
  await expect(node.setMail({ ...account, password: "wrong" })).rejects.toMatchObject({ code: "mail_login_refused" });
  await node.peers.set("Carol", { email: "nobody@example.test" });
  const { taskId } = await node.delegate({ to: "Carol", description: "List them." });
  expect((await node.tasks.wait(taskId)).error).toMatchObject({
    code: "DELIVERY_FAILED",
    message: expect.stringContaining("No such mailbox"),
  });
});
