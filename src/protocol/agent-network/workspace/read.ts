// Reads a workspace's files from the disk. One that is wrong is named, and stops the whole import.

import { existsSync } from "node:fs";
import { readdir, readFile, stat } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { savedText } from "../../../base/encoding.js";
import { codeOf, fail, messageOf, NodeError, type Problem, problem } from "../../../base/error.js";
import { DEFAULT_JSON_LIMITS, isObject, type Json } from "../../../base/json/json.js";
import { parsePasted } from "../../../base/json/pasted.js";
import type { StoredTask, Workspace } from "../../../workspace/types.js";
import { NAME } from "../codec/names.js";

const FOLDER = "agent-network";
const LIMITS = { ...DEFAULT_JSON_LIMITS, maxMessageBytes: 200_000_000 };

/** The folder that has `identity.json`, given either that or the workspace around it. */
export function folderOf(workspace: string): string {
  const given = resolve(workspace);
  const inner = join(given, FOLDER);
  const isItself = basename(given) === FOLDER || existsSync(join(given, "identity.json"));
  return isItself && !existsSync(join(inner, "identity.json")) ? given : inner;
}

function placed(error: unknown, place: Problem): never {
  if (!(error instanceof NodeError)) throw error;
  const { within } = error.problem;
  throw new NodeError({ ...error.problem, within: within ? { ...within, within: place } : place });
}

/** Null if there is no such file. */
export async function readPart<T>(path: string, read: (document: Json) => T): Promise<T | null> {
  try {
    const found = await stat(path);
    if (!found.isFile() || found.size > LIMITS.maxMessageBytes) throw new Error("it is no file of a usable size");
    return read(parsePasted(await savedText(await readFile(path)), LIMITS));
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return null;
    if (error instanceof NodeError) placed(error, problem("in_file", { path }));
    return fail("file_unreadable", { path, detail: messageOf(error) });
  }
}

async function readTasks(folder: string, read: (document: Json) => StoredTask | null): Promise<StoredTask[]> {
  const names = await readdir(folder).catch((error: unknown) =>
    codeOf(error) === "ENOENT" ? [] : fail("file_unreadable", { path: folder, detail: messageOf(error) }),
  );
  const tasks: StoredTask[] = [];
  // A name with a dot in front is the litter of an editor or of macOS.
  for (const name of names.filter((each) => /^[^.].*\.json$/i.test(each)).sort()) {
    const task = await readPart(join(folder, name), read);
    if (task) tasks.push(task);
  }
  return tasks.sort((a, b) => a.createdAtMs - b.createdAtMs);
}

/** With `peopleOnly`, it leaves out the ledger and the tasks. */
export async function readWorkspace(workspace: string, peopleOnly: boolean = false): Promise<Workspace> {
  const [{ friendEntries, readFriend, readProfile }, { readBooks }, { isTally, readStoredTask }] = await Promise.all([
    import("./people.js"),
    import("./ledger.js"),
    import("./task.js"),
  ]);
  const folder = folderOf(workspace);
  const profile =
    (await readPart(join(folder, "identity.json"), readProfile)) ?? fail("workspace_missing", { path: folder });
  const friends = await readPart(join(folder, "friends.json"), (document) => {
    const ids = new Set<string>();
    return friendEntries(document).map((entry, index) => {
      try {
        const friend = readFriend(entry);
        if (ids.size === ids.add(friend.card.id).size)
          fail("field_repeated", { field: "agentId", value: friend.card.id });
        return friend;
      } catch (error) {
        const agent = isObject(entry) && typeof entry.name === "string" ? entry.name : `friends.${index}`;
        return placed(error, problem("in_card", { agent }));
      }
    });
  });
  return {
    dialect: NAME,
    profile,
    friends: friends ?? [],
    books: peopleOnly ? null : await readPart(join(folder, "ledger.json"), readBooks),
    tasks: peopleOnly
      ? []
      : await readTasks(join(folder, "tasks"), (document) =>
          isTally(document) ? null : readStoredTask(document, Date.now()),
        ),
  };
}
