// The acceptance table of the BossAgents specification for days 4 to 10, less chains and the console: one test a row.
// Its two guests use none of Errandry's code. One is on HTTP, and one has a mailbox on Postfix and Dovecot.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import PostalMime from "postal-mime";
import { expect, test } from "vitest";
import { operator, user } from "../support/cli.js";
import { acknowledge, callBack, cardOf, completed, failed, httpGuest, readData, SEARCH } from "../support/guests.js";
import { eventually } from "../support/scratch.js";
import { ALICE as HOST, BOB as SCRIBE, CAROL as STRANGER, startLab } from "./lab.js";

const WRITING = { capability_id: "report-writing", name: "写报告" };

function mailGuest(lab, sla) {
  const auth = { method: "email_whitelist", allowed_addresses: [SCRIBE] };
  return {
    card: cardOf("scribe", { type: "email", address: SCRIBE }, { auth, capabilities: [WRITING], ...(sla && { sla }) }),
    /** Waits for the nth mail, and gives its subject and its task. */
    async nth(count) {
      const mails = await eventually(async () => {
        const inbox = await lab.inbox(SCRIBE);
        expect(inbox.length).toBeGreaterThanOrEqual(count);
        return inbox;
      });
      const { subject, text } = await PostalMime.parse(mails[count - 1].source);
      return { subject, task: JSON.parse(text) };
    },
    reply: ({ callback }, body, from = SCRIBE) =>
      lab.send(from, callback.address, {
        subject: `[BossAgents-Result] ${body.task_id} | ${body.status}`,
        text: JSON.stringify(body, null, 2),
      }),
  };
}

async function platform({ answer = acknowledge, sla } = {}) {
  const lab = await startLab();
  const host = await operator({ NODE_EXTRA_CA_CERTS: lab.ca });
  const [scout, scribe] = [await httpGuest("scout", answer, sla && { sla }), mailGuest(lab, sla)];
  const load = () => {
    const agents = [scout, scribe].map(({ card }) => ({ agent_id: card.agent_id, agent_card: card }));
    writeFileSync(join(host.folder, "agent_registry.json"), JSON.stringify({ registry_version: "1.0", agents }));
    return host.json(["registry", "load", "agent_registry.json"]);
  };
  await Promise.all([host.setMail(lab.account(HOST)), load()]);
  await host.serve();
  const order = async (capability, flags) =>
    (await host.json(["delegate", "--capability", capability, "--input", '{"topic": "冷链"}', ...flags])).taskId;
  return {
    host,
    scout,
    scribe,
    load,
    /** Delegates, and gives the request as the guest got it. */
    async search(...flags) {
      const id = await order("web-search", flags);
      return eventually(() => scout.tasks.find(({ task_id }) => task_id === id) ?? expect.unreachable());
    },
    write: (...flags) => order("report-writing", flags),
    ended: async (id) => JSON.parse((await host.run(["--json", "task", "wait", id])).stdout),
    log: async (...flags) => (await host.json(["audit", "list", ...flags])).reverse(),
  };
}

async function withCustomers(host) {
  for (const customer of ["acme", "rival"]) {
    await host.json(["customer", "add", customer]);
    await host.json(["data", "put", "orders", "-", "--customer", customer], { input: `buyer;sum\n${customer};12\n` });
  }
  await host.json(["customer", "bind", "acme", "scout"]);
}

const withOutput = (task, response) => {
  acknowledge(task, response);
  callBack(task, completed(task, { summary: `关于${task.input.topic}` }, { metadata: { tokens_consumed: 3200 } }));
};

test("days 4-7: the registry is read, and its agents can be looked up", async () => {
  const { host } = await platform();
  expect((await host.json(["peer", "list"])).map(({ agentId }) => agentId).sort()).toEqual(["scout", "scribe"]);
  expect(await host.json(["peer", "show", "scout"])).toMatchObject({
    status: "active",
    capabilities: [SEARCH],
    sla: { responseTimeoutSeconds: 120 },
  });
});

test("days 4-7: a task goes to an HTTP endpoint, and its callback is taken", async () => {
  const { search } = await platform();
  const task = await search();
  expect(await callBack(task, completed(task))).toMatchObject({ status: 200, body: { status: "ok" } });
});

test("days 4-7: a task is mailed, and a reply in the short form is parsed", async () => {
  const { scribe, write, ended } = await platform();
  const id = await write("--priority", "high");
  const { subject, task } = await scribe.nth(1);
  expect(subject).toBe(`[BossAgents-Task] ${id} | report-writing | priority:high`);
  expect(task).toMatchObject({
    task_id: id,
    task_type: "capability_invoke",
    callback: { type: "email", address: HOST },
  });
  await scribe.reply(task, { task_id: id, status: "completed", output: { report: "报告正文" } });
  expect((await ended(id)).output).toEqual({ report: "报告正文" });
});

test("days 4-7: the customer filter holds, and access across tenants is refused", async () => {
  const { host, search } = await platform();
  await withCustomers(host);
  const task = await search("--customer", "acme");
  expect((await readData(task, "customers/acme/orders")).body).toEqual({
    records: [{ buyer: "acme", sum: "12" }],
    next: null,
  });
  expect(await readData(task, "customers/rival/orders")).toMatchObject({
    status: 403,
    body: { error: { code: "DATA_ACCESS_DENIED" } },
  });
});

test("days 4-7: each of the nine kinds of event is logged, with the eight fields", async () => {
  const { host, scout, search, ended, log } = await platform();
  await withCustomers(host);
  const task = await search("--customer", "acme", "--retry-delay", "0");
  await readData(task, "customers/acme/orders");
  await readData(task, "customers/acme/orders", {});
  await callBack(task, failed(task));
  await eventually(() => expect(scout.tasks).toHaveLength(2));
  await callBack(scout.tasks[1], completed(task));
  await ended((await search("--deadline", "5s")).task_id);
  const entries = await log();
  const ofTasks = ["dispatched", "received", "completed", "failed", "timeout", "retry"].map((name) => `task_${name}`);
  for (const action of ["agent_registered", ...ofTasks, "data_access", "auth_failure"]) {
    expect(Object.keys(entries.find((entry) => entry.action === action) ?? {}).join(), action).toBe(
      "log_id,timestamp,agent_id,action,task_id,details,ip_address,channel",
    );
  }
});

test("days 8-10: the HTTP guest is dispatched to, works and calls back", async () => {
  const { host } = await platform({ answer: withOutput });
  const task = await host.json(["delegate", "--capability", "web-search", "--input", '{"topic": "冷链"}', "--wait"]);
  expect(task).toMatchObject({
    status: "completed",
    output: { summary: "关于冷链" },
    metadata: { tokens_consumed: 3200 },
  });
});

test("days 8-10: the mail guest is written to and replies, and nobody off its allow-list can", async () => {
  const { host, scribe, write, ended, log } = await platform();
  const id = await write();
  const { task } = await scribe.nth(1);
  await scribe.reply(task, completed(task, { report: "forged" }), STRANGER);
  await eventually(async () => expect(await log("--action", "auth_failure")).toMatchObject([{ channel: "mail" }]));
  await scribe.reply(task, completed(task, { report: "真的" }));
  expect(await ended(id)).toMatchObject({ status: "completed", output: { report: "真的" } });
  expect((await host.json(["task", "show", id])).messages.at(-1)).toMatchObject({ channel: "mail", proof: "address" });
});

test("days 8-10: neither guest gets data that it was not granted", async () => {
  const { host, scribe, search, write } = await platform();
  await withCustomers(host);
  expect((await readData(await search(), "customers/acme/orders")).status).toBe(403);
  const order = ["delegate", "--to", "scribe", "--input", "{}", "--customer", "acme"];
  expect((await host.refusal(order)).code).toBe("peer_not_bound");
  await host.json(["customer", "bind", "acme", "scribe"]);
  expect((await host.refusal(order)).code).toBe("customer_mail_not_allowed");
  await host.json(["peer", "set", "scribe", "--allow-customer-mail"]);
  await write("--customer", "acme");
  const { task } = await scribe.nth(1);
  expect([task.context, task.callback]).toEqual([
    { parent_task_id: null, related_tasks: [], customer_id: "acme" },
    { type: "email", address: HOST },
  ]);
});

test("days 8-10: silence on either channel is a timeout", async () => {
  const { search, write, ended } = await platform({ sla: { response_timeout_seconds: 1 } });
  for (const id of [await write(), (await search()).task_id])
    expect(await ended(id)).toMatchObject({ status: "timeout", attempt: 1, error: { code: "TIMEOUT" } });
});

test("days 8-10: a call that is never acknowledged, and a failure by mail, are retried", async () => {
  const { host, scribe, search, write, ended, log } = await platform({ answer: () => {} });
  await host.json(["config", "set", "acknowledgeSeconds", "1"]);
  const [{ task_id: silent }, id] = [await search("--retry-delay", "0"), await write("--retry-delay", "0.2")];
  for (const [index, outcome] of [failed, failed, completed].entries()) {
    const { task } = await scribe.nth(index + 1);
    await scribe.reply(task, outcome(task));
  }
  expect([await ended(silent), await ended(id)]).toMatchObject([
    { status: "failed", attempt: 3 },
    { status: "completed", attempt: 3 },
  ]);
  expect(await log("--action", "task_retry")).toHaveLength(4);
});

test("days 8-10: the log traces both guests' tasks from end to end, and verifies", async () => {
  const { host, scribe, load, search, write, ended, log } = await platform({ answer: withOutput });
  const [{ task_id: searched }, written] = [await search(), await write()];
  const { task } = await scribe.nth(1);
  await scribe.reply(task, completed(task));
  await Promise.all([ended(searched), ended(written), load()]);
  const trace = async (id) =>
    (await log("--task", id))
      .filter(({ action }) => /^task_(?!created)/.test(action))
      .map(({ action, agent_id, channel }) => `${action} ${agent_id} ${channel}`);
  expect(await trace(searched)).toEqual([
    "task_dispatched scout http",
    "task_received scout http",
    "task_completed scout http",
  ]);
  expect(await trace(written)).toEqual(["task_dispatched scribe mail", "task_completed scribe mail"]);
  expect([(await log("--action", "agent_registered")).length, (await host.json(["audit", "verify"])).ok]).toEqual([
    4,
    true,
  ]);
});

test("a node with only a mailbox and its usual runner is another node's guest", async () => {
  const lab = await startLab();
  const env = { NODE_EXTRA_CA_CERTS: lab.ca };
  const [host, guest] = await Promise.all([user("Platform", { env }), user("Scribe", { env })]);
  await Promise.all([host.setMail(lab.account(HOST)), guest.setMail(lab.account(SCRIBE)), guest.setRunner()]);
  await guest.json(["capability", "add", "-"], { input: JSON.stringify(WRITING) });
  const { agentId } = await host.json(["status"]);
  await guest.json(["peer", "add", "--id", agentId, "--dialect", "bossagents", "--address", HOST, "--allow-unsigned"]);
  await host.json(["peer", "add", "-"], {
    input: JSON.stringify(await guest.json(["card", "--dialect", "bossagents"])),
  });
  await guest.serve();
  expect(await host.json(["delegate", "写一页", "--capability", "report-writing", "--wait"])).toMatchObject({
    output: { result: "完成：写一页" },
    metadata: { tokens_consumed: 5234 },
  });
});
