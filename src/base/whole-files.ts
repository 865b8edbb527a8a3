// Files that are written whole or not at all. They are made in a folder beside their place, and get their names only
// once they are on the disk. So a failure leaves nothing behind, and what was there stays as it was.

import { constants } from "node:fs";
import {
  access,
  chmod,
  lstat,
  mkdir,
  mkdtemp,
  open,
  realpath,
  rename,
  rm,
  rmdir,
  stat,
  writeFile,
} from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { codeOf, fail, messageOf, NodeError } from "./error.js";

export type Text = string | AsyncIterable<string>;

const PRIVATE = 0o600;

/** For `catch`: what the system refused becomes an error with a remedy. */
export function unwritable(path: string): (error: unknown) => never {
  return (error) => {
    if (error instanceof NodeError) throw error;
    return codeOf(error) === "ABORT_ERR"
      ? fail("writing_stopped")
      : fail("file_unwritable", { path, detail: messageOf(error) });
  };
}

export function checkNotStopped(signal: AbortSignal | undefined): void {
  if (signal?.aborted) fail("writing_stopped");
}

/** Gives `work` a private folder inside `folder`, and removes it afterwards with whatever is left in it. */
export async function withStage<T>(folder: string, work: (stage: string) => Promise<T>): Promise<T> {
  const stage = await mkdtemp(join(folder, ".errandry-partial-"));
  return work(stage).finally(() => rm(stage, { recursive: true, force: true }));
}

/** Makes the folder for `work`. If that fails, the folders that were made for it go again, where they are empty. */
export async function withFolder<T>(folder: string, work: () => Promise<T>, mode?: number): Promise<T> {
  const first = await mkdir(resolve(folder), { recursive: true, mode });
  try {
    return await work();
  } catch (error) {
    for (let made = resolve(folder); first && made.startsWith(first); made = dirname(made))
      await rmdir(made).catch(() => {});
    throw error;
  }
}

export async function flush(path: string): Promise<void> {
  const handle = await open(path, "r+");
  await handle.sync().finally(() => handle.close());
}

/** The file is its owner's alone, unless it replaces one that was not. A link is followed. */
export function writeWhole(path: string, text: Text, signal?: AbortSignal): Promise<void> {
  const write = async (): Promise<void> => {
    const earlier = await stat(path).catch(() => null);
    // A pipe or a device, such as /dev/stdout, cannot be replaced.
    if (earlier && !earlier.isFile()) return writeFile(path, text, { signal });
    if (earlier) await access(path, constants.W_OK);
    const target = earlier ? await realpath(path) : path;
    await withStage(dirname(target), async (stage) => {
      const staged = join(stage, "file");
      await writeFile(staged, text, { mode: PRIVATE, signal });
      await flush(staged);
      if (earlier) await chmod(staged, earlier.mode);
      await rename(staged, target);
    });
  };
  return write().catch(unwritable(path));
}

/** Moves each staged file to its place. If one cannot be, those before it are taken back. */
async function putInPlace(stage: string, paths: string[]): Promise<void> {
  const undoing: (() => Promise<unknown>)[] = [];
  try {
    for (const [index, path] of paths.entries()) {
      const earlier = await lstat(path).catch(() => null);
      if (earlier && !earlier.isDirectory()) {
        const kept = join(stage, `earlier-${index}`);
        await rename(path, kept);
        undoing.push(() => rename(kept, path));
      }
      await rename(join(stage, String(index)), path);
      if (!earlier) undoing.push(() => rm(path));
    }
  } catch (error) {
    for (const undo of undoing.reverse()) await undo();
    throw error;
  }
}

/** Writes all the files that `files` gives, by their paths within `folder`, or none of them. */
export function writeAll(
  folder: string,
  subfolders: string[],
  files: AsyncIterable<[name: string, text: Text]>,
  signal?: AbortSignal,
): Promise<void> {
  const write = (): Promise<void> =>
    withStage(folder, async (stage) => {
      const paths: string[] = [];
      for await (const [name, text] of files) {
        await writeFile(join(stage, String(paths.length)), text, { mode: PRIVATE, signal, flush: true });
        paths.push(join(folder, name));
      }
      await putInPlace(stage, paths);
    });
  const within = ([next, ...rest]: string[]): Promise<void> =>
    next === undefined ? write() : withFolder(join(folder, next), () => within(rest));
  return within([".", ...subfolders]).catch(unwritable(folder));
}
