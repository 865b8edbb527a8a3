// The host's side of one task: the request, the answer, the timers and the retries.

import { expect, onTestFinished, test, vi } from "vitest";
import { acknowledge, callBack, cardOf, completed, failed, httpGuest, SEARCH } from "./support/guests.js";
import { gateway, mailTray } from "./support/host.js";
import { storedText, tamper } from "./support/place.js";
import { eventually, freePort } from "./support/scratch.js";

const numberOf = (id) => id.replace(/-[0-9a-f]{24}$/, "");

async function hostOf(answer, card) {
  const [host, guest] = [await gateway(), await httpGuest("scout", answer, card)];
  await host.node.peers.add(guest.card);
  return { host, guest };
}

const respond = (make) => (task, response, count) => response.end(JSON.stringify(make(task, count)));

test("a request has every field of the protocol, and the guest's metadata is kept", async () => {
  const { host, guest } = await hostOf();
  await host.node.customers.add("acme");
  await host.node.customers.bind("acme", "scout");
  await host.node.data.put("orders", [{ id: 1 }], { customer: "acme" });
  const parent = await host.dispatch({ customer: "acme" });
  const id = await host.dispatch({ customer: "acme", parent, related: [parent], priority: "high", deadline: "1h" });
  expect([parent, id].map(numberOf)).toEqual(["task-20261225-001", "task-20261225-002"]);
  expect(guest.tasks[1]).toEqual({
    task_id: id,
    task_type: "capability_invoke",
    priority: "high",
    from: { agent_id: (await host.node.status()).agentId, platform: "Platform" },
    to: { agent_id: "scout" },
    capability_id: "web-search",
    input: { topic: "冷链" },
    context: {
      parent_task_id: parent,
      related_tasks: [parent],
      customer_id: "acme",
      data: { url: `${host.url}/api/v1/data`, collections: ["customers/acme/orders"] },
    },
    constraints: {
      deadline: new Date(host.nowMs() + 3_600_000).toISOString(),
      max_retries: 2,
      retry_delay_seconds: 30,
    },
    callback: {
      type: "http",
      url: `${host.url}/api/v1/task/callback`,
      headers: { "X-Platform-Key": expect.any(String) },
    },
    created_at: new Date(host.nowMs()).toISOString(),
  });
  expect((await host.task(id)).status).toBe("running");

  const metadata = { execution_duration_seconds: 45, tokens_consumed: 3200 };
  const result = completed(guest.tasks[1], { summary: "三家" }, { metadata });
  for (const _copy of [1, 2])
    expect(await callBack(guest.tasks[1], result)).toMatchObject({ status: 200, body: { status: "ok" } });
  expect(await host.task(id)).toMatchObject({
    status: "completed",
    output: { summary: "三家" },
    metadata,
    bill: null,
    budgetLimit: null,
  });
  expect(await host.actions(id)).toEqual([
    "task_created",
    "task_dispatched",
    "task_received",
    "result_received",
    "task_completed",
  ]);
  expect(await host.node.ledger.verify()).toMatchObject({ ok: true, entries: 0 });
});

test("ids grow past 999, and start again each day", async () => {
  const { host } = await hostOf();
  const ids = [(await host.order()).taskId];
  tamper(host, `update facts set value = replace(value, '"serial":1', '"serial":999') where name = 'taskNumber'`);
  ids.push((await host.order()).taskId);
  host.skip(86_400);
  expect([...ids, (await host.order()).taskId].map(numberOf)).toEqual([
    "task-20261225-001",
    "task-20261225-1000",
    "task-20261226-001",
  ]);
});

test.each([
  ["in the response", respond((task) => completed(task))],
  [
    "by a callback that overtakes the response",
    (task, response) => callBack(task, completed(task)).then(() => response.end()),
  ],
])("a result %s completes the task, acknowledged once", async (_name, answer) => {
  const { host } = await hostOf(answer);
  const id = await host.dispatch();
  expect(await host.actions(id)).toEqual([
    "task_created",
    "task_dispatched",
    "task_received",
    "result_received",
    "task_completed",
  ]);
});

test("retries wait 30 s and then 60 s, and a failure that is reported twice uses one", async () => {
  const { host, guest } = await hostOf();
  const id = await host.dispatch();
  const dispatchesAfter = async (seconds) => host.pass(seconds).then(() => guest.tasks.length);
  const [first] = guest.tasks;
  for (const _copy of [1, 2]) await callBack(first, failed(first));
  expect([await dispatchesAfter(29), await dispatchesAfter(1)]).toEqual([1, 2]);
  expect(await host.task(id)).toMatchObject({ status: "running", retries: 1 });
  await callBack(first, failed(first));
  expect([await dispatchesAfter(59), await dispatchesAfter(1)]).toEqual([2, 3]);
  await callBack(guest.tasks[2], failed(first));
  expect(await dispatchesAfter(3600)).toBe(3);
  expect(await host.task(id)).toMatchObject({
    status: "failed",
    attempt: 3,
    error: { code: "INTERNAL_ERROR", message: "出错了" },
  });
  expect((await host.actions(id)).filter((action) => action === "task_retry")).toHaveLength(2);
});

test.each([
  ["CAPABILITY_UNAVAILABLE", {}, 3],
  ["INVALID_INPUT", {}, 1],
  ["AUTH_FAILED", {}, 1],
  ["RATE_LIMITED", {}, 3],
  ["TIMEOUT", {}, 3],
  ["INTERNAL_ERROR", {}, 3],
  ["DATA_ACCESS_DENIED", {}, 1],
  ["TASK_NOT_FOUND", {}, 1],
  ["INVALID_INPUT", { retryable: true }, 3],
  ["TIMEOUT", { retryable: false }, 1],
  ["SOMETHING_ELSE", {}, 1],
])("a guest that always answers %s %j is dispatched to %i times", async (code, more, dispatches) => {
  const { host, guest } = await hostOf(respond((task) => failed(task, code, more)));
  const id = await host.dispatch({ retryDelay: 0 });
  await host.pass(0);
  expect([guest.tasks.length, await host.task(id)]).toMatchObject([dispatches, { status: "failed", error: { code } }]);
});

function flood(_task, response) {
  const pour = () => response.destroyed || response.write("x".repeat(65_536), pour);
  pour();
}

test.each([
  ["HTML", (_task, response) => response.end("<!doctype html><title>Sign in</title>"), "INTERNAL_ERROR"],
  ["a redirect", (_task, response) => response.writeHead(307, { location: "/elsewhere" }).end(), "INTERNAL_ERROR"],
  ["an endless body", flood, "INTERNAL_ERROR"],
  ["JSON that is cut short", (_task, response) => response.end('{"status": "comp'), "INTERNAL_ERROR"],
  ["a result with no output", respond(({ task_id }) => ({ task_id, status: "completed" })), "INTERNAL_ERROR"],
  ["another task's result", respond((task) => completed({ ...task, task_id: "task-1" })), "INTERNAL_ERROR"],
  ["500", (_task, response) => response.writeHead(500).end(), "INTERNAL_ERROR"],
  ["429", (_task, response) => response.writeHead(429).end(), "RATE_LIMITED"],
  ["a broken connection", (_task, response) => response.destroy(), "DELIVERY_FAILED"],
])("%s costs one attempt", async (_name, misbehave, code) => {
  const { host, guest } = await hostOf((task, response, count) =>
    (count === 1 ? misbehave : respond(() => completed(task)))(task, response),
  );
  const id = await host.dispatch();
  expect(await host.task(id)).toMatchObject({ status: "pending", waitingFor: null, retries: 1 });
  await host.pass(30);
  expect(await host.task(id)).toMatchObject({ status: "completed", attempt: 2 });
  expect(guest.requests.map(({ url }) => url)).toEqual(["/api/v1/task", "/api/v1/task"]);
  expect(await host.node.audit.list({ action: "task_retry" })).toMatchObject([{ details: { code } }]);
});

test.each(["", "OK", '{"status": "accepted"}'])("a 2xx with the body %j acknowledges", async (body) => {
  const { host } = await hostOf((_task, response) => response.setHeader("content-type", "text/html").end(body));
  expect((await host.task(await host.dispatch())).status).toBe("running");
});

test("a guest that refuses our key fails the task at once, with the remedy", async () => {
  const { host, guest } = await hostOf();
  await host.node.peers.set("scout", { credential: "stale" });
  const id = await host.dispatch();
  const task = await host.task(id);
  expect([task.status, task.error.code, guest.requests.length]).toEqual(["failed", "AUTH_FAILED", 1]);
  expect(task.timeline.at(-1).remedy).toContain("--credential-stdin");
  expect(await host.actions(id)).toContain("auth_failure");
});

test.each([
  ["hangs", () => {}],
  ["drips", (_task, response) => response.write(" ")],
])("a guest that %s delays no other, and fails after three attempts of 30 s", async (_name, stall) => {
  const { host, guest } = await hostOf(stall, { sla: {} });
  const other = await httpGuest(
    "quick",
    respond((task) => completed(task)),
  );
  await host.node.peers.add(other.card);
  const id = (await host.order({ to: "scout", retryDelay: 0 })).taskId;
  host.node.run();
  await eventually(() => expect(guest.tasks).toHaveLength(1));
  // More than a worker has slots, were they not shared out.
  for (let count = 0; count < 260; count++) await host.order({ to: "scout", deadline: "10s" });
  const quick = await host.order({ to: "quick" });
  await eventually(async () => expect((await host.task(quick.taskId)).status).toBe("completed"));
  for (const attempt of [1, 2, 3]) {
    await eventually(() => expect(guest.tasks.filter(({ task_id }) => task_id === id)).toHaveLength(attempt));
    host.skip(30);
  }
  await eventually(async () =>
    expect(await host.task(id)).toMatchObject({ status: "failed", attempt: 3, waitingFor: null }),
  );
});

test("a guest that acknowledges by callback may keep its response open past 30 s", async () => {
  let finish = null;
  const { host } = await hostOf(async (task, response) => {
    await callBack(task, { task_id: task.task_id, status: "running" });
    finish = () => response.end(JSON.stringify(completed(task)));
  });
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  const dispatching = host.dispatch();
  await eventually(() => expect(finish).not.toBeNull());
  host.skip(100);
  await vi.advanceTimersByTimeAsync(100_000);
  finish();
  expect(await host.task(await dispatching)).toMatchObject({ status: "completed", attempt: 1 });
});

test.each([
  ["the SLA", {}, 120],
  ["an earlier deadline", { deadline: "50s" }, 50],
])("%s times the task out for good, and a late result is recorded", async (_name, options, seconds) => {
  const { host, guest } = await hostOf();
  const id = await host.dispatch(options);
  await host.pass(seconds - 1);
  expect((await host.task(id)).status).toBe("running");
  await host.pass(1);
  expect((await callBack(guest.tasks[0], completed(guest.tasks[0]))).status).toBe(409);
  await host.pass(600);
  expect([guest.tasks.length, await host.task(id)]).toMatchObject([1, { status: "timeout", output: null }]);
  expect((await host.actions(id)).slice(-2)).toEqual(["task_timeout", "late_outcome"]);
});

test.each([
  ["an error", "pending", (response) => response.writeHead(500).end()],
  ["a broken connection", "running", (response) => response.destroy()],
])("after an acknowledgement by callback, %s leaves the task %s", async (_name, status, end) => {
  const { host } = await hostOf((task, response) =>
    callBack(task, { task_id: task.task_id, status: "running" }).then(() => end(response)),
  );
  expect((await host.task(await host.dispatch())).status).toBe(status);
});

test("a failure in a slow response does not count against the dispatch that followed it", async () => {
  const { host, guest } = await hostOf(async (task, response, count) => {
    if (count > 1) return acknowledge(task, response);
    await callBack(task, failed(task));
    await host.pass(30);
    response.end(JSON.stringify(failed(task)));
  });
  expect([await host.task(await host.dispatch()), guest.tasks.length]).toMatchObject([
    { status: "running", retries: 1 },
    2,
  ]);
});

test("a callback that cannot be read shows on its task, and a mended one is taken", async () => {
  const { host, guest } = await hostOf();
  const id = await host.dispatch();
  expect((await callBack(guest.tasks[0], { task_id: id, status: "completed" })).status).toBe(400);
  expect((await host.task(id)).timeline.at(-1)).toMatchObject({
    event: "callback_unreadable",
    note: expect.stringContaining("output"),
  });
  expect((await callBack(guest.tasks[0], completed(guest.tasks[0]))).status).toBe(200);
});

test("the SLA counts from each dispatch", async () => {
  const { host, guest } = await hostOf();
  const id = await host.dispatch();
  await host.pass(100);
  await callBack(guest.tasks[0], failed(guest.tasks[0]));
  await host.pass(30);
  await host.pass(119);
  expect(await host.task(id)).toMatchObject({ status: "running", attempt: 2 });
});

test("by mail there is no acknowledgement, three times the SLA, and only the allow-list counts", async () => {
  const tray = mailTray();
  const host = await gateway({ channels: tray.channels });
  const auth = { method: "email_whitelist", allowed_addresses: ["Robot@guest.test"] };
  await host.node.peers.add(cardOf("scribe", { type: "email", address: "guest@guest.test" }, { auth }));
  const [id, slow] = [await host.dispatch({ priority: "urgent" }), await host.dispatch()];
  expect(tray.sent[0]).toMatchObject({
    to: "guest@guest.test",
    subject: `[BossAgents-Task] ${id} | web-search | priority:urgent`,
  });
  expect(JSON.stringify(tray.sent)).not.toContain("X-Platform-Key");
  await host.pass(359);
  const short = { task_id: id, status: "completed", output: { summary: "好" } };
  expect((await host.mail("eve@guest.test", `[BossAgents-Result] ${id} | completed`, short)).reason.code).toBe(
    "address_mismatch",
  );
  expect((await host.mail("guest@guest.test", `Re: ${tray.sent[0].subject}`, tray.sent[0].body)).reason.code).toBe(
    "mail_has_no_message",
  );
  expect((await host.mail("robot@guest.test", `回复: ${tray.sent[0].subject}`, short)).outcome).toBe("applied");
  await host.pass(1);
  expect([(await host.task(id)).status, (await host.task(slow)).status, tray.sent.length]).toEqual([
    "completed",
    "timeout",
    2,
  ]);
});

test("a mailed failure that is read again after the retry does not count again", async () => {
  const tray = mailTray();
  const host = await gateway({ channels: tray.channels });
  await host.node.peers.add(cardOf("scribe", { type: "email", address: "guest@guest.test" }));
  const id = await host.dispatch();
  const report = () => host.mail("guest@guest.test", `[BossAgents-Result] ${id} | failed`, failed(tray.sent[0].body));
  const { raw } = await report();
  await host.pass(30);
  expect([(await host.node.messages.import(raw)).outcome, (await report()).outcome]).toEqual(["duplicate", "applied"]);
});

test("a guest that cannot be reached fails the task after three attempts", async () => {
  const host = await gateway();
  await host.node.peers.add(cardOf("gone", { type: "http", url: `http://127.0.0.1:${await freePort()}/` }));
  const id = await host.dispatch();
  await host.pass(30);
  await host.pass(60);
  expect(await host.task(id)).toMatchObject({ status: "failed", attempt: 3, error: { code: "DELIVERY_FAILED" } });
});

test("a key from the environment goes in the card's header, and its absence costs no attempt", async () => {
  const auth = { method: "api_key", api_key_field: "X-Token", key_value: "env:SCOUT_TEST_KEY" };
  const { host, guest } = await hostOf(acknowledge, { auth });
  const id = await host.dispatch();
  expect([await host.task(id), await host.node.flush()]).toMatchObject([
    { status: "pending", attempt: 0 },
    [{ code: "credential_unset" }],
  ]);
  vi.stubEnv("SCOUT_TEST_KEY", "from-the-environment");
  onTestFinished(() => void vi.unstubAllEnvs());
  await host.pass(0);
  expect(guest.requests.map(({ headers }) => headers["x-token"])).toEqual(["from-the-environment"]);
});

test.each(["response", "callback"])("no key is stored or shown, even if the guest's %s repeats it", async (way) => {
  const { host, guest } = await hostOf(async (task, response) => {
    const result = completed(task, { echo: task, key: guest.card.auth.key_value });
    if (way === "callback") await callBack(task, result);
    response.end(JSON.stringify(result));
  });
  const task = await host.task(await host.dispatch());
  expect(task.output.echo.callback.headers["X-Platform-Key"]).toBe("[redacted]");
  const stored = storedText(host);
  for (const secret of [guest.card.auth.key_value, guest.tasks[0].callback.headers["X-Platform-Key"]])
    expect([JSON.stringify(await host.node.peers.list()), stored].join()).not.toContain(secret);
});

test("a JSON Schema for the output is enforced, and prose only warns", async () => {
  const strict = {
    ...SEARCH,
    capability_id: "strict-search",
    output_schema: { type: "object", required: ["summary"] },
  };
  const { host } = await hostOf(
    respond((task) => completed(task, { other: 1 })),
    { capabilities: [SEARCH, strict] },
  );
  const warned = await host.task(await host.dispatch());
  expect([warned.status, warned.timeline.find(({ event }) => event === "output_differs").note]).toEqual([
    "completed",
    expect.stringContaining("output.summary"),
  ]);
  expect(await host.task(await host.dispatch({ capability: "strict-search" }))).toMatchObject({
    status: "failed",
    error: { code: "INVALID_OUTPUT" },
    output: null,
  });
});

test.each([
  ["its peer", (node) => node.peers.set("scout", { reviewResults: true }), {}],
  ["its capability", (node) => node.config.set("reviewCapabilities", "other-work, web-search"), {}],
  ["the task", () => {}, { review: true }],
])(
  "review that is set for %s holds a result from view, past its deadline, until the owner decides",
  async (_name, setUp, options) => {
    const { host, guest } = await hostOf(
      respond((task) => completed(task)),
      { sla: { max_concurrent_tasks: 1, response_timeout_seconds: 5 } },
    );
    await setUp(host.node);
    const [good, bad] = [await host.dispatch(options), await host.dispatch(options)];
    await host.pass(2 * 86_400);
    expect((await callBack(guest.tasks[0], completed(guest.tasks[0], { summary: "swapped" }))).status).toBe(409);
    expect(await host.task(good)).toMatchObject({ status: "running", waitingFor: "owner", result: null, output: null });
    const [second, first] = await host.node.approvals.list();
    expect(first).toMatchObject({ kind: "review", taskId: good, result: { content: '{"summary":"三家厂商"}' } });
    await host.node.approvals.approve(first.id);
    await host.node.approvals.deny(second.id);
    expect(await host.task(good)).toMatchObject({ status: "completed", output: { summary: "三家厂商" } });
    expect(await host.task(bad)).toMatchObject({
      status: "failed",
      result: null,
      output: null,
      error: { code: "RESULT_DENIED" },
    });
  },
);
