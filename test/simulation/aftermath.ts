// Once a run has come to rest, faults begin again. Owners refund paid bills, and friends compare their books and settle.

import assert from "node:assert/strict";
import { compareBooks, offerSettlement, sendStatement } from "../../src/engine/money/statements.js";
import { findPeer } from "../../src/peer/queries.js";
import { HOUR } from "../support/post.js";
import { micros } from "./business.js";
import { checkBooks } from "./checks.js";

const sum = (amounts) => amounts.reduce((total, each) => total + micros(each), 0);
const refundOf = async ({ node }, taskId, role) => (await node.tasks.show(taskId, { role })).bill.refundedAmount;

/** The commands that wait for an answer run workers of their own, so this goes to the engine. */
function withFriend({ context }, { id }, work) {
  return context.engine.run(async (unit) => (await work(unit, await findPeer(unit.db, "id", id))) ?? true);
}

async function balanceOf({ node }, { id }) {
  const { net = 0, settled = 0 } =
    (await node.ledger.show()).peers.find(({ counterpartyId }) => counterpartyId === id) ?? {};
  return { net: micros(net), settled: micros(settled) };
}

/** Gives the refunds, each with the amount that is due. */
function planRefunds({ chance }, { kind, from, to, peerId }) {
  const [giver, role] = kind === "friend" ? [to, "provider"] : [from, "requester"];
  const paid = (machine, role, whom) =>
    machine.tasks.filter((task) => task.role === role && task.counterpartyId === whom && task.bill?.paidAmount > 0);
  const onBoth = ({ taskId, bill }) =>
    kind !== "friend" ||
    paid(to, "provider", from.id).some((each) => each.taskId === taskId && each.bill.paidAmount === bill.paidAmount);
  const chosen = paid(from, "requester", peerId).filter((task) => onBoth(task) && chance.odds(0.6));
  return chosen.map(({ taskId, bill }) => {
    const amount = chance.oneOf([undefined, Math.min(bill.paidAmount, 0.001)]);
    // The second finds the bill refunded, as does a repeat after a power cut.
    for (const _ of [1, 2])
      giver.command(({ bills }) => bills.refund(taskId, amount, { role }), HOUR, ["bill_refunded"]);
    return { kind, from, to, taskId, due: amount ?? bill.paidAmount };
  });
}

function planSettling({ from, to }) {
  const refusals = ["statement_unanswered", "books_differ", "nothing_to_settle"];
  from.command((node) => withFriend(node, to, sendStatement), HOUR / 2);
  for (const withinMs of [HOUR, 6 * HOUR])
    from.command(
      (node) => withFriend(node, to, (unit, peer) => offerSettlement(unit, peer, false).then(() => true)),
      withinMs,
      refusals,
    );
}

async function checkFriends({ from, to }, gapBefore, network) {
  const [ours, theirs] = [await balanceOf(from, to), await balanceOf(to, from)];
  assert.equal(ours.settled + theirs.settled, 0, `${from.name} and ${to.name} have settled the same amount`);
  assert.equal(ours.net + theirs.net, gapBefore, `the books of ${from.name} and ${to.name} are no further apart`);
  if (ours.settled !== 0) network.reached.add("friends settle");
  const { isAgreed } = await withFriend(from.node, to, (unit, peer) => compareBooks(unit.db, peer, unit.nowMs));
  assert.equal(isAgreed, gapBefore === 0, `${from.name} is told whether the books agree`);
}

async function checkInvoices({ host: { node }, customers, parties }) {
  for (const party of parties) {
    const { invoiceId, lines } = await node.invoices.create(party);
    if (lines.length > 0) await node.invoices.issue(invoiceId);
  }
  const issued = (await node.invoices.list({ limit: 200 })).filter(({ number }) => number);
  const invoiced = (isIts) => sum(issued.filter(isIts).map(({ amount }) => amount));
  for (const { id } of customers) {
    const charges = sum((await node.tasks.list({ customer: id })).map(({ charged }) => charged ?? 0));
    const its = invoiced(({ kind, customerId }) => kind === "invoice" && customerId === id);
    assert.equal(its, charges, `the invoices of ${id} have each charge, less its refund`);
  }
  const kept = (await node.tasks.list()).filter(({ role, bill }) => role === "requester" && bill?.paidAmount);
  const earned = sum(kept.flatMap(({ bill }) => [bill.paidAmount, -(bill.refundedAmount ?? 0)]));
  assert.equal(
    invoiced(({ kind }) => kind === "statement"),
    earned,
    "the statements have each payment, less its refund",
  );
}

export async function playAftermath(network, links, business) {
  const { chance, machines, reached } = network;
  const friends = links.filter(({ kind }) => kind === "friend");
  const gaps = [];
  for (const { from, to } of friends) gaps.push((await balanceOf(from, to)).net + (await balanceOf(to, from)).net);
  network.calmAtMs = network.nowMs + 3 * HOUR;
  const refunds = links
    .filter(({ kind }) => ["friend", "guest", "a2a"].includes(kind))
    .flatMap((link) => planRefunds(network, link));
  for (const link of friends) if (chance.odds(0.6)) planSettling(link);
  await network.pass(Number.POSITIVE_INFINITY);
  for (const { from, to } of friends) from.command((node) => withFriend(node, to, sendStatement), HOUR);
  await network.pass(Number.POSITIVE_INFINITY);

  for (const { kind, from, to, taskId, due } of refunds) {
    assert.equal(await refundOf(from, taskId, "requester"), due, `${taskId} is refunded once`);
    if (kind === "friend")
      assert.equal(await refundOf(to, taskId, "provider"), due, `${taskId} is refunded on both books`);
    reached.add(`${kind} refunds`);
  }
  for (const [index, link] of friends.entries()) await checkFriends(link, gaps[index], network);
  if (business) await checkInvoices(business);
  for (const machine of machines) await checkBooks(machine);
}
