// The HTTP routes. A request is acknowledged only after its outcome is committed.

import type { HttpBindings } from "@hono/node-server";
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { explain, NodeError, type Problem, problem } from "../base/error.js";
import type { Node } from "../node/node.js";

type Env = { Bindings: HttpBindings };

function refuse(context: Context<Env>, status: ContentfulStatusCode, why: Problem): Response {
  return context.json({ error: explain(why, "en") }, status);
}

async function takeMessage(node: Node, context: Context<Env>): Promise<Response> {
  const key = /^Bearer +(\S+)$/i.exec(context.req.header("authorization") ?? "")?.[1] ?? null;
  const body = new Uint8Array(await context.req.arrayBuffer());
  const {
    outcome,
    problem: why,
    turnedAway,
  } = await node.messages.takeCall(body, key, context.env.incoming.socket.remoteAddress ?? null);
  if (!turnedAway || !why) return context.json({ outcome });
  if (why.code === "internal") throw new NodeError(why);
  // One answer for every caller that is not believed, so that it does not show who is a peer or which tasks exist.
  if (turnedAway === "unproven") {
    context.header("WWW-Authenticate", "Bearer");
    return refuse(context, 401, problem("unauthorized"));
  }
  return refuse(context, turnedAway === "unreadable" ? 400 : 422, why);
}

export async function makeApp(node: Node): Promise<Hono<Env>> {
  const app = new Hono<Env>();
  app.use(async (context, next) => {
    const limit = await node.config.get("maxMessageBytes");
    return bodyLimit({ maxSize: limit, onError: () => refuse(context, 413, problem("too_large", { limit })) })(
      context,
      next,
    );
  });
  for (const route of await node.routes()) app.post(route, (context) => takeMessage(node, context));
  app.notFound((context) => refuse(context, 404, problem("route_unknown")));
  app.onError((error, context) => {
    if (error instanceof NodeError && error.code === "not_utf8") return refuse(context, 400, error.problem);
    // Our own failure may name our paths. It is for our owner, and the caller only needs to try again.
    process.emitWarning(error.message);
    return refuse(context, 503, problem("unavailable"));
  });
  return app;
}
