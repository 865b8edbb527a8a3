// The folder of one run, which goes when the run ends.

import { execFile } from "node:child_process";
import { lstat, mkdir, mkdtemp, opendir, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { codeOf, fail } from "../base/error.js";
import type { RunFolder } from "./types.js";

/** All runs lie in one folder, so that one rule hides them from each other. Others can guess its name, and get there first. */
async function folderOfRuns(): Promise<string> {
  const uid = process.getuid?.();
  const path = join(await realpath(tmpdir()), `errandry-tasks-${uid ?? "own"}`);
  await mkdir(path, { mode: 0o700, recursive: true });
  const found = await lstat(path);
  const isOurs = uid === undefined || (found.uid === uid && (found.mode & 0o077) === 0);
  return found.isDirectory() && isOurs ? path : fail("task_folder_taken", { path });
}

async function remove(path: string): Promise<void> {
  const removing = (): Promise<void> => rm(path, { recursive: true, force: true, maxRetries: 3 });
  // A program may leave folders that cannot be written, as Go's module cache is.
  await removing().catch(() => promisify(execFile)("chmod", ["-R", "u+rwx", path]).then(removing));
}

export async function inRunFolder<T>(work: (folder: RunFolder) => Promise<T>): Promise<T> {
  const root = await mkdtemp(join(await folderOfRuns(), "run-"));
  const folder = { root, work: join(root, "work"), temp: join(root, "temp") };
  try {
    await Promise.all([mkdir(folder.work), mkdir(folder.temp)]);
    return await work(folder);
  } finally {
    // A folder that will not go is no reason to lose the work.
    await remove(root).catch(() => {});
  }
}

/** All that lies below a folder, without following a link. What goes away meanwhile is left out. */
export async function* walk(folder: string): AsyncGenerator<{ path: string; isFolder: boolean; sizeBytes: number }> {
  const unlessGone = (error: unknown): null => {
    if (["ENOENT", "ENOTDIR"].includes(codeOf(error))) return null;
    throw error;
  };
  if (!(await lstat(folder).catch(unlessGone))?.isDirectory()) return;
  for await (const { name } of (await opendir(folder).catch(unlessGone)) ?? []) {
    const path = join(folder, name);
    const found = await lstat(path).catch(unlessGone);
    // An empty file takes a place on the disk too.
    if (found) yield { path, isFolder: found.isDirectory(), sizeBytes: Math.max(found.blocks * 512, found.blksize) };
    if (found?.isDirectory()) yield* walk(path);
  }
}
