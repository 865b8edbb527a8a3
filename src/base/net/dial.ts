// Opens a TCP connection, directly or through a proxy. HTTP and mail both start here.

import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { connect, isIP, type LookupFunction, type Socket } from "node:net";
import { setImmediate as nextTurn } from "node:timers/promises";
import { codeOf, messageOf, NodeError, type Problem, problem } from "../error.js";
import { MINUTE_MS, SECOND_MS } from "../time.js";
import { authorityOf, type Endpoint, type ProxyServer } from "./proxy.js";

const DIAL_MS = 15 * SECOND_MS;
/**
 * Node abandons each address of a name but the last after this long. Its own 250 ms are less than one round trip
 * across an ocean. This allows for a slow link and a lost packet, and still leaves time for the other addresses.
 */
const EACH_ADDRESS_MS = 2500;

export interface DialOptions {
  signal?: AbortSignal;
  /** For a direct connection. */
  lookup?: LookupFunction;
}

/** The proxy failed or refused, so nothing has reached the server. */
export class ProxyError extends NodeError {}

export function proxyHeaders({ login }: ProxyServer): Record<string, string> {
  if (!login) return {};
  return { "proxy-authorization": `Basic ${Buffer.from(`${login.user}:${login.password}`).toString("base64")}` };
}

export function proxyRefusal({ name: proxy }: ProxyServer, to: Endpoint, detail: string): Problem {
  return /^40[17]\b|authentication/i.test(detail)
    ? problem("proxy_login_refused", { proxy })
    : problem("proxy_refused", { proxy, server: authorityOf(to), detail });
}

/** Runs the steps that make a connection. If they fail, are stopped or take too long, its socket is closed. */
async function attempt(socket: Socket, stop: AbortSignal | undefined, steps: () => Promise<Socket>): Promise<Socket> {
  const late = (): void => void socket.destroy(Object.assign(new Error("no answer in time"), { code: "ETIMEDOUT" }));
  const interrupt = (): void => void socket.destroy(new Error("interrupted"));
  const deadline = setTimeout(late, DIAL_MS);
  // The steps report an error, and so does whoever takes the socket over. In between, nobody would be listening.
  socket.on("error", () => {});
  if (stop?.aborted) interrupt();
  stop?.addEventListener("abort", interrupt);
  try {
    return await steps();
  } catch (error) {
    socket.destroy();
    throw error;
  } finally {
    clearTimeout(deadline);
    stop?.removeEventListener("abort", interrupt);
  }
}

function direct({ host, port }: Endpoint, { signal, lookup }: DialOptions): Promise<Socket> {
  const socket = connect({
    host,
    port,
    lookup,
    autoSelectFamilyAttemptTimeout: EACH_ADDRESS_MS,
    noDelay: true,
    keepAlive: true,
    keepAliveInitialDelay: MINUTE_MS,
  });
  return attempt(socket, signal, () => once(socket, "connect").then(() => socket));
}

/** A connection to the proxy itself. */
export async function dialProxy(proxy: ProxyServer, signal?: AbortSignal): Promise<Socket> {
  const { scheme, host, name } = proxy;
  try {
    const tls = scheme === "https" && (await import("node:tls"));
    const socket = await direct(proxy, { signal });
    if (!tls) return socket;
    const secured = tls.connect({ socket, host, ...(!isIP(host) && { servername: host }) });
    return await attempt(secured, signal, () => once(secured, "secureConnect").then(() => secured));
  } catch (error) {
    const isPlain = codeOf(error) === "ERR_SSL_WRONG_VERSION_NUMBER";
    const blanks = { proxy: name, detail: messageOf(error) };
    throw new ProxyError(problem(isPlain ? "proxy_without_tls" : "proxy_unreachable", blanks));
  }
}

/** Returns any bytes that the server has sent already: a mail server speaks first. */
type Handshake = (socket: Socket, proxy: ProxyServer, to: Endpoint) => Promise<Buffer>;

type Connected = [IncomingMessage, Socket, Buffer];

async function httpHandshake(): Promise<Handshake> {
  const { request } = await import("node:http");
  return async (socket, proxy, to) => {
    const path = authorityOf(to);
    const headers = { host: path, connection: "keep-alive", ...proxyHeaders(proxy) };
    const asking = request({ method: "CONNECT", path, headers, createConnection: () => socket }).end();
    const [{ statusCode = 0, statusMessage }, , early] = (await once(asking, "connect")) as Connected;
    if (statusCode < 200 || statusCode >= 300) throw new Error(`${statusCode} ${statusMessage}`);
    return early;
  };
}

async function socksHandshake(): Promise<Handshake> {
  const { SocksClient } = await import("socks");
  return async (socket, { host, port, login }, destination) => {
    const proxy = { host, port, type: 5, userId: login?.user, password: login?.password } as const;
    await SocksClient.createConnection({ command: "connect", proxy, destination, existing_socket: socket });
    // On the next turn, the library emits what it read beyond the proxy's answer, whether or not anyone listens.
    const early: Buffer[] = [];
    const keep = (chunk: Buffer): number => early.push(chunk);
    socket.on("data", keep);
    await nextTurn();
    socket.off("data", keep);
    return Buffer.concat(early);
  };
}

/** The proxy resolves the name. Whatever fails on the way through one is a ProxyError. */
export async function dial(to: Endpoint, proxy: ProxyServer | null, options: DialOptions = {}): Promise<Socket> {
  if (!proxy) return direct(to, options);
  const handshake = await (proxy.scheme === "socks5" ? socksHandshake() : httpHandshake());
  const socket = await dialProxy(proxy, options.signal);
  const tunnel = async (): Promise<Socket> => {
    const early = await handshake(socket, proxy, { host: to.host, port: to.port });
    socket.pause().unshift(early);
    return socket;
  };
  // The SOCKS library's error holds the password, so it is not kept as the cause.
  return attempt(socket, options.signal, tunnel).catch((error: unknown) =>
    Promise.reject(new ProxyError(proxyRefusal(proxy, to, messageOf(error)))),
  );
}
