// The two ends of a send. The attempt is recorded before it is made, and its outcome after.

import assert from "node:assert";
import { NodeError, problem } from "../base/error.js";
import { asks, isWanted, pauseBeforeNextMs } from "../message/delivery.js";
import { findMessage, listMessages, readBody, updateMessage } from "../message/queries.js";
import type { Handoff, MessageRecord, Wire } from "../message/types.js";
import { findPeer } from "../peer/queries.js";
import type { Peer } from "../peer/types.js";
import { mailAccount, readIdentity } from "../settings/queries.js";
import { cancelJob, putJob } from "../store/jobs.js";
import { getTask } from "../task/queries.js";
import { expiresAtMs } from "../task/task.js";
import type { Task } from "../task/types.js";
import { advance, applyAsRequester, unchanged } from "./advance.js";
import type { Step } from "./engine.js";
import { record } from "./record.js";

export interface Dispatch {
  wire: Wire;
  peer: Peer;
}

async function load(step: Step, id: string): Promise<{ message: MessageRecord; task: Task; peer: Peer | null }> {
  const message = await findMessage(step.db, { id });
  assert(message?.taskKey, "a send job names a message of a task");
  const task = await getTask(step.db, message.taskKey);
  return { message, task, peer: await findPeer(step.db, "id", task.peerId) };
}

/** Writes the message once. Every repeat is these same bytes. */
async function wireOf(step: Step, message: MessageRecord, task: Task, peer: Peer): Promise<Wire> {
  const { content, text } = await readBody(step.db, message.id);
  if (text !== null) return { subject: message.subject, text };
  const privateKey = await step.vault.read(step.db, "signingKey");
  assert(content && privateKey, "an unwritten message has content, and a node has a key");
  const wire = await step.translator.write(peer.dialect, {
    messageId: message.id,
    sender: {
      id: (await readIdentity(step.db)).agentId,
      name: (await step.settings()).name,
      address: (await mailAccount.read(step.db))?.address ?? null,
      privateKey,
    },
    recipientId: peer.id,
    taskId: task.taskId,
    createdAtMs: message.atMs,
    expiresAtMs: expiresAtMs(task),
    message: content,
  });
  await updateMessage(step.db, message.id, { ...wire, content: null, proof: "signature" });
  return wire;
}

/** What to send, or null if the message cannot be signed now, or has lost its point since its job was put. */
export async function prepareSend(step: Step, id: string): Promise<Dispatch | null> {
  const { message, task, peer } = await load(step, id);
  const mayRepeat = peer?.traits.deduplicates ?? false;
  if (message.state === "sending" && !mayRepeat) {
    await finishSend(step, id, { outcome: "unknown", problem: problem("send_interrupted") });
    return null;
  }
  const latest = await findMessage(step.db, { taskKey: task.key, direction: "out" });
  const lastChanceMs = message.type === "request" ? task.deadlineMs : expiresAtMs(task);
  const current = latest?.id === id && step.nowMs < lastChanceMs && isWanted(message, task);
  // A blocked peer's answer would be refused, so it is asked nothing.
  const welcome = peer && !(peer.trustLevel === "blocked" && asks(message.type));
  if (welcome && current && (mayRepeat || message.state === "queued")) {
    try {
      return { wire: await wireOf(step, message, task, peer), peer };
    } catch (error) {
      if (!(error instanceof NodeError)) throw error;
      await finishSend(step, id, { outcome: "later", problem: error.problem });
      return null;
    }
  }
  if (message.state === "queued" || message.state === "sending") {
    await updateMessage(step.db, id, { state: message.copies > 0 || message.state === "sending" ? "sent" : "dropped" });
  }
  return null;
}

export async function beginSend(step: Step, id: string, channel: string, address: string): Promise<void> {
  await updateMessage(step.db, id, { state: "sending", channel, address });
}

function afterAttempt(message: MessageRecord, handoff: Handoff, mayRepeat: boolean): MessageRecord {
  if (handoff.outcome === "sent") {
    const transportId = message.transportId ?? handoff.transportId;
    return { ...message, state: "sent", copies: message.copies + 1, failures: 0, problem: null, transportId };
  }
  const failed = { ...message, failures: message.failures + 1, problem: handoff.problem };
  if (handoff.outcome === "later") return { ...failed, state: "queued" };
  if (handoff.outcome === "refused") return { ...failed, state: message.copies > 0 ? "sent" : "failed" };
  return { ...failed, state: mayRepeat ? "queued" : "unknown", copies: Math.max(message.copies, 1) };
}

export async function finishSend(step: Step, id: string, handoff: Handoff): Promise<void> {
  const { message: before, task, peer } = await load(step, id);
  const traits = peer?.traits ?? { deduplicates: false };
  const message = afterAttempt(before, handoff, traits.deduplicates);
  await updateMessage(step.db, id, message);
  const pauseMs = pauseBeforeNextMs(message, traits);
  if (pauseMs === null) await cancelJob(step.db, "send", id);
  else await putJob(step.db, "send", id, step.nowMs + pauseMs);

  const { type, state, channel, problem: trouble } = message;
  if (!trouble) {
    const details = { type, copy: message.copies };
    await step.audit("message_sent", { agentId: task.peerId, taskId: task.taskId, channel, details });
  } else if (trouble.code !== before.problem?.code) {
    await record(step, task, { name: state === "queued" ? "send_delayed" : "send_failed", trouble });
  }
  if (state === "queued") return;
  if (type === "request" && task.status === "pending") {
    const event = state === "failed" && trouble ? { type: "undeliverable" as const, reason: trouble } : null;
    await applyAsRequester(step, task, event ?? { type: "sent", channel: channel ?? "hand" });
  } else if (trouble) {
    await advance(step, task, unchanged(task));
  }
}

/** The owner has mended something, or asked for a round now: what waits after a failed attempt is tried at once. */
export async function hurryOutbox(step: Step): Promise<void> {
  for (const { id, failures } of await listMessages(step.db, { states: ["queued"] })) {
    if (failures > 0) await putJob(step.db, "send", id, step.nowMs);
  }
}

/** The owner's answer about a message that may not have arrived. */
export async function decideResend(step: Step, id: string, approved: boolean): Promise<void> {
  const { message, task } = await load(step, id);
  await updateMessage(step.db, id, {
    state: approved ? "queued" : message.copies > 0 ? "sent" : "dropped",
    problem: null,
  });
  if (approved) await putJob(step.db, "send", id, step.nowMs);
  await advance(step, task, unchanged(task));
}
