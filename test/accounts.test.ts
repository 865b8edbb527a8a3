// Customers pay from accounts of their own, guests are paid what the operator has agreed, and invoices cover it all once.

import { expect, test } from "vitest";
import { echo, KEY, sdkAgent } from "./support/a2a.js";
import { pair, served } from "./support/admin.js";
import { completed, failed, httpGuest, SEARCH } from "./support/guests.js";
import { addByA2a, ask, gate, refusalOf, using, worker } from "./support/hiring.js";
import { tamper } from "./support/place.js";

const answering = (tokens) => (task, response) =>
  response.end(JSON.stringify(completed(task, undefined, { metadata: { tokens_consumed: tokens } })));
const failing = (task, response) => response.end(JSON.stringify(failed(task, "INTERNAL_ERROR", { retryable: true })));
const SEARCHING = { capability: "web-search", input: { topic: "冷链" } };

/** A platform with 10 of its own, and the customers acme and globex. Each of `guests` is an id, an answer and a price. */
async function platform(...guests) {
  const host = await served("Platform", { topup: 10 });
  const { node } = host;
  const bind = async (peer) => {
    for (const id of ["acme", "globex"]) await node.customers.bind(id, peer);
  };
  for (const id of ["acme", "globex"]) await node.customers.add(id);
  for (const [id, answer, price, card] of guests) {
    await node.peers.add((await httpGuest(id, answer, card)).card);
    await bind(id);
    if (price) await node.peers.set(id, price);
  }
  const order = async (more) =>
    node.tasks.wait((await node.delegate({ ...SEARCHING, customer: "acme", ...more })).taskId);
  const funds = async (id = "acme") => {
    const { balance, held, spent } = await node.customers.show(id);
    return [balance, held, spent];
  };
  const expectSound = async () => {
    expect(await node.ledger.verify()).toMatchObject({ ok: true, faults: [] });
    expect(await node.ledger.show()).toMatchObject({ balance: 10, held: 0 });
  };
  return { ...host, bind, order, funds, expectSound };
}

const scout = (price = { pricePerTask: 0.5 }) => ["scout", answering(3000), price];

test("a customer's task holds and spends its own funds, at the markup that it was made under", async () => {
  const held = gate();
  const [host, bob] = [await platform(), await worker("Bob", () => held.opened)];
  const { node, funds } = host;
  await pair(host, bob);
  await host.bind(bob.id);
  const order = { to: "Bob", description: "List them.", customer: "acme" };
  await node.customers.topup("globex", 50);
  await expect(node.delegate(order)).rejects.toMatchObject({
    code: "customer_funds_short",
    remedy: expect.stringContaining("customer topup acme 1.2"),
  });
  await node.customers.topup("acme", 5);
  await node.customers.set("acme", { markup: "25%" });
  const { taskId } = await node.delegate(order);
  expect(await funds()).toEqual([5, 1.5, 0]);
  expect(await refusalOf(node.customers.withdraw("acme", 4))).toBe("withdrawal_too_large");
  await node.customers.set("acme", { markup: 0.9, monthlyCap: 0 });
  held.open(using(10_000));
  expect(await node.tasks.wait(taskId)).toMatchObject({ charged: 0.15, bill: { paidAmount: 0.12 } });
  expect([await funds(), await funds("globex")]).toEqual([
    [4.85, 0, 0.15],
    [50, 0, 0],
  ]);
  expect((await node.ledger.show({ customer: "acme" })).transactions.map(({ type }) => type)).toEqual([
    "charge",
    "deposit",
  ]);
  expect(await node.ledger.show()).toMatchObject({
    totalSpent: 0,
    spentForCustomers: 0.12,
    markupEarned: 0.03,
    transactions: [{ type: "topup" }],
  });
  await host.expectSound();
});

test("free work needs no funds, and a customer is told its own figures alone", async () => {
  const host = await platform(scout(null));
  expect(await host.order()).toMatchObject({ status: "completed", bill: null, charged: null });
  await host.node.peers.set("scout", { pricePerTask: 0.5 });
  const acme = await host.as({ customer: "acme" });
  const { error } = (await acme("POST /tasks", SEARCHING)).json;
  expect(error).toMatchObject({ code: "customer_funds_short", remedy: expect.not.stringContaining("errandry") });
  expect((await acme("GET /customers/acme")).json).toMatchObject({ balance: 0 });
  expect((await acme("GET /customers/globex")).code).toBe("token_out_of_scope");
});

test.each([
  ["its balance", (customers) => customers.topup("acme", 1.7), "customer_funds_short", [0.2, 0, 1.5]],
  ["its credit", (customers) => customers.set("acme", { creditLimit: 1.5 }), "customer_funds_short", [-1.5, 0, 1.5]],
  [
    "its monthly cap",
    (customers) => customers.set("acme", { creditLimit: 99, monthlyCap: 1.9 }),
    "monthly_cap_reached",
    [-1.5, 0, 1.5],
  ],
])("ten tasks at once stay within %s", async (_what, allow, code, left) => {
  const host = await platform(scout());
  await allow(host.node.customers);
  const outcomes = await Promise.all(Array.from({ length: 10 }, () => refusalOf(host.order())));
  expect(outcomes.sort()).toEqual([...Array(7).fill(code), ...Array(3).fill("not refused")]);
  expect(await host.funds()).toEqual(left);
  await host.expectSound();
});

test.each([
  ["20%", 0.2],
  ["２０％", 0.2],
  [0.2, 0.2],
  ["150%", 1.5],
  [20, "markup_invalid"],
  ["-5%", "markup_invalid"],
])("a markup of %s is %s", async (markup, meant) => {
  const { node } = await platform();
  const set = node.customers.set("acme", { markup });
  expect(
    await set.then(
      (account) => account.markup,
      ({ code }) => code,
    ),
  ).toBe(meant);
});

test.each([
  ["for each task", { pricePerTask: 0.5 }, 3000, 0.5],
  ["for its tokens", { pricePerKtoken: 0.02 }, 3000, 0.06],
  ["for tokens that it writes as text", { pricePerKtoken: 0.02 }, "3000", 0.06],
  ["no more than the budget", { pricePerKtoken: 0.02 }, 9e15, 1],
  ["by an estimate, if it counts none", { pricePerKtoken: 1 }, -5, 0.012],
])("a guest is paid %s", async (_how, price, tokens, paidAmount) => {
  const host = await platform(["scout", answering(tokens), price]);
  await host.node.customers.topup("acme", 1);
  const { bill, taskId } = await host.order();
  expect(bill).toMatchObject({ status: "approved", paidAmount });
  expect((await host.node.ledger.show()).peers).toMatchObject([{ counterpartyId: "scout", spent: paidAmount }]);
  expect((await host.node.tasks.show(taskId)).messages.map(({ type }) => type)).not.toContain("approval");
  await host.expectSound();
});

test("the price is pinned when the task is made, and only an accepted result is paid", async () => {
  const { node, order, funds, expectSound } = await platform(scout());
  await node.customers.topup("acme", 5);
  const [kept, denied] = [await order({ review: true }), await order({ review: true })];
  expect(await funds()).toEqual([5, 1, 0]);
  await node.peers.set("scout", { pricePerTask: 2 });
  for (const { id, taskId } of await node.approvals.list())
    await node.approvals[taskId === kept.taskId ? "approve" : "deny"](id);
  expect([(await node.tasks.show(denied.taskId)).bill, await funds()]).toEqual([null, [4.5, 0, 0.5]]);
  expect(await refusalOf(order())).toBe("price_over_budget");
  await expectSound();
});

test("a task that moves pays the agent that did it, and never one that is over its budget", async () => {
  const host = await platform(
    ["broken", failing, { pricePerTask: 0.1 }],
    ["dear", answering(1), { pricePerTask: 3 }],
    ["scout", answering(1), { pricePerTask: 0.5 }],
  );
  await host.node.customers.topup("acme", 0.5);
  expect(await host.order()).toMatchObject({ counterpartyId: "scout", charged: 0.5 });
  await host.expectSound();
});

test("a card's price counts once it is accepted, and a capability's own goes before the general one", async () => {
  const card = { pricing: { per_ktoken: "0.1" }, capabilities: [{ ...SEARCH, pricing: { per_task: 0.25 } }] };
  const { node, order } = await platform(["scout", answering(1000), null, card]);
  const cost = async () => (await order({ customer: undefined })).bill?.paidAmount ?? 0;
  expect(await cost()).toBe(0);
  await node.peers.set("scout", { acceptPrice: true });
  await node.peers.add((await httpGuest("scout", answering(1000), { pricing: { per_task: 0.9 } })).card);
  expect(await cost()).toBe(0.25);
  await node.peers.set("scout", { pricePerTask: 0, capability: "web-search" });
  expect([await cost(), (await node.ledger.show()).balance]).toEqual([0, 9.75]);
});

test("an A2A agent that sends no bills can be priced, and a friend cannot", async () => {
  const host = await platform();
  await host.node.peers.add((await sdkAgent(echo)).url, { credential: KEY });
  const [{ capability_id: capability }] = (await host.node.peers.show("Scout")).capabilities;
  await host.node.peers.set("Scout", { pricePerTask: 0.3, capability });
  await host.node.config.set("confirmBeforePaying", true);
  const { taskId } = await host.node.delegate({ to: "Scout", description: "Hello." });
  expect(await host.node.tasks.wait(taskId)).toMatchObject({ waitingFor: "owner", bill: { status: "pending" } });
  expect((await host.node.bills.settle(taskId)).bill).toMatchObject({ status: "approved", paidAmount: 0.3 });
  await pair(host, await worker("Bob"));
  expect(await refusalOf(host.node.peers.set("Bob", { pricePerTask: 1 }))).toBe("peer_sends_bills");
  expect(await host.node.ledger.verify()).toMatchObject({ ok: true });
});

const TWO_STEPS = { name: "survey", steps: ["a", "b"].map((id) => ({ id, ...SEARCHING })) };

test("a run starts only if its customer can pay for all of it", async () => {
  const { node, funds, expectSound } = await platform(scout());
  await node.customers.set("acme", { markup: 0.1 });
  await node.customers.topup("acme", 1);
  expect(await refusalOf(node.workflows.run(TWO_STEPS, { customer: "acme" }))).toBe("customer_funds_short");
  await node.customers.topup("acme", 0.1);
  const { runId } = await node.workflows.run(TWO_STEPS, { customer: "acme" });
  expect(await node.workflows.wait(runId)).toMatchObject({ status: "completed", paid: 1, held: 0 });
  expect(await funds()).toEqual([0, 0, 1.1]);
  await expectSound();
});

test("a step moves to a dearer agent, and one whose budget is below every price stops the run at its start", async () => {
  const { node, funds, expectSound } = await platform(["broken", failing, { pricePerTask: 0.1 }], scout());
  await node.customers.topup("acme", 0.5);
  const run = (step) => node.workflows.run({ steps: [{ id: "a", ...SEARCHING, ...step }] }, { customer: "acme" });
  expect(await refusalOf(run({ budget: 0.05 }))).toBe("price_over_budget");
  expect(await node.workflows.wait((await run()).runId)).toMatchObject({ status: "completed", paid: 0.5, held: 0 });
  expect(await funds()).toEqual([0, 0, 0.5]);
  await expectSound();
});

test("a customer with no funds is served by the free agent, in a run too", async () => {
  const { node, order } = await platform(scout(), ["gratis", answering(1), null]);
  expect((await order()).counterpartyId).toBe("gratis");
  const { runId } = await node.workflows.run(TWO_STEPS, { customer: "acme" });
  expect(await node.workflows.wait(runId)).toMatchObject({ status: "completed", paid: 0 });
});

test("a run gets its hold back when a step moves from an agent that bills to a free one", async () => {
  const [host, bob] = [await platform(), await worker("Bob", () => ({ error: "Broken." }))];
  await bob.node.capabilities.add({ capability_id: "web-search" });
  await addByA2a(host, bob);
  await host.node.peers.add((await httpGuest("gratis", answering(1))).card);
  const run = await host.node.workflows.wait((await host.node.workflows.run({ steps: [TWO_STEPS.steps[0]] })).runId);
  expect([bob.jobs.length, run]).toMatchObject([1, { status: "completed", held: 0 }]);
});

test("a runner hires a guest at its price, which its funds just cover", async () => {
  const hiring = async (_job, task) => using(1000, (await task.hire({ to: "scout", ...SEARCHING })).status);
  const [alice, bob] = [await worker("Alice"), await worker("Bob", hiring, { topup: 0.5 })];
  await pair(alice, bob);
  await bob.node.peers.add((await httpGuest("scout", answering(1))).card);
  await bob.node.peers.set("scout", { pricePerTask: 0.5, subcontract: true });
  const { result, bill } = await ask(alice, { to: "Bob", allowSubtasks: true });
  expect([result.content, bill.totalAmount]).toEqual(["completed", expect.closeTo(0.512, 4)]);
});

test("every charge is on one invoice, and the vendors' statements and the markup add up to them", async () => {
  const host = await platform(scout());
  const { customers, invoices, workflows } = host.node;
  for (const id of ["acme", "globex"]) await customers.set(id, { creditLimit: 10, markup: 0.2 });
  const { taskId } = await host.order({ title: "The merger" });
  const { runId } = await workflows.wait((await workflows.run(TWO_STEPS, { customer: "acme" })).runId);
  await host.order({ customer: "globex" });
  expect(await invoices.create({ customer: "acme", month: "2001-01" })).toMatchObject({ total: 0, lines: [] });
  expect(await refusalOf(invoices.issue((await invoices.list())[0].invoiceId))).toBe("invoice_empty");
  await host.node.config.set("invoiceCurrency", "元");
  await host.node.config.set("invoiceRate", 7);
  const [{ invoiceId: stale }, draft] = [(await invoices.list())[0], await invoices.create({ customer: "acme" })];
  expect(await refusalOf(invoices.issue(stale))).toBe("invoice_unknown");
  expect(await refusalOf(invoices.create({ customer: "acme", month: "2999-01" }))).toBe("month_to_come");
  const late = await host.order();
  await host.node.config.set("invoiceRate", 8);
  const first = await invoices.issue(draft.invoiceId);
  expect(first).toMatchObject({
    number: "INV-000001",
    amount: 1.8,
    total: 12.6,
    lines: [
      { taskId, total: 4.2 },
      { runId, description: "web-search", tasks: 2, total: 8.4 },
    ],
  });
  expect(await invoices.issue("inv-000001")).toEqual(first);
  const second = await invoices.issue((await invoices.create({ customer: "acme" })).invoiceId);
  expect(second).toMatchObject({ number: "INV-000002", total: 4.8, lines: [{ taskId: late.taskId }] });
  const statement = await invoices.issue((await invoices.create({ peer: "scout" })).invoiceId);
  expect(statement).toMatchObject({ number: "VS-000001", amount: 2.5, customerId: null });
  expect(statement.lines.map(({ runId }) => runId)).toEqual(Array(5).fill(null));

  expect(await invoices.credit(first.invoiceId, 0.5, { reason: "=1+1 <b>" })).toMatchObject({
    number: "CN-000001",
    credits: "INV-000001",
    total: -3.5,
  });
  expect(await refusalOf(invoices.credit(first.invoiceId, 1.31))).toBe("credit_too_large");
  expect([await invoices.show(first.invoiceId), await host.funds()]).toEqual([
    { ...first, credited: 0.5 },
    [-1.9, 0, 1.9],
  ]);
  expect(await invoices.render("CN-000001", { format: "csv" })).toContain("'=1+1 <b>");
  expect(await invoices.render("CN-000001")).toContain("=1+1 &lt;b&gt;");
  expect(await invoices.render(first.number, { lang: "zh" })).toMatch(/对账单 INV-000001.*web-search.*12\.6/s);
  expect(JSON.stringify(statement)).not.toMatch(/merger|acme/);

  await invoices.create({ customer: "globex" });
  const [acme, globex] = [await host.as({ customer: "acme" }), await host.as({ customer: "globex" })];
  const numbersFor = async (caller) => (await caller("GET /invoices")).json.items.map(({ number }) => number);
  expect([await numbersFor(acme), await numbersFor(globex)]).toEqual([["CN-000001", "INV-000002", "INV-000001"], []]);
  for (const id of [first.invoiceId, first.number, statement.number])
    expect((await globex(`GET /invoices/${id}`)).code).toBe("invoice_unknown");

  await host.expectSound();
  tamper(host, `update invoices set record = replace(record, '1800000', '1700000')`);
  expect((await host.node.ledger.verify()).faults).toMatchObject([{ code: "invoice_wrong" }]);
  tamper(host, `delete from invoices where number = 'INV-000001'`);
  expect((await host.node.ledger.verify()).faults.map(({ message }) => message).join()).toMatch(
    /INV-000001.*CN-000001/,
  );
});

test.each([
  ["credit", "refund"],
  ["refund", "credit"],
  ["half", "refund"],
])("%s and then %s give a charge back once", async (...acts) => {
  const { node, order, funds } = await platform(["scout", answering(1), { pricePerTask: 0.5 }]);
  await node.customers.topup("acme", 10);
  await node.customers.set("acme", { markup: 0.2 });
  const { taskId } = await order();
  const { number } = await node.invoices.issue((await node.invoices.create({ customer: "acme" })).invoiceId);
  const giving = {
    credit: () => node.invoices.credit(number).catch(({ code }) => expect(code).toBe("credit_too_large")),
    half: () => node.invoices.credit(number, 0.3),
    refund: () => node.bills.refund(taskId),
  };
  for (const act of acts) await giving[act]();
  expect([await funds(), (await node.ledger.verify()).faults]).toEqual([[10, 0, 0], []]);
  expect((await node.ledger.show({ customer: "acme" })).customer).toMatchObject({ balance: 10 });
});

test("a run goes to an agent that its budget and its customer's funds cover, however well a dearer one stands", async () => {
  const guests = Object.entries({ dear: 5, cheap: 0.1 }).map(([id, price]) => [
    id,
    answering(1),
    { pricePerTask: price },
  ]);
  const { node, order } = await platform(...guests);
  await node.tasks.rate((await order({ to: "dear", budget: 5, customer: undefined })).taskId, 5);
  await node.customers.topup("acme", 0.5);
  for (const options of [{ budget: 1 }, { customer: "acme" }]) {
    const { runId } = await node.workflows.run({ steps: [{ id: "a", ...SEARCHING }] }, options);
    expect(await node.workflows.wait(runId)).toMatchObject({ status: "completed", steps: [{ agentId: "cheap" }] });
  }
});
