// Puts the node's endpoints, its admin API and its console on HTTP.

import type { ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { type Handler, Hono } from "hono";
import type { Node } from "../api/node.js";
import { endpointsOf } from "../api/remote/endpoints.js";
import { lazy } from "../base/async.js";
import { explain, problem } from "../base/error.js";
import { writeJson } from "../base/json/json.js";
import type { Answer } from "../runtime/endpoint.js";
import { consoleFile } from "./console.js";
import { type Env, OpenAnswers, readBody } from "./request.js";

/** It is loaded by its first call, so that a node whose owner never makes one does not pay for it. */
function adminHandler(node: Node, open: OpenAnswers): Handler<Env> {
  const load = lazy(async () => (await import("./admin/api.js")).adminApi(node, open));
  return async ({ req, env }) => {
    const api = await load().catch(() => null);
    if (api) return api.fetch(req.raw, env);
    return Response.json({ error: explain(problem("admin_failed"), "en") }, { status: 503 });
  };
}

/** Only a stream goes through a `Response`, which takes longer to make than most answers. */
function respond({ status, body, headers: given }: Answer, outgoing: ServerResponse): Response {
  const headers = { "Content-Type": "application/json", ...given };
  if (body !== null && typeof body !== "string" && Symbol.asyncIterator in body) {
    const stream = Readable.toWeb(Readable.from(body, { objectMode: false })) as ReadableStream;
    return new Response(stream, { status, headers });
  }
  outgoing.statusCode = status;
  for (const [name, value] of Object.entries(headers)) outgoing.setHeader(name, value);
  outgoing.end(body === null || typeof body === "string" ? body : writeJson(body));
  return RESPONSE_ALREADY_SENT;
}

export async function makeApp(node: Node, closing: AbortSignal, draining?: AbortSignal): Promise<Hono<Env>> {
  const [app, open] = [new Hono<Env>(), new OpenAnswers(closing)];
  for (const { method, path, handle } of await endpointsOf(node.context, draining)) {
    app.on(method, path, async ({ req, env }) => {
      const answer = await handle({
        ipAddress: env.incoming.socket.remoteAddress ?? null,
        over: () => open.over(env.outgoing),
        header: (name) => req.header(name),
        param: (name) => req.param(name),
        query: (name) => req.query(name),
        readBody: (maxBytes, withinMs) => readBody(env.incoming, maxBytes, withinMs),
      });
      return respond(answer, env.outgoing);
    });
  }
  const admin = adminHandler(node, open);
  app.all("/api/v1/admin/*", admin).get("/openapi.json", admin);
  app.get("/", async (context) => (await consoleFile(null)) ?? context.notFound());
  app.get("/assets/:name", async (context) => (await consoleFile(context.req.param("name"))) ?? context.notFound());
  app.notFound((context) => context.json({ error: explain(problem("route_unknown"), "en") }, 404));
  return app;
}
