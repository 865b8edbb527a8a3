// Messages whose sender is unproven wait here for the owner. Anyone can send them, so their number and age are limited.

import { closeApproval, deleteApprovals, listApprovals, openApproval } from "../../approval/queries.js";
import { problem } from "../../base/error.js";
import { DAY_MS } from "../../base/time.js";
import {
  evictionsFor,
  listQuarantined,
  type Quarantined,
  type QuarantineList,
  standingOf,
} from "../../message/quarantine.js";
import { addMessage, deleteMessage, findMessage, updateMessage } from "../../message/queries.js";
import type { IntakeResult, RawMessage } from "../../message/transport.js";
import type { MessageRecord } from "../../message/types.js";
import type { UnitOfWork } from "../unit.js";
import { type Arrival, columnsOf, type Doubted, digestOf } from "./arrival.js";
import { declineStranger } from "./decline.js";
import { auditRateLimited } from "./rate-limit.js";

export const QUARANTINE_MS = 8 * DAY_MS;
/** A list takes as many bytes as this many messages of the largest size. */
const LARGEST_PER_LIST = 10;

/** Leaves no trace of a message, so that it counts as new if it comes again. */
export async function forgetMessage(unit: UnitOfWork, id: string): Promise<void> {
  await deleteMessage(unit.db, id);
  await deleteApprovals(unit.db, id);
  await unit.cancelJob("expire", id);
}

/** Gives false if the list has no room for it. Others may be evicted. */
export async function makeRoom(
  unit: UnitOfWork,
  list: QuarantineList,
  { text, raw, ...newcomer }: Omit<Quarantined, "sizeBytes"> & Pick<RawMessage, "text" | "raw">,
): Promise<boolean> {
  const { maxWaitingStrangers: places, maxMessageBytes } = await unit.settings();
  const evicted = evictionsFor(
    await listQuarantined(unit.db, list),
    { ...newcomer, sizeBytes: Buffer.byteLength(text) + (raw?.length ?? 0) },
    { places, sizeBytes: LARGEST_PER_LIST * maxMessageBytes },
  );
  for (const { id, channel, address } of evicted ?? []) {
    await forgetMessage(unit, id);
    await auditRateLimited(unit, "message_dropped", { channel, details: { id, kind: list, address } });
  }
  return evicted !== null;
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
  if (earlier.state === "denied" && doubt.hold === "stranger" && earlier.problem?.code !== "cancelled_while_waiting")
    await declineStranger(unit, { rawMessage, inbound }, doubt);
  return { outcome: "duplicate", taskId: doubt.taskId ?? inbound.taskId, problem: null };
}

export async function quarantine(unit: UnitOfWork, arrival: Arrival, doubt: Doubted): Promise<IntakeResult> {
  const { rawMessage, inbound } = arrival;
  const { message, shown } = inbound;
  const { hold: kind, proof, peerId, why, taskId = inbound.taskId } = doubt;
  const digest = digestOf({ ...rawMessage, text: shown ?? rawMessage.text });
  const earlier = await findMessage(unit.db, { digest });
  if (earlier) return quarantineAgain(unit, arrival, earlier, doubt);

  const entry = { agentId: peerId, taskId, channel: rawMessage.channel, details: { type: message.type, kind, proof } };
  // A call has no id of its own, and is known by where it came from.
  const transportId = rawMessage.transportId ?? rawMessage.caller?.ipAddress ?? null;
  const kept = { ...columnsOf(rawMessage, shown), id: unit.newId(), transportId, proof };
  if (!(await makeRoom(unit, kind, kept))) {
    const full = problem("waiting_full", { limit: (await unit.settings()).maxWaitingStrangers });
    if (await auditRateLimited(unit, "message_dropped", entry))
      await unit.announce({ name: "message_refused", trouble: full });
    return { outcome: "ignored", taskId, problem: full };
  }
  await addMessage(unit.db, { ...kept, state: "waiting", type: message.type, peerId, taskId, problem: why, digest });
  await unit.putJob("expire", kept.id, unit.nowMs + QUARANTINE_MS);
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

/** Drops a kept message's body. Its record stays, so that a repeat of it asks nothing again. */
export async function dropBody(unit: UnitOfWork, id: string, state: "denied" | "ignored"): Promise<void> {
  if (!(await findMessage(unit.db, { id, states: ["waiting", "unreadable"] }))) return;
  await updateMessage(unit.db, id, { state, text: null, raw: null });
  await withdrawApproval(unit, id);
}
