// Each test plants a word wherever text can go, and then searches the files of a node that is still open.

import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import Sqlite from "better-sqlite3";
import { expect, onTestFinished, test, vi } from "vitest";
import { openNode } from "../src/index.js";
import { extendSeal, NO_SEAL } from "../src/store/audit-seal.js";
import { openSqlite } from "../src/store/sqlite/store.js";
import { POSTGRES, storedText, tamper, testClock } from "./support/place.js";
import { ANSWER, BILL, carry, DAY, expectSoundBooks, plainPeer, postOffice, settle } from "./support/post.js";
import { scratch } from "./support/scratch.js";
import { hostOf, ref, worker } from "./support/workflow.js";

/** What follows each planted word that is still stored. A dump has bytes in hex. */
function planted(place) {
  const text = storedText(place);
  const bytes = [...text.matchAll(/\\x([\da-f]+)/g)].map(([, hex]) => Buffer.from(hex, "hex").toString("latin1"));
  return [...new Set([text, ...bytes].join().match(/zebra[-a-z]*/gi))].sort();
}

async function ageAll(office, ...agents) {
  for (const { node } of agents) await node.config.set("retentionDays", 1);
  // The first round closes what was open, which is a change.
  for (const _round of [1, 2]) {
    office.advance(10 * DAY);
    for (const { round } of agents) await round();
  }
}

test("nothing is left of a task's words, on either side", async () => {
  const office = postOffice();
  const { alice, bob } = await office.pair({
    answer: ({ taskId, exchanges }) => {
      if (taskId === "failed") return { error: "zebra-error" };
      if (taskId === "asked" && !exchanges?.length) return { question: "zebra-question" };
      return { ...ANSWER, result: "zebra-result", notes: "zebra-notes" };
    },
  });
  await alice.node.config.set("confirmBeforePaying", true);
  const work = {
    title: "zebra-title",
    description: "zebra-description",
    requirements: ["zebra-requirement"],
    input: { "zebra-key": "zebra-input" },
    files: [{ name: "zebra-name.txt", bytes: Buffer.from("zebra-file") }],
  };
  for (const id of ["paid", "failed", "asked", "redone", "disputed"]) await alice.delegate(bob, { ...work, id });
  await alice.delegate(bob, { ...work, id: "reviewed", review: true });
  await settle(alice, bob);
  await alice.node.tasks.answer("asked", "zebra-answer");
  await alice.node.tasks.redo("reviewed", "zebra-redo");
  await alice.node.bills.dispute("disputed", "zebra-dispute");
  await alice.node.bills.settle("paid");
  await alice.delegate(bob, { ...work, id: "cancelled" });
  await carry(alice, bob);
  await alice.node.tasks.cancel("cancelled", { reason: "zebra-cancel" });
  await settle(alice, bob);
  await bob.node.bills.withdraw("disputed", { reason: "zebra-withdrawal" });
  await settle(bob, alice);
  expect(planted(alice).join()).toMatch(/answer.*cancel.*dispute.*error.*file.*question.*redo.*title.*withdrawal/);

  await ageAll(office, alice, bob);
  expect([planted(alice), planted(bob)]).toEqual([[], []]);
  expect(await alice.task("paid")).toMatchObject({ title: "", bill: { status: "approved", totalAmount: 0.062808 } });
  await expectSoundBooks(alice, bob);
});

test("nor of a bill's description, of mail that led to no task, or of what comes once a task is emptied", async () => {
  const office = postOffice();
  const [alice, carol, dave] = [await office.agent("Alice", { topup: 10 }), plainPeer("Carol"), plainPeer("Dave")];
  await alice.know(carol, { allowUnsigned: true });
  const id = await alice.delegate(carol);
  await alice.round();
  const bill = { ...BILL, description: "zebra-bill" };
  await alice.receive(carol.letter(alice, "task_result", id, { status: "completed", result: "zebra-result", bill }));
  const request = dave.letter(alice, "task_request", "strange", { title: "zebra-stranger", description: "x" });
  await alice.receive({ ...request, subject: `${request.subject} zebra-subject` });
  await alice.round();
  await ageAll(office, alice);
  expect(planted(alice)).toEqual([]);

  const garbled = { from: carol.address, subject: `Agent-Network-Result: ${id} zebra-late`, text: '{"zebra-garbled' };
  expect((await alice.receive(garbled)).outcome).toBe("needs_attention");
  office.advance(2 * DAY);
  await alice.round();
  expect([planted(alice), await alice.node.messages.list({ unreadable: true })]).toEqual([[], []]);
});

test("a provider that repeats its result is still told that its bill is void, without the reason", async () => {
  const office = postOffice();
  const { alice, bob } = await office.pair();
  await alice.node.config.set("confirmBeforePaying", true);
  const id = await alice.delegate(bob);
  await carry(alice, bob);
  const [result] = await carry(bob, alice);
  await alice.node.bills.dispute(id, "zebra-dispute");
  await alice.node.approvals.deny((await alice.approvals())[0].id);
  await alice.round();
  await alice.node.config.set("retentionDays", 1);
  office.advance(2 * DAY);
  await alice.round();
  expect(planted(alice)).toEqual([]);
  await alice.receive(result);
  await carry(alice, bob);
  expect((await bob.task(id)).bill.status).toBe("void");
});

test("nor of an imported workspace's titles, with or without their tasks", async () => {
  const [office, folder] = [postOffice(), scratch()];
  cpSync("test/fixtures/agent-network/workspace-alice/agent-network", folder, { recursive: true });
  const edit = (name, change) => {
    const value = JSON.parse(readFileSync(join(folder, name), "utf8").replaceAll("整理竞品资料", "zebra-title"));
    writeFileSync(join(folder, name), JSON.stringify({ ...value, ...change(value) }));
  };
  edit("identity.json", () => ({ email: "alice@example.test" }));
  edit("tasks/7ad86d95-4819-4afc-aae5-6ae65dc9ded0.json", () => ({}));
  edit("ledger.json", ({ transactions: [topup, paid] }) => ({
    transactions: [
      topup,
      paid,
      { ...paid, txId: "lone", taskId: "lone", description: "zebra-lone" },
      { ...paid, txId: "open", taskId: "open", description: "zebra-pending", status: "pending" },
    ],
  }));
  const alice = await office.agent("Alice");
  await alice.node.importWorkspace(folder);
  expect(planted(alice).join()).toMatch(/lone.*pending.*title/);
  await ageAll(office, alice);
  expect((await alice.node.importWorkspace(folder)).transactions).toBe(0);
  await ageAll(office, alice);
  expect(planted(alice)).toEqual([]);
  await expectSoundBooks(alice);
});

async function hostWithRun() {
  const host = await hostOf([await worker("guest", ["work"], () => ({ said: "zebra-output" }))]);
  const steps = [
    { id: "a", capability: "work", title: "zebra-title", input: { topic: "zebra-summary" } },
    { id: "b", capability: "work", input: { "zebra-key": ref("a") } },
  ];
  await host.run({ name: "zebra-name", steps });
  return host;
}

test("a run's words leave the audit log, every hash stays, and a head that was kept still holds", async () => {
  const host = await hostWithRun();
  const log = async () => (await host.node.audit.list()).reverse();
  const [before, { head }] = [await log(), await host.node.audit.verify()];
  expect(JSON.stringify(before)).toMatch(/zebra-name.*topic=zebra-summary/);
  await host.node.config.set("retentionDays", 1);
  await host.pass(2 * 86_400);
  expect(planted(host)).toEqual([]);
  expect((await log()).slice(0, before.length)).toEqual(
    JSON.parse(JSON.stringify(before).replace(/"[^"]*zebra[^"]*"/g, '""')),
  );
  expect(await host.node.audit.verify({ head })).toMatchObject({ ok: true, warning: null });
});

test.each([
  ["changed", "replace(words, 'zebra', 'horse')"],
  ["removed by anything but retention", "null"],
])("an entry's words cannot be %s", async (_how, value) => {
  const host = await hostWithRun();
  tamper(host, `update audit set words = ${value} where action = 'task_dispatched'`);
  expect((await host.node.audit.verify()).fault.code).toBe("audit_entry_altered");
});

if (!POSTGRES) {
  test("a row that has moved between SQLite's pages leaves no copy behind", async () => {
    const home = scratch();
    const store = await openSqlite(join(home, "errandry.db"));
    onTestFinished(() => store.close());
    let seed = 1;
    const below = (limit) => {
      seed = (seed * 48_271) % 2_147_483_647;
      return seed % limit;
    };
    await store.transaction(async (tx) => {
      for (let seq = 1; seq <= 1500; seq++) {
        const detail = `zebra ${"y".repeat(below(900))}`;
        await tx.insertInto("events").values({ atMs: 0, name: "", detail }).execute();
        for (const _change of [1, 2, 3]) {
          const grown = tx.updateTable("events").set({ name: "n".repeat(below(600)) });
          await grown.where("seq", "=", seq - below(8)).execute();
        }
      }
      await tx.updateTable("events").set({ detail: "" }).execute();
    });
    expect(planted({ home })).toEqual(["zebra"]);
    // A reader keeps the log from being cut, and is not waited for.
    const whileRead = (db) =>
      db
        .selectFrom("format")
        .selectAll()
        .execute()
        .then(() => store.wipe());
    expect([await store.scan(whileRead), await store.wipe(), planted({ home })]).toEqual([false, true, []]);
  });

  async function released(change = "") {
    vi.stubEnv("ERRANDRY_MASTER_KEY", "the master key of the format fixtures");
    const [home, clock] = [scratch(), testClock()];
    writeFileSync(join(home, "errandry.db"), gunzipSync(readFileSync("test/fixtures/formats/1/errandry.db.gz")));
    tamper({ home }, change);
    const node = await openNode({ home, lang: "en", world: clock.world, channels: [] });
    onTestFinished(() => node.close());
    const exported = [];
    for await (const piece of node.audit.export())
      exported.push(
        ...piece
          .trim()
          .split("\n")
          .map((line) => JSON.parse(line)),
      );
    const age = async () => {
      await node.config.set("retentionDays", 1);
      clock.advance(3650 * DAY);
      await node.sync();
    };
    return { home, node, exported, age };
  }

  test("the words of format 1 go too, and an old head says how much it still proves", async () => {
    const { home, node, exported, age } = await released();
    const summarised = exported.find(({ details }) => details.input_summary === "page=1");
    const verify = (head) => node.audit.verify({ head });
    const oldHead = exported.at(-1).hash;
    expect(await verify(oldHead)).toMatchObject({ ok: true, head: oldHead, warning: null });
    await node.ledger.topup(1);
    const { head: newHead } = await verify();
    await age();
    expect(storedText({ home }).includes("page=1")).toBe(false);
    expect(await Promise.all([exported[0].hash, newHead, oldHead, summarised.hash].map(verify))).toMatchObject([
      { ok: true, warning: null },
      { ok: true, warning: null },
      { ok: true, warning: { code: "audit_head_weakened" } },
      { ok: false, fault: { code: "audit_head_erased" } },
    ]);

    // Its own hash no longer guards that entry. The seal does, and the seal is in every later hash.
    tamper({ home }, `update audit set "agentId" = 'another' where position = ${summarised.position}`);
    expect((await verify()).fault.code).toBe("audit_seal_broken");
    const db = new Sqlite(join(home, "errandry.db"));
    const forged = db.prepare("select * from audit limit ?").all(exported.length).reduce(extendSeal, NO_SEAL);
    db.prepare("update facts set value = ? where name = 'auditSeal'").run(JSON.stringify(forged));
    db.close();
    expect(await verify()).toMatchObject({ entries: exported.length, fault: { code: "audit_entry_altered" } });
  });

  test("a task that format 1 emptied loses the title that it kept", async () => {
    const { node, age } = await released(`update tasks set "keptSinceMs" = null where "taskId" = 'paid'`);
    await age();
    expect((await node.tasks.show("paid")).title).toBe("");
  });
}
