// What the sandbox adds to the start of a runner, with the meter and without.

import assert from "node:assert";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { commandRunner } from "../dist/runner/command.js";
import { perform } from "../dist/runner/perform.js";
import { mediansMs, report, scratch } from "./support.mjs";

const ROUNDS = 41;
const JOB = { title: "Start", description: "Start", requirements: [], input: null, files: [], maxTokens: 1000 };
const LIMITS = {
  maxMessageBytes: 1e6,
  maxJsonDepth: 64,
  maxFileBytes: 1e6,
  maxRunMemoryBytes: 2e9,
  maxRunProcesses: 256,
  maxRunDiskBytes: 2e9,
  nodeFolder: scratch(),
};

const script = join(scratch(), "agent.cjs");
const answer = '{ result: process.pid < 10 ? "sandboxed" : "bare", usage: { totalTokens: 1 } }';
writeFileSync(script, `console.log(JSON.stringify(${answer}))`);

const start = (expected, more) => async () => {
  const runner = commandRunner({ program: process.execPath, args: [script], env: [], ...more }, null, LIMITS);
  const outcome = await perform(Promise.resolve(runner), JOB, new AbortController().signal, 60);
  assert.equal(outcome.result?.content, expected, JSON.stringify(outcome));
};

console.log("A runner that answers at once: what its sandbox adds, in ms");
for (const [name, more] of Object.entries({
  "no meter": {},
  "behind the meter": { meter: "https://models.test/v1" },
})) {
  const [bareMs, ms] = await mediansMs(ROUNDS, start("bare", { ...more, sandbox: false }), start("sandboxed", more));
  report(`${name}: ${ms.toFixed(0)} ms against ${bareMs.toFixed(0)} ms bare`, ms - bareMs, { most: 100 });
}
