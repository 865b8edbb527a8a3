import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { user } from "./support/cli.js";
import { scratch } from "./support/scratch.js";

test("the library's example prints what its comment says", async () => {
  const [, code] = /```js\n(.*?)```/s.exec(readFileSync("docs/library.md", "utf8"));
  const folder = scratch();
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(process.cwd(), join(folder, "node_modules/errandry"), "junction");
  writeFileSync(join(folder, "example.mjs"), code);
  const { stdout } = await promisify(execFile)(process.execPath, ["example.mjs"], { cwd: folder, env: {} });
  expect(stdout.trim()).toBe(/console\.log.*\/\/ (.*)/.exec(code)[1]);
});

test("the docs list every setting, with its default", async () => {
  const rows = readFileSync("docs/commands.md", "utf8").split("## Settings")[1].split("\n");
  const { name: _name, ...settings } = await (await user("Alice")).json(["config", "get"]);
  for (const [key, value] of Object.entries(settings)) {
    const row = rows.find((line) => line.split("|")[1]?.includes(`\`${key}\``));
    expect(row?.split("|")[2].trim(), key).toBe(String(value ?? ""));
  }
});
