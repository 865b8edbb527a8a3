// agent-network/v1, which friends speak. docs/protocol.md describes it.

import { lazy } from "../../base/async.js";
import type { Context } from "../../runtime/context.js";
import type { Protocol } from "../../runtime/protocol.js";
import { NAME } from "./codec/names.js";

export function agentNetwork(context: Context): Protocol {
  return {
    name: NAME,
    codec: lazy(async () => (await import("./codec/index.js")).agentNetwork),
    endpoints: async () => (await import("./routes.js")).endpointsOf(context),
  };
}
