// An agent gets a home folder of its own, into which only its owner's login is brought. The rest of what
// it keeps at home, such as its history and its instruction files, stays out of a peer's reach.

import { existsSync } from "node:fs";
import { cp, lstat, mkdir, readFile, realpath, stat, symlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { WINDOWS } from "../../sandbox/spawn.js";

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

/** The file that stands where a token was put, if that is no link to it. */
async function fileAt(place: string): Promise<Buffer | null> {
  const found = await lstat(place).catch(() => null);
  const isOwn = found?.isFile() && found.size <= MAX_LOGIN_BYTES && (await realpath(place)) === place;
  return isOwn ? readFile(place) : null;
}

/**
 * Puts the login into `home`, and returns a function that saves renewed tokens. An agent that saves by renaming a new
 * file into place has replaced our link, and not written through it.
 */
export async function linkLogin(login: LoginPart[], home: string): Promise<() => Promise<void>> {
  const tokens: { path: string; place: string; saved: Buffer | null }[] = [];
  for (const { path, at, access } of login.filter((part) => existsSync(part.path))) {
    if (at === undefined) continue;
    const place = join(home, at);
    await mkdir(dirname(place), { recursive: true });
    if (typeof access !== "string") await writeFile(place, access(await readFile(path, "utf8")), { mode: 0o600 });
    // On Windows, making a link takes an administrator.
    else if (WINDOWS) await cp(path, place, { recursive: true });
    else await symlink(path, place);
    if (access === "write" && (await stat(path)).isFile()) tokens.push({ path, place, saved: await fileAt(place) });
  }
  return async () => {
    for (const token of tokens) {
      const found = await fileAt(token.place);
      if (found && !token.saved?.equals(found) && existsSync(token.path)) await writeFile(token.path, found);
      token.saved = found;
    }
  };
}
