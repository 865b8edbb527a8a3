// A request from a proven peer: a new task, or one that we have been sent before.

import type { Inbound, Parcel, Request } from "../message/types.js";
import type { Capability, Peer } from "../peer/types.js";
import { openAsProvider } from "../task/provider.js";
import { DEFAULT_DURATION_MS, NO_CONTEXT } from "../task/task.js";
import type { Brief, Refusal, Task, Terms } from "../task/types.js";
import { advance, applyAsProvider, catchUp } from "./advance.js";
import type { Step } from "./engine.js";
import { keepCallback } from "./route.js";
import { matchBrief } from "./vet.js";

interface Asking {
  parcel: Parcel;
  inbound: Inbound;
  peer: Peer;
  task: Task | null;
  vouched: boolean;
}

/** A request for a capability may say nothing but its input. What the owner declared tells the runner the rest. */
function explained(brief: Brief, capability: Capability | null): Brief {
  if (brief.capability === null) return brief;
  const title = capability?.name ?? brief.capability;
  const shape = capability?.outputSchema ?? null;
  return {
    ...brief,
    title,
    description: [capability?.description, brief.description].filter(Boolean).join("\n\n") || title,
    requirements: [...brief.requirements, ...(shape === null ? [] : [`Output schema: ${JSON.stringify(shape)}`])],
    outputFormat: shape === null ? "text" : "json",
  };
}

export async function takeRequest(step: Step, asking: Asking, request: Request, key: string): Promise<Task | Refusal> {
  const { parcel, inbound, peer, task: known, vouched } = asking;
  // Each dispatch may bring its own callback. Mail that may be forged does not get to divert one that a key proved.
  if (peer.traits.callsBack && (!known || parcel.caller)) await keepCallback(step, key, inbound.callback);
  if (known) {
    const again = await applyAsProvider(step, known, { type: "requested" });
    return "refused" in again ? again : catchUp(step, again, step.nowMs);
  }
  const { ratePerKToken, profitMargin, confirmBeforeTaking } = await step.settings();
  const { capability, error } = await matchBrief(step, request.brief);
  const terms: Terms = {
    key,
    taskId: inbound.taskId,
    role: "provider",
    peerId: peer.id,
    peerName: peer.name,
    peerAddress: peer.address,
    traits: peer.traits,
    brief: explained(request.brief, capability),
    priority: request.priority ?? "normal",
    context: request.context ?? NO_CONTEXT,
    retry: null,
    review: false,
    outputSchema: capability?.outputSchema ?? null,
    budgetMicros: request.budgetMicros,
    price: { ratePerKToken, profitMargin },
    createdAtMs: step.nowMs,
    deadlineMs: request.deadlineMs ?? parcel.atMs + DEFAULT_DURATION_MS,
  };
  const askOwner = !error && !vouched && (confirmBeforeTaking || peer.trustLevel === "ask");
  const task = await catchUp(step, await advance(step, null, openAsProvider(terms, askOwner)), step.nowMs);
  const failed = error && (await applyAsProvider(step, task, { type: "failed", error }));
  return failed && !("refused" in failed) ? failed : task;
}
