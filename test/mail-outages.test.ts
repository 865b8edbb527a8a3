// A server that is unavailable for a while costs no mail, in either direction.

import { generateKeyPairSync } from "node:crypto";
import { dkimSign } from "mailauth/lib/dkim/sign.js";
import { expect, onTestFinished, test } from "vitest";
import { problem } from "../src/base/error.js";
import { startMailServer } from "../src/demo/mail-server.js";
import { createNode } from "../src/index.js";
import { cardOf } from "./support/guests.js";
import { GUEST, mail, pretty } from "./support/letters.js";
import { testClock } from "./support/place.js";
import { ANSWER, BILL, DAY, HOUR, MINUTE, plainPeer, postOffice } from "./support/post.js";

const ADDRESS = "bob@example.test";
const DOWN = { outcome: "later", problem: problem("server_unreachable", { server: "mail.test", detail: "down" }) };
const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 1024 });
const RECORD = `v=DKIM1; k=rsa; p=${publicKey.export({ type: "spki", format: "der" }).toString("base64")}`;

async function setUp(trust) {
  const [carol, clock, outage] = [plainPeer(), testClock(), { dns: false, fetch: null }];
  const server = await startMailServer([ADDRESS, carol.address]);
  onTestFinished(server.close);
  const { account, imap } = server.mailbox(ADDRESS);
  const fetchMail = imap.getCommandHandler("UID FETCH");
  imap.setCommandHandler("UID FETCH", (connection, parsed, data, done) => {
    if (!outage.fetch?.test(data)) return fetchMail(connection, parsed, data, done);
    connection.socket.write(`${parsed.tag} NO [UNAVAILABLE] Try again later\r\n`);
    return done();
  });
  const resolver = async () =>
    outage.dns ? Promise.reject(Object.assign(new Error("timeout"), { code: "ETIMEOUT" })) : [[RECORD]];
  const options = { ...clock.newPlace(), lang: "en", world: clock.world, resolver, provider: () => ANSWER };
  const node = await createNode({ ...options, name: "Bob", topup: 10 });
  onTestFinished(() => node.close());
  await node.setMail(account);
  await node.peers.add(carol.card, { allowUnsigned: true, friendRequest: false });
  await node.peers.set("Carol", trust ?? {});
  const self = { id: (await node.card()).agentId };
  return {
    node,
    imap,
    outage,
    async arrive(type, id, payload = { title: "Rivals", deadline: "2099-01-01T00:00:00Z" }, writer = carol) {
      const { from, subject, body } = writer.letter(self, type, id, payload);
      const raw = mail(pretty(body), { from, subject });
      const key = privateKey.export({ type: "pkcs8", format: "pem" });
      const signatureData = [{ signingDomain: "example.test", selector: "s", privateKey: key }];
      const { signatures } = await dkimSign(raw, { signTime: new Date(Date.now() - MINUTE), signatureData });
      imap.appendMessage("INBOX", [], new Date(), signatures + raw.toString("latin1"));
    },
    async pass(rounds, pauseMs) {
      for (let round = 0; round < rounds; round++) {
        await node.sync().catch(() => {});
        clock.advance(pauseMs);
      }
    },
    taken: async () => (await node.tasks.list()).map(({ taskId }) => taskId).reverse(),
    trouble: async () => (await node.status()).mail.problem?.code,
  };
}

test.each([
  ["body", /FETCH 1[ ,].*BODY\.PEEK\[\]/],
  ["heading", /FETCH 1:.*ENVELOPE/],
])("R15: a mail whose %s is unavailable for hours blocks no other, and is read in the end", async (_part, fetch) => {
  const { node, outage, arrive, pass, taken, trouble } = await setUp();
  for (const id of ["first", "second"]) await arrive("task_request", id);
  outage.fetch = fetch;
  await pass(5, HOUR);
  const during = [await taken(), await trouble()];
  outage.fetch = null;
  await pass(2, HOUR);
  expect([await taken(), await trouble()]).toEqual([["second", "first"], undefined]);
  expect([during, await node.messages.list({ unreadable: true })]).toEqual([[["second"], "mail_withheld"], []]);
});

test("R15: the owner is told of a mail that goes before it could be read", async () => {
  const { node, imap, outage, arrive, pass, trouble } = await setUp();
  await arrive("task_request", "first");
  outage.fetch = /BODY\.PEEK\[\]/;
  await pass(3, HOUR);
  imap.getMailbox("INBOX").messages.length = 0;
  const { events } = await node.sync();
  expect([events.map(({ event }) => event), await trouble()]).toEqual([["mail_lost"], undefined]);
});

test("R26: a mail that needs its DKIM key waits out a DNS outage, and its deadline waits for it", async () => {
  const { node, outage, arrive, pass, trouble } = await setUp({ requireDkim: true });
  const { taskId } = await node.delegate({ to: "Carol", description: "List them.", deadline: "1h" });
  await node.flush();
  await arrive("task_result", taskId, { status: "completed", result: "Three.", bill: BILL });
  await arrive("task_request", "t", undefined, plainPeer("Stranger"));
  outage.dns = true;
  await pass(3, HOUR);
  expect([await trouble(), await node.approvals.list()]).toMatchObject([
    "dkim_key_unavailable",
    [{ kind: "stranger" }],
  ]);
  outage.dns = false;
  await pass(1, HOUR);
  expect(await node.tasks.show(taskId)).toMatchObject({ status: "completed", bill: { status: "approved" } });
});

test("R26: a mail that is believed without DKIM does not wait for DNS", async () => {
  const { outage, arrive, pass, taken } = await setUp();
  outage.dns = true;
  await arrive("task_request", "first");
  await pass(1, HOUR);
  expect(await taken()).toEqual(["first"]);
});

test("R26: a mail whose DKIM key never comes goes to the owner", async () => {
  const { node, outage, arrive, pass } = await setUp({ requireDkim: true });
  outage.dns = true;
  await arrive("task_request", "first");
  await pass(2, 4 * DAY);
  expect(await node.approvals.list()).toMatchObject([{ kind: "unverified" }]);
});

test("a result that came in time counts, though the mailbox was unavailable for hours after the deadline", async () => {
  const { node, outage, arrive, pass } = await setUp();
  const { taskId } = await node.delegate({ to: "Carol", description: "List them.", deadline: "1h" });
  await node.flush();
  await arrive("task_result", taskId, { status: "completed", result: "Three.", bill: BILL });
  outage.fetch = /./;
  await pass(70, 10 * MINUTE);
  outage.fetch = null;
  await pass(1, MINUTE);
  expect((await node.tasks.show(taskId)).status).toBe("completed");
});

test("R30: a dispatch that our own mail server does not take costs no attempt", async () => {
  const office = postOffice();
  const host = await office.agent("Host");
  await host.node.peers.add(cardOf("guest", { type: "email", address: GUEST }));
  const { taskId } = await host.node.delegate({ to: "guest", capability: "web-search", input: { topic: "x" } });
  for (let round = 0; round < 8; round++) {
    host.faults = Array(3).fill(DOWN);
    await host.round();
    office.advance(HOUR);
  }
  host.faults = [];
  expect([(await host.round()).length, await host.task(taskId)]).toMatchObject([
    1,
    { status: "dispatched", attempt: 1 },
  ]);
});

test.each([
  ["is unavailable", DOWN, 1],
  ["refuses it for good", { outcome: "refused", problem: problem("mail_refused", { server: "s", detail: "no" }) }, 0],
])("after a week in which the server %s, a notice is still sent: %#", async (_kind, fault, count) => {
  const office = postOffice();
  const bob = await office.agent("Bob");
  await bob.node.notices.set({ email: "owner@example.test" });
  await bob.receive(plainPeer().letter(bob, "task_request", "t", { title: "Rivals" }));
  for (let round = 0; round < 4; round++) {
    bob.faults = Array(3).fill(fault);
    await bob.round();
    office.advance(2 * DAY);
  }
  bob.faults = [];
  expect(await bob.round()).toHaveLength(count);
});

test("R6: a refusal that may mean a busy server is tried again ever more slowly, and needs no owner", async () => {
  const { node, imap, arrive, pass, taken, trouble } = await setUp();
  const [logIn, refused] = [imap.getCommandHandler("LOGIN"), []];
  imap.setCommandHandler("LOGIN", (connection, { tag }, _data, done) => {
    refused.push(tag);
    connection.socket.write(
      `${tag} NO Login fail: password is incorrect, login frequency limited, or system is busy\r\n`,
    );
    return done();
  });
  await arrive("task_request", "first");
  await pass(40, MINUTE);
  expect(refused.length).toBeGreaterThan(3);
  expect(refused.length).toBeLessThan(9);
  expect((await node.status()).mail.problem).toMatchObject({
    code: "mail_login_deferred",
    remedy: expect.stringMatching(/busy.*password is wrong/),
  });
  imap.setCommandHandler("LOGIN", logIn);
  await pass(2, 15 * MINUTE);
  expect([await taken(), await trouble()]).toEqual([["first"], undefined]);
});
