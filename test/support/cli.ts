// The compiled command line, as a user runs it.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, onTestFinished } from "vitest";
import { newDatabase, POSTGRES } from "./place.js";
import { eventually, freePort, scratch } from "./scratch.js";

const MAIN = resolve("dist/cli/main.js");
const SCRIPTS = resolve("dist/scripts/main.js");

export function start(args, { input = "", env = {}, cwd, program = [process.execPath, MAIN] } = {}) {
  const child = spawn(program[0], [...program.slice(1), ...args], {
    cwd,
    env: { PATH: process.env.PATH, NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE, LANG: "en_US.UTF-8", ...env },
  });
  const seen = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      seen[stream] += text;
    });
  }
  child.stdin.on("error", () => {}).end(input);
  const ended = once(child, "close").then(([code]) => ({ code, ...seen }));
  const stop = (signal = "SIGTERM") => {
    child.kill(signal);
    return ended;
  };
  onTestFinished(() => stop("SIGKILL"));
  return { pid: child.pid, seen, ended, stop };
}

/** Runs a script, or the `agent-network` program, and gives its `NAME=value` lines beside its output and exit code. */
export async function script(args, { program = [process.execPath, SCRIPTS], ...options } = {}) {
  const ended = await start(args, { program, ...options }).ended;
  const lines = [...ended.stdout.matchAll(/^([A-Z_]+)=(.*)$/gm)];
  return {
    ...ended,
    ...Object.fromEntries(lines.map(([, name, value]) => [name, /^[[{]/.test(value) ? JSON.parse(value) : value])),
  };
}

/** A node that guests can call back. */
export async function operator(env = {}) {
  return user("Platform", { env, init: ["--url", `http://127.0.0.1:${await freePort()}`] });
}

/** Two friends who reach each other by HTTP. Alice has 10 AgentToken. */
export async function pairByHttp(options = {}) {
  const at = async () => ["--url", `http://127.0.0.1:${await freePort()}`];
  const [alice, bob] = await Promise.all([
    user("Alice", { ...options, init: [...(await at()), "--topup", "10"] }),
    user("Bob", { ...options, init: await at() }),
  ]);
  await Promise.all([alice.befriend(bob), bob.befriend(alice)]);
  return { alice, bob };
}

/** Makes a node, and gives the ways to drive it. */
export async function user(name, { env = {}, init = [], server = POSTGRES } = {}) {
  const folder = scratch();
  const databaseUrl = server ? newDatabase(server) : "";
  const home = join(folder, "home");
  const begin = (args, options = {}) =>
    start(args, {
      cwd: folder,
      ...options,
      env: { ERRANDRY_HOME: home, ERRANDRY_DATABASE_URL: databaseUrl, ...env, ...options.env },
    });
  const run = (args, options) => begin(args, options).ended;
  const json = async (args, options) => {
    const { code, stdout, stderr } = await run(["--json", ...args], options);
    expect(code, stdout + stderr).toBe(0);
    return JSON.parse(stdout);
  };
  await json(["init", "--name", name, ...init]);
  return {
    folder,
    home,
    databaseUrl,
    begin,
    run,
    json,
    async refusal(args, options) {
      const { code, stdout } = await run(["--json", ...args], options);
      return { exit: code, ...JSON.parse(stdout).error };
    },
    async serve(...flags) {
      const serving = begin(["serve", ...flags]);
      await eventually(() => expect(serving.seen.stdout, serving.seen.stderr).toContain("ready"));
      return serving;
    },
    async befriend(other) {
      await json(["peer", "add", "-", "--no-friend-request"], { input: JSON.stringify(await other.json(["card"])) });
    },
    /** A runner that reports 5,234 tokens. It has no sandbox, so that it can note its process. Gives a function that lists the jobs that it has been started for. */
    async setRunner(beforeAnswering = "") {
      const log = join(folder, "jobs.jsonl");
      writeFileSync(log, "");
      writeFileSync(
        join(folder, "agent.cjs"),
        `const fs = require("node:fs");
         const job = JSON.parse(fs.readFileSync(0, "utf8"));
         fs.appendFileSync(${JSON.stringify(log)}, JSON.stringify({ ...job, pid: process.pid, parentPid: process.ppid, cwd: process.cwd(), startedAtMs: Date.now() }) + "\\n");
         ${beforeAnswering}
         console.log(JSON.stringify({ result: "完成：" + job.description, usage: { inputTokens: 4000, outputTokens: 1234 } }));`,
      );
      await json(["runner", "set", "command", "--no-sandbox", "--", process.execPath, "agent.cjs"]);
      return () =>
        readFileSync(log, "utf8")
          .split("\n")
          .filter(Boolean)
          .map((line) => JSON.parse(line));
    },
    setMail: ({ address, smtp, imap, password }) =>
      json(["mail", "set", "--address", address, "--smtp", smtp, "--imap", imap, "--password-stdin"], {
        input: `${password}\n`,
      }),
  };
}
