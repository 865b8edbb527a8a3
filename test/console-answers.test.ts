// What the admin API must tell the console, for it to show and offer the right things.

import { readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { explain, problem } from "../src/base/error.js";
import { auditActions } from "../src/catalogue/audit.js";
import { rarerActions } from "../src/catalogue/console-records.js";
import { wordsFor } from "../src/view/reader.js";
import { KEY, sdkAgent } from "./support/a2a.js";
import { pair, served } from "./support/admin.js";
import { ANSWER, carry, plainPeer, postOffice, settle } from "./support/post.js";
import { eventually, httpServer } from "./support/scratch.js";
import { worker } from "./support/workflow.js";

test("a stranger's file is read before deciding, and the approval says afterwards whom it was about", async () => {
  const [alice, bob] = [await postOffice().agent("Alice", { topup: 10 }), await served("Bob")];
  await alice.know({ card: { ...(await bob.node.card()), gatewayUrl: null, email: "bob@example.test" } });
  const files = [{ name: "brief.txt", bytes: Buffer.from("三家") }];
  const taskId = await alice.delegate(bob, { files });
  await bob.node.messages.import((await alice.round())[0].text);
  const call = await bob.as();
  const [{ id, task, question }] = await bob.node.approvals.list();
  const path = `/approvals/${id}/files/${task.files[0].sha256}`;
  expect(await call(`GET ${path}`)).toMatchObject({ status: 200, text: "三家" });
  expect((await call(`GET /approvals/${id}/files/${"0".repeat(64)}`)).code).toBe("task_file_unknown");
  await bob.node.approvals.approve(id);
  const decided = (await bob.node.approvals.list({ all: true })).find((each) => each.id === id);
  expect(decided).toMatchObject({ question, taskId, counterpartyName: "Alice", task: { title: "List the rivals." } });
  expect((await call(`GET ${path}`)).code).toBe("task_file_unknown");
});

test.each(["approve", "deny"])("a task and a friend request keep their questions after %s", async (verb) => {
  const post = postOffice();
  const [bob, carol, dan] = [await post.agent("Bob"), plainPeer(), await post.agent("Dan")];
  await bob.receive(carol.letter(bob, "task_request", "t1", { description: "Count them", budgetLimit: 1 }));
  await dan.node.peers.add(bob.card);
  await carry(dan, bob);
  const open = await bob.approvals();
  for (const { id } of open) await bob.node.approvals[verb](id);
  const decided = await bob.node.approvals.list({ all: true });
  expect(decided.map(({ question }) => question)).toEqual(open.map(({ question }) => question));
  expect(decided.map(({ question }) => /"(\w+)" \((.*?)\)/.exec(question).slice(1))).toEqual([
    ["Dan", "dan@example.test"],
    ["Carol", "carol@example.test"],
  ]);
});

test("an A2A agent is one peer however its URL is spelt, and no other card gets around its block", async () => {
  const [{ node }, agent] = [await served("Host"), await sdkAgent()];
  const { agentId } = await node.peers.add(agent.url, { credential: KEY });
  await node.peers.set(agentId, { trustLevel: "blocked" });
  const card = await (await fetch(`${agent.url}/.well-known/agent-card.json`)).json();
  const calledAt = (url, more) => ({
    ...card,
    supportedInterfaces: [{ ...card.supportedInterfaces[0], url }],
    ...more,
  });
  const local = agent.url.replace("127.0.0.1", "localhost");
  const mirror = await httpServer((_request, response) => response.end(JSON.stringify(card)));
  for (const source of [local, `${mirror.url}/card.json`, card, calledAt(`${local}//%72pc/`)]) {
    const added = await node.peers.add(source);
    expect(added).toMatchObject({ agentId, trustLevel: "blocked" });
    expect(added.warnings.map(({ code }) => code)).toContain("peer_blocked");
  }
  await expect(node.peers.add(calledAt(`${local}/rpc`, { name: "Other" }))).rejects.toMatchObject({
    code: "peer_blocked",
  });
  expect(await node.peers.list()).toHaveLength(1);
  expect(await node.peers.add(calledAt(`${local}/another`))).toMatchObject({ trustLevel: "normal" });
});

test.each([
  ["127.0.0.1:7420", "url_lacks_scheme"],
  ["agent.example.test/a2a", "url_lacks_scheme"],
  ["my friend Bob", "source_unreadable"],
  ['{"agentId": ', "json_malformed"],
])("to add %s as a peer is %s", async (source, code) => {
  const { node } = await postOffice().agent("Alice");
  await expect(node.peers.add(source)).rejects.toMatchObject({ code });
});

test("a bill that was settled for less is listed, exported and receipted at what was paid", async () => {
  const [alice, bob] = [await served("Alice", { topup: 10 }), await served("Bob", { provider: () => ANSWER })];
  await alice.node.config.set("confirmBeforePaying", true);
  await pair(alice, bob);
  const call = await alice.as();
  const listed = async (query) => (await call(`GET /tasks?${query}`)).json.items;
  for (const id of ["less", "whole"]) await alice.node.delegate({ id, to: "Bob", description: "List the rivals." });
  await eventually(async () => expect(await listed("waitingFor=owner&status=completed")).toHaveLength(2));
  await alice.node.bills.settle("less", { amount: 0.05 });
  expect((await listed("waitingFor=owner")).map(({ taskId }) => taskId)).toEqual(["whole"]);
  expect((await listed("waitingFor=owner&search=rivals")).map(({ taskId }) => taskId)).toEqual(["whole"]);
  expect((await listed("")).at(-1).bill).toEqual({
    status: "approved",
    totalAmount: 0.062808,
    paidAmount: 0.05,
    refundedAmount: null,
  });
  const rows = parse((await call("GET /ledger/export")).text, { columns: true, bom: true });
  expect(rows.map(({ amount, signedAmount }) => [amount, signedAmount])).toEqual([
    ["10", "10"],
    ["0.05", "-0.05"],
  ]);

  await alice.node.bills.settle("whole");
  await eventually(async () => expect((await bob.node.tasks.show("whole")).bill.status).toBe("approved"));
  const check = async (receipt) => (await call("POST /receipts/verification", { receipt })).json;
  const receipt = JSON.stringify(await alice.node.tasks.receipt("whole"));
  expect(await check(receipt)).toMatchObject({ ok: true, paid: 0.062808, provider: { name: "Bob" } });
  expect((await check(receipt.replace("Three rivals", "Seven rivals"))).ok).toBe(false);
});

test("a review says how often, and until when, its result can be sent back", async () => {
  const { alice, bob } = await postOffice().pair();
  const steps = [{ id: "a", to: "Bob", description: "List the rivals.", review: true }];
  await alice.node.workflows.run({ steps, deadline: "2h" });
  await settle(alice, bob);
  expect(await alice.approvals()).toMatchObject([{ redo: { left: 2, until: "2026-12-25T14:00:00.000Z" } }]);
});

test("a plan that is started by its text is audited as its planner's, which no other text can claim", async () => {
  const host = await served("Host");
  await host.node.peers.add((await worker("guest", ["work"])).card);
  await host.node.templates.add(
    JSON.stringify({ name: "market", when: "市场", steps: [{ id: "a", capability: "work" }] }),
  );
  const [call, instruction] = [await host.as(), "分析冷链市场"];
  const { workflow, origin } = (await call("POST /runs/plan", { instruction })).json;
  const plannerOf = async (order) => {
    const { runId } = (await call("POST /runs", { instruction, workflow, origin, ...order })).json;
    return (await host.node.audit.list({ run: runId, action: "workflow_started" }))[0].details.planned_by;
  };
  expect(await plannerOf({})).toBe("template:market");
  for (const order of [{ workflow: `${workflow} ` }, { instruction: "Another" }, { origin: "template:market" }])
    expect(await plannerOf(order)).toBe("file");
});

test.each([
  ["name: -note", "", "A name is one line of up to 64 characters"],
  ["", "id: Market note", "with no space"],
  ["parameters: { my topic: }", "", "with no space"],
  ["budget: 0", "", "It must be at least 0.000001."],
  ["manual: perhaps", "", "It must be true or false."],
  ["", "id: a, priority: soon", "It must be one of: urgent, high, normal, low."],
  ["", "id: a, requirements: short", "It must be a list."],
])("a workflow with '%s%s' is refused with its file and its rule", async (top, step, rule) => {
  const call = await (await served("Host")).as();
  const workflow = `${top}\nsteps:\n  - { ${step || "id: a"}, description: Do it }`;
  const { error } = (await call("POST /runs/plan", { workflow, file: "note.yaml" })).json;
  expect(error.message).toMatch(top ? /^note.yaml, line 1: / : /^note.yaml, line 3: /);
  expect(error.remedy).toContain(rule);
});

test("a peer's standard reason is read in Chinese, and its own words as they are", () => {
  for (const why of [problem("owner_declined"), problem("budget_too_small", { budget: "0.5" })])
    expect(wordsFor("zh", explain(why, "en").message)).toBe(explain(why, "zh").message);
  const own = `${explain(problem("owner_declined"), "en").message} Try Carol.`;
  expect(wordsFor("zh", own)).toBe(own);
});

test("every action of the audit log has a name", () => {
  const listed = readFileSync("test/fixtures/surface.txt", "utf8").split("# audit actions\n")[1].split("\n#")[0];
  const actions = listed.match(/^\w+/gm);
  expect(actions).toContain("task_created");
  expect(actions.filter((action) => !(action in auditActions || action in rarerActions))).toEqual([]);
});
