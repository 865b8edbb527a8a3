// What the benchmarks share: timing, verdicts, scratch folders, and the other process.

import assert from "node:assert";
import { fork } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const PATIENCE_MS = 120_000;

/** What every benchmark, and every process that it starts, is given. NODE_EXTRA_CA_CERTS alone can triple a bare start. */
export const CLEAN_ENV = { PATH: process.env.PATH, HOME: process.env.HOME, TMPDIR: process.env.TMPDIR };

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export async function timeMs(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median time of each piece of work. They take turns, so that a slow moment of the machine falls on all alike. */
export async function mediansMs(rounds, ...works) {
  const times = works.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, work] of works.entries()) times[index].push(await timeMs(work));
  }
  return times.map(median);
}

/** Prints a figure beside its target. A miss fails the benchmark. */
export function report(line, value, { most = Number.POSITIVE_INFINITY, least = 0 } = {}) {
  assert(Number.isFinite(value), `${line}: ${value} is no figure`);
  const miss = value > most ? `  MISSES: at most ${most}` : value < least ? `  MISSES: at least ${least}` : "";
  console.log(`  ${line.padEnd(66)}${value.toFixed(2).padStart(8)}${miss}`);
  if (miss) process.exitCode = 1;
}

const folders = [];
process.on("exit", () => {
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
});

/** It is removed when the process ends. A lab's servers run as users of their own, and must be able to enter it. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "errandry-bench-"));
  chmodSync(folder, 0o755);
  folders.push(folder);
  return folder;
}

/** Runs a module that calls `offer`. `call` runs one of its functions there. */
export async function spawn(url, execArgv = []) {
  const child = fork(fileURLToPath(url), { execArgv, env: CLEAN_ENV });
  const exited = once(child, "exit");
  const reply = () =>
    Promise.race([once(child, "message"), exited.then(() => Promise.reject(new Error(`${url} has ended`)))]);
  await reply();
  return {
    async call(name, ...args) {
      child.send({ name, args });
      return (await reply())[0].value;
    },
    async stop() {
      child.disconnect();
      await exited;
    },
  };
}

export function offer(functions) {
  process.on("message", async ({ name, args }) => process.send({ value: await functions[name](...args) }));
  process.on("disconnect", () => process.exit());
  process.send({});
}

export async function until(holds, pauseMs = 2) {
  for (const endAt = performance.now() + PATIENCE_MS; !(await holds()); await sleep(pauseMs))
    assert(performance.now() < endAt, `it never came true: ${holds}`);
}
