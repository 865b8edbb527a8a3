// The published types, as a program that imports the package meets them.

import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "./support/scratch.js";

test("a strict program compiles against them, with every declaration checked", () => {
  const file = join(scratch(), "program.mts");
  writeFileSync(
    file,
    `import { openNode, type Task } from ${JSON.stringify(resolve("dist/index.js"))};
    const node = await openNode();
    const { taskId } = await node.delegate({ to: "Bob", description: "Hello", budget: 2 });
    export const task: Task = await node.tasks.wait(taskId, { timeoutMs: 1000 });
    // @ts-expect-error
    await node.tasks.cancel(taskId, { raeson: "Too late" });`,
  );
  const flags = "--ignoreConfig --noEmit --strict --module nodenext --target es2023 --types node".split(" ");
  const { status, stdout } = spawnSync(process.execPath, ["node_modules/typescript/bin/tsc", ...flags, file]);
  expect({ status, stdout: String(stdout) }).toEqual({ status: 0, stdout: "" });
});

test("a method has its comment, those of its options, and its parameters' names", () => {
  const types = readFileSync("dist/api/node.d.ts", "utf8");
  expect(types).toMatch(/frees its hold\.(.*\n \*)+\/\nreadonly cancel: .*\[id: 0, options\?: 0\]/);
  expect(types).toContain("@param options.budget In AgentToken");
  expect(types).toMatch(/ bind: .*\[customer: 0, peer: 0\]/);
});
