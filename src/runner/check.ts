// Whether a runner could start, found out without spending a token.

import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { fail, messageOf } from "../base/error.js";
import { outboundFetch } from "../base/outbound.js";
import { SECOND_MS } from "../base/time.js";
import { limited } from "../base/within.js";
import type { ProgramConfig } from "../settings/types.js";
import { locateCommand } from "./locate.js";
import type { Upstream } from "./meter/meter.js";

const CALL_MS = 15 * SECOND_MS;
const SCRIPT = /\.(py|[cm]?[jt]s|sh|rb|ps1)$/;

export function checkProgram({ program, args: [script = ""] }: ProgramConfig): void {
  locateCommand(program, []);
  if (isAbsolute(script) && SCRIPT.test(script) && !existsSync(script)) fail("program_not_found", { program: script });
}

export async function checkEndpoint({ baseUrl, key }: Upstream, stop: AbortSignal): Promise<void> {
  const server = new URL(baseUrl).origin;
  const isAnthropic = /anthropic/i.test(baseUrl);
  const response = await outboundFetch(`${baseUrl}${isAnthropic && !baseUrl.endsWith("/v1") ? "/v1" : ""}/models`, {
    headers: {
      ...(key && (isAnthropic ? { "x-api-key": key } : { Authorization: `Bearer ${key}` })),
      ...(isAnthropic && { "anthropic-version": "2023-06-01" }),
    },
    signal: limited(stop, CALL_MS),
  }).catch((error: Error) => fail("server_unreachable", { server, detail: messageOf(error.cause ?? error) }));
  await response.body?.cancel();
  // Not every endpoint lists its models, so only a refusal of the key is a failure.
  if (response.status === 401) fail("model_key_refused", { server });
}
