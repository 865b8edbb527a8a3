// All that the node answers by HTTP, and how a failure is told to the caller.

import { lazy } from "../../base/async.js";
import { explain, fail, NodeError, type ProblemCode, problem, problemOf } from "../../base/error.js";
import { Authenticator, presentedKey } from "../../channel/http/authenticate.js";
import { takeMessage } from "../../channel/http/receive.js";
import { ROUTE as A2A_ROUTE, CARD_PATH, KEYS_PATH } from "../../protocol/a2a/codec/names.js";
import type { A2aServer } from "../../protocol/a2a/server/routes.js";
import { bossagents } from "../../protocol/bossagents/codec/index.js";
import { DATA_PATHS, givePage } from "../../protocol/bossagents/data-route.js";
import type { Codec } from "../../runtime/codec.js";
import type { Context } from "../../runtime/context.js";
import type { Answer, Call, Endpoint } from "../../runtime/endpoint.js";
import { giveHealth } from "./health.js";
import { Metrics } from "./metrics.js";

/** What a caller may be told of. Any other failure is ours, and may name our paths. */
const STATUS_BY_PROBLEM: Partial<Record<ProblemCode, number>> = {
  not_utf8: 400,
  number_invalid: 400,
  cursor_invalid: 400,
  unauthorized: 401,
  key_refused: 401,
  a2a_key_refused: 401,
  token_refused: 401,
  token_out_of_scope: 403,
  data_access_denied: 403,
  collection_unknown: 404,
  body_too_slow: 408,
  collection_changed: 409,
  too_large: 413,
  rate_limited: 429,
  bytes_limited: 429,
};

/** The paths of A2A's HTTP+JSON binding. */
const A2A_RESOURCES = `${A2A_ROUTE}/:resource{.+}`;

type Voice = Pick<Codec, "writeRefusal">;

const OUR_VOICE: Voice = { writeRefusal: (_status, why) => ({ error: { ...explain(why, "en") } }) };

function answerFailure(dialect: Voice, error: unknown): Answer {
  const why = problemOf(error);
  const status = STATUS_BY_PROBLEM[why.code];
  if (status === undefined) {
    process.emitWarning(new NodeError(why));
    return { status: 503, body: dialect.writeRefusal(503, problem("unavailable"), null) };
  }
  const headers = {
    ...(status === 429 && { "Retry-After": String(why.blanks.seconds) }),
    ...(status === 401 && why.code !== "key_refused" && { "WWW-Authenticate": "Bearer" }),
  };
  return { status, headers, body: dialect.writeRefusal(status, why, null) };
}

function endpoint(dialect: Voice, method: Endpoint["method"], path: string, handle: Endpoint["handle"]): Endpoint {
  return { method, path, handle: (call) => handle(call).catch((error: unknown) => answerFailure(dialect, error)) };
}

/** The SDK is loaded by the first call, so that a node which never gets one does not pay for it. */
function a2aEndpoints(context: Context, authenticator: Authenticator): Endpoint[] {
  const load = lazy(async () => {
    const [{ A2aServer }, bindings] = await Promise.all([
      import("../../protocol/a2a/server/routes.js"),
      import("../../protocol/a2a/server/bindings.js"),
    ]);
    return { server: new A2aServer(context, authenticator), ...bindings };
  });
  const route = (method: Endpoint["method"], path: string, part: keyof A2aServer): Endpoint => ({
    method,
    path,
    async handle(call: Call) {
      const { server, jsonRpc, httpJson } = await load();
      const binding = path === A2A_RESOURCES ? httpJson(method, call) : jsonRpc(call);
      try {
        return await server[part](await authenticator.trace(call), binding);
      } catch (error) {
        const { headers, ...failure } = answerFailure(binding, error);
        return { ...failure, headers: { ...binding.headers, ...headers } };
      }
    },
  });
  return [
    route("GET", CARD_PATH, "card"),
    route("GET", KEYS_PATH, "keys"),
    route("POST", A2A_ROUTE, "call"),
    // Python's httpx adds the slash to a base URL.
    route("POST", `${A2A_ROUTE}/`, "call"),
    ...(["GET", "POST", "DELETE"] as const).map((method) => route(method, A2A_RESOURCES, "call")),
  ];
}

export async function endpointsOf(context: Context, draining?: AbortSignal): Promise<Endpoint[]> {
  const authenticator = new Authenticator(context);
  const messages = (await context.protocols.standalone()).flatMap((dialect) =>
    dialect.routes.map((route) =>
      endpoint(dialect, "POST", route.path, async (call) =>
        takeMessage(context, authenticator, dialect, route, await authenticator.trace(call)),
      ),
    ),
  );
  const data = DATA_PATHS.map((path) =>
    endpoint(bossagents, "GET", path, async (call) =>
      givePage(context, authenticator, await authenticator.trace(call)),
    ),
  );
  const metrics = new Metrics(context);
  const operating = [
    endpoint(OUR_VOICE, "GET", "/healthz", () => giveHealth(context, draining)),
    endpoint(OUR_VOICE, "GET", "/metrics", async (call) => {
      const { customerId } = await authenticator.admitToken(
        "/metrics",
        presentedKey({ keyHeader: null }, call),
        ["token"],
        (await authenticator.trace(call)).ipAddress,
      );
      return customerId === null ? metrics.give() : fail("token_out_of_scope");
    }),
  ];
  return [...messages, ...data, ...a2aEndpoints(context, authenticator), ...operating].map((each) =>
    metrics.counted(each),
  );
}
