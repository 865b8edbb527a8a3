// Compiles src/ and console/ into a fresh dist/, so that a deleted source file leaves nothing behind to be packed.
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";

rmSync("dist", { recursive: true, force: true });
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc"], { stdio: "inherit" });
await import("./write-methods.mjs");
execFileSync(process.execPath, ["node_modules/vite/bin/vite.js", "build", "console"], {
  stdio: "inherit",
  env: { ...process.env, NODE_ENV: "production" },
});
await import("./bundle.mjs");
