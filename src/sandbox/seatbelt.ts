// The sandbox on macOS: a Seatbelt profile that denies all that it does not name.

import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { ancestorsOf, rulesOf, systemWith } from "./paths.js";
import { kill, spawnInGroup } from "./spawn.js";
import type { Policy, RunFolder, Sandbox, System } from "./types.js";

/** Marks a run's processes, unless one takes pains to drop it. */
export const RUN_VARIABLE = "ERRANDRY_RUN";

/** Not /System as a whole: /System/Volumes/Data is another way to every home folder. */
const SYSTEM = `/usr /bin /sbin /System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes
  /Library/Apple /Library/Developer /Library/Fonts /Library/Frameworks /Library/Java /Applications/Xcode.app /nix/store
  /etc/hosts /etc/localtime /etc/passwd /etc/protocols /etc/resolv.conf /etc/services /etc/ssl
  /var/db/timezone /var/db/mds /var/db/xcode_select_link /var/select`.split(/\s+/);

export const SYSTEM_ON_MACOS: System = systemWith(SYSTEM, ["/usr/local", "/opt/homebrew", "/opt/local"]);

/** Of sysctl, `kern.proc` and `kern.procargs2` stay closed: they show other processes, and their environments. */
const BASE = `(version 1)
(deny default)
(allow process-fork process-exec)
(allow signal process-info* (target same-sandbox))
(allow ipc-posix-sem)
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.") (sysctl-name-prefix "vm.")
  (sysctl-name-prefix "kern.os") (sysctl-name-prefix "kern.max") (sysctl-name-prefix "sysctl.")
  (sysctl-name "kern.argmax" "kern.boottime" "kern.hostname" "kern.ngroups" "kern.usrstack64" "kern.version"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.notification_center"
  "com.apple.system.opendirectoryd.membership" "com.apple.bsd.dirhelper" "com.apple.logd"))
(allow file-read* (literal "/" "/dev/random" "/dev/urandom"))
(allow file-read* file-write-data file-ioctl (literal "/dev/null" "/dev/zero" "/dev/dtracehelper") (subpath "/dev/fd"))
(allow file-read-metadata (literal "/dev" "/dev/stdin" "/dev/stdout" "/dev/stderr"))`;

/** Names and certificates are looked up by daemons. No other Unix socket is in reach. */
const NETWORK = `(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip "*:*"))
(allow system-socket)
(allow sysctl-read (sysctl-name-prefix "net."))
(allow mach-lookup (global-name "com.apple.networkd" "com.apple.trustd.agent" "com.apple.ocspd" "com.apple.SecurityServer"
  "com.apple.SystemConfiguration.configd" "com.apple.SystemConfiguration.DNSConfiguration"))`;

/** The arguments of `sandbox-exec`. Paths go in as parameters, so none can be read as a rule. The last rule that fits holds. */
export function profileFor(policy: Policy, folder: RunFolder): string[] {
  const { rules, links } = rulesOf(policy, SYSTEM_ON_MACOS, folder);
  const paths: string[] = [];
  const param = (path: string): string => `(param "P${paths.push(path) - 1}")`;
  const lines = rules.flatMap(({ path, access }) => {
    const below = `(subpath ${param(path)})`;
    return [
      `(${access === "none" ? "deny" : "allow"} file-read* file-map-executable ${below})`,
      `(${access === "write" ? "allow" : "deny"} file-write* ${below})`,
    ];
  });
  const shown = [...rules.filter(({ access }) => access !== "none"), ...links];
  for (const path of new Set([...links.map((link) => link.path), ...shown.flatMap((each) => ancestorsOf(each.path))]))
    lines.push(`(allow file-read-metadata (literal ${param(path)}))`);
  // Rules go by path, so a run that renamed a folder above a hidden one would expose it.
  for (const path of new Set(rules.flatMap((rule) => (rule.access === "none" ? ancestorsOf(rule.path) : []))))
    lines.push(`(deny file-write-unlink (literal ${param(path)}))`);
  const { network } = policy;
  if (network)
    lines.push(network === true ? NETWORK : `(allow network-outbound (remote ip "localhost:${network.port}"))`);
  return [...paths.flatMap((path, index) => ["-D", `P${index}=${path}`]), "-p", [BASE, ...lines].join("\n")];
}

/**
 * A run's processes, out of `ps -o pid,ppid,pgid,rss,command`. macOS has no namespace that would hold them, so they are
 * told by their group, their parents or their environment.
 */
export function membersIn(listing: string, leader: number, mark: string): { pid: number; memoryBytes: number }[] {
  const all = [...listing.matchAll(/^\s*(\d+)\s+(\d+)\s+(\d+)\s+(\d+)(.*)$/gm)].map(
    ([, pid, parent, group, kiB, rest]) => ({
      pid: Number(pid),
      parent: Number(parent),
      memoryBytes: Number(kiB) * 1024,
      isMarked: Number(group) === leader || `${rest} `.includes(` ${RUN_VARIABLE}=${mark} `),
    }),
  );
  const members = new Set(all.filter(({ isMarked }) => isMarked));
  for (const { pid } of members) for (const each of all) if (each.parent === pid) members.add(each);
  return [...members];
}

export const startInSeatbelt: Sandbox = (command, policy) => {
  const args = [...profileFor(policy, command.folder), "--", command.program, ...command.args];
  const { child, end: killGroup } = spawnInGroup({ ...command, program: "/usr/bin/sandbox-exec", args });
  const members = (): Promise<ReturnType<typeof membersIn>> =>
    promisify(execFile)("/bin/ps", ["-axwwE", "-o", "pid=,ppid=,pgid=,rss=,command="], { maxBuffer: 100_000_000 }).then(
      ({ stdout }) => membersIn(stdout, child.pid ?? -1, command.folder.work),
      () => [],
    );
  return {
    child,
    async measure() {
      const all = await members();
      return { processes: all.length, memoryBytes: all.reduce((sum, { memoryBytes }) => sum + memoryBytes, 0) };
    },
    async end() {
      // Listed first, while a child that has left the group can still be traced to its parent.
      const found = await members();
      await killGroup();
      for (const { pid } of found) kill(pid);
      for (const { pid } of await members()) kill(pid);
    },
  };
};
