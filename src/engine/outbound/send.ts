// The two ends of a send. The attempt is recorded before it is made, and its outcome after.

import assert from "node:assert";
import { NodeError, type Problem, problem } from "../../base/error.js";
import { SECOND_MS } from "../../base/time.js";
import { readReckoning } from "../../billing/statement.js";
import { asks, awaitsReply, isWanted, mayRepeat, pauseBeforeNextMs } from "../../message/delivery.js";
import type { Written } from "../../message/envelope.js";
import { findMessage, latestOutgoing, updateMessage } from "../../message/queries.js";
import type { Handoff } from "../../message/transport.js";
import type { MessageRecord } from "../../message/types.js";
import { noteCall, noteOutcome } from "../../peer/calls.js";
import { mayMailCustomers } from "../../peer/peer.js";
import type { Peer } from "../../peer/types.js";
import { countLocks, requireExclusive } from "../../store/concurrent.js";
import { getTask } from "../../task/queries.js";
import { customerOf, pollsPeer } from "../../task/task.js";
import type { Alarms, Task, TaskError } from "../../task/types.js";
import { customerBar } from "../customer/customers.js";
import { addresseeOf, isDecline } from "../inbound/decline.js";
import { applyAsRequester, applyDueAlarms, reassess } from "../task/advance.js";
import { freshChoice } from "../task/failover.js";
import { about, record } from "../task/record.js";
import { lockScarceSlots } from "../task/slots.js";
import type { UnitOfWork } from "../unit.js";
import { callbackOf, pushOf } from "./callbacks.js";
import { compose, expiryOf, type Sending } from "./compose.js";
import { putSend } from "./outbox.js";

/** Mail is slow, so a provider has this many times its SLA. */
const MAIL_SLA_FACTOR = 3;

interface Outgoing extends Omit<Sending, "peer"> {
  /** Null once it has been removed. */
  peer: Peer | null;
}

async function load(unit: UnitOfWork, id: string): Promise<Outgoing> {
  const read = async (): Promise<MessageRecord> =>
    (await findMessage(unit.db, { id })) ?? assert.fail("a send job names a message");
  const found = await read();
  if (found.taskKey === null) requireExclusive(unit.db);
  const locks = countLocks(unit.db);
  const task = found.taskKey === null ? null : await getTask(unit.db, found.taskKey);
  // It may have changed before we had its task's lock.
  const message = countLocks(unit.db) > locks ? await read() : found;
  return { message, task, peer: await addresseeOf(unit, message) };
}

/** Whether the message still has a point, and no later one has replaced it. */
async function isCurrent(unit: UnitOfWork, { message, task, peer }: Outgoing): Promise<boolean> {
  if (task?.isContested) return false;
  if (task && message.type === "update") return peer !== null && (await pushOf(unit, message, peer)) !== null;
  if (task) {
    const latest = await latestOutgoing(unit.db, task.key);
    return latest?.id === message.id && isWanted(message, task);
  }
  if (isDecline(message)) return true;
  if (peer && message.type?.startsWith("statement")) {
    const { ask, answer } = await readReckoning(unit.db, peer.id);
    return answer?.messageId === message.id || (ask?.messageId === message.id && !ask.isAnswered);
  }
  if (!peer || asks(message.type)) return peer?.introductionId === message.id;
  return (await findMessage(unit.db, { peerId: peer.id, type: "befriended", direction: "out" }))?.id === message.id;
}

/** A request that the task retries by its own count. The outbox tries it once, and never repeats it. */
function isDispatch({ type }: MessageRecord, task: Task | null): task is Task & { retry: object } {
  return type === "request" && task?.retry != null;
}

/** A provider that is polled knows a task by its own id alone. A cancel waits for the call that may yet bring that id. */
async function lacksRemoteId(unit: UnitOfWork, message: MessageRecord, task: Task): Promise<boolean> {
  if (!pollsPeer(task) || task.remoteId !== null || message.type === "request") return false;
  if (await findMessage(unit.db, { taskKey: task.key, type: "request", states: ["sending"] }))
    await putSend(unit, message, unit.nowMs + SECOND_MS);
  else await updateMessage(unit.db, message.id, { state: "dropped" });
  return true;
}

/** A blocked peer's answer would be refused, so it is asked nothing. */
function isWelcome({ type }: MessageRecord, peer: Peer | null): peer is Peer {
  return peer !== null && !(peer.trustLevel === "blocked" && asks(type));
}

/** Why the request of a customer's task must not go to its peer, if it must not. */
async function requestBar(unit: UnitOfWork, { message, task, peer }: Sending): Promise<Problem | null> {
  return task && message.type === "request" ? customerBar(unit, peer, customerOf(task)) : null;
}

/** An answer or the reason for a redo is as much the customer's data as the request. */
function needsDirectCall(task: Task, peer: Peer): boolean {
  return customerOf(task) !== null && !mayMailCustomers(peer);
}

/** The peer, with only the URL and the address that this message may go to. */
async function recipientOf(unit: UnitOfWork, task: Task, message: MessageRecord, known: Peer): Promise<Peer> {
  const peer = needsDirectCall(task, known) ? { ...known, address: null, channels: {}, reach: [] } : known;
  if (message.type === "request") return peer;
  if (message.type === "update")
    return { ...peer, url: (await pushOf(unit, message, peer))?.url ?? null, binding: null, address: null };
  if (task.traits.answers !== "callback") return peer;
  // Whoever waits for a callback would not believe a mail in its place.
  const callback = await callbackOf(unit, task, peer);
  return callback ? { ...peer, url: callback.url, address: null } : { ...peer, url: null };
}

export interface Prepared {
  /** The peer, with only the URL and the address that this message may go to. */
  recipient: Peer;
  isDispatch: boolean;
  isRequest: boolean;
  mayRepeat: boolean;
  awaitsReply: boolean;
  /** An earlier attempt has failed. */
  isDelayed: boolean;
}

/** Null if the task's callback cannot be read for now, as without the master key. */
async function prepare(unit: UnitOfWork, { message, task, peer }: Sending): Promise<Prepared | null> {
  try {
    return {
      recipient: task ? await recipientOf(unit, task, message, peer) : peer,
      isDispatch: isDispatch(message, task),
      isRequest: message.type === "request",
      mayRepeat: mayRepeat(message.type, peer.traits),
      awaitsReply: awaitsReply(message.type, peer.traits),
      isDelayed: message.problem !== null,
    };
  } catch (error) {
    if (!(error instanceof NodeError)) throw error;
    await finishSend(unit, message.id, { outcome: "later", problem: error.problem });
    return null;
  }
}

/** Whom to send to, or null if the message must not go now, or has lost its point since its job was put. */
export async function prepareSend(unit: UnitOfWork, id: string): Promise<Prepared | null> {
  const { message, task, peer } = await load(unit, id);
  if (message.state === "offered") return null;
  if (task && (await lacksRemoteId(unit, message, task))) return null;
  const isRepeatable = mayRepeat(message.type, peer?.traits ?? task?.traits ?? null);
  if (message.state === "sending" && !isRepeatable) {
    await finishSend(unit, id, { outcome: "unknown", problem: problem("send_interrupted") });
    return null;
  }
  const lastChanceMs = task && message.type === "request" ? task.deadlineMs : expiryOf({ message, task });
  const isDue = unit.nowMs < lastChanceMs && (isRepeatable || message.state === "queued");
  if (isWelcome(message, peer) && isDue && (await isCurrent(unit, { message, task, peer }))) {
    const bar = await requestBar(unit, { message, task, peer });
    if (!bar) return prepare(unit, { message, task, peer });
    const error = { code: "DATA_ACCESS_DENIED", message: bar };
    if (task?.status === "pending") await applyAsRequester(unit, task, { type: "undeliverable", error });
  }
  if (message.state === "queued" || message.state === "sending") {
    await updateMessage(unit.db, id, { state: message.copies > 0 || message.state === "sending" ? "sent" : "dropped" });
  }
  if (message.sealed) await updateMessage(unit.db, id, { raw: null });
  return null;
}

async function alarmsFor(unit: UnitOfWork, { sla, traits }: Peer, channel: string): Promise<Alarms> {
  const after = (seconds: number): number => unit.nowMs + seconds * SECOND_MS;
  const slaSeconds = sla.responseTimeoutSeconds;
  const isCall = channel === "http";
  const isAcknowledged = isCall && traits.answers !== "mailed";
  return {
    ...(isAcknowledged && { acknowledgeByMs: after((await unit.settings()).acknowledgeSeconds) }),
    ...(slaSeconds !== null && { answerByMs: after(isCall ? slaSeconds : slaSeconds * MAIL_SLA_FACTOR) }),
  };
}

export interface Begun {
  wire: Written;
  /** The task as it stands once this send is recorded. */
  task: Task | null;
}

/** Gives null if the message has lost its point, or the owner has withdrawn a permission, since it was prepared. */
export async function beginSend(
  unit: UnitOfWork,
  id: string,
  channel: string,
  address: string | null,
): Promise<Begun | null> {
  const { message, task: stored, peer } = await load(unit, id);
  if (!isWelcome(message, peer) || !(await isCurrent(unit, { message, task: stored, peer }))) return null;
  if (await requestBar(unit, { message, task: stored, peer })) return null;
  if (stored && needsDirectCall(stored, peer) && channel !== "http" && channel !== "hand") return null;
  // A push URL may have a key in its path or its query, and is kept with our secrets.
  const shown = message.type === "update" && address !== null ? new URL(address).origin : address;
  await updateMessage(unit.db, id, { state: "sending", channel, address: shown });
  // Its alarms are stored before the call, so that they ring even if we die in the middle of it.
  const sent = isDispatch(message, stored)
    ? await applyAsRequester(unit, stored, { type: "sent", channel, alarms: await alarmsFor(unit, peer, channel) })
    : stored;
  const task = sent && "refused" in sent ? stored : sent;
  const written = await compose(unit, { message, task, peer }, channel);
  return { task, wire: { ...written, id, awaitsReply: awaitsReply(message.type, peer.traits) } };
}

function afterAttempt(message: MessageRecord, handoff: Handoff, task: Task | null, canRepeat: boolean): MessageRecord {
  if (handoff.outcome === "sent") {
    const transportId = message.transportId ?? handoff.transportId;
    return { ...message, state: "sent", copies: message.copies + 1, failures: 0, problem: null, transportId };
  }
  const failed = { ...message, failures: message.failures + 1, problem: handoff.problem };
  if (handoff.outcome === "unknown") {
    return { ...failed, state: canRepeat ? "queued" : "unknown", copies: Math.max(message.copies, 1) };
  }
  // A dispatch that never began, as for want of a mailbox, costs no attempt and stays in the outbox.
  const isSpent = isDispatch(message, task) && message.state === "sending" && handoff.retryAtMs === undefined;
  if (handoff.outcome === "later" && !isSpent) return { ...failed, state: "queued" };
  return { ...failed, state: message.copies > 0 ? "sent" : "failed" };
}

/** Why a dispatch that no answer speaks of has failed, or null if it may yet be answered. */
function faultOf(handoff: Handoff, { alarms }: Task): TaskError | null {
  if (handoff.outcome === "sent" || handoff.response) return null;
  const { outcome, problem: message } = handoff;
  // Where we cut the call ourselves, the provider may be at work, and has until its alarm to say so.
  if (outcome === "unknown" && (alarms.acknowledgeByMs === undefined || message.code === "send_interrupted"))
    return null;
  const code = message.code === "no_answer" ? "TIMEOUT" : "DELIVERY_FAILED";
  return { code, message, retryable: outcome !== "refused" };
}

/** A proxy gives these when it has passed a request on, and has had no answer. */
const OF_A_GATEWAY = [502, 504, 520, 524];

/** An answer that we cannot read may be that of an agent which has begun the work. */
function mayHaveArrived(handoff: Handoff): boolean {
  const { status, text } = handoff.response ?? {};
  if (status !== undefined) return status < 300 || text === null || OF_A_GATEWAY.includes(status);
  return (
    handoff.outcome === "unknown" || (handoff.outcome === "refused" && handoff.problem.code === "a2a_response_invalid")
  );
}

/** A server that finds fault with one request is in working order. */
const OF_THE_REQUEST: ReadonlySet<number | undefined> = new Set([400, 413, 422]);

/** Keeps count of the calls that fail at the peer's end. A mailbox or a chat that is down is our own trouble. */
async function noteHealth(unit: UnitOfWork, sent: MessageRecord, handoff: Handoff, fault?: TaskError): Promise<void> {
  const { peerId, taskKey, state, channel } = sent;
  if (peerId === null || isDecline(sent)) return;
  const trouble = "problem" in handoff ? (fault?.message ?? handoff.problem) : fault?.message;
  if (trouble === undefined || OF_THE_REQUEST.has(handoff.response?.status))
    return noteCall(unit.db, peerId, null, null);
  if (state === "sending" && channel === "http" && typeof trouble !== "string" && trouble.code !== "send_interrupted")
    await noteCall(unit.db, peerId, trouble, taskKey);
}

/** `fault` is what the codec made of a response that was no answer. */
export async function finishSend(unit: UnitOfWork, id: string, given: Handoff, fault?: TaskError): Promise<void> {
  const { message: before, task, peer } = await load(unit, id);
  // A response may end the task, and so may a failure.
  if (task?.slot && (given.response || given.outcome !== "sent")) await lockScarceSlots(unit, task.peerId);
  const traits = peer?.traits ?? task?.traits ?? null;
  // Whoever invited us will know us as soon as our friend request is in.
  const isEarly =
    given.outcome === "refused" && given.problem.code === "peer_does_not_know_us" && peer?.pairing === "invited";
  const handoff: Handoff = isEarly && task ? { ...given, outcome: "later" } : given;
  const message = afterAttempt(before, handoff, task, mayRepeat(before.type, traits));
  await updateMessage(unit.db, id, message.state === "sent" ? { ...message, content: null } : message);
  if (peer && !isEarly) await noteHealth(unit, before, handoff, fault);
  const retryAtMs = "retryAtMs" in handoff ? handoff.retryAtMs : undefined;
  const pauseMs = pauseBeforeNextMs(message, traits);
  if (pauseMs === null) await unit.cancelJob("send", id);
  else await putSend(unit, message, Math.min(unit.nowMs + pauseMs, retryAtMs ?? Number.POSITIVE_INFINITY));

  const { type, state, channel, problem: trouble } = message;
  unit.via = { channel, ipAddress: null };
  const whose = task ? about(task) : { agentId: message.peerId };
  if (!trouble) await unit.audit("message_sent", { ...whose, details: { type, copy: message.copies } });
  else if (trouble.code === "peer_does_not_know_us")
    await unit.audit("auth_failure", { ...whose, details: { reason: trouble.code } });
  if (isDispatch(message, task) && state !== "queued")
    return endDispatch(unit, message, task, fault ?? faultOf(handoff, task), {
      wasAnswered: fault !== undefined,
      mayHaveArrived: mayHaveArrived(handoff),
    });
  // Waiting for its turn is part of sending, and no news.
  if (trouble && trouble.code !== before.problem?.code && !trouble.code.endsWith("_paced")) {
    const note = { name: state === "queued" ? "send_delayed" : "send_failed", trouble } as const;
    await (task ? record(unit, task, note) : unit.announce(note));
  }
  // The provider's time does not run while the dispatch waits for our own mailbox.
  if (isDispatch(message, task) && retryAtMs !== undefined && task.status === "dispatched")
    await reassess(unit, task, { alarms: {} });
  if (!task || (task.route && message.peerId !== task.peerId)) return;
  const isUnsent = type === "request" && task.status === "pending";
  // The task stays with an agent that may have it, but later ones need not go there.
  if (isUnsent && task.route && handoff.outcome === "unknown" && channel === "http")
    await noteOutcome(unit.db, task.peerId, false, unit.nowMs);
  // Waiting for an agent that cannot be reached has no point while another could be given the task.
  const isInVain =
    isUnsent && channel === "http" && before.state === "sending" && message.copies === 0 && !mayHaveArrived(handoff);
  if (state === "queued" && !(isInVain && (await freshChoice(unit, task)))) return;
  if (isUnsent) {
    const error = (state === "failed" || state === "queued") &&
      trouble && { code: "DELIVERY_FAILED", message: trouble };
    if (error)
      await applyAsRequester(unit, task, { type: "undeliverable", error, mayHaveArrived: mayHaveArrived(handoff) });
    else await applyAsRequester(unit, task, { type: "sent", channel: channel ?? "hand" });
  } else if (trouble) await reassess(unit, task);
}

/** Leaves a message to a process that can wait for its reply. That is no attempt, and no news. */
export async function leaveSend(unit: UnitOfWork, id: string): Promise<void> {
  const { message } = await load(unit, id);
  await updateMessage(unit.db, id, { problem: problem("reply_needs_waiting") });
  await putSend(unit, message, unit.nowMs);
}

async function endDispatch(
  unit: UnitOfWork,
  message: MessageRecord,
  stored: Task,
  error: TaskError | null,
  how: { wasAnswered: boolean; mayHaveArrived: boolean },
): Promise<void> {
  if (!error && !message.problem) return;
  const task = await applyDueAlarms(unit, stored, unit.nowMs);
  // A callback or an alarm may have settled this dispatch while its call was still open.
  if (!(await isCurrent(unit, { message, task, peer: null }))) return;
  if (error) await applyAsRequester(unit, task, { type: "undeliverable", error, ...how });
  else await reassess(unit, task);
}

/** The owner's answer about a message that may not have arrived. */
export async function decideResend(unit: UnitOfWork, id: string, approved: boolean): Promise<void> {
  const { message, task } = await load(unit, id);
  const state = approved ? "queued" : message.copies > 0 ? "sent" : "dropped";
  await updateMessage(unit.db, id, { state, problem: null });
  if (approved) await putSend(unit, message, unit.nowMs);
  if (task) await reassess(unit, task);
}
