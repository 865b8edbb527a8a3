// One job for a runner, with no node around it.

import { perform } from "../../src/runner/perform.js";

export const JOB = {
  taskId: "t1",
  attempt: 1,
  peer: { id: "a", name: "Alice" },
  title: "Rivals",
  description: "List them; $(touch owned)",
  requirements: ["Be brief"],
  capability: null,
  input: { market: "中国" },
  files: [],
  outputFormat: "text",
  deadline: "2030-01-01T00:00:00.000Z",
  maxTokens: 80_000,
};

export const LIMITS = {
  maxMessageBytes: 100_000,
  maxJsonDepth: 64,
  maxFileBytes: 1000,
  maxRunSeconds: 600,
  maxRunMemoryBytes: 2e9,
  maxRunProcesses: 256,
  maxRunDiskBytes: 2e9,
  nodeFolder: "/no-such-node",
};

/** A program in JavaScript, with no sandbox: `npm test` needs none. */
export function bareScript(...args) {
  return { program: process.execPath, args, env: [], sandbox: false };
}

/** `runner` is a runner, or only its work. */
export function performed(
  runner,
  { job = JOB, upstream = null, signal = new AbortController().signal, seconds = 600 } = {},
) {
  const whole = runner.work ? runner : { work: runner, upstream, reach: null, opensFiles: () => true };
  return perform(Promise.resolve(whole), job, signal, seconds);
}
