// A2A, on the official SDK. docs/a2a.md describes it.

import { lazy } from "../../base/async.js";
import type { Context } from "../../runtime/context.js";
import type { Endpoint } from "../../runtime/endpoint.js";
import type { Protocol } from "../../runtime/protocol.js";
import { CARD_PATH, KEYS_PATH, NAME, ROUTE } from "./codec/names.js";

export function a2a(context: Context): Protocol {
  return {
    name: NAME,
    codec: lazy(async () => (await import("./codec/index.js")).a2a),
    client: lazy(async () => (await import("./client/index.js")).clientOf(context)),
    async endpoints() {
      // The SDK is loaded by the first call, so that a node which never gets one does not pay for it.
      const server = lazy(async () => new (await import("./server/routes.js")).A2aServer(context));
      const route = (method: Endpoint["method"], path: string, part: "card" | "keys" | "call"): Endpoint => ({
        method,
        path,
        handle: async (call) => (await server()).handle(part, method, call),
      });
      return [
        route("GET", CARD_PATH, "card"),
        route("GET", KEYS_PATH, "keys"),
        route("POST", ROUTE, "call"),
        // Python's httpx adds the slash to a base URL.
        route("POST", `${ROUTE}/`, "call"),
        // The HTTP+JSON binding.
        ...(["GET", "POST", "DELETE"] as const).map((method) => route(method, `${ROUTE}/:resource{.+}`, "call")),
      ];
    },
  };
}
