// A cancel for a request that is still in quarantine. There is no task yet, so the request itself is taken back.

import { problem } from "../../base/error.js";
import { sha256 } from "../../base/text.js";
import type { TaskInbound } from "../../message/envelope.js";
import { standingOf } from "../../message/quarantine.js";
import { addMessage, findMessage, listMessages, listWithProblem, updateMessage } from "../../message/queries.js";
import type { MessageRecord } from "../../message/types.js";
import { isUnguessable } from "../../peer/trust.js";
import type { UnitOfWork } from "../unit.js";
import type { Arrival, Finding } from "./arrival.js";
import { dropBody, forgetMessage } from "./quarantine.js";
import { auditRateLimited } from "./rate-limit.js";

/** RFC 5321, 4.5.3.1. */
const MAX_ADDRESS_LENGTH = 320;

type Sender = Pick<MessageRecord, "channel" | "address" | "proof">;

/** The stored messages of one type and state that are from the same sender, about the same task. */
function alongside(
  unit: UnitOfWork,
  { senderId, taskId }: TaskInbound,
  type: "request" | "cancel",
  state: "waiting" | "ignored" = "waiting",
): Promise<MessageRecord[]> {
  return listMessages(unit.db, { states: [state], type, peerId: senderId ?? "", taskId });
}

/** It came the same way, and shows as much as the request did, or else an id that only its sender knew. */
function speaksFor(cancel: Sender, request: MessageRecord): boolean {
  const isAsProven = request.proof !== "dkim" || cancel.proof === "dkim" || isUnguessable(request.taskId ?? "");
  return cancel.channel === request.channel && cancel.address === request.address && isAsProven;
}

/** Its record keeps a late copy out. A stranger can make these at will, so only the latest are kept. */
async function takeBack(unit: UnitOfWork, { id, peerId, taskId }: MessageRecord): Promise<void> {
  const why = problem("cancelled_while_waiting");
  await dropBody(unit, id, "denied");
  await updateMessage(unit.db, id, { problem: why });
  await unit.cancelJob("expire", id);
  await auditRateLimited(unit, "message_withdrawn", { agentId: peerId, taskId, details: { id } });
  await keepLatest(unit, await listWithProblem(unit.db, "denied", why));
}

/** `records` are newest first. */
async function keepLatest(unit: UnitOfWork, records: MessageRecord[]): Promise<void> {
  for (const { id } of records.slice(Math.max((await unit.settings()).maxWaitingStrangers, 1)))
    await forgetMessage(unit, id);
}

/** Gives true if the cancel has taken a waiting request back. */
export async function cancelWaiting(
  unit: UnitOfWork,
  { rawMessage: { channel, address, isAuthentic }, inbound }: Arrival<TaskInbound>,
  finding: Finding,
): Promise<boolean> {
  if ("refuse" in finding && finding.refuse.code !== "sender_unknown") return false;
  const cancel: Sender = { channel, address, proof: isAuthentic ? "dkim" : "none" };
  const waiting = await alongside(unit, inbound, "request");
  const requests = waiting.filter((request) => "admit" in finding || speaksFor(cancel, request));
  for (const request of requests) await takeBack(unit, request);
  return requests.length > 0;
}

/**
 * A stranger's cancel may have overtaken its request, so who sent it is noted, with none of its text. Proven ones are
 * counted apart, so that forged ones displace none of them.
 */
export async function keepEarlyCancel(unit: UnitOfWork, { rawMessage, inbound }: Arrival<TaskInbound>): Promise<void> {
  const { channel, address, isAuthentic, atMs } = rawMessage;
  const { senderId: peerId, taskId } = inbound;
  // A caller is refused outright, so no request of its own will wait.
  if (peerId === null || rawMessage.caller || (address?.length ?? 0) > MAX_ADDRESS_LENGTH) return;
  const sender = { channel, address, proof: isAuthentic ? "dkim" : "none", transportId: null } as const;
  const digest = sha256(JSON.stringify(["cancel", sender, peerId, taskId]));
  if (await findMessage(unit.db, { digest })) return;
  const why = problem("sender_unknown");
  const record = { direction: "in", type: "cancel", state: "ignored", copies: 1, problem: why } as const;
  await addMessage(unit.db, { ...record, ...sender, id: unit.newId(), peerId, taskId, atMs, digest });
  const kept = await listWithProblem(unit.db, "ignored", why);
  const alike = kept.filter((each) => standingOf(each) === standingOf(sender));
  await keepLatest(unit, alike);
}

/** For a request that has just been put in quarantine. Gives true if its cancel had overtaken it. */
export async function meetEarlyCancel(unit: UnitOfWork, inbound: TaskInbound): Promise<boolean> {
  const [request] = await alongside(unit, inbound, "request");
  const noted = await alongside(unit, inbound, "cancel", "ignored");
  const cancels = [
    ...(await alongside(unit, inbound, "cancel")),
    ...noted.filter((each) => each.problem?.code === "sender_unknown"),
  ];
  const cancel = request && cancels.find((each) => speaksFor(each, request));
  if (!request || !cancel) return false;
  await forgetMessage(unit, cancel.id);
  await takeBack(unit, request);
  return true;
}
