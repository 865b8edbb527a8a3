// Programs that go wrong with no sandbox around them. Each first starts children that would outlive it.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bareScript, LIMITS, performed } from "../../test/support/job.js";
import { eventually, isAlive, scratch } from "../../test/support/scratch.js";
import { commandRunner } from "../runner/command.js";

function forking(then, options) {
  const file = join(scratch(), "pids");
  const script = `
    const sleeper = (options) => child_process.spawn("sleep", ["120"], options);
    const children = [sleeper({ stdio: "inherit" }), sleeper({ stdio: "ignore", cwd: "/" })];
    const orphan = child_process.execSync("sleep 120 >/dev/null 2>&1 & echo $!");
    fs.writeFileSync(${JSON.stringify(file)}, JSON.stringify([process.pid, Number(orphan), ...children.map((child) => child.pid)]));
    ${then}`;
  const outcome = performed(commandRunner(bareScript("-e", script), null, LIMITS), options);
  return { outcome, pids: () => JSON.parse(readFileSync(file, "utf8")) };
}

const flood = (stream) => `const more = () => process.${stream}.write("x".repeat(9999), more); more()`;

test.each([
  ["floods its output", flood("stdout"), { error: { message: { code: "runner_flooded" } } }],
  ["floods its errors", flood("stderr"), { error: { message: { code: "runner_flooded" } } }],
  ["dies", 'process.kill(process.pid, "SIGKILL")', { error: { message: { code: "runner_failed" } } }],
  ["answers and exits", 'fs.writeSync(1, "Done"); process.exit()', { result: { content: "Done" } }],
])("a program that %s leaves no process behind", async (_what, then, expected) => {
  const { outcome, pids } = forking(then);
  expect(await outcome).toMatchObject(expected);
  expect(pids()).toHaveLength(4);
  await eventually(() => expect(pids().filter(isAlive)).toEqual([]));
});

test("a hanging program is stopped with its children when the task ends", async () => {
  const stop = new AbortController();
  const { outcome, pids } = forking('process.on("SIGTERM", () => {})', { signal: stop.signal });
  await eventually(() => expect(pids().filter(isAlive)).toHaveLength(4));
  stop.abort();
  expect(await outcome).toHaveProperty("error");
  await eventually(() => expect(pids().filter(isAlive)).toEqual([]));
});

test("a run that outlasts maxRunSeconds fails for good, even if it ignores its signal", async () => {
  expect(await performed(() => new Promise(() => {}), { seconds: 0.05 })).toMatchObject({
    error: { code: "TIMEOUT", retryable: false, message: { code: "runner_too_slow" } },
  });
});

test.each([
  ["is missing", () => ({ program: join(scratch(), "gone") })],
  ["lies below a file", () => ({ program: join(process.execPath, "inner") })],
  ["is given a NUL", () => ({ args: ["a\0"] })],
])("a program that %s is reported as not started", async (_what, change) => {
  const outcome = await performed(commandRunner({ ...bareScript(), ...change() }, null, LIMITS));
  expect(outcome.cause.code).toBe("program_not_started");
});

test("a program that puts a link in place of its folder hands back nothing from where that leads", async () => {
  const elsewhere = scratch();
  writeFileSync(join(elsewhere, "secret.txt"), "private");
  const script = `const work = process.cwd(); fs.renameSync(work, work + "-gone"); fs.symlinkSync(${JSON.stringify(elsewhere)}, work);
    console.log(JSON.stringify({ result: "Done", files: ["secret.txt"] }))`;
  const outcome = await performed(commandRunner(bareScript("-e", script), null, LIMITS));
  expect(outcome.cause.code).toBe("file_outside_scratch");
});
