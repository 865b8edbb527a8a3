// Plays an A2A agent from a description in the format of test/fixtures/field/.

import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { createNode } from "../../src/index.js";
import { newPlace } from "./place.js";
import { httpProxy, listening, useNames, useProxies } from "./proxies.js";

export const RIVALS = "Northwind, Contoso and Fabrikam";
export const CARD_PATH = "/.well-known/agent-card.json";

export const CARD = {
  name: "Scout",
  description: "Looks things up",
  version: "1.0.0",
  capabilities: {},
  defaultInputModes: ["text/plain"],
  defaultOutputModes: ["text/plain"],
  skills: [{ id: "rivals", name: "Rivals", description: "Finds rivals", tags: ["research"] }],
  supportedInterfaces: [{ url: "$ORIGIN/rpc", protocolBinding: "JSONRPC", protocolVersion: "1.0" }],
};

export function done(...parts) {
  return {
    id: "t1",
    contextId: "c1",
    status: { state: "TASK_STATE_COMPLETED" },
    artifacts: [{ artifactId: "a1", parts }],
  };
}

/**
 * Beyond that format, `answer` may be a function of the call, `envelope` makes the body from the result and the id, and
 * `routes` has a document or a handler for any path. A handler that gives false lets the call through. All of it may be
 * changed later, through `script`.
 */
export async function fieldAgent(given = {}) {
  const script = { card: CARD, answer: { task: done({ text: RIVALS }) }, rpcPath: "/rpc", ...given };
  const requests = [];
  const server = createServer(async (request, response) => {
    const { pathname: path, search } = new URL(request.url, origin);
    const seen = { method: request.method, path, search, headers: request.headers, text: await text(request) };
    requests.push(seen);
    const json = (value, status = 200) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(filled(value)));
    const { card, redirect = {}, routes = {}, rpcPath, answer, envelope } = script;
    const route = { [CARD_PATH]: card, ...routes }[path];
    if (redirect[path])
      return response.writeHead(script.redirectStatus ?? 307, { location: filled(redirect[path]) }).end();
    if (typeof route === "function" ? route(seen, Object.assign(response, { json })) !== false : route && json(route))
      return;
    if (path !== rpcPath || request.method !== "POST") return json({ detail: "Not Found" }, 404);
    const call = JSON.parse(seen.text);
    const result = typeof answer === "function" ? answer(call) : answer;
    json(
      envelope?.(result, call.id) ?? { jsonrpc: "2.0", id: call.id, ...(result.code ? { error: result } : { result }) },
    );
  });
  const port = await listening(server);
  const origin = `http://${script.remote || script.viaProxy ? "scout.test" : "127.0.0.1"}:${port}`;
  const filled = (value) => JSON.parse(JSON.stringify(value).replaceAll("$ORIGIN", origin).replaceAll("$PORT", port));
  const proxy = script.viaProxy && (await httpProxy());
  useProxies(proxy ? { HTTP_PROXY: proxy.url } : {});
  if (proxy || script.remote) useNames(proxy ? {} : { "scout.test": ["127.0.0.1"], "inner.test": ["127.0.0.1"] });
  const at = (path) => requests.filter((request) => request.path === path);
  return { origin, port, script, requests, at, filled, proxy };
}

/** A node, and a way to give Scout a task and see it through. */
export async function requester({ place = newPlace(), ...options } = {}) {
  const node = await createNode({ ...place, lang: "en", name: "Alice", ...options });
  onTestFinished(() => node.close());
  const begin = async (more) => (await node.delegate({ to: "Scout", description: "List rivals", ...more })).taskId;
  return { node, place, begin, ask: async (more) => node.tasks.wait(await begin(more)) };
}

export const codesOf = ({ warnings }) => warnings.map(({ code }) => code);
