// What could not be read is kept for the owner, who can mend it. Anyone can send it, so there is a ceiling and an age limit.

import { fail, NodeError, type Problem } from "../../base/error.js";
import { addMessage, findMessage } from "../../message/queries.js";
import type { MessageRecord, Parcel, Proof, Receipt } from "../../message/types.js";
import { standingOf } from "../../message/waiting.js";
import { findPeer, findPeersAt } from "../../peer/queries.js";
import type { Peer } from "../../peer/types.js";
import { ownIdOf } from "../../task/numbering.js";
import { findTask, getTask } from "../../task/queries.js";
import type { Task } from "../../task/types.js";
import type { Step } from "../engine.js";
import { startSweeping } from "../retention/sweep-job.js";
import { record } from "../task/record.js";
import type { Arrival } from "./arrival.js";
import { digestOf, envelopeOf } from "./arrival.js";
import { examine } from "./authenticate.js";
import { discard, KEPT_FOR_MS, makeRoom } from "./quarantine.js";
import { auditRationed, isWithinRation } from "./rate-limit.js";
import { act } from "./verdict.js";

/** The peer that we called or that has the sender's address, and its task that the subject names. A colleague may answer from another address. */
async function contextOf(step: Step, { address, caller, namedTaskId }: Parcel): Promise<{ peer?: Peer; task?: Task }> {
  const taskId = namedTaskId && (await ownIdOf(step.db, namedTaskId));
  const called = await findPeer(step.db, "id", caller?.calledPeerId ?? null);
  const peers = called ? [called] : await findPeersAt(step.db, address);
  const welcome = peers.filter(({ trustLevel }) => trustLevel !== "blocked");
  if (taskId === undefined) return { peer: welcome[0] };
  for (const peer of welcome) {
    const task = await findTask(step.db, { taskId, peerId: peer.id });
    if (task) return { peer, task };
  }
  const task = peers.length === 0 ? await findTask(step.db, { taskId, role: "requester" }) : null;
  return { peer: welcome[0], task: task ?? undefined };
}

/** It is kept only if it is from a peer or about a task of ours. Anything else may be the owner's own mail. */
export async function setAside(step: Step, parcel: Parcel, why: Problem): Promise<Receipt> {
  const receipt: Receipt = { outcome: "ignored", taskId: null, problem: why, turnedAway: "unreadable" };
  // The caller is told, and can mend it. If it does not, the task's timeline must show why no outcome came.
  if (parcel.caller?.taskKey !== undefined) {
    step.via = { channel: parcel.channel, ipAddress: parcel.caller.ipAddress };
    await record(step, await getTask(step.db, parcel.caller.taskKey), { name: "callback_unreadable", trouble: why });
  }
  // A mailbox may serve several agents.
  if (why.code === "not_for_us") return { ...receipt, turnedAway: "misdirected" };
  const { peer, task } = await contextOf(step, parcel);
  const [peerId, taskId] = [peer?.id ?? task?.peerId, task?.taskId ?? null];
  if (peerId === undefined) return receipt;
  const digest = digestOf({ ...parcel, text: parcel.text || `${parcel.transportId} ${parcel.atMs}` });
  const earlier = await findMessage(step.db, { digest });
  if (earlier) return { ...receipt, taskId, outcome: "duplicate", keptId: earlier.id };
  await startSweeping(step);
  const id = step.newId();
  const proof: Proof = !peer ? "none" : parcel.caller?.calledPeerId ? "key" : parcel.isAuthentic ? "dkim" : "address";
  const kept = { ...envelopeOf(parcel), id, proof };
  const entry = { agentId: peerId, taskId, channel: parcel.channel, details: { reason: why.code } };
  const isAudited = await auditRationed(step, "message_unreadable", entry, standingOf(kept));
  if (!(await makeRoom(step, "unreadable", kept))) {
    if (isAudited) await step.announce({ name: "message_refused", trouble: why }, task?.key);
    return receipt;
  }
  await addMessage(step.db, { ...kept, peerId, taskId, taskKey: task?.key, digest, state: "unreadable", problem: why });
  await step.putJob("expire", id, step.nowMs + KEPT_FOR_MS);
  if (isAudited) await step.announce({ name: "message_unreadable", id, trouble: why }, task?.key);
  return { ...receipt, taskId, outcome: "needs_attention", keptId: id };
}

/** An absence notice or a receipt changes nothing, but its task's timeline shows that it came. */
export async function passOver(step: Step, parcel: Parcel, why: Problem): Promise<Receipt> {
  const { peer, task } = await contextOf(step, parcel);
  if (peer && task && (await isWithinRation(step, "mail_passed_over", { agentId: peer.id, channel: parcel.channel })))
    await step.announce({ name: "mail_passed_over", trouble: why }, task.key);
  return { outcome: "ignored", taskId: task?.taskId ?? null, problem: why };
}

/** The owner's word stands in for the sender's address, and never for a signature. If it throws, the mail is still kept. */
export async function applyMended(step: Step, { id, peerId }: MessageRecord, arrival: Arrival): Promise<Receipt> {
  if (!(await findMessage(step.db, { id, states: ["unreadable"] }))) fail("message_not_kept", { id });
  const finding = await examine(step, arrival, true);
  if ("refuse" in finding) throw new NodeError(finding.refuse);
  // Peers that share a mailbox cannot be told apart, but no other may be spoken for.
  const sender = await findPeer(step.db, "id", peerId);
  if (!("admit" in finding) || (finding.admit.id !== peerId && finding.admit.address !== sender?.address))
    fail("mended_for_another");
  await step.audit("message_mended", { agentId: finding.admit.id, taskId: arrival.inbound.taskId, details: { id } });
  await discard(step, id, "ignored");
  return act(step, arrival, finding, true);
}

export async function dismiss(step: Step, { id, peerId, taskId }: MessageRecord): Promise<void> {
  await step.audit("message_dismissed", { agentId: peerId, taskId, details: { id } });
  await discard(step, id, "ignored");
}
