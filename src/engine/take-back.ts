// A cancel for a request that still waits for the owner. There is no task yet, so the request itself is taken back.

import { problem } from "../base/error.js";
import { listMessages, listWithProblem, updateMessage } from "../message/queries.js";
import type { MessageRecord, TaskInbound } from "../message/types.js";
import { isUnguessable } from "../peer/trust.js";
import type { Arrival, Finding } from "./arrival.js";
import type { Step } from "./engine.js";
import { discard, erase } from "./hold.js";
import { auditRationed } from "./ration.js";

type Sender = Pick<MessageRecord, "channel" | "address" | "proof">;

function waitingOf(
  step: Step,
  { senderId, taskId }: TaskInbound,
  type: "request" | "cancel",
): Promise<MessageRecord[]> {
  return listMessages(step.db, { states: ["waiting"], type, peerId: senderId ?? "", taskId });
}

/** It came the same way, and shows as much as the request did, or else an id that only its sender knew. */
function speaksFor(cancel: Sender, request: MessageRecord): boolean {
  const isAsProven = request.proof !== "dkim" || cancel.proof === "dkim" || isUnguessable(request.taskId ?? "");
  return cancel.channel === request.channel && cancel.address === request.address && isAsProven;
}

/** Its record keeps a late copy out. A stranger can make these at will, so only the latest are kept. */
async function takeBack(step: Step, { id, peerId, taskId }: MessageRecord): Promise<void> {
  const why = problem("cancelled_while_waiting");
  await discard(step, id, "denied");
  await updateMessage(step.db, id, { problem: why });
  await step.cancelJob("expire", id);
  await auditRationed(step, "message_withdrawn", { agentId: peerId, taskId, details: { id } });
  const earlier = await listWithProblem(step.db, "denied", why);
  for (const each of earlier.slice(Math.max((await step.settings()).maxWaitingStrangers, 1))) await erase(step, each);
}

/** Gives true if the cancel has taken a waiting request back. */
export async function cancelWaiting(
  step: Step,
  { parcel: { channel, address, isAuthentic }, inbound }: Arrival<TaskInbound>,
  finding: Finding,
): Promise<boolean> {
  if ("refuse" in finding && finding.refuse.code !== "sender_unknown") return false;
  const cancel: Sender = { channel, address, proof: isAuthentic ? "dkim" : "none" };
  const waiting = await waitingOf(step, inbound, "request");
  const requests = waiting.filter((request) => "admit" in finding || speaksFor(cancel, request));
  for (const request of requests) await takeBack(step, request);
  return requests.length > 0;
}

/** For a request that has just been put to wait. Gives true if its cancel had overtaken it, and was waiting too. */
export async function meetEarlyCancel(step: Step, inbound: TaskInbound): Promise<boolean> {
  const [request] = await waitingOf(step, inbound, "request");
  const cancel = request && (await waitingOf(step, inbound, "cancel")).find((each) => speaksFor(each, request));
  if (!request || !cancel) return false;
  await erase(step, cancel.id);
  await takeBack(step, request);
  return true;
}
