// A customer's token gets the same answers from a node that has other customers, peers and funds as from one without.

import { expect, onTestFinished, test } from "vitest";
import { createNode } from "../src/index.js";
import { operationsOf, served } from "./support/admin.js";
import { cardOf } from "./support/guests.js";
import { newPlace, testClock } from "./support/place.js";

const SECRETS = /hush|globex|\.\d234/i;

const guest = (id, capability, more) =>
  cardOf(
    id,
    { type: "http", url: `https://${id}.test/task` },
    { capabilities: [{ capability_id: capability, name: capability }], ...more },
  );

async function friend(name, skills) {
  const node = await createNode({ ...newPlace(), name });
  onTestFinished(() => node.close());
  await node.config.set("skills", skills);
  return node.card();
}

/** Nothing is sent, so nothing moves but by a request. */
async function platform(bob, topup) {
  const host = await served("Platform", { topup });
  await host.node.config.set("confirmBeforeSending", true);
  await host.node.customers.add("acme");
  await host.node.customers.topup("acme", 90);
  for (const card of [guest("own", "work"), bob])
    await host.node.peers.add(card, { customer: "acme", friendRequest: false });
  return host;
}

async function crowd({ node }) {
  await node.customers.add("globex");
  await node.customers.topup("globex", 5.1234);
  await node.invoices.create({ customer: "globex" });
  const cards = [
    guest("hush-guest", "hush-work", { name: "Hush" }),
    guest("hush-rival", "work", { name: "OWN" }),
    guest("hush-idle", "hush-idle-work", { status: "inactive" }),
    guest("hush-blocked", "hush-blocked-work"),
    await friend("Hush Friend", "astrology, translation"),
  ];
  for (const card of cards) await node.peers.add(card, { customer: "globex", friendRequest: false });
  await node.peers.set("hush-blocked", { trustLevel: "blocked" });
  await node.customers.bind("globex", "Bob");
  const steps = [{ id: "a", to: "hush-guest" }];
  await node.templates.add(JSON.stringify({ name: "globex-weekly", when: "weekly", steps }));
  await node.workflows.run({ steps }, { customer: "globex", id: "globex-run" });
  await node.workflows.run({ steps }, { customer: "globex" });
  await node.delegate({ customer: "globex", to: "hush-guest", id: "globex-task" });
  await node.data.put("hush-records", [{ a: 1 }], { customer: "globex" });
}

const PEERS = ["Hush", "hush-guest", "@hush-guest", "Hush Friend", "hush-idle", "hush-blocked", "OWN"];
const CAPABILITIES = ["hush-work", "hush-idle-work", "hush-blocked-work", "work"];
const ORDERS = [
  ...PEERS.map((to) => ({ to, description: "Do it" })),
  ...CAPABILITIES.map((capability) => ({ capability })),
  ...["astrology", "translation"].map((description) => ({ description })),
  { to: "Bob", description: "Dear", budget: 500 },
];

/** By field: what is put into it, in each route that has that field. */
const PROBES = {
  peer: PEERS,
  to: PEERS,
  customer: ["globex"],
  task: ["globex-task"],
  run: ["globex-run"],
  parent: ["globex-task"],
  id: ["globex-task", "globex-run"],
  search: ["hush"],
  instruction: ["weekly", "anything"],
  format: ["markdown", "csv"],
  limit: ["1"],
  after: ["0"],
  workflow: ORDERS.flatMap((order) => [
    { steps: [{ id: "a", ...order }] },
    { steps: [{ id: "a", capability: "work", description: "Do it", fallback: order.to ?? "Bob" }] },
  ]),
};

/** Every request of every route that is open to a customer, with those that make something first. */
function requestsOf(operations, ids) {
  const makes = ({ method, path }) => method === "POST" && !path.includes("{");
  const open = operations.filter((each) => each["x-customer-token"] && each.operationId !== "signIn");
  return open
    .filter((each) => makes(each) === (ids === null))
    .flatMap(({ method, path, parameters, requestBody }) => {
      const inBody = Object.keys(requestBody?.content["application/json"]?.schema.properties ?? {});
      const inQuery = parameters.filter((each) => each.in === "query").map(({ name }) => name);
      const probes = [...inBody, ...inQuery].flatMap((name) =>
        (PROBES[name] ?? []).map((value) => ({ [name]: value })),
      );
      const only = (names, values) =>
        Object.fromEntries(Object.entries(values).filter(([name]) => names.includes(name)));
      return (path.includes("{") ? ids : [""]).flatMap((id) =>
        [{}, ...probes, ...(inBody.includes("capability") ? ORDERS : [])].map((probe) => [
          `${method} ${path.replace(/\{\w+\}/g, id)}?${new URLSearchParams(only(inQuery, { timeout: 0, ...probe }))}`,
          only(inBody, { answer: "Yes", stars: 4, ...probe }),
        ]),
      );
    });
}

/** What differs between any two nodes: times, and what is random. A number, such as a serial or a position, stays. */
const plain = (text) =>
  text
    .replace(/\d{4}-\d\d-\d\d[T ][\d:.]+(Z|[+-][\d:]+)?|\b\d{16}\b|\\?"seconds\\?":[\d.]+|[\d.]+ s\b/g, "TIME")
    .replace(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{64}|(?<=\d{8}-\d{3}-|"token )[\da-f]+/g, "RANDOM")
    .replace(/("key"+:"+|"sig"+:"+)[\w.-]+/g, "$1RANDOM")
    .replace(/"next":"[\w-]{40,}"/, (cursor) => `CURSOR of ${cursor.length}`);

async function walk(host) {
  const [call, { operations }, answers] = [await host.as({ customer: "acme" }), await operationsOf(host.url), []];
  const ask = async (requests) => {
    for (const [line, body] of requests) {
      const { status, text } = await call(line, body);
      answers.push({ asked: plain(`${line} ${JSON.stringify(body)}`), status, text: plain(text) });
    }
  };
  await ask(requestsOf(operations, null));
  const chosen = (await call("POST /tasks", { description: "translation" })).json;
  const unfunded = (
    await call("POST /runs", { workflow: { budget: 0.000001, steps: [{ id: "a", ...ORDERS.at(-1) }] } })
  ).json;
  await ask(
    requestsOf(operations, [
      chosen.taskId,
      unfunded.runId,
      "globex-task",
      "globex-run",
      "acme",
      "globex",
      "hush-records",
    ]),
  );
  return answers;
}

test("no route tells a customer's token of the funds, of other customers, or of peers that are not bound to it", async () => {
  const bob = await friend("Bob", "translation");
  const [bare, crowded] = [await platform(bob, 90), await platform(bob, 97.1234)];
  await crowd(crowded);
  const [expected, answers] = await Promise.all([walk(bare), walk(crowded)]);
  // An error may repeat what it was asked, and the walk has made collections of acme's own under the others' names.
  const leaks = answers.filter(
    ({ asked, text }) => SECRETS.test(text.replace(/collection"+:"+[\w-]+/g, "")) && !SECRETS.test(asked),
  );
  expect.soft(leaks.map(({ asked }) => asked)).toEqual([]);
  expect(answers.filter(({ text }, index) => text !== expected[index].text).map(({ asked }) => asked)).toEqual([]);

  // The walk met each kind of refusal, and the owner is still told its cause.
  const all = answers.map(({ text }) => text).join();
  for (const met of [
    "peer_unknown",
    "capability_unknown",
    "no_match",
    "no_plan",
    "customer_funds_short",
    "BUDGET_EXCEEDED",
    "fits by",
  ])
    expect(all).toContain(met);
  expect(all).not.toContain("Tasks completed");
  const owner = await crowded.as();
  const told = async (order) => (await owner("POST /tasks", { customer: "acme", ...order })).json.error.message;
  for (const order of [{ to: "Hush" }, { capability: "hush-work" }, { description: "astrology" }])
    expect(await told(order)).toContain("Hush");
  expect(await told({ ...ORDERS.at(-1), customer: undefined })).toMatch(/\.\d234 is available/);
});

test("a customer pages through its lists with cursors that it can neither read nor make", async () => {
  const host = await platform(await friend("Bob", ""), 1);
  const [acme, owner] = [await host.as({ customer: "acme" }), await host.as()];
  for (const description of "abc") await acme("POST /tasks", { to: "own", description });
  const { next } = (await acme("GET /tasks?limit=2")).json;
  expect((await acme(`GET /tasks?cursor=${next}`)).json).toMatchObject({ items: [{ title: "a" }], next: null });
  for (const cursor of [(await owner("GET /tasks?limit=2")).json.next, "x", next.slice(2)])
    expect((await acme(`GET /tasks?cursor=${cursor}`)).code).toBe("cursor_invalid");
});

test("a customer's stream resumes exactly, among events of one instant and after the clock is set back", async () => {
  const clock = testClock(Date.UTC(2030, 0));
  const { node, as } = await served("Platform", { world: clock.world, ...clock.newPlace() });
  await node.config.set("confirmBeforeSending", true);
  await node.customers.add("acme");
  await node.peers.add(guest("own", "work"), { customer: "acme" });
  const call = await as({ customer: "acme" });
  const follow = async (query) => {
    const { text } = await call(`GET /events${query}`);
    const events = [...text.matchAll(/^data: (\{"seq.*)/gm)].map(([, data]) => JSON.parse(data));
    return { events, id: [...text.matchAll(/^id: (\d+)/gm)].at(-1)[1] };
  };
  const { id: before } = await follow("");
  for (const stepMs of [0, 0, -5000, 3_600_000]) {
    clock.advance(stepMs);
    for (const customer of ["acme", undefined]) await node.delegate({ to: "own", customer });
  }
  const { events } = await follow("?after=0");
  expect([events.length, (await follow(`?after=${before}`)).events]).toEqual([8, events]);
  for (const [index, { seq }] of events.entries())
    expect((await follow(`?after=${seq}`)).events).toEqual(events.slice(index + 1));
  expect(await follow("")).toEqual({ events: [], id: String(events.at(-1).seq) });
});
