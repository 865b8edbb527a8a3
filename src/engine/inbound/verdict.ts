// Acts on what was found about a message: refuses it, holds it for the owner, or admits it.

import { type Problem, problem } from "../../base/error.js";
import type { CardInbound, Receipt } from "../../message/types.js";
import { savePeer } from "../../peer/queries.js";
import type { Peer } from "../../peer/types.js";
import { ownIdOf } from "../../task/numbering.js";
import { findTask } from "../../task/queries.js";
import type { Step } from "../engine.js";
import { registerPeer } from "../peer/register.js";
import { rememberUntilExpiry, startSweeping } from "../retention/sweep-job.js";
import { admit } from "./admit.js";
import type { Arrival, Finding } from "./arrival.js";
import { admitCard } from "./befriend.js";
import { cancelWaiting, keepEarlyCancel, meetEarlyCancel } from "./cancel-request.js";
import { hold } from "./quarantine.js";
import { auditRationed, isWithinRation } from "./rate-limit.js";

/** A refused message is audited and not kept, so it is never taken as seen: its sender may yet become a peer. */
async function refuse(
  step: Step,
  { parcel, inbound }: Arrival,
  finding: Extract<Finding, { refuse: Problem }>,
): Promise<Receipt> {
  const taskId = inbound.taskId && (await ownIdOf(step.db, inbound.taskId));
  const receipt: Receipt = { outcome: "ignored", taskId, problem: finding.refuse, turnedAway: finding.turnedAway };
  const isAudited = await auditRationed(step, finding.turnedAway === "unproven" ? "auth_failure" : "message_refused", {
    agentId: parcel.caller?.keyHolderId ?? finding.provenId ?? inbound.senderId,
    taskId,
    details: { type: inbound.message.type, reason: finding.refuse.code, address: parcel.address },
  });
  if (!isAudited) return receipt;
  // Someone may have answered from another address, which the task's owner will want to know.
  const isStray = finding.refuse.code === "address_mismatch" && taskId !== null;
  const task = isStray ? await findTask(step.db, { taskId, role: "requester" }) : null;
  await step.announce({ name: "message_refused", trouble: finding.refuse }, task?.key);
  return receipt;
}

/** A call whose key was refused before its body was read. */
export async function refuseCaller(
  step: Step,
  {
    agentId,
    ipAddress,
    ...details
  }: { agentId: string | null; ipAddress: string | null; path: string; reason: string },
): Promise<void> {
  await startSweeping(step);
  if (await auditRationed(step, "auth_failure", { agentId, ipAddress, channel: "http", details }, details.reason))
    await step.announce({ name: "message_refused", trouble: problem("call_refused", details) });
}

/** The pinned key itself has named its successor. */
async function followKey(step: Step, peer: Peer, signingKey: string): Promise<Peer> {
  await registerPeer(step, { ...peer, signingKey });
  await step.announce({ name: "key_followed", peer: peer.name });
  return { ...peer, signingKey };
}

async function takeCard(
  step: Step,
  arrival: Arrival<CardInbound>,
  finding: Extract<Finding, { admit: Peer }>,
  vouched: boolean,
): Promise<Receipt> {
  // A card that changes nothing is believed without proof, so anyone can send those.
  const isUnproven = !vouched && (finding.proof === "address" || finding.proof === "none");
  if (isUnproven && !(await isWithinRation(step, "message_received", { agentId: finding.admit.id })))
    return { outcome: "duplicate", taskId: null, problem: null };
  const receipt = await admitCard(step, arrival, finding, vouched);
  await rememberUntilExpiry(step, arrival.inbound, arrival.parcel.atMs);
  return receipt;
}

export async function act(step: Step, arrival: Arrival, finding: Finding, vouched: boolean = false): Promise<Receipt> {
  step.via = { channel: arrival.parcel.channel, ipAddress: arrival.parcel.caller?.ipAddress ?? null };
  await startSweeping(step);
  const { parcel, inbound } = arrival;
  if (inbound.taskId !== null && inbound.message.type === "cancel") {
    const isTakenBack = await cancelWaiting(step, { parcel, inbound }, finding);
    if (isTakenBack && !("admit" in finding))
      return { outcome: "applied", taskId: inbound.taskId, problem: null, isUnproven: true };
    if ("refuse" in finding && finding.refuse.code === "sender_unknown")
      await keepEarlyCancel(step, { parcel, inbound });
  }
  if ("refuse" in finding) return refuse(step, arrival, finding);
  if ("hold" in finding) {
    const receipt = await hold(step, arrival, finding);
    const isCancelled =
      inbound.taskId !== null && inbound.message.type === "request" && (await meetEarlyCancel(step, inbound));
    return isCancelled ? { ...receipt, outcome: "ignored", problem: problem("cancelled_while_waiting") } : receipt;
  }
  if (inbound.taskId === null) return takeCard(step, { parcel, inbound }, finding, vouched);
  const { admit: known, signer } = finding;
  let peer = signer && signer !== known.signingKey ? await followKey(step, known, signer) : known;
  if (finding.proof === "dkim" && !peer.requireDkim) {
    peer = { ...peer, requireDkim: true };
    await registerPeer(step, peer);
  }
  // The scripts have no answer to a friend request. To deal with us is answer enough.
  if (peer.pairing === "asked") {
    peer = { ...peer, pairing: "done" };
    await savePeer(step.db, peer);
  }
  const taskId = finding.task?.taskId ?? inbound.taskId;
  return admit(step, { ...finding, parcel, inbound: { ...inbound, taskId }, peer, vouched });
}
