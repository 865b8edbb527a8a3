// Every protocol. The first is the default, and a document is offered to each in this order.

import type { Context } from "../runtime/context.js";
import type { Protocol } from "../runtime/protocol.js";
import { a2a } from "./a2a/index.js";
import { agentNetwork } from "./agent-network/index.js";
import { bossagents } from "./bossagents/index.js";

export const PROTOCOLS: ((context: Context) => Protocol)[] = [agentNetwork, bossagents, a2a];
