// A message has come in. Who sent it, and do we believe them?

import { type Problem, problem } from "../base/error.js";
import { recipientRole } from "../message/delivery.js";
import { findMessage } from "../message/queries.js";
import type { Inbound, Parcel, Proof, Receipt } from "../message/types.js";
import { findPeer } from "../peer/queries.js";
import { judge } from "../peer/trust.js";
import type { Peer } from "../peer/types.js";
import { readIdentity } from "../settings/queries.js";
import { findTask } from "../task/queries.js";
import type { Task } from "../task/types.js";
import { admit } from "./admit.js";
import type { Step } from "./engine.js";
import { hold } from "./hold.js";

export interface Arrival {
  parcel: Parcel;
  inbound: Inbound;
}

export type Finding =
  | { admit: Peer; proof: Proof; task: Task | null }
  | { hold: "stranger" | "unverified"; proof: Proof; peerId: string | null }
  | { refuse: Problem; turnedAway: "unproven" | "misdirected" };

async function prove({ parcel, inbound }: Arrival, peer: Peer | null): Promise<Proof> {
  if (!peer) return "none";
  if (peer.signingKey && (await inbound.isSignedBy(peer.signingKey))) return "signature";
  if (parcel.caller?.calledPeerId === peer.id || parcel.caller?.keyHash === peer.keyHash) return "key";
  return parcel.address !== null && parcel.address === peer.address ? "address" : "none";
}

/** Changes nothing. With `vouched`, the owner has said to believe a message that would otherwise wait. */
export async function examine(step: Step, arrival: Arrival, vouched: boolean = false): Promise<Finding> {
  const { parcel, inbound } = arrival;
  const misdirected = (refuse: Problem): Finding => ({ refuse, turnedAway: "misdirected" });
  const { agentId } = await readIdentity(step.db);
  if ((inbound.recipientId ?? agentId) !== agentId || inbound.senderId === agentId)
    return misdirected(problem("not_for_us"));

  const { taskId, message } = inbound;
  const task = await findTask(step.db, {
    taskId,
    role: recipientRole(message.type),
    peerId: inbound.senderId ?? undefined,
  });
  const peerId = inbound.senderId ?? task?.peerId ?? null;
  const peer = await findPeer(step.db, "id", peerId);
  const proof = await prove(arrival, peer);
  const isReply = message.type !== "request";
  const request = task && isReply ? await findMessage(step.db, { taskKey: task.key, type: "request" }) : null;
  const verdict = judge({
    peer,
    proof,
    channel: parcel.channel,
    address: parcel.address,
    mustProve: parcel.caller !== undefined,
    replyTo: isReply ? { taskId, requestChannel: request?.channel ?? null } : null,
  });
  if ("refuse" in verdict) return { refuse: verdict.refuse, turnedAway: "unproven" };
  if (isReply && !request) return misdirected(problem("reply_to_nothing", { id: taskId }));
  if (parcel.atMs >= (inbound.expiresAtMs ?? Number.POSITIVE_INFINITY)) return misdirected(problem("message_expired"));
  if ("admit" in verdict) return { admit: verdict.admit, proof, task };
  return vouched && peer ? { admit: peer, proof, task } : { hold: verdict.hold, proof, peerId };
}

/** A refused message is audited and not kept, so it is never taken as seen: its sender may yet become a peer. */
async function refuse(
  step: Step,
  { parcel, inbound }: Arrival,
  finding: Extract<Finding, { refuse: Problem }>,
): Promise<Receipt> {
  await step.audit(finding.turnedAway === "unproven" ? "auth_failure" : "message_refused", {
    agentId: inbound.senderId,
    taskId: inbound.taskId,
    details: { type: inbound.message.type, reason: finding.refuse.code, address: parcel.address },
    ipAddress: parcel.caller?.ipAddress ?? null,
    channel: parcel.channel,
  });
  await step.announce({ name: "message_refused", trouble: finding.refuse });
  return { outcome: "ignored", taskId: inbound.taskId, problem: finding.refuse, turnedAway: finding.turnedAway };
}

export function act(step: Step, arrival: Arrival, finding: Finding, vouched: boolean = false): Promise<Receipt> {
  if ("refuse" in finding) return refuse(step, arrival, finding);
  if ("hold" in finding) return hold(step, arrival.parcel, arrival.inbound, finding);
  return admit(step, { ...arrival, peer: finding.admit, proof: finding.proof, task: finding.task, vouched });
}

export async function receive(step: Step, arrival: Arrival): Promise<Receipt> {
  return act(step, arrival, await examine(step, arrival));
}
