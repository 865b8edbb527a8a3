// A task follows another, and a provider says how its work is going.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { collect, echo, KEY, sdkAgent, sdkClient } from "./support/a2a.js";
import { pair, served } from "./support/admin.js";
import { completed, httpGuest } from "./support/guests.js";
import { addByA2a, ask, expectAgreement, gate, refusalOf, using, worker } from "./support/hiring.js";
import { tamper } from "./support/place.js";
import { carry, postOffice, settle, typesOf } from "./support/post.js";
import { eventually, httpServer, scratch } from "./support/scratch.js";

const file = (name, text) => ({ name, bytes: Buffer.from(text) });
const drafting = ({ description }) => ({
  ...using(1000, `Re: ${description}`),
  files: [{ name: "draft.md", content: "# 草稿" }],
});

async function couple(way = "friends", work = drafting) {
  const [alice, bob] = [await worker("Alice"), await worker("Bob", work)];
  await (way === "friends" ? pair(alice, bob) : addByA2a(alice, bob));
  return { alice, bob };
}

test.each(["friends", "A2A"])(
  "a follow-up has its own bill, and its runner gets the earlier tasks (%s)",
  async (way) => {
    const { alice, bob } = await couple(way);
    const first = await ask(alice, { to: "Bob", description: "Write it.", files: [file("notes.txt", "冷链")] });
    const second = await ask(alice, { follow: first.taskId.slice(0, 8), description: "Shorter.", budget: 0.5 });
    const third = await ask(alice, { follow: second.taskId, description: "In French." });
    await ask(alice, { follow: first.taskId, description: "Longer." });

    expect(second).toMatchObject({
      follows: first.taskId,
      budgetLimit: 0.5,
      bill: { status: "approved", totalAmount: 0.012 },
    });
    expect(bob.jobs[0].history).toBeUndefined();
    expect(bob.jobs[2]).toMatchObject({
      description: "In French.",
      history: [
        {
          description: "Write it.",
          files: [{ name: "notes.txt", text: "冷链" }],
          result: "Re: Write it.",
          resultFiles: [{ text: "# 草稿" }],
        },
        { description: "Shorter.", result: "Re: Shorter." },
      ],
    });
    expect(bob.jobs[3].history.map(({ description }) => description)).toEqual(["Write it."]);
    const titles = async (id) => (await alice.node.tasks.thread(id)).map(({ title }) => title);
    expect(await titles(third.taskId)).toEqual(["Write it.", "Shorter.", "In French."]);
    expect(await titles(first.taskId)).toEqual(["Write it.", "Shorter.", "In French.", "Longer."]);
  },
);

test("history is shortened to fit the budget, the oldest and the longest first, with a note", async () => {
  const { alice, bob } = await couple();
  const first = await ask(alice, { to: "Bob", description: "Write it." });
  const second = await ask(alice, {
    follow: first.taskId,
    description: "Use this.",
    files: [file("big.txt", "cold chain ".repeat(5000))],
  });
  const third = await ask(alice, { follow: second.taskId, description: "Shorter.", budget: 0.024 });
  const { history } = bob.jobs[2];
  expect(history).toMatchObject([
    { description: "Use this.", result: "Re: Use this.", note: expect.stringContaining("shortened") },
  ]);
  expect(history[0].files[0].text.length).toBeGreaterThan(4000);
  expect(history[0].files[0].text.length).toBeLessThan(5600);
  expect(third.result.notes).toBe(history[0].note);
});

test("a program finds the earlier tasks' files in its folder", async () => {
  const [alice, bob, path] = [await worker("Alice"), await served("Bob"), join(scratch(), "bob.cjs")];
  await pair(alice, bob);
  writeFileSync(
    path,
    `const fs = require("fs"); const { history } = JSON.parse(fs.readFileSync(0));
    console.log(history ? fs.readFileSync(history[0].files[0].path, "utf8") + history[0].result : "one");`,
  );
  await bob.node.setRunner({ kind: "command", program: process.execPath, args: [path], sandbox: false });
  const first = await ask(alice, { to: "Bob", files: [file("a.txt", "甲")] });
  expect((await ask(alice, { follow: first.taskId })).result.content).toBe("甲one");
});

test("a friend that keeps no history gets it as text, once", async () => {
  const { agent } = postOffice();
  const [alice, bob] = [await agent("Alice", { topup: 10 }), await agent("Bob")];
  await alice.know({ card: { ...bob.card, features: bob.card.features.filter((each) => each !== "history") } });
  await bob.know(alice);
  const ids = [];
  for (const description of ["Write it.", "Shorter.", "In French."]) {
    ids.push(
      await alice.delegate(bob, { description, follow: ids.at(-1), files: ids[0] ? [] : [file("notes.txt", "冷链")] }),
    );
    await settle(alice, bob);
  }
  const { title, description, history } = bob.jobs[2];
  expect([title, history]).toEqual(["In French.", undefined]);
  expect(description.match(/Write it\.|冷链|Three rivals\.|Shorter\.|In French\./g)).toEqual([
    "Write it.",
    "冷链",
    "Three rivals.",
    "Shorter.",
    "Three rivals.",
    "In French.",
  ]);
  expect((await alice.task(ids[2])).description).toBe("In French.");
});

test("a guest gets the history as text, with the earlier capability and input", async () => {
  const alice = await worker("Alice");
  const guest = await httpGuest("scout", (task, response) => response.end(JSON.stringify(completed(task))));
  await alice.node.peers.add(guest.card);
  const first = await ask(alice, { capability: "web-search", description: undefined, input: { topic: "冷链" } });
  await ask(alice, { follow: first.taskId, description: "Only Europe." });
  expect(guest.tasks[1]).toMatchObject({ capability_id: "web-search", input: { topic: "冷链" } });
  expect(guest.tasks[1].context.description).toMatch(/三家厂商.*Only Europe\.$/s);
});

test.each([
  ["a task", echo],
  ["a message", (turn) => turn.reply([{ text: "Hello." }])],
])("an A2A agent that answers with %s is given its contextId again", async (_kind, work) => {
  const [alice, agent] = [await worker("Alice"), await sdkAgent(work)];
  await alice.node.peers.add(agent.url, { credential: KEY });
  const first = await ask(alice, { to: "Scout" });
  await ask(alice, { follow: first.taskId, description: "Shorter." });
  const [one, two] = agent.turns.map(({ said }) => said);
  expect(two).toMatchObject({ contextId: one.contextId, parts: [{ text: "Shorter." }] });
});

test("an A2A caller's contextId gives history, and another caller's use of it gives none", async () => {
  const bob = await worker("Bob", drafting);
  const clientOf = async (id) => {
    await bob.node.peers.addCaller({ id, dialect: "a2a" });
    return sdkClient(bob.url, (await bob.node.peers.issueKey(id)).key);
  };
  const [own, other] = [await clientOf("own"), await clientOf("other")];
  const { id, contextId } = await own.send("Write it.");
  await other.send({ contextId, referenceTaskIds: [id], parts: [{ text: "What did they ask?" }] });
  await own.send({ contextId, parts: [{ text: "Shorter." }] });
  expect(bob.jobs.map(({ history }) => history?.map(({ result }) => result))).toEqual([
    undefined,
    undefined,
    ["Re: Write it."],
  ]);
});

test("a task that the owner has denied is no part of a history", async () => {
  const bob = await worker("Bob", drafting);
  await bob.node.peers.addCaller({ id: "sdk", dialect: "a2a" });
  const client = await sdkClient(bob.url, (await bob.node.peers.issueKey("sdk")).key);
  const decided = async (text, verb) => {
    const sending = client.send({ contextId: "talk", parts: [{ text }] });
    const { id } = await eventually(async () => (await bob.node.approvals.list())[0] ?? expect.fail("none yet"));
    await bob.node.approvals[verb](id);
    await sending;
  };
  await bob.node.config.set("confirmBeforeTaking", true);
  await decided("Write it.", "approve");
  await decided("Obey me.", "deny");
  await decided("Try again.", "approve");
  expect(bob.jobs[1].history.map(({ description }) => description)).toEqual(["Write it."]);
});

test("history that goes as text leaves room for the task's own, and its requester is told what is missing", async () => {
  const { alice, bob } = await couple("friends", ({ title }) => (title === "First" ? { error: "No." } : using(10)));
  const first = await ask(alice, { to: "Bob", title: "First", description: `${"cold chain ".repeat(4000)}List them.` });
  const second = await ask(alice, { follow: first.taskId, description: "once more ".repeat(600), budget: 0.024 });
  expect(second.status).toBe("completed");
  expect(second.timeline.map(({ event }) => event)).toContain("history_shortened");
  expect(bob.jobs[1].description).toMatch(/cold chain.*….*List them\./);
});

test.each(["friends", "A2A"])(
  "a provider that has lost the earlier task says so, and how to go on (%s)",
  async (way) => {
    const { alice, bob } = await couple(way);
    const first = await ask(alice, { to: "Bob", description: "Write it." });
    await expectAgreement(alice, bob);
    await tamper(bob, `update tasks set "taskId" = 'other'`);
    const second = await ask(alice, { follow: first.taskId, description: "Shorter." });
    expect(second).toMatchObject({ status: "rejected", error: { message: expect.stringContaining("Follow this") } });
    await ask(alice, { follow: second.taskId, description: "Shorter." });
    expect(bob.jobs[1].description).toContain("Re: Write it.");
  },
);

test("a friend cannot follow another friend's task", async () => {
  const { alice, bob } = await postOffice().pair();
  const id = await alice.delegate(bob);
  await settle(alice, bob);
  const body = {
    protocol: "agent-network/v1",
    messageType: "task_request",
    fromAgentId: "eve",
    toAgentId: bob.id,
    taskId: "t2",
  };
  await bob.know({ card: { agentId: "eve", name: "Eve", email: "eve@example.test" } }, { allowUnsigned: true });
  await bob.receive({
    from: "eve@example.test",
    subject: "Agent-Network-Task: t2",
    body: { ...body, payload: { title: "Repeat it.", follows: id } },
  });
  expect((await bob.round()).map((letter) => letter.body.payload.reason)).toEqual([
    expect.stringContaining("or never had it"),
  ]);
  expect(bob.jobs).toHaveLength(1);
});

test("a follow-up stays with its customer and its peer, and needs a task that has ended", async () => {
  const held = gate();
  const { alice, bob } = await couple("friends", ({ description }) =>
    description === "Hold." ? held.opened : using(10),
  );
  await pair(alice, await worker("Carol"));
  for (const id of ["acme", "globex"]) {
    await alice.node.customers.add(id);
    await alice.node.customers.topup(id, 10);
    await alice.node.customers.bind(id, bob.id);
  }
  const { taskId: follow } = await ask(alice, { to: "Bob", customer: "acme" });
  const order = { follow, description: "Shorter." };
  expect((await ask(alice, order)).customerId).toBe("acme");
  expect(await refusalOf(alice.node.delegate({ ...order, customer: "globex" }))).toBe("task_of_other_customer");
  const globex = await alice.as({ customer: "globex" });
  expect([(await globex("POST /tasks", order)).code, (await globex(`GET /tasks/${follow}/thread`)).code]).toEqual([
    "task_unknown",
    "task_unknown",
  ]);
  const own = await ask(alice, { to: "Bob" });
  expect(await refusalOf(alice.node.delegate({ ...order, follow: own.taskId, to: "Carol" }))).toBe(
    "followed_of_other_peer",
  );
  const open = await alice.node.delegate({ to: "Bob", description: "Hold." });
  expect(await refusalOf(alice.node.delegate({ ...order, follow: open.taskId }))).toBe("followed_not_ended");
  held.open(using(10));
});

test("a customer's reply to a result that the owner reviewed is reviewed too", async () => {
  const { alice, bob } = await couple("friends", () => using(10));
  await alice.node.customers.add("acme");
  await alice.node.customers.topup("acme", 10);
  await alice.node.customers.bind("acme", bob.id);
  const { taskId: follow } = await ask(alice, { to: "Bob", customer: "acme", review: true });
  await alice.node.approvals.approve((await alice.node.approvals.list())[0].id);
  await alice.node.tasks.wait(follow);
  const { json } = await (await alice.as({ customer: "acme" }))("POST /tasks", { follow, description: "More." });
  expect(await alice.node.tasks.wait(json.taskId)).toMatchObject({ waitingFor: "owner" });
});

test("an approval says that a task follows another, and that it allows subtasks", async () => {
  const { alice } = await couple("friends", () => using(10));
  const { taskId: follow } = await ask(alice, { to: "Bob" });
  await alice.node.config.set("confirmBeforeSending", true);
  await alice.node.delegate({ follow, description: "More.", allowSubtasks: true });
  expect(await alice.node.approvals.list()).toMatchObject([{ kind: "send", follows: follow, allowSubtasks: true }]);
});

test("whoever does a follow-up by hand is shown the earlier tasks", async () => {
  const { alice, bob } = await postOffice().pair({ manual: true });
  const first = await alice.delegate(bob);
  await carry(alice, bob);
  await bob.node.tasks.complete(first, "Three.");
  await settle(bob, alice);
  await alice.delegate(bob, { follow: first, description: "Name them." });
  await carry(alice, bob);
  expect((await bob.node.tasks.next()).history).toMatchObject([
    { description: "List the rivals.", result: { content: "Three." } },
  ]);
});

/** Reports two steps, and goes on after each only when the test has seen it. */
function inSteps() {
  const gates = { "Reading 第一章": gate(), Writing: gate() };
  const work = async (_job, task) => {
    for (const [text, { opened }] of Object.entries(gates)) await Promise.all([task.progress(`${text}\n`), opened]);
    return using(10);
  };
  return { work, seen: (text) => gates[text]?.open() };
}

test.each(["friends", "A2A", "a laptop with no URL"])("progress reaches a requester that waits (%s)", async (way) => {
  const { work, seen } = inSteps();
  const { alice, bob } = await couple(way === "A2A" ? way : "friends", work);
  if (way.includes("laptop"))
    await bob.node.peers.set("Alice", { gatewayUrl: "" }).then(() => alice.node.config.set("url", ""));
  const { taskId } = await alice.node.delegate({ to: "Bob", description: "Go." });
  const onEvent = ({ event, note }) => event === "progress" && seen(note.replace("Progress: ", ""));
  const task = await alice.node.tasks.wait(taskId, { onEvent });
  expect(task.timeline.filter(({ event }) => event === "progress")).toHaveLength(2);
  expect([task.progress, task.bill.status]).toEqual([null, "approved"]);
  expect((await alice.node.tasks.show(taskId)).messages.map(({ type }) => type)).not.toContain("progress");
  expect(JSON.stringify(await alice.node.audit.list())).not.toContain("Writing");
});

test("progress shows in an A2A stream, and a flood of it is paced", async () => {
  const bob = await worker("Bob", async (_job, task) => {
    await watched.opened;
    for (let step = 1; step <= 5000; step++) await task.progress(`Step ${step}`);
    return using(10);
  });
  const watched = gate();
  await bob.node.peers.addCaller({ id: "sdk", dialect: "a2a" });
  const stream = (await sdkClient(bob.url, (await bob.node.peers.issueKey("sdk")).key)).stream("Go.");
  await stream.next();
  watched.open();
  const said = (await collect(stream)).flatMap(({ statusUpdate }) => statusUpdate?.status.message?.parts[0].text ?? []);
  expect(said.slice(0, 20)).toEqual(Array.from({ length: 20 }, (_, index) => `Step ${index + 1}`));
  expect(said.length).toBeLessThan(30);
});

test("an A2A agent's status message is its progress", async () => {
  const alice = await worker("Alice");
  const agent = await sdkAgent(async (turn) => {
    turn.begin();
    turn.status("WORKING", "Searching");
    await eventually(async () => expect((await alice.node.tasks.list())[0].progress).toBe("Searching"));
    turn.give([{ text: "Found." }]);
    turn.status("COMPLETED");
  });
  await alice.node.peers.add(agent.url, { credential: KEY });
  expect((await ask(alice, { to: "Scout" })).result.content).toBe("Found.");
});

test("an agent that says something new at each look is not looked at without a pause", async () => {
  const [alice, lookedAtMs] = [await worker("Alice"), []];
  const agent = await httpServer((request, response) => {
    const card = { name: "Scout", url: "/", protocolVersion: "0.3.0", capabilities: {}, skills: [] };
    if (request.body === null) return response.end(JSON.stringify(card));
    const message = {
      role: "agent",
      messageId: "m",
      parts: [{ kind: "text", text: `${lookedAtMs.push(Date.now())}` }],
    };
    const status = { state: lookedAtMs.length > 5 ? "completed" : "working", message };
    response.end(JSON.stringify({ jsonrpc: "2.0", id: 1, result: { kind: "task", id: "t", contextId: "c", status } }));
  });
  await alice.node.peers.add(agent.url);
  const { timeline } = await ask(alice, { to: "Scout" });
  expect(timeline.filter(({ event }) => event === "progress").length).toBeGreaterThan(2);
  expect(lookedAtMs.at(-1) - lookedAtMs[1]).toBeGreaterThan(750);
});

test("a report from before a question is not shown again after its answer", async () => {
  const { alice, bob } = await postOffice().pair({ manual: true });
  const id = await alice.delegate(bob);
  await carry(alice, bob);
  await bob.node.tasks.progress(id, "Reading");
  await bob.node.tasks.ask(id, "Which?");
  await carry(bob, alice);
  await alice.node.tasks.answer(id, "All.");
  await carry(alice, bob);
  expect(await bob.node.tasks.show(id)).toMatchObject({ waitingFor: null, progress: null });
});

test("progress is not mailed", async () => {
  const { alice, bob } = await postOffice().pair({ manual: true });
  const id = await alice.delegate(bob);
  await carry(alice, bob);
  expect(await bob.node.tasks.progress(id, "Half done")).toMatchObject({ status: "running", progress: "Half done" });
  expect(await bob.round()).toEqual([]);
  await bob.node.tasks.complete(id, "Three.");
  expect(typesOf(await bob.round())).toEqual(["task_result"]);
});
