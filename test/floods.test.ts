// However much a stranger sends, the database stays within bounds, and what is old goes.

import { generateKeyPairSync } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { createNode } from "../src/api/open.js";
import { sign } from "../src/base/jws.js";
import { compose } from "../src/channel/mail/sender/compose.js";
import { startMailServer } from "../src/demo/mail-server.js";
import { receiveProven, resolver } from "./support/dkim.js";
import { cardOf, request } from "./support/guests.js";
import { gateway } from "./support/host.js";
import { GUEST, hostWithTask, mail, TASK_ID, TASK_SUBJECT } from "./support/letters.js";
import { tamper, testClock } from "./support/place.js";
import { carry, DAY, plainPeer, postOffice, settle } from "./support/post.js";
import { countRows } from "./support/rows.js";

const TABLES = ["messages", "approvals", "audit", "events", "facts"];
const sizeOf = (place) => TABLES.map((table) => countRows(place, table));

/** One wave uses up what may be written. The next must add next to nothing. */
async function expectBounded(place, send) {
  await place.node.config.set("maxWaitingStrangers", 4);
  for (let count = 0; count < 35; count++) await send(count);
  const before = sizeOf(place);
  for (let count = 35; count < 45; count++) await send(count);
  expect(Math.max(...sizeOf(place).map((rows, index) => rows - before[index]))).toBeLessThanOrEqual(1);
}

const knock = (bob, name, from = `${name}@${name}.test`, description = "Do it.") => ({
  ...plainPeer(name).letter(bob, "task_request", "t", { description }),
  from,
});

async function bobWith(maxWaitingStrangers) {
  const office = postOffice();
  const bob = await office.agent("Bob", { resolver });
  await bob.node.config.set("maxWaitingStrangers", maxWaitingStrangers);
  const waiting = async () => (await bob.approvals()).map(({ counterpartyName }) => counterpartyName);
  return { office, bob, waiting };
}

const result = (bob, sender, count) =>
  sender.letter(bob, "task_result", `t${count}`, { status: "completed", result: "" });

test.each([
  ["tasks", (bob, count) => [knock(bob, `s${count}`)]],
  ["replies", (bob, count) => [result(bob, plainPeer(`s${count}`), count)]],
  ["broken mails in a peer's name", (bob, count) => [{ ...result(bob, plainPeer(), count), text: `{"a": ${count}` }]],
  [
    "tasks that they cancel",
    (bob, count) => {
      const letter = knock(bob, `s${count}`);
      return [letter, { ...letter, body: { ...letter.body, messageType: "task_cancel" } }];
    },
  ],
  [
    "cancels of nothing",
    (bob, count) => {
      const letter = knock(bob, `s${count}`);
      return [{ ...letter, body: { ...letter.body, messageType: "task_cancel" } }];
    },
  ],
  [
    "answers to no friend request in a peer's name",
    (bob, count) => {
      const letter = plainPeer().letter(bob, "friend_request", null, { senderCard: plainPeer().card });
      return [{ ...letter, body: { ...letter.body, messageType: "friend_accepted", messageId: `m${count}` } }];
    },
  ],
])("a flood of %s stops growing the database", async (_what, lettersOf) => {
  const bob = await postOffice().agent("Bob");
  await bob.know(plainPeer());
  await expectBounded(bob, async (count) => {
    for (const letter of lettersOf(bob, count))
      await bob.receive(letter).catch((error) => expect(error.code).toBe("json_malformed"));
  });
  expect(await bob.node.audit.verify()).toMatchObject({ ok: true });
  expect(await bob.node.audit.list({ action: "entries_omitted" })).not.toEqual([]);
});

test.each(["task_request", "friend_request"])("so does a replay of a friend's signed %s", async (type) => {
  const office = postOffice();
  const { alice, bob } = await office.pair();
  office.advance(1000);
  await alice.know(bob, { friendRequest: true });
  await alice.delegate(bob);
  const letter = (await settle(alice, bob)).find(({ body }) => body.messageType === type);
  await expectBounded(bob, () => bob.receive(letter));
});

test.each([
  ["absence notices", (count) => mail(`Away ${count}.`, { subject: `Automatic reply: ${TASK_SUBJECT}` })],
  [
    "forged bounces",
    (count) =>
      mail(`550 5.1.1 <${GUEST}>: user unknown ${count}\n\nSubject: ${TASK_SUBJECT}`, {
        from: "mailer-daemon@guest.test",
        subject: "Undelivered Mail Returned to Sender",
        headers: [`Message-ID: <${count}@guest.test>`],
      }),
  ],
])("so do %s about a task", async (_what, write) => {
  const { host, take } = await hostWithTask();
  expect(await take(write(-1))).toMatchObject({ taskId: TASK_ID });
  await expectBounded(host, (count) => take(write(count)));
});

test("so do calls with wrong keys, and a peer's own refusals are still audited", async () => {
  const host = await gateway();
  await host.node.peers.add(cardOf("guest", { type: "email", address: GUEST }));
  await expectBounded(host, (count) =>
    request(`${host.url}/api/v1/task`, { headers: { "X-Agent-Key": `guess-${count}` }, body: {} }),
  );
  await host.mail(GUEST, "[BossAgents-Task] t", { task_id: "t", capability_id: "any", input: {} });
  expect(await host.node.audit.list({ task: "t" })).toMatchObject([{ details: { reason: "sender_is_provider" } }]);
});

test("a flood displaces neither who came before it nor who is proven, and leaves room for who comes after", async () => {
  const { bob, waiting } = await bobWith(8);
  const flood = async (wave) => {
    for (let count = 0; count < 10; count++) await bob.receive(knock(bob, `${wave}${count}`));
  };
  await bob.receive(knock(bob, "early"));
  await flood("a");
  await receiveProven(bob, knock(bob, "proven"));
  await flood("b");
  await bob.receive(knock(bob, "late"));
  expect(await waiting()).toHaveLength(8);
  expect(await waiting()).toEqual(expect.arrayContaining(["early", "proven", "late"]));
});

test("a flood that its own domain signs takes no other's place", async () => {
  const { bob, waiting } = await bobWith(6);
  for (let count = 0; count < 16; count++) {
    await receiveProven(bob, knock(bob, `s${count}`, `s${count}@s${count}.flood.test`));
    if (count === 7) await receiveProven(bob, knock(bob, "proven"));
    if (count === 8) await bob.receive(knock(bob, "plain"));
  }
  expect(await waiting()).toEqual(expect.arrayContaining(["proven", "plain"]));
});

test("large messages give way once the list has its fill of bytes", async () => {
  const { bob, waiting } = await bobWith(100);
  await bob.node.config.set("maxMessageBytes", 100_000);
  for (let count = 0; count < 15; count++) await bob.receive(knock(bob, `s${count}`, undefined, "x".repeat(60_000)));
  await bob.receive(knock(bob, "small"));
  expect((await waiting()).length).toBeLessThan(10);
  expect(await waiting()).toContain("small");
});

test("what strangers left behind is gone after some weeks, but for the owner's no", async () => {
  const { office, bob } = await bobWith(10);
  for (const name of ["denied", "expired"]) await bob.receive(knock(bob, name));
  await bob.receive(result(bob, plainPeer(), 1));
  await bob.node.approvals.deny((await bob.approvals()).at(-1).id);
  for (const days of [9, 30]) {
    office.advance(days * DAY);
    await bob.round();
  }
  expect(["messages", "approvals", "events"].map((table) => countRows(bob, table))).toEqual([1, 1, 0]);
  expect(await bob.receive(knock(bob, "denied"))).toMatchObject({ outcome: "duplicate" });
});

test("a replay of a task that an imported workspace earned does not stop the pruning", async () => {
  const { office, bob } = await bobWith(10);
  const carol = plainPeer();
  await bob.know(carol, { allowUnsigned: true });
  tamper(bob, `insert into facts (name, value) values ('earned:${carol.id} t', 'true')`);
  expect(await bob.receive(knock(bob, "Carol", carol.address))).toMatchObject({ reason: { code: "task_closed" } });
  // As the last release stored it.
  tamper(bob, `update messages set "taskKey" = 'never-made'`);
  await bob.receive(knock(bob, "stranger"));
  for (const days of [9, 30]) {
    office.advance(days * DAY);
    await bob.round();
  }
  expect(countRows(bob, "messages")).toBe(0);
});

test("seen ids and spent invites are pruned, and no replay gets in", async () => {
  const office = postOffice();
  const [alice, bob] = [await office.agent("Alice", { topup: 10 }), await office.agent("Bob")];
  await bob.node.config.set("retentionDays", 1);
  await bob.node.invite();
  await alice.accept(bob, (await bob.node.invite()).invite);
  const letters = await settle(alice, bob);
  await alice.delegate(bob);
  letters.push(...(await settle(alice, bob)));
  const kept = () => [
    countRows(bob, `messages where "seenId" is not null`),
    countRows(bob, "facts where name like 'invite:%'"),
  ];
  expect(kept()).toEqual([3, 2]);
  for (const days of [20, 40]) {
    office.advance(days * DAY);
    await bob.round();
  }
  expect(kept()).toEqual([0, 0]);
  for (const letter of letters.filter(({ from }) => from === alice.address))
    expect(await bob.receive(letter)).toMatchObject({ outcome: "ignored" });
  expect([await carry(bob, alice), bob.jobs.length, await bob.approvals()]).toEqual([[], 1, []]);
});

test("a card that is signed for a year is known as a repeat for that long", async () => {
  const office = postOffice();
  const [bob, carol] = [await office.agent("Bob"), plainPeer()];
  const privateKey = generateKeyPairSync("ed25519").privateKey.export({ format: "jwk" });
  const senderCard = { ...carol.card, keys: [{ kty: "OKP", crv: "Ed25519", use: "sig", x: privateKey.x }] };
  await bob.know({ card: senderCard });
  const letter = carol.letter(bob, "friend_request", null, { senderCard });
  const envelope = { ...letter.body, messageId: "m", expiresAt: "2027-12-25T00:00:00Z" };
  const body = sign(envelope, JSON.stringify(privateKey));
  const outcomes = [];
  for (const days of [0, 100, 300]) {
    office.advance(days * DAY);
    await bob.round();
    outcomes.push((await bob.receive({ ...letter, body })).outcome);
  }
  expect([outcomes, countRows(bob, "messages where direction = 'in'")]).toEqual([
    ["applied", "duplicate", "ignored"],
    0,
  ]);
});

test("a stranger's mail leaves no hash, and a mail whose hash is gone is not read again", async () => {
  const office = testClock();
  const [place, carol] = [office.newPlace(), plainPeer()];
  const post = await startMailServer(["bob@example.test", carol.address]);
  onTestFinished(post.close);
  const { account, imap } = post.mailbox("bob@example.test");
  const node = await createNode({ ...place, world: office.world, name: "Bob", provider: () => ({ result: "Done." }) });
  onTestFinished(() => node.close());
  await node.setMail(account);
  await node.peers.add(carol.card, { allowUnsigned: true, friendRequest: false });
  const bob = { id: (await node.card()).agentId };
  const asked = knock(bob, "Erin");
  const takenBack = [asked, { ...asked, body: { ...asked.body, messageType: "task_cancel" } }];
  const letters = [knock(bob, "Carol", carol.address), result(bob, plainPeer("Dave"), 1), ...takenBack];
  for (const { from, subject, body } of letters) {
    const { raw } = await compose(from, "bob@example.test", { subject, text: JSON.stringify(body) });
    imap.appendMessage("INBOX", [], new Date(), raw.toString("latin1"));
  }
  const hashes = [];
  for (const days of [0, 31, 8]) {
    office.advance(days * DAY);
    await node.sync();
    hashes.push(countRows(place, "facts where name like 'mail:%'"));
  }
  expect([hashes[0], hashes[2]]).toEqual([1, 0]);
  const entries = countRows(place, "audit");
  imap.getMailbox("INBOX").uidvalidity += 1;
  await node.sync();
  expect(countRows(place, "audit")).toBe(entries);
});
