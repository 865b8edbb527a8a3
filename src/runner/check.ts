// Whether a runner could start, found out without giving it a task.

import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { abortAfter } from "../base/async.js";
import { fail, NodeError, problem } from "../base/error.js";
import type { ModelEndpoint } from "../base/model/ask.js";
import { networkError } from "../base/model/completion.js";
import { outboundFetch } from "../base/net/outbound.js";
import { SECOND_MS } from "../base/time.js";
import type { ProgramConfig } from "../settings/types.js";
import { locateCommand } from "./locate.js";
import { APIS, type Upstream, upstreamTarget } from "./meter/apis.js";
import { greet } from "./truncation.js";

const CALL_MS = 15 * SECOND_MS;
/** A local server loads its model at the first call. */
const LOADING_MS = 120 * SECOND_MS;
const KEY_REFUSED = [401, 403];
/** The meter follows no redirect. */
const NO_ROUTE = [301, 302, 303, 307, 308, 404, 405];
const SCRIPT = /\.(py|[cm]?[jt]s|sh|rb|ps1)$/;

export function checkProgram({ program, args: [script = ""] }: ProgramConfig): void {
  locateCommand(program, []);
  if (isAbsolute(script) && SCRIPT.test(script) && !existsSync(script)) fail("program_not_found", { program: script });
}

/**
 * Only a call settles it, for some thirty tokens. Lists of models are open to anyone, or missing, or leave out names that
 * the server takes.
 */
export async function checkModel(endpoint: ModelEndpoint, stop: AbortSignal): Promise<void> {
  await greet(endpoint, { abortSignal: abortAfter(stop, LOADING_MS) });
}

/** An empty request costs nothing, and a route that exists answers it with a validation error. */
async function probeRoute(upstream: Upstream, path: string, stop: AbortSignal): Promise<number> {
  const isAnthropic = path === "/messages";
  const { url, auth } = upstreamTarget(upstream, path, isAnthropic);
  const version = isAnthropic && { "anthropic-version": "2023-06-01" };
  const headers = { "content-type": "application/json", ...auth, ...version };
  try {
    const response = await outboundFetch(url, {
      method: "POST",
      headers,
      body: "{}",
      signal: abortAfter(stop, CALL_MS),
    });
    await response.body?.cancel();
    return response.status;
  } catch (error) {
    const { cause, detail } = networkError(error);
    throw new NodeError(cause ?? problem("server_unreachable", { server: new URL(upstream.baseUrl).origin, detail }));
  }
}

/** The provider behind the meter. Which of its APIs and models a program will use is not known here, so one will do. */
export async function checkEndpoint(upstream: Upstream, stop: AbortSignal): Promise<void> {
  const statuses: number[] = [];
  for (const path of APIS.keys()) {
    const status = await probeRoute(upstream, path, stop);
    if (![...KEY_REFUSED, ...NO_ROUTE].includes(status)) return;
    statuses.push(status);
  }
  const server = upstream.baseUrl;
  if (statuses.some((status) => KEY_REFUSED.includes(status))) fail("model_key_refused", { server });
  fail("model_api_missing", { server, status: statuses[0] ?? "" });
}
