// The one way out for HTTP calls to addresses that the owner chose.

import { Agent, type Dispatcher, fetch, type RequestInit } from "undici";

/** Node's own fetch gives up after five minutes of silence, and a model's turn would be paid for again. Here only the caller's signal ends a call. */
export function outboundAgent(): Dispatcher {
  return new Agent({ headersTimeout: 0, bodyTimeout: 0 });
}

const shared = outboundAgent();

/** It follows no redirect, which could carry a key elsewhere. */
export async function outboundFetch(url: string | URL, init: object = {}): Promise<Response> {
  return (await fetch(url, { dispatcher: shared, ...(init as RequestInit), redirect: "manual" })) as Response;
}
