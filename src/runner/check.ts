// Whether a runner could start, found out without giving it a task.

import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { fail, NodeError, problem } from "../base/error.js";
import { lostCall } from "../base/model/completion.js";
import type { ModelEndpoint } from "../base/model.js";
import { outboundFetch } from "../base/outbound.js";
import { SECOND_MS } from "../base/time.js";
import { limited } from "../base/within.js";
import type { ProgramConfig } from "../settings/types.js";
import { greet } from "./heard.js";
import { locateCommand } from "./locate.js";
import { APIS } from "./meter/apis.js";
import type { Upstream } from "./meter/meter.js";

const CALL_MS = 15 * SECOND_MS;
/** A local server loads its model at the first call. */
const LOADING_MS = 120 * SECOND_MS;
const SHUT = [401, 403, 404, 405];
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
  await greet(endpoint, limited(stop, LOADING_MS));
}

/** The provider behind the meter. Which model a program will ask it for is not known here. */
export async function checkEndpoint({ baseUrl, key }: Upstream, stop: AbortSignal): Promise<void> {
  const server = new URL(baseUrl).origin;
  const isAnthropic = /anthropic/i.test(baseUrl);
  const root = `${baseUrl}${isAnthropic && !baseUrl.endsWith("/v1") ? "/v1" : ""}`;
  const headers = {
    "content-type": "application/json",
    ...(key && (isAnthropic ? { "x-api-key": key } : { Authorization: `Bearer ${key}` })),
    ...(isAnthropic && { "anthropic-version": "2023-06-01" }),
  };
  const statusOf = async (path: string, request?: object): Promise<number> => {
    const response = await outboundFetch(root + path, { ...request, headers, signal: limited(stop, CALL_MS) }).catch(
      (error: unknown) => {
        const { cause, detail } = lostCall(error);
        throw new NodeError(cause ?? problem("server_unreachable", { server, detail }));
      },
    );
    await response.body?.cancel();
    return response.status;
  };
  const statuses = [await statusOf("/models")];
  // Not every endpoint lists its models. An empty call costs nothing, and a route that is there finds fault with it.
  if (statuses[0] === 200) return;
  for (const path of statuses[0] === 401 ? [] : APIS.keys()) {
    const status = await statusOf(path, { method: "POST", body: "{}" });
    if (!SHUT.includes(status) && (status < 300 || status >= 400)) return;
    statuses.push(status);
  }
  if (statuses.includes(401) || statuses.includes(403)) fail("model_key_refused", { server });
  fail("model_api_missing", { server: baseUrl, status: statuses.at(-1) ?? "" });
}
