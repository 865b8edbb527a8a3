// Runs the benchmarks that are named, or all, one after another. It fails if any figure misses its target.

import { spawnSync } from "node:child_process";
import { cpus } from "node:os";
import { CLEAN_ENV } from "./support.mjs";

const ALL = ["echo", "postgres", "mail", "start", "size", "workflow", "mail-size", "sandbox"];

console.log(`Node ${process.versions.node} on ${cpus().length} cores of ${cpus()[0].model}`);
for (const name of process.argv.length > 2 ? process.argv.slice(2) : ALL) {
  if (spawnSync(process.execPath, [`bench/${name}.mjs`], { stdio: "inherit", env: CLEAN_ENV }).status !== 0)
    process.exitCode = 1;
}
