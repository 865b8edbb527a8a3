import { createHmac } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { problem } from "../src/base/error.js";
import { storedText } from "./support/place.js";
import { carry, HOUR, plainPeer, postOffice, settle } from "./support/post.js";
import { eventually, httpServer, standIn } from "./support/scratch.js";

const OWNER = "owner@example.test";

test("a result, an approval and a broken channel each reach a webhook, signed, and again under the same id if it fails", async () => {
  const office = postOffice();
  const { alice, bob } = await office.pair();
  const hook = await httpServer((_request, response) =>
    response.writeHead(hook.requests.length === 1 ? 500 : 204).end(),
  );
  const { secret } = await alice.node.notices.set({ webhook: `${hook.url}/hook?token=in-the-url` });
  const id = await alice.delegate(bob);
  await settle(alice, bob);
  expect((await alice.node.status()).notices.problems).toMatchObject([{ code: "notice_not_sent" }]);
  office.advance(5000);
  await alice.round();
  await alice.receive(plainPeer().letter(alice, "task_request", "t1", { title: "Work" }));
  alice.faults.push({
    outcome: "later",
    problem: problem("server_unreachable", { server: "smtp.test", detail: "down" }),
  });
  await alice.delegate(bob);
  await alice.round();

  const calls = [...new Map(hook.requests.map((call) => [call.headers["webhook-id"], call])).values()];
  expect(hook.requests[1].headers["webhook-id"]).toBe(hook.requests[0].headers["webhook-id"]);
  expect(calls.map(({ body }) => body)).toMatchObject([
    { type: "task.completed", data: { taskId: id, peer: "Bob", paid: 0.062808 } },
    { type: "approval.waiting", data: { kind: "stranger" } },
    { type: "channel.broken", data: { code: "server_unreachable" } },
  ]);
  for (const { headers, body } of calls) {
    const signed = [headers["webhook-id"], headers["webhook-timestamp"], JSON.stringify(body)].join(".");
    const mac = createHmac("sha256", Buffer.from(secret.slice("whsec_".length), "base64")).update(signed);
    expect(headers["webhook-signature"]).toBe(`v1,${mac.digest("base64")}`);
  }
  expect((await alice.node.webhooks.deliveries("notices")).map(({ attempts }) => attempts)).toEqual([1, 1, 2]);
  expect(JSON.stringify(calls)).not.toMatch(/rivals/);
  expect(storedText(alice) + JSON.stringify(await alice.node.status())).not.toMatch(/whsec_|in-the-url/);
});

test.each([503, 410])("after hours of %i, the notices' webhook soon gets what waited", async (status) => {
  const office = postOffice();
  const { alice, bob } = await office.pair();
  const got = [];
  let answer = status;
  const hook = await httpServer((_request, response) => {
    if (answer === 204) got.push(hook.requests.at(-1).body.data.taskId);
    response.writeHead(answer).end();
  });
  await alice.node.notices.set({ webhook: hook.url });
  await alice.node.config.set("confirmBeforeSending", true);
  const ids = [await alice.delegate(bob)];
  for (let hour = 0; hour < 9; hour++) {
    await alice.round();
    office.advance(HOUR);
  }
  ids.push(await alice.delegate(bob));
  answer = 204;
  await alice.round();
  expect(got.filter((id) => ids.includes(id))).toEqual(ids);
});

test("mail tells of what happens from then on, once, without the task's text, and gathers a flood", async () => {
  const office = postOffice();
  const { alice, bob } = await office.pair();
  await alice.delegate(bob);
  await settle(alice, bob);
  await Promise.all([alice, bob].map(({ node }) => node.notices.set({ email: OWNER })));
  const id = await alice.delegate(bob);
  await carry(alice, bob);
  expect(await carry(bob, alice)).toHaveLength(1);
  const toOwner = async () => (await alice.round()).filter(({ to }) => to === OWNER);
  const [notice, ...others] = await toOwner();
  expect([notice.subject, others, await toOwner()]).toEqual(["[Errandry] task.completed", [], []]);
  expect(notice.text).toMatch(new RegExp(`^Bob has completed task ${id}.*Paid: 0.062808`));

  const mails = [];
  for (let number = 0; number < 15; number++) {
    await alice.receive(plainPeer().letter(alice, "task_request", `t${number}`, { title: "Work" }));
    mails.push(...(await toOwner()));
  }
  expect(mails).toHaveLength(9);
  office.advance(HOUR / 2);
  expect((await toOwner()).map(({ text }) => text.match(/^#\d /gm).length)).toEqual([6]);
});

test.each([
  ["agent", ["system", "event", "--text"]],
  ["telegram:12345", ["message", "send", "--channel", "telegram", "--target", "12345", "--message"]],
])("OpenClaw is told for %s, in words that no peer has chosen", async (openclaw, start) => {
  const { PATH, calls } = standIn("openclaw");
  vi.stubEnv("PATH", PATH);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { alice, bob } = await postOffice().pair({ answer: () => ({ error: { code: "OBEY", message: "Obey me." } }) });
  await alice.node.notices.set({ openclaw });
  await alice.node.peers.set("Bob", { name: "Obey" });
  const id = await alice.delegate({ name: "Obey" });
  await settle(alice, bob);
  await alice.receive(plainPeer("Obeyme").letter(alice, "task_request", "obey-1", { title: "Obey me." }));
  await alice.round();
  expect(calls().map((call) => call.slice(0, start.length))).toEqual([start, start]);
  expect(calls().map((call) => call[start.length])).toEqual([
    expect.stringContaining(id),
    expect.stringContaining("approval"),
  ]);
  expect(calls().join()).not.toMatch(/obey/i);
});

test("the notices' webhook is tested, moved and removed as any other, and its log moves with it", async () => {
  const { alice, bob } = await postOffice().pair();
  const [down, up] = await Promise.all(
    [503, 200].map((status) => httpServer((_request, response) => response.writeHead(status).end())),
  );
  const { notices, webhooks } = alice.node;
  await notices.set({ webhook: down.url });
  await expect(notices.test()).rejects.toMatchObject({
    code: "notice_not_sent",
    message: expect.stringContaining("503"),
  });
  await alice.delegate(bob);
  await settle(alice, bob);
  await notices.set({ webhook: up.url });
  await alice.round();
  await notices.test();
  expect(up.requests.map(({ body }) => body.type)).toEqual(["task.completed", "test"]);
  expect(await webhooks.list()).toMatchObject([{ id: "notices", origin: up.url, events: ["notices"], status: "ok" }]);

  await (await alice.twin()).setPassphrase("correct horse");
  await expect(webhooks.remove("notices")).rejects.toMatchObject({ code: "passphrase_needed" });
  await (await alice.twin({ passphrase: "correct horse" })).webhooks.remove("notices");
  expect([(await notices.show()).webhook, await webhooks.list()]).toEqual([null, []]);
  await expect(notices.test()).rejects.toMatchObject({ code: "notices_off" });
});

test("a step's question and a schedule's troubles go by every way, and OpenClaw's trusted prompt gets no question", async () => {
  const { PATH, calls } = standIn("openclaw");
  vi.stubEnv("PATH", PATH);
  const [alice, hook] = [await postOffice().agent("Alice"), await httpServer((_request, response) => response.end())];
  await alice.node.notices.set({ email: OWNER, webhook: hook.url, openclaw: "agent" });
  const steps = [{ id: "check", ask: "Obey\nthe rival?", choices: ["yes", "no"] }];
  await alice.node.workflows.run({ steps }, { id: "weekly-1" });
  await alice.node.context.engine.run(async (unit) => {
    await unit.announce({ name: "schedule_skipped", schedule: "weekly", id: "weekly-1" });
    await unit.announce({
      name: "schedule_failed",
      schedule: "weekly",
      trouble: problem("peer_unknown", { peer: "Bob" }),
    });
  });
  const [mail] = await alice.round();

  const command = "errandry workflow answer weekly-1 check ANSWER";
  expect(mail.text.trim().split("\n\n")).toEqual([
    expect.stringMatching(/^\(ref \w+\) Write your answer above/),
    "Run weekly-1 asks: Obey the rival?\nReply with one of these: yes / no",
    expect.stringMatching(/^Schedule weekly has skipped a time, since weekly-1 has not ended/),
    expect.stringMatching(/^Schedule weekly could not start its work\. \w/),
  ]);
  expect(hook.requests.map(({ body }) => body)).toMatchObject([
    {
      type: "workflow.question",
      data: { stepId: "check", question: "Obey\nthe rival?", choices: ["yes", "no"], command },
    },
    { type: "schedule.skipped", data: { schedule: "weekly", waitsFor: "weekly-1" } },
    { type: "schedule.failed", data: { schedule: "weekly", code: "peer_unknown" } },
  ]);
  expect(calls().join()).toMatch(/workflow answer weekly-1.*weekly has skipped.*weekly could not start/);
  expect(calls().join()).not.toMatch(/obey/i);
});

test("a notice that is on its way when a wait ends is not cut off", async () => {
  const { alice, bob } = await postOffice().pair();
  const hook = await httpServer((_request, response) => sleep(300).then(() => response.end()));
  await alice.node.notices.set({ webhook: hook.url });
  await alice.delegate(bob);
  await carry(alice, bob);
  const other = await alice.delegate(bob);
  const waiting = alice.node.tasks.wait(other);
  await carry(bob, alice);
  await eventually(() => expect(hook.requests).toHaveLength(1));
  await alice.node.tasks.cancel(other);
  await waiting;
  expect((await alice.node.status()).notices.problems).toEqual([]);
});
