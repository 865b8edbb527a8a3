import dns from "node:dns";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { nodeOf } from "../src/api/node.js";
import { served } from "./support/admin.js";
import { user } from "./support/cli.js";
import { POSTGRES, storedText } from "./support/place.js";
import { carry, DAY, HOUR, MINUTE, postOffice, settle } from "./support/post.js";
import { eventually } from "./support/scratch.js";
import { hostOf, worker } from "./support/workflow.js";

/** It keeps each post's bytes. `answer` gives a status, a status and headers, or nothing for a post that is to hang. */
async function receiver(answer = () => 204) {
  const self = { posts: [], answer, types: () => self.posts.map(({ body }) => body.type) };
  const server = createServer(async (request, response) => {
    const raw = await buffer(request);
    const post = { url: request.url, headers: request.headers, raw, body: JSON.parse(raw) };
    self.posts.push(post);
    const head = self.answer(post);
    if (head) response.writeHead(...[head].flat()).end("an inner page");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return Object.assign(self, {
    url: `http://127.0.0.1:${server.address().port}`,
    hangUp: () => server.closeAllConnections(),
  });
}

/** The official library's verdict, at the time of the node's clock. */
function verified(secret, { raw, headers }, nowMs) {
  const clock = vi.spyOn(Date, "now").mockReturnValue(nowMs);
  try {
    return new Webhook(secret).verify(raw, headers);
  } finally {
    clock.mockRestore();
  }
}

/** A node with a webhook for `task.created`, and a way to cause that. Its tasks wait for the owner, and go nowhere. */
async function hooked(answer) {
  const office = postOffice();
  const [{ alice, bob }, hook] = [await office.pair(), await receiver(answer)];
  const { webhooks } = alice.node;
  await alice.node.config.set("confirmBeforeSending", true);
  const { id, secret } = await webhooks.add(hook.url, { events: ["task.created"] });
  return {
    alice,
    hook,
    id,
    secret,
    webhooks,
    nowMs: alice.node.context.world.nowMs,
    log: (options) => webhooks.deliveries(id, options),
    create: () => alice.delegate(bob, { budget: 0.02 }),
    async pass(ms = 0) {
      office.advance(ms);
      return alice.round();
    },
  };
}

const codeOf = (calling) => calling.then(() => "done").catch(({ code }) => code);

describe("events", () => {
  test("a task's life is posted in order, and the official library verifies it", async () => {
    const [{ alice, bob }, hook, bobs] = [await postOffice().pair(), await receiver(), await receiver()];
    await alice.delegate(bob);
    await settle(alice, bob);
    const { id, secret } = await alice.node.webhooks.add(`${hook.url}/in?key=in-the-url`);
    await bob.node.webhooks.add(bobs.url);
    const taskId = await alice.delegate(bob);
    await settle(alice, bob);

    const nowMs = alice.node.context.world.nowMs();
    const about = { agentId: alice.id, taskId, role: "requester", peer: "Bob", url: `/api/v1/admin/tasks/${taskId}` };
    expect(hook.posts.map((post) => verified(secret, post, nowMs))).toMatchObject([
      { type: "task.created", timestamp: "2026-12-25T12:00:00.000Z", data: { ...about, status: "pending", paid: 0 } },
      { type: "task.completed", data: { ...about, status: "completed", billed: 0.062808, paid: 0.062808 } },
      { type: "task.settled", data: { ...about, status: "completed", paid: 0.062808 } },
    ]);
    expect(() => verified(secret, { ...hook.posts[0], raw: hook.posts[1].raw }, nowMs)).toThrow("No matching");
    expect(bobs.types()).toEqual(["task.received", "task.completed", "task.settled"]);
    expect(hook.posts[0].url).toBe("/in?key=in-the-url");
    const shown = [
      await alice.node.webhooks.list(),
      await alice.node.webhooks.deliveries(id),
      await alice.node.audit.list(),
    ];
    expect(storedText(alice) + JSON.stringify(shown)).not.toMatch(/whsec_|in-the-url/);
    expect(hook.posts.map(({ raw }) => raw).join()).not.toMatch(/rivals/);
  });

  test("a question, a failure, a cancellation and an approval each have their type", async () => {
    const answers = [{ question: "Which market?" }, { reject: "No." }];
    const [{ alice, bob }, hook] = [await postOffice().pair({ answer: () => answers.shift() }), await receiver()];
    await alice.node.webhooks.add(hook.url, {
      events: ["task.question", "task.failed", "task.cancelled", "approval.*"],
    });
    const asked = await alice.delegate(bob);
    await settle(alice, bob);
    await alice.node.tasks.cancel(asked);
    await alice.node.config.set("confirmBeforeSending", true);
    const taskId = await alice.delegate(bob);
    const [{ id: approvalId }] = await alice.approvals();
    await alice.node.approvals.approve(approvalId);
    await settle(alice, bob);
    expect(hook.posts.map(({ body }) => body)).toMatchObject([
      { type: "task.question", data: { question: "Which market?", answerUrl: `/api/v1/admin/tasks/${asked}/answer` } },
      { type: "task.cancelled", data: { taskId: asked, status: "cancelled" } },
      { type: "approval.waiting", data: { approvalId, kind: "send", taskId, status: "open" } },
      { type: "approval.approved", data: { approvalId, kind: "send", taskId, status: "approved" } },
      { type: "task.failed", data: { taskId, status: "rejected", error: { code: "REJECTED" } } },
    ]);
  });

  test("a customer's webhook gets its own runs, and none of another's or of what is for the owner", async () => {
    const guest = await worker("vendor", ["work"]);
    const [host, owners, acmes] = [await hostOf([guest]), await receiver(), await receiver()];
    const { customers, webhooks, workflows } = host.node;
    for (const customer of ["acme", "globex"])
      await customers.add(customer).then(() => customers.bind(customer, "vendor"));
    await webhooks.add(owners.url, { events: ["run.*"] });
    await webhooks.add(acmes.url, { customer: "acme" });
    const work = { id: "work", capability: "work", input: {}, needs: "colour" };
    const steps = [
      { id: "risk", ask: "Is the hush margin enough?", to: "owner" },
      { id: "colour", ask: "哪种颜色？", choices: ["红", "蓝"], to: "customer", needs: "risk" },
      { ...work, confirm: true },
    ];
    const { runId } = await host.run({ name: "weekly", steps }, { customer: "acme" });
    await host.after(workflows.answer(runId, "Yes"));
    await host.after(workflows.answer(runId, "蓝"));
    await host.node.approvals.approve((await host.node.approvals.list())[0].id);
    await host.pass(0);
    const alone = { steps: [{ ...work, needs: [] }] };
    await host.after(workflows.cancel((await host.run({ ...alone, manual: true }, { customer: "globex" })).runId));
    await host.after(host.run({ ...alone, manual: true, deadline: "10s" }), 10);

    const url = `${host.url}/api/v1/admin/runs/${runId}`;
    expect(acmes.posts.map(({ body }) => body)).toMatchObject([
      { type: "run.started", data: { runId, name: "weekly", customerId: "acme", status: "running" } },
      {
        type: "run.question",
        data: { stepId: "colour", question: "哪种颜色？", choices: ["红", "蓝"], answerUrl: `${url}/answer` },
      },
      { type: "task.created", data: { runId, stepId: "work" } },
      { type: "task.completed" },
      {
        type: "run.completed",
        data: { status: "completed", partial: false, paid: 0, url, reportUrl: `${url}/report` },
      },
    ]);
    expect(acmes.posts.map(({ raw }) => raw).join()).not.toMatch(/hush|globex|vendor/i);
    expect(owners.types().join(" ").replaceAll("run.", "")).toBe(
      "started question question completed started waiting cancelled started waiting failed",
    );
    const { token } = await host.node.tokens.issue({ customer: "acme" });
    expect((await fetch(`${url}/report`, { headers: { authorization: `Bearer ${token}` } })).status).toBe(200);
  });

  test("bad input is refused with what to do, and the owner's passphrase is needed", async () => {
    const { alice, hook, id, webhooks } = await hooked();
    await alice.node.customers.add("acme");
    await alice.node.customers.topup("acme", 10);
    const refusal = (...args) => webhooks.add(...args).catch((error) => error);
    expect(await refusal(hook.url, { events: ["task.complete"] })).toMatchObject({
      code: "choice_invalid",
      remedy: expect.stringMatching(/task\.\*.*task\.completed.*approval\.denied\.$/),
    });
    expect((await refusal(hook.url, { customer: "acme", events: ["approval.*"] })).remedy).not.toContain("approval");
    expect((await refusal(hook.url, { customer: "acne" })).code).toBe("customer_unknown");
    for (const url of ["crm.test", "ftp://crm.test", "https://me:pw@crm.test"])
      expect((await refusal(url)).code).toBe("url_invalid");
    expect(await codeOf(webhooks.resend(id, {}))).toBe("webhook_resend_unclear");
    expect(await codeOf(webhooks.resend(id, { delivery: "f00" }))).toBe("webhook_delivery_unknown");
    await (await alice.twin()).setPassphrase("correct horse");
    expect((await refusal(hook.url)).code).toBe("passphrase_needed");
  });
});

describe("delivery", () => {
  test("a failing receiver is tried for three days and then disabled, the owner is told, and nothing is lost", async () => {
    const { alice, hook, id, secret, webhooks, nowMs, log, create, pass } = await hooked(() => 500);
    await create();
    await alice.node.notices.set({ email: "owner@example.test" });
    const [startMs, told] = [nowMs(), []];
    for (let dueMs = startMs; dueMs; dueMs = Date.parse((await log())[0].nextAttemptAt)) {
      for (const { text } of await pass(dueMs - nowMs())) told.push([hook.posts.length, text]);
      expect(verified(secret, hook.posts.at(-1), nowMs()).type).toBe("task.created");
    }
    expect([hook.posts.length, Math.floor((nowMs() - startMs) / DAY)]).toEqual([10, 3]);
    const distinct = (name) => new Set(hook.posts.map(({ headers }) => headers[name])).size;
    expect(["id", "timestamp", "signature"].map((name) => distinct(`webhook-${name}`))).toEqual([1, 10, 10]);
    expect(told.filter(([, text]) => text.includes(hook.url))).toEqual([
      [4, expect.stringContaining("keep failing")],
      [10, expect.stringContaining("is disabled")],
    ]);
    expect((await alice.node.status()).notices.problems).toMatchObject([{ code: "webhook_disabled" }]);

    await create();
    await pass(HOUR);
    expect(await webhooks.show(id)).toMatchObject({
      status: "disabled",
      failed: 2,
      problem: { code: "webhook_refused" },
    });
    expect(await codeOf(webhooks.resend(id, { failed: true }))).toBe("webhook_is_disabled");
    expect(await webhooks.test(id)).toMatchObject({ ok: false });
    hook.posts.pop();
    hook.answer = () => 200;
    expect(await webhooks.test(id)).toMatchObject({ ok: true, type: "webhook.test", httpStatus: 200 });
    expect(await webhooks.resend(id, { failed: true })).toEqual({ resent: 2 });
    await pass();
    expect(hook.types().slice(10)).toEqual(["webhook.test", "task.created", "task.created"]);
    expect([hook.posts[11].headers["webhook-id"], hook.posts[11].raw]).toEqual([
      hook.posts[0].headers["webhook-id"],
      hook.posts[0].raw,
    ]);
    expect((await alice.node.status()).notices.problems).toEqual([]);
  });

  test("one delivery that is refused holds up no other, and the owner hears when it is given up", async () => {
    const { alice, hook, id, webhooks, nowMs, log, create, pass } = await hooked(({ body }) =>
      body.data.taskId === refused ? 400 : 200,
    );
    const refused = await create();
    await alice.node.notices.set({ email: "owner@example.test" });
    const told = [];
    for (let dueMs = nowMs(); dueMs; dueMs = Date.parse((await log()).at(-1).nextAttemptAt)) {
      told.push(...(await pass(dueMs - nowMs())));
      await create();
    }
    told.push(...(await pass(HOUR)));
    expect(await webhooks.show(id)).toMatchObject({ status: "ok", pending: 0, failed: 1 });
    expect(told.filter(({ text }) => text.includes("is given up"))).toHaveLength(1);
    expect(hook.posts.filter(({ body }) => body.data.taskId === refused)).toHaveLength(10);
  });

  test("a receiver that asks for a long pause is reported at once", async () => {
    const { alice, create, pass } = await hooked(() => [503, { "retry-after": "86400" }]);
    await create();
    await pass();
    expect((await alice.node.status()).notices.problems).toMatchObject([{ code: "webhook_failing" }]);
  });

  test("a redirect is a failure and is not followed, and 410 disables at once", async () => {
    const elsewhere = await receiver();
    const { hook, id, webhooks, log, create, pass } = await hooked(() => [307, { location: elsewhere.url }]);
    await create();
    await pass();
    expect(await log()).toMatchObject([{ status: "pending", httpStatus: 307, problem: { code: "webhook_redirects" } }]);
    hook.answer = () => 410;
    await create();
    await pass(MINUTE);
    await pass(DAY);
    expect([hook.posts.length, elsewhere.posts.length]).toEqual([2, 0]);
    expect(await webhooks.show(id)).toMatchObject({ status: "disabled", failed: 2, problem: { code: "webhook_gone" } });
    expect(JSON.stringify(await log())).not.toContain("inner page");
  });

  test.each([
    ["3600", HOUR],
    ["Fri, 25 Dec 2026 14:00:00 GMT", 2 * HOUR],
    ["999999999", DAY],
    ["soon", 5000],
  ])("Retry-After: %s pauses the whole webhook", async (after, pauseMs) => {
    const { hook, log, create, pass } = await hooked(() => [429, { "retry-after": after }]);
    await create();
    await pass();
    hook.answer = () => 200;
    await create();
    await pass(pauseMs - 1);
    expect(hook.posts).toHaveLength(1);
    await pass(1);
    expect(await log({ status: "delivered" })).toHaveLength(2);
  });

  test("a server that is down is not called for each delivery, and gets the whole backlog once it is back", async () => {
    const { hook, id, webhooks, create, pass } = await hooked(() => 503);
    for (let count = 0; count < 70; count++) await create();
    for (let count = 0; count < 4; count++) await pass(10 * MINUTE);
    // The first round may have made eight posts at once.
    expect(hook.posts.splice(0).length).toBeLessThanOrEqual(8 + 3);
    hook.answer = () => 200;
    await pass(10 * MINUTE);
    expect(await webhooks.show(id)).toMatchObject({ status: "ok", pending: 0, failed: 0 });
    expect(new Set(hook.posts.map(({ body }) => body.data.taskId)).size).toBe(70);
  });

  test("a receiver that hangs holds up no other, and a post whose outcome was never stored goes again", async () => {
    const { alice, hook, webhooks, log, create, pass } = await hooked(() => null);
    const other = await receiver();
    await webhooks.add(other.url, { events: ["task.created"] });
    await create();
    await create();
    const dying = await alice.twin();
    const flushing = dying.flush().catch(() => {});
    await eventually(() => expect([hook.posts.length, other.posts.length]).toEqual([1, 2]));
    // From here on that process commits nothing, as if it had been killed.
    vi.spyOn(dying.context.store, "transaction").mockRejectedValue(new Error("killed"));
    vi.spyOn(process, "emitWarning").mockImplementation(() => {});
    hook.hangUp();
    await flushing;
    expect(await log()).toMatchObject([{ attempts: 0 }, { attempts: 0 }]);
    hook.answer = () => 200;
    await eventually(async () => {
      await pass(MINUTE);
      expect(await log({ status: "delivered" })).toHaveLength(2);
    });
    expect(hook.posts[1].headers["webhook-id"]).toBe(hook.posts[0].headers["webhook-id"]);
  });

  test("a removed webhook gets nothing more, and the log forgets quotes by retention and entries after 30 days", async () => {
    const { alice, hook, id, webhooks, create, pass } = await hooked();
    await create();
    await webhooks.remove(id.slice(0, 8));
    const kept = await webhooks.add(hook.url, { events: ["run.question"] });
    await alice.node.notices.set({ webhook: hook.url });
    await alice.node.config.set("retentionDays", 1);
    const { runId } = await alice.node.workflows.run({
      name: "hushname",
      steps: [{ id: "a", ask: "Is it hushword?" }],
    });
    await pass();
    await alice.node.workflows.answer(runId, "Yes");
    expect(hook.types().sort()).toEqual(["run.question", "workflow.question"]);
    expect(storedText(alice)).toContain("hushword");
    await pass(2 * DAY);
    expect(storedText(alice)).not.toMatch(/hushword|hushname/);
    expect(await webhooks.deliveries(kept.id)).toMatchObject([{ payload: { data: { runId, question: null } } }]);
    await pass(31 * DAY);
    expect(await webhooks.deliveries(kept.id)).toEqual([]);
  });

  test.runIf(POSTGRES)("on PostgreSQL, neither a task nor its deliveries take an exclusive transaction", async () => {
    const [host, hook] = [await hostOf([await worker("guest", ["work"])]), await receiver()];
    await host.node.webhooks.add(hook.url);
    const order = () => host.dispatch({ capability: "work", input: {} });
    await order();
    const exclusively = vi.spyOn(host.node.context.store, "exclusively");
    await order();
    expect([hook.posts.length, exclusively.mock.calls.length]).toEqual([4, 0]);
  });
});

describe("a customer's token", () => {
  test("manages the webhooks that it has added, up to a limit, and sees no other", async () => {
    const [{ node, as }, inner] = [await served("Platform"), await receiver()];
    for (const customer of ["acme", "globex"]) await node.customers.add(customer);
    const [acme, globex] = [await as({ customer: "acme" }), await as({ customer: "globex" })];
    const others = [
      await node.webhooks.add(inner.url),
      await node.webhooks.add(inner.url, { customer: "acme" }),
      (await globex("POST /webhooks", { url: "https://globex.test/" })).json,
    ];
    const { status, json: own } = await acme("POST /webhooks", { url: "https://acme.test/in" });
    expect([status, own]).toMatchObject([
      201,
      { customerId: "acme", events: ["task.*", "run.*"], secret: expect.any(String) },
    ]);
    expect((await acme("GET /webhooks")).json.items).toMatchObject([{ id: own.id, origin: "https://acme.test" }]);
    for (const { id } of others) {
      for (const line of [
        `GET /webhooks/${id}`,
        `GET /webhooks/${id}/deliveries`,
        `POST /webhooks/${id}/test`,
        `DELETE /webhooks/${id}`,
      ])
        expect((await acme(line, {})).code, line).toBe("webhook_unknown");
      expect((await acme(`POST /webhooks/${id}/resend`, { failed: true })).code).toBe("webhook_unknown");
    }
    expect((await acme("GET /audit")).text).not.toContain(inner.url);
    expect((await acme("POST /webhooks", { url: "https://acme.test/", customer: "globex" })).status).toBe(403);
    for (let count = 1; count < 20; count++) await acme("POST /webhooks", { url: "https://acme.test/" });
    expect((await acme("POST /webhooks", { url: "https://acme.test/" })).code).toBe("webhooks_too_many");
    expect((await acme(`DELETE /webhooks/${own.id}`)).status).toBe(200);
    expect([(await node.webhooks.list()).length, inner.posts]).toEqual([22, []]);
  });

  test("reaches no inner address, and cannot tell an inner name from one that does not exist", async () => {
    const [{ alice, bob }, inner] = [await postOffice().pair(), await receiver()];
    await alice.node.customers.add("acme");
    await alice.node.customers.topup("acme", 10);
    await alice.node.customers.bind("acme", "Bob");
    await alice.node.peers.set("Bob", { allowCustomerMail: true });
    const acme = nodeOf({ ...alice.node.context, customerId: "acme" });
    const at = (host) => inner.url.replace("127.0.0.1", host);
    for (const host of ["127.0.0.1", "localhost", "[::1]", "0x7f.1", "wiki", "wiki.internal"])
      expect(await codeOf(acme.webhooks.add(at(host))), host).toBe("webhook_not_public");

    const { lookup } = dns;
    vi.spyOn(dns, "lookup").mockImplementation((name, options, done) =>
      name === "nothing.test"
        ? done(Object.assign(new Error(`ENOTFOUND ${name}`), { code: "ENOTFOUND" }))
        : lookup("127.0.0.1", options, done),
    );
    const [inside, nowhere] = [
      await acme.webhooks.add(`${at("inner.test")}/?key=in-the-url`),
      await acme.webhooks.add(at("nothing.test")),
    ];
    await acme.delegate({ to: "Bob", description: "List the rivals." });
    await carry(alice, bob);
    const [one, other] = [await acme.webhooks.test(inside.id), await acme.webhooks.test(nowhere.id)];
    expect([one.ok, one.problem.code, one.problem]).toEqual([false, "webhook_unreachable", other.problem]);
    expect((await alice.node.webhooks.deliveries(inside.id)).map(({ type, problem }) => [type, problem.code])).toEqual([
      ["webhook.test", "webhook_leads_inside"],
      ["task.created", "webhook_leads_inside"],
    ]);
    expect(inner.posts).toEqual([]);
    expect(storedText(alice)).not.toContain("in-the-url");
  });
});

test("the command line adds a webhook, and a wait with no server posts what is due before it exits", async () => {
  const [alice, hook] = [await user("Alice"), await receiver()];
  const events = ["--event", "run.completed", "--event", "run.question"];
  const { id, secret } = await alice.json(["webhook", "add", hook.url, ...events]);
  const input = JSON.stringify({ steps: [{ id: "a", ask: "Go on?" }] });
  await alice.run(["workflow", "run", "-", "--id", "r1", "--wait"], { input });
  expect(hook.types()).toEqual(["run.question"]);
  await alice.json(["workflow", "answer", "r1", "yes", "--wait"]);
  expect(hook.posts.map(({ raw, headers }) => new Webhook(secret).verify(raw, headers).type)).toEqual([
    "run.question",
    "run.completed",
  ]);

  const messageId = hook.posts[1].headers["webhook-id"];
  expect(await alice.json(["webhook", "resend", id.slice(0, 8), messageId])).toEqual({ resent: 1 });
  expect(hook.posts[2].headers["webhook-id"]).toBe(messageId);
  expect((await alice.run(["--lang", "zh", "webhook", "deliveries", id])).stdout).toMatch(
    /run\.completed +已送达 +2 +HTTP 204/,
  );
  hook.answer = () => 401;
  expect(await alice.run(["webhook", "test", id])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("HTTP 401"),
  });
});
