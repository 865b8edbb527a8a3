// Limits that bubblewrap has no option for. Two wrappers set them inside the sandbox, and then exec the real program:
// prlimit, and Perl, which can make any system call and starts in a few milliseconds.

import type { ChildProcess } from "node:child_process";
import { readFileSync } from "node:fs";
import { connect, Server } from "node:net";
import { endianness, release } from "node:os";
import { pipeline } from "node:stream";
import which from "which";
import { fail } from "../base/error.js";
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

/** Each forwarded connection takes two of the node's file descriptors. */
const MAX_CONNECTIONS = 128;

/** The number of sendmsg(2). */
const SENDMSG: Partial<Record<string, number>> = {
  x64: 46,
  arm64: 211,
  riscv64: 211,
  loong64: 211,
  arm: 296,
  ppc64: 341,
  s390x: 370,
};
/** How a Node child announces the server that it sends. */
const ANNOUNCEMENT = JSON.stringify({ cmd: "NODE_HANDLE", type: "net.Server", msg: "listening" });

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

/**
 * Forwards one port of this machine into a sandbox that has only its own loopback. This Perl listens there before the
 * program starts, sends us the socket with SCM_RIGHTS, and leaves the program neither that nor our channel. We accept
 * its connections from outside, so nothing of ours runs beside the program.
 */
function socketHandover(port: number, channelFd: number): string {
  const sendmsg = SENDMSG[process.arch] ?? fail("sandbox_unsupported", { platform: process.arch });
  return `socket(my $port, 2, 1, 0) or die "socket: $!";
    bind($port, pack("S n C4 x8", 2, ${port}, 127, 0, 0, 1)) and listen($port, 511) or die "listen: $!";
    my $text = '${ANNOUNCEMENT}' . "\\n";
    my $vector = pack("P L!", $text, length $text);
    my $rights = pack("L! i i i x![L!]", length pack("L! i i i"), 1, 1, fileno $port);
    my $message = pack("P I x![P] P L! P L! i x![P]", undef, 0, $vector, 1, $rights, length $rights, 0);
    syscall(${sendmsg}, ${channelFd}, $message, 0) > 0 or die "sendmsg: $!";
    open(my $channel, "<&=", ${channelFd}); close $channel; close $port;
    delete @ENV{"NODE_CHANNEL_FD", "NODE_CHANNEL_SERIALIZATION_MODE"};`;
}

/** Serves the socket that `socketHandover` sends. Returns a function that closes it. */
export function servePort(child: ChildProcess, port: number): () => void {
  let server: Server | null = null;
  let isClosed = false;
  child.once("message", (_message, handle) => {
    if (child.connected) child.disconnect();
    if (!(handle instanceof Server)) return;
    server = Object.assign(handle, { maxConnections: MAX_CONNECTIONS });
    server.on("error", () => {});
    server.on("connection", (inner) => {
      const outer = connect({ port, host: "127.0.0.1", noDelay: true });
      pipeline(inner.setNoDelay(), outer, inner, () => {});
    });
    if (isClosed) server.close();
  });
  return () => {
    isClosed = true;
    server?.close();
  };
}

export function wrappersFor(maxProcesses: number, network: Policy["network"], channelFd: number): Wrapper[] {
  const ofNetwork = network === true ? SCOPE_SOCKETS : network ? socketHandover(network.port, channelFd) : "";
  const prelude = `${KILLED_FIRST} ${ofNetwork} exec { $ARGV[0] } @ARGV or die "$ARGV[0]: $!\\n"`;
  return [
    [tool("prlimit"), "--core=0", ...threadLimit(maxProcesses), "--"],
    [tool("perl"), "-e", prelude, "--"],
  ];
}
