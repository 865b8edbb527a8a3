// Runners that will not keep within bounds, or will not die.

import { randomInt } from "node:crypto";
import { existsSync, readlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { pairByHttp } from "../support/cli.js";
import { eventually } from "../support/scratch.js";
import { friends, processesWith } from "./lab.js";

/** It first starts a process that has left its session, its parent, its variables and its folder. */
function escaping(then) {
  const mark = `99.${randomInt(1e9)}`;
  const leaving = `child_process.execSync("cd /; env -i setsid sleep ${mark} >/dev/null 2>&1 &");`;
  return { mark, args: ["-e", `${leaving} const sleep = () => child_process.spawn("sleep", ["${mark}"]); ${then}`] };
}

const LINGER = "setInterval(() => {}, 1000)";

test.each([
  ["memory", "maxRunMemoryBytes", 200e6, `globalThis.kept = Buffer.alloc(300e6, 1); ${LINGER}`],
  ["processes", "maxRunProcesses", 20, "for (let count = 0; count < 30; count++) sleep()"],
  [
    "disk",
    "maxRunDiskBytes",
    5e6,
    `for (const at of ["a", "/tmp/b", "/dev/shm/c"]) fs.writeFileSync(at, Buffer.alloc(2e6)); ${LINGER}`,
  ],
  ["output", "maxMessageBytes", 1e5, `console.log("x".repeat(2e5)); ${LINGER}`],
])(
  "a runner that passes its ceiling of %s is stopped whole, and nothing is billed",
  async (_what, name, limit, then) => {
    const { mark, args } = escaping(then);
    const { bob, ask } = await friends({ args });
    await bob.node.config.set(name, limit);
    const error = { message: expect.stringContaining(String(limit)) };
    expect(await ask()).toMatchObject({ status: "failed", error, bill: null });
    expect(processesWith(mark)).toEqual([]);
  },
);

test("memory that forks share counts once", async () => {
  const script = `import os, time
kept = b"x" * 60_000_000
if all([os.fork(), os.fork(), os.fork()]): time.sleep(0.6); print("Done.")
else: time.sleep(9)`;
  const { bob, ask } = await friends({ program: "python3", args: ["-c", script] });
  await bob.node.config.set("maxRunMemoryBytes", 200e6);
  expect(await ask()).toMatchObject({ status: "completed" });
});

test("a runner that answers leaves nothing running", async () => {
  const { mark, args } = escaping('console.log("Done.")');
  expect(await (await friends({ args })).ask()).toMatchObject({ status: "completed" });
  expect(processesWith(mark)).toEqual([]);
});

test("when the node is killed outright, the sandbox and its folder go too", async () => {
  const { mark, args } = escaping(LINGER);
  const { alice, bob } = await pairByHttp();
  await bob.json(["runner", "set", "command", "--", process.execPath, ...args]);
  const serving = await bob.serve();
  await alice.json(["delegate", "--to", "Bob", "Linger"]);
  await eventually(() => expect(processesWith(`sleep\0${mark}`)).toHaveLength(1));
  const folder = processesWith(mark)
    .map((pid) => readlinkSync(`/proc/${pid}/cwd`))
    .find((path) => path.endsWith("/work"));
  expect(existsSync(folder)).toBe(true);
  await serving.stop("SIGKILL");
  await eventually(() => expect([processesWith(mark), existsSync(folder)]).toEqual([[], false]));
});
