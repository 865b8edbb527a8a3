// The meter: a loopback proxy between one run and its model provider. The run gets a key of its own, which is good for
// its budget and for nothing else.

import { randomBytes } from "node:crypto";
import { once, setMaxListeners } from "node:events";
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { readUpTo, withTimeout } from "../../base/async.js";
import { explain, fail, type ProblemCode, problemOf } from "../../base/error.js";
import { isObject, type JsonObject } from "../../base/json/json.js";
import { looseJson } from "../../base/json/lookup.js";
import { sha256 } from "../../base/text.js";
import { SECOND_MS } from "../../base/time.js";
import { APIS, type Upstream } from "./apis.js";
import { Calls, MAX_REQUEST_BYTES, requestJson } from "./call.js";
import { Tally } from "./tally.js";

export type { Upstream };

/** A runner that has been refused may still hand in what it has. One that only asks again, or lingers, is stopped. */
const GRACE_MS = 20 * SECOND_MS;
const MAX_REFUSALS = 25;

/** No SDK retries a 402. */
const STATUSES: Partial<Record<ProblemCode, number>> = {
  meter_key_wrong: 401,
  meter_refused: 402,
  meter_route_unknown: 404,
  too_large: 413,
  meter_unreachable: 502,
};

export interface MeterAccess {
  origin: string;
  key: string;
}

export interface Meter extends MeterAccess {
  tally: Tally;
  /** Leaves the calls under a path to another listener. A run that has one open is not lingering. */
  mount(path: string, listener: RequestListener): void;
  /** Aborts when the run has used up its budget and does not end by itself. */
  overrun: AbortSignal;
  /** Gives the calls in flight this long to report. The tally is final after it. */
  close(maxWaitMs: number): Promise<void>;
}

async function bodyOf(request: IncomingMessage): Promise<JsonObject> {
  const bytes = (await readUpTo(request, MAX_REQUEST_BYTES)) ?? fail("too_large", { limit: MAX_REQUEST_BYTES });
  const body = looseJson(requestJson.shield(bytes.toString()));
  return isObject(body) ? body : fail("meter_body_invalid");
}

/** The real key can also read files and start jobs, so only the routes that are named here lead anywhere. */
async function route(calls: Calls, key: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { method, headers } = request;
  const shown = [headers.authorization?.replace(/^Bearer +/i, ""), headers["x-api-key"]];
  if (!shown.some((each) => sha256(String(each)) === sha256(key))) fail("meter_key_wrong");
  const { pathname, search } = new URL(request.url ?? "", "http://meter.test");
  const path = pathname.replace(/^(\/v1)+/, "");
  const call = { path: path + search, headers };
  const api = method === "POST" ? APIS.get(path) : undefined;
  if (api) return calls.metered(api, { ...call, body: await bodyOf(request) }, response);
  if (method === "GET" && path === "/models") return calls.free({ ...call, body: null }, response);
  if (method !== "POST" || path !== "/messages/count_tokens") fail("meter_route_unknown", { path: pathname });
  return calls.free({ ...call, body: await bodyOf(request) }, response);
}

/** In a shape that both OpenAI's and Anthropic's clients read. */
function refuse(response: ServerResponse, error: unknown): void {
  const { code, message, remedy } = explain(problemOf(error), "en");
  if (response.headersSent) return void response.destroy();
  const type = code === "meter_refused" ? "budget_exceeded" : code;
  response.writeHead(STATUSES[code] ?? 400, { "content-type": "application/json" });
  response.write(JSON.stringify({ type: "error", error: { type, code: type, message: `${message} ${remedy}` } }));
}

export async function openMeter(
  upstream: Upstream,
  budget: number,
  onCount?: (tokens: number) => Promise<void>,
): Promise<Meter> {
  const [tally, closing, overrun] = [new Tally(budget), new AbortController(), new AbortController()];
  // On Node 20, fetch throws on a signal whose limit is 0.
  setMaxListeners(Infinity, closing.signal);
  const calls = new Calls(upstream, tally, closing.signal);
  const key = `erm_${randomBytes(32).toString("base64url")}`;
  const inFlight = new Set<Promise<void>>();
  let mounted: { path: string; listener: RequestListener } | null = null;
  let [refusals, mountedCalls] = [0, 0];
  let grace: NodeJS.Timeout | undefined;
  const stopIfIdle = (): void => {
    if (tally.neededTokens === null) return;
    if (inFlight.size + mountedCalls === 0) overrun.abort();
    else grace?.refresh();
  };
  const server = createServer((request, response) => {
    if (mounted && request.url?.startsWith(mounted.path)) {
      mountedCalls += 1;
      response.on("close", () => mountedCalls--);
      return mounted.listener(request, response);
    }
    const answered = route(calls, key, request, response)
      .catch((error: unknown) => {
        refuse(response, error);
        if (problemOf(error).code !== "meter_refused") return;
        refusals += 1;
        clearTimeout(grace);
        grace = setTimeout(stopIfIdle, GRACE_MS).unref();
        if (refusals >= MAX_REFUSALS) overrun.abort();
      })
      .then(() => onCount?.(tally.usedTokens))
      // Only now, so that a runner's next call finds this one counted.
      .finally(() => {
        inFlight.delete(answered);
        response.end();
      });
    inFlight.add(answered);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    key,
    tally,
    overrun: overrun.signal,
    mount(path, listener) {
      mounted = { path, listener };
    },
    async close(maxWaitMs) {
      server.close().closeAllConnections();
      await withTimeout(maxWaitMs, Promise.all(inFlight), null);
      closing.abort();
      await Promise.all(inFlight);
      clearTimeout(grace);
      await calls.close();
    },
  };
}
