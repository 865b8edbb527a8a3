// Alice hires Bob by mail. His program hires Carol by HTTP, Dave by A2A with bills, and the SDK's agent.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startMailServer } from "../../src/demo/mail-server.js";
import { verifyReceipt } from "../../src/index.js";
import { KEY, sdkAgent } from "../support/a2a.js";
import { user } from "../support/cli.js";
import { gate } from "../support/hiring.js";
import { MINUTE } from "../support/post.js";
import { eventually, freePort, scratch } from "../support/scratch.js";
import { sharedClock } from "./clock.js";
import { watch } from "./load.js";

/** Longer than a dead process keeps its jobs and its mailbox. */
const LEASE_MS = 20_000;

/** Source text that waits until the file exists. A program that a kill has orphaned ends with the file's folder. */
const untilExists = (folder, name) =>
  `while (fs.existsSync(${JSON.stringify(folder)}) && !fs.existsSync(${JSON.stringify(join(folder, name))}))
     Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);`;

const hiringProgram = (folder) => `import fs from "node:fs";
  const { attempt } = JSON.parse(fs.readFileSync(0, "utf8"));
  const note = (step) => fs.appendFileSync(${JSON.stringify(join(folder, "steps"))}, attempt + " " + step + "\\n");
  const hire = (to, budget) => fetch(process.env.ERRANDRY_TASK_URL + "/subtasks", {
    method: "POST",
    headers: { authorization: "Bearer " + process.env.ERRANDRY_TASK_KEY },
    body: JSON.stringify({ to, budget, description: "The part of " + to }),
  }).then((response) => response.json());
  note("hires");
  const parts = await Promise.all([hire("Carol", 0.3), hire("Dave", 0.3), hire("Scout")]);
  note("has its parts");
  ${untilExists(folder, "finish")}
  console.log(JSON.stringify({ result: parts.map(({ result }) => result.content).join("; "), usage: { totalTokens: 2000 } }));`;

/** The server takes each mail for this address, and only the test puts it into the inbox. */
function heldMail(server, address) {
  const { imap } = server.mailbox(address);
  const [append, held] = [imap.appendMessage.bind(imap), []];
  imap.appendMessage = (...mail) => held.push(mail);
  return {
    next: () => eventually(() => held.shift() ?? expect.unreachable(`no mail for ${address}`)),
    deliver(...mails) {
      for (const mail of mails) append(...mail);
    },
  };
}

test("a chain buys each subtask once and all ledgers agree, through lost, repeated and reordered mail and kills", async () => {
  const [folder, clock, scouting] = [scratch(), sharedClock(), gate()];
  const mail = await startMailServer(["alice@example.test", "bob@example.test"]);
  onTestFinished(mail.close);
  const scout = await sdkAgent(async (turn) => {
    turn.begin();
    await scouting.opened;
    turn.status("COMPLETED", "Found");
  });
  const urls = { Carol: `http://127.0.0.1:${await freePort()}`, Dave: `http://127.0.0.1:${await freePort()}` };
  const all = await Promise.all(
    ["Alice", "Bob", "Carol", "Dave"].map(async (name) => {
      const one = await user(name, {
        env: clock.env,
        init: ["--topup", "10", ...(urls[name] ? ["--url", urls[name]] : [])],
      });
      return Object.assign(one, { node: await watch(one) });
    }),
  );
  const [alice, bob, carol, dave] = all;
  const serve = (users) => Promise.all(users.map(async (one) => Object.assign(one, { serving: await one.serve() })));
  const kill = async (users, aheadMs = LEASE_MS) => {
    for (const { code } of await Promise.all(users.map(({ serving }) => serving.stop("SIGKILL"))))
      expect(code).toBeNull();
    clock.advance(aheadMs, all);
    await serve(users);
  };

  await alice.node.setMail(mail.mailbox("alice@example.test").account);
  await bob.node.setMail(mail.mailbox("bob@example.test").account);
  const [toAlice, toBob] = [heldMail(mail, "alice@example.test"), heldMail(mail, "bob@example.test")];
  for (const friend of [alice, carol]) {
    await friend.node.peers.add(await bob.node.card(), { friendRequest: false });
    await bob.node.peers.add(await friend.node.card(), { friendRequest: false });
  }
  const program = join(folder, "bob.mjs");
  writeFileSync(program, hiringProgram(folder));
  await bob.node.setRunner({ kind: "command", program: process.execPath, args: [program], sandbox: false });
  const jobs = await Promise.all([carol, dave].map((one) => one.setRunner(untilExists(folder, "work"))));
  await serve(all);
  await dave.node.peers.addCaller({ id: "bob", dialect: "a2a" });
  await bob.node.peers.add(urls.Dave, { credential: (await dave.node.peers.issueKey("bob")).key });
  await bob.node.peers.add(scout.url, { credential: KEY });
  for (const name of ["Carol", "Dave", "Scout"]) await bob.node.peers.set(name, { subcontract: true });
  const steps = () => readFileSync(join(folder, "steps"), "utf8");
  const subtasks = () => bob.node.tasks.list({ role: "requester" });

  // The request is lost, and its repeat comes twice.
  const order = { to: "Bob", description: "List the rivals.", allowSubtasks: true, deadline: "1d" };
  const { taskId } = await alice.node.delegate(order);
  const lostRequest = await toBob.next();
  await eventually(async () => expect((await alice.node.tasks.show(taskId)).status).toBe("dispatched"));
  clock.advance(6 * MINUTE, all);
  const request = await toBob.next();
  toBob.deliver(request, request);

  // All three nodes die at their work.
  await eventually(async () => {
    expect(jobs.map((list) => list().length)).toEqual([1, 1]);
    expect((await subtasks()).filter(({ remoteTaskId }) => remoteTaskId)).toHaveLength(2);
  });
  await kill([bob, carol, dave]);
  const acceptance = await toAlice.next();
  await eventually(() => expect(steps()).toContain("2 hires"));
  writeFileSync(join(folder, "work"), "");
  scouting.open();

  // Bob dies again, having paid for everything.
  await eventually(() => expect(steps()).toContain("2 has its parts"));
  await kill([bob, carol]);
  writeFileSync(join(folder, "finish"), "");

  // The result overtakes the acceptance, and comes twice. The approval is lost, and Alice dies.
  const result = await toAlice.next();
  toAlice.deliver(result, acceptance, result);
  await toBob.next();
  await eventually(async () => expect((await bob.node.status()).outbox.waiting).toBe(0));
  await kill([alice], 6 * MINUTE);
  expect((await bob.node.tasks.show(taskId)).bill.status).toBe("pending");
  toAlice.deliver(await toAlice.next());
  toBob.deliver(lostRequest, await toBob.next());

  const books = () => Promise.all(all.map(({ node }) => node.ledger.show()));
  await eventually(async () =>
    expect((await books()).map(({ balance, held }) => [balance, held])).toEqual([
      [9.850384, 0],
      [10.024, 0],
      [10.062808, 0],
      [10.062808, 0],
    ]),
  );
  const payments = (await books()).map(({ transactions }) => transactions.filter((each) => each.taskId).length);
  expect(payments).toEqual([1, 3, 1, 1]);
  expect(steps()).toContain("3 has its parts");
  expect((await subtasks()).map(({ status }) => status)).toEqual(Array(3).fill("completed"));
  for (const { node } of [carol, dave]) expect(await node.tasks.list()).toMatchObject([{ attempt: 2 }]);
  expect(scout.turns).toHaveLength(1);
  for (const { node } of all)
    expect([await node.ledger.verify(), await node.audit.verify()]).toMatchObject([{ ok: true }, { ok: true }]);

  expect(await alice.node.tasks.show(taskId)).toMatchObject({
    result: { content: "完成：The part of Carol; 完成：The part of Dave; Found" },
    bill: { status: "approved", tokenCount: 2000, subcontracted: 0.125616, totalAmount: 0.149616 },
  });
  const { faults, tree } = await verifyReceipt(JSON.stringify(await alice.node.tasks.receipt(taskId)));
  expect([faults, tree.children.map(({ agentName, amount, proven }) => [agentName, amount, proven]).sort()]).toEqual([
    [],
    [
      ["Carol", 0.062808, true],
      ["Dave", 0.062808, true],
      ["Scout", 0, false],
    ],
  ]);
});
