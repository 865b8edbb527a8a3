// One port of this machine, inside a sandbox that has a loopback of its own and no other network.
//
// Before the program starts, its prelude listens there and hands us the socket. We accept its connections from outside,
// so nothing of ours runs beside the program.

import type { ChildProcess } from "node:child_process";
import { connect, Server } from "node:net";
import { pipeline } from "node:stream";
import { fail } from "../base/error.js";

/** Each takes two of the node's file descriptors. */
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

/** Perl that sends the socket with SCM_RIGHTS, and leaves the program neither that nor our channel. */
export function socketHandover(port: number, channelFd: number): string {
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

/** Gives the function that closes the port. */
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
