// Runs a program until it exits or is stopped: in a sandbox, within its ceilings, and with no process left behind.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { access, constants } from "node:fs/promises";
import { finished } from "node:stream/promises";
import { withTimeout } from "../base/async.js";
import { fail, messageOf, NodeError, type Problem, problem } from "../base/error.js";
import { SECOND_MS } from "../base/time.js";
import { startInBubblewrap, systemOnLinux } from "./bubblewrap.js";
import { RUN_VARIABLE, SYSTEM_ON_MACOS, startInSeatbelt } from "./seatbelt.js";
import { spawnInGroup, WINDOWS } from "./spawn.js";
import type { Ceilings, Command, Env, Policy, RunningProgram, Sandbox, System } from "./types.js";
import { watch } from "./watch.js";

const STDERR_TAIL_BYTES = 300;
/** For what is still in the pipes after the program's end, if some process that we cannot find holds them open. */
const LAST_OUTPUT_MS = 2 * SECOND_MS;
/** Without SystemRoot, few programs start on Windows. */
const ALWAYS_PASSED = WINDOWS ? ["PATH", "PATHEXT", "SystemRoot"] : ["PATH"];
/** On Windows, Python would read and write its pipes in the system's code page. */
const UTF8 = WINDOWS ? { PYTHONUTF8: "1", PYTHONIOENCODING: "utf-8" } : {};

const SANDBOXES: Partial<Record<NodeJS.Platform, { start: Sandbox; system(): System }>> = {
  linux: { start: startInBubblewrap, system: systemOnLinux },
  darwin: { start: startInSeatbelt, system: () => SYSTEM_ON_MACOS },
};

export interface Launch extends Command {
  input: string | Uint8Array;
  /** Null runs it with no sandbox. */
  policy: Policy | null;
}

export interface Exit {
  /** 0, another exit code, or the name of a signal. */
  status: number | string;
  stdout: Buffer;
  /** Only the last few hundred bytes. */
  stderr: string;
}

/** The named variables of this process's environment. */
export function inheritedEnv(names: readonly string[]): Env {
  return Object.fromEntries(names.flatMap((name) => (name in process.env ? [[name, process.env[name]]] : [])));
}

/** What every sandbox on this machine can read. */
export function systemHere(): System {
  return SANDBOXES[process.platform]?.system() ?? { shown: [], withheld: [] };
}

/**
 * If we are killed outright, the program would spend tokens beside its own next attempt, and its folder would stay.
 * This shell waits on a pipe from us, which the system closes however we die. Returns a function that stops it.
 */
function startWatchdog(pid: number | undefined, folder: string): () => void {
  if (WINDOWS || pid === undefined) return () => {};
  const script = 'read -r _; kill -s KILL -- "-$1"; chmod -R u+rwx "$2"; rm -rf "$2"';
  const watcher = spawn("/bin/sh", ["-c", script, "guard", String(pid), folder], {
    cwd: "/",
    detached: true,
    env: inheritedEnv(["PATH"]),
    stdio: ["pipe", "ignore", "ignore"],
  });
  watcher.on("error", () => {});
  return () => void watcher.kill("SIGKILL");
}

async function start({ policy, ...launch }: Launch, ceilings: Ceilings): Promise<RunningProgram> {
  const { work, temp } = launch.folder;
  const temporary = WINDOWS ? { TEMP: temp, TMP: temp } : {};
  const env = {
    ...inheritedEnv(ALWAYS_PASSED),
    ...UTF8,
    ...launch.env,
    ...temporary,
    TMPDIR: temp,
    [RUN_VARIABLE]: work,
  };
  await access(launch.program, constants.X_OK);
  if (!policy) return spawnInGroup({ ...launch, env });
  const sandbox = SANDBOXES[process.platform] ?? fail("sandbox_unsupported", { platform: process.platform });
  return sandbox.start({ ...launch, env }, policy, ceilings);
}

/** Fails if the program cannot start, or passes a ceiling. With no sandbox, only its output and its folder have one. */
export async function execute(launch: Launch, ceilings: Ceilings, signal: AbortSignal): Promise<Exit> {
  signal.throwIfAborted();
  const { program, input, folder } = launch;
  const notStarted = (error: unknown): never => {
    throw error instanceof NodeError
      ? error
      : new NodeError(problem("program_not_started", { program, detail: messageOf(error) }));
  };
  const running = await start(launch, ceilings).catch(notStarted);
  const { child } = running;
  const stopWatchdog = startWatchdog(child.pid, folder.root);
  let ending: Promise<void> | undefined;
  const end = (): Promise<void> => {
    ending ??= running.end();
    return ending;
  };
  let excess: Problem | undefined;
  const stopFor = (why: Problem): void => {
    excess ??= why;
    void end();
  };
  const output: Buffer[] = [];
  let stderr = Buffer.alloc(0);
  const drained = (["stdout", "stderr"] as const).map((name) => {
    let sizeBytes = 0;
    const stream = child[name]?.on("data", (chunk: Buffer) => {
      sizeBytes += chunk.length;
      if (sizeBytes > ceilings.maxOutputBytes) stopFor(problem("runner_flooded", { limit: ceilings.maxOutputBytes }));
      else if (name === "stdout") output.push(chunk);
      else stderr = Buffer.concat([stderr, chunk]).subarray(-STDERR_TAIL_BYTES);
    });
    return stream && finished(stream).catch(() => {});
  });
  // A program may exit without reading its input.
  child.stdin?.on("error", () => {}).end(input);
  const over = new AbortController();
  watch(running, folder, ceilings, over.signal, stopFor);
  signal.addEventListener("abort", end, { signal: over.signal });
  if (signal.aborted) void end();
  const [code, killedBy] = await once(child, "exit")
    .catch(notStarted)
    .finally(async () => {
      over.abort();
      // Its folder is read next, and nothing may still be there to swap a file for a link.
      await end();
      stopWatchdog();
      await withTimeout(LAST_OUTPUT_MS, Promise.all(drained), null);
      // After a stall the timer comes first, and the pipes get one more turn.
      await new Promise(setImmediate);
      for (const stream of child.stdio) stream?.destroy();
    });
  if (excess) throw new NodeError(excess);
  return { status: code ?? killedBy, stdout: Buffer.concat(output), stderr: stderr.toString().trim() };
}
