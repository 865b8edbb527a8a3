// At least once on the wire, exactly once in effect. Mail can vanish after a server has accepted it, so the ends
// repeat: an ask until it is answered, and a tell whenever the ask that it answered comes again.

import type { JsonLimits } from "../base/json/json.js";
import { type Backoff, backoffMs, DAY_MS, MINUTE_MS, SECOND_MS } from "../base/time.js";
import { supports, type Traits } from "../peer/traits.js";
import type { Role, Task } from "../task/types.js";
import type { Message, MessageRecord, MessageType } from "./types.js";

/** Between repeats of an unanswered ask. Mailboxes have daily quotas, so it grows fast. */
const REPEAT: Backoff = { firstMs: 5 * MINUTE_MS, factor: 4, mostMs: DAY_MS };
/** Between attempts while no channel takes the message. */
export const RETRY: Backoff = { firstMs: 2 * SECOND_MS, factor: 2, mostMs: 15 * MINUTE_MS };
/** Whoever replays an ask gets no more answers than this. */
const MAX_COPIES = 32;

/** In one answer to a peer that collects. */
export const MAX_COLLECTED = 50;

/** How long a friend request, a changed card, a statement or a refund is repeated and believed. */
export const INTRODUCTION_MS = 14 * DAY_MS;

const ASKS: ReadonlySet<MessageType | null> = new Set<MessageType>([
  "request",
  "answer",
  "redo",
  "cancel",
  "dispute",
  "question",
  "result",
  "bill",
  "withdrawal",
  "refund",
  "statement_request",
  "befriend",
  "card",
]);
const TO_PROVIDER: ReadonlySet<MessageType> = new Set<MessageType>([
  "request",
  "answer",
  "redo",
  "cancel",
  "approval",
  "dispute",
  "void",
  "refunded",
]);

/** These may come long after their task has closed. */
export function outlastsTask(type: MessageType | null): boolean {
  return type === "refund" || type === "refunded";
}

/**
 * A withdrawal is an ask, because a payment may have crossed it and been lost. A failure is a tell, although the
 * protocol carries it as a result: nothing answers it, and if it is lost, the repeated request brings it again.
 */
export function asks(type: MessageType | null): boolean {
  return ASKS.has(type);
}

/** An agent with no node of its own can answer only in its reply. A cancel or a card is not worth the wait. */
export function awaitsReply(type: MessageType | null, traits: Traits): boolean {
  return !supports(traits, "deduplicates") && asks(type) && type !== "cancel" && type !== "befriend" && type !== "card";
}

/** Whether the last attempt cost a turn of an agent's model, as the next one will. */
export function wasCostly({ problem }: MessageRecord): boolean {
  return problem?.code === "agent_turn_failed";
}

/** Our role in the task that a message of this type arrives for. */
export function recipientRole(type: Message["type"]): Role {
  return TO_PROVIDER.has(type) ? "provider" : "requester";
}

/** An acceptance does not answer a request: the outcome could still be lost. */
function isUnanswered(type: MessageType | null, task: Task): boolean {
  const { slot, waitingFor, bill, traits } = task;
  if (type === "request" || type === "answer" || type === "redo") return slot === "taken" && waitingFor === null;
  if (type === "cancel") return task.isCancelling;
  if (type === "question") return waitingFor === "input";
  if (type === "withdrawal") return bill?.isWithdrawn ?? false;
  if (type === "refund") return bill?.refund?.isUntold ?? false;
  if (!supports(traits, "bills")) return true;
  // Its bill is to follow, or a redo has made it old.
  if (bill === null) return type === "result" && task.status === "completed";
  if (type === "dispute") return bill?.status === "disputed";
  // A dispute does not answer a result: the requester's owner may still pay, and that approval could be lost.
  return (bill?.status === "pending" || bill?.status === "disputed") && bill.offeredMicros === null;
}

/** Whether there is still a point in sending a task's latest message. */
export function isWanted({ type, copies, peerId }: MessageRecord, task: Task): boolean {
  if (task.route && peerId !== task.peerId) return false;
  // A retry has made the failure old news.
  if (type === "failure") return task.error !== null;
  // A dispute that ends the matter is not repeated, but it must go once.
  return !asks(type) || isUnanswered(type, task) || (type === "dispute" && copies === 0);
}

/** Whether a second copy would do no harm. To a peer that retries, a second request is a second dispatch. */
export function mayRepeat(type: MessageType | null, traits: Traits | null): boolean {
  if (traits === null) return false;
  if (supports(traits, "deduplicates") || type === "update") return true;
  return traits.answers === "callback" ? type !== "request" : traits.answers === "polled" && type === "cancel";
}

/** Whether a repeated ask is answered by sending our latest message again. */
export function answersRepeat(latest: MessageRecord, traits: Traits): boolean {
  // Nothing answers a result that has no bill, so it is not repeated unasked.
  const repeatsItself = supports(traits, "deduplicates") && asks(latest.type);
  return mayRepeat(latest.type, traits) && !repeatsItself && latest.copies < MAX_COPIES;
}

/** The pause before a message goes out again, or null if it does not. */
export function pauseBeforeNextMs(message: MessageRecord, traits: Traits | null): number | null {
  const { type, state, copies, failures } = message;
  if (state === "queued") return backoffMs(wasCostly(message) ? REPEAT : RETRY, failures);
  return traits && supports(traits, "deduplicates") && asks(type) ? backoffMs(REPEAT, copies + failures) : null;
}

/** Base64 with its line breaks. */
const MAIL_OVERHEAD = 1.37;
const ENVELOPE_BYTES = 4096;
const BASE64_OVERHEAD = 4 / 3;

export interface Load {
  texts: readonly string[];
  fileBytes: number;
  isSealed: boolean;
}

/** Whether a message that carries this stays within the limit on every channel. */
export function fitsOnWire({ texts, fileBytes, isSealed }: Load, { maxMessageBytes }: JsonLimits): boolean {
  const plainBytes = Buffer.byteLength(JSON.stringify(texts, null, 6)) + fileBytes * BASE64_OVERHEAD + ENVELOPE_BYTES;
  return plainBytes * (isSealed ? BASE64_OVERHEAD : 1) * MAIL_OVERHEAD <= maxMessageBytes;
}
