// Messages whose sender is unproven wait here for the owner. Anyone can send them, so their number and age are limited.

import { closeApproval, deleteApprovals, listApprovals, openApproval, senderOf } from "../../approval/queries.js";
import { problem } from "../../base/error.js";
import { sha256 } from "../../base/text.js";
import { DAY_MS } from "../../base/time.js";
import { isCard, type TaskInbound } from "../../message/envelope.js";
import { evictionsFor, listQuarantined, type QuarantineList, standingOf } from "../../message/quarantine.js";
import {
  addMessage,
  deleteMessage,
  findMessage,
  listMessages,
  listWithProblem,
  readBody,
  updateMessage,
} from "../../message/queries.js";
import type { IntakeResult } from "../../message/transport.js";
import type { MessageRecord } from "../../message/types.js";
import { isUnguessable } from "../../peer/trust.js";
import { requireExclusive } from "../../store/concurrent.js";
import type { UnitOfWork } from "../unit.js";
import { ALREADY_CHECKED, type Arrival, columnsOf, type Doubted, digestOf, type Finding } from "./arrival.js";
import { declineStranger } from "./decline.js";
import { auditRateLimited } from "./rate-limit.js";

const QUARANTINE_MS = 8 * DAY_MS;
/** A list takes as many bytes as this many messages of the largest size. */
const LARGEST_PER_LIST = 10;
/** RFC 5321, 4.5.3.1. */
const MAX_ADDRESS_LENGTH = 320;

/** Leaves no trace of a message, so that it counts as new if it comes again. */
export async function forgetMessage(unit: UnitOfWork, id: string): Promise<void> {
  await deleteMessage(unit.db, id);
  await deleteApprovals(unit.db, id);
  await unit.cancelJob("expire", id);
}

type Kept = ReturnType<typeof columnsOf> &
  Pick<MessageRecord, "id" | "proof" | "state"> &
  Partial<MessageRecord & { digest: string }>;

/** Stores a message until it expires, and may evict others for it. Gives false if its list has no room. */
export async function keep(unit: UnitOfWork, list: QuarantineList, kept: Kept): Promise<boolean> {
  const { maxWaitingStrangers: places, maxMessageBytes } = await unit.settings();
  const newcomer = { ...kept, sizeBytes: Buffer.byteLength(kept.text) + (kept.raw?.length ?? 0) };
  const room = { places, sizeBytes: LARGEST_PER_LIST * maxMessageBytes };
  const evicted = evictionsFor(await listQuarantined(unit.db, list), newcomer, room);
  if (!evicted) return false;
  for (const { id, channel, address } of evicted) {
    await forgetMessage(unit, id);
    await auditRateLimited(unit, "message_dropped", { channel, details: { id, kind: list, address } });
  }
  await addMessage(unit.db, kept);
  await unit.putJob("expire", kept.id, unit.nowMs + QUARANTINE_MS);
  return true;
}

/** A copy may bring the proof that the first one lacked. */
async function quarantineAgain(
  unit: UnitOfWork,
  { rawMessage, inbound }: Arrival,
  earlier: MessageRecord,
  doubt: Doubted,
): Promise<IntakeResult> {
  const proof = doubt.proof === "dkim" ? doubt.proof : earlier.proof;
  await updateMessage(unit.db, earlier.id, { copies: earlier.copies + 1, proof });
  if (
    earlier.state === "denied" &&
    doubt.quarantine === "stranger" &&
    earlier.problem?.code !== "cancelled_while_waiting"
  )
    await declineStranger(unit, { rawMessage, inbound }, doubt);
  return { outcome: "duplicate", taskId: doubt.taskId ?? inbound.taskId, problem: null };
}

export async function quarantine(unit: UnitOfWork, arrival: Arrival, doubt: Doubted): Promise<IntakeResult> {
  const { rawMessage, inbound } = arrival;
  const { message, shown } = inbound;
  const { quarantine: kind, proof, peerId, why, taskId = inbound.taskId } = doubt;
  const digest = digestOf({ ...rawMessage, text: shown ?? rawMessage.text });
  const earlier = await findMessage(unit.db, { digest });
  if (earlier) return quarantineAgain(unit, arrival, earlier, doubt);

  const entry = { agentId: peerId, taskId, channel: rawMessage.channel, details: { type: message.type, kind, proof } };
  // A call has no id of its own, and is known by where it came from.
  const transportId = rawMessage.transportId ?? rawMessage.caller?.ipAddress ?? null;
  const kept = { ...columnsOf(rawMessage, shown), id: unit.newId(), type: message.type, transportId, proof };
  if (!(await keep(unit, kind, { ...kept, state: "waiting", peerId, taskId, problem: why, digest }))) {
    const full = problem("waiting_full", { limit: (await unit.settings()).maxWaitingStrangers });
    if (await auditRateLimited(unit, "message_dropped", entry))
      await unit.announce({ name: "message_refused", trouble: full });
    return { outcome: "ignored", taskId, problem: full };
  }
  const question = { id: unit.newId(), kind, about: kept.id, taskKey: null };
  await openApproval(unit.db, question, unit.nowMs);
  if (await auditRateLimited(unit, "message_held", entry, standingOf(kept)))
    await unit.announce({ name: "approval_needed", kind, id: question.id });
  return { outcome: "needs_attention", taskId, problem: problem("waits_for_owner") };
}

export async function withdrawApproval(unit: UnitOfWork, messageId: string): Promise<void> {
  for (const { id, status } of await listApprovals(unit.db, { about: messageId })) {
    if (status === "open") await closeApproval(unit.db, id, "withdrawn", unit.nowMs);
  }
}

/** Its approval must still say whom it was about, once the message's text is gone. */
export async function noteSender(
  unit: UnitOfWork,
  { id, subject, peerId, address, taskId }: MessageRecord,
): Promise<void> {
  const { text } = await readBody(unit.db, id);
  const inbound = await unit.translator.read({ subject, text: text ?? "" }, ALREADY_CHECKED);
  const name = isCard(inbound) ? inbound.message.card.name : inbound.senderName;
  await senderOf(id).write(unit.db, { peerId, name, address, taskId });
}

/** Drops a kept message's body. Its record stays, so that a repeat of it asks nothing again. */
export async function dropBody(unit: UnitOfWork, id: string, state: "denied" | "ignored"): Promise<void> {
  const kept = await findMessage(unit.db, { id, states: ["waiting", "unreadable"] });
  if (!kept) return;
  if (kept.state === "waiting") await noteSender(unit, kept);
  await updateMessage(unit.db, id, { state, text: null, raw: null });
  await withdrawApproval(unit, id);
}

type Origin = Pick<MessageRecord, "channel" | "address" | "proof">;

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
function speaksFor(cancel: Origin, request: MessageRecord): boolean {
  const isAsProven = request.proof !== "dkim" || cancel.proof === "dkim" || isUnguessable(request.taskId ?? "");
  return cancel.channel === request.channel && cancel.address === request.address && isAsProven;
}

/** Its record keeps a late copy out. A stranger can make these at will, so only the latest are kept. */
async function takeBack(unit: UnitOfWork, { id, peerId, taskId }: MessageRecord): Promise<void> {
  requireExclusive(unit.db);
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

/** A request in quarantine has no task to cancel, so the request itself is taken back. Gives true if one was. */
export async function cancelWaiting(
  unit: UnitOfWork,
  { rawMessage: { channel, address, isAuthentic }, inbound }: Arrival<TaskInbound>,
  finding: Finding,
): Promise<boolean> {
  if ("refuse" in finding && finding.refuse.code !== "sender_unknown") return false;
  const cancel: Origin = { channel, address, proof: isAuthentic ? "dkim" : "none" };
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
