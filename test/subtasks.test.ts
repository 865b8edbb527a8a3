// A runner hires other agents: within its requester's consent, budget and deadline, and with proof of what it paid.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { expect, test } from "vitest";
import { verifyReceipt } from "../src/index.js";
import { echo, KEY, sdkAgent } from "./support/a2a.js";
import { pair, served } from "./support/admin.js";
import { addByA2a, ask, expectAgreement, gate, mayHire, refusalOf, trio, using, worker } from "./support/hiring.js";
import { modelServer, REAL_KEY } from "./support/model.js";
import { eventually, scratch } from "./support/scratch.js";

const ALLOWED = { to: "Bob", allowSubtasks: true };
const SECRET = "the merger with Frostwick";

const hireCarol = (order) => async (_job, task) => {
  const { result } = await task.hire({ to: "Carol", description: `Look into ${SECRET}.`, ...order });
  return using(2000, `Carol says: ${result.content}`);
};
const costs = ({ agentName, amount, children }) => [agentName, amount, ...children.map(costs)];

test("the bill passes on what a friend, a node on A2A and their own subtasks cost, and the tree verifies offline", async () => {
  const { alice, bob, carol } = await trio(
    async (_job, task) => {
      const orders = [{ to: "Carol" }, { to: "Dave" }, { capability: "web_search" }];
      const done = await Promise.all(orders.map((each) => task.hire({ description: SECRET, budget: 0.2, ...each })));
      return using(2000, done.map(({ result }) => result.content.slice(0, 5)).join());
    },
    (_job, task) => task.hire({ to: "Erin", description: SECRET }).then(() => using(3000, "Carol")),
  );
  const [dave, erin] = [await worker("Dave", () => using(4000, "Dave")), await worker("Erin", () => using(500))];
  await mayHire(carol, erin);
  await bob.node.peers.set(await addByA2a(bob, dave), { subcontract: true });
  await bob.node.peers.add((await sdkAgent(echo)).url, { credential: KEY });
  await bob.node.peers.set("Scout", { subcontract: true });

  const task = await ask(alice, ALLOWED);
  expect(task.result.content).toBe("Carol,Dave,echo:");
  expect(task.bill).toMatchObject({ status: "approved", tokenCount: 2000, subcontracted: 0.09, totalAmount: 0.114 });
  const tree = await alice.node.tasks.tree(task.taskId);
  const [name, amount, ...children] = costs(tree);
  expect([name, amount, ...children.sort()]).toEqual([
    "Bob",
    0.114,
    ["Carol", 0.042, ["Erin", 0.006]],
    ["Dave", 0.048],
    ["Scout", 0],
  ]);
  expect(costs(await bob.node.tasks.tree(task.taskId))).toEqual(costs(tree));
  await expectAgreement(alice, bob, carol, dave, erin);
  expect((await bob.node.ledger.show()).balance).toBe(10.024);

  const receipt = JSON.stringify(await alice.node.tasks.receipt(task.taskId));
  expect(receipt).not.toContain("Frostwick");
  const report = await verifyReceipt(receipt);
  expect([report.ok, costs(report.tree)]).toEqual([true, costs(tree)]);
  const { fingerprint } = await bob.node.peers.show("Carol");
  expect(report.tree.children).toContainEqual(expect.objectContaining({ agentName: "Carol", fingerprint }));
  const forged = await verifyReceipt(receipt.replace('"agentName":"Erin"', '"agentName":"Eve"'));
  expect(forged.faults.map(({ code }) => code)).toEqual(["receipt_unsigned", "tree_signature_wrong"]);
});

test("nobody is hired unless both owners have agreed, and the runner learns of no other peer", async () => {
  const { alice, bob, carol } = await trio(async (_job, task) => {
    const tries = ["Carol", "Dave", "Nobody"].map((to) =>
      refusalOf(task.hire({ to, description: "Help.", budget: 0.1 })),
    );
    return using(100, [(await task.peers()).peers.map(({ name }) => name), await Promise.all(tries)].join(" "));
  });
  const dave = await worker("Dave");
  await pair(bob, dave);

  const unallowed = await ask(alice, { to: "Bob" });
  expect(unallowed.result.content).toBe(" subtasks_not_allowed,subtasks_not_allowed,subtasks_not_allowed");
  expect([carol.jobs, bob.jobs[0].mayHire]).toEqual([[], undefined]);
  expect((await ask(alice, ALLOWED)).result.content).toBe("Carol not refused,not_a_subcontractor,not_a_subcontractor");
  expect([carol.jobs.length, dave.jobs, bob.jobs[1].mayHire]).toEqual([1, [], true]);
});

test("a greedy runner, which hires thirty at once and overstates its own work, stays within the budget", async () => {
  const codes = [];
  const { alice, bob, carol } = await trio(
    async (_job, task) => {
      for (const wave of [1, 2]) {
        const orders = Array.from({ length: 30 }, (_, part) => ({
          to: "Carol",
          description: `${wave}.${part}`,
          budget: 0.1,
        }));
        codes.push(...(await Promise.all(orders.map((order) => refusalOf(task.hire(order))))));
      }
      return using(80_000);
    },
    // 120% of each budget.
    () => using(10_000),
  );
  const { bill } = await ask(alice, ALLOWED);
  expect(new Set(codes)).toEqual(new Set(["not refused", "subtask_over_budget"]));
  expect(bill).toMatchObject({ status: "approved", subcontracted: 0.96, tokenCount: 3333, totalAmount: 0.999996 });
  expect(carol.jobs).toHaveLength(8);
  await expectAgreement(alice, bob, carol);
});

test.each(["friends", "A2A"])("a ring of three ends at its last link, with nothing sent (%s)", async (way) => {
  const passOn = (to) => async (_job, task) => {
    const said = await task.hire({ to, description: "Your turn." }).then(
      ({ result }) => result.content,
      ({ code }) => code,
    );
    return using(1000, said);
  };
  const ring = [
    await worker("Alice", passOn("Bob")),
    await worker("Bob", passOn("Carol")),
    await worker("Carol", passOn("Alice")),
  ];
  for (const [index, hirer] of ring.entries()) {
    const next = ring[(index + 1) % 3];
    if (way === "friends") await mayHire(hirer, next);
    else await hirer.node.peers.set(await addByA2a(hirer, next), { subcontract: true });
  }
  const task = await ask(ring[0], ALLOWED);
  expect([task.result.content, task.bill.totalAmount]).toEqual(["subtask_cycle", 0.024]);
  expect(ring.map(({ jobs }) => jobs.length)).toEqual([0, 1, 1]);
  expect(await ring[2].node.tasks.list({ role: "requester" })).toEqual([]);
  await expectAgreement(...ring);
});

test("the smallest maxSubtaskDepth along a chain holds, and a runner can keep its subtask from hiring", async () => {
  const { alice, bob, carol } = await trio(hireCarol(), async (_job, task) =>
    using(100, await refusalOf(task.hire({ to: "Dave", description: "Help." }))),
  );
  await mayHire(carol, await worker("Dave"));
  expect((await ask(alice, ALLOWED)).result.content).toBe("Carol says: not refused");
  await alice.node.config.set("maxSubtaskDepth", 1);
  expect((await ask(alice, ALLOWED)).result.content).toBe("Carol says: subtask_too_deep");
  bob.work = hireCarol({ allowSubtasks: false });
  expect((await ask(alice, ALLOWED)).result.content).toBe("Carol says: subtasks_not_allowed");
});

test("a subtask ends before its parent would, and cancelling the parent cancels it", async () => {
  const { alice, bob, carol } = await trio(hireCarol({ deadline: "9d" }), () => gate().opened);
  const { taskId, deadline } = await alice.node.delegate({ ...ALLOWED, description: "Go.", deadline: "1h" });
  await eventually(() => expect(carol.jobs).toHaveLength(1));
  expect(Date.parse(deadline) - Date.parse(carol.jobs[0].deadline)).toBe(5 * 60_000);
  await alice.node.tasks.cancel(taskId);
  await eventually(async () => expect(await carol.node.tasks.list()).toMatchObject([{ status: "cancelled" }]));
  await expectAgreement(alice, bob, carol);
});

test("a parent that only waits leaves its slot to other work, and takes a slot again before it goes on", async () => {
  const [carols, others] = [gate(), gate()];
  let [busy, most] = [0, 0];
  const working = async (work) => {
    most = Math.max(most, ++busy);
    await work;
    busy -= 1;
  };
  const { alice, bob, carol } = await trio(
    async ({ description }, task) => {
      if (description !== "Other") await task.hire({ to: "Carol", description });
      await working(description === "Other" ? others.opened : null);
      return using(100);
    },
    () => carols.opened.then(() => using(100)),
  );
  await bob.node.config.set("maxConcurrentTasks", 1);
  const parents = ["One", "Two", "Three"].map((description) => ask(alice, { ...ALLOWED, description }));
  await eventually(() => expect(carol.jobs).toHaveLength(3));
  const other = ask(alice, { to: "Bob", description: "Other" });
  await eventually(() => expect(busy).toBe(1));
  carols.open();
  await eventually(async () => expect((await bob.node.ledger.show()).held).toBe(0));
  others.open();
  expect((await Promise.all([...parents, other])).map(({ status }) => status)).toEqual(Array(4).fill("completed"));
  expect(most).toBe(1);
});

test("a parent that waits leaves the rest of its allowance to other work", async () => {
  const held = gate();
  const { alice, bob } = await trio(
    (job, task) => (job.mayHire ? hireCarol({ budget: 0.01 })(job, task) : using(10)),
    () => held.opened,
  );
  await alice.node.ledger.topup(20);
  const parent = await alice.node.delegate({ ...ALLOWED, description: "Hire.", budget: 10 });
  await eventually(async () => expect((await bob.node.tasks.show(parent.taskId)).subtaskCount).toBe(1));
  expect((await ask(alice, { to: "Bob", budget: 10 })).status).toBe("completed");
  expect(bob.jobs[0].maxTokens + bob.jobs[1].maxTokens).toBeLessThanOrEqual(1_000_000);
  held.open(using(10));
});

test("two parents that have reserved all of their allowances, and hire each other, do not wait for each other", async () => {
  const both = gate();
  const hiring = (to) => async (job, task) => {
    if (!job.mayHire) return using(10);
    if (bob.jobs.length + carol.jobs.length === 2) both.open();
    await both.opened;
    return using(10, (await task.hire({ to, description: "Help.", allowSubtasks: false })).status);
  };
  const { alice, bob, carol } = await trio(hiring("Carol"), hiring("Bob"));
  await pair(alice, carol);
  await mayHire(carol, bob);
  for (const { node } of [bob, carol]) await node.config.set("maxTokensPerDay", 80_000);
  const done = await Promise.all(["Bob", "Carol"].map((to) => ask(alice, { ...ALLOWED, to })));
  expect(done.map(({ status }) => status)).toEqual(["completed", "completed"]);
});

test("a parent that has asked a question keeps its subtasks' holds within the allowance", async () => {
  const held = gate();
  const { alice, bob, carol } = await trio(
    async (_job, task) => {
      task.hire({ to: "Carol", description: "Help.", budget: 0.8 }).catch(() => {});
      await eventually(() => expect(carol.jobs).toHaveLength(1));
      return { question: "Which?" };
    },
    () => held.opened,
  );
  await bob.node.config.set("maxTokensPerPeerPerDay", 100_000);
  const first = await ask(alice, ALLOWED);
  const second = await alice.node.delegate({ ...ALLOWED, description: "Again." });
  await eventually(() => bob.node.tasks.wait(second.taskId, { timeoutMs: 1000 }));
  expect([first.waitingFor, bob.jobs.length]).toEqual(["input", 1]);
  await alice.node.tasks.cancel(first.taskId);
  await eventually(() => expect(bob.jobs).toHaveLength(2));
  held.open(using(10));
});

test("what a task has paid for subtasks counts against maxPeerBalance in its later attempts", async () => {
  const { alice, bob } = await trio(
    async ({ questions }, task) => {
      if (questions) return using(10);
      await task.hire({ to: "Carol", description: "Help.", budget: 0.13 });
      return { question: "More?" };
    },
    () => using(10_000),
  );
  await bob.node.config.set("maxPeerBalance", 0.2);
  const { taskId } = await ask(alice, ALLOWED);
  await alice.node.tasks.answer(taskId, "Yes.");
  await alice.node.tasks.wait(taskId);
  expect(bob.jobs.map(({ maxTokens }) => maxTokens)).toEqual([16_666, 6666]);
});

test("a parent that is started again finds its subtask, and pays once", async () => {
  const carols = gate();
  const { alice, bob, carol } = await trio(hireCarol({ budget: 0.8 }), () => carols.opened.then(() => using(1000)));
  await bob.node.config.set("drainSeconds", 0);
  const asking = ask(alice, ALLOWED);
  await eventually(() => expect(carol.jobs).toHaveLength(1));
  for (let attempts = 2; attempts <= 5; attempts++) {
    await bob.stop();
    await bob.restart();
    await eventually(() => expect(bob.jobs).toHaveLength(attempts));
  }
  expect(bob.jobs[1]).toMatchObject({ maxTokens: 3333, subtasks: [{ peerName: "Carol" }] });
  carols.open();
  expect((await asking).bill).toMatchObject({ status: "approved", subcontracted: 0.012, totalAmount: 0.036 });
  expect(carol.jobs).toHaveLength(1);
  await expectAgreement(alice, bob, carol);
});

test("a parent that fails bills nothing, and what it paid counts against its requester's allowance", async () => {
  const { alice, bob, carol } = await trio(
    (job, task) => hireCarol()(job, task).then(() => ({ error: { message: "Lost it." }, usage: { totalTokens: 1 } })),
    () => using(29_999),
  );
  await bob.node.config.set("maxTokensPerPeerPerDay", 90_000);
  expect(await ask(alice, ALLOWED)).toMatchObject({ status: "failed", bill: null });
  bob.work = () => using(1);
  await ask(alice, ALLOWED);
  expect(bob.jobs.map(({ maxTokens }) => maxTokens)).toEqual([83_333, 60_000]);
  await expectAgreement(alice, bob, carol);
});

test("a runner answers its subtask's question, hands it files, and follows it up", async () => {
  const { alice, carol } = await trio(
    async (_job, task) => {
      const asked = await task.hire({
        to: "Carol",
        description: "Sum it.",
        files: ["sales.csv", { name: "n.txt", content: "注" }],
      });
      const first = await task.answer(asked.taskId, `${asked.questions[0].question} EUR`);
      const second = await task.hire({ follow: first.taskId, description: "Shorter.", files: ["sum.txt"] });
      return using(100, JSON.stringify([asked.waitingFor, first.result.files, second.result.content]));
    },
    ({ questions, history, files }) =>
      history
        ? using(100, `${history[0].result} ${files[0].text}`)
        : questions
          ? { ...using(100, questions[0].answer), files: [{ name: "sum.txt", content: "3" }] }
          : { question: "Currency?" },
  );
  const { result } = await ask(alice, { ...ALLOWED, files: [{ name: "sales.csv", bytes: Buffer.from("1,2") }] });
  expect(JSON.parse(result.content)).toEqual([
    "input",
    [{ name: "sum.txt", sizeBytes: 1, text: "3", base64: "Mw==" }],
    "Currency? EUR 3",
  ]);
  expect(carol.jobs[0].files.map(({ text }) => text)).toEqual(["1,2", "注"]);
});

test("a provider with too little funds is told so without the figures, which its owner finds in the timeline", async () => {
  const { alice, bob } = await trio((_job, task) =>
    task.hire({ to: "Carol", description: "Help.", budget: 0.5 }).catch((error) => using(9, error.message)),
  );
  await bob.node.ledger.withdraw(9.877);
  const { taskId, result } = await ask(alice, ALLOWED);
  expect(result.content).toBe("This node's own funds do not cover the subtask.");
  expect((await bob.node.tasks.show(taskId)).timeline).toContainEqual(
    expect.objectContaining({ event: "subtask_refused", note: expect.stringContaining("0.123") }),
  );
});

test("a revised bill is signed again, with or without the subtasks' proof", async () => {
  const { alice, bob, carol } = await trio(hireCarol());
  await alice.node.config.set("confirmBeforePaying", true);
  const { taskId } = await ask(alice, ALLOWED);
  const revised = async (amount) => {
    const { number } = (await alice.node.tasks.show(taskId)).bill;
    await alice.node.bills.dispute(taskId, "Too much.");
    await eventually(() => bob.node.bills.revise(taskId, { amount }));
    await eventually(async () =>
      expect((await alice.node.tasks.show(taskId)).bill).toMatchObject({ number: number + 1, status: "pending" }),
    );
    const [{ bill }, { children }] = [await alice.node.tasks.show(taskId), await alice.node.tasks.tree(taskId)];
    return [bill.tokenCount, bill.subcontracted, bill.totalAmount, children[0].proven];
  };
  expect(await revised(0.024)).toEqual([1000, 0.012, 0.024, true]);
  expect(await revised(0.006)).toEqual([500, 0, 0.006, false]);
  await alice.node.bills.settle(taskId);
  await expectAgreement(alice, bob, carol);
});

test("a tree that was signed before its provider changed keys is paid", async () => {
  const held = gate();
  const { alice, bob, carol } = await trio(hireCarol(), () => held.opened);
  const { taskId } = await alice.node.delegate({ ...ALLOWED, description: "Hire." });
  await eventually(() => expect(carol.jobs).toHaveLength(1));
  await alice.stop();
  held.open(using(1000));
  await eventually(async () => expect((await bob.node.tasks.show(taskId)).status).toBe("completed"));
  await bob.node.rotateKeys();
  await alice.restart();
  expect((await alice.node.tasks.wait(taskId)).bill).toMatchObject({ status: "approved", subcontracted: 0.012 });
});

test("a workflow's step can allow subtasks", async () => {
  const { alice } = await trio(hireCarol());
  const { runId } = await alice.node.workflows.run({
    steps: [{ id: "ask", to: "Bob", description: "Go.", allowSubtasks: true }],
  });
  expect((await alice.node.workflows.wait(runId)).status).toBe("completed");
  expect((await alice.node.ledger.show()).balance).toBe(9.964);
});

/** Bob's work is this program. */
async function withProgram(source, carolsWork, more = {}) {
  const [alice, bob, carol] = [
    await worker("Alice"),
    await served("Bob", { topup: 10 }),
    await worker("Carol", carolsWork),
  ];
  await pair(alice, bob);
  await mayHire(bob, carol);
  const path = join(scratch(), "bob.mjs");
  const prelude = `const { ERRANDRY_TASK_URL: url, ERRANDRY_TASK_KEY: key } = process.env;
    const call = (path, body, bearer = key) => fetch(url + path, {
      headers: { authorization: "Bearer " + bearer }, ...(body && { method: "POST", body: JSON.stringify(body) }),
    }).then(async (response) => ({ http: response.status, ...(await response.json()) }));
    const finish = (value) => console.log(JSON.stringify({ result: value, usage: { totalTokens: 100 } }));`;
  writeFileSync(path, prelude + source);
  await bob.node.setRunner({ kind: "command", program: process.execPath, args: [path], sandbox: false, ...more });
  return { alice, bob, carol };
}

test("a program hires at its task's URL, with a key that is good for that task alone", async () => {
  const { alice } = await withProgram(`finish({
    url, key,
    peers: await call("/peers"),
    stranger: await call("/subtasks", { to: "Carol", description: "Help." }, "ert_guess"),
    misspelt: await call("/subtasks", { to: "Carol", description: "Help.", bugdet: 0.1 }),
    tooMuch: await call("/subtasks", { to: "Carol", description: "Help.", budget: 5 }),
    hired: await call("/subtasks", { to: "Carol", description: "Help.", budget: 0.1, files: [{ name: "a.txt", base64: "YQ==" }] }),
    listed: await call("/subtasks"),
    empty: await call("/subtasks", {}),
    unknown: await call("/subtasks/other"),
    lost: await call("/tasks"),
  });`);
  const { output } = await ask(alice, ALLOWED);
  expect(output).toMatchObject({
    peers: { peers: [{ name: "Carol", ratePerKToken: 0.01 }], maxBudget: expect.closeTo(0.833, 2) },
    stranger: { http: 401, error: { code: "task_key_wrong" } },
    misspelt: { http: 400, error: { code: "request_field_unknown" } },
    tooMuch: { http: 422, error: { code: "subtask_over_budget", remedy: expect.any(String) } },
    hired: { http: 200, status: "completed", result: { content: "Done." }, bill: { totalAmount: 0.012 } },
    listed: { subtasks: [{ counterpartyName: "Carol" }] },
    empty: { error: { code: "value_missing", remedy: expect.stringContaining("capability, description") } },
    unknown: { http: 404, error: { code: "subtask_unknown" } },
    lost: { http: 404 },
  });
  await expect(fetch(`${output.url}/peers`, { headers: { authorization: `Bearer ${output.key}` } })).rejects.toThrow();
  expect((await ask(alice, ALLOWED)).output.key).not.toBe(output.key);
});

test.each([{}, { versionNegotiation: { mode: "auto" } }])(
  "the official MCP client hires there too (%j)",
  async (options) => {
    const { alice, bob } = await withProgram(`await call("/progress", { text: url + " " + key });
    while ((await call("/subtasks")).subtasks[0]?.bill?.status !== "approved") await new Promise((go) => setTimeout(go, 50));
    await new Promise((go) => setTimeout(go, 500)); finish("Done.");`);
    const asking = ask(alice, ALLOWED);
    const [url, key] = await eventually(async () => (await bob.node.tasks.list())[0].progress.split(" "));
    const client = new Client({ name: "test", version: "1" }, options);
    await client.connect(
      new StreamableHTTPClientTransport(new URL(`${url}/mcp`), {
        requestInit: { headers: { authorization: `Bearer ${key}` } },
      }),
    );
    expect((await client.listTools()).tools.map(({ name }) => name)).toContain("report_progress");
    const hire = async (to) =>
      JSON.parse((await client.callTool({ name: "hire", arguments: { to, description: "Help." } })).content[0].text);
    expect((await hire("Alice")).error.code).toBe("not_a_subcontractor");
    expect((await hire("Carol")).result.content).toBe("Done.");
    await client.close();
    expect((await asking).bill.subcontracted).toBe(0.012);
  },
);

test("the meter's allowance shrinks while a subtask's hold is open, and grows again after it", async () => {
  const [carols, model] = [gate(), await modelServer()];
  const { alice } = await withProgram(
    `const chat = () => fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST",
      headers: { authorization: "Bearer " + process.env.OPENAI_API_KEY },
      body: JSON.stringify({ model: "m", max_tokens: 30000, messages: [{ role: "user", content: "Hi" }] }) }).then((each) => each.text());
    await chat();
    const hiring = call("/subtasks", { to: "Carol", description: "Help.", budget: 0.8 });
    while ((await call("/peers")).maxBudget > 0.5);
    await chat(); await hiring; await chat(); finish("Done.");`,
    () => carols.opened.then(() => using(1000)),
    { meter: model.url, apiKey: REAL_KEY },
  );
  const asking = ask(alice, ALLOWED);
  await eventually(() => expect(model.requests).toHaveLength(2));
  carols.open();
  expect((await asking).bill).toMatchObject({ tokenCount: 3150, subcontracted: 0.012 });
  const [before, during, after] = model.requests.map(({ body }) => body.max_tokens);
  // 83,333 tokens, less 80,000 for the hold, 1,050 for the first call and 1,000 for this one's input.
  expect([before, during, after]).toEqual([30_000, 1283, 30_000]);
});

test("the time that a program waits for its subtask does not count against its limit", async () => {
  const carols = gate();
  const { alice, bob, carol } = await withProgram(
    `finish((await call("/subtasks", { to: "Carol", description: "Help." })).status);`,
    () => carols.opened.then(() => using(1000)),
  );
  await bob.node.config.set("maxRunSeconds", 4);
  const asking = ask(alice, ALLOWED);
  await eventually(() => expect(carol.jobs).toHaveLength(1));
  setTimeout(carols.open, 4100);
  expect((await asking).result?.content).toBe("completed");
});
