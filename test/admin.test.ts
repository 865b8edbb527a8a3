// Who gets what from the admin API.

import { describe, expect, test } from "vitest";
import { compose } from "../src/channel/mail/sender/compose.js";
import { openNode } from "../src/index.js";
import { ADMIN, callerOf, operationsOf, pair, served } from "./support/admin.js";
import { user } from "./support/cli.js";
import { cardOf, completed, readData } from "./support/guests.js";
import { mailTray } from "./support/host.js";
import { storedText, tamper } from "./support/place.js";
import { eventually } from "./support/scratch.js";
import { worker } from "./support/workflow.js";

/** A request that passes its route's schema, so that what answers it is the route itself. */
function sample({ type, properties = {}, required = [], enum: choices, anyOf }) {
  if (anyOf || choices) return choices?.[0] ?? sample(anyOf[0]);
  return type === "object"
    ? Object.fromEntries(required.map((name) => [name, sample(properties[name])]))
    : type === "number" || type === "integer"
      ? 1
      : "x";
}

const bearing = (secret) => ({ Authorization: `Bearer ${secret}` });
const bodySchemaOf = ({ requestBody }) => requestBody?.content["application/json"]?.schema;
const lineOf = ({ method, path }, id = "x", query = {}) =>
  `${method} ${path.replace(/\{\w+\}/g, id)}?${new URLSearchParams(query)}`;

async function platform() {
  const host = await served("Platform");
  const guests = {};
  for (const [customer, secret] of [
    ["acme", "own-secret"],
    ["globex", "other-secret"],
  ]) {
    guests[customer] = await worker(`${customer}-guest`, ["work", `${secret}-skill`], (input) =>
      input.hang ? "hang" : { said: secret },
    );
    await host.node.customers.add(customer);
    await host.node.peers.add(guests[customer].card, { customer });
    await host.node.data.put(`${secret}-records`, [{ secret }], { customer });
    const order = { customer, capability: "work", description: secret };
    await host.node.delegate({ ...order, id: `${customer}-done`, input: { secret } });
    await host.node.tasks.wait(`${customer}-done`);
    await host.node.delegate({ ...order, id: `${customer}-open`, input: { secret, hang: true } });
    const steps = [
      { id: "a", capability: "work", input: { secret } },
      { id: "b", capability: "work", input: { hang: true }, needs: "a" },
    ];
    await host.node.workflows.run({ report: { title: secret }, steps }, { customer, id: `${customer}-run` });
    await eventually(async () => expect((await host.node.tasks.list({ customer, status: "running" })).length).toBe(2));
  }
  return { ...host, guests };
}

describe("a walk of every route in the OpenAPI document", () => {
  test("finds none that answers without a token, and none that a read-only token changes anything by", async () => {
    const { node, url, as } = await served("Platform");
    const { operations } = await operationsOf(url);
    const revoked = await node.tokens.issue();
    await node.tokens.revoke(revoked.id);
    const link = new URL((await node.tokens.link(url)).link).searchParams.get("token");
    const strangers = [{}, ...[revoked.token, link].map(bearing)];
    const reader = await as({ readOnly: true });
    expect(operations.length).toBeGreaterThan(80);
    for (const operation of operations) {
      const line = lineOf(operation);
      for (const headers of operation.operationId === "signIn" ? strangers.slice(0, -1) : strangers)
        expect(await callerOf(url, headers)(line), line).toMatchObject({ status: 401, code: "token_refused" });
      const mayRead = operation.method === "GET" || /^\/session$|\/verification$/.test(operation.path);
      const { code } = await reader(line);
      if (/^\/vendor(\/|$)/.test(operation.path)) expect(code, line).toBe("token_out_of_scope");
      else expect(code === "token_read_only", line).toBe(!mayRead);
    }
  });

  test("shows a customer's token nothing of another customer, and lets it change nothing of theirs", async () => {
    const { node, url, as, guests } = await platform();
    await node.customers.bind("globex", "acme-guest");
    // The refusal is audited under acme's task, and names what was asked for.
    const open = guests.acme.tasks.find(({ task_id }) => task_id === "acme-open");
    expect((await readData(open, "customers/globex/other-secret-records")).status).toBe(403);
    const theirs = async () => [
      await node.tasks.list({ customer: "globex" }),
      await node.workflows.show("globex-run"),
      await node.data.list({ customer: "globex" }),
    ];
    const before = await theirs();
    const fields = {
      customer: "globex",
      task: "globex-done",
      run: "globex-run",
      search: "secret",
      peer: "globex-guest",
      after: "0",
      to: "globex-guest",
      parent: "globex-done",
      id: "globex-done",
      instruction: "Something else",
    };
    const usual = { capability: "work", input: {}, workflow: { steps: [{ id: "a", capability: "work" }] } };
    const walk = async (call, operations) => {
      const answers = [];
      for (const operation of operations) {
        const [schema, inQuery] = [
          bodySchemaOf(operation),
          operation.parameters.filter((each) => each.in === "query").map(({ name }) => name),
        ];
        const ids = operation.path.includes("{")
          ? [
              "globex-done",
              "globex-open",
              "globex-run",
              "globex-d",
              "globex",
              "other-secret-records",
              "acme-done",
              "acme-run",
            ]
          : [""];
        const only = (names, values) =>
          Object.fromEntries(Object.entries(values).filter(([name]) => names.includes(name)));
        const inBody = Object.keys(schema?.properties ?? {});
        const tries = [
          {},
          ...Object.entries(only([...inQuery, ...inBody], fields)).map(([name, value]) => ({ [name]: value })),
        ];
        for (const [id, given] of ids.flatMap((id) => tries.map((given) => [id, given]))) {
          const body = schema
            ? { ...sample(schema), ...only(inBody, { ...usual, ...given }) }
            : operation.requestBody && "a\n1\n";
          const line = lineOf(operation, id, only(inQuery, { timeout: "0", ...given }));
          answers.push({ line, asked: line + JSON.stringify(body), ...(await call(line, body)) });
          if (answers.at(-1).code === "token_out_of_scope" && !operation["x-customer-token"]) break;
        }
      }
      return answers;
    };
    const { operations } = await operationsOf(url);
    const answers = await walk(await as({ customer: "acme" }), operations);
    // An error may repeat what it was asked, and acme's token has been let to make a collection of that name.
    const leaks = answers.filter(
      ({ text, asked }) =>
        /other-secret(?!-records)/.test(text) ||
        (/globex/.test(text) && !/globex/.test(asked) && !/"collection":"globex/.test(text)),
    );
    expect(leaks.map(({ line, text }) => `${line} ${text}`)).toEqual([]);
    expect(
      answers
        .filter(({ line, status }) => /^\w+ \/(tasks|runs)\/globex/.test(line) && status !== 404 && status !== 403)
        .map(({ line }) => line),
    ).toEqual([]);
    const codeOf = (field) =>
      answers.find(({ line, asked }) => line === "POST /tasks?" && asked.includes(`"${field}"`)).code;
    expect(["parent", "to", "id"].map(codeOf)).toEqual(["task_unknown", "peer_unknown", "token_out_of_scope"]);
    const acme = await as({ customer: "acme" });
    const prying = [
      await acme("POST /runs/plan", { instruction: "Something else" }),
      await acme("POST /runs/plan", { workflow: usual.workflow }),
      await acme("POST /tasks", { to: "globex-guest", capability: "none" }),
    ];
    expect(prying.map(({ text }) => /other-secret|"GLOBEX-GUEST"/.test(text))).toEqual([false, false, false]);
    expect((await acme("POST /runs/acme-run/retry", { budget: 500 })).code).toBe("token_out_of_scope");
    const log = answers.find(({ line }) => line === "GET /audit/export?").text;
    expect([log.includes("DATA_ACCESS_DENIED"), log.includes("customers/globex")]).toEqual([true, false]);
    expect(await theirs()).toEqual(before);

    // The walk would have seen a leak: the same requests show a customer its own, and the owner everything.
    const showing = (all, secret) =>
      new Set(
        all
          .filter(({ text }) => text.includes(secret))
          .map(({ line }) => line.replace(/\/(acme|globex)[\w-]*|\?.*/g, "")),
      );
    const ownersView = await walk(
      await as(),
      operations.filter(({ method, ...rest }) => method === "GET" && rest["x-customer-token"]),
    );
    expect(showing(ownersView, "other-secret").size).toBeGreaterThan(7);
    expect([...showing(answers, "own-secret")]).toEqual(
      expect.arrayContaining(["GET /tasks", "GET /runs/report", "GET /audit/export", "GET /data"]),
    );
    expect((await (await as({ customer: "acme" }))("GET //metrics")).status).toBe(403);
  });
});

test("a customer is shown no result that the owner has yet to accept, has refused, or cannot read", async () => {
  const { sent, channels } = mailTray();
  const { node, as } = await served("Platform", { channels });
  await node.customers.add("acme");
  await node.peers.add(cardOf("guest", { type: "email", address: "guest@guest.test" }), { customer: "acme" });
  await node.peers.set("guest", { reviewResults: true, allowCustomerMail: true });
  const [acme, owner] = [await as({ customer: "acme" }), await as()];
  const { taskId } = (await acme("POST /tasks", { capability: "web-search", input: { topic: "冷链" } })).json;
  await eventually(async () => expect((await node.tasks.show(taskId)).status).toBe("dispatched"));
  const text = JSON.stringify(completed(sent[0].body, { summary: "unseen" }, { metadata: { note: "unseen" } }));
  const arrive = async (body) =>
    node.messages.import(
      (await compose("guest@guest.test", "host@host.test", { subject: `[BossAgents-Result] ${taskId}`, text: body }))
        .raw,
    );
  for (const happen of [
    () => arrive(text.slice(0, -3)),
    () => arrive(text),
    async () => node.approvals.deny((await node.approvals.list())[0].id),
  ]) {
    await happen();
    const seenBy = async (call) => (await call(`GET /tasks/${taskId}`)).text.includes("unseen");
    expect([await seenBy(owner), await seenBy(acme)]).toEqual([true, false]);
  }
});

test("a token that is revoked during a wait is told nothing", async () => {
  const { node, as } = await platform();
  const call = await as();
  const waiting = call("GET /tasks/acme-open/wait");
  await call("GET /status");
  await node.tokens.revoke((await node.tokens.list())[0].id);
  await node.tasks.cancel("acme-open");
  expect((await waiting).code).toBe("token_refused");
});

test("the ledger and the audit log are filtered by date", async () => {
  const call = await (await served("Alice", { topup: 1 })).as();
  const spans = ["since=2000-01-01&until=9000-01-01", "since=9000-01-01", "until=2000-01-01T00:00:00Z"];
  for (const list of ["ledger/transactions", "audit"])
    expect(
      await Promise.all(spans.map(async (span) => (await call(`GET /${list}?${span}&limit=1`)).json.items.length)),
    ).toEqual([1, 0, 0]);
});

test("serve prints a link that becomes a session once, and the session works only from the console's own page", async () => {
  const alice = await user("Alice");
  expect(await alice.refusal(["console"])).toMatchObject({ code: "not_served" });
  const serving = await alice.serve("--port", "0");
  const [link] = /http:\S+token=\S+/.exec(serving.seen.stdout);
  const { origin, search, port } = new URL(link);
  const anyone = callerOf(origin);
  const signIn = (given) => anyone("POST /session", {}, bearing(new URL(given).searchParams.get("token")));
  // A program that only looks at the link does not use it up.
  const [page, { json, headers }] = [await anyone(`GET //${search}`), await signIn(link)];
  expect([page.status, page.headers["set-cookie"], headers["set-cookie"]]).toEqual([200, undefined, undefined]);
  expect((await signIn(link)).code).toBe("token_refused");
  expect((await anyone("GET //")).headers["content-security-policy"]).toMatch(
    /^default-src 'none'; script-src 'self'; style-src 'self';/,
  );
  expect((await anyone("GET //assets/..%2F..%2Findex.js")).status).toBe(404);

  const browser = callerOf(origin, bearing(json.secret));
  const codes = (line, ...each) =>
    Promise.all(each.map(async (more) => (await browser(line, { amount: 1 }, more)).code));
  expect(
    await codes("POST /ledger/topup", { Origin: "null" }, { Origin: "http://127.0.0.1:1" }, { Origin: origin }),
  ).toEqual(["origin_refused", "origin_refused", undefined]);
  const rebound = { Host: `rebound.test:${port}` };
  expect(await codes("GET /status", {}, rebound, { Host: "localhost" })).toEqual([
    undefined,
    "host_refused",
    undefined,
  ]);
  await alice.json(["config", "set", "consoleHosts", "Rebound.test"]);
  expect(await codes("GET /status", rebound)).toEqual([undefined]);
  expect(storedText(alice) + serving.seen.stderr).not.toMatch(/er[st]_[\w-]{43}/);

  await alice.json(["token", "revoke", (await alice.json(["token", "list"]))[0].id]);
  expect(await codes("GET /status", {})).toEqual(["token_refused"]);
  expect((await signIn((await alice.json(["console"])).link)).status).toBe(200);
});

test("a session that was kept in a cookie signs nobody in", async () => {
  const { node, url, ...place } = await served("Alice");
  const { token } = await node.tokens.issue();
  tamper(place, "update tokens set kind = 'session'");
  expect((await callerOf(url, bearing(token))("GET /status")).code).toBe("token_refused");
});

test("a browser that signs in with a token has its reach, and ends with it, stream and all", async () => {
  const { node, url } = await served("Platform");
  await node.customers.add("acme");
  const { id, token } = await node.tokens.issue({ customer: "acme", readOnly: true });
  const { json } = await callerOf(url, bearing(token))("POST /session");
  expect(json.token).toMatchObject({ kind: "session", customerId: "acme", readOnly: true });
  const stream = await fetch(`${url + ADMIN}/events`, { headers: bearing(json.secret) });
  await node.tokens.revoke(id);
  expect([stream.status, typeof (await stream.text()), await node.tokens.list()]).toEqual([200, "string", []]);
});

test("a request with an Idempotency-Key is done once, however often it comes", async () => {
  const { as, ...place } = await served("Alice");
  const call = await as();
  const keyed = (key, body = { amount: 2 }, line = "POST /ledger/topup") =>
    call(line, body, { "Idempotency-Key": key });
  const racing = await Promise.all([1, 2, 3].map(() => keyed("a")));
  expect(racing.map(({ status }) => status === 200 || status === 409)).toEqual([true, true, true]);
  expect(await keyed("a")).toMatchObject({ json: { balance: 2 }, headers: { "idempotent-replayed": "true" } });
  expect(await keyed("a", { amount: 3 })).toMatchObject({ status: 422, code: "idempotency_key_reused" });
  expect([(await keyed("b", { amount: -1 })).status, (await keyed("b")).json.balance]).toEqual([422, 4]);

  expect((await keyed("")).code).toBe("value_missing");
  const [first, again] = [await keyed("c", {}, "POST /tokens"), await keyed("c", {}, "POST /tokens")];
  expect([again.status, again.json.token, storedText(place).includes(first.json.token)]).toEqual([
    201,
    first.json.token,
    false,
  ]);
});

test("pages neither repeat nor skip a task while more are added, and a search finds words in any script", async () => {
  const { node, as } = await served("Platform");
  const call = await as();
  await node.peers.add((await worker("guest", ["work"])).card);
  await node.config.set("confirmBeforeSending", true);
  const add = (id, description = "Plain") => node.delegate({ id, description, capability: "work" });
  for (const id of "abcde") await add(id);
  const seen = [];
  for (let cursor = ""; cursor !== null; ) {
    const { items, next } = (await call(`GET /tasks?limit=2${cursor}`)).json;
    seen.push(...items.map(({ taskId }) => taskId));
    await add(`new-${seen.length}`);
    cursor = next && `&cursor=${next}`;
  }
  expect(seen.join("")).toBe("edcba");
  await add("zh", "分析冷链物流 100% ＳＷＯＴ");
  const found = async (search) =>
    (await call(`GET /tasks?${new URLSearchParams({ search })}`)).json.items.map(({ taskId }) => taskId).join();
  expect(await Promise.all(["冷链", "swot guest", "%", "_", "冷链 plain", "new-2"].map(found))).toEqual([
    "zh",
    "zh",
    "zh",
    "",
    "",
    "new-2",
  ]);
});

test.each([
  ["GET /tasks?cursor=5", undefined, 400, "cursor_invalid"],
  ["GET /tasks?custmer=acme", undefined, 400, "request_field_unknown"],
  ["GET /tasks?status=open&status=failed", undefined, 400, "field_invalid"],
  ["GET /audit?since=soon", undefined, 422, "time_invalid"],
  ["PUT /config/description", { value: { a: 1 } }, 422, "field_invalid"],
  [
    "POST /peers",
    {
      source: cardOf(
        "g",
        { type: "http", url: "https://g.test" },
        { auth: { method: "api_key", key_value: "env:HOME" } },
      ),
    },
    422,
    "variable_not_by_api",
  ],
  ["GET /tasks?limit=0", undefined, 400, "field_invalid"],
  ["GET /activity?since=1999-01-01", undefined, 422, "period_invalid"],
  ["POST /ledger/topup", '{"amount": 1, "amount": 9}', 400, "json_duplicate_key"],
  ["POST /ledger/topup", {}, 400, "field_missing"],
  ["PUT /mail", { address: "a@b.test", password: 12345678 }, 400, "field_missing"],
  ["PUT /runner", { kind: "command" }, 400, "field_invalid"],
  ["GET /tasks/none", undefined, 404, "task_unknown"],
  ["GET /nothing", undefined, 404, "route_unknown"],
])("%s with %j is %i, with a remedy in the caller's language", async (line, body, status, code) => {
  const answer = await (await (await served("Alice")).as())(line, body, { "Accept-Language": "zh-CN,zh;q=0.9" });
  expect(answer).toMatchObject({ status, code, json: { error: { remedy: expect.stringMatching(/\p{Script=Han}/u) } } });
  expect(answer.text).not.toContain("12345678");
});

test("an act that names a round or a question is refused once the task has gone on", async () => {
  const [alice, bob] = [await served("Alice", { topup: 5 }), await served("Bob")];
  await pair(alice, bob);
  const [asAlice, asBob] = [await alice.as(), await bob.as()];
  const reaches = ({ node }, shape) => eventually(async () => expect(await node.tasks.show("t")).toMatchObject(shape));
  await alice.node.delegate({ id: "t", to: "Bob", description: "Count", review: true });
  await reaches(bob, { round: 1 });
  for (const question of [1, 2]) {
    await asBob("POST /tasks/t/ask", { question: `Question ${question}`, round: 1 });
    await reaches(alice, { waitingFor: "input", questions: Array(question).fill({}) });
    expect((await asAlice("POST /tasks/t/answer", { answer: "No", question: 3 - question })).code).toBe(
      "question_is_over",
    );
    await asAlice("POST /tasks/t/answer", { answer: "Yes", question });
    await reaches(bob, { waitingFor: null });
  }
  await asBob("POST /tasks/t/complete", { result: "One", round: 1 });
  await reaches(alice, { waitingFor: "owner" });
  await asAlice("POST /tasks/t/redo", { reason: "Again", round: 1 });
  await reaches(bob, { round: 2 });
  for (const [call, verb, body] of [
    ...["cancel", "redo"].map((verb) => [asAlice, verb, { reason: "Late" }]),
    ...["fail", "reject"].map((verb) => [asBob, verb, { reason: "Late" }]),
    [asAlice, "answer", { answer: "Late" }],
    [asBob, "ask", { question: "Late" }],
    [asBob, "complete", { result: "Late" }],
  ])
    expect((await call(`POST /tasks/t/${verb}`, { ...body, round: 1 })).code, verb).toBe("round_is_over");
});

test("the command line names a round or a question in the same way", async () => {
  const alice = await user("Alice");
  const card = JSON.stringify(cardOf("guest", { type: "email", address: "guest@guest.test" }));
  await alice.json(["peer", "add", card]);
  await alice.json(["config", "set", "confirmBeforeSending", "true"]);
  const node = await openNode({ home: alice.home, databaseUrl: alice.databaseUrl });
  await node.delegate({ id: "t", to: "guest", input: { topic: "冷链" } }).finally(() => node.close());
  const late = [
    ["cancel", "--round"],
    ["redo", "--round"],
    ["answer", "--question"],
  ].map(async ([verb, flag]) => (await alice.refusal(["task", verb, "t", "Late", flag, "2"])).code);
  expect(await Promise.all(late)).toEqual(["round_is_over", "round_is_over", "question_is_over"]);
});

test("a token does not stand in for the passphrase, which cannot be guessed at speed", async () => {
  const { node, as } = await served("Alice");
  const call = await as();
  await node.setPassphrase("芝麻开门 open sesame");
  const topUp = async (given) =>
    (await call("POST /ledger/topup", { amount: 1 }, given && { "X-Errandry-Passphrase": encodeURIComponent(given) }))
      .code;
  expect([await topUp(), await topUp("wrong"), await topUp("芝麻开门 open sesame"), await topUp()]).toEqual([
    "passphrase_needed",
    "passphrase_wrong",
    undefined,
    "passphrase_needed",
  ]);
  const issue = (more) => call("POST /tokens", {}, { "Idempotency-Key": "k", ...more });
  expect((await issue({ "X-Errandry-Passphrase": encodeURIComponent("芝麻开门 open sesame") })).status).toBe(201);
  expect((await issue()).code).toBe("idempotency_key_reused");
  expect(await Promise.all([..."0123456789"].map(topUp))).toContain("rate_limited");
  expect([await topUp("芝麻开门 open sesame"), (await node.status()).balance]).toEqual([undefined, 2]);
});

test("the stream resumes after the last event that was seen", async () => {
  const call = await (await platform()).as({ customer: "acme" });
  const eventsOf = async (headers) =>
    [...(await call("GET /events?after=0", undefined, headers)).text.matchAll(/^data: (\{"seq.*)/gm)].map(([, data]) =>
      JSON.parse(data),
    );
  const all = await eventsOf();
  expect(all.map(({ event }) => event)).toEqual(expect.arrayContaining(["created", "workflow_started"]));
  expect(await eventsOf({ "Last-Event-ID": String(all[3].seq) })).toEqual(all.slice(4));
});
