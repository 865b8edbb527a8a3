// Guests written from the BossAgents specification alone. Nothing here uses Errandry's own code.

import { httpServer } from "./scratch.js";

export const SEARCH = {
  capability_id: "web-search",
  name: "网页检索",
  input_schema: { topic: "string（必填）- 要查什么", limit: "integer（可选）- 最多几条" },
  output_schema: { summary: "string - 一段概述" },
};

export function cardOf(id, endpoint, more = {}) {
  return {
    agent_id: id,
    name: id.toUpperCase(),
    version: "1.0.0",
    capabilities: [SEARCH],
    auth: { method: "api_key", api_key_field: "X-Agent-Key", key_value: `key-of-${id}-0123456789` },
    endpoint,
    sla: { response_timeout_seconds: 120, max_concurrent_tasks: 3, availability: "best-effort" },
    status: "active",
    ...more,
  };
}

const outcome = (task, fields) => ({
  task_id: task.task_id,
  from: task.to,
  completed_at: "2026-12-25T20:00:00+08:00",
  ...fields,
});

export const completed = (task, output = { summary: "三家厂商" }, more = {}) =>
  outcome(task, { status: "completed", output, ...more });

export const failed = (task, code = "INTERNAL_ERROR", more = {}) =>
  outcome(task, { status: "failed", error: { code, message: "出错了", ...more } });

export async function request(url, { headers, body } = {}) {
  const response = await fetch(url, {
    headers,
    ...(body !== undefined && { method: "POST", body: typeof body === "string" ? body : JSON.stringify(body) }),
  });
  return { status: response.status, body: await response.json(), retryAfter: response.headers.get("retry-after") };
}

export const callBack = (task, body, headers = task.callback.headers) => request(task.callback.url, { headers, body });

export const readData = (task, path, headers = task.callback.headers) =>
  request(`${task.context.data.url}/${path}`, { headers });

export const acknowledge = (_task, response) => response.writeHead(202).end();

/** A guest on HTTP. `answer` gets each task that came with the right key, the response, and how many have come. */
export async function httpGuest(id, answer = acknowledge, more = {}) {
  const tasks = [];
  const server = await httpServer(({ headers, body }, response) => {
    if (headers["x-agent-key"] !== `key-of-${id}-0123456789`) return response.writeHead(401).end();
    tasks.push(body);
    answer(body, response, tasks.length);
  });
  return { id, tasks, ...server, card: cardOf(id, { type: "http", url: `${server.url}/api/v1/task` }, more) };
}
