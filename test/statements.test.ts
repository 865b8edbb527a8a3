// Refunds reach both books, and two friends compare those, mend what differs and settle the balance.

import { expect, test } from "vitest";
import { tamper } from "./support/place.js";
import { BILL, carry, DAY, expectSoundBooks, HOUR, plainPeer, postOffice, settle, typesOf } from "./support/post.js";

const COST = BILL.totalAmount;
const codeOf = (calling) => calling.then(() => "done").catch(({ code }) => code);
const netOf = async ({ funds }) => (await funds()).peers[0].net;

async function friends(options) {
  const office = postOffice();
  const { alice, bob } = await office.pair(options);
  const paidTask = async (more) => {
    const id = await alice.delegate(bob, more);
    await settle(alice, bob);
    return id;
  };
  /** Nobody carries mail while a call waits, so it asks, the mail goes, and it looks again. */
  const after = async (asker, other, verb) => {
    await codeOf(asker.node.peers.statement(other.name, { timeout: 0 }));
    await settle(asker, other);
    return asker.node.peers[verb](other.name, { timeout: 0 });
  };
  return {
    ...office,
    alice,
    bob,
    paidTask,
    compared: (asker, other) => after(asker, other, "statement"),
    offer: (asker, other) => after(asker, other, "settle"),
  };
}

test("a refund is on both books once, however often it is lost or repeated, and long after its task", async () => {
  const { alice, bob, paidTask, advance } = await friends();
  const id = await paidTask();
  await advance(60 * DAY);
  await settle(alice, bob);
  expect(await codeOf(alice.node.bills.refund(id))).toBe("refund_is_providers");
  expect(await codeOf(bob.node.bills.refund(id, 0.07))).toBe("refund_too_large");
  expect((await bob.node.bills.refund(id, 0.02)).bill).toMatchObject({ paidAmount: COST, refundedAmount: 0.02 });
  expect(await codeOf(bob.node.bills.refund(id, 0.01))).toBe("bill_refunded");
  expect(typesOf(await bob.round())).toEqual(["bill_refund"]);
  await advance(HOUR);
  const [repeat] = await carry(bob, alice);
  await alice.receive(repeat);
  expect(typesOf(await alice.round())).toEqual(["bill_refunded"]);
  await advance(HOUR);
  expect(typesOf(await settle(bob, alice))).toEqual(["bill_refund", "bill_refunded"]);
  await advance(2 * DAY);
  expect(await bob.round()).toEqual([]);
  expect([await alice.funds(), await bob.funds()]).toMatchObject([
    { balance: 9.957192, totalSpent: 0.042808, transactions: [{ type: "refund_in", amount: 0.02 }, {}, {}] },
    { balance: 0.042808, totalEarned: 0.042808 },
  ]);
  await expectSoundBooks(alice, bob);
});

test("a refund needs a paid bill, the funds, and a requester that can be told", async () => {
  const { alice, bob, paidTask } = await friends();
  const open = await alice.delegate(bob);
  await carry(alice, bob);
  await bob.round();
  expect(await codeOf(bob.node.bills.refund(open))).toBe("bill_not_paid");
  const id = await paidTask();
  await bob.node.ledger.withdraw(0.05);
  expect(await codeOf(bob.node.bills.refund(id))).toBe("payment_not_covered");
  const carol = plainPeer();
  await bob.know(carol, { allowUnsigned: true });
  await bob.receive(carol.letter(bob, "task_request", "c-1", { description: "List them.", budgetLimit: 1 }));
  await bob.round();
  await bob.receive(carol.letter(bob, "bill_approved", "c-1", { approvedAmount: COST }));
  expect(await codeOf(bob.node.bills.refund("c-1"))).toBe("peer_takes_no_refunds");
  expect(await codeOf(bob.node.peers.statement("Carol"))).toBe("peer_gives_no_statements");
  expect(await bob.node.peers.settle("Carol", { alone: true })).toMatchObject({ settled: true, amount: COST, net: 0 });
  expect(await codeOf(bob.node.peers.settle("Alice", { alone: true }))).toBe("peer_must_agree");
  await expectSoundBooks(bob);
});

test("a customer gets the markup back with a refund, on its next invoice", async () => {
  const { alice, bob, paidTask } = await friends();
  const { customers, invoices } = alice.node;
  await customers.add("acme");
  await customers.bind("acme", "Bob");
  await customers.set("acme", { markup: "50%", creditLimit: 5 });
  const id = await paidTask({ customer: "acme" });
  const first = await invoices.issue((await invoices.create({ customer: "acme" })).invoiceId);
  await bob.node.bills.refund(id, 0.02);
  await settle(bob, alice);
  const next = await invoices.issue((await invoices.create({ customer: "acme" })).invoiceId);
  expect([first.total, next.total, next.lines[0].taskId]).toEqual([0.094212, -0.03, id]);
  expect(await invoices.show(first.number)).toEqual(first);
  expect([(await alice.task(id)).charged, (await customers.show("acme")).spent]).toEqual([0.064212, 0.064212]);
  expect(await alice.funds()).toMatchObject({ balance: 10, spentForCustomers: 0.042808, markupEarned: 0.021404 });
  expect((await invoices.create({ peer: "Bob" })).total).toBe(0.042808);
  await expectSoundBooks(alice, bob);
});

test("the books agree, say who owes whom, and once both owners settle there is room for more work", async () => {
  const { alice, bob, paidTask, compared, offer, advance } = await friends();
  expect(await codeOf(alice.node.peers.statement("Bob", { timeout: 0 }))).toBe("statement_unanswered");
  await bob.node.config.set("maxPeerBalance", 2 * COST);
  await paidTask();
  await paidTask();
  expect((await alice.task(await paidTask())).status).toBe("rejected");
  expect(await compared(alice, bob)).toMatchObject({ agreed: true, net: -0.125616, tasks: 2, differences: [] });
  expect(await compared(bob, alice)).toMatchObject({ agreed: true, net: 0.125616, theirNet: 0.125616 });

  expect(await offer(alice, bob)).toMatchObject({ settled: false, amount: -0.125616 });
  await settle(alice, bob);
  expect([await netOf(alice), await netOf(bob)]).toEqual([-0.125616, 0.125616]);
  const [asked] = await bob.approvals();
  expect(asked).toMatchObject({ kind: "settle", amount: 0.125616, counterpartyName: "Alice" });
  expect(await bob.node.peers.settle("Alice")).toMatchObject({ settled: true, net: 0 });
  await bob.round();
  await advance(HOUR);
  for (const letter of await settle(bob, alice)) await (letter.to === bob.address ? bob : alice).receive(letter);
  await settle(bob, alice);
  expect([await alice.funds(), await bob.funds()]).toMatchObject([
    { balance: 9.874384, peers: [{ net: 0, settled: -0.125616 }] },
    { balance: 0.125616, peers: [{ net: 0, settled: 0.125616 }] },
  ]);
  expect([await alice.approvals(), await bob.approvals()]).toEqual([[], []]);
  expect(await codeOf(offer(alice, bob))).toBe("nothing_to_settle");
  expect((await alice.task(await paidTask())).status).toBe("completed");
  expect(await compared(alice, bob)).toMatchObject({ agreed: true, net: -COST, tasks: 1 });
  await advance(20 * DAY);
  await settle(alice, bob);
  await expectSoundBooks(alice, bob);
});

test("offers that cross, or that work overtakes, end in the same settlement on both books", async () => {
  const { alice, bob, paidTask, compared } = await friends();
  await paidTask();
  await compared(alice, bob);
  await alice.node.peers.settle("Bob", { timeout: 0 });
  await bob.node.peers.settle("Alice", { timeout: 0 });
  await settle(alice, bob);
  expect([await netOf(alice), await netOf(bob), await bob.approvals()]).toEqual([0, 0, []]);

  await paidTask();
  await compared(alice, bob);
  await alice.node.peers.settle("Bob", { timeout: 0 });
  await paidTask();
  await bob.node.approvals.approve((await bob.approvals())[0].id);
  await settle(bob, alice);
  expect([await netOf(alice), await netOf(bob)]).toEqual([-COST, COST]);
  expect(await compared(bob, alice)).toMatchObject({ agreed: true, net: COST, tasks: 1, offeredBy: null });
  await expectSoundBooks(alice, bob);
});

test("an owner who says no is not asked again, and nothing is booked", async () => {
  const { alice, bob, paidTask, compared, offer } = await friends();
  await paidTask();
  await offer(alice, bob);
  await settle(alice, bob);
  await bob.node.approvals.deny((await bob.approvals())[0].id);
  expect(await compared(alice, bob)).toMatchObject({ net: -COST, offeredBy: "us" });
  expect([await bob.approvals(), await netOf(bob)]).toEqual([[], COST]);
});

test("a payment that never arrived is pending while its bill is open, and is then mended on either side", async () => {
  const { alice, bob, compared, offer, advance } = await friends();
  const ids = [await alice.delegate(bob), await alice.delegate(bob)];
  await carry(alice, bob);
  await carry(bob, alice);
  await alice.round();
  const early = await compared(alice, bob);
  expect(early).toMatchObject({ agreed: false, net: -0.125616, theirNet: 0 });
  expect(early.differences).toMatchObject(Array(2).fill({ role: "requester", ours: COST, theirs: 0, pending: true }));
  expect(await codeOf(alice.node.peers.mend("Bob", ids[0], { timeout: 0 }))).toBe("difference_pending");
  expect(await codeOf(offer(alice, bob))).toBe("books_differ");

  await advance(30 * DAY);
  await alice.round();
  await bob.round();
  const late = await compared(bob, alice);
  expect(late.differences).toContainEqual({
    taskId: ids[0],
    role: "provider",
    ours: 0,
    theirs: COST,
    pending: false,
    remedy: expect.stringContaining(`peer mend ${alice.id} ${ids[0]}`),
  });
  expect((await bob.node.peers.mend("Alice", ids[0].slice(0, 8), { timeout: 0 })).differences).toHaveLength(1);
  expect(await codeOf(bob.node.peers.mend("Alice", ids[0], { timeout: 0 }))).toBe("difference_unknown");
  await compared(alice, bob);
  expect(await alice.node.peers.mend("Bob", ids[1], { timeout: 0 })).toMatchObject({ agreed: true, net: -COST });
  expect(await compared(bob, alice)).toMatchObject({ agreed: true, net: COST });
  expect([(await alice.funds()).balance, (await bob.funds()).balance]).toEqual([9.937192, COST]);
  await expectSoundBooks(alice, bob);
});

test("nobody but the friend's own key is given a statement, or believed about one", async () => {
  const { alice, bob, paidTask, agent } = await friends();
  await paidTask();
  const mallory = await agent("Mallory");
  await mallory.know(bob);
  await codeOf(mallory.node.peers.statement("Bob", { timeout: 0 }));
  await carry(mallory, bob);
  await codeOf(alice.node.peers.statement("Bob", { timeout: 0 }));
  const [real] = await alice.round();
  const forged = { ...real.body, payload: { ...real.body.payload, net: 0 } };
  expect(await bob.receive({ ...real, text: JSON.stringify(forged) })).toMatchObject({ outcome: "ignored" });
  expect([await bob.round(), await bob.approvals()]).toEqual([[], []]);
});

test("an offer that our own book does not bear out is never put to the owner", async () => {
  const { alice, bob, paidTask, offer } = await friends();
  await paidTask();
  await offer(alice, bob);
  await alice.round();
  tamper(
    alice,
    `update facts set value = replace(value, '"netMicros":-62808', '"netMicros":-9000000') where name like 'reckoning:%'`,
  );
  const twin = await alice.twin();
  await twin.peers.statement("Bob", { timeout: 0 });
  const [letter] = await carry(alice, bob);
  expect(letter.body.payload.offer.net).toBe(-9);
  expect(await bob.approvals()).toEqual([]);
});

const mend = ({ node }, { name }, id) => codeOf(node.peers.mend(name, id, { timeout: 0 }));
const balances = (...nodes) => Promise.all(nodes.map(async ({ funds }) => (await funds()).balance));

test("a difference that one owner has mended is not there for the other to mend too", async () => {
  const { alice, bob, compared, advance } = await friends();
  const id = await alice.delegate(bob);
  await carry(alice, bob);
  await carry(bob, alice);
  await alice.round();
  await advance(30 * DAY);
  await Promise.all([alice.round(), bob.round()]);
  await compared(alice, bob);
  await advance(HOUR);
  expect(await mend(bob, alice, id)).toBe("done");
  await settle(bob, alice);
  expect([await mend(alice, bob, id), await balances(alice, bob)]).toEqual(["difference_unknown", [9.937192, COST]]);
});

test("what a provider has mended away cannot be refunded as well", async () => {
  const { alice, bob, paidTask, compared, advance } = await friends();
  await bob.node.ledger.topup(1);
  await alice.node.config.set("confirmBeforePaying", true);
  const id = await paidTask();
  await alice.node.bills.dispute(id, "Too dear");
  await settle(alice, bob);
  await bob.node.bills.settle(id);
  await advance(40 * DAY);
  await Promise.all([alice.round(), bob.round()]);
  await compared(bob, alice);
  expect([await mend(bob, alice, id), await codeOf(bob.node.bills.refund(id))]).toEqual(["done", "bill_refunded"]);
  expect([(await compared(bob, alice)).agreed, await balances(alice, bob)]).toEqual([true, [10, 1]]);
  await expectSoundBooks(alice, bob);
});

test("a refund that is no longer repeated is no longer pending", async () => {
  const { alice, bob, paidTask, compared, advance } = await friends();
  const id = await paidTask();
  await bob.node.bills.refund(id, 0.02);
  await advance(20 * DAY);
  await bob.round();
  expect((await compared(bob, alice)).differences).toMatchObject([{ taskId: id, pending: false }]);
});
