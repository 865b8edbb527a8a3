import {
  copyFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { createNode, openNode, restoreNode, serve } from "../src/index.js";
import { user } from "./support/cli.js";
import { POSTGRES, tamper } from "./support/place.js";
import { eventually, scratch } from "./support/scratch.js";

const WRONG_KEY = "a key that is long enough, and not this node's";

async function backedUp() {
  const [original, shelf] = [scratch(), scratch()];
  const node = await createNode({ home: original, name: "Alice", lang: "en", topup: 10 });
  onTestFinished(() => node.close());
  const { file } = await node.backup(join(shelf, "errandry.db"));
  const keyFile = join(shelf, "key");
  copyFileSync(join(original, "master.key"), keyFile);
  return { node, original, shelf, file, keyFile, home: join(scratch(), "new", "home") };
}

async function balanceIn(home) {
  const node = await openNode({ home });
  return (await node.status().finally(() => node.close())).balance;
}

const contents = (folder) => readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "hex")]);

test("status, doctor and both verifications fail without the right master key", async () => {
  const alice = await user("Alice", { init: ["--url", "https://alice.test"] });
  const outcomes = (env) =>
    Promise.all(
      ["status", "doctor", "ledger verify", "audit verify"].map(async (line) => {
        const { code, stdout } = await alice.run(["--json", ...line.split(" ")], { env });
        return `${code} ${stdout.match(/master_key_\w+/)}`;
      }),
    );
  expect(await outcomes({ ERRANDRY_MASTER_KEY: WRONG_KEY })).toEqual(Array(4).fill("1 master_key_wrong"));
  rmSync(join(alice.home, "master.key"));
  expect(await outcomes()).toEqual(Array(4).fill("1 master_key_missing"));
  expect((await alice.run(["status"])).stdout).toContain("Cannot read the master key");
});

if (!POSTGRES) {
  test("restore makes the same node, private, and never over one", async () => {
    const alice = await user("Alice", { init: ["--topup", "10"] });
    const [{ agentId }] = await Promise.all([alice.json(["status"]), alice.json(["backup", "copy.db"])]);
    const restore = ["restore", "copy.db", "--key", "home/master.key"];
    expect((await alice.refusal(restore)).code).toBe("restore_over_node");
    const { code, stdout } = await alice.run(["--home", "new", ...restore]);
    expect([code, stdout]).toEqual([0, expect.stringContaining("Restored Alice")]);
    const home = join(alice.folder, "new");
    expect(["", ...readdirSync(home)].map((name) => [name, statSync(join(home, name)).mode & 0o77])).toEqual([
      ["", 0],
      ["errandry.db", 0],
      ["master.key", 0],
    ]);
    expect(await alice.json(["--home", home, "status"])).toMatchObject({
      agentId,
      balance: 10,
      masterKeyProblem: null,
    });
  });

  const sql =
    (statement) =>
    ({ shelf }) =>
      tamper({ home: shelf }, statement);
  const bytes =
    (change) =>
    ({ file }) =>
      writeFileSync(file, change(readFileSync(file)));

  test.each([
    ["a missing file", "file_unreadable", ({ file }) => rmSync(file)],
    ["a folder", "backup_invalid", ({ file }) => void (rmSync(file) ?? mkdirSync(file))],
    ["an empty file", "backup_invalid", bytes(() => "")],
    ["some other file", "backup_invalid", bytes(() => "no database ".repeat(100))],
    ["half a file", "backup_damaged", bytes((all) => all.subarray(0, all.length / 2))],
    ["a page of zeros", "backup_damaged", bytes((all) => all.fill(0, 20 * 4096, 21 * 4096))],
    ["a missing table", "backup_damaged", sql("drop table transfers")],
    ["a newer format", "store_too_new", sql("update format set version = version + 1")],
    ["a node that has moved", "backup_moved", sql("insert into facts values ('movedAt', '1')")],
    ["a wrong key", "master_key_wrong", ({ keyFile }) => writeFileSync(keyFile, WRONG_KEY)],
    ["a wrong key in the variable", "master_key_wrong", () => void vi.stubEnv("ERRANDRY_MASTER_KEY", WRONG_KEY)],
    ["no key", "restore_needs_key", () => ({ keyFile: undefined })],
    ["one damaged secret", "secret_damaged", sql("update secrets set sealed = 'x' where name = 'sealingKeys'")],
    ["a wrong balance", "ledger_balance_wrong", sql(`update accounts set "balanceMicros" = 1`)],
    ["an altered log", "audit_entry_altered", sql("update audit set action = 'x' where position = 2")],
    ["another log's head", "audit_head_unknown", () => ({ head: "0".repeat(64) })],
    ["a database URL", "restore_is_postgres", () => ({ databaseUrl: "postgres://db.test/errandry" })],
    ["Ctrl+C", "writing_stopped", () => ({ signal: AbortSignal.abort() })],
  ])("%s restores nothing, and leaves nothing", async (_what, code, spoil) => {
    const given = await backedUp();
    const { file, keyFile, home } = given;
    await expect(restoreNode(file, { home, keyFile, ...spoil(given) })).rejects.toMatchObject({ code });
    expect(existsSync(join(home, ".."))).toBe(false);
  });

  test("a log that an earlier database left is not applied, and not destroyed, nor is another key", async () => {
    const { node, original, file, keyFile } = await backedUp();
    await node.ledger.topup(5);
    const home = scratch();
    for (const name of ["errandry.db-wal", "errandry.db-shm"]) copyFileSync(join(original, name), join(home, name));
    writeFileSync(join(home, "master.key"), WRONG_KEY);
    const before = contents(home);
    await expect(restoreNode(file, { home, keyFile })).rejects.toMatchObject({ code: "restore_over_key" });
    expect(contents(home)).toEqual(before);

    copyFileSync(keyFile, join(home, "master.key"));
    copyFileSync(join(original, "errandry.db-wal"), `${file}-wal`);
    const { warnings } = await restoreNode(file, { home });
    expect([await balanceIn(home), warnings.length]).toEqual([10, 2]);
    expect(contents(home).find(([name]) => name.startsWith("errandry.db-wal."))[1]).toBe(before[1][1]);
  });

  test("the file of a node that died is restored with its log, and that of one that serves is refused", async () => {
    const { node, original, keyFile, home } = await backedUp();
    await node.ledger.topup(5);
    const dead = scratch();
    cpSync(original, dead, { recursive: true });
    const before = contents(dead);
    await restoreNode(join(dead, "errandry.db"), { home, keyFile });
    expect([await balanceIn(home), contents(dead)]).toEqual([15, before]);

    const serving = await serve(node, { port: 0 });
    onTestFinished(() => serving.close());
    await eventually(async () => expect((await node.status()).serving).toBe(true));
    const restoring = restoreNode(join(original, "errandry.db"), { home: scratch(), keyFile });
    await expect(restoring).rejects.toMatchObject({ code: "node_busy" });
  });

  test("of two restores into one folder, one wins, and the other takes nothing from it", async () => {
    const { file, keyFile } = await backedUp();
    const home = scratch();
    const outcomes = await Promise.allSettled([1, 2].map(() => restoreNode(file, { home, keyFile })));
    expect(outcomes.map(({ reason }) => reason?.code).sort()).toEqual(["restore_over_node", undefined]);
    expect([await balanceIn(home), readdirSync(home)]).toEqual([10, ["errandry.db", "master.key"]]);
  });

  test("a backup of format 1 is restored, and stays as it was", async () => {
    vi.stubEnv("ERRANDRY_MASTER_KEY", "the master key of the format fixtures");
    const [shelf, home] = [scratch(), scratch()];
    writeFileSync(join(shelf, "old.db"), gunzipSync(readFileSync("test/fixtures/formats/1/errandry.db.gz")));
    const before = contents(shelf);
    expect(await restoreNode(join(shelf, "old.db"), { home })).toMatchObject({ name: "Alice", warnings: [] });
    expect([contents(shelf), readdirSync(home)]).toEqual([before, ["errandry.db"]]);
  });
}
