import { copyFileSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openNode } from "../src/index.js";
import { pairByHttp } from "./support/cli.js";
import { carry, postOffice } from "./support/post.js";
import { scratch } from "./support/scratch.js";

test("a backup that is taken under load is whole, private, and says that it lacks the master key", async () => {
  const { alice, bob } = await pairByHttp();
  const busy = await openNode({ home: alice.home });
  onTestFinished(() => busy.close());
  let isOver = false;
  const load = (async () => {
    while (!isOver) await busy.ledger.topup(1).then(() => new Promise(setImmediate));
  })();
  const { code, stderr } = await alice.run(["backup", "copy.db"]);
  isOver = true;
  await load;
  expect([code, stderr]).toEqual([0, expect.stringContaining("master key is not in the copy")]);
  expect((await alice.refusal(["backup", "copy.db"])).code).toBe("file_exists");
  expect((await alice.refusal(["backup", "nowhere/copy.db"])).code).toBe("file_unwritable");
  const copy = join(alice.folder, "copy.db");
  expect([statSync(copy).mode & 0o77, readdirSync(alice.folder).sort()]).toEqual([0, ["copy.db", "home"]]);

  const home = scratch();
  copyFileSync(copy, join(home, "errandry.db"));
  const restored = (args) => alice.json(["--home", home, ...args]);
  expect((await alice.refusal(["--home", home, "peer", "set", "Bob", "--credential-stdin"], { input: "k" })).code).toBe(
    "master_key_missing",
  );
  copyFileSync(join(alice.home, "master.key"), join(home, "master.key"));
  await bob.setRunner();
  await bob.serve();
  expect((await restored(["delegate", "x", "--to", "Bob", "--wait"])).bill.status).toBe("approved");
});

test("a requester that is restored from before a payment makes it again in its own book, and the provider books one", async () => {
  const { alice, bob } = await postOffice().pair();
  const id = await alice.delegate(bob);
  await carry(alice, bob);
  const home = scratch();
  await alice.node.backup(join(home, "errandry.db"));
  copyFileSync(join(alice.home, "master.key"), join(home, "master.key"));
  const [result] = await carry(bob, alice);
  await carry(alice, bob);

  alice.node = await alice.twin({ home });
  await alice.receive(result);
  await carry(alice, bob);
  expect([(await alice.task(id)).status, (await alice.funds()).totalSpent, (await bob.funds()).totalEarned]).toEqual([
    "completed",
    0.062808,
    0.062808,
  ]);
});
