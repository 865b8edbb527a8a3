import { describe, expect, test } from "vitest";
import { storedText } from "./support/place.js";
import { carry, DAY, expectSoundBooks, HOUR, plainPeer, postOffice, settle, typesOf } from "./support/post.js";

async function strangers() {
  const office = postOffice();
  return { office, alice: await office.agent("Alice", { topup: 10 }), bob: await office.agent("Bob") };
}

const namesOf = async ({ node }) => (await node.peers.list()).map(({ name }) => name);

describe("an invite", () => {
  test("makes friends of both sides, even if the first task overtakes it", async () => {
    const { alice, bob } = await strangers();
    const { invite } = await bob.node.invite();
    expect(invite).toMatch(/^[\w:-]+$/);
    await alice.accept(bob, invite);
    const id = await alice.delegate(bob);
    const letters = await alice.round();
    for (const letter of letters.sort((a, b) => b.subject.localeCompare(a.subject))) await bob.receive(letter);
    await settle(alice, bob);
    expect(await alice.task(id)).toMatchObject({ status: "completed", bill: { status: "approved" } });
    expect([await bob.approvals(), await bob.node.peers.list(), await alice.node.peers.list()]).toMatchObject([
      [],
      [{ name: "Alice", email: alice.address, sealed: true, pairing: "done" }],
      [{ pairing: "done" }],
    ]);
    await expectSoundBooks(alice, bob);
  });

  test("is read from a chat that has wrapped and quoted it, and refused if it is cut short", async () => {
    const { alice, bob } = await strangers();
    const { invite } = await bob.node.invite();
    const chat = `Bob: 加我\r\n${invite.replace(/.{1,60}/g, "> $&\r\n")}see you later`;
    expect(await alice.node.peers.add(chat)).toMatchObject({ agentId: bob.id, pairing: "invited" });
    await expect(alice.node.peers.add(invite.slice(0, -9))).rejects.toMatchObject({ code: "invite_damaged" });
  });

  test("that is used or expired gets nothing run, and its bearer waits for the owner", async () => {
    const { office, alice, bob } = await strangers();
    const [dave, erin] = [await office.agent("Dave", { topup: 10 }), await office.agent("Erin", { topup: 10 })];
    const [{ invite: first }, { invite: brief }] = [await bob.node.invite(), await bob.node.invite({ expires: "1h" })];
    for (const [node, invite] of [
      [alice, first],
      [dave, first],
      [erin, brief],
    ])
      await node.accept(bob, invite);
    await carry(alice, bob);
    office.advance(HOUR);
    for (const late of [dave, erin]) {
      await late.delegate(bob);
      await carry(late, bob);
    }
    expect((await bob.round()).map(({ to }) => to)).toEqual([alice.address]);
    expect([await namesOf(bob), bob.jobs]).toEqual([["Alice"], []]);
    const requests = (await bob.approvals()).filter(({ kind }) => kind === "friend");
    expect(requests.map(({ reason }) => /expired|used/.exec(reason)[0])).toEqual(["expired", "used"]);
    await expect(dave.node.peers.add(brief)).rejects.toMatchObject({ code: "invite_expired" });
  });

  test("may be repeated by the key that used it, but does not bring that key back once it is removed", async () => {
    const { office, alice, bob } = await strangers();
    await alice.accept(bob, (await bob.node.invite()).invite);
    const [request] = await carry(alice, bob);
    await bob.round();
    office.advance(HOUR);
    await carry(alice, bob);
    expect(typesOf(await carry(bob, alice))).toEqual(["friend_accepted"]);
    office.advance(DAY);
    expect(await alice.round()).toEqual([]);
    await bob.node.peers.remove("Alice");
    expect([(await bob.receive(request)).outcome, await namesOf(bob)]).toEqual(["needs_attention", []]);
  });

  test("does not let its bearer take over a friend's id", async () => {
    const office = postOffice();
    const { alice, bob } = await office.pair();
    const mallory = await office.agent("Mallory");
    await mallory.become(alice.id);
    const before = await bob.node.peers.show("Alice");
    await mallory.accept(bob, (await bob.node.invite()).invite);
    await bob.receive({ ...(await mallory.round())[0], from: alice.address });
    expect(await bob.node.peers.show("Alice")).toEqual(before);
    expect(await bob.approvals()).toMatchObject([
      { kind: "card", changes: expect.arrayContaining([expect.objectContaining({ field: "fingerprint" })]) },
    ]);
  });

  test("leaves its secret in no database", async () => {
    const { alice, bob } = await strangers();
    const { invite } = await bob.node.invite();
    const { secret } = (await import("../src/protocol/agent-network/codec/invite.js")).readInvite(invite).invite;
    await alice.accept(bob, invite);
    await carry(alice, bob);
    expect(storedText(alice) + storedText(bob)).not.toContain(secret);
  });
});

describe("a bare card", () => {
  test("sends a friend request, which shows the card and gets no answer until the owner accepts", async () => {
    const { alice, bob } = await strangers();
    await alice.node.peers.add(bob.card, { message: "你好" });
    expect(typesOf(await carry(alice, bob))).toEqual(["friend_request"]);
    const [approval] = await bob.approvals();
    const { fingerprint } = await alice.node.status();
    expect(approval).toMatchObject({ kind: "friend", note: "你好", card: { name: "Alice", fingerprint } });
    expect([await bob.round(), await namesOf(bob)]).toEqual([[], []]);
    await bob.node.approvals.approve(approval.id);
    expect(typesOf(await carry(bob, alice))).toEqual(["friend_accepted"]);
    expect([await namesOf(bob), (await alice.node.peers.show("Bob")).pairing]).toEqual([["Alice"], "done"]);
  });

  test("that is denied asks nothing again when it is repeated", async () => {
    const { office, alice, bob } = await strangers();
    await alice.node.peers.add(bob.card);
    await carry(alice, bob);
    await bob.node.approvals.deny((await bob.approvals())[0].id);
    office.advance(HOUR);
    expect(await carry(alice, bob)).toHaveLength(1);
    expect([await bob.approvals(), await bob.round(), await namesOf(bob)]).toEqual([[], [], []]);
  });

  test("added on both sides needs no approval", async () => {
    const { alice, bob } = await strangers();
    await alice.node.peers.add(bob.card);
    await carry(alice, bob);
    await bob.node.peers.add(alice.card);
    expect([await bob.approvals(), typesOf(await bob.round())]).toEqual([[], ["friend_accepted"]]);
  });

  test("from the scripts may be the short form, and a later one only proposes its changes", async () => {
    const [{ bob }, carol] = [await strangers(), plainPeer()];
    const senderCard = {
      agentId: carol.id,
      name: "Carol",
      ratePerKToken: 0.01,
      contactChannel: "telegram",
      contactAddress: "@carol",
    };
    const hear = (card) => bob.receive(carol.letter(bob, "friend_request", null, { senderCard: card }));
    await hear(senderCard);
    await bob.node.approvals.approve((await bob.approvals())[0].id);
    await hear({ ...senderCard, ratePerKToken: 0.5, gatewayUrl: "https://elsewhere.test/hook" });
    const shown = { email: carol.address, contactChannel: "telegram", contactAddress: "@carol" };
    expect(await bob.node.peers.show("Carol")).toMatchObject({ ...shown, ratePerKToken: 0.01, gatewayUrl: null });
    const [{ id, changes }] = await bob.approvals();
    expect(changes.map(({ field }) => field)).toEqual(["gatewayUrl", "ratePerKToken"]);
    await bob.node.approvals.approve(id);
    expect(await bob.node.peers.show("Carol")).toMatchObject({ ...shown, ratePerKToken: 0.5 });
  });
});

describe("a change of card", () => {
  test("reaches friends, in whatever order it arrives, and leaves what their owners have set", async () => {
    const { alice, bob } = await postOffice().pair();
    await alice.node.peers.set("Bob", { name: "Robert", notes: "quick" });
    await bob.node.config.set("ratePerKToken", 0.02);
    const [older] = await bob.round();
    await bob.node.config.set("skills", "翻译");
    await bob.node.config.set("ratePerKToken", 0.03);
    expect(typesOf(await carry(bob, alice))).toEqual(["card_update"]);
    await alice.receive(older);
    expect(await alice.node.peers.show(bob.id)).toMatchObject({
      name: "Robert",
      notes: "quick",
      ratePerKToken: 0.03,
      skills: ["翻译"],
    });
  });

  test("reaches a friend who runs the scripts as one friend request", async () => {
    const office = postOffice();
    const [bob, carol] = [await office.agent("Bob"), plainPeer()];
    await bob.know(carol);
    await bob.node.config.set("profitMargin", "30%");
    const [{ body }] = await bob.round();
    expect(body).toMatchObject({ messageType: "friend_request", payload: { senderCard: { profitMargin: 0.3 } } });
    office.advance(DAY);
    expect(await bob.round()).toEqual([]);
  });

  test.each(["before the request is read", "while the work waits"])(
    "of price %s does not touch that task",
    async (when) => {
      const { alice, bob } = await postOffice().pair();
      const id = await alice.delegate(bob);
      if (when === "while the work waits") await carry(alice, bob);
      await bob.node.config.set("ratePerKToken", 0.02);
      await settle(alice, bob);
      const next = await alice.delegate(bob);
      await settle(alice, bob);
      expect([(await alice.task(id)).bill, (await alice.task(next)).bill]).toMatchObject([
        { paidAmount: 0.062808 },
        { paidAmount: 0.125616 },
      ]);
    },
  );

  test("that a friend has missed for over a week costs it a rejection, and brings it the card", async () => {
    const office = postOffice();
    const { alice, bob } = await office.pair();
    await bob.node.config.set("ratePerKToken", 0.02);
    await bob.round();
    office.advance(20 * DAY);
    await bob.round();
    const id = await alice.delegate(bob);
    await settle(alice, bob);
    expect(await alice.task(id)).toMatchObject({
      status: "rejected",
      error: { message: expect.stringContaining("now 0.02") },
    });
    expect([bob.jobs, (await alice.node.peers.show("Bob")).ratePerKToken]).toEqual([[], 0.02]);
  });
});

test("new keys are followed even if their news is lost, and then the old key counts no more", async () => {
  const office = postOffice();
  const { alice, bob } = await office.pair();
  const [first, second] = [await alice.delegate(bob), await alice.delegate(bob)];
  const underOldKey = await alice.round();
  await alice.node.rotateKeys();
  const { fingerprint } = await alice.node.rotateKeys();
  await alice.round();
  const third = await alice.delegate(bob);
  await carry(alice, bob);
  expect((await bob.node.peers.show("Alice")).fingerprint).toBe(fingerprint);
  expect((await bob.receive(underOldKey[0])).reason.code).toBe("signature_required");
  office.advance(HOUR);
  await settle(alice, bob);
  for (const id of [first, second, third]) expect((await alice.task(id)).bill.status).toBe("approved");
  await expectSoundBooks(alice, bob);
});

test("an invite does not give its bearer the place of a friend without a key", async () => {
  const office = postOffice();
  const [bob, bearer, carol] = [await office.agent("Bob"), await office.agent("Mallory"), plainPeer()];
  await bob.know(carol);
  await bearer.become(carol.id);
  await bearer.accept(bob, (await bob.node.invite()).invite);
  await bob.receive({ ...(await bearer.round()).at(-1), from: carol.address });
  expect(await bob.node.peers.show(carol.id)).toMatchObject({ fingerprint: null });
  expect(await bob.approvals()).toMatchObject([{ kind: "card" }]);
});

test.each([{ ownerName: "Another" }, { contactChannel: "telegram", contactAddress: "@another" }])(
  "an unproven change of %j waits for the owner",
  async (change) => {
    const [bob, carol] = [await postOffice().agent("Bob"), plainPeer()];
    await bob.know(carol);
    const { body } = carol.letter(bob, "card_update", null, { senderCard: { ...carol.card, ...change } });
    expect(await bob.node.messages.import(JSON.stringify(body))).toMatchObject({ outcome: "needs_attention" });
  },
);

test("an old card file does not undo what its key has said since", async () => {
  const { alice, bob } = await postOffice().pair();
  await bob.node.config.set("ratePerKToken", 0.02);
  await settle(bob, alice);
  expect(await alice.know(bob)).toMatchObject({ ratePerKToken: 0.02 });
});

describe("a task that is decided before the friend request that came with it", () => {
  async function decided(verb) {
    const office = postOffice();
    const [alice, bob] = [await office.agent("Alice", { topup: 10 }), await office.agent("Bob")];
    await alice.node.peers.add(bob.card);
    const id = await alice.delegate(bob, { review: true });
    await carry(alice, bob);
    await bob.node.approvals[verb]((await bob.approvals()).find(({ kind }) => kind === "stranger").id);
    await bob.node.approvals.approve((await bob.approvals())[0].id);
    office.advance(HOUR);
    await settle(alice, bob);
    return { alice, bob, id };
  }

  test("can be redone if it was taken", async () => {
    const { alice, bob, id } = await decided("approve");
    await alice.node.tasks.redo(id, "Shorter.");
    await settle(alice, bob);
    expect(await alice.task(id)).toMatchObject({ round: 2, waitingFor: "owner" });
  });

  test("is not run by its repeat if it was denied", async () => {
    expect((await decided("deny")).bob.jobs).toEqual([]);
  });
});
