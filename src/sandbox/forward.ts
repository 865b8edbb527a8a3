// One port of this machine, inside a sandbox that has a loopback of its own and no other network.
//
// Before the program starts, a helper listens there, hands us the socket and exits. We accept its connections from
// outside, so nothing of ours runs beside the program.

import type { ChildProcess } from "node:child_process";
import { connect, Server } from "node:net";
import { pipeline } from "node:stream";

/** Each takes two of the node's file descriptors. */
const MAX_CONNECTIONS = 128;

const HELPER = `const server = require("node:net").createServer().listen(Number(process.argv[1]), "127.0.0.1", () =>
  process.send("listening", server, () => process.exit()))`;

/** Goes before a command line. The helper gets none of the program's variables, and the program not our channel. */
export function forwarding(port: number, channelFd: number): string[] {
  const script = `/usr/bin/env -i NODE_CHANNEL_FD=${channelFd} "$0" -e "$1" ${port} </dev/null || exit
    shift; unset NODE_CHANNEL_FD NODE_CHANNEL_SERIALIZATION_MODE; exec "$@" ${channelFd}>&-`;
  return ["/bin/sh", "-c", script, process.execPath, HELPER];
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
