// Real nodes that are served on loopback, and callers of their admin API.

import { request as httpRequest } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { createNode, serve } from "../../src/index.js";
import { newPlace } from "./place.js";
import { eventually, freePort } from "./scratch.js";

export const ADMIN = "/api/v1/admin";

export async function served(name, options = {}) {
  const [url, place] = [`http://127.0.0.1:${await freePort()}`, newPlace()];
  const node = await createNode({ ...place, lang: "en", name, url, ...options });
  let serving = await serve(node);
  onTestFinished(async () => {
    await serving.close();
    await node.close();
  });
  const { agentId: id } = await node.status();
  return {
    node,
    url,
    id,
    name,
    ...place,
    stop: () => serving.close(),
    async restart(how = serve) {
      serving = await how(node);
    },
    /** A caller with a new token. */
    as: async (token = {}) => callerOf(url, { Authorization: `Bearer ${(await node.tokens.issue(token)).token}` }),
  };
}

export async function pair(one, other) {
  await one.node.peers.add((await other.node.invite()).invite);
  await eventually(async () => expect((await one.node.peers.show(other.id)).pairing).toBe("done"));
}

/** Unlike fetch, it sends any Host. `line` is such as "GET /tasks". */
export function callerOf(url, usual = {}) {
  const call = async (line, body, headers = {}) => {
    const [method, path] = line.split(" ");
    const sent = body === undefined || method === "GET" ? "" : typeof body === "string" ? body : JSON.stringify(body);
    const options = {
      method,
      agent: false,
      headers: { ...usual, "Content-Length": Buffer.byteLength(sent), ...headers },
    };
    const response = await new Promise((resolve, reject) =>
      httpRequest(url + (path.startsWith("//") ? path.slice(1) : ADMIN + path), options, resolve)
        .on("error", reject)
        .end(sent),
    );
    const isStream = response.headers["content-type"]?.startsWith("text/event-stream");
    const said = isStream ? await untilCaughtUp(response) : await text(response);
    const json = response.headers["content-type"]?.startsWith("application/json") ? JSON.parse(said) : undefined;
    return { status: response.statusCode, headers: response.headers, text: said, json, code: json?.error?.code };
  };
  return Object.assign(call, { headers: usual });
}

async function untilCaughtUp(response) {
  let said = "";
  for await (const piece of response.setEncoding("utf8")) {
    said += piece;
    if (/event: changed.*\n\n/s.test(said)) break;
  }
  return said;
}

export async function operationsOf(url) {
  const document = await (await fetch(`${url}/openapi.json`)).json();
  const operations = Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      ...operation,
      method: method.toUpperCase(),
      path: path.replace(ADMIN, ""),
    })),
  );
  return { document, operations };
}
