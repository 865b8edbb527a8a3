import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "./support/scratch.js";

const CACHE = `.${process.version}-${process.arch}.cache`;

/** A copy of the built program that has never run. */
function install() {
  const folder = scratch();
  for (const part of ["package.json", "dist/cli", "dist/bundle"])
    cpSync(part, join(folder, part), { recursive: true, filter: (path) => !path.includes(".cache") });
  symlinkSync(resolve("node_modules"), join(folder, "node_modules"));
  const bundle = join(folder, "dist/bundle");
  const script = readdirSync(bundle).find((name) => name.endsWith(".script.js"));
  const run = (args, flags = []) =>
    execFileSync(process.execPath, [...flags, join(folder, "dist/cli/main.js"), ...args], {
      encoding: "utf8",
      env: { HOME: folder, LANG: "zh_CN.UTF-8" },
    });
  return { bundle, cache: join(bundle, `${script}${CACHE}`), run };
}

test("the first command leaves a cache, with which the next still loads the rest of the program", () => {
  const { cache, run } = install();
  run(["init", "--name", "爱丽丝"]);
  const { ino } = statSync(cache);
  expect(run(["status"])).toContain("爱丽丝");
  expect(statSync(cache).ino).toBe(ino);
});

test("a cache that is damaged, empty or made under other flags is replaced", () => {
  const { cache, run } = install();
  const list = (flags) => expect(run(["task", "list", "--json"], flags)).toBe("[]\n");
  run(["init", "--name", "Alice"]);
  for (const damaged of [readFileSync(cache).fill(0xff, 1000, 50_000), Buffer.alloc(0)]) {
    writeFileSync(cache, damaged);
    list();
    expect(readFileSync(cache).equals(damaged)).toBe(false);
  }
  const { ino } = statSync(cache);
  list(["--no-opt"]);
  expect(statSync(cache).ino).not.toBe(ino);
});

test("a script that is patched in place runs as patched, though its length is the same", () => {
  const { cache, run } = install();
  const script = cache.slice(0, -CACHE.length);
  expect(run(["--help"])).toContain("--json");
  writeFileSync(script, readFileSync(script, "latin1").replaceAll("--json", "--yaml"));
  expect(run(["--help"])).toContain("--yaml");
});

test("only its owner may write the cache, whatever the umask", () => {
  const { cache, run } = install();
  run(["--help"], ["--import", "data:text/javascript,process.umask(0)"]);
  expect(statSync(cache).mode & 0o022).toBe(0);
});

test("where the cache cannot be written, a command works and leaves nothing behind", () => {
  const { bundle, cache, run } = install();
  mkdirSync(cache);
  const before = readdirSync(bundle);
  expect(JSON.parse(run(["init", "--name", "Alice", "--json"]))).toMatchObject({ name: "Alice" });
  expect(readdirSync(bundle)).toEqual(before);
});
