// agent-network/v1, which friends speak. docs/protocol.md describes it.

import { lazy } from "../../base/async.js";
import type { Protocol } from "../../runtime/codec.js";

export function agentNetwork(): Protocol {
  return {
    name: "agent-network",
    codec: lazy(async () => (await import("./codec/index.js")).agentNetwork),
  };
}
