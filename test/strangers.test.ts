// What becomes of the messages that nothing proves: when they are taken back, denied, or come as a flood.

import { expect, test } from "vitest";
import { receiveProven, resolver } from "./support/dkim.js";
import { carry, MINUTE, plainPeer, postOffice, settle, typesOf } from "./support/post.js";

const REQUEST = { description: "List the rivals." };

/** Alice has Bob's card, and Bob has never heard of her. */
async function strangers() {
  const office = postOffice();
  const [alice, bob] = [await office.agent("Alice", { topup: 10 }), await office.agent("Bob", { resolver })];
  await alice.know(bob);
  const id = await alice.delegate(bob);
  const [letter] = await alice.round();
  const deny = async () => bob.node.approvals.deny((await bob.approvals())[0].id);
  return { office, alice, bob, id, letter, deny };
}

function cancelOf(sender, to, id) {
  const letter = sender.letter(to, "task_request", id, { reason: "No longer needed." });
  return { ...letter, subject: `Agent-Network-Cancel: ${id}`, body: { ...letter.body, messageType: "task_cancel" } };
}

test("a stranger's cancel takes its task off the waiting list, and a late copy does not bring it back", async () => {
  const { alice, bob, id, letter } = await strangers();
  await bob.receive(letter);
  const [{ id: question }] = await bob.approvals();
  await alice.node.tasks.cancel(id);
  await carry(alice, bob);
  await expect(bob.node.approvals.approve(question)).rejects.toMatchObject({ code: "approval_closed" });
  await bob.receive(letter);
  expect([await bob.approvals(), await bob.round()]).toEqual([[], []]);
  await bob.know(alice);
  await bob.receive(letter);
  await bob.round();
  expect(bob.jobs).toEqual([]);
});

test.each(["after", "before"])(
  "an unsigned peer's cancel that comes %s its task leaves nothing to approve",
  async (when) => {
    const [bob, carol] = [await postOffice().agent("Bob"), plainPeer()];
    await bob.know(carol);
    const letters = [carol.letter(bob, "task_request", "t", REQUEST), cancelOf(carol, bob, "t")];
    for (const letter of when === "after" ? letters : letters.reverse()) await bob.receive(letter);
    expect(await bob.approvals()).toEqual([]);
  },
);

test("a proven stranger's cancel that overtakes its task leaves nothing to approve, even after a flood", async () => {
  const { alice, bob, id, letter } = await strangers();
  await bob.node.config.set("maxWaitingStrangers", 2);
  await alice.node.tasks.cancel(id);
  await receiveProven(bob, (await alice.round())[0]);
  for (const name of ["a", "b", "c"]) await bob.receive(cancelOf(plainPeer(name), bob, "t"));
  expect(await receiveProven(bob, letter)).toMatchObject({ reason: { code: "cancelled_while_waiting" } });
  expect(await bob.approvals()).toEqual([]);
});

test("an early cancel counts only from the task's own address, and with as much proof", async () => {
  const [bob, carol] = [await postOffice().agent("Bob", { resolver }), plainPeer()];
  await bob.receive(cancelOf(carol, bob, "t"));
  await receiveProven(bob, { ...cancelOf(carol, bob, "t"), from: "mallory@example.test" });
  await receiveProven(bob, carol.letter(bob, "task_request", "t", REQUEST));
  expect(await bob.approvals()).toMatchObject([{ kind: "stranger" }]);
});

test("a waiting task is cancelled only from its own address, and with as much proof", async () => {
  const [bob, carol] = [await postOffice().agent("Bob", { resolver }), plainPeer()];
  await receiveProven(bob, carol.letter(bob, "task_request", "t", REQUEST));
  await bob.receive(cancelOf(carol, bob, "t"));
  await receiveProven(bob, { ...cancelOf(carol, bob, "t"), from: "mallory@example.test" });
  expect(await bob.approvals()).toMatchObject([{ kind: "stranger" }]);
  await receiveProven(bob, cancelOf(carol, bob, "t"));
  expect(await bob.approvals()).toEqual([]);
});

test("a proven stranger is told that their task is denied, and gets their funds back", async () => {
  const { office, alice, bob, id, letter, deny } = await strangers();
  await receiveProven(bob, letter);
  await deny();
  expect(await bob.round()).toMatchObject([{ to: alice.address, body: { messageType: "task_rejected", taskId: id } }]);
  // That answer is lost, and her repeat brings it again.
  office.advance(10 * MINUTE);
  await receiveProven(bob, (await alice.round())[0]);
  await carry(bob, alice);
  expect([await alice.task(id), await alice.funds()]).toMatchObject([{ status: "rejected" }, { held: 0 }]);
  expect([await bob.node.peers.list(), await bob.approvals()]).toEqual([[], []]);
});

test("an unproven stranger gets no answer until something proves them", async () => {
  const { office, alice, bob, id, letter, deny } = await strangers();
  await bob.receive(letter);
  await deny();
  await bob.receive(letter);
  expect(await bob.round()).toEqual([]);
  await bob.know(alice);
  office.advance(10 * MINUTE);
  expect(typesOf(await settle(alice, bob))).toEqual(["task_request", "task_rejected"]);
  expect([(await alice.task(id)).status, bob.jobs]).toEqual(["rejected", []]);
});
