// Keeps for the owner the messages whose sender is unproven. Anyone can send these, so each kind has a ceiling and an
// age limit.

import { addApproval, closeApproval, deleteApprovals, listApprovals } from "../../approval/queries.js";
import { problem } from "../../base/error.js";
import { DAY_MS } from "../../base/time.js";
import { addMessage, deleteMessage, findMessage, updateMessage } from "../../message/queries.js";
import type { MessageRecord, Parcel, Receipt } from "../../message/types.js";
import { leaversFor, listWaiters, standingOf, type Waiter, type WaitingList } from "../../message/waiting.js";
import type { Step } from "../engine.js";
import { type Arrival, digestOf, envelopeOf, type Finding } from "./arrival.js";
import { declineStranger } from "./decline.js";
import { auditRationed } from "./rate-limit.js";

export const KEPT_FOR_MS = 8 * DAY_MS;
/** A list holds as many bytes as this many messages of the largest size. */
const LARGEST_PER_LIST = 10;

type Held = Extract<Finding, { hold: unknown }>;

/** Leaves no trace of a message, so that it counts as new if it comes again. */
export async function erase(step: Step, id: string): Promise<void> {
  await deleteMessage(step.db, id);
  await deleteApprovals(step.db, id);
  await step.cancelJob("expire", id);
}

/** Gives false if the list has no room for it. Others may have to give way. */
export async function makeRoom(
  step: Step,
  list: WaitingList,
  { text, raw, ...newcomer }: Omit<Waiter, "sizeBytes"> & Pick<Parcel, "text" | "raw">,
): Promise<boolean> {
  const { maxWaitingStrangers: places, maxMessageBytes } = await step.settings();
  const leavers = leaversFor(
    await listWaiters(step.db, list),
    { ...newcomer, sizeBytes: Buffer.byteLength(text) + (raw?.length ?? 0) },
    { places, sizeBytes: LARGEST_PER_LIST * maxMessageBytes },
  );
  for (const { id, channel, address } of leavers ?? []) {
    await erase(step, id);
    await auditRationed(step, "message_dropped", { channel, details: { id, kind: list, address } });
  }
  return leavers !== null;
}

/** A copy may bring the proof that the first one lacked. */
async function holdAgain(
  step: Step,
  { parcel, inbound }: Arrival,
  earlier: MessageRecord,
  held: Held,
): Promise<Receipt> {
  const proof = held.proof === "dkim" ? held.proof : earlier.proof;
  await updateMessage(step.db, earlier.id, { copies: earlier.copies + 1, proof });
  if (earlier.state === "denied" && held.hold === "stranger" && earlier.problem?.code !== "cancelled_while_waiting")
    await declineStranger(step, { parcel, inbound }, held);
  return { outcome: "duplicate", taskId: held.taskId ?? inbound.taskId, problem: null };
}

export async function hold(step: Step, arrival: Arrival, held: Held): Promise<Receipt> {
  const { parcel, inbound } = arrival;
  const { message, shown } = inbound;
  const { hold: kind, proof, peerId, why, taskId = inbound.taskId } = held;
  const digest = digestOf({ ...parcel, text: shown ?? parcel.text });
  const earlier = await findMessage(step.db, { digest });
  if (earlier) return holdAgain(step, arrival, earlier, held);

  const entry = { agentId: peerId, taskId, channel: parcel.channel, details: { type: message.type, kind, proof } };
  // A call has no id of its own, and is known by where it came from.
  const transportId = parcel.transportId ?? parcel.caller?.ipAddress ?? null;
  const kept = { ...envelopeOf(parcel, shown), id: step.newId(), transportId, proof };
  if (!(await makeRoom(step, kind, kept))) {
    const full = problem("waiting_full", { limit: (await step.settings()).maxWaitingStrangers });
    if (await auditRationed(step, "message_dropped", entry))
      await step.announce({ name: "message_refused", trouble: full });
    return { outcome: "ignored", taskId, problem: full };
  }
  await addMessage(step.db, { ...kept, state: "waiting", type: message.type, peerId, taskId, problem: why, digest });
  await step.putJob("expire", kept.id, step.nowMs + KEPT_FOR_MS);
  const question = { id: step.newId(), kind, about: kept.id, taskKey: null };
  await addApproval(step.db, { ...question, status: "open", createdAtMs: step.nowMs, decidedAtMs: null });
  if (await auditRationed(step, "message_held", entry, standingOf(kept)))
    await step.announce({ name: "approval_needed", kind, id: question.id });
  return { outcome: "needs_attention", taskId, problem: problem("waits_for_owner") };
}

export async function withdrawApproval(step: Step, messageId: string): Promise<void> {
  for (const { id, status } of await listApprovals(step.db, { about: messageId })) {
    if (status === "open") await closeApproval(step.db, id, "withdrawn", step.nowMs);
  }
}

/** Drops a kept message's body. Its record stays, so that a repeat of it asks nothing again. */
export async function discard(step: Step, id: string, state: "denied" | "ignored"): Promise<void> {
  if (!(await findMessage(step.db, { id, states: ["waiting", "unreadable"] }))) return;
  await updateMessage(step.db, id, { state, text: null, raw: null });
  await withdrawApproval(step, id);
}
