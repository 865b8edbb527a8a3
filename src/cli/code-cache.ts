// Compiling is a third of a command's time, so V8's bytecode is kept between runs. `module.enableCompileCache` is missing
// from Node 20, and writes to a folder that all users share. This cache lies beside its script, so whoever can change it
// could change the script too, and it goes when the package does.

import { hash } from "node:crypto";
import { accessSync, constants, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import { Script } from "node:vm";

const CHECKSUM_BYTES = 20;

const checksumOf = (data: Buffer): Buffer => hash("sha1", data, "buffer");

/** V8 checks that the bytecode is of its own version and flags, but not that it is undamaged. */
function readCache(path: string): Buffer | undefined {
  try {
    const stored = readFileSync(path);
    const data = stored.subarray(CHECKSUM_BYTES);
    return checksumOf(data).equals(stored.subarray(0, CHECKSUM_BYTES)) ? data : undefined;
  } catch {
    return undefined;
  }
}

/** An install that is read-only, or a disk that is full, goes without. */
function writeCache(path: string, script: Script): void {
  const draft = `${path}.${process.pid}`;
  try {
    accessSync(dirname(path), constants.W_OK);
    const data = script.createCachedData();
    writeFileSync(draft, Buffer.concat([checksumOf(data), data]));
    renameSync(draft, path);
  } catch {
    if (existsSync(draft)) rmSync(draft);
  }
}

/**
 * Runs a script that scripts/bundle.mjs has made, and gives its exports. Cached bytecode cannot use `import()`, so the
 * script calls `load` in its place. The cache is written at exit, when it also has the functions that were called.
 */
export function runCached(path: string, load: (specifier: string) => Promise<unknown>): object {
  const cache = `${path}.${process.version}-${process.arch}.cache`;
  const cachedData = readCache(cache);
  const script = new Script(readFileSync(path, "latin1"), { filename: path, cachedData });
  if (!cachedData || script.cachedDataRejected) process.once("exit", () => writeCache(cache, script));
  const exports = {};
  script.runInThisContext()(exports, createRequire(path), path, load);
  return exports;
}
