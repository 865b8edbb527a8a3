// Writes test/fixtures/formats/N, for the format that the build in dist/ stores: a node with something in every table.

import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { createNode, serve } from "../dist/index.js";
import { MIGRATIONS } from "../dist/store/migrations.js";

process.env.ERRANDRY_MASTER_KEY = "the master key of the format fixtures";
const work = mkdtempSync(join(tmpdir(), "errandry-fixture-"));

async function provider({ input, mayHire }, _signal, task) {
  if (mayHire) await task.hire({ to: "Carol", description: "核对" });
  return { result: { 回声: input }, usage: { inputTokens: 4000, outputTokens: 1234 } };
}

async function start(name) {
  const node = await createNode({ home: join(work, name), lang: "en", name, topup: 10, provider });
  await node.config.set("url", (await serve(node, { port: 0 })).url);
  return node;
}

const [alice, bob, guest] = [await start("Alice"), await start("Bob"), await start("Guest")];
await alice.peers.add((await bob.invite()).invite);
while ((await alice.peers.show("Bob")).pairing !== "done") await setTimeout(20);
const carol = await start("Carol");
await alice.peers.add((await carol.invite()).invite);
while ((await alice.peers.show("Carol")).pairing !== "done") await setTimeout(20);
await alice.peers.set("Carol", { subcontract: true });
const { agentId, url } = await alice.status();
await guest.peers.addCaller({ id: agentId, dialect: "bossagents", origins: [url] });
await alice.customers.add("acme");
await alice.peers.add(await guest.card({ dialect: "bossagents" }), { customer: "acme" });
await alice.peers.set("Guest", { credential: (await guest.peers.issueKey(agentId)).key });
await alice.data.put("orders", [{ city: "杭州" }], { customer: "acme" });
await alice.tokens.issue({ name: "metrics" });
// The test that opens the fixture causes no event of this customer's, so nothing is posted there.
const receiver = createServer((_request, response) => response.end());
await once(receiver.listen(0, "127.0.0.1"), "listening");
const hook = await alice.webhooks.add(`http://127.0.0.1:${receiver.address().port}/hook`, { customer: "acme" });
const updates = [];
const telegram = createServer(async ({ url }, response) => {
  const answers = { getMe: { id: 1, username: "errand_bot" }, getWebhookInfo: {}, sendMessage: { message_id: 1 } };
  const result = url.endsWith("getUpdates")
    ? await setTimeout(50).then(() => updates.splice(0))
    : answers[url.split("/")[2]];
  response.end(JSON.stringify({ ok: true, result }));
}).unref();
await once(telegram.listen(0, "127.0.0.1"), "listening");
await alice.bots.set("telegram", {
  secret: "1:the-token-of-the-bot",
  url: `http://127.0.0.1:${telegram.address().port}`,
});
const text = (await alice.bots.pair({ name: "Ann" })).code;
updates.push({ update_id: 1, message: { from: { id: 7, first_name: "Ann" }, chat: { id: 7, type: "private" }, text } });
while (!(await alice.bots.list()).users[0].userId) await setTimeout(20);
await alice.customers.topup("acme", 5);
await alice.customers.set("acme", { markup: 0.2, creditLimit: 1, monthlyCap: 100 });
await alice.peers.set("Guest", { pricePerTask: 0.5 });
const files = [{ name: "资料.txt", bytes: Buffer.from("三家竞品") }];
await alice.invite();
for (const [node, options] of [
  [bob, { id: "earned", to: "Alice" }],
  [alice, { id: "paid", to: "Bob" }],
  [bob, { id: "followed-and-hiring", follow: "earned", allowSubtasks: true, files: [] }],
  [alice, { id: "dispatched-to-guest", to: "Guest", customer: "acme" }],
  [alice, { id: "in-review", to: "Bob", review: true, deadline: "9000-01-01" }],
]) {
  await node.delegate({ description: "整理资料", input: { page: 1 }, files, ...options });
  await node.tasks.wait(options.id);
}

await alice.invoices.credit(
  (await alice.invoices.issue((await alice.invoices.create({ customer: "acme" })).invoiceId)).number,
  0.1,
);
await alice.invoices.create({ peer: "Guest" });
await alice.tasks.rate("dispatched-to-guest", 4, "不错");
await alice.bills.refund("dispatched-to-guest", 0.1);
await bob.bills.refund("paid", 0.01);
while (!(await alice.tasks.show("paid")).bill.refundedAmount) await setTimeout(20);
await alice.peers.statement("Bob");
await alice.customers.add("left");
await alice.customers.remove("left");
const card = { ...(await guest.card({ dialect: "bossagents" })), agent_id: "vendor", name: "Vendor", auth: null };
await fetch(`${url}/api/v1/admin/vendor`, {
  method: "POST",
  headers: { Authorization: `Bearer ${(await alice.vendors.invite()).token}` },
  body: JSON.stringify({ card: { ...card, endpoint: { type: "email", address: "agent@vendor.test" } } }),
});
await alice.vendors.decline("Vendor");

const steps = [
  { id: "first", to: "Bob", description: "整理资料" },
  { id: "pasted", to: "Bob", description: "核对", needs: "first" },
  { id: "waiting", to: "Bob", description: `翻译：\${steps.pasted}` },
];
await alice.templates.add(JSON.stringify({ name: "tidy", when: "整理", steps }));
await alice.planners.add({ baseUrl: "https://models.test/v1", model: "planner", apiKey: "the-key-of-the-planner" });
await (await alice.workflows.ask("整理资料", { id: "manual", manual: true, deadline: "9000-01-01" })).start();
await alice.workflows.start("manual");
await alice.workflows.wait("manual");
await alice.workflows.complete("manual", "pasted", "已核对");

const routine = {
  steps: [
    {
      id: "each",
      to: "Bob",
      forEach: ["甲", "乙"],
      if: "index == 0",
      description: `调研：\${item}`,
      filesFrom: ["run"],
    },
    { id: "gate", needs: "each", ask: "继续吗？", choices: ["是", "否"] },
    { id: "last", to: "Bob", description: `答复：\${steps.gate}` },
  ],
};
await alice.workflows.run(routine, { id: "asking", files, deadline: "9000-01-01" });
await alice.workflows.wait("asking");
await alice.schedules.add("weekly", { cron: "0 9 * * mon", tz: "Asia/Shanghai", workflow: routine, files });
await alice.schedules.pause("weekly");

while ((await alice.webhooks.deliveries(hook.id, { status: "delivered" })).length < 2) await setTimeout(20);
// The bot gathers notices before it writes.
await setTimeout(5000);

const folder = `test/fixtures/formats/${MIGRATIONS.length}`;
mkdirSync(folder, { recursive: true });
const { file } = await alice.backup(join(work, "copy.db"));
writeFileSync(join(folder, "errandry.db.gz"), gzipSync(readFileSync(file)));
const shown = {
  tasks: await alice.tasks.list(),
  ledger: await alice.ledger.show(),
  peers: await alice.peers.list(),
  data: await alice.data.list(),
  tokens: await alice.tokens.list(),
  runs: await alice.workflows.list(),
  templates: await alice.templates.list(),
  planners: await alice.planners.list(),
  schedules: await alice.schedules.list(),
  webhooks: await alice.webhooks.list(),
  invoices: await alice.invoices.list(),
  vendors: await alice.vendors.list(),
  bots: await alice.bots.list(),
  tree: await alice.tasks.tree("followed-and-hiring"),
  deliveries: await alice.webhooks.deliveries(hook.id),
};
// Sentences may be reworded. All else must stay as it is.
writeFileSync(
  join(folder, "shown.json"),
  `${JSON.stringify(shown, (key, value) => (key === "note" ? undefined : value), 1)}\n`,
);
await Promise.all([alice, bob, carol, guest].map((node) => node.close()));
rmSync(work, { recursive: true });
process.exit();
