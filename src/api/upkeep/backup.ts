import { existsSync } from "node:fs";
import { rename, stat, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { checkNotStopped, flush, unwritable, withStage } from "../../base/atomic-files.js";
import { codeOf, type Explanation, explain, fail, problem } from "../../base/error.js";
import type { Context } from "../../runtime/context.js";

export interface Backup {
  file: string;
  bytes: number;
  /** That the master key is not in it, and where that is. */
  warning: Explanation;
}

/** The copy gets its name only once it is whole and on the disk, so a file by that name can be trusted. */
export async function backUp({ store, vault, lang }: Context, given: string, signal?: AbortSignal): Promise<Backup> {
  const file = resolve(given);
  const checkFree = (): void => void (existsSync(file) && fail("file_exists", { path: file }));
  checkFree();
  await withStage(dirname(file), async (stage) => {
    const copy = join(stage, "copy");
    await writeFile(copy, "", { mode: 0o600 });
    await store.copyTo(copy).catch((error: Error) => {
      throw codeOf(error) === "store_failed" ? error.cause : error;
    });
    await flush(copy);
    checkNotStopped(signal);
    checkFree();
    await rename(copy, file);
  }).catch(unwritable(file));
  const warning = explain(problem("backup_lacks_key", { path: vault.keyPath }), lang);
  return { file, bytes: (await stat(file)).size, warning };
}
