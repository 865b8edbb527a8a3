// Whether a request is one that this node can do as it stands.

import { type Problem, problem } from "../../base/error.js";
import { mismatchOf } from "../../base/schema.js";
import type { TaskInbound } from "../../message/envelope.js";
import type { Capability, Peer } from "../../peer/types.js";
import { readCapabilities } from "../../settings/queries.js";
import type { Brief, Task, TaskError } from "../../task/types.js";
import { isOnOrigin } from "../outbound/callbacks.js";
import type { UnitOfWork } from "../unit.js";

/** The capability that a brief asks for. A node that declares none takes any. */
export async function matchBrief(
  unit: UnitOfWork,
  { capability: id, input }: Brief,
): Promise<{ capability: Capability | null; error: (TaskError & { message: Problem }) | null }> {
  const declared = id === null ? [] : await readCapabilities(unit.db);
  const capability = declared.find((each) => each.id === id) ?? null;
  if (!capability) {
    const message = problem("capability_not_offered", {
      id: id ?? "",
      offered: declared.map((each) => each.id).join(", "),
    });
    return {
      capability,
      error: declared.length > 0 ? { code: "CAPABILITY_UNAVAILABLE", message, retryable: false } : null,
    };
  }
  const message = mismatchOf(capability.inputSchema, input, "input");
  return { capability, error: message && { code: "INVALID_INPUT", message } };
}

/** Why to turn away a request that came by HTTP. `task` is the one that it repeats, if any. */
export async function vetCall(
  unit: UnitOfWork,
  peer: Peer,
  inbound: TaskInbound,
  task: Task | null,
): Promise<Problem | null> {
  const { message, callback } = inbound;
  const { answers } = peer.traits;
  if (message.type !== "request" || answers === "mailed") return null;
  if (callback && !isOnOrigin(peer, callback)) {
    return problem("callback_origin_unknown", { origin: new URL(callback.url).origin, id: peer.id });
  }
  if (answers === "callback" && !callback && peer.address === null) return problem("callback_missing", { id: peer.id });
  return task ? null : ((await matchBrief(unit, message.brief)).error?.message ?? null);
}
