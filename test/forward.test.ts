// A server passes its tasks on to a laptop that has only a mailbox, and so publishes it as an A2A agent.

import { expect, onTestFinished, test } from "vitest";
import { startMailServer } from "../src/demo/mail-server.js";
import { createNode, serve } from "../src/index.js";
import { sdkClient } from "./support/a2a.js";
import { BILLING } from "./support/a2a-server.js";
import { pair, served } from "./support/admin.js";
import { ask, expectAgreement, gate, refusalOf, using, worker } from "./support/hiring.js";
import { newPlace } from "./support/place.js";
import { eventually } from "./support/scratch.js";

const translate = ({ description, questions, files, history }) => {
  if (description === "No.") return { reject: "Not my field." };
  if (description === "Ask." && !questions) return { question: "哪种语言？" };
  const said = [description, questions?.[0].answer, files[0]?.text, history?.[0].result].filter(Boolean).join(" ");
  return { ...using(1000, said), files: files.map(({ name }) => ({ name, content: "译" })) };
};

/** Alice is a friend of the server, which forwards to the laptop by HTTP. */
async function forwarding(work = translate) {
  const [alice, server, laptop] = [
    await worker("Alice"),
    await served("Server", { topup: 10 }),
    await worker("Laptop", work),
  ];
  await pair(server, laptop);
  await server.node.setRunner({ kind: "forward", to: "Laptop" });
  await pair(alice, server);
  return { alice, server, laptop };
}

test("the SDK's client gets a result from a node that has only a mailbox, with a question, files and a follow-up", async () => {
  const mail = await startMailServer(["server@example.test", "laptop@example.test"]);
  onTestFinished(mail.close);
  const [server, jobs] = [await served("Server", { topup: 10 }), []];
  const laptop = await createNode({
    ...newPlace(),
    name: "Laptop",
    provider: (job) => jobs.push(job) && translate(job),
  });
  await server.node.setMail(mail.mailbox("server@example.test").account);
  await laptop.setMail(mail.mailbox("laptop@example.test").account);
  const { gatewayUrl: _, ...byMail } = await server.node.card();
  await laptop.peers.add(byMail, { friendRequest: false });
  await server.node.peers.add(await laptop.card(), { friendRequest: false });
  await server.node.setRunner({ kind: "forward", to: "Laptop" });
  const running = await serve(laptop, { port: 0 });
  onTestFinished(() => running.close().then(() => laptop.close()));

  const card = await (await fetch(`${server.url}/.well-known/agent-card.json`)).json();
  expect(card.description).toBe("This agent passes its tasks on to Laptop. 本智能体会把任务转交给 Laptop。");
  await server.node.peers.addCaller({ id: "sdk", dialect: "a2a" });
  const client = await sdkClient(server.url, (await server.node.peers.issueKey("sdk")).key);
  const attached = { raw: Buffer.from("原文").toString("base64"), filename: "a.txt", mediaType: "text/plain" };
  const asked = await client.send({ parts: [{ text: "Ask." }, attached] });
  expect(asked.status).toMatchObject({
    state: "TASK_STATE_INPUT_REQUIRED",
    message: { parts: [{ text: "哪种语言？" }] },
  });
  const done = await client.send({ taskId: asked.id, parts: [{ text: "French" }] });
  expect(done.artifacts.map(({ parts: [part] }) => part.text ?? part.filename)).toEqual(["Ask. French 原文", "a.txt"]);

  // It has asked for a bill, and knows no cost trees.
  const next = await client.send({
    contextId: done.contextId,
    parts: [{ text: "Shorter." }],
    metadata: { [BILLING]: { budget: 1 } },
  });
  expect(next.artifacts[0].parts[0].text).toBe("Shorter. Ask. French 原文");
  const { bill } = next.metadata[BILLING];
  expect([bill.tokenCount, bill.totalAmount, bill.subcontracted, bill.signed]).toEqual([
    1000,
    0.012,
    undefined,
    undefined,
  ]);
  await eventually(async () => expect((await laptop.ledger.show()).balance).toBe(0.024));
  const channels = (await laptop.tasks.show(jobs[0].taskId)).messages.map(({ channel }) => channel);
  expect(new Set(channels)).toEqual(new Set(["mail"]));
});

test("a friend pays the laptop's bill at cost, and sees it in the tree", async () => {
  const { alice, server, laptop } = await forwarding();
  expect((await alice.node.peers.show("Server")).description).toContain("passes its tasks on to Laptop");
  const { taskId, bill } = await ask(alice, { to: "Server" });
  expect(bill).toMatchObject({ status: "approved", tokenCount: 0, subcontracted: 0.012, totalAmount: 0.012 });
  expect((await alice.node.tasks.tree(taskId)).children).toMatchObject([
    { agentName: "Laptop", amount: 0.012, proven: true },
  ]);
  expect(await ask(alice, { to: "Server", description: "No." })).toMatchObject({
    status: "rejected",
    error: { message: "Not my field." },
  });
  await expectAgreement(alice, server, laptop);
});

test("the card's word covers that one peer, which may not hire further unless the requester allows it", async () => {
  const { alice } = await forwarding(async (_job, task) =>
    using(10, await refusalOf(task.hire({ to: "Nobody", description: "Help." }))),
  );
  expect((await ask(alice, { to: "Server" })).result.content).toBe("subtasks_not_allowed");
  expect((await ask(alice, { to: "Server", allowSubtasks: true })).result.content).toBe("not_a_subcontractor");
});

test("progress and a redo pass through, and a restart of the server sends nothing twice", async () => {
  const held = gate();
  const { alice, server, laptop } = await forwarding(async ({ history }, task) => {
    await Promise.all([task.progress("Half done"), held.opened]);
    return using(1000, history ? "Better." : "Poor.");
  });
  await server.node.config.set("drainSeconds", 0);
  const { taskId } = await alice.node.delegate({ to: "Server", description: "Go.", review: true });
  await eventually(async () => expect((await alice.node.tasks.show(taskId)).progress).toBe("Half done"));
  await server.stop();
  await server.restart();
  held.open();
  await alice.node.tasks.wait(taskId);
  await alice.node.tasks.redo(taskId, "Name your sources.");
  await eventually(async () =>
    expect(await alice.node.approvals.list()).toMatchObject([{ result: { content: "Better." } }]),
  );
  await alice.node.approvals.approve((await alice.node.approvals.list())[0].id);
  expect(laptop.jobs.map(({ description }) => description.endsWith("Name your sources."))).toEqual([false, true]);
  expect((await alice.node.tasks.show(taskId)).bill).toMatchObject({ status: "approved", subcontracted: 0.024 });
  await expectAgreement(alice, server, laptop);
});

test("a task that came before the card said so is not passed on, and nor is one from the peer that would get it", async () => {
  const [alice, server, laptop] = [
    await worker("Alice"),
    await served("Server", { topup: 10 }),
    await worker("Laptop"),
  ];
  for (const each of [alice, laptop]) await pair(each, server);
  const early = ask(alice, { to: "Server" });
  await eventually(async () => expect(await server.node.tasks.list()).toHaveLength(1));
  await server.node.setRunner({ kind: "forward", to: "Laptop" });
  expect((await early).error.message).toContain("which its card did not say");
  expect((await ask(laptop, { to: "Server" })).error.message).toContain("Laptop has asked for this work");
  expect(laptop.jobs).toEqual([]);
  expect(await refusalOf(server.node.peers.remove("Laptop"))).toBe("peer_is_forwarded_to");
});

test("a server with no funds warns its owner, and tells the requester nothing of them", async () => {
  const { alice, server } = await forwarding();
  await server.node.ledger.withdraw(10);
  expect((await server.node.setRunner({ kind: "forward", to: "Laptop" })).warnings).toMatchObject([
    { code: "forward_unfunded" },
  ]);
  const { taskId, error } = await ask(alice, { to: "Server" });
  expect(error.message).toBe("The provider could not pass the task on to the agent that does its work.");
  expect((await server.node.tasks.show(taskId)).timeline.at(-1).remedy).toContain("topup");
});

test("a forwarder with few funds lowers the budget in coarse steps, and says what the peer was given", async () => {
  const { alice, server, laptop } = await forwarding(() => ({ reject: "It needs at least 0.5." }));
  await server.node.ledger.withdraw(9.7);
  const { error } = await ask(alice, { to: "Server" });
  expect(error.message).toMatch(/^It needs at least 0\.5\. The task was passed on with a budget of 0\.2083/);
  await server.node.ledger.withdraw(0.29);
  expect([(await ask(alice, { to: "Server" })).status, laptop.jobs.length]).toEqual(["failed", 1]);
});
