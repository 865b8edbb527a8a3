// Makes a node at three ages, each in a folder with its friend Bob: `empty`, `small` with 100 real tasks, and `large`,
// which has a thousand copies of each of those with all their rows, and a million ledger entries.

import assert from "node:assert";
import { cpSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { createNode, openNode, serve } from "../dist/index.js";
import { DATED, dueBlocks } from "../dist/store/spans.js";
import { openSqlite } from "../dist/store/sqlite/store.js";
import { until } from "./support.mjs";

const COPIES = 1000;
const LEDGER_ENTRIES = 1_000_000;
const YEAR_MS = 365 * 86_400_000;

const provider = ({ description }) =>
  description.includes("fail") ? { error: "Down" } : { result: "三家竞品。".repeat(100), usage: { totalTokens: 100 } };

/** Serves both nodes of a folder, and tells each where the other is. */
export async function startPair(folder, open = openNode) {
  const [nodes, servings] = [[], []];
  for (const name of ["Alice", "Bob"]) {
    nodes.push(await open({ home: join(folder, name), databaseUrl: "", name, topup: 1000, provider }));
    servings.push(await serve(nodes.at(-1), { port: 0 }));
  }
  for (const [index, node] of nodes.entries()) {
    for (const { agentId } of await node.peers.list())
      await node.peers.set(agentId, { gatewayUrl: `${servings[1 - index].url}/agent-network/v1` });
    await node.config.set("url", servings[index].url);
    await node.config.set("maxRequestsPerMinute", 1e6);
    await node.config.set("maxPeerBalance", 1e6);
  }
  const close = async () => {
    for (const node of nodes) await until(async () => (await node.status()).outbox.waiting === 0);
    for (const each of [...servings, ...nodes]) await each.close();
  };
  return { alice: nodes[0], bob: nodes[1], url: servings[0].url, close };
}

async function makeEmpty(folder) {
  const { alice, bob, close } = await startPair(folder, createNode);
  await alice.peers.add((await bob.invite()).invite);
  await until(async () => (await alice.peers.show("Bob")).pairing === "done");
  await close();
}

/** Each filter finds a whole page on the small node too, so that it has as much to send as the large one. */
async function makeSmall(folder) {
  const { alice, bob, close } = await startPair(folder);
  await alice.customers.add("acme");
  await alice.customers.set("acme", { creditLimit: 1e6 });
  await alice.customers.bind("acme", "Bob");
  await alice.peers.set("Bob", { reviewResults: true });
  const accept = async () => alice.approvals.approve((await alice.approvals.list())[0].id);
  for (let number = 0; number < 25; number++) {
    const description = `分析冷链物流市场 ${number}。${"Find the main rivals, and say what each is doing. ".repeat(4)}`;
    await alice.tasks.wait((await alice.delegate({ to: "Bob", description, customer: "acme" })).taskId).then(accept);
    await alice.tasks.wait((await alice.delegate({ to: "Bob", description: `fail ${description}` })).taskId);
    const { runId } = await alice.workflows.run({ steps: [{ id: "a", to: "Bob", description }] });
    await alice.workflows.wait(runId).then(accept);
    await bob.tasks.wait((await bob.delegate({ to: "Alice", description })).taskId);
  }
  await alice.peers.set("Bob", { reviewResults: false });
  await close();
}

const columnsOf = (db, table) => db.pragma(`table_info(${table})`).flatMap(({ name }) => (name === "seq" ? [] : name));

function makeLarge(folder) {
  const db = new Sqlite(join(folder, "Alice", "errandry.db"));
  db.pragma("synchronous = OFF");
  db.exec(
    `create temp table copies as with recursive each(n) as (select 1 union all select n + 1 from each where n < ${COPIES - 1}) select n from each`,
  );
  const ids = ["key", "taskKey", "taskId", "id", "runId", "seenId", "logId"];
  for (const table of ["tasks", "runs", "steps", "messages", "events", "audit", "transfers", "approvals"]) {
    const columns = columnsOf(db, table);
    const time = columns.find((name) => name === "madeAtMs" || name === "atMs");
    const copyOf = (name) => {
      if (name === time) return `${name} + n * ${YEAR_MS / COPIES}`;
      return ids.includes(name) && !(table === "steps" && name === "id") ? `"${name}" || '-' || n` : `"${name}"`;
    };
    // Spread over a year, the last copy being today's.
    if (time) db.exec(`update ${table} set ${time} = ${time} - ${YEAR_MS - YEAR_MS / COPIES}`);
    const list = columns.map((name) => `"${name}"`).join();
    db.exec(
      `insert into ${table} (${list}) select ${columns.map(copyOf).join()} from copies cross join ${table} order by n`,
    );
  }
  const count = (table) => db.prepare(`select count(*) from ${table}`).pluck().get();
  const topups = LEDGER_ENTRIES - count("transfers");
  db.exec(`create temp table entries as select ${columnsOf(db, "transfers").join()} from transfers;
    with recursive each(n) as (select 1 union all select n + 1 from each where n < ${topups})
    insert into entries (id, atMs, type, source, target, amountMicros, memo)
    select 'top-up-' || n, ${Date.now()} - (${topups} - n) * ${Math.floor(YEAR_MS / topups)}, 'topup', 'owner', 'available', 1, '{}' from each;
    delete from transfers;
    insert into transfers (${columnsOf(db, "transfers").join()}) select * from entries order by atMs;
    delete from spans`);
  assert.deepEqual([count("tasks"), count("transfers")], [100 * COPIES, LEDGER_ENTRIES]);
  db.close();
}

/** A serving node keeps up with its rows' dates. The copies came all at once, so it needs a moment for theirs. */
export async function spansRecorded(folder) {
  const store = await openSqlite(join(folder, "Alice", "errandry.db"));
  for (const table of DATED) await until(async () => !(await store.read((db) => dueBlocks(db, table))), 200);
  await store.close();
}

export async function makeNodes(work) {
  const [empty, small, large] = ["empty", "small", "large"].map((name) => join(work, name));
  await makeEmpty(empty);
  cpSync(empty, small, { recursive: true });
  await makeSmall(small);
  cpSync(small, large, { recursive: true });
  makeLarge(large);
  return { empty, small, large };
}
