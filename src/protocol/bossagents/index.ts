// BossAgents, in which a requester is a host and a provider is a guest. docs/guests.md describes it.

import { lazy } from "../../base/async.js";
import type { Context } from "../../runtime/context.js";
import type { Protocol } from "../../runtime/protocol.js";
import { NAME } from "./codec/names.js";

export function bossagents(context: Context): Protocol {
  return {
    name: NAME,
    codec: lazy(async () => (await import("./codec/index.js")).bossagents),
    endpoints: async () => (await import("./routes.js")).endpointsOf(context),
  };
}
