import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { fileURLToPath } from "node:url";

/** A file that ships with the program. This module lies two folders down in `src/`, in `dist/` and in the bundle alike. */
export function inPackage(path: string): string {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

/** Windows' shells, and an MCP client's config on any system, pass `~` on as it is. */
export function withHome(path: string, home: string = homedir()): string {
  return path.replace(/^~(?=$|[\\/])/, () => home);
}

export function version(): string {
  return JSON.parse(readFileSync(inPackage("package.json"), "utf8")).version;
}
