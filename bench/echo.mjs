// A2A tasks a second, beside the SDK on its own SQLite store, and where their time and memory go.

import assert from "node:assert";
import { load } from "./echo-load.mjs";
import { median, report, scratch, spawn } from "./support.mjs";

const SERVERS = new URL("echo-servers.mjs", import.meta.url);
const WARM_UP = 3000;
const ROUNDS = 3;
const LOADS = [
  { clients: 32, count: 3000, least: 2.5 },
  { clients: 1, count: 1000, least: 1 },
];

async function besideTheSdk() {
  const [theirs, ours] = [await spawn(SERVERS), await spawn(SERVERS)];
  const both = [await theirs.call("sdk", scratch()), await ours.call("errandry", scratch())];
  let done = WARM_UP;
  for (const server of both) await load([server], 32, WARM_UP);
  for (const { clients, count, least } of LOADS) {
    const rates = [[], []];
    for (let round = 0; round < ROUNDS; round++, done += count) {
      for (const [index, server] of both.entries()) rates[index].push(await load([server], clients, count));
    }
    const [sdk, errandry] = rates.map(median);
    report(`${clients} at once: ${errandry.toFixed(0)} a second, and the SDK ${sdk.toFixed(0)}`, errandry / sdk, {
      least,
    });
  }
  await ours.call("check", done);
  await Promise.all([theirs.stop(), ours.stop()]);
}

async function profile() {
  const child = await spawn(SERVERS);
  const server = await child.call("errandry", scratch());
  await load([server], 32, WARM_UP);
  await child.call("statements");
  for (const { clients, count } of LOADS) {
    const allMs = 1000 / (await load([server], clients, count));
    const { commits, others } = await child.call("statements");
    assert(commits.count > 0, "the node's statements are timed");
    const each = (total) => (total / count).toFixed(1);
    report(`${clients} at once: ms for a task`, allMs);
    report(`  in its ${each(commits.count)} commits`, commits.ms / count);
    report(`  in its ${each(others.count)} other statements`, others.ms / count);
    report("  in JavaScript and HTTP", allMs - (commits.ms + others.ms) / count);
  }
  await child.stop();
}

async function memory() {
  const child = await spawn(SERVERS, ["--expose-gc"]);
  const server = await child.call("errandry", scratch());
  await load([server], 32, 10_000);
  const early = await child.call("memory");
  await load([server], 32, 90_000);
  const late = await child.call("memory");
  for (const [name, kind] of Object.entries({ rss: "resident memory", heapUsed: "live heap" })) {
    const [before, after] = [early, late].map((usage) => (usage[name] / 1e6).toFixed(0));
    report(`${kind}: ${after} MB after 100,000, ${before} MB after 10,000`, late[name] / early[name], { most: 1.2 });
  }
  await child.call("check", 100_000);
  await child.stop();
}

console.log("Durable A2A echo tasks");
const parts = { sdk: besideTheSdk, profile, memory };
for (const part of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts)) await parts[part]();
