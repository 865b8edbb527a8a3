// One look at the messages that wait for us at a peer. What it brings enters like any other message.

import { SECOND_MS } from "../../base/time.js";
import { copyAsks, writeCollect } from "../../engine/outbound/collect.js";
import type { Written } from "../../message/envelope.js";
import type { Handoff, RawMessage } from "../../message/transport.js";
import type { Peer } from "../../peer/types.js";
import { readSettings } from "../../settings/queries.js";
import { findTask } from "../../task/queries.js";
import { awaitsOutcome } from "../../task/task.js";
import type { Context } from "../context.js";
import { responseOf, takeIn, unsealed } from "../intake.js";
import type { Found } from "./collector.js";

const CALL_MS = 30 * SECOND_MS;
/** Of one look. The next look goes on where it has left off. */
const MAX_CALLS = 20;

async function call(context: Context, peer: Peer, wire: Written, signal: AbortSignal): Promise<Handoff | null> {
  const http = context.channels.find(({ name }) => name === "http");
  const url = await http?.destination(peer).catch(() => null);
  return http && url ? http.send(url, wire, peer, signal, async (waitedMs) => waitedMs < CALL_MS) : null;
}

/** A provider stops at the deadline, so an outcome that has waited since, and that we find before the task has timed out, is in time. */
async function dated({ store, protocols }: Context, rawMessage: RawMessage, peerId: string): Promise<RawMessage> {
  const { taskId, message } = await protocols.read(rawMessage, await store.read(readSettings));
  if (taskId === null || !["result", "failure", "reject"].includes(message.type)) return rawMessage;
  const task = await store.read((db) => findTask(db, { taskId, role: "requester", peerId }));
  return task && awaitsOutcome(task)
    ? { ...rawMessage, atMs: Math.min(rawMessage.atMs, task.deadlineMs - 1) }
    : rawMessage;
}

async function takeCollected(context: Context, peerId: string, text: string): Promise<void> {
  const asCame = responseOf(context, peerId, text);
  // What is wrong with one that cannot be read is for `takeIn` to say.
  const rawMessage = await unsealed(context, asCame)
    .then((opened) => dated(context, opened, peerId))
    .catch(() => asCame);
  await takeIn(context, rawMessage);
}

/** Asks until the peer has nothing more. Each request confirms the messages of the one before, once those are committed. */
export async function collect(context: Context, peer: Peer, signal: AbortSignal, onAnswer: () => void): Promise<Found> {
  const { store, engine, protocols } = context;
  const [{ friendship }, limits] = [await protocols.codec(peer.dialect), await store.read(readSettings)];
  let received: string[] = [];
  let isLimited = false;
  for (let calls = 1; ; calls++) {
    const request = await engine.run(writeCollect, peer, { received, maxBytes: limits.maxMessageBytes });
    const handoff = await call(context, peer, request, signal);
    const { status, text } = handoff?.response ?? {};
    if (status === 429 || isLimited) return "limited";
    if (status === 400 || status === 422) return "unknown";
    if (handoff?.outcome !== "sent" || text === null) return "unanswered";
    const waiting = friendship?.readCollected(text ?? "", limits);
    if (!waiting) return "unknown";
    onAnswer();
    if (waiting.length === 0 || calls >= MAX_CALLS) return "answered";
    received = [];
    for (const message of waiting) {
      // A peer gets no more in this way than it could post.
      isLimited = (await store.countCall(`collected from ${peer.id}`)).consumedPoints > limits.maxRequestsPerMinute;
      if (isLimited) break;
      await takeCollected(context, peer.id, message.text);
      received.push(message.id);
    }
  }
}

/** All that can be done about a peer that knows no collecting. Its answers need somebody to listen at our URL. */
export async function askAgain(context: Context, peer: Peer, signal: AbortSignal): Promise<void> {
  if ((await context.store.read(readSettings)).url === null) return;
  for (const wire of await context.engine.run(copyAsks, peer)) await call(context, peer, wire, signal);
}
