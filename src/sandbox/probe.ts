// Whether a sandbox can be made here. Only starting one tells: a kernel or a container may forbid what is installed.

import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { abortAfter } from "../base/async.js";
import { type Problem, problem, problemOf } from "../base/error.js";
import { SECOND_MS } from "../base/time.js";
import { execute } from "./execute.js";
import { inRunFolder } from "./folder.js";

const PROBE_MS = 30 * SECOND_MS;
/** A package may come or go while the node runs. */
const CACHED_FOR_MS = 5 * SECOND_MS;
const CEILINGS = { maxOutputBytes: 1e6, maxRunMemoryBytes: 1e9, maxRunProcesses: 256, maxRunDiskBytes: 1e6 };

async function diagnose(detail: string): Promise<Problem> {
  if (process.platform !== "linux") return problem("sandbox_refused", { detail });
  if (existsSync("/.dockerenv") || existsSync("/run/.containerenv")) return problem("sandbox_in_container", { detail });
  const rule = await readFile("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "utf8").catch(() => "");
  return problem(rule.trim() === "1" ? "sandbox_apparmor" : "sandbox_no_namespaces", { detail });
}

function probe(): Promise<Problem | null> {
  return inRunFolder(async (folder) => {
    const policy = { read: [], write: [], hidden: [], network: false };
    const [program, args] = process.platform === "win32" ? [process.execPath, []] : ["/bin/sh", ["-c", ":"]];
    const launch = { program, args, env: {}, input: "", folder, policy };
    const { status, stderr } = await execute(launch, CEILINGS, abortAfter(new AbortController().signal, PROBE_MS));
    return status === 0 ? null : diagnose(stderr || String(status));
  }).catch(problemOf);
}

let latest: { path: string | undefined; atMs: number; answer: Promise<Problem | null> } | undefined;

/** Null if one can. */
export function whyNoSandbox(): Promise<Problem | null> {
  const [path, atMs] = [process.env.PATH, performance.now()];
  if (!latest || latest.path !== path || atMs - latest.atMs > CACHED_FOR_MS) latest = { path, atMs, answer: probe() };
  return latest.answer;
}
