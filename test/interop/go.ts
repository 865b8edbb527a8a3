// The Go programs of this suite. Each is a folder of the module in go/, which pins what they import.

import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { installed } from "./lab.js";

/** Gives the program's path. It is built every time, since Go's own cache knows best what has changed. */
export async function goProgram(name) {
  const program = join(await installed("go", ":"), name);
  await promisify(execFile)("go", ["build", "-o", program, `./${name}`], { cwd: join(import.meta.dirname, "go") });
  return program;
}
