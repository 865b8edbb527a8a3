// How long a command takes from the installed package, against a Node that does nothing. Both have only PATH and HOME.

import assert from "node:assert";
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { createNode } from "../dist/index.js";
import { startPair } from "./large-node.mjs";
import { mediansMs, report, scratch, until } from "./support.mjs";

const ROUNDS = 21;
const TARGET = { most: 4 };
const TASKS = 100;

/** Unpacks what `npm pack` makes. Its libraries are the checkout's, so that no registry is needed. */
function install() {
  const folder = scratch();
  const packed = execFileSync("npm", ["pack", "--ignore-scripts", "--silent", "--pack-destination", folder], {
    encoding: "utf8",
  });
  const target = join(folder, "node_modules/errandry");
  mkdirSync(target, { recursive: true });
  execFileSync("tar", ["-xzf", join(folder, packed.trim().split("\n").at(-1)), "--strip-components=1", "-C", target]);
  symlinkSync(resolve("node_modules"), join(target, "node_modules"));
  return target;
}

/** Gives a home folder whose node has had this many tasks done, and has paid for them. */
async function homeWith(count) {
  const folder = scratch();
  const { alice, bob, close } = await startPair(folder, createNode);
  await alice.peers.add((await bob.invite()).invite);
  await until(async () => (await alice.peers.show("Bob")).pairing === "done");
  for (let index = 0; index < count; index++) {
    const { taskId } = await alice.delegate({ to: "Bob", description: `分析冷链物流的第 ${index} 家对手` });
    await until(async () => (await alice.tasks.show(taskId)).bill?.status === "approved");
  }
  await close();
  symlinkSync("Alice", join(folder, ".errandry"));
  return folder;
}

const [empty, used] = [await homeWith(0), await homeWith(TASKS)];
const installed = install();
const node = (HOME, args) =>
  execFileSync(process.execPath, args, { encoding: "utf8", env: { PATH: process.env.PATH, HOME }, maxBuffer: 1e8 });
const errandry = (home, command) => node(home, [join(installed, "dist/cli/main.js"), ...command.split(" ")]);

function dropCache() {
  const folder = join(installed, "dist/bundle");
  for (const name of readdirSync(folder)) if (name.endsWith(".cache")) rmSync(join(folder, name));
}

async function compare(name, work, target) {
  const [bareMs, ms] = await mediansMs(ROUNDS, () => node(empty, ["-e", "0"]), work);
  report(`${name}: ${ms.toFixed(0)} ms against ${bareMs.toFixed(0)} ms`, ms / bareMs, target);
}

// The first command leaves the code cache, and a user's first is seldom the one that is measured.
errandry(scratch(), "init --name Carol");
assert.equal(JSON.parse(errandry(empty, "task list --json")).length, 0);
assert.equal(JSON.parse(errandry(used, "task list --json")).length, TASKS);
assert.match(errandry(used, "task list"), /冷链/);

console.log("Commands of the installed package, against node -e 0");
await compare("task list --json, no task", () => errandry(empty, "task list --json"), TARGET);
await compare(`task list --json, ${TASKS} tasks`, () => errandry(used, "task list --json"), TARGET);
for (const command of ["task list", "status"])
  await compare(`${command}, ${TASKS} tasks`, () => errandry(used, command));
await compare("task list --json, as the first command ever", () => {
  dropCache();
  errandry(empty, "task list --json");
});
