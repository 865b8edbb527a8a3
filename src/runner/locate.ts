import { statSync } from "node:fs";
import { resolve } from "node:path";
import which from "which";
import { fail } from "../base/error.js";

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/**
 * The command as it must be stored. It will run in a scratch folder, so the program is found now, and an argument
 * that names a file here, such as `agent.py`, becomes that file's full path.
 */
export function locateCommand(program: string, args: string[]): { program: string; args: string[] } {
  const found = which.sync(program, { nothrow: true }) ?? fail("program_not_found", { program });
  return { program: resolve(found), args: args.map((arg) => (/[./\\]/.test(arg) && isFile(arg) ? resolve(arg) : arg)) };
}
