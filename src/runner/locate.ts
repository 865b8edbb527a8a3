import { existsSync } from "node:fs";
import { resolve } from "node:path";
import which from "which";
import { fail } from "../base/error.js";

/** A bare word may be a subcommand, whatever lies here under that name. `.` goes on meaning the task's folder. */
function located(arg: string): string {
  return /[./\\]/.test(arg) && !/^[./\\]+$/.test(arg) && existsSync(arg) ? resolve(arg) : arg;
}

/**
 * The command as it must be stored. It will run in its task's folder, so the program is found now, and an argument
 * that names a file or a folder here, such as `agent.py` or `./notes`, becomes its full path.
 */
export function locateCommand(program: string, args: string[]): { program: string; args: string[] } {
  const found = which.sync(program, { nothrow: true }) ?? fail("program_not_found", { program });
  return { program: resolve(found), args: args.map(located) };
}
