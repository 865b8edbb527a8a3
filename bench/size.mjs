// What a node's age costs: settling, listing and `status` with 100,000 tasks and a million ledger entries.

import assert from "node:assert";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { openNode } from "../dist/index.js";
import { makeNodes, spansRecorded, startPair } from "./large-node.mjs";
import { mediansMs, report, scratch, timeMs, until } from "./support.mjs";

const ROUNDS = 41;
const COMMAND_ROUNDS = 15;
const GROWTH = { most: 1.5 };
const FINDING = { most: 3 };

const since = (days) => new Date(Date.now() - days * 86_400_000).toISOString();
const LISTS = [
  ...[
    "tasks",
    "tasks?status=failed",
    "tasks?status=open",
    "tasks?role=provider",
    "tasks?peer=Bob",
    "tasks?customer=acme",
  ],
  ...["tasks?role=provider&status=failed", "tasks?role=provider&status=open", "tasks?role=requester&waitingFor=input"],
  ...["approvals", "approvals?all=true", "peers", "runs", "runs?status=running", "messages?unreadable=true"],
  ...["ledger/transactions", "ledger/transactions?filter=topup&limit=1", "ledger/transactions?peer=Bob"],
  ...["audit", "audit?action=task_failed", "audit?customer=acme", "status", "ledger"],
];
const SEARCHES = ["nowhere", "无处", "冷链", "链", "rivals", "rivals&customer=acme"].map(
  (words) => `tasks?search=${words}`,
);
/** In days before now. The small node has nothing so old, and is asked for as many of its own rows instead. */
const SPANS = {
  "the last day": [1, 0],
  "an old day": [301, 300],
  "an old half year": [360, 180],
  "no day": [800, 700],
};
/** These read more as the node grows, and are only reported. */
const SCANS = ["tasks?search=rivals&status=rejected", `activity?since=${since(7)}`, `activity?since=${since(90)}`];

async function compare(name, rounds, sides, work, target) {
  const [baseMs, ms] = await mediansMs(rounds, ...sides.map((side) => () => work(side)));
  report(`${name}: ${ms.toFixed(1)} ms against ${baseMs.toFixed(1)} ms`, ms / baseMs, target);
}

async function commands({ empty, large }) {
  const node = (args) => execFileSync(process.execPath, args, { encoding: "utf8" });
  const errandry = (folder, command) => ["dist/cli/main.js", "--home", join(folder, "Alice"), ...command.split(" ")];
  console.log("Commands, on the large node against the empty one");
  const shown = { status: /Alice/, "task list": /冷链/, "task list --json": /冷链/, "ledger show": /0\.000001/ };
  for (const [command, words] of Object.entries(shown)) {
    assert.match(node(errandry(large, command)), words);
    await compare(command, COMMAND_ROUNDS, [empty, large], (folder) => node(errandry(folder, command)), GROWTH);
  }
}

/** From `delegate` until both ledgers have the payment. */
async function settle(requester, provider, to) {
  const { taskId } = await requester.delegate({ to, description: "hello" });
  await until(async () => (await requester.tasks.show(taskId)).bill?.status === "approved", 1);
  await until(async () => (await provider.tasks.show(taskId)).bill.status === "approved", 1);
}

async function settling(pairs) {
  console.log("In one process, on the large node against the empty one");
  await compare("status", ROUNDS, pairs, ({ alice }) => alice.status(), GROWTH);
  await compare("settling as requester", ROUNDS, pairs, ({ alice, bob }) => settle(alice, bob, "Bob"), GROWTH);
  await compare("settling as provider", ROUNDS, pairs, ({ alice, bob }) => settle(bob, alice, "Alice"), GROWTH);
}

/** `paths` has one for each side. */
async function compareLists(name, sides, paths, target) {
  const isPaged = !/^(status|ledger$|activity)|limit=/.test(paths[0]);
  const get = async (index) => {
    const [{ url, token }, path] = [sides[index], paths[index]];
    const query = isPaged ? `${path.includes("?") ? "&" : "?"}limit=25` : "";
    const response = await fetch(`${url}/api/v1/admin/${path}${query}`, {
      headers: { Authorization: `Bearer ${token}` },
    });
    const text = await response.text();
    assert(response.ok, text);
    return text;
  };
  if (isPaged) {
    const [few, many] = await Promise.all([0, 1].map(async (index) => JSON.parse(await get(index)).items.length));
    assert.equal(many, few, `${name} has as much to send on both nodes`);
  }
  await compare(name.slice(0, 38), ROUNDS, [0, 1], get, target);
}

async function lists(pairs) {
  console.log("The admin API, 25 rows at a time, on the large node against the small one");
  const sides = [];
  for (const { alice, url } of pairs) sides.push({ url, token: (await alice.tokens.issue()).token });
  for (const path of LISTS) await compareLists(path, sides, [path, path], GROWTH);
  for (const path of SEARCHES) await compareLists(path, sides, [path, path], FINDING);
  for (const list of ["tasks", "audit", "ledger/transactions"]) {
    const during = ([first, last]) => `${list}?since=${since(first)}&until=${since(last)}`;
    for (const [name, days] of Object.entries(SPANS))
      await compareLists(`${list}, ${name}`, sides, [during(days[0] > 365 ? days : [1, 0]), during(days)], FINDING);
  }
  for (const path of SCANS) await compareLists(path, sides, [path, path], {});
}

/** The large node's copies were never indexed, as after an upgrade. */
async function indexing(folder) {
  const node = await openNode({ home: join(folder, "Alice"), databaseUrl: "" });
  const ms = await timeMs(async () => assert.equal((await node.tasks.list({ search: "冷链" })).length, 100));
  console.log("With no index yet");
  report("seconds for the first search of 100,000 tasks", ms / 1000);
  await node.close();
}

const folders = await makeNodes(scratch());
await indexing(folders.large);
await commands(folders);
const [empty, small, large] = await Promise.all(Object.values(folders).map((folder) => startPair(folder)));
await spansRecorded(folders.large);
await lists([small, large]);
await settling([empty, large]);
for (const { close } of [empty, small, large]) await close();
