// The files in a program's working folder: those that it is given, and those that it hands back.

import { mkdir, readFile, realpath, stat, writeFile } from "node:fs/promises";
import { basename, join, resolve, sep } from "node:path";
import { fail, messageOf } from "../base/error.js";
import { isObject } from "../base/json/json.js";
import { MAX_FILES } from "../file/files.js";
import { walk } from "../sandbox/folder.js";
import type { AnswerFile } from "./answer.js";
import type { JobFile, PastTask } from "./runner.js";

const GIVEN = "files";
const HANDED_BACK = "out";

/** Gives the files as the program is told of them. */
export async function writeInputFiles(
  folder: string,
  files: JobFile[],
  within: string = GIVEN,
): Promise<(Omit<JobFile, "bytes"> & { path: string })[]> {
  if (files.length > 0) await mkdir(join(folder, within), { recursive: true });
  return Promise.all(
    files.map(async ({ bytes, ...file }) => {
      const path = join(folder, within, file.name);
      await writeFile(path, bytes, { flag: "wx" });
      return { ...file, path };
    }),
  );
}

/** Gives the earlier tasks as the program is told of them. Each has its own folder under `history`. */
export function writeHistoryFiles(folder: string, history: PastTask[]): Promise<object[]> {
  return Promise.all(
    history.map(async (past, index) => {
      const own = join("history", String(index + 1));
      const files = await writeInputFiles(folder, past.files, join(own, GIVEN));
      return { ...past, files, resultFiles: await writeInputFiles(folder, past.resultFiles, join(own, HANDED_BACK)) };
    }),
  );
}

/** One more than may go back is enough to refuse them. */
async function pathsInOutFolder(folder: string): Promise<string[]> {
  const paths: string[] = [];
  for await (const { path, isFolder } of walk(join(folder, HANDED_BACK))) {
    if (!isFolder && paths.push(path) > MAX_FILES) break;
  }
  return paths.sort();
}

/**
 * The files that the answer lists, and failing a list those in `out`. A task's text may have talked the program into
 * naming one of the owner's own files, or into putting a link in place of the folder itself. So only what really lies
 * in the folder is read.
 */
export async function collectOutputFiles(folder: string, listed: unknown, maxFileBytes: number): Promise<AnswerFile[]> {
  const entries: unknown[] = listed == null ? await pathsInOutFolder(folder) : [listed].flat();
  if (entries.length > MAX_FILES) fail("files_too_many", { limit: MAX_FILES });
  const root = folder + sep;
  const files: AnswerFile[] = [];
  let sizeBytes = 0;
  for (const entry of entries) {
    const path = isObject(entry) ? entry.path : entry;
    if (typeof path !== "string") {
      files.push(entry as AnswerFile);
      continue;
    }
    const real = await realpath(resolve(folder, path)).catch((error: unknown) =>
      fail("file_unreadable", { path, detail: messageOf(error) }),
    );
    const found = await stat(real);
    if (!real.startsWith(root) || !found.isFile()) fail("file_outside_scratch", { path });
    sizeBytes += found.size;
    if (sizeBytes > maxFileBytes) fail("files_too_large", { limit: maxFileBytes });
    const name = isObject(entry) && typeof entry.name === "string" ? entry.name : basename(path);
    files.push({ name, content: await readFile(real) });
  }
  return files;
}
