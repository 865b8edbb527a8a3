// Puts the node's endpoints on HTTP.

import type { IncomingMessage } from "node:http";
import type { HttpBindings } from "@hono/node-server";
import { Hono } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { explain, NodeError, type Problem, problem } from "../base/error.js";
import { MINUTE_MS, SECOND_MS } from "../base/time.js";
import type { Node } from "../node/node.js";

type Env = { Bindings: HttpBindings };

const BODY_MS = 2 * MINUTE_MS;

function readBody(incoming: IncomingMessage, maxBytes: number, withinMs: number = BODY_MS): Promise<Uint8Array> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let sizeBytes = 0;
    const end = (why?: Problem): void => {
      clearTimeout(deadline);
      incoming.off("data", take).off("end", end).off("close", tooSlow);
      if (why) reject(new NodeError(why));
      else resolve(Buffer.concat(chunks));
    };
    const take = (chunk: Buffer): void => {
      sizeBytes += chunk.length;
      if (sizeBytes > maxBytes) end(problem("too_large", { limit: maxBytes }));
      else chunks.push(chunk);
    };
    const tooSlow = (): void => end(problem("body_too_slow", { seconds: withinMs / SECOND_MS }));
    const deadline = setTimeout(tooSlow, withinMs);
    incoming.on("data", take).on("end", end).on("close", tooSlow);
    if (incoming.destroyed) tooSlow();
  });
}

export async function makeApp(node: Node, draining?: AbortSignal): Promise<Hono<Env>> {
  const app = new Hono<Env>();
  for (const { method, path, handle } of await node.endpoints(draining)) {
    app.on(method, path, async (context) => {
      const { req, env } = context;
      const { status, body, headers } = await handle({
        ipAddress: env.incoming.socket.remoteAddress ?? null,
        header: (name) => req.header(name),
        param: (name) => req.param(name),
        query: (name) => req.query(name),
        readBody: (maxBytes, withinMs) => readBody(env.incoming, maxBytes, withinMs),
      });
      return context.body(typeof body === "string" ? body : JSON.stringify(body), status as ContentfulStatusCode, {
        "Content-Type": "application/json",
        ...headers,
      });
    });
  }
  app.notFound((context) => context.json({ error: explain(problem("route_unknown"), "en") }, 404));
  return app;
}
