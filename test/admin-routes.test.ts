// Every operation of the admin API, called once in earnest, with each answer held to the OpenAPI document.
// Each has an Idempotency-Key, so one that cannot be done in one commit hangs here.

import { randomUUID } from "node:crypto";
import { Validator } from "@seriousme/openapi-schema-validator";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, onTestFinished, test, vi } from "vitest";
import { book } from "../src/billing/ledger.js";
import { compose } from "../src/channel/mail/sender/compose.js";
import { startMailServer } from "../src/demo/mail-server.js";
import { operationsOf, served } from "./support/admin.js";
import { PLATFORMS } from "./support/bots.js";
import { cardOf } from "./support/guests.js";
import { POSTGRES } from "./support/place.js";
import { postOffice } from "./support/post.js";
import { eventually, httpServer, scratch, standIn } from "./support/scratch.js";
import { withLink } from "./support/sessions.js";
import { bearer, TRIAL } from "./support/vendors.js";
import { worker } from "./support/workflow.js";

/** The document lets an answer have further fields. Today's must have none. */
const closed = (_key, value) =>
  value?.properties && !value.additionalProperties ? { ...value, additionalProperties: false } : value;

async function checkedCallers(...nodes) {
  const { document, operations } = await operationsOf(nodes[0].url);
  const ajv = new Ajv2020({ strict: false, validateFormats: false });
  ajv.addSchema({ components: JSON.parse(JSON.stringify(document.components), closed) }, "api");
  const uncalled = new Set(operations.map(({ operationId }) => operationId));
  const checked = (call) => async (line, body) => {
    const operation = operations.find(({ method, path }) =>
      new RegExp(`^${method} ${path.replace(/\{\w+\}/g, "[^/?]+")}(\\?|$)`).test(line),
    );
    const { status, json, text, headers } = await call(line, body, { "Idempotency-Key": randomUUID() });
    const content = operation.responses[status]?.content[headers["content-type"]?.split(";")[0]];
    expect(content, `${line}: ${status} ${text}`).toBeDefined();
    if (content.schema)
      expect(ajv.validate(`api${content.schema.$ref}`, json), `${line}: ${JSON.stringify(ajv.errors)}`).toBe(true);
    uncalled.delete(operation.operationId);
    return json === undefined ? text : json;
  };
  return {
    document,
    uncalled,
    checked,
    callers: await Promise.all(nodes.map(async (each) => checked(await each.as()))),
  };
}

async function friends(alice, bob) {
  const until = (call, path, shape) => eventually(async () => expect(await call(`GET ${path}`)).toMatchObject(shape));
  const decide = async (verb) => {
    await until(alice, "/approvals?limit=1", { items: [{}] });
    return alice(`POST /approvals/${(await alice("GET /approvals")).items[0].id}/${verb}`);
  };
  const hand = async (id, more) => {
    await alice("POST /tasks", { id, to: "Bob", description: "整理资料", ...more });
    await until(bob, "/tasks?limit=1", { items: [{ taskId: id }] });
  };
  expect(await alice("POST /ledger/topup", { amount: 11 })).toMatchObject({ balance: 11 });
  expect(await alice("POST /ledger/withdraw", { amount: "1" })).toMatchObject({ balance: 10 });
  await bob("PUT /config/skills", { value: "translation" });
  await alice("POST /peers", { source: (await bob("POST /invites")).invite });
  await until(alice, "/peers/Bob", { pairing: "done", standing: { health: "untried" } });
  expect(await alice("POST /peers/Bob/test", {})).toMatchObject({ ok: true });
  expect(await alice("GET /matches?task=translate")).toMatchObject([{ name: "Bob" }]);

  await hand("one", { review: true, files: [{ name: "资料.txt", base64: btoa("three") }] });
  const [file] = (await bob("POST /tasks/next")).files;
  expect(await bob(`GET /tasks/one/files/${file.sha256}`)).toBe("three");
  expect(await bob("POST /tasks/one/progress", { text: "Reading" })).toMatchObject({ progress: "Reading" });
  await bob("POST /tasks/one/ask", { question: "Which?" });
  expect(await alice("GET /tasks/one/wait")).toMatchObject({ waitingFor: "input" });
  await alice("POST /tasks/one/answer", { answer: "All" });
  await until(bob, "/tasks/one", { waitingFor: null });
  await bob("POST /tasks/one/complete", { result: "Two", tokens: 5234 });
  await until(alice, "/tasks/one", { waitingFor: "owner" });
  await alice("POST /tasks/one/redo", { reason: "One more" });
  await until(bob, "/tasks/one", { round: 2 });
  await bob("POST /tasks/one/complete", { result: "Three", tokens: 5234 });
  await decide("approve");
  await until(bob, "/ledger", { totalEarned: 0.062808 });
  const { messages } = await alice("GET /tasks/one");
  expect(messages.flatMap(({ gist }) => gist.text ?? [])).toEqual([
    "整理资料",
    "Which?",
    "All",
    "Two",
    "One more",
    "Three",
  ]);
  expect(await alice(`GET /messages/${(await alice("GET /messages?task=one")).items[0].id}`)).toMatchObject({
    gist: { amount: 0.062808 },
  });
  expect(JSON.stringify(await alice("GET /tasks/one/receipt"))).toContain("bill_approved");
  const receipt = await alice("GET /tasks/one/receipt");
  expect(await alice("POST /receipts/verification", { receipt })).toMatchObject({ ok: true, paid: 0.062808 });
  const stranger = await postOffice().agent("Dan", { topup: 5 });
  await stranger.know({ card: { ...(await bob("GET /card")), gatewayUrl: null, email: "bob@example.test" } });
  await stranger.delegate({ name: "Bob" }, { files: [{ name: "a.txt", bytes: Buffer.from("four") }] });
  await bob("POST /messages/import", (await stranger.round())[0].text);
  const [waiting] = (await bob("GET /approvals")).items;
  expect(await bob(`GET /approvals/${waiting.id}/files/${waiting.task.files[0].sha256}`)).toBe("four");
  await bob(`POST /approvals/${waiting.id}/deny`);
  expect(await alice("GET /tasks/one/thread")).toMatchObject([{ taskId: "one" }]);
  expect(await alice("GET /tasks/one/tree")).toMatchObject({ agentName: "Bob", amount: 0.062808, children: [] });
  expect(await alice("POST /messages/export", { id: "one" })).toMatchObject([{ type: "approval" }]);

  for (const verb of ["fail", "reject"]) {
    await hand(verb);
    await bob(`POST /tasks/${verb}/${verb}`, { reason: "No" });
    expect((await alice(`GET /tasks/${verb}/wait`)).status).toBe(`${verb}ed`);
  }
  await hand("off");
  expect(await alice("POST /tasks/off/cancel")).toMatchObject({ status: "cancelled" });

  await alice("PUT /config/confirmBeforePaying", { value: true });
  for (const id of ["revised", "withdrawn", "denied"]) {
    await hand(id);
    await bob(`POST /tasks/${id}/complete`, { result: "Done", tokens: 5234 });
    await until(alice, `/tasks/${id}`, { waitingFor: "owner" });
    if (id === "denied") break;
    await alice(`POST /bills/${id}/dispute`, { reason: "Dear" });
    await until(bob, `/tasks/${id}`, { bill: { status: "disputed" } });
    await (id === "revised"
      ? bob("POST /bills/revised/revise", { tokens: 1000 })
      : bob("POST /bills/withdrawn/withdraw"));
    await until(alice, `/tasks/${id}`, { bill: id === "revised" ? { number: 2 } : { status: "void" } });
  }
  expect(await decide("deny")).toMatchObject({ taskId: "denied", status: "denied" });
  expect(await alice("POST /bills/revised/settle")).toMatchObject({ bill: { paidAmount: 0.012 } });
  expect((await alice("GET /peers")).items).toMatchObject([
    { standing: { ended: 6, successRate: 4 / 6, net: -0.074808, health: "ok" } },
  ]);
  const since = new Date(Date.now() - 30 * 3_600_000).toISOString();
  expect(await alice(`GET /activity?since=${since}`)).toMatchObject([
    { sent: 0, spent: 0 },
    { sent: 7, received: 0, completed: 4, failed: 2, cancelled: 1, open: 0, spent: 0.074808 },
  ]);
  expect((await alice("GET /ledger/transactions?filter=spend&peer=Bob")).items).toHaveLength(2);
  expect(await alice("GET /ledger/export")).toContain("0.062808");
  expect(await alice("POST /tasks/one/rating", { stars: 4 })).toMatchObject({ rating: { stars: 4 } });
  expect(await alice("GET /catalogue")).toMatchObject([{ agentName: "Bob", stars: 4 }]);
  await bob("POST /bills/one/refund", { amount: 0.002808 });
  await until(alice, "/tasks/one", { bill: { refundedAmount: 0.002808 } });
  await until(bob, "/tasks/revised", { bill: { paidAmount: 0.012 } });
}

/** Alice's book has a payment that Bob's lacks. */
async function statements(call, { node }, bob) {
  const memo = { taskId: "lost", peerId: bob.id, peerName: "Bob", isCorrection: true };
  await node.context.engine.run(({ db, nowMs: atMs }) =>
    book(db, { id: randomUUID(), atMs, type: "spend", amountMicros: 1000, taskKey: null, memo }),
  );
  expect(await call("POST /peers/Bob/statement", {})).toMatchObject({ net: -0.073, differences: [{ taskId: "lost" }] });
  expect(await call("POST /peers/Bob/mend", { task: "lost" })).toMatchObject({ agreed: true });
  expect(await call("POST /peers/Bob/settle", {})).toMatchObject({ settled: false, amount: -0.072 });
}

async function platform(call) {
  const guest = await worker("guest", ["work"], (input) => (input.fail ? "fail" : { said: "好" }));
  await call("POST /registry", { source: { agents: [{ agent_id: "guest", agent_card: guest.card }] } });
  await call("PUT /customers/acme");
  await call("PUT /customers/acme/peers/guest");
  expect((await call("GET /customers")).items).toMatchObject([{ peers: ["guest"] }]);
  expect((await call("GET /providers?customer=acme")).items).toMatchObject([{ agentId: "guest" }]);
  expect(await call("POST /data/orders/preview?customer=acme", "city\n杭州\n")).toMatchObject({ records: 1 });
  expect(await call("PUT /data/orders?customer=acme", "city\n杭州\n")).toMatchObject({ firstRecord: { city: "杭州" } });
  expect((await call("GET /data")).items).toHaveLength(1);
  expect((await call("GET /data/orders?customer=acme")).items).toEqual([{ city: "杭州" }]);
  await call("DELETE /data/orders?customer=acme");
  await call("POST /customers/acme/topup", { amount: 5 });
  await call("POST /customers/acme/withdraw", { amount: 1 });
  await call("PATCH /customers/acme", { markup: "20%" });
  await call("PATCH /peers/guest", { pricePerTask: 0.5 });
  const paid = await call("POST /tasks", { to: "guest", customer: "acme", input: { topic: "冷链" } });
  await call(`GET /tasks/${paid.taskId}/wait`);
  expect(await call(`POST /bills/${paid.taskId}/settle`)).toMatchObject({ charged: 0.6 });
  expect(await call("GET /customers/acme")).toMatchObject({ balance: 3.4 });
  const { invoiceId } = await call("POST /invoices", { customer: "acme" });
  await call(`POST /invoices/${invoiceId}/issue`);
  await call(`POST /invoices/${invoiceId}/credit`, { amount: 0.1 });
  expect(await call(`GET /invoices/${invoiceId}`)).toMatchObject({ total: 0.6, credited: 0.1 });
  expect((await call("GET /invoices")).items).toHaveLength(2);
  await call("PATCH /peers/guest", { pricePerTask: 0 });
  await call("DELETE /customers/acme/peers/guest");
  expect(await call("GET /customers/acme/export")).toContain("冷链");
  expect(await call("DELETE /customers/acme")).toMatchObject({ balance: 3.5 });

  const steps = [
    { id: "a", capability: "work", input: { fail: true } },
    { id: "b", capability: "work", needs: "a" },
  ];
  await call("POST /templates", { text: JSON.stringify({ name: "two", when: "work", steps }) });
  expect(await call("POST /runs/plan", { instruction: "Do the work" })).toMatchObject({ plannedBy: "template:two" });
  await call("POST /runs", { instruction: "Do the work", id: "r", manual: true });
  expect(await call("PATCH /runs/r", { budget: 3 })).toMatchObject({ budget: 3 });
  await call("POST /runs/r/start");
  expect(await call("GET /runs/r/wait")).toMatchObject({ status: "failed" });
  await call("POST /runs/r/retry");
  await call("POST /runs/r/complete", { step: "a", result: { said: "手填" } });
  await call("POST /runs/r/cancel");
  expect([await call("GET /runs/r"), ...(await call("GET /runs")).items]).toMatchObject([
    { status: "cancelled" },
    { runId: "r" },
  ]);
  for (const path of ["report", "report?format=html", "outline"])
    expect(JSON.stringify(await call(`GET /runs/r/${path}`))).toContain("手填");
  await call("POST /planners", { baseUrl: "https://models.test/v1", model: "m" });
  for (const [list, name] of [
    ["templates", "two"],
    ["planners", "m"],
  ]) {
    expect((await call(`GET /${list}`)).items).toHaveLength(1);
    expect(await call(`DELETE /${list}/${name}`)).toEqual([]);
  }

  await call("POST /peers", { source: cardOf("mailer", { type: "email", address: "mailer@guest.test" }) });
  const { taskId } = await call("POST /tasks", { to: "mailer", input: { topic: "冷链" } });
  await eventually(async () => expect((await call(`GET /tasks/${taskId}`)).status).toBe("dispatched"));
  const broken = async (text) => {
    const { raw } = await compose("mailer@guest.test", "alice@example.test", {
      subject: `[BossAgents-Result] ${taskId}`,
      text,
    });
    return (await call("POST /messages/import", raw.toString())).messageId;
  };
  await call(`POST /messages/${await broken('{"task_id": ')}/dismiss`);
  const mended = JSON.stringify({ task_id: taskId, status: "completed", output: { summary: "好" } });
  expect(await call(`POST /messages/${await broken(mended.slice(0, -9))}/apply`, { text: mended })).toMatchObject({
    outcome: "applied",
  });
}

async function vendors(call, withToken) {
  const card = cardOf("vendor", { type: "email", address: "mailer@guest.test" });
  const { token } = await withToken((await call("POST /vendors/invites", {})).token)("POST /vendor", {
    card,
    ...TRIAL,
  });
  const own = withToken(token);
  await call("POST /vendors/vendor/approve", { proposal: 1 });
  await own("PUT /vendor/card", { card });
  expect(await call("POST /vendors/vendor/decline", {})).toMatchObject({ status: "active", proposal: null });
  expect([await own("POST /vendor/pause"), await own("POST /vendor/resume")]).toMatchObject([
    { paused: true },
    { paused: false },
  ]);
  await eventually(async () => expect((await own("GET /vendor/tasks")).items).toMatchObject([{ trial: true }]));
  for (const shown of [
    await own("GET /vendor"),
    await call("GET /vendors/vendor"),
    (await call("GET /vendors")).items[0],
  ])
    expect(shown.agentId).toBe("vendor");
}

async function routines(call) {
  const hook = await httpServer((_request, response) => response.end());
  const { id } = await call("POST /webhooks", { url: hook.url, events: ["run.completed"] });
  expect(await call(`POST /webhooks/${id}/test`)).toMatchObject({ ok: true });
  const steps = [
    { id: "go", ask: "Go?", choices: ["yes", "no"] },
    { id: "each", capability: "work", forEach: ["a"], if: 'steps.go == "no"', filesFrom: ["run"] },
  ];
  const files = [{ name: "资料.txt", base64: btoa("three") }];
  await call("POST /schedules", { name: "weekly", cron: "0 9 * * mon", workflow: { steps }, files });
  expect(await call("POST /schedules/weekly/pause")).toMatchObject({ status: "paused" });
  expect(await call("POST /schedules/weekly/resume")).toMatchObject({ status: "active" });
  const { runId } = await call("POST /schedules/weekly/run");
  await call(`POST /runs/${runId}/answer`, { answer: "yes" });
  expect(await call(`GET /runs/${runId}/wait`)).toMatchObject({ status: "completed" });
  const [file] = (await call(`GET /runs/${runId}/files`)).files;
  expect(await call(`GET /runs/${runId}/files/${file.sha256}`)).toBe("three");
  expect([await call("GET /schedules/weekly"), ...(await call("GET /schedules")).items]).toMatchObject([
    { history: [{ runId }] },
    { name: "weekly" },
  ]);
  await call("DELETE /schedules/weekly");

  await eventually(() => expect(hook.requests).toHaveLength(2));
  const [delivery] = (await call(`GET /webhooks/${id}/deliveries`)).items;
  expect(await call(`POST /webhooks/${id}/resend`, { delivery: delivery.id })).toEqual({ resent: 1 });
  expect([await call(`GET /webhooks/${id}`), ...(await call("GET /webhooks")).items]).toMatchObject([{ id }, { id }]);
  await call(`DELETE /webhooks/${id}`);

  await call("PUT /bots/telegram", (await PLATFORMS.telegram()).login);
  const awaited = await call("POST /chat-users", { name: "Ann" });
  expect(await call("GET /bots")).toMatchObject({ bots: [{ name: "@errand_bot" }], users: [{ name: "Ann" }] });
  await call(`DELETE /chat-users/${awaited.id}`);
  expect(await call("DELETE /bots/telegram")).toEqual({ bots: [], users: [] });
}

async function upkeep(call) {
  await call("POST /callers", { id: "host", dialect: "bossagents" });
  expect((await call("POST /peers/host/key")).key).toMatch(/^erk_/);
  expect(await call("PATCH /peers/@host", { trustLevel: "ask" })).toMatchObject({ trustLevel: "ask" });
  await call("DELETE /peers/host");
  await call("POST /capabilities", { source: { capability_id: "sum", name: "Sum" } });
  await call("PUT /runner", { kind: "model", baseUrl: "https://models.test/v1", model: "m", capability: "sum" });
  expect([(await call("GET /capabilities")).items, (await call("GET /status")).capabilityRunners]).toMatchObject([
    [{}],
    [{ model: "m" }],
  ]);
  await call("DELETE /runner/sum");
  await call("DELETE /capabilities/sum");
  expect(await call("POST /doctor", { timeoutSeconds: 1 })).toMatchObject({
    checks: expect.arrayContaining([expect.objectContaining({ name: "runner" })]),
  });
  const hook = await httpServer((_request, response) => response.end());
  await call("PATCH /notices", { webhook: hook.url });
  await call("POST /notices/test");
  expect([(await call("GET /notices")).webhook, hook.requests.length]).toEqual([hook.url, 1]);
  await call("POST /card/rotate");
  expect([await call("GET /card"), await call("GET /config")]).toMatchObject([{ name: "Alice" }, { name: "Alice" }]);
  await call(`DELETE /tokens/${(await call("POST /tokens", { readOnly: true })).id}`);
  expect((await call("GET /tokens")).items.map(({ vendorId }) => vendorId).sort()).toEqual([null, "vendor"]);
  for (const method of ["GET", "POST", "DELETE"])
    expect(await call(`${method} /session`)).toMatchObject({ node: "Alice" });
  for (const journal of ["ledger", "audit"]) {
    expect(await call(`GET /${journal}/verification`)).toBeNull();
    const { entries } = await call(`POST /${journal}/verification`);
    expect(await call(`GET /${journal}/verification`)).toMatchObject({ ok: true, entries });
  }
  expect((await call("GET /audit?action=task_created")).items[0]).toMatchObject({
    channel: "admin",
    details: { token_id: expect.any(String) },
  });
  expect(await call("GET /audit/export?format=csv")).toContain("task_created");
  expect(await call("GET /events?after=0")).toContain('"event":"created"');
}

/** `call` has signed in with a link. */
async function onTheMachine(call, mailbox) {
  const [home, ollama] = [scratch(), await httpServer((_request, response) => response.end('{"models":[]}'))];
  for (const [name, value] of Object.entries({ HOME: home, XDG_CONFIG_HOME: home, OPENCLAW_STATE_DIR: home }))
    vi.stubEnv(name, value);
  vi.stubEnv("OLLAMA_HOST", ollama.url).stubEnv("PATH", standIn("systemctl").PATH).stubEnv("ERRANDRY_DATABASE_URL", "");
  expect(await call("GET /machine")).toMatchObject({ proof: "link" });
  expect(await call("POST /machine/runners/find")).toMatchObject({ ollama: { models: [] } });
  await call("PUT /machine/runner", { kind: "command", program: "cat", sandbox: false });
  expect(await call("PUT /machine/tools/Bob", { tools: ["read"] })).toMatchObject({ tools: ["read"] });
  await call("PATCH /machine/notices", { openclaw: "" });
  expect(await call("GET /mail")).toMatchObject({ account: { address: mailbox.address } });
  await call("POST /machine/skill", {});
  expect(await call("POST /machine/skills/find", {})).toMatchObject({ skills: [] });
  expect(await call("POST /machine/service", {})).toMatchObject({ service: { installed: true } });
  expect(await call("DELETE /machine/service")).toMatchObject({ service: { installed: false } });
  await call("POST /machine/workspace/export", { dir: "~/workspace" });
  await call("POST /machine/workspace/import", { dir: "~/workspace" });
  if (!POSTGRES) expect((await call("POST /machine/backup", { file: "~/copy.db" })).file).toBe(`${home}/copy.db`);
  await call("PUT /machine/passphrase", { passphrase: null });
  const gateway = await httpServer((_request, response) => response.end('{"ok":true}'));
  expect(await call("PUT /channels/openclaw", { url: gateway.url, token: "t" })).toMatchObject([{ address: "main" }]);
  expect(await call("DELETE /channels/openclaw")).toEqual([]);
}

test("the document is valid OpenAPI, and each of its operations works and answers as it says", async () => {
  const nodes = [await served("Alice"), await served("Bob")];
  const { document, uncalled, checked, callers } = await checkedCallers(...nodes);
  expect(await new Validator().validate(structuredClone(document))).toEqual({ valid: true });
  const mail = await startMailServer(["alice@example.test", "mailer@guest.test"]);
  onTestFinished(mail.close);
  await friends(...callers);
  await statements(callers[0], ...nodes);
  await callers[0]("PUT /mail", mail.mailbox("alice@example.test").account);
  await platform(callers[0]);
  await vendors(callers[0], (token) => checked(bearer(nodes[0].url, token)));
  await routines(callers[0]);
  await upkeep(callers[0]);
  await onTheMachine(checked(await withLink(nodes[0])), mail.mailbox("alice@example.test").account);
  // The mail server here takes no OAuth2, which test/console/guide.test.ts uses. PostgreSQL has backups of its own.
  expect([...uncalled]).toEqual(["setOauthMail", ...(POSTGRES ? ["backUp"] : [])]);
});
