// Starts a program as the leader of a process group. With no sandbox, that group is all of it that can be found.

import { type ChildProcess, type StdioOptions, spawnSync } from "node:child_process";
import spawn from "cross-spawn";
import type { Command, RunningProgram } from "./types.js";

export const WINDOWS = process.platform === "win32";

export function kill(pid: number): void {
  try {
    process.kill(pid, "SIGKILL");
  } catch {
    // It has ended already.
  }
}

function killGroup({ pid, exitCode }: ChildProcess): void {
  if (pid === undefined) return;
  if (!WINDOWS) kill(-pid);
  // Windows traces children by a parent that still runs, and soon gives its id to another process.
  else if (exitCode === null)
    spawnSync("taskkill", ["/pid", String(pid), "/t", "/f"], { stdio: "ignore", windowsHide: true });
}

/** Its own session keeps it from the owner's terminal too. */
export function spawnInGroup({ program, args, env, folder }: Command, stdio: StdioOptions = "pipe"): RunningProgram {
  const child = spawn(program, args, { cwd: folder.work, env, detached: !WINDOWS, stdio, windowsHide: true });
  return { child, measure: async () => null, end: async () => killGroup(child) };
}
