// Compiles src/ and console/ into a fresh dist/, so that a deleted source file leaves nothing behind to be packed.
import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, rmSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { build } from "rolldown";

rmSync("dist", { recursive: true, force: true });
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc"], { stdio: "inherit" });
await import("./write-methods.mjs");
execFileSync(process.execPath, ["node_modules/vite/bin/vite.js", "build", "console"], {
  stdio: "inherit",
  env: { ...process.env, NODE_ENV: "production" },
});

// Finding and reading hundreds of small modules is most of a command's time, so the two programs are bundled.
// Of the libraries, only those go in that every command loads, or that common ones load in many files. Each has its licence.
const BUNDLED = {
  kysely: "LICENSE",
  zod: "LICENSE",
  jose: "LICENSE.md",
  undici: "LICENSE",
  commander: "LICENSE",
  "big.js": "LICENCE.md",
  "ipaddr.js": "LICENSE",
};

/** Every command that opens a node loads these and all that they import, so together they are one file. */
const core = new Set(["api/open", "store/sqlite/store"].map((name) => resolve(`dist/${name}.js`)));
const coreChunk = { name: "core", test: (id) => core.has(id), includeDependenciesRecursively: true };

await build({
  input: { "cli/main": "dist/cli/main.js", "scripts/main": "dist/scripts/main.js" },
  platform: "node",
  checks: { ineffectiveDynamicImport: false },
  external: (id) => !id.startsWith(".") && !isAbsolute(id) && !Object.hasOwn(BUNDLED, id.split("/")[0]),
  output: {
    dir: "dist",
    chunkFileNames: "bundle/[name]-[hash].js",
    comments: false,
    codeSplitting: { groups: [coreChunk] },
  },
});
for (const [name, file] of Object.entries(BUNDLED))
  copyFileSync(`node_modules/${name}/${file}`, `dist/bundle/${name}.LICENSE`);
for (const program of ["dist/cli/main.js", "dist/scripts/main.js"]) chmodSync(program, 0o755);
