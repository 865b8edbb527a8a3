// A login helper is the owner's own command that prints a key. It needs what a sandbox hides, such as their password
// manager, and no word of a task reaches it. So the node runs it, and the agent gets only what it has printed.

import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import which from "which";
import { abortAfter } from "../../base/async.js";
import { fail } from "../../base/error.js";
import { withHome } from "../../base/paths.js";
import { decodeText } from "../../base/text.js";
import { SECOND_MS } from "../../base/time.js";
import { execute } from "../../sandbox/execute.js";
import { inRunFolder } from "../../sandbox/folder.js";
import { isWithin, realPathsOf, trace } from "../../sandbox/paths.js";
import { WINDOWS } from "../../sandbox/spawn.js";
import type { Ceilings } from "../../sandbox/types.js";

const MAX_HELPER_SECONDS = 60;
const MAX_PRINTED_BYTES = 100_000;

export interface Helper {
  /** The setting that names it. Its command line may hold a secret, and is never shown. */
  setting: string;
  /** The files that the setting may come from. */
  sources: string[];
  command: string[];
  cwd?: string;
}

export function inShell(line: string): string[] {
  return WINDOWS ? ["cmd", "/d", "/c", line] : ["/bin/sh", "-c", line];
}

/** Its program and whatever its command line names, as far as that shows without running it. */
function pathsOf({ command, cwd = homedir() }: Helper): string[] {
  return command
    .flatMap((arg) => [arg, ...arg.replace(/["']/g, "").split(/[\s;|&<>()=`]+/)])
    .filter(Boolean)
    .map((word) => withHome(word.replace(/^\$(HOME\b|\{HOME\})/, "~")))
    .flatMap((word) => [resolve(cwd, word), which.sync(word, { nothrow: true }) ?? []].flat());
}

/** A task that could change a helper would have its own command run outside the sandbox. */
export function checkUnwritable(helper: Helper, writable: string[]): void {
  const granted = realPathsOf(writable);
  for (const path of granted.length > 0 ? [...helper.sources, ...pathsOf(helper)] : []) {
    // A file that is missing now can be made in its folder.
    const found = trace(path) ?? trace(dirname(path));
    const places = found ? [path, found.real, ...found.links.map((link) => link.path)] : [path];
    const grant = granted.find((each) => places.some((place) => isWithin(place, each)));
    if (grant) fail("login_helper_writable", { setting: helper.setting, grant });
  }
}

export function printedBy(helper: Helper, ceilings: Ceilings, signal: AbortSignal): Promise<string> {
  const { setting, command, cwd = homedir() } = helper;
  const [name = "", ...args] = command;
  const program =
    which.sync(name, { nothrow: true }) ?? fail("login_helper_failed", { setting, status: "ENOENT", detail: name });
  const env = Object.fromEntries(Object.entries(process.env).filter(([each]) => !each.startsWith("ERRANDRY_")));
  return inRunFolder(async (folder) => {
    const { status, stdout, stderr } = await execute(
      { program, args, env, input: "", folder: { ...folder, work: cwd }, policy: null },
      { ...ceilings, maxOutputBytes: MAX_PRINTED_BYTES },
      abortAfter(signal, MAX_HELPER_SECONDS * SECOND_MS),
    );
    const printed = decodeText(stdout).trim();
    return status === 0 && printed !== "" ? printed : fail("login_helper_failed", { setting, status, detail: stderr });
  });
}
