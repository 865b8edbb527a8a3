// BossAgents, in which a requester is a host and a provider is a guest. docs/guests.md describes it.

import { lazy } from "../../base/async.js";
import type { Protocol } from "../../runtime/codec.js";

export function bossagents(): Protocol {
  return {
    name: "bossagents",
    codec: lazy(async () => (await import("./codec/index.js")).bossagents),
  };
}
