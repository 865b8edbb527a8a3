// Answers a call to a task's URL: each tool at its own route, and all of them by MCP.

import type { IncomingMessage, ServerResponse } from "node:http";
import { readUpTo } from "../../base/async.js";
import { fail, type ProblemCode, problemOf } from "../../base/error.js";
import { isObject, type JsonLimits, parseJson, writeJson } from "../../base/json/json.js";
import { decodeText, sha256 } from "../../base/text.js";
import { SECOND_MS } from "../../base/time.js";
import { errorOf, type TaskTool } from "../tools.js";

/** Clients give up on a response that stays silent, Node's `fetch` after five minutes. JSON may begin with blank lines. */
const HEARTBEAT_MS = 20 * SECOND_MS;
const JSON_HEADERS = { "content-type": "application/json" };

/** Any other refusal is 422. */
const STATUSES: Partial<Record<ProblemCode, number>> = {
  json_malformed: 400,
  request_field_unknown: 400,
  task_key_wrong: 401,
  subtasks_not_allowed: 403,
  not_a_subcontractor: 403,
  task_route_unknown: 404,
  subtask_unknown: 404,
  too_large: 413,
};

interface Served {
  tools: TaskTool[];
  key: string;
  limits: JsonLimits;
}

async function inputOf(request: IncomingMessage, limits: JsonLimits): Promise<unknown> {
  const bytes =
    (await readUpTo(request, limits.maxMessageBytes)) ?? fail("too_large", { limit: limits.maxMessageBytes });
  return bytes.length === 0 ? {} : parseJson(decodeText(bytes), limits);
}

async function call(
  { tools, limits }: Served,
  path: string,
  request: IncomingMessage,
  signal: AbortSignal,
): Promise<object> {
  for (const tool of tools) {
    const found = new RegExp(`^${tool.route.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}/?$`).exec(
      `${request.method} ${path}`,
    );
    if (!found) continue;
    const given = await inputOf(request, limits);
    return tool.call(isObject(given) ? { ...given, ...found.groups } : given, { signal, withBytes: true });
  }
  return fail("task_route_unknown", { routes: tools.map(({ route }) => route).join(", ") });
}

export async function answer(
  served: Served,
  path: string,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const isProven = sha256(String(request.headers.authorization?.replace(/^Bearer +/i, ""))) === sha256(served.key);
  if (isProven && /^(\/mcp)?\/?$/.test(path)) return (await import("./mcp.js")).answerMcp(served, request, response);
  const hangUp = new AbortController();
  response.on("close", () => hangUp.abort());
  const begin = (status: number): ServerResponse =>
    response.headersSent ? response : response.writeHead(status, JSON_HEADERS);
  const heartbeat = setInterval(() => begin(200).write("\n"), HEARTBEAT_MS);
  try {
    const value = await (isProven ? call(served, path, request, hangUp.signal) : fail("task_key_wrong"));
    begin(200).end(writeJson(value));
  } catch (error) {
    begin(STATUSES[problemOf(error).code] ?? 422).end(writeJson(errorOf(error)));
  } finally {
    clearInterval(heartbeat);
  }
}
