// An agent in a sandbox gets a home folder of its own, into which only its owner's login is brought. The rest of what
// it keeps at home, such as its history and its instruction files, stays out of a peer's reach.

import { existsSync } from "node:fs";
import { lstat, mkdir, readFile, realpath, symlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";

const MAX_LOGIN_BYTES = 1_000_000;

export interface LoginPart {
  /** Where the owner has it. */
  path: string;
  /** Where the agent looks for it, from its home folder. Without this, it looks at `path`. */
  at?: string;
  /**
   * `write` is for a token that the agent renews: the old one stops working, so the owner's own copy has to change too.
   * A function takes what the login needs out of a file that holds more.
   */
  access: "read" | "write" | ((whole: string) => string);
}

export function grantsFor(login: LoginPart[]): { read: string[]; write: string[] } {
  const paths = (wanted: string): string[] =>
    login.flatMap(({ path, access }) => (access === wanted && existsSync(path) ? path : []));
  return { read: paths("read"), write: paths("write") };
}

export async function bringIn(login: LoginPart[], home: string): Promise<void> {
  for (const { path, at, access } of login.filter((part) => existsSync(part.path))) {
    if (at === undefined) continue;
    const place = join(home, at);
    await mkdir(dirname(place), { recursive: true });
    if (typeof access === "string") await symlink(path, place);
    else await writeFile(place, access(await readFile(path, "utf8")), { mode: 0o600 });
  }
}

/** An agent that saves by renaming a new file into place has replaced our link, and not written through it. */
export async function takeBack(login: LoginPart[], home: string): Promise<void> {
  for (const { path, at = "" } of login.filter((part) => part.access === "write" && existsSync(part.path))) {
    const place = join(home, at);
    const found = await lstat(place).catch(() => null);
    const isRenewed = found?.isFile() && found.size <= MAX_LOGIN_BYTES && (await realpath(place)) === place;
    if (isRenewed && (await lstat(await realpath(path))).isFile()) await writeFile(path, await readFile(place));
  }
}
