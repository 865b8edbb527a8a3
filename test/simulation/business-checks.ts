// What must hold of a business's books. The sums are the simulator's own, from the tasks and the journal's rows.

import assert from "node:assert/strict";
import { micros } from "./business.js";
import { checkBooks } from "./checks.js";

const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);
const total = (rows) => sum(rows.map(({ amountMicros }) => amountMicros));
const ofType = (rows, type) => rows.filter((row) => row.type === type);
const monthOf = ({ atMs }) => new Date(atMs).getMonth();

/** `amount` times `parts` over `whole`, rounded half to even. */
function share(amount, parts, whole) {
  const [product, divisor] = [BigInt(amount) * BigInt(parts), BigInt(whole)];
  const [quotient, twiceLeft] = [product / divisor, 2n * (product % divisor)];
  return Number(quotient) + Number(twiceLeft > divisor || (twiceLeft === divisor && quotient % 2n === 1n));
}

const markedUp = (amount, { markup }) => share(amount, micros(1 + markup), 1e6);

/** Replays one customer's rows, against the limits that were in force at each. */
async function checkAccount({ host, journal, moved }, id) {
  const { reached } = host.network;
  const rows = journal.filter(({ customerId }) => customerId === id);
  const SIGNS = { deposit: 1, credit: 1, release: 1, payout: -1, hold: -1, charge: -1, spend: 0 };
  let free = 0;
  for (const [index, row] of rows.entries()) {
    const { type, amountMicros, taskKey, terms } = row;
    const [soFar, before] = [rows.slice(0, index + 1), rows[index - 1]];
    free += SIGNS[type] * amountMicros;
    if (type === "payout") assert.ok(free >= 0, `${id} takes out no more than is free`);
    if (type !== "hold" && type !== "charge") continue;
    // What a hold has covered is paid, whatever has become of the limits since.
    if (type === "charge" && before.type === "release" && before.taskKey === taskKey)
      if (amountMicros <= before.amountMicros) continue;
    assert.ok(free >= -micros(terms.creditLimit), `${id} stays within its credit at a ${type}`);
    if (free < 0) reached.add("customer works on credit");
    if (terms.monthlyCap === "none") continue;
    const held = total(ofType(soFar, "hold")) - total(ofType(soFar, "release"));
    const charged = total(ofType(soFar, "charge").filter((each) => monthOf(each) === monthOf(row)));
    assert.ok(held + charged <= micros(terms.monthlyCap), `${id} stays within its monthly cap at a ${type}`);
    reached.add("customer works under a cap");
  }
  const of = (type) => total(ofType(rows, type));
  assert.deepEqual({ deposit: of("deposit"), payout: of("payout") }, moved.get(id), `${id} has what its owner gave it`);
  assert.equal(of("hold"), of("release"), `nothing of ${id}'s is still held`);
  const { balance, held, spent } = await host.node.customers.show(id);
  assert.deepEqual(
    [balance, held, spent].map(micros),
    [free, 0, of("charge") - of("credit")],
    `${id} is shown its funds`,
  );
  if (new Set(ofType(rows, "charge").map(monthOf)).size > 1) reached.add("customer is charged in two months");
}

/** Each agent has one capability, whose price holds for all its tasks. */
function priceOf({ prices = {} }) {
  const price = prices.own || prices.general;
  return price?.amount > 0 ? price : null;
}

/** What an agent that sends no bills is paid for a task. */
function checkPrice({ host, prices }, task, pin, link, paid) {
  const { reached } = host.network;
  const { taskId, status, bill, metadata, budgetLimit } = task;
  const price = priceOf(pin);
  if (!price || status !== "completed") {
    if (price && task.error?.code === "RESULT_DENIED") reached.add("priced result is denied");
    return assert.deepEqual([bill, paid], [null, 0], `${taskId} is free or has no accepted result, and costs nothing`);
  }
  assert.ok(bill, `${taskId} has a price and an accepted result, and so a bill`);
  // An A2A agent counts no tokens, so the node estimates them.
  const tokens = metadata?.tokens_consumed || bill.tokenCount;
  const [isPerTask, budget] = [price.per === "pricePerTask", micros(budgetLimit)];
  const full = isPerTask ? micros(price.amount) : share(micros(price.amount), tokens, 1000);
  const due = isPerTask ? full : Math.min(full, budget);
  assert.equal(micros(bill.totalAmount), due, `${taskId} is billed at its pinned price`);
  assert.ok(due <= budget, `${taskId} costs no more than its budget`);
  // Only the owner can pay less, or nothing, and only if it is asked.
  if (task.timeline.some(({ event }) => event === "bill_disputed") || bill.status === "void") {
    assert.ok(paid <= due, `${taskId} is paid no more than its price`);
    return assert.ok(
      task.timeline.some(({ event }) => event === "approval_needed"),
      `${taskId} was left to its owner`,
    );
  }
  assert.equal(paid, due, `${taskId} is paid its pinned price`);
  reached.add(`${link.kind} is paid its ${price.per}`);
  if (full > budget) reached.add("price is cut to the budget");
  if (priceOf({ prices: prices.get(link.peerId) }, link, task) !== price) reached.add("price changes after its pin");
  if (task.timeline.some(({ event }) => event === "moved")) reached.add("priced task is paid after a move");
  if (task.runId) reached.add(`priced ${task.stepId.includes("[") ? "item" : "step"} is paid`);
}

/** Gives the markup on the task. Its customer is the one whose secret it has. */
function checkTask(business, key, pin) {
  const { host, links, customers, journal, terms } = business;
  const task = host.tasks.find(({ role, taskId }) => role === "requester" && taskId === pin.taskId);
  const { taskId, description, counterpartyId, status, bill } = task;
  const payer = customers.find(({ secret }) => description.includes(secret))?.id ?? null;
  const rows = journal.filter(({ taskKey }) => taskKey === key);
  for (const { type, customerId, source, target } of rows) {
    const isPayers = (name) => (payer ? name.endsWith(`:${payer}`) : ["available", "held"].includes(name));
    assert.ok(
      customerId === payer &&
        isPayers(source) &&
        (type === "spend" ? target === `spent:${counterpartyId}` : isPayers(target)),
      `the ${type} of ${taskId} moves the funds of ${payer ?? "the node"} alone`,
    );
  }
  const [spends, charges] = [ofType(rows, "spend"), ofType(rows, "charge")];
  assert.equal(spends.length, Number(bill?.status === "approved"), `${taskId} is paid once, if its bill is approved`);
  const [paid, link] = [total(spends), links.find(({ peerId }) => peerId === counterpartyId)];
  // An owner may settle a friend's bill by hand, even for a result that it has denied.
  if (paid > 0 && !bill.dispute) assert.equal(status, "completed", `${taskId} is paid for an accepted result`);
  if (["guest", "a2a"].includes(link.kind)) checkPrice(business, task, pin, link, paid);
  assert.deepEqual(
    charges.map(({ amountMicros }) => amountMicros),
    payer ? spends.map(() => markedUp(paid, pin)) : [],
    `${taskId} is charged what was paid, with its pinned markup`,
  );
  if (charges.length > 0) host.network.reached.add(`customer is charged for a ${task.runId ? "run" : "task"}`);
  if (charges.length > 0 && terms.get(payer).markup !== pin.markup)
    host.network.reached.add("markup changes after its pin");
  return payer ? markedUp(paid, pin) - paid : 0;
}

/** In the order of their numbers, a party's invoices must list its `rows` from the first to the last. */
function checkLines({ host, pins }, name, invoices, rows) {
  const left = [...rows];
  for (const { number, kind, lines, amount, rate, total: converted } of invoices) {
    const covered = left.splice(0, sum(lines.map(({ tasks }) => tasks)));
    const wanted = new Map();
    for (const { taskKey, amountMicros } of covered) {
      const { taskId } = pins.get(taskKey);
      const id = (kind === "invoice" && host.tasks.find((task) => task.taskId === taskId).runId) || taskId;
      wanted.set(id, (wanted.get(id) ?? 0) + amountMicros);
    }
    const listed = lines.map((line) => [line.runId ?? line.taskId, micros(line.amount)]);
    assert.deepEqual(listed, [...wanted], `${number} lists what no earlier one of ${name} has`);
    assert.equal(micros(amount), total(covered), `${number} adds up`);
    const inCurrency = share(total(covered), micros(rate), 1e6);
    assert.deepEqual(
      [micros(converted), sum(lines.map((line) => micros(line.total)))],
      [inCurrency, inCurrency],
      `${number} adds up in its currency`,
    );
  }
  assert.equal(left.length, 0, `nothing of ${name} is on no invoice`);
  if (invoices.length > 1) host.network.reached.add(`second ${invoices[0].kind}`);
}

function checkCredits({ host, journal }, id, invoices, notes) {
  const creditOf = (some) => sum(some.map(({ amount }) => -micros(amount))) + 0;
  const rows = ofType(journal, "credit").filter(({ customerId }) => customerId === id);
  assert.equal(creditOf(notes), total(rows), `${id} gets back what its credit notes say`);
  for (const { number, amount, credited } of invoices) {
    const given = creditOf(notes.filter(({ credits }) => credits === number));
    assert.ok(given === micros(credited) && given <= micros(amount), `${number} is credited no more than its amount`);
  }
  if (notes.length > 0) host.network.reached.add("credit note");
}

/** Gives all that have been issued, by their numbers, after a last one for everyone. */
async function closeBooks(business) {
  const { invoices } = business.host.node;
  for (const party of business.parties) {
    const { invoiceId, lines } = await invoices.create(party);
    if (lines.length > 0) await business.issue(invoiceId);
  }
  const heads = (await invoices.list({ limit: 200 })).filter(({ number }) => number);
  const all = await Promise.all(heads.map(({ invoiceId }) => invoices.show(invoiceId)));
  for (const then of business.issued) {
    const now = all.find(({ invoiceId }) => invoiceId === then.invoiceId);
    assert.deepEqual({ ...now, credited: 0 }, { ...then, credited: 0 }, `${then.number} is as it was issued`);
  }
  return all.sort((a, b) => a.number.localeCompare(b.number));
}

/** Once nothing is left to happen. */
export async function checkBusiness(business) {
  const { host, links, customers, journal, pins } = business;
  const markup = sum(Array.from(pins, ([key, pin]) => checkTask(business, key, pin)));
  for (const { id } of customers) await checkAccount(business, id);

  const all = await closeBooks(business);
  const ofKind = (kind) => all.filter((each) => each.kind === kind);
  const [invoices, notes, statements] = ["invoice", "credit_note", "statement"].map(ofKind);
  for (const series of [invoices, notes, statements])
    for (const [index, { number }] of series.entries())
      assert.equal(Number(number.slice(-6)), index + 1, `no number is missing before ${number}`);
  const [charges, spends] = [ofType(journal, "charge"), ofType(journal, "spend")];
  for (const { id } of customers) {
    const its = (some) => some.filter(({ customerId }) => customerId === id);
    checkLines(business, id, its(invoices), its(charges));
    checkCredits(business, id, its(invoices), its(notes));
  }
  for (const { peerId, to } of links) {
    const its = (some) => some.filter((each) => each.peerId === peerId);
    checkLines(business, to.name ?? peerId, its(statements), its(spends));
  }
  const amountOf = (some) => sum(some.map(({ amount }) => micros(amount)));
  const forOwner = total(spends.filter(({ customerId }) => customerId === null));
  assert.equal(amountOf(statements) - forOwner + markup, amountOf(invoices), "earnings and markup equal the charges");
  await checkBooks(host);
  if (charges.length > 0 && host.crashes > 0) host.network.reached.add("customer is charged on a node that crashes");
}
