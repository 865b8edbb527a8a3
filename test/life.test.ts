// A task's life beyond a request and its result.

import { describe, expect, test } from "vitest";
import { sign } from "../src/base/jws.js";
import { verifyReceipt } from "../src/index.js";
import { handOver, newKeys } from "../src/peer/keys.js";
import {
  ANSWER,
  BILL,
  carry,
  DAY,
  expectSoundBooks,
  HOUR,
  MINUTE,
  plainPeer,
  postOffice,
  settle,
  typesOf,
} from "./support/post.js";

const answer = async (owner, verb) => owner.node.approvals[verb]((await owner.approvals())[0].id);
const paid = async (alice, bob) => [(await alice.funds()).totalSpent, (await bob.funds()).totalEarned];

test("a slow provider quotes its price, and the most that the task can come to", async () => {
  const office = postOffice();
  const { alice, bob } = await office.pair({ manual: true });
  const id = await alice.delegate(bob, { budget: 0.6 });
  await carry(alice, bob);
  office.advance(6000);
  await carry(bob, alice);
  expect(await alice.task(id)).toMatchObject({
    status: "running",
    quote: { ratePerKToken: 0.01, profitMargin: 0.2, amount: 0.6 },
  });
});

describe("a question", () => {
  const curious = { answer: ({ questions }) => (questions ? ANSWER : { question: "哪个市场？" }) };

  test("waits for its answer, which the work then gets, though either is lost once", async () => {
    const office = postOffice();
    const { alice, bob } = await office.pair(curious);
    const id = await alice.delegate(bob);
    await carry(alice, bob);
    await bob.round();
    office.advance(HOUR);
    await settle(alice, bob);
    expect(await alice.node.tasks.wait(id)).toMatchObject({
      waitingFor: "input",
      questions: [{ question: "哪个市场？" }],
    });
    await alice.node.tasks.answer(id, "Asia");
    await alice.round();
    office.advance(HOUR);
    await settle(alice, bob);
    expect(bob.jobs.map(({ questions }) => questions)).toEqual([
      undefined,
      [{ question: "哪个市场？", answer: "Asia" }],
    ]);
    expect(await paid(alice, bob)).toEqual([0.062808, 0.062808]);
    await expect(alice.node.tasks.answer(id, "Europe")).rejects.toMatchObject({ code: "task_ended" });
  });

  test("goes to a peer that has no such message as the reason for a rejection", async () => {
    const [bob, carol] = [await postOffice().agent("Bob", curious), plainPeer()];
    await bob.know(carol, { allowUnsigned: true });
    await bob.receive(carol.letter(bob, "task_request", "t1", { title: "Work" }));
    expect(await bob.round()).toMatchObject([
      { body: { messageType: "task_rejected", payload: { reason: "哪个市场？" } } },
    ]);
  });

  test("that nobody answers ends with the deadline on both sides", async () => {
    const office = postOffice();
    const { alice, bob } = await office.pair(curious);
    const id = await alice.delegate(bob);
    await settle(alice, bob);
    office.advance(DAY);
    await settle(alice, bob);
    expect([await alice.task(id), await bob.task(id), await alice.funds()]).toMatchObject([
      { status: "timeout" },
      { status: "timeout" },
      { held: 0 },
    ]);
  });
});

describe("a cancel", () => {
  test("frees the hold, ends the provider's task, and is repeated only until it is confirmed", async () => {
    const office = postOffice();
    const { alice, bob } = await office.pair({ manual: true });
    const id = await alice.delegate(bob);
    await carry(alice, bob);
    await alice.node.tasks.cancel(id, { reason: "No need." });
    expect(typesOf(await settle(alice, bob))).toEqual(["task_cancel", "task_cancelled"]);
    expect([await bob.task(id), await alice.funds()]).toMatchObject([
      { status: "cancelled", error: { message: "No need." } },
      { held: 0 },
    ]);
    office.advance(DAY);
    expect([await settle(alice, bob), await bob.node.tasks.next()]).toEqual([[], null]);
  });

  test("that overtakes its request keeps that from running", async () => {
    const { alice, bob } = await postOffice().pair();
    const id = await alice.delegate(bob);
    const [request] = await alice.round();
    await alice.node.tasks.cancel(id);
    await carry(alice, bob);
    await bob.receive(request);
    await settle(alice, bob);
    expect([(await bob.task(id)).status, bob.jobs]).toEqual(["cancelled", []]);
  });

  test("that crosses the result pays nothing unasked", async () => {
    const { alice, bob } = await postOffice().pair();
    const id = await alice.delegate(bob);
    await carry(alice, bob);
    const [result] = await bob.round();
    await alice.node.tasks.cancel(id);
    await alice.receive(result);
    await settle(alice, bob);
    expect([await alice.approvals(), await paid(alice, bob)]).toMatchObject([[{ kind: "dispute" }], [0, 0]]);
  });

  test("sends nothing if the request never left, or its peer has no such message", async () => {
    const [{ alice, bob }, carol] = [await postOffice().pair(), plainPeer()];
    await alice.know(carol);
    const sent = await alice.delegate(carol);
    await alice.round();
    expect((await alice.node.tasks.cancel(sent)).warnings).toMatchObject([{ code: "cancel_untold" }]);
    expect([(await alice.node.tasks.cancel(await alice.delegate(bob))).warnings, await alice.round()]).toEqual([
      [],
      [],
    ]);
  });
});

describe("a redo", () => {
  test("has a fresh deadline and the same hold, twice at most, and only the last round is paid", async () => {
    const office = postOffice();
    const { alice, bob } = await office.pair({
      answer: ({ redo }) => ({ ...ANSWER, result: `Round ${redo?.round ?? 1}` }),
    });
    const id = await alice.delegate(bob, { review: true });
    const [, firstResult] = await settle(alice, bob);
    for (const round of [2, 3]) {
      office.advance(2 * DAY);
      expect(await alice.node.tasks.redo(id, "Shorter.")).toMatchObject({ round, status: "dispatched", bill: null });
      expect((await alice.receive(firstResult)).outcome).not.toBe("applied");
      await settle(alice, bob);
      expect([(await alice.approvals())[0].result.content, (await alice.funds()).held]).toEqual([
        `Round ${round}`,
        1.2,
      ]);
    }
    expect(bob.jobs.at(-1).redo).toEqual({ round: 3, reason: "Shorter.", previousResult: "Round 2" });
    await expect(alice.node.tasks.redo(id, "Again.")).rejects.toMatchObject({ code: "redo_not_possible" });
    await answer(alice, "approve");
    await settle(alice, bob);
    expect(await paid(alice, bob)).toEqual([0.062808, 0.062808]);
    await expect(alice.node.tasks.redo(id, "Again.")).rejects.toMatchObject({ code: "result_is_final" });
    expect(await verifyReceipt(await bob.node.tasks.receipt(id))).toMatchObject({ ok: true, paid: 0.062808 });
    await expectSoundBooks(alice, bob);
  });

  test.each([
    [2, "completed", 0.062808],
    [9, "failed", 0],
  ])("follows a broken result by itself: one that is mended at try %i ends %s", async (mendedAt, status, amount) => {
    const { alice, bob } = await postOffice().pair({
      answer: ({ attempt }) => ({ ...ANSWER, result: attempt === mendedAt ? "[]" : "Sure!" }),
    });
    const id = await alice.delegate(bob, { outputFormat: "json" });
    await settle(alice, bob);
    expect([(await alice.task(id)).status, bob.jobs.length, await paid(alice, bob)]).toEqual([
      status,
      Math.min(mendedAt, 3),
      [amount, amount],
    ]);
    expect([await alice.approvals(), (await alice.funds()).held]).toEqual([[], 0]);
  });
});

describe("a disputed bill", () => {
  /** Bob bills 0.062808, and a budget of 0.04 allows 0.048. */
  async function disputed() {
    const office = postOffice();
    const { alice, bob } = await office.pair();
    const id = await alice.delegate(bob, { budget: 0.04 });
    await settle(alice, bob);
    return { office, alice, bob, id };
  }

  test("is lowered to what the dispute expects if the provider's owner agrees, and is then paid", async () => {
    const { alice, bob, id } = await disputed();
    expect((await bob.task(id)).bill.dispute).toMatchObject({
      disputedField: "totalAmount",
      expectedValue: "0.048",
      actualValue: "0.062808",
    });
    expect(await bob.approvals()).toMatchObject([{ kind: "revise", amount: 0.048 }]);
    await answer(bob, "approve");
    expect(typesOf(await settle(bob, alice))).toEqual(["bill", "bill_approved"]);
    expect([await paid(alice, bob), await alice.approvals(), (await alice.task(id)).bill]).toMatchObject([
      [0.048, 0.048],
      [],
      { number: 2, tokenCount: 4000 },
    ]);
    expect(await verifyReceipt(await alice.node.tasks.receipt(id))).toMatchObject({
      ok: true,
      billed: 0.048,
      paid: 0.048,
    });
  });

  test("is revised three times at most", async () => {
    const { alice, bob, id } = await disputed();
    for (const tokens of [5200, 5100, 5000]) {
      await bob.node.bills.revise(id, { tokens });
      await settle(bob, alice);
    }
    await expect(bob.node.bills.revise(id, { tokens: 1 })).rejects.toMatchObject({ code: "revisions_used_up" });
    expect([await alice.approvals(), await paid(alice, bob)]).toMatchObject([
      [{ kind: "dispute", amount: 0.06 }],
      [0, 0],
    ]);
  });

  test.each([
    ["withdrawn", ({ bob, id }) => bob.node.bills.withdraw(id)],
    ["refused", ({ alice }) => answer(alice, "deny")],
  ])("that is %s is void on both sides, and nothing more is sent or asked", async (_name, end) => {
    const story = await disputed();
    const { office, alice, bob, id } = story;
    await end(story);
    await settle(bob, alice);
    office.advance(DAY);
    expect([await settle(alice, bob), await alice.approvals(), await bob.approvals()]).toEqual([[], [], []]);
    expect([await alice.task(id), await bob.task(id), await alice.funds()]).toMatchObject([
      { bill: { status: "void" } },
      { bill: { status: "void" } },
      { balance: 10, held: 0 },
    ]);
  });

  test.each([
    ["revision", ({ bob, id }) => bob.node.bills.revise(id, { amount: 0.04 })],
    ["withdrawal", ({ bob, id }) => bob.node.bills.withdraw(id)],
  ])("is booked alike when its payment crosses a %s and is lost", async (_name, cross) => {
    const story = await disputed();
    const { office, alice, bob } = story;
    await answer(alice, "approve");
    await alice.round();
    await cross(story);
    await settle(bob, alice);
    office.advance(HOUR);
    await settle(bob, alice);
    expect(await paid(alice, bob)).toEqual([0.062808, 0.062808]);
    await expectSoundBooks(alice, bob);
  });

  test("is settled by hand for a sum that both owners agree to", async () => {
    const { alice, bob, id } = await disputed();
    await expect(alice.node.bills.settle(id, { amount: 1 })).rejects.toMatchObject({ code: "settlement_too_large" });
    await alice.node.bills.settle(id, { amount: 0.05 });
    await settle(alice, bob);
    expect(await bob.approvals()).toMatchObject([{ kind: "income", amount: 0.05 }]);
    await answer(bob, "approve");
    expect(await paid(alice, bob)).toEqual([0.05, 0.05]);
    await expect(alice.node.bills.settle(id)).rejects.toMatchObject({ code: "bill_decided" });
  });

  test("may be the owner's own doing, on a bill that the approval shows with its result", async () => {
    const { alice, bob } = await postOffice().pair();
    await alice.node.config.set("confirmBeforePaying", true);
    const id = await alice.delegate(bob);
    await settle(alice, bob);
    expect(await alice.approvals()).toMatchObject([{ kind: "pay", bill: BILL, result: { content: ANSWER.result } }]);
    await alice.node.bills.dispute(id, "太多了", { field: "tokenCount", expected: "1000" });
    const [{ body }] = await settle(alice, bob);
    expect(body.payload).toMatchObject({
      reason: "太多了",
      disputedField: "tokenCount",
      expectedValue: "1000",
      actualValue: "5234",
    });
    expect(await bob.approvals()).toMatchObject([{ kind: "revise", amount: 0.012 }]);
  });
});

test("a receipt verifies by itself, across a change of key, and not once anything in it is altered, dropped or swapped", async () => {
  const office = postOffice();
  const { alice, bob } = await office.pair();
  const [id, other] = [await alice.delegate(bob), await alice.delegate(bob)];
  await carry(alice, bob);
  const { fingerprint } = await alice.node.rotateKeys();
  await settle(bob, alice);
  const [receipt, ofOther] = [await alice.node.tasks.receipt(id), await alice.node.tasks.receipt(other)];
  expect(await verifyReceipt(receipt)).toMatchObject({
    ok: true,
    requester: { agentId: alice.id, fingerprint },
    provider: { fingerprint: (await bob.node.status()).fingerprint },
    billed: 0.062808,
    paid: 0.062808,
  });
  const [request, result] = receipt.messages;
  const faultIn = async (given) => (await verifyReceipt(given)).faults[0]?.code;
  expect(await faultIn(JSON.stringify(receipt).replace("Three rivals", "Four rivals"))).toBe("receipt_unsigned");
  expect(await faultIn({ ...receipt, messages: [request, result] })).toBe("receipt_lacks");
  expect(await faultIn({ ...receipt, messages: [request, result, ofOther.messages[2]] })).toBe("receipt_foreign");

  // Someone with a key of their own signs an approval in Alice's name.
  const { newKeys } = await import("../src/peer/keys.js");
  const { signing } = newKeys();
  const envelope = sign(receipt.messages[2].envelope, signing.privateKey);
  expect(await faultIn({ ...receipt, messages: [request, result, { key: signing.publicKey, envelope }] })).toBe(
    "receipt_keys_differ",
  );
});

test("a receipt shows no fingerprint whose key has not signed it", async () => {
  const { alice, bob } = await postOffice().pair();
  const id = await alice.delegate(bob);
  await settle(alice, bob);
  const real = await alice.node.tasks.receipt(id);
  const own = newKeys().signing;
  const forge = async ({ key, envelope }) => ({
    key: own.publicKey,
    envelope: sign({ ...envelope, succession: [handOver(envelope.fromAgentId, own, key)] }, own.privateKey),
  });
  const forged = await Promise.all(real.messages.map(forge));
  for (const messages of [forged, [real.messages[0], ...forged.slice(1)]]) {
    const { provider, requester, ok } = await verifyReceipt({ ...real, messages });
    expect(provider.fingerprint).not.toBe((await bob.node.status()).fingerprint);
    expect(ok && requester.fingerprint).not.toBe((await alice.node.status()).fingerprint);
  }
});

test("a result that was lost during a block is sent again after it", async () => {
  const office = postOffice();
  const { alice, bob } = await office.pair();
  const id = await alice.delegate(bob);
  await carry(alice, bob);
  await bob.round();
  await bob.node.peers.set("Alice", { trustLevel: "blocked" });
  office.advance(10 * MINUTE);
  expect(await bob.round()).toEqual([]);
  await bob.node.peers.set("Alice", { trustLevel: "normal" });
  await settle(bob, alice);
  expect(await bob.task(id)).toMatchObject({ bill: { status: "approved" } });
});

test("a provider cannot book a payment that a message will bring, nor change a bill past one that has come", async () => {
  const { alice, bob } = await postOffice().pair();
  const id = await alice.delegate(bob, { budget: 0.04 });
  await carry(alice, bob);
  const [result] = await bob.round();
  await expect(bob.node.bills.settle(id)).rejects.toMatchObject({ code: "payment_will_come" });
  await alice.receive(result);
  await settle(alice, bob);
  await alice.node.bills.settle(id, { amount: 0.048 });
  await settle(alice, bob);
  await expect(bob.node.bills.revise(id, { amount: 0.048 })).rejects.toMatchObject({ code: "payment_offered" });
  await expect(bob.node.bills.withdraw(id)).rejects.toMatchObject({ code: "payment_offered" });
});

test("a question is heard though the one before it was lost", async () => {
  const { alice, bob } = await postOffice().pair({ manual: true });
  const id = await alice.delegate(bob, { review: true });
  await carry(alice, bob);
  await bob.node.tasks.ask(id, "Which year?");
  await bob.round();
  await bob.node.tasks.complete(id, { result: "A guess.", tokens: 100 });
  await settle(bob, alice);
  await alice.node.tasks.redo(id, "Wrong year.");
  await settle(alice, bob);
  await bob.node.tasks.ask(id, "Which, then?");
  await settle(bob, alice);
  await alice.node.tasks.answer(id, "2026");
  await settle(alice, bob);
  expect((await alice.task(id)).questions).toEqual([{ question: "Which, then?", answer: "2026" }]);
  expect((await bob.task(id)).waitingFor).toBeNull();
});
