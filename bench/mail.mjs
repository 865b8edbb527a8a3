// A node beside the bare mail server: one delegation, a burst of them, and what waiting for mail costs.
// `node bench/mail.mjs burst` runs that part alone, as do `delegation` and `idle`.

import assert from "node:assert";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { ImapFlow } from "imapflow";
import { createNode, serve } from "../dist/index.js";
import { cpuMs, serversIn, withMailLab } from "./mail-lab.mjs";
import { median, report, scratch, timeMs, until } from "./support.mjs";

const DELEGATIONS = 9;
const PAUSE_MS = 1000;
const BURST = 800;
const BURST_ROUNDS = 3;
/** How many connections the sender has. Four keep two cores busy with the server alone. */
const CONNECTIONS = [1, 4];
const IDLE_SECONDS = 60;

async function nodeOf({ address, account }, provider) {
  const node = await createNode({
    home: scratch(),
    databaseUrl: "",
    name: address.split("@")[0],
    topup: 10_000,
    provider,
  });
  await node.setMail(account);
  return node;
}

async function befriend(one, other) {
  await one.peers.add((await other.invite()).invite);
  await until(async () => {
    for (const node of [one, other]) await node.sync();
    return (await one.peers.list())[0].pairing === "done";
  });
}

/** Each end sends on an open connection, and waits in IDLE. A hop ends when the mail has been fetched. */
async function bareHops(boxes) {
  const ends = [];
  for (const box of boxes) ends.push({ address: box.address, smtp: box.smtp(1), imap: await box.imap() });
  const hop = async (from, to) => {
    const announced = once(to.imap, "exists");
    await from.smtp.sendMail({ from: from.address, to: to.address, subject: "hop", text: "hop".repeat(500) });
    await announced;
    assert((await to.imap.fetchOne("*", { source: true })).source.includes("hop"));
    to.imap.idle();
  };
  for (const { imap } of ends) imap.idle();
  return {
    async three() {
      for (const from of [0, 1, 0]) await hop(ends[from], ends[1 - from]);
    },
    close: () => Promise.all(ends.flatMap(({ smtp, imap }) => [smtp.close(), imap.logout()])),
  };
}

/** The IMAP commands that this process sends from now until the returned function is called. */
function listenToImap() {
  const [commands, { exec }] = [[], ImapFlow.prototype];
  ImapFlow.prototype.exec = function (command, ...rest) {
    commands.push(command);
    return exec.call(this, command, ...rest);
  };
  return () => {
    ImapFlow.prototype.exec = exec;
    return commands;
  };
}

async function delegation([ann, ben, ...bareBoxes]) {
  const provider = ({ description }) => ({ result: description, usage: { totalTokens: 100 } });
  const [alice, bob] = [await nodeOf(ann), await nodeOf(ben, provider)];
  await befriend(alice, bob);
  const servings = await Promise.all([alice, bob].map((node) => serve(node, { port: 0 })));
  const bare = await bareHops(bareBoxes);
  const settle = async () => {
    const { taskId } = await alice.delegate({ to: "ben", description: "hello" });
    assert.equal((await alice.tasks.wait(taskId)).result.content, "hello");
    await until(async () => (await bob.tasks.show(taskId)).bill.status === "approved");
  };
  const times = [[], []];
  const commands = [[], []];
  await sleep(PAUSE_MS);
  for (let round = 0; round < DELEGATIONS; round++) {
    for (const [index, work] of [bare.three, settle].entries()) {
      const heard = listenToImap();
      times[index].push(await timeMs(work));
      await sleep(PAUSE_MS);
      commands[index].push(...heard());
    }
  }
  const [bareMs, ourMs] = times.map(median);
  report(`a delegation, settled: ${ourMs.toFixed(0)} ms, and three bare hops ${bareMs.toFixed(0)} ms`, ourMs / bareMs, {
    most: 1.1,
  });
  const [bareCount, ourCount] = commands.map(({ length }) => length / DELEGATIONS);
  assert(ourCount >= 3, "the nodes' commands are counted");
  report(`its IMAP commands, on both sides; the bare hops send ${bareCount.toFixed(0)}`, ourCount, { most: 30 });
  report("its IMAP logins", commands[1].filter((name) => /^(LOGIN|AUTHENTICATE)$/.test(name)).length, { most: 0 });
  assert.equal((await alice.ledger.show()).totalSpent, (await bob.ledger.show()).totalEarned);
  await bare.close();
  for (const each of [...servings, alice, bob]) await each.close();
}

async function holds(imap, count) {
  await imap.noop();
  return imap.mailbox.exists === count;
}

async function empty(box) {
  const imap = await box.imap();
  if (imap.mailbox.exists > 0) await imap.messageDelete("1:*");
  await imap.logout();
}

/** Real requests, signed and sealed, as they lie in the mailbox of a node that has not read them. */
async function requestsFor(alice, box) {
  await empty(box);
  for (let index = 0; index < BURST; index++) await alice.delegate({ to: box.address, description: `Task ${index}` });
  await alice.flush();
  const imap = await box.imap();
  await until(() => holds(imap, BURST));
  const mails = await imap.fetchAll("1:*", { source: true });
  await imap.logout();
  await empty(box);
  return mails.map(({ source }) => source);
}

/** Runs `work` beside the node's `serve`, which is a process of its own. */
async function whileServing(node, work) {
  const command = ["dist/cli/main.js", "--home", (await node.status()).home, "serve", "--port", "0"];
  const serving = spawn(process.execPath, command, { stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(serving, "exit");
  const log = createInterface(serving.stderr);
  try {
    const since = Date.now();
    await until(async () => Date.parse((await node.status()).mail.lastSweepAt) >= since, 100);
    await work(serving.pid, log);
  } finally {
    serving.kill();
    await Promise.all([exited, node.close()]);
  }
}

async function idle([box]) {
  const node = await nodeOf(box);
  await whileServing(node, async (pid) => {
    await sleep(10_000);
    const before = cpuMs(pid);
    await sleep(IDLE_SECONDS * 1000);
    assert.equal((await node.status()).mail.problem, null);
    report("idle serve: percent of a core", (100 * (cpuMs(pid) - before)) / 1000 / IDLE_SECONDS, { most: 1 });
    const residentKb = Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]);
    report("idle serve: resident MB", (residentKb * 1024) / 1e6, { most: 150 });
  });
}

/** Sends the mails, and gives their rate until `isDone`, and the CPU that each part has spent on one. */
async function timeBurst(smtp, envelope, mails, pids, isDone) {
  const spent = () => Object.entries(pids).map(([name, pid]) => [name, cpuMs(pid)]);
  const before = Object.fromEntries(spent());
  const tookMs = await timeMs(async () => {
    await Promise.all(mails.map((raw) => smtp.sendMail({ envelope, raw })));
    await until(isDone, 20);
  });
  const cpu = spent().map(([name, ms]) => [name, (ms - before[name]) / mails.length]);
  return { rate: (1000 * mails.length) / tookMs, ...Object.fromEntries(cpu) };
}

function reportBursts(connections, rounds, names) {
  const of = (side, name) => median(rounds.map((round) => round[side][name]));
  const [ours, bare] = [of("ours", "rate"), of("bare", "rate")];
  const line = `a burst over ${connections}: ${ours.toFixed(0)} mails a second, and the server alone ${bare.toFixed(0)}`;
  report(line, ours / bare, { least: 0.7 });
  const cpu = (side) => names.map((name) => `${name} ${of(side, name).toFixed(2)}`).join(", ");
  console.log(`    each round: ${rounds.map((round) => (round.ours.rate / round.bare.rate).toFixed(2)).join(", ")}`);
  console.log(`    CPU ms for a mail: ${cpu("ours")}; with the server alone: ${cpu("bare")}`);
}

/** The same mails go to a mailbox that nobody reads, and then to the node's. Both begin each round empty. */
async function burst([cat, dan, nobody], folder) {
  const [alice, bob] = [await nodeOf(cat), await nodeOf(dan)];
  await befriend(alice, bob);
  const bursts = [];
  while (bursts.length < CONNECTIONS.length * BURST_ROUNDS) bursts.push(await requestsFor(alice, dan));
  await alice.close();
  await whileServing(bob, async (pid, log) => {
    const pids = { node: pid, ...serversIn(folder) };
    const unread = await nobody.imap();
    // Asking the node would take CPU from what is measured. It logs each task once that is committed.
    let [received, count] = [0, 0];
    log.on("line", (line) => {
      if (line.includes('"msg":"received"')) received++;
    });
    for (const connections of CONNECTIONS) {
      const [smtp, rounds] = [cat.smtp(connections), []];
      for (const mails of bursts.splice(0, BURST_ROUNDS)) {
        const timeTo = ({ address }, isDone) =>
          timeBurst(smtp, { from: cat.address, to: address }, mails, pids, isDone);
        count += BURST;
        const bare = await timeTo(nobody, () => holds(unread, BURST));
        rounds.push({ bare, ours: await timeTo(dan, () => received === count) });
        assert.equal((await bob.status()).openTasks.provider, count);
        // The node acknowledges each task after a few seconds, which must not fall into the next round.
        await until(
          async () => (await bob.audit.list({ action: "message_sent", limit: 2 * count })).length > count,
          500,
        );
        for (const box of [cat, dan, nobody]) await empty(box);
      }
      smtp.close();
      reportBursts(connections, rounds, Object.keys(pids));
    }
    await unread.logout();
  });
}

const PARTS = {
  delegation: [delegation, ["ann", "ben", "bare1", "bare2"]],
  idle: [idle, ["eve"]],
  burst: [burst, ["cat", "dan", "nobody"]],
};

console.log("Over Postfix and Dovecot");
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) {
  assert(Object.hasOwn(PARTS, name), `the parts are ${Object.keys(PARTS).join(", ")}`);
  const [measure, users] = PARTS[name];
  await withMailLab(users, measure);
}
