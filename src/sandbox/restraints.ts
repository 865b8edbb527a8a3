// What bubblewrap has no option for. Each is a small program that restricts itself, and then becomes the next.

import { existsSync, readFileSync } from "node:fs";
import { release } from "node:os";
import which from "which";
import { fail } from "../base/error.js";

/** The kernel's limit counts threads, so it is only a backstop for a fork bomb, between two of our own counts. */
const THREADS_OF_A_PROCESS = 16;
const PERL = "/usr/bin/perl";

/**
 * Abstract Unix sockets belong to the network, and an X server's would give away the screen and the keyboard. Landlock
 * shuts out those of other processes, from Linux 6.12 on. Node cannot make the two system calls, landlock_create_ruleset
 * and landlock_restrict_self, and Perl is on every desktop.
 */
const SCOPE_SOCKETS = `my $rules = pack("QQQ", 0, 0, 1); my $fd = syscall(444, $rules, length $rules, 0);
  $fd < 0 or syscall(446, $fd, 0) == 0 or die "landlock: $!\\n"; exec { $ARGV[0] } @ARGV or die "$ARGV[0]: $!\\n"`;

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

export function restraints(maxProcesses: number, sharesNetwork: boolean): Wrapper[] {
  const scope: Wrapper[] = sharesNetwork && existsSync(PERL) ? [[PERL, "-e", SCOPE_SOCKETS, "--"]] : [];
  return [
    // If the machine does run out of memory, the kernel takes the run first, and not the node.
    [tool("choom"), "-n", "1000", "--"],
    [tool("prlimit"), "--core=0", ...threadLimit(maxProcesses), "--"],
    ...scope,
  ];
}
