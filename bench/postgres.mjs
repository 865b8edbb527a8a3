// A2A tasks a second on PostgreSQL: beside SQLite, beside the last release, and with a network's delay.
// ROUND_SECONDS sets the length of a round.

import assert from "node:assert";
import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import pg from "pg";
import { loadFor } from "./echo-load.mjs";
import { startPostgres, urlOf } from "./postgres-lab.mjs";
import { median, mediansMs, report, scratch, spawn } from "./support.mjs";

const SERVERS = new URL("echo-servers.mjs", import.meta.url);
const LAST_RELEASE = "77b0c24";
const ROUNDS = 3;
/** The compiler is still at work in the second. */
const WARM_ROUNDS = 3;
const ROUND_SECONDS = Number(process.env.ROUND_SECONDS ?? 5);
const DELAY_MS = 2;
const SLOWEST_SHOWN = 5;

const postgres = await startPostgres();
const proxy = await spawn(new URL("delay-proxy.mjs", import.meta.url));
const delayedPort = await proxy.call("listen", postgres.port, DELAY_MS);

/** A node with a database of its own, behind that port of PostgreSQL. With no port it is on SQLite. */
async function startNode({ port, instances = 1, library, tracked }) {
  const databaseUrl = port ? urlOf(port, await postgres.createDatabase({ tracked })) : "";
  const [home, children, servers] = [scratch(), [], []];
  while (children.length < instances) {
    children.push(await spawn(SERVERS));
    servers.push(await children.at(-1).call("errandry", home, { databaseUrl, library, key: servers[0]?.key }));
  }
  let done = 0;
  return {
    call: children[0].call,
    async round(clients) {
      const round = await loadFor(servers, clients, ROUND_SECONDS);
      done += round.count;
      return round;
    },
    async checkAndStop() {
      await children[0].call("check", done);
      for (const child of children) await child.stop();
    },
  };
}

/** The two take turns, also in the rounds that warm them up. */
async function compare(least, ...sides) {
  const nodes = [];
  for (const side of sides) nodes.push(await startNode(side));
  const rates = [[], []];
  for (let round = 0; round < WARM_ROUNDS + ROUNDS; round++) {
    for (const [index, node] of nodes.entries()) rates[index].push((await node.round(sides[index].clients)).rate);
  }
  for (const node of nodes) await node.checkAndStop();
  const medians = rates.map((all) => median(all.slice(WARM_ROUNDS)));
  const line = sides.map(({ name }, index) => `${name}: ${medians[index].toFixed(1)}`).join("; ");
  report(line, medians[0] / medians[1], { least });
}

/** Compiles it from the repository's history. It runs on today's libraries, so that only our own code differs. */
function buildLastRelease() {
  const folder = scratch();
  const archive = join(folder, "source.tar");
  execFileSync("git", ["archive", "--output", archive, LAST_RELEASE, "src", "package.json", "tsconfig.json"]);
  execFileSync("tar", ["-xf", archive, "-C", folder]);
  symlinkSync(resolve("node_modules"), join(folder, "node_modules"));
  const flags = ["--project", folder, "--noCheck", "--declaration", "false"];
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", ...flags], { stdio: "inherit" });
  return pathToFileURL(join(folder, "dist/index.js")).href;
}

/** Times a statement with the proxy and without it, and then says how late its timers were during `work`. */
async function withDelay(work) {
  const clients = [postgres.port, delayedPort].map((port) => new pg.Client(urlOf(port, "postgres")));
  for (const client of clients) await client.connect();
  const [direct, delayed] = await mediansMs(201, ...clients.map((client) => () => client.query("select 1")));
  for (const client of clients) await client.end();
  report("ms that the proxy adds to a round trip", delayed - direct, { least: 0.9 * DELAY_MS, most: 1.3 * DELAY_MS });
  await proxy.call("heldMs");
  await work();
  report("  ms that it held a reply, under that load", await proxy.call("heldMs"));
}

async function profile(name, port, clients) {
  const node = await startNode({ port, tracked: true });
  await node.call("countPackets", port);
  await node.round(clients);
  const ms = ({ user, system }) => (user + system) / 1000;
  const totals = async () => ({
    "ms of CPU in the node": ms(await node.call("cpu")),
    "ms of CPU in PostgreSQL": postgres.cpuMs(),
    "ms of CPU in the proxy": ms(await proxy.call("cpu")),
    "ms of CPU in the clients": ms(process.cpuUsage()),
    "packets sent to PostgreSQL": await node.call("packets"),
  });
  const takeTally = await postgres.startTally();
  const before = await totals();
  const { count, rate } = await node.round(clients);
  const after = await totals();
  const { statements, commits } = await takeTally();
  await node.checkAndStop();
  assert(commits > 0 && statements.length > 0, "the node's statements are counted");
  report(`${name}: ms for a task`, 1000 / rate);
  for (const line of Object.keys(after)) report(`  ${line}`, (after[line] - before[line]) / count);
  report("  commits that wrote", commits / count);
  report("  statements", statements.reduce((sum, { calls }) => sum + calls, 0) / count);
  for (const { query, calls, ms } of statements.slice(0, SLOWEST_SHOWN)) {
    report(`    ms in ${(calls / count).toFixed(1)} of: ${query.trim().replace(/\s+/g, " ").slice(0, 46)}`, ms / count);
  }
}

const direct = { name: "32 at once", port: postgres.port, clients: 32 };
const delayed = (name, clients, instances = 1) => ({ name, port: delayedPort, clients, instances });
const parts = {
  sqlite: () => compare(0.3, direct, { name: "on SQLite", clients: 32 }),
  release: () => compare(5, direct, { ...direct, name: "the last release", library: buildLastRelease() }),
  clients: () => withDelay(() => compare(10, delayed("delayed, 32 at once", 32), delayed("1 at once", 1))),
  instances: () =>
    withDelay(() => compare(1.5, delayed("delayed, two instances of 16", 32, 2), delayed("one of 16", 16))),
  async profile() {
    await profile("32 at once", postgres.port, 32);
    await profile("delayed, 32 at once", delayedPort, 32);
    await profile("delayed, 1 at once", delayedPort, 1);
  },
};

console.log("Durable A2A echo tasks a second, on PostgreSQL");
for (const part of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts)) await parts[part]();
await Promise.all([proxy.stop(), postgres.close()]);
