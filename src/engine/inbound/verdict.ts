// Acts on what was found about a message: refuses it, holds it for the owner, or admits it.

import { type Problem, problem } from "../../base/error.js";
import type { CardInbound } from "../../message/envelope.js";
import type { IntakeResult } from "../../message/transport.js";
import { savePeer } from "../../peer/queries.js";
import type { Peer } from "../../peer/types.js";
import { ownIdOf } from "../../task/numbering.js";
import { findTask } from "../../task/queries.js";
import { registerPeer } from "../peer/register.js";
import { rememberUntilExpiry, startSweeping } from "../retention/sweep-job.js";
import type { UnitOfWork } from "../unit.js";
import { admit } from "./admit.js";
import type { Arrival, Finding } from "./arrival.js";
import { admitCard } from "./befriend.js";
import { cancelWaiting, keepEarlyCancel, meetEarlyCancel } from "./cancel-request.js";
import { hold } from "./quarantine.js";
import { auditRateLimited, isWithinRateLimit } from "./rate-limit.js";

/** A refused message is audited and not kept, so it is never taken as seen: its sender may yet become a peer. */
async function refuse(
  unit: UnitOfWork,
  { rawMessage, inbound }: Arrival,
  finding: Extract<Finding, { refuse: Problem }>,
): Promise<IntakeResult> {
  const taskId = inbound.taskId && (await ownIdOf(unit.db, inbound.taskId));
  const intake: IntakeResult = { outcome: "ignored", taskId, problem: finding.refuse, turnedAway: finding.turnedAway };
  const isAudited = await auditRateLimited(
    unit,
    finding.turnedAway === "unproven" ? "auth_failure" : "message_refused",
    {
      agentId: rawMessage.caller?.keyHolderId ?? finding.provenId ?? inbound.senderId,
      taskId,
      details: { type: inbound.message.type, reason: finding.refuse.code, address: rawMessage.address },
    },
  );
  if (!isAudited) return intake;
  // Someone may have answered from another address, which the task's owner will want to know.
  const isStray = finding.refuse.code === "address_mismatch" && taskId !== null;
  const task = isStray ? await findTask(unit.db, { taskId, role: "requester" }) : null;
  await unit.announce({ name: "message_refused", trouble: finding.refuse }, task?.key);
  return intake;
}

/** A call whose key was refused before its body was read. */
export async function refuseCaller(
  unit: UnitOfWork,
  {
    agentId,
    ipAddress,
    ...details
  }: { agentId: string | null; ipAddress: string | null; path: string; reason: string },
): Promise<void> {
  await startSweeping(unit);
  if (await auditRateLimited(unit, "auth_failure", { agentId, ipAddress, channel: "http", details }, details.reason))
    await unit.announce({ name: "message_refused", trouble: problem("call_refused", details) });
}

/** The pinned key itself has named its successor. */
async function followKey(unit: UnitOfWork, peer: Peer, signingKey: string): Promise<Peer> {
  await registerPeer(unit, { ...peer, signingKey });
  await unit.announce({ name: "key_followed", peer: peer.name });
  return { ...peer, signingKey };
}

async function takeCard(
  unit: UnitOfWork,
  arrival: Arrival<CardInbound>,
  finding: Extract<Finding, { admit: Peer }>,
  vouched: boolean,
): Promise<IntakeResult> {
  // A card that changes nothing is believed without proof, so anyone can send those.
  const isUnproven = !vouched && (finding.proof === "address" || finding.proof === "none");
  if (isUnproven && !(await isWithinRateLimit(unit, "message_received", { agentId: finding.admit.id })))
    return { outcome: "duplicate", taskId: null, problem: null };
  const intake = await admitCard(unit, arrival, finding, vouched);
  await rememberUntilExpiry(unit, arrival.inbound, arrival.rawMessage.atMs);
  return intake;
}

export async function act(
  unit: UnitOfWork,
  arrival: Arrival,
  finding: Finding,
  vouched: boolean = false,
): Promise<IntakeResult> {
  unit.via = { channel: arrival.rawMessage.channel, ipAddress: arrival.rawMessage.caller?.ipAddress ?? null };
  await startSweeping(unit);
  const { rawMessage, inbound } = arrival;
  if (inbound.taskId !== null && inbound.message.type === "cancel") {
    const isTakenBack = await cancelWaiting(unit, { rawMessage, inbound }, finding);
    if (isTakenBack && !("admit" in finding))
      return { outcome: "applied", taskId: inbound.taskId, problem: null, isUnproven: true };
    if ("refuse" in finding && finding.refuse.code === "sender_unknown")
      await keepEarlyCancel(unit, { rawMessage, inbound });
  }
  if ("refuse" in finding) return refuse(unit, arrival, finding);
  if ("hold" in finding) {
    const intake = await hold(unit, arrival, finding);
    const isCancelled =
      inbound.taskId !== null && inbound.message.type === "request" && (await meetEarlyCancel(unit, inbound));
    return isCancelled ? { ...intake, outcome: "ignored", problem: problem("cancelled_while_waiting") } : intake;
  }
  if (inbound.taskId === null) return takeCard(unit, { rawMessage, inbound }, finding, vouched);
  const { admit: known, signer } = finding;
  let peer = signer && signer !== known.signingKey ? await followKey(unit, known, signer) : known;
  if (finding.proof === "dkim" && !peer.requireDkim) {
    peer = { ...peer, requireDkim: true };
    await registerPeer(unit, peer);
  }
  // The scripts have no answer to a friend request. To deal with us is answer enough.
  if (peer.pairing === "asked") {
    peer = { ...peer, pairing: "done" };
    await savePeer(unit.db, peer);
  }
  const taskId = finding.task?.taskId ?? inbound.taskId;
  return admit(unit, { ...finding, rawMessage, inbound: { ...inbound, taskId }, peer, vouched });
}
