// Limits that bubblewrap has no option for. Two wrappers set them inside the sandbox, and then exec the real program:
// prlimit, and Perl, which can make any system call and starts in a few milliseconds.

import { readFileSync } from "node:fs";
import { endianness, release } from "node:os";
import which from "which";
import { fail } from "../base/error.js";
import { socketHandover } from "./forward.js";
import type { Policy } from "./types.js";

/** The kernel's limit counts threads, so it is only a backstop for a fork bomb, between two of our own counts. */
const THREADS_OF_A_PROCESS = 16;

/** If the machine does run out of memory, the kernel takes the run first, and not the node. */
const KILLED_FIRST = 'open(my $score, ">", "/proc/self/oom_score_adj"); print $score 1000; close $score;';

/**
 * Abstract Unix sockets belong to the network, and an X server's would give away the screen and the keyboard. Landlock
 * shuts out those of other processes, from Linux 6.12 on, by landlock_create_ruleset and landlock_restrict_self.
 */
const SCOPE_SOCKETS = `my $rules = pack("L6", 0, 0, 0, 0, ${endianness() === "LE" ? "1, 0" : "0, 1"});
  my $fd = syscall(444, $rules, length $rules, 0); $fd < 0 or syscall(446, $fd, 0) == 0 or die "landlock: $!";`;

type Wrapper = [program: string, ...args: string[]];

function tool(name: string): string {
  const path = `/usr/bin:/bin:${process.env.PATH}`;
  return which.sync(name, { path, nothrow: true }) ?? fail("sandbox_tool_missing", { program: name });
}

/** Before Linux 5.14 the limit counts all of the user's threads, and not only the sandbox's. Nobody may raise their own. */
function threadLimit(maxProcesses: number): string[] {
  if (release().localeCompare("5.14", "en", { numeric: true }) < 0) return [];
  const own = /^Max processes\s+\S+\s+(\d+)/m.exec(readFileSync("/proc/self/limits", "latin1"))?.[1];
  return [`--nproc=${Math.min(maxProcesses * THREADS_OF_A_PROCESS, Number(own ?? Number.POSITIVE_INFINITY))}`];
}

export function wrappersFor(maxProcesses: number, network: Policy["network"], channelFd: number): Wrapper[] {
  const ofNetwork = network === true ? SCOPE_SOCKETS : network ? socketHandover(network.port, channelFd) : "";
  const prelude = `${KILLED_FIRST} ${ofNetwork} exec { $ARGV[0] } @ARGV or die "$ARGV[0]: $!\\n"`;
  return [
    [tool("prlimit"), "--core=0", ...threadLimit(maxProcesses), "--"],
    [tool("perl"), "-e", prelude, "--"],
  ];
}
