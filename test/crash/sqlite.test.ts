// The mail servers, the database and the disk each go away for a while. It needs root.

import { execFileSync } from "node:child_process";
import { cpSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Sqlite from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { startLab } from "../mail/lab.js";
import { pairByHttp } from "../support/cli.js";
import { request } from "../support/guests.js";
import { eventually, scratch } from "../support/scratch.js";
import { expectNothingLost, progress, startLoad, supervised } from "./load.js";

test("tasks by mail survive an outage of Postfix and Dovecot, with both nodes killed during it", async () => {
  const lab = await startLab();
  const { alice, bob } = await lab.pair();
  const jobs = await bob.setRunner();
  const servers = await Promise.all([supervised(alice), supervised(bob)]);
  const load = await startLoad(alice, bob, 400);
  await progress(load, 3);
  lab.control("down");
  await eventually(() => expect(servers[0].log()).toContain('"msg":"mailbox_down"'));
  await Promise.all(servers.map(({ kill }) => kill()));
  await sleep(2000);
  lab.control("up");
  await progress(load, 3);
  const { tasks, completed } = await expectNothingLost(load, jobs);
  expect(completed).toBe(tasks);
});

test("tasks survive a database that stays locked for longer than a lease", async () => {
  const { alice, bob } = await pairByHttp();
  const jobs = await bob.setRunner();
  await Promise.all([supervised(alice), supervised(bob)]);
  const load = await startLoad(alice, bob, 400);
  await progress(load, 3);
  const db = new Sqlite(join(bob.home, "errandry.db"));
  db.exec("begin immediate");
  await sleep(14_000);
  db.close();
  await progress(load, 3);
  const { tasks, completed } = await expectNothingLost(load, jobs);
  expect(completed).toBe(tasks);
});

test("a full disk gives a clear error and no damage, and the node goes on once there is room", async () => {
  const { alice, bob } = await pairByHttp();
  const saved = scratch();
  cpSync(bob.home, saved, { recursive: true });
  execFileSync("mount", ["-t", "tmpfs", "-o", "size=16m,mode=700", "tmpfs", bob.home]);
  onTestFinished(() => void execFileSync("umount", ["--lazy", bob.home]));
  cpSync(saved, bob.home, { recursive: true });
  const jobs = await bob.setRunner();
  const [, provider] = await Promise.all([supervised(alice), supervised(bob)]);
  const { url } = await bob.json(["status"]);
  const load = await startLoad(alice, bob, 400);
  await progress(load, 1);

  const filler = join(bob.home, "filler");
  expect(() => writeFileSync(filler, Buffer.alloc(16 << 20))).toThrow("ENOSPC");
  await eventually(async () =>
    expect(await request(`${url}/healthz`)).toMatchObject({ status: 503, body: { database: "failing" } }),
  );
  const records = JSON.stringify([{ text: "x".repeat(5_000_000) }]);
  expect(await bob.refusal(["data", "put", "big", "-", "--public"], { input: records })).toMatchObject({
    exit: 1,
    code: "store_failed",
    message: expect.stringContaining("full"),
    remedy: expect.stringContaining("free space"),
  });
  expect(provider.log()).toContain("disk is full");

  rmSync(filler);
  await eventually(async () => expect((await request(`${url}/healthz`)).status).toBe(200));
  await expectNothingLost(load, jobs);
  const db = new Sqlite(join(bob.home, "errandry.db"));
  onTestFinished(() => void db.close());
  expect([db.pragma("integrity_check", { simple: true }), await bob.json(["data", "list"])]).toEqual(["ok", []]);
});
