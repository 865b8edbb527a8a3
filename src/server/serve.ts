import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import type { Node } from "../api/node.js";
import { wholeNumber } from "../base/arguments.js";
import { codeOf, fail, messageOf } from "../base/error.js";
import { SECOND_MS } from "../base/time.js";

const DEFAULT_HOST = "127.0.0.1";
const DEFAULT_PORT = 7420;
const DRAIN_MS = 2 * SECOND_MS;

export interface ServeOptions {
  host?: string;
  /** The default is the port in the node's `url`, or 7420. 0 picks a free one. */
  port?: number | string;
}

export interface Serving {
  /** Where it listens. */
  url: string;
  /** Stops serving, once what is under way has had `drainSeconds` to finish. The node stays open. */
  close(): Promise<void>;
}

async function bind(server: Server, host: string, port: number, mayMove: boolean): Promise<void> {
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    if (mayMove && codeOf(error) === "EADDRINUSE") return bind(server, host, 0, false);
    fail("listen_failed", { host, port, detail: messageOf(error) });
  }
}

/** A server that listens on every address is opened by one of them. */
export function browsable(url: string): string {
  return url.replace(/\/\/(0\.0\.0\.0|\[::\]):/, "//127.0.0.1:");
}

/** Answers HTTP, and does none of the node's work. */
export async function listen(
  node: Node,
  { host = DEFAULT_HOST, port }: ServeOptions = {},
  draining?: AbortSignal,
): Promise<Serving> {
  const [{ getRequestListener }, { makeApp }] = await Promise.all([import("@hono/node-server"), import("./app.js")]);
  const closing = new AbortController();
  const server = createServer(
    getRequestListener((await makeApp(node, closing.signal, draining)).fetch, { overrideGlobalObjects: false }),
  );
  const ownUrl = await node.config.get("url");
  const wanted = wholeNumber("port", port ?? ((ownUrl && new URL(ownUrl).port) || DEFAULT_PORT), 0, 65_535);
  // A node that gave out no URL can listen anywhere, so two on one machine need no flags.
  await bind(server, host, wanted, port === undefined && !ownUrl);
  return {
    url: `http://${host.includes(":") ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    async close() {
      closing.abort();
      const cutOff = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
      await new Promise((closed) => server.close(closed));
      clearTimeout(cutOff);
    },
  };
}

/** Runs the node: its mailbox, its work, its HTTP routes and its console. Fails with `listen_failed` if the port is taken. */
export async function serve(node: Node, options: ServeOptions = {}): Promise<Serving> {
  await node.call("checkMasterKey", {});
  const stop = new AbortController();
  const listening = await listen(node, options, stop.signal);
  // A node that cannot write just now can still serve.
  await node.call("servedAt", { url: browsable(listening.url) }).catch(() => {});
  const running = node.run({ signal: stop.signal });
  return {
    url: listening.url,
    async close() {
      // Work that is under way may still need its callback taken.
      stop.abort();
      await running.finally(listening.close);
    },
  };
}
