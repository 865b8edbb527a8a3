import { open, readFile, rm } from "node:fs/promises";
import { resolve } from "node:path";
import { unwritable, withFolder } from "../../base/atomic-files.js";
import { codeOf } from "../../base/error.js";
import { numberedName } from "../../file/files.js";
import type { GivenFile } from "../../file/types.js";

export const ANY_FILE = "application/octet-stream";

export interface SavedFile {
  name: string;
  sizeBytes: number;
  path: string;
}

/** Nothing is written over, and no link is followed. The same file saved again stays the one that it is. */
async function saveOne(folder: string, { name, bytes }: GivenFile, made: string[]): Promise<SavedFile> {
  for (let number = 1; ; number++) {
    const path = resolve(folder, numberedName(name, number));
    const handle = await open(path, "wx").catch((error: unknown) => {
      if (codeOf(error) !== "EEXIST") throw error;
    });
    if (handle) {
      made.push(path);
      await handle.writeFile(bytes).finally(() => handle.close());
    }
    if (handle || (await readFile(path).catch(() => null))?.equals(bytes))
      return { name, sizeBytes: bytes.length, path };
  }
}

/** All of them, or none. */
export function saveFiles(folder: string, files: GivenFile[]): Promise<SavedFile[]> {
  return withFolder(folder, async () => {
    const [saved, made]: [SavedFile[], string[]] = [[], []];
    try {
      for (const file of files) saved.push(await saveOne(folder, file, made));
      return saved;
    } catch (error) {
      for (const path of made) await rm(path);
      throw error;
    }
  }).catch(unwritable(folder));
}
