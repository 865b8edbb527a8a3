// The sandbox on Linux: namespaces of its own, and a file system that holds only what it was given.

import { readdirSync, readFileSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import which from "which";
import { fail } from "../base/error.js";
import { ancestorsOf, isWithin, orElse, type Rule, ruleFor, rulesOf, systemWith } from "./paths.js";
import { spawnInGroup } from "./spawn.js";
import type { Policy, RunFolder, RunningProgram, Sandbox, System } from "./types.js";
import { servePort, wrappersFor } from "./wrappers.js";

const SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"];
const PREFIXES = ["/usr/local", "/home/linuxbrew/.linuxbrew"];
/** /etc also holds services' keys and environment files, ours among them, so only what programs need of it is named. */
const SETTINGS = `alternatives ca-certificates crypto-policies fonts gai.conf group host.conf hosts ld.so.cache
  libreoffice localtime matplotlibrc mime.types nsswitch.conf os-release passwd pki/ca-trust pki/tls/cert.pem
  pki/tls/certs pki/tls/openssl.cnf protocols resolv.conf services ssl/ca-bundle.pem ssl/cert.pem ssl/certs
  ssl/openssl.cnf texmf timezone`.split(/\s+/);
const VERSIONED_SETTINGS = /^(java|python3|ImageMagick|chromium|perl$|R$|ld-musl)/;
const INFO_FD = 3;
const CHANNEL_FD = 4;
const GONE_POLL_MS = 1;
const MAX_GONE_POLLS = 10_000;

export function systemOnLinux(): System {
  const versioned = readdirSync("/etc").filter((name) => VERSIONED_SETTINGS.test(name));
  return systemWith([...SYSTEM, ...[...SETTINGS, ...versioned].map((name) => `/etc/${name}`)], PREFIXES);
}

/**
 * The folders to bind onto themselves, since a mount point cannot be renamed. Without these, a run could move a hidden
 * folder to where the next run would see it.
 */
function pinsFor(rules: Rule[], { path }: Rule): string[] {
  const outer = ruleFor(rules, dirname(path));
  if (outer?.access !== "write") return [];
  return ancestorsOf(path)
    .filter((folder) => folder !== outer.path && isWithin(folder, outer.path))
    .reverse();
}

function mountsFor(policy: Policy, folder: RunFolder): string[] {
  const { rules, links } = rulesOf(policy, systemOnLinux(), folder);
  const mounts: [path: string, ...args: string[]][] = [
    ["/proc", "--proc"],
    ["/dev", "--dev"],
    ["/dev/shm", "--bind", folder.temp],
  ];
  const sealed = ["/dev"];
  const cover = (path: string): void => {
    mounts.push([path, "--tmpfs"]);
    sealed.push(path);
  };
  if ((ruleFor(rules, "/tmp")?.access ?? "none") === "none") {
    // Many programs know no other place than /tmp. The way to a path that is granted below it must not be writable too.
    mounts.push(["/tmp", "--bind", folder.temp]);
    const below = [...rules, ...links].flatMap(({ path }) => ancestorsOf(path).filter((up) => dirname(up) === "/tmp"));
    for (const path of new Set(below)) if (!ruleFor(rules, path)) cover(path);
  }
  for (const path of new Set(rules.flatMap((rule) => pinsFor(rules, rule)))) mounts.push([path, "--bind", path]);
  for (const { path, access } of rules) {
    if (access === "none") cover(path);
    else mounts.push([path, access === "read" ? "--ro-bind" : "--bind", path]);
  }
  for (const { path, target } of links) mounts.push([path, "--symlink", target]);
  return [
    ...mounts.sort(([one], [other]) => one.length - other.length).flatMap(([path, ...args]) => [...args, path]),
    ...[...sealed, ...(ruleFor(rules, "/") ? [] : ["/"])].flatMap((path) => ["--remount-ro", path]),
  ];
}

/** Empty once the process has ended. */
function statusOf(folder: string): string {
  return orElse(() => readFileSync(`${folder}/status`, "latin1"), "");
}

function bytesIn(texts: string[], fields: RegExp): number {
  return texts.flatMap((text) => [...text.matchAll(fields)]).reduce((sum, [, kiB]) => sum + Number(kiB) * 1024, 0);
}

/**
 * `init` is the sandbox's first process, whose /proc lists its processes and no others. Mapped files are left out,
 * since the kernel can drop those. Forks share their pages, but counting each page once is slow, so that is done only
 * above `exactAboveBytes`.
 */
async function usageOf(init: number, exactAboveBytes: number): ReturnType<RunningProgram["measure"]> {
  const proc = `/proc/${init}/root/proc`;
  // Until it is set up, it still has the machine's.
  if (statSync(proc).dev === statSync("/proc").dev) return null;
  const folders = readdirSync(proc).flatMap((name) => (/^\d+$/.test(name) && name !== "1" ? `${proc}/${name}` : []));
  const resident = (some: string[]): number => bytesIn(some.map(statusOf), /^(?:RssAnon|RssShmem|VmSwap):\s*(\d+)/gm);
  let memoryBytes = resident(folders);
  if (memoryBytes > exactAboveBytes) {
    memoryBytes = 0;
    for (const folder of folders) {
      // A process can close this file to us, and then counts in full.
      const shares = await readFile(`${folder}/smaps_rollup`, "latin1").catch(() => "");
      memoryBytes += bytesIn([shares], /^(?:Pss_Anon|Pss_Shmem|SwapPss):\s*(\d+)/gm) || resident([folder]);
    }
  }
  return { processes: folders.length, memoryBytes };
}

async function untilGone(pid: number): Promise<void> {
  for (let polls = 0; polls < MAX_GONE_POLLS && /^State:\s*[^ZX\s]/m.test(statusOf(`/proc/${pid}`)); polls++)
    await setTimeout(GONE_POLL_MS);
}

export const startInBubblewrap: Sandbox = (command, policy, { maxRunProcesses, maxRunMemoryBytes }) => {
  const bwrap = which.sync("bwrap", { nothrow: true }) ?? fail("sandbox_missing");
  const { network } = policy;
  const port = typeof network === "object" ? network.port : null;
  const wrappers = wrappersFor(maxRunProcesses, network, CHANNEL_FD);
  const read = [...policy.read, ...wrappers.map(([program]) => program)];
  const args = [
    ["--unshare-all", "--die-with-parent", "--info-fd", String(INFO_FD), "--chdir", command.folder.work],
    network === true ? ["--share-net"] : [],
    // Root keeps only what it needs to make a sandbox of its own inside ours, as Codex does.
    process.getuid?.() === 0 ? ["--cap-drop", "ALL", "--cap-add", "CAP_SETFCAP"] : [],
    mountsFor({ ...policy, read }, command.folder),
    ["--"],
    wrappers.flat(),
    [command.program, ...command.args],
  ].flat();
  const { child, end: killGroup } = spawnInGroup({ ...command, program: bwrap, args }, [
    ...(["pipe", "pipe", "pipe", "pipe"] as const),
    port === null ? "ignore" : "ipc",
  ]);
  const closePort = port === null ? null : servePort(child, port);
  const init = text(child.stdio[INFO_FD] as Readable)
    .then((info) => Number(JSON.parse(info)["child-pid"]))
    .catch(() => null);
  return {
    child,
    measure: () => init.then((pid) => (pid === null ? null : usageOf(pid, maxRunMemoryBytes))).catch(() => null),
    // The first process of the sandbox is in our group. The kernel kills all the others with it, and lets it go last.
    async end() {
      await killGroup();
      closePort?.();
      const pid = await init;
      if (pid) await untilGone(pid);
    },
  };
};
