// Atomic file writes. Files are staged in a folder beside their place, and renamed only once they are on the disk. So a
// failure leaves nothing behind, and what was there stays as it was.

import * as fs from "node:fs/promises";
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
  const stage = await fs.mkdtemp(join(folder, ".errandry-partial-"));
  return work(stage).finally(() => fs.rm(stage, { recursive: true, force: true }));
}

/** Makes the folder for `work`. If that fails, the folders that were made for it go again, where they are empty. */
export async function withFolder<T>(folder: string, work: () => Promise<T>, mode?: number): Promise<T> {
  const first = await fs.mkdir(resolve(folder), { recursive: true, mode });
  try {
    return await work();
  } catch (error) {
    for (let made = resolve(folder); first && made.startsWith(first); made = dirname(made))
      await fs.rmdir(made).catch(() => {});
    throw error;
  }
}

export async function flush(path: string): Promise<void> {
  const handle = await fs.open(path, "r+");
  await handle.sync().finally(() => handle.close());
}

/** The file is its owner's alone, unless it replaces one that was not. A link is followed. */
export function writeWhole(path: string, text: Text, signal?: AbortSignal): Promise<void> {
  const write = async (): Promise<void> => {
    const earlier = await fs.stat(path).catch(() => null);
    // A pipe or a device, such as /dev/stdout, cannot be replaced.
    if (earlier && !earlier.isFile()) return fs.writeFile(path, text, { signal });
    if (earlier) await fs.access(path, fs.constants.W_OK);
    const target = earlier ? await fs.realpath(path) : path;
    await withStage(dirname(target), async (stage) => {
      const staged = join(stage, "file");
      await fs.writeFile(staged, text, { mode: PRIVATE, signal });
      await flush(staged);
      if (earlier) await fs.chmod(staged, earlier.mode);
      await fs.rename(staged, target);
    });
  };
  return write().catch(unwritable(path));
}

/** Moves each staged file to its place. If one cannot be, those before it are taken back. */
async function putInPlace(stage: string, paths: string[]): Promise<void> {
  const undoing: (() => Promise<unknown>)[] = [];
  try {
    for (const [index, path] of paths.entries()) {
      const earlier = await fs.lstat(path).catch(() => null);
      if (earlier && !earlier.isDirectory()) {
        const kept = join(stage, `earlier-${index}`);
        await fs.rename(path, kept);
        undoing.push(() => fs.rename(kept, path));
      }
      await fs.rename(join(stage, String(index)), path);
      if (!earlier) undoing.push(() => fs.rm(path));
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
        await fs.writeFile(join(stage, String(paths.length)), text, { mode: PRIVATE, signal, flush: true });
        paths.push(join(folder, name));
      }
      await putInPlace(stage, paths);
    });
  const inFolders = ([next, ...rest]: string[]): Promise<void> =>
    next === undefined ? write() : withFolder(join(folder, next), () => inFolders(rest));
  return inFolders([".", ...subfolders]).catch(unwritable(folder));
}
