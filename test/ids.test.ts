// An id cannot be guessed where it proves a sender, never comes twice, and stands for one request.

import { cpSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { createNode, openNode } from "../src/api/open.js";
import { startMailServer } from "../src/demo/mail-server.js";
import { cardOf, completed, failed, httpGuest, request, SEARCH } from "./support/guests.js";
import { gateway, mailTray } from "./support/host.js";
import { tamper } from "./support/place.js";
import { carry, DAY, MINUTE, plainPeer, postOffice, settle, typesOf } from "./support/post.js";
import { freePort, httpServer, scratch } from "./support/scratch.js";
import { hostOf, worker } from "./support/workflow.js";

const GUEST = "guest@guest.test";
const REUSED = { code: "id_reused" };

async function hostByMail() {
  const { sent, channels } = mailTray();
  const host = await gateway({ channels });
  const { warnings } = await host.node.peers.add(cardOf("guest", { type: "email", address: GUEST }));
  const reply = (id, body = completed({ task_id: id })) => host.mail(GUEST, `[BossAgents-Result] ${id} | done`, body);
  return { host, sent, reply, warnings };
}

test("a guest's From line and a task's number do not forge its result", async () => {
  const { host, sent, reply, warnings } = await hostByMail();
  const id = await host.dispatch();
  await reply("task-20261225-001");
  expect(await host.task(id)).toMatchObject({ status: "dispatched" });
  expect([sent[0].body.task_id, warnings]).toEqual([expect.stringMatching(/^task-20261225-001-[0-9a-f]{24}$/), []]);
  await reply(sent[0].body.task_id);
  expect(await host.task("task-20261225-001")).toMatchObject({ taskId: id, status: "completed" });
});

test.each(["report-1", "00000000-0000-4000-8000-000000000000", `task-20261225-001-${"0".repeat(24)}`, "x".repeat(128)])(
  "the chosen id %s does not prove a mail, and what was mailed for it does",
  async (id) => {
    const { host, sent, reply } = await hostByMail();
    await host.dispatch({ id });
    expect(await reply(id)).toMatchObject({ outcome: "needs_attention" });
    await reply(sent[0].body.task_id, failed(sent[0].body));
    await host.pass(30);
    expect(sent[1].body.task_id).toBe(sent[0].body.task_id);
    expect(await reply(sent[1].body.task_id)).toMatchObject({ outcome: "applied", taskId: id });
    expect(await host.task(id)).toMatchObject({ status: "completed" });
  },
);

test("a chosen id goes by HTTP as it is, and by the fallback with its secret", async () => {
  const [host, web, post] = [await gateway(), await httpGuest("web"), await startMailServer(["node@host.test", GUEST])];
  onTestFinished(post.close);
  await host.node.setMail(post.mailbox("node@host.test").account);
  const down = `http://127.0.0.1:${await freePort()}`;
  await host.node.peers.add(cardOf("guest", { type: "http", url: down, fallback: { type: "email", address: GUEST } }));
  await host.node.peers.add(web.card);
  await host.dispatch({ id: "one", to: "web" });
  const [{ body }] = (await host.task(await host.dispatch({ id: "two", to: "guest" }))).messages;
  const reply = (id) => host.mail(GUEST, `[BossAgents-Result] ${id} | completed`, completed({ task_id: id }));
  expect([web.tasks[0].task_id, (await reply("two")).outcome]).toEqual(["one", "needs_attention"]);
  expect(await reply(body.task_id)).toMatchObject({ outcome: "applied", taskId: "two" });
});

test.each(["mail", "http"])(
  "a chosen id that first went by %s is the same in a retry by the other way",
  async (first) => {
    const [host, post] = [await gateway(), await startMailServer(["node@host.test", GUEST])];
    onTestFinished(post.close);
    await host.node.setMail(post.mailbox("node@host.test").account);
    const web = await httpGuest("guest", (task, response) =>
      response.end(JSON.stringify(first === "http" ? failed(task) : completed(task))),
    );
    const [up, down] = [web.card.endpoint.url, `http://127.0.0.1:${await freePort()}`];
    const moveTo = (url) =>
      host.node.peers.add(cardOf("guest", { type: "http", url, fallback: { type: "email", address: GUEST } }));
    await moveTo(first === "http" ? up : down);
    const [{ body }] = (await host.task(await host.dispatch({ id: "one" }))).messages;
    if (first === "mail") await host.mail(GUEST, `[BossAgents-Result] ${body.task_id} | failed`, failed(body));
    await moveTo(first === "http" ? down : up);
    await host.pass(30);
    const { messages, status } = await host.task("one");
    const requests = messages.filter(({ direction }) => direction === "out");
    expect(requests.map((each) => each.body.task_id)).toEqual([body.task_id, body.task_id]);
    expect([new Set(requests.map(({ channel }) => channel)).size, status]).toEqual([
      2,
      first === "http" ? "dispatched" : "completed",
    ]);
  },
);

test("the result of a task that was mailed under a bare number waits for the owner", async () => {
  const { host, reply } = await hostByMail();
  await host.dispatch({ id: "task-20261225-007" });
  await reply("task-20261225-007");
  const [question] = await host.node.approvals.list();
  expect(question).toMatchObject({ kind: "unverified", result: { content: '{"summary":"三家厂商"}' } });
  await host.node.approvals.approve(question.id);
  expect(await host.task("task-20261225-007")).toMatchObject({ status: "completed" });
});

test("another guest is told a related task's whole id only once that task has ended", async () => {
  const { host, sent, reply } = await hostByMail();
  await host.node.peers.add(cardOf("other", { type: "email", address: "other@other.test" }));
  const [open, ended] = [await host.dispatch({ to: "guest" }), await host.dispatch({ to: "guest" })];
  await reply(ended);
  await host.dispatch({ to: "guest", id: "chosen" });
  await host.dispatch({ to: "other", parent: open, related: [open, ended, "chosen"] });
  await host.dispatch({ to: "guest", parent: open, related: ["chosen"] });
  const [, , chosen, other, same] = sent.map(({ body }) => body);
  const cut = open.slice(0, -16);
  expect(other.context).toMatchObject({ parent_task_id: cut, related_tasks: [cut, ended, "chosen"] });
  expect(same.context).toMatchObject({ parent_task_id: open, related_tasks: [chosen.task_id] });
  expect(await reply(cut)).toMatchObject({ outcome: "ignored" });
});

test("each customer's tasks and runs are numbered apart", async () => {
  const host = await hostOf([await worker("guest", ["web-search"])]);
  const numbers = [];
  for (const customer of ["acme", "globex"]) {
    await host.node.customers.add(customer);
    await host.node.customers.bind(customer, "guest");
    const run = await host.run({ steps: [{ id: "a", capability: "web-search", input: {} }] }, { customer });
    numbers.push(run.runId.slice(0, 16), run.steps[0].taskId.slice(0, 17));
  }
  expect(numbers).toEqual(["run-20261225-001", "task-20261225-001", "run-20261225-001", "task-20261225-001"]);
});

test("a node whose folder is put back gives no id a second time", async () => {
  const guest = await worker("guest", ["web-search"]);
  const [home, backup] = [scratch(), scratch()];
  const first = await createNode({ home, databaseUrl: "", name: "Host", url: "http://127.0.0.1:9" });
  await first.peers.add(guest.card);
  await first.close();
  cpSync(home, backup, { recursive: true });
  const runIds = [];
  for (const folder of [home, backup]) {
    const node = await openNode({ home: folder, databaseUrl: "" });
    onTestFinished(() => node.close());
    runIds.push((await node.workflows.run({ steps: [{ id: "a", capability: "web-search", input: {} }] })).runId);
    await node.flush();
  }
  expect(new Set([...runIds, ...guest.tasks.map(({ task_id }) => task_id)]).size).toBe(4);
});

test("a used id gives its task for the same request and a conflict for any other, also without its text", async () => {
  const office = postOffice();
  const { alice, bob } = await office.pair();
  const file = (text) => [{ name: "a.txt", bytes: Buffer.from(text) }];
  const order = { id: "t", input: { a: 1, b: 2 }, files: file("one"), deadline: "2h" };
  const changes = [{ description: "Other." }, { input: { a: 2 } }, { files: file("two") }, { budget: 2 }];
  await alice.delegate(bob, order);
  await settle(alice, bob);
  await alice.node.config.set("retentionDays", 1);
  for (const days of [0, 30]) {
    office.advance(days * DAY);
    await alice.round();
    expect(await alice.delegate(bob, { ...order, input: { b: 2, a: 1 } })).toBe("t");
    for (const change of changes)
      await expect(alice.delegate(bob, { ...order, ...change })).rejects.toMatchObject(REUSED);
  }
  expect([(await alice.task("t")).bodiesDroppedAt, bob.jobs.length]).toEqual([expect.any(String), 1]);
});

test("a task that was stored with no digest is compared by its text", async () => {
  const { alice, bob } = await postOffice().pair();
  await alice.delegate(bob, { id: "t" });
  const [letter] = await carry(alice, bob);
  for (const agent of [alice, bob]) tamper(agent, `update tasks set terms = replace(terms, '"digest"', '"unused"')`);
  expect(await alice.delegate(bob, { id: "t" })).toBe("t");
  await expect(alice.delegate(bob, { id: "t", description: "Other." })).rejects.toMatchObject(REUSED);
  expect(await bob.receive(letter)).toMatchObject({ outcome: "duplicate" });
});

test("a used run id gives its run for the same request and a conflict for any other, also without its text", async () => {
  const host = await hostOf([await worker("guest", ["web-search"])]);
  const flow = (topic) => ({ steps: [{ id: "a", capability: "web-search", input: { topic } }] });
  await host.run(flow("one"), { id: "r" });
  await host.node.config.set("retentionDays", 1);
  for (const days of [0, 30]) {
    await host.pass(days * 86_400);
    expect(await host.workflows.run(flow("one"), { id: "r" })).toMatchObject({ runId: "r", status: "completed" });
    await expect(host.workflows.run(flow("two"), { id: "r" })).rejects.toMatchObject(REUSED);
  }
});

test("a guest turns away another request under a used id, and still answers the first", async () => {
  const jobs = [];
  const guest = await gateway({ provider: (job) => ({ result: { seen: job.input, run: jobs.push(job) } }) });
  const host = await httpServer((_request, response) => response.end("{}"));
  await guest.node.capabilities.add({ ...SEARCH, output_schema: undefined });
  await guest.node.peers.addCaller({ id: "host", dialect: "bossagents", origins: [host.url] });
  const { key } = await guest.node.peers.issueKey("host");
  const post = async (topic, customer, path) => {
    const body = {
      task_id: "task-20261225-018",
      capability_id: "web-search",
      input: { topic },
      context: { customer_id: customer },
      callback: { type: "http", url: `${host.url}/${path}` },
    };
    const answer = await request(`${guest.url}/api/v1/task`, { headers: { "X-Agent-Key": key }, body });
    await guest.pass(0);
    return answer;
  };
  await post("a", "acme", "first");
  const conflict = { status: 409, body: { error: { code: "INVALID_INPUT", retryable: false } } };
  expect([await post("b", "acme", "other"), await post("a", "globex", "other")]).toMatchObject([conflict, conflict]);
  expect(await post("a", "acme", "again")).toMatchObject({ status: 202 });
  await guest.node.config.set("retentionDays", 1);
  await guest.pass(30 * 86_400);
  expect(await post("b", "acme", "other")).toMatchObject(conflict);
  expect([jobs.length, host.requests.map(({ url }) => url)]).toEqual([1, ["/first", "/again"]]);
});

test("by mail, a guest answers a used id with a failure and not with the old result", async () => {
  const { sent, channels } = mailTray();
  const guest = await gateway({ channels, provider: () => ({ result: "For acme." }) });
  await guest.node.peers.addCaller({
    id: "host",
    dialect: "bossagents",
    address: "host@host.test",
    allowUnsigned: true,
  });
  for (const topic of ["acme", "globex", "acme"]) {
    await guest.mail("host@host.test", "[BossAgents-Task] t", { task_id: "t", capability_id: "any", input: { topic } });
    await guest.pass(0);
  }
  expect(sent.map(({ body }) => body.error?.code ?? body.output.result)).toEqual([
    "For acme.",
    "INVALID_INPUT",
    "For acme.",
  ]);
});

test("a friend who has forgotten a task and uses its id again is refused, and pays nothing", async () => {
  const office = postOffice();
  const { alice, bob } = await office.pair();
  await alice.delegate(bob, { id: "t" });
  await settle(alice, bob);
  tamper(alice, `update tasks set "taskId" = 'forgotten'`);
  await alice.delegate(bob, { id: "t", description: "Something else." });
  await carry(alice, bob);
  // The answer is lost, and the repeated request brings it again.
  expect(typesOf(await bob.round())).toEqual(["task_rejected"]);
  office.advance(10 * MINUTE);
  await settle(alice, bob);
  expect(await alice.task("t")).toMatchObject({ status: "rejected", result: null });
  expect([bob.jobs.length, (await alice.funds()).held]).toEqual([1, 0]);
});

test("a request under the message id of another is refused, not taken for its repeat", async () => {
  const [bob, carol] = [await postOffice().agent("Bob"), plainPeer()];
  await bob.know(carol, { allowUnsigned: true });
  for (const id of ["one", "two"]) {
    const letter = carol.letter(bob, "task_request", id, { description: `Do ${id}.` });
    await bob.receive({ ...letter, body: { ...letter.body, messageId: "m" } });
  }
  const answers = (await bob.round()).map(({ body }) => `${body.taskId} ${body.messageType}`);
  expect(answers.sort()).toEqual(["one task_result", "two task_rejected"]);
});
