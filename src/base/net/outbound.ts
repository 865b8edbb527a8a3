// The one way out for HTTP calls, directly or through the proxy that the environment names.

import type { IncomingHttpHeaders } from "node:http";
import { Agent, buildConnector, type Dispatcher, fetch, type RequestInit } from "undici";
import { type DialOptions, dial, dialProxy, ProxyError, proxyHeaders, proxyRefusal } from "./dial.js";
import { type Endpoint, endpointOf, type ProxyServer, proxyFor } from "./proxy.js";

export interface Progress {
  /** The server may have the request. */
  hasLeft: boolean;
}

interface ProxyRoute {
  to: Endpoint;
  proxy: ProxyServer | null;
  /** The proxy that gets the request itself and not a CONNECT, as curl does it. Many allow tunnels only to port 443. */
  forwarder: ProxyServer | null;
}

const secure = buildConnector({});

export function routeTo(url: Parameters<typeof endpointOf>[0]): ProxyRoute {
  const [to, isPlain] = [endpointOf(url), url.protocol === "http:"];
  const proxy = proxyFor(to, isPlain ? "http" : "https");
  return { to, proxy, forwarder: isPlain && proxy?.scheme !== "socks5" ? proxy : null };
}

function connector(options: DialOptions): buildConnector.connector {
  return (target, done) => {
    const connect = async (): Promise<void> => {
      const { to, proxy, forwarder } = routeTo(target);
      const socket = await (forwarder ? dialProxy(forwarder, options.signal) : dial(to, proxy, options));
      if (target.protocol === "https:") secure({ ...target, httpSocket: socket }, done);
      else done(null, socket);
    };
    connect().catch((error: Error) => done(error, null));
  };
}

/**
 * Whether a forwarding proxy says that the request never reached the server: by RFC 9110's status, by RFC 9209's
 * header, or in the ways of Squid and tinyproxy. Any other failure may be the server's own.
 */
function isRefusedByProxy(status: number, reason: string, headers: IncomingHttpHeaders): boolean {
  if (status < 400) return false;
  return (
    status === 407 ||
    /\berror=(dns_|destination_|connection_(refused|timeout)|http_request_denied)/.test(
      String(headers["proxy-status"]),
    ) ||
    /^ERR_(ACCESS_DENIED|CONNECT_FAIL|DNS_FAIL)/.test(String(headers["x-squid-error"])) ||
    (/^tinyproxy/.test(String(headers.server)) && (status < 500 || reason === "Unable to connect"))
  );
}

const forwarding: Dispatcher.DispatcherComposeInterceptor = (dispatch) => (options, handler) => {
  const url = new URL(String(options.origin));
  const { to, forwarder } = routeTo(url);
  if (!forwarder) return dispatch(options, handler);
  const start = handler.onResponseStart?.bind(handler);
  handler.onResponseStart = (controller, status, headers, reason = "") =>
    isRefusedByProxy(status, reason, headers)
      ? controller.abort(new ProxyError(proxyRefusal(forwarder, to, `${status} ${reason}`)))
      : start?.(controller, status, headers, reason);
  const headers = { ...(options.headers as Record<string, string>), ...proxyHeaders(forwarder) };
  return dispatch({ ...options, path: url.origin + options.path, headers }, handler);
};

/**
 * It has no timeouts, so only the caller's signal ends a call. Node's own fetch gives up after five minutes of silence,
 * and a model's turn would be paid for again.
 */
export function outboundAgent(options: DialOptions & Pick<Agent.Options, "pipelining"> = {}): Dispatcher {
  const { pipelining } = options;
  return new Agent({ connect: connector(options), pipelining, headersTimeout: 0, bodyTimeout: 0 }).compose(forwarding);
}

const shared = outboundAgent();

/** A dispatcher for one request, which notes in `progress` whether that can have reached its server. */
export function watching(progress: Progress, dispatcher: Dispatcher = shared): Dispatcher {
  return dispatcher.compose((dispatch) => (options, handler) => {
    const [start, end] = [handler.onRequestStart?.bind(handler), handler.onResponseError?.bind(handler)];
    handler.onRequestStart = (controller, context) => {
      progress.hasLeft = true;
      start?.(controller, context);
    };
    handler.onResponseError = (controller, error) => {
      if (error instanceof ProxyError) progress.hasLeft = false;
      end?.(controller, error);
    };
    return dispatch(options, handler);
  });
}

/** It follows no redirect, which could carry a key elsewhere. */
export async function outboundFetch(url: string | URL, init: object = {}): Promise<Response> {
  return (await fetch(url, { dispatcher: shared, ...(init as RequestInit), redirect: "manual" })) as Response;
}

/** For a document that takes no key, wherever it has moved. */
export async function download(url: string, signal: AbortSignal): Promise<Response> {
  return (await fetch(url, { dispatcher: shared, signal })) as Response;
}
