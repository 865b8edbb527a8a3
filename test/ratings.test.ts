// Ratings, and how a provider's standing decides who gets a task.

import { expect, test } from "vitest";
import { callerOf } from "./support/admin.js";
import { hostOf, worker } from "./support/workflow.js";

const codeOf = (calling) => calling.then(() => "done").catch(({ code }) => code);
const searcher = (id) => worker(id, ["web-search"], ({ topic }) => (topic === "hang" ? "hang" : {}));

async function rivals() {
  const host = await hostOf([await searcher("first"), await searcher("second")]);
  const as = async (customer) =>
    callerOf(host.url, { Authorization: `Bearer ${(await host.node.tokens.issue({ customer })).token}` });
  const rated = async (to, stars, more) => host.node.tasks.rate(await host.dispatch({ to, ...more }), stars);
  return { ...host, as, rated };
}

test("the better rated gets the work, the task says why, and a newcomer gets one task in ten", async () => {
  const host = await rivals();
  for (let count = 0; count < 4; count++) {
    await host.rated("first", 2);
    await host.rated("second", 5);
  }
  const { counterpartyId, timeline } = await host.task(await host.dispatch());
  expect([counterpartyId, timeline[1].note]).toEqual(["second", expect.stringMatching(/4 of 4.*Rating: 5.*Standing/)]);
  expect(await host.node.peers.find("web search")).toMatchObject([
    { agentId: "second", record: { stars: 5, ratings: 4 }, why: expect.stringContaining("Rating: 5") },
    { agentId: "first", record: { stars: 2 } },
  ]);

  await host.node.peers.add((await searcher("new")).card);
  const chosen = [];
  for (let count = 0; count < 20; count++) chosen.push((await host.task(await host.dispatch())).counterpartyId);
  expect(chosen.filter((id) => id !== "second")).toEqual(["new", "new"]);
});

test("only whoever asked for a task rates it, once it has ended, and a second rating replaces the first", async () => {
  const host = await rivals();
  const { node } = host;
  for (const customer of ["acme", "globex"]) {
    await node.customers.add(customer);
    await node.customers.bind(customer, "first");
  }
  const [acme, globex] = [await host.as("acme"), await host.as("globex")];
  const id = await host.dispatch({ customer: "acme" });
  expect(await codeOf(node.tasks.rate(await host.dispatch({ input: { topic: "hang" } }), 5))).toBe(
    "task_not_ended_to_rate",
  );
  for (const stars of [0, 6, 4.5, "five"]) expect(await codeOf(node.tasks.rate(id, stars))).toBe("number_invalid");
  expect((await globex(`POST /tasks/${id}/rating`, { stars: 1 })).code).toBe("task_unknown");
  for (const stars of [1, 4]) await acme(`POST /tasks/${id}/rating`, { stars, comment: "不错" });
  expect(await codeOf(node.tasks.rate(id, 5))).toBe("rated_by_customer");
  expect([(await host.task(id)).rating, (await node.peers.show("first")).standing.capabilities]).toMatchObject([
    { stars: 4, comment: "不错" },
    [{ capability: "web-search", tasks: 1, ratings: 1, stars: 4 }],
  ]);
});

test("a customer's catalogue has its own providers, prices and history alone", async () => {
  const host = await rivals();
  const { node } = host;
  await node.peers.set("first", { pricePerTask: 0.5 });
  for (const [customer, stars] of Object.entries({ acme: 5, globex: 1 })) {
    await node.customers.add(customer);
    await node.customers.topup(customer, 5);
    await node.customers.bind(customer, "first");
    await host.rated("first", stars, { customer });
  }
  await node.customers.set("acme", { markup: "20%" });
  expect((await (await host.as("acme"))("GET /catalogue")).json).toMatchObject([
    { agentId: "first", tasks: 1, stars: 5, price: { per: "task", amount: 0.6 } },
  ]);
  expect(await node.catalogue()).toMatchObject([
    { agentId: "first", tasks: 2, stars: 3, price: { amount: 0.5 } },
    { agentId: "second", tasks: 0, stars: null, price: { amount: 0 } },
  ]);
});

test("a newcomer that finds every input wrong has had its turns all the same", async () => {
  const host = await hostOf([await searcher("first")]);
  for (let count = 0; count < 12; count++) await host.dispatch();
  await host.node.peers.add((await worker("new", ["web-search"], () => "fail")).card);
  const chosen = [];
  for (let count = 0; count < 45; count++) chosen.push((await host.task(await host.dispatch())).counterpartyId);
  expect(chosen.flatMap((id, index) => (id === "new" ? index : []))).toEqual([0, 10, 20]);
});
