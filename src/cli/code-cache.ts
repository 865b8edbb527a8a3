// Compiling is a third of a command's time, so V8's bytecode is kept between runs. `module.enableCompileCache` is missing
// from Node 20, and writes to a folder that all users share. This cache lies beside its script, so whoever can change it
// could change the script too, and it goes when the package does.

import { createHash } from "node:crypto";
import { accessSync, constants, existsSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import { Script } from "node:vm";

const CHECKSUM_BYTES = 20;

const checksumOf = (data: Buffer, stamp: string): Buffer => createHash("sha1").update(stamp).update(data).digest();

/**
 * V8 checks that the bytecode is of its own version and flags, but not that it is undamaged. Of the script it checks only
 * the length, so the checksum covers `stamp`, which is when the script was last changed.
 */
function readCache(path: string, stamp: string): Buffer | undefined {
  try {
    const stored = readFileSync(path);
    const data = stored.subarray(CHECKSUM_BYTES);
    return checksumOf(data, stamp).equals(stored.subarray(0, CHECKSUM_BYTES)) ? data : undefined;
  } catch {
    return undefined;
  }
}

/** An install that is read-only, or a disk that is full, goes without. */
function writeCache(path: string, stamp: string, script: Script): void {
  const draft = `${path}.${process.pid}`;
  try {
    accessSync(dirname(path), constants.W_OK);
    const data = script.createCachedData();
    // It is code, so a loose umask must not let others change it.
    writeFileSync(draft, Buffer.concat([checksumOf(data, stamp), data]), { mode: 0o644 });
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
  const stamp = String(statSync(path).mtimeMs);
  const cachedData = readCache(cache, stamp);
  const script = new Script(readFileSync(path, "latin1"), { filename: path, cachedData });
  if (!cachedData || script.cachedDataRejected) process.once("exit", () => writeCache(cache, stamp, script));
  const exports = {};
  script.runInThisContext()(exports, createRequire(path), path, load);
  return exports;
}
