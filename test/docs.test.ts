import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { examplesOf } from "../src/cli/program.js";
import { user } from "./support/cli.js";
import { blocksOf, callsIn, commandsOf, newProgram } from "./support/commands.js";
import { scratch } from "./support/scratch.js";

test("the library's example prints what its comment says", async () => {
  const [code] = blocksOf("docs/library.md", "js");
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

const PAGES = [".", "docs"].flatMap((folder) =>
  readdirSync(folder).flatMap((name) => (name.endsWith(".md") ? join(folder, name) : [])),
);

test("every command in the docs and in --help is one that the program takes", async () => {
  const texts = [
    ...PAGES.flatMap((page) => blocksOf(page)),
    ...commandsOf().flatMap(({ command }) =>
      command.parent && command.commands.length > 0 ? [] : examplesOf(command),
    ),
  ];
  const calls = texts.flatMap(callsIn);
  expect(calls.length).toBeGreaterThan(200);
  for (const args of calls) {
    const [program, reached] = [newProgram(), []];
    for (const { command } of commandsOf(program))
      if (command.commands.length === 0) command.action(() => void reached.push(command));
    await program.parseAsync(args, { from: "user" }).catch(({ message }) => reached.push(message, message));
    expect(reached, args.join(" ")).toHaveLength(1);
  }
});

test("every command's --help has an example, and every command is in the docs", () => {
  const page = readFileSync("docs/commands.md", "utf8");
  for (const { command, path } of commandsOf()) {
    expect(examplesOf(command), path.join(" ")).not.toEqual([]);
    if (path.length > 0) expect(page).toMatch(new RegExp(`\`${path[0]}\\b[^\`]*${path.length > 1 ? path.at(-1) : ""}`));
  }
});

test("every link between the pages leads to a file, and to a heading in it", () => {
  const anchorOf = ([, title]) =>
    title
      .toLowerCase()
      .replaceAll(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-");
  for (const page of PAGES) {
    for (const [link, file, anchor] of readFileSync(page, "utf8").matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)) {
      const target = file ? join(dirname(page), file) : page;
      expect(existsSync(target), `${page} ${link}`).toBe(true);
      const headings = anchor && [...readFileSync(target, "utf8").matchAll(/^#+ (.*)/gm)].map(anchorOf);
      if (anchor) expect(headings, `${page} ${link}`).toContain(anchor);
    }
  }
});
