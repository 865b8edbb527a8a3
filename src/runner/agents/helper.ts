// A login helper is the owner's own command that prints a key. It needs what a sandbox hides, such as their password
// manager, and no word of a task reaches it. So the node runs it, and the agent gets only what it has printed.

import { homedir } from "node:os";
import which from "which";
import { fail } from "../../base/error.js";
import { decodeText } from "../../base/text.js";
import { SECOND_MS } from "../../base/time.js";
import { limited } from "../../base/within.js";
import { WINDOWS } from "../../sandbox/bare.js";
import { execute } from "../../sandbox/execute.js";
import { inRunFolder } from "../../sandbox/folder.js";
import type { Ceilings } from "../../sandbox/types.js";

const MAX_HELPER_SECONDS = 60;
const MAX_PRINTED_BYTES = 100_000;

export interface Helper {
  /** The setting that names it. Its command line may hold a secret, and is never shown. */
  setting: string;
  command: string[];
  cwd?: string;
}

export function inShell(line: string): string[] {
  return WINDOWS ? ["cmd", "/d", "/c", line] : ["/bin/sh", "-c", line];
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
      limited(signal, MAX_HELPER_SECONDS * SECOND_MS),
    );
    const printed = decodeText(stdout).trim();
    return status === 0 && printed !== "" ? printed : fail("login_helper_failed", { setting, status, detail: stderr });
  });
}
