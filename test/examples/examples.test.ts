// Runs the guests in examples/ as the docs do. One of them needs python3.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { operator } from "../support/cli.js";
import { freePort, scratch } from "../support/scratch.js";

/** Starts a guest, and gives the first line that it prints. */
async function firstLine(program, args, options) {
  const child = spawn(program, args, { ...options, stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  onTestFinished(() => child.kill("SIGKILL") && exited);
  const [line] = await Promise.race([
    once(createInterface(child.stdout), "line"),
    exited.then(() => expect.unreachable()),
  ]);
  return line;
}

test("the guest on the library prints a card that a host can use as it stands", async () => {
  const [host, cwd] = [await operator(), scratch()];
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(process.cwd(), join(cwd, "node_modules/errandry"), "junction");
  copyFileSync("examples/guest.mjs", join(cwd, "guest.mjs"));
  const { agentId, url } = await host.json(["status"]);
  const card = await firstLine(process.execPath, ["guest.mjs", agentId, url, String(await freePort())], { cwd });
  await host.json(["peer", "add", "-"], { input: card });
  const task = await host.json([
    "delegate",
    "--capability",
    "word-count",
    "--input",
    '{"text": "one two three"}',
    "--wait",
  ]);
  expect(task.output).toEqual({ words: 3 });
});

test("the guest in Python reads every page of its customer's records, and no one else's", async () => {
  const env = { COUNTER_KEY: "a-key-for-the-counter" };
  const [host, port] = [await operator(env), String(await freePort())];
  await firstLine("python3", ["examples/guest.py", (await host.json(["status"])).url, port], {
    env: { PATH: process.env.PATH, ...env },
  });
  await host.json(["customer", "add", "acme"]);
  const registry = readFileSync("examples/agent_registry.json", "utf8").replace("7422", port);
  await host.json(["registry", "load", "-", "--customer", "acme"], { input: registry });
  await host.json(["data", "put", "orders", resolve("examples/orders.csv"), "--customer", "acme"]);
  await host.json(["data", "put", "城市", "-", "--public"], { input: `city\n${"杭州\nLyon\n".repeat(1200)}` });
  const count = async (collection, ...flags) => {
    const input = JSON.stringify({ collection, word: "杭州" });
    const { stdout } = await host.run([
      "--json",
      "delegate",
      "--capability",
      "record-count",
      "--input",
      input,
      "--wait",
      ...flags,
    ]);
    const { output, error } = JSON.parse(stdout);
    return output?.count ?? error.code;
  };
  expect(await count("customers/acme/orders", "--customer", "acme")).toBe(2);
  expect([await count("public/城市"), await count("customers/acme/orders")]).toEqual([1200, "DATA_ACCESS_DENIED"]);
});
