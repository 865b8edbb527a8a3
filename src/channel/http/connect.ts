// Keeps a URL that a peer chose from leading into this machine or its network.

import dns from "node:dns";
import { isIP, type LookupFunction } from "node:net";
import type { Dispatcher } from "undici";
import { withTimeout } from "../../base/async.js";
import { NodeError, problem } from "../../base/error.js";
import { isFakeAddress, isInnerName, isPlainlyPrivate, isPublicAddress } from "../../base/net/address.js";
import { outboundAgent, outboundFetch, routeTo } from "../../base/net/outbound.js";
import { authorityOf } from "../../base/net/proxy.js";
import { SECOND_MS } from "../../base/time.js";
import type { Addressee } from "../../runtime/channel.js";

/** Behind a proxy, DNS may never answer. */
const LOOKUP_MS = 3 * SECOND_MS;

/** Whose URL is called. */
export type Callee = Pick<Addressee, "id" | "url" | "unvettedUrl">;

type Refuse = (code?: "url_unchecked") => NodeError;

/** The socket connects to the very addresses that were checked, so a name that answers differently later gains nothing. */
function publicLookup(refusal: Refuse): LookupFunction {
  return (name, options, done) =>
    dns.lookup(name, options, (error, found, family) => {
      if (error) return done(error, found, family);
      const addresses = typeof found === "string" ? [found] : found.map(({ address }) => address);
      done(addresses.every(isPublicAddress) ? null : refusal(), found, family);
    });
}

/** IPv4 first, which every proxy reaches. None if DNS here does not know the name. */
async function addressesOf(name: string): Promise<string[]> {
  const asking = new Promise<dns.LookupAddress[]>((resolve) =>
    dns.lookup(name, { all: true }, (error, found) => resolve(error ? [] : found)),
  );
  const found = (await withTimeout(LOOKUP_MS, asking, [])).sort((one, other) => one.family - other.family);
  return found.map(({ address }) => address).filter((address) => !isFakeAddress(address));
}

/**
 * The origin to ask for. A proxy resolves a name for itself, and may get another answer than we did. Under TLS an inner
 * server would need that name's certificate. Plain HTTP has no such proof, so there the proxy is given a checked address.
 */
async function checkedOrigin(url: URL, refusal: Refuse): Promise<string> {
  if (isPlainlyPrivate(url.href)) throw refusal();
  const { to, proxy } = routeTo(url);
  if (!proxy || isIP(to.host)) return url.origin;
  if (isInnerName(to.host)) throw refusal();
  const addresses = await addressesOf(to.host);
  if (!addresses.every(isPublicAddress)) throw refusal();
  if (url.protocol === "https:") return url.origin;
  if (!addresses[0]) throw refusal("url_unchecked");
  return `http://${authorityOf({ ...to, host: addresses[0] })}`;
}

/** Each of its requests has a connection of its own. `signal` ends one that is still being made. */
export function agentFor(callee: Callee | undefined, signal: AbortSignal | undefined): Dispatcher {
  if (!callee?.url || callee.url !== callee.unvettedUrl) return outboundAgent({ signal, pipelining: 0 });
  const blanks = { id: callee.id, url: new URL(callee.url).href };
  const refusal: Refuse = (code) => new NodeError(problem(code ?? "url_not_public", blanks));
  const agent = outboundAgent({ signal, pipelining: 0, lookup: publicLookup(refusal) });
  return agent.compose((dispatch) => (options, handler) => {
    const url = new URL(String(options.origin));
    const headers = { ...(options.headers as Record<string, string>), host: url.host };
    checkedOrigin(url, refusal)
      .then((origin) => dispatch({ ...options, origin, headers }, handler))
      .catch((error: Error) => handler.onResponseError?.(null as never, error));
    return true;
  });
}

/** For a response that is read as it comes. It follows no redirect, and its connection ends with it. */
export function openStream(callee: Callee, url: string, init: RequestInit): Promise<Response> {
  return outboundFetch(url, { ...init, dispatcher: agentFor(callee, init.signal ?? undefined) });
}
