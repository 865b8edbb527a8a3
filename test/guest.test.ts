// A node as the guest of a host that is written from the BossAgents specification.

import { expect, test } from "vitest";
import { request, SEARCH } from "./support/guests.js";
import { gateway, mailTray } from "./support/host.js";
import { storedText } from "./support/place.js";
import { eventually, httpServer } from "./support/scratch.js";

const HOST_KEY = "the-callback-key-of-the-host";
const ANSWER = { result: { summary: "三家" }, usage: { inputTokens: 3000, outputTokens: 200 } };

async function guestOf({ answer = () => ANSWER, respond = (response) => response.end("{}"), ...options } = {}) {
  const jobs = [];
  const guest = await gateway({ name: "Scout", provider: (job) => answer(job, jobs.push(job)), ...options });
  const host = await httpServer((_request, response) => respond(response, host.requests.length));
  await guest.node.capabilities.add(SEARCH);
  await guest.node.peers.addCaller({ id: "host-1", dialect: "bossagents", origins: [host.url] });
  const { key } = await guest.node.peers.issueKey("host-1");
  const card = await guest.node.card({ dialect: "bossagents" });
  const task = {
    task_id: "task-20261225-001",
    task_type: "capability_invoke",
    priority: "high",
    from: { agent_id: "host-1", platform: "Platform" },
    to: { agent_id: card.agent_id },
    capability_id: "web-search",
    input: { topic: "冷链" },
    context: { parent_task_id: null, related_tasks: ["task-0"], customer_id: "acme" },
    constraints: { deadline: "2027-01-01T00:00:00+08:00", max_retries: 2, retry_delay_seconds: 30 },
    callback: { type: "http", url: `${host.url}/api/v1/task/callback`, headers: { "X-Platform-Key": HOST_KEY } },
    created_at: "2026-12-25T12:00:00+08:00",
  };
  /** Dispatches, and lets the guest do what follows. */
  const post = async (changes = {}, agentKey = key) => {
    const answered = await request(card.endpoint.url, {
      headers: { "X-Agent-Key": agentKey },
      body: { ...task, ...changes },
    });
    await guest.pass(0);
    return answered;
  };
  return { guest, host, jobs, card, task, post, outcomes: () => host.requests.map(({ body }) => body) };
}

test("a host's task is acknowledged, run and called back, with no bill and no stored key", async () => {
  const { guest, host, jobs, card, task, post } = await guestOf();
  expect(await post()).toMatchObject({ status: 202, body: { task_id: task.task_id, status: "running" } });
  await guest.pass(60);
  expect(jobs).toMatchObject([
    {
      capability: "web-search",
      title: "网页检索",
      input: task.input,
      outputFormat: "json",
      context: { customerId: "acme", relatedTasks: ["task-0"] },
    },
  ]);
  expect(host.requests).toMatchObject([{ url: "/api/v1/task/callback", headers: { "x-platform-key": HOST_KEY } }]);
  expect(host.requests[0].body).toEqual({
    task_id: task.task_id,
    status: "completed",
    from: { agent_id: card.agent_id },
    output: { summary: "三家" },
    metadata: { execution_duration_seconds: 0, tokens_consumed: 3200 },
    completed_at: expect.any(String),
  });
  expect(await guest.task(task.task_id)).toMatchObject({ status: "completed", priority: "high", bill: null });
  const stored = storedText(guest);
  expect([JSON.stringify(jobs), stored].join()).not.toContain(HOST_KEY);
});

test("a result in plain text becomes an object, with its tokens marked as estimated", async () => {
  const { post, outcomes } = await guestOf({ answer: () => "Three rivals." });
  await post();
  expect(outcomes()).toMatchObject([{ output: { result: "Three rivals." }, metadata: { tokens_estimated: true } }]);
});

test("a repeated request runs again only after our own retryable failure", async () => {
  const error = { code: "RATE_LIMITED", message: "busy" };
  const { host, jobs, task, post, outcomes } = await guestOf({
    answer: (_job, count) => (count < 5 ? { error } : ANSWER),
  });
  for (let count = 0; count < 5; count++) await post();
  await post({ callback: { ...task.callback, headers: { "X-Platform-Key": "a-newer-key" } } });
  expect(jobs.map(({ attempt }) => attempt)).toEqual([1, 2, 3, 4, 5]);
  expect(
    outcomes()
      .map(({ status }) => status)
      .join(),
  ).toBe("failed,failed,failed,failed,completed,completed");
  expect(outcomes()[0].error).toEqual({ ...error, retryable: true });
  expect(host.requests.at(-1).headers["x-platform-key"]).toBe("a-newer-key");
});

test.each([
  [{ error: { code: "TIMEOUT", message: "no", retryable: false } }, "TIMEOUT"],
  [{ error: "no" }, "INTERNAL_ERROR"],
  [{ reject: "no" }, "CAPABILITY_UNAVAILABLE"],
])("after %j a repeated request gets the same failure again", async (answer, code) => {
  const { jobs, post, outcomes } = await guestOf({ answer: () => answer });
  await post();
  await post();
  expect([jobs.length, outcomes().map(({ error }) => error)]).toEqual([
    1,
    Array(2).fill({ code, message: "no", retryable: false }),
  ]);
});

test("a request that is repeated while it waits is one task", async () => {
  const { guest, task, post, outcomes } = await guestOf({ provider: undefined });
  expect([(await post()).status, (await post()).status]).toEqual([202, 202]);
  await guest.pass(60);
  await guest.node.tasks.complete((await guest.node.tasks.next()).taskId, { summary: "by hand" }, { tokens: 5 });
  await guest.pass(0);
  expect([await guest.node.tasks.next(), outcomes()]).toMatchObject([
    null,
    [{ task_id: task.task_id, output: { summary: "by hand" } }],
  ]);
});

test("a callback that the host could not take is sent again", async () => {
  const { guest, post, outcomes } = await guestOf({
    respond: (response, count) => response.writeHead(count < 3 ? 500 : 200).end(),
  });
  await post();
  for (const _round of [1, 2, 3, 4]) await guest.pass(600);
  expect([outcomes().length, await guest.node.approvals.list()]).toEqual([3, []]);
});

test.each([
  [{ capability_id: "mind-reading" }, 422, "CAPABILITY_UNAVAILABLE"],
  [{ input: { limit: 3 } }, 422, "INVALID_INPUT"],
  [{ input: "text" }, 400, "INVALID_INPUT"],
  [{ task_id: "../x" }, 400, "INVALID_INPUT"],
  [{ to: { agent_id: "someone-else" } }, 422, "INVALID_INPUT"],
  [{ from: { agent_id: "host-2" } }, 401, "AUTH_FAILED"],
  [{ callback: { type: "http", url: "https://elsewhere.test/callback" } }, 422, "INVALID_INPUT"],
  [{ callback: { type: "email", address: "eve@elsewhere.test" } }, 422, "INVALID_INPUT"],
])("a request with %j is %i %s, and nothing runs", async (changes, status, code) => {
  const { guest, host, post } = await guestOf();
  await guest.node.peers.addCaller({ id: "host-2", dialect: "bossagents", origins: [host.url] });
  expect(await post(changes)).toMatchObject({ status, body: { status: "failed", error: { code, retryable: false } } });
  expect([await guest.node.tasks.list(), host.requests]).toEqual([[], []]);
});

test("two hosts may use one task id", async () => {
  const { guest, host, jobs, post } = await guestOf();
  await guest.node.peers.addCaller({ id: "host-2", dialect: "bossagents", origins: [host.url] });
  await post();
  await post({ from: undefined }, (await guest.node.peers.issueKey("host-2")).key);
  expect(jobs.map(({ peer }) => peer.id)).toEqual(["host-1", "host-2"]);
});

const SHORT = {
  task_id: "t1",
  capability_id: "web-search",
  input: { topic: "x" },
  callback: { type: "email", address: "eve@elsewhere.test" },
};
const mailTask = (guest, body = SHORT) =>
  guest.mail("host@host.test", `[BossAgents-Task] ${body.task_id} | web-search | priority:normal`, body);

test("a mailed task in the short form is answered at the registered address, once its sender is trusted", async () => {
  const { sent, channels } = mailTray();
  const { guest, jobs } = await guestOf({ channels });
  expect((await mailTask(guest)).outcome).toBe("needs_attention");
  await guest.node.peers.addCaller({ id: "host-3", dialect: "bossagents", address: "host@host.test" });
  expect(await guest.node.approvals.list()).toMatchObject([{ kind: "unverified", counterpartyId: "host-3" }]);
  await guest.pass(0);
  expect([jobs, sent]).toEqual([[], []]);
  await guest.node.peers.set("host-3", { allowUnsigned: true });
  await guest.pass(0);
  await mailTask(guest, { ...SHORT, task_id: "t2", input: {} });
  await guest.pass(0);
  expect(sent).toMatchObject([
    { to: "host@host.test", subject: "[BossAgents-Result] t1 | completed", body: { output: { summary: "三家" } } },
    { subject: "[BossAgents-Result] t2 | failed", body: { error: { code: "INVALID_INPUT", retryable: false } } },
  ]);
  expect(jobs).toHaveLength(1);
});

test("a stranger's mailed task runs only if the owner approves, and its key is not kept meanwhile", async () => {
  const { sent, channels } = mailTray();
  const { guest, task } = await guestOf({ channels });
  await mailTask(guest, { ...SHORT, callback: task.callback });
  const [{ id, kind, messageId }] = await guest.node.approvals.list();
  expect([kind, (await guest.node.messages.show(messageId)).body.callback.headers]).toEqual([
    "stranger",
    { "X-Platform-Key": "[redacted]" },
  ]);
  await guest.node.approvals.approve(id);
  await guest.pass(0);
  expect(sent).toMatchObject([{ to: "host@host.test", body: { status: "completed" } }]);
});

test("one node's card makes it another's guest, and its runner reads data only if its owner passes the key on", async () => {
  const answer = async ({ data }) => ({
    result: {
      summary: data ? (await request(`${data.url}/${data.collections[0]}`, data)).body.records[0].name : "no key",
    },
  });
  const [host, { guest, card }] = [await gateway(), await guestOf({ answer })];
  const { agentId } = await host.node.status();
  await guest.node.peers.addCaller({ id: agentId, dialect: "bossagents", origins: [host.url] });
  expect(await host.node.peers.add(card)).toMatchObject({ capabilities: [SEARCH], sla: { maxConcurrentTasks: 4 } });
  await host.node.peers.set("Scout", { credential: (await guest.node.peers.issueKey(agentId)).key });
  await host.node.data.put("rivals", [{ name: "Frostline" }], { public: true });
  guest.node.run();
  for (const summary of ["no key", "Frostline"]) {
    const id = await host.dispatch();
    await eventually(async () => expect((await host.task(id)).output).toEqual({ summary }));
    await guest.node.config.set("passDataKey", true);
  }
});

test("a node that declares no capability takes any", async () => {
  const { guest, post, outcomes } = await guestOf();
  await guest.node.capabilities.remove("web-search");
  await post({ capability_id: "anything-else" });
  expect(outcomes()).toMatchObject([{ status: "completed" }]);
  expect((await guest.node.card({ dialect: "bossagents" })).capabilities).toMatchObject([
    { capability_id: "general-task" },
  ]);
});

test("a host's mail that cannot be read is kept without its key", async () => {
  const { guest, task } = await guestOf();
  await guest.node.peers.set("host-1", { email: "host@host.test" });
  expect((await mailTask(guest, { ...task, priority: "medium" })).outcome).toBe("needs_attention");
  const { body } = await guest.node.messages.show((await guest.node.messages.list())[0].id);
  expect(body).toMatchObject({ input: task.input, callback: { headers: { "X-Platform-Key": "[redacted]" } } });
});

test("each capability can have a runner of its own, and the rest go to the general one", async () => {
  const { guest, post, outcomes } = await guestOf({ provider: undefined });
  const saying = (summary) => ({
    kind: "command",
    program: "echo",
    args: [JSON.stringify({ result: { summary } })],
    sandbox: false,
  });
  for (const id of ["translate", "advise"]) await guest.node.capabilities.add({ ...SEARCH, capability_id: id });
  await guest.node.setRunner(saying("general"));
  await guest.node.setRunner({ ...saying("translator"), capability: "translate" });
  await guest.node.setRunner({ kind: "manual", capability: "advise" });
  for (const id of ["advise", "translate", "web-search"]) await post({ task_id: id, capability_id: id });
  expect(outcomes().map(({ output }) => output.summary)).toEqual(["translator", "general"]);
  expect(await guest.task("advise")).toMatchObject({ attempt: 0, result: null });
  await guest.node.removeRunner("advise");
  await guest.pass(0);
  expect(outcomes()[2]).toMatchObject({ task_id: "advise", output: { summary: "general" } });
});
