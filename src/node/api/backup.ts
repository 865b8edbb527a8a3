import { existsSync } from "node:fs";
import { open, rename, rm, stat } from "node:fs/promises";
import { resolve } from "node:path";
import { codeOf, type Explanation, explain, fail, messageOf, NodeError, problem } from "../../base/error.js";
import type { Context } from "../context.js";

export interface Backup {
  file: string;
  bytes: number;
  /** That the master key is not in it, and where that is. */
  warning: Explanation;
}

/** The copy gets its name only once it is whole and on the disk, so a file by that name can be trusted. */
export async function backUp({ store, vault, world, lang }: Context, given: string): Promise<Backup> {
  const file = resolve(given);
  if (existsSync(file)) fail("file_exists", { path: file });
  const partial = `${file}.${world.newId().slice(0, 8)}.partial`;
  try {
    const handle = await open(partial, "wx", 0o600);
    await store
      .copyTo(partial)
      .then(() => handle.sync())
      .finally(() => handle.close());
    await rename(partial, file);
  } catch (error) {
    await rm(partial, { force: true }).catch(() => {});
    if (codeOf(error) === "backup_is_postgres") throw error;
    const cause = error instanceof NodeError ? error.cause : error;
    fail("file_unwritable", { path: file, detail: messageOf(cause) });
  }
  const warning = explain(problem("backup_lacks_key", { path: vault.keyPath }), lang);
  return { file, bytes: (await stat(file)).size, warning };
}
