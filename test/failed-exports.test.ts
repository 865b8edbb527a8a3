import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { writeWhole } from "../src/base/atomic-files.js";
import { user } from "./support/cli.js";
import { POSTGRES, tamper } from "./support/place.js";
import { postOffice } from "./support/post.js";
import { scratch } from "./support/scratch.js";

function treeOf(folder) {
  const read = (path) => (statSync(path).isFile() ? readFileSync(path, "latin1") : null);
  return Object.fromEntries(readdirSync(folder, { recursive: true }).map((name) => [name, read(join(folder, name))]));
}

if (!POSTGRES) {
  test("where there is no room for it, a backup or an export leaves no file, and harms none", async () => {
    const alice = await user("Alice");
    const long = `'{"description":"' || hex(zeroblob(400000)) || '"}'`;
    tamper(
      alice,
      `insert into transfers values (1, 'tx', 0, 'topup', 'owner', 'available', 0, null, null, ${long}, null);
       update audit set details = ${long}`,
    );
    const out = scratch();
    for (const name of ["old.jsonl", "old.csv"]) writeFileSync(join(out, name), "the last export");
    const before = treeOf(out);
    // No file may grow past 200 blocks, as on a disk that fills up.
    const program = ["sh", "-c", 'ulimit -f 200; exec "$@"', "sh", process.execPath, resolve("dist/cli/main.js")];
    const lines = [
      ["backup", "copy.db"],
      ["export", "new/workspace"],
      ["audit", "export", "--out", "old.jsonl"],
      ["ledger", "show", "--out", "old.csv"],
      ["ledger", "show", "--out", "new.csv"],
    ];
    for (const line of lines) expect((await alice.refusal(line, { program, cwd: out })).code).toBe("file_unwritable");
    expect(treeOf(out)).toEqual(before);
  });
}

test("a workspace of which one file cannot be replaced stays the earlier export", async () => {
  const { alice, bob } = await postOffice().pair();
  const [first, second] = [await alice.delegate(bob), await alice.delegate(bob)];
  const { folder } = await alice.node.exportWorkspace(scratch());
  await alice.node.ledger.topup(1);
  for (const id of [first, second]) rmSync(join(folder, "tasks", `${id}.json`));
  mkdirSync(join(folder, "tasks", `${second}.json`));
  const before = treeOf(folder);
  await expect(alice.node.exportWorkspace(folder)).rejects.toMatchObject({ code: "file_unwritable" });
  await expect(alice.node.exportWorkspace(folder, { signal: AbortSignal.abort() })).rejects.toMatchObject({
    code: "writing_stopped",
  });
  expect(treeOf(folder)).toEqual(before);
});

test("a file that is replaced keeps its mode, and a link to it stays a link", async () => {
  const folder = scratch();
  const [file, link] = [join(folder, "report"), join(folder, "link")];
  writeFileSync(file, "old");
  chmodSync(file, 0o640);
  symlinkSync(file, link);
  await writeWhole(link, "new");
  expect([treeOf(folder), statSync(file).mode & 0o777, lstatSync(link).isSymbolicLink()]).toEqual([
    { link: "new", report: "new" },
    0o640,
    true,
  ]);
});
