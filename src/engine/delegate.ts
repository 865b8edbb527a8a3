import { fail } from "../base/error.js";
import { asText } from "../base/json.js";
import type { Micros } from "../billing/types.js";
import { fitsOnWire } from "../message/size.js";
import { resolvePeer } from "../peer/queries.js";
import { findTask } from "../task/queries.js";
import { openAsRequester } from "../task/requester.js";
import { DEFAULT_DURATION_MS } from "../task/task.js";
import type { Brief, Task, Terms } from "../task/types.js";
import { advance } from "./advance.js";
import type { Step } from "./engine.js";

export interface Order {
  to: string;
  taskId: string | null;
  brief: Brief;
  budgetMicros: Micros;
  deadlineMs: number | null;
}

/** The owner hands a task to a peer. An id that was used before gives that task, so a script can safely run twice. */
export async function delegate(step: Step, { to, taskId, brief, budgetMicros, deadlineMs }: Order): Promise<Task> {
  const peer = await resolvePeer(step.db, to);
  if (taskId !== null) {
    const earlier = await findTask(step.db, { role: "requester", taskId });
    if (earlier)
      return earlier.peerId === peer.id ? earlier : fail("task_id_taken", { id: taskId, peer: earlier.peerName });
  }
  if (peer.trustLevel === "blocked") fail("peer_blocked", { peer: peer.name, id: peer.id });
  if (deadlineMs !== null && deadlineMs <= step.nowMs) fail("deadline_past");
  const settings = await step.settings();
  if (!fitsOnWire([brief.title, brief.description, asText(brief.input), ...brief.requirements], settings)) {
    fail("too_large", { limit: settings.maxMessageBytes });
  }
  const terms: Terms = {
    key: step.newId(),
    taskId: taskId ?? step.newId(),
    role: "requester",
    peerId: peer.id,
    peerName: peer.name,
    peerAddress: peer.address,
    brief,
    budgetMicros,
    price: peer.price,
    createdAtMs: step.nowMs,
    deadlineMs: deadlineMs ?? step.nowMs + DEFAULT_DURATION_MS,
  };
  return advance(step, null, openAsRequester(terms, settings.confirmBeforeSending));
}
