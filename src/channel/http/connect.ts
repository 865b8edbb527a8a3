// How a connection for an HTTP call is made.

import dns from "node:dns";
import type { LookupFunction } from "node:net";
import { Agent, buildConnector, fetch, type RequestInit } from "undici";
import { isPlainlyPrivate, isPublicAddress } from "../../base/address.js";
import { NodeError, problem } from "../../base/error.js";
import { SECOND_MS } from "../../base/time.js";
import type { Addressee } from "../channel.js";

const CONNECT_TIMEOUT_MS = 10 * SECOND_MS;

/** Whose URL is called. */
export type Callee = Pick<Addressee, "id" | "url" | "unvettedUrl">;

/**
 * A URL that a peer chose leads only to a public address. The socket connects to the very addresses that were checked,
 * so a name that answers differently the next time gains nothing.
 */
export function connectorFor(callee?: Callee): buildConnector.connector {
  if (!callee?.url || callee.url !== callee.unvettedUrl) return buildConnector({ timeout: CONNECT_TIMEOUT_MS });
  const { id, url } = callee;
  const refusal = (): NodeError => new NodeError(problem("url_not_public", { id, url: new URL(url).href }));
  // A socket looks up no address that is written out.
  if (isPlainlyPrivate(url)) return (_options, done) => queueMicrotask(() => done(refusal(), null));
  const lookup: LookupFunction = (name, options, done) =>
    dns.lookup(name, options, (error, found, family) => {
      if (error) return done(error, found, family);
      const addresses = typeof found === "string" ? [found] : found.map(({ address }) => address);
      done(addresses.every(isPublicAddress) ? null : refusal(), found, family);
    });
  return buildConnector({ timeout: CONNECT_TIMEOUT_MS, lookup });
}

/** For a response that is read as it comes. It follows no redirect, and its connection ends with it. */
export async function openStream(callee: Callee, url: string, init: globalThis.RequestInit): Promise<Response> {
  const dispatcher = new Agent({ connect: connectorFor(callee), pipelining: 0 });
  return (await fetch(url, { ...(init as RequestInit), redirect: "manual", dispatcher })) as Response;
}
