// The way in for every message: authenticate it, then refuse it, put it in quarantine, or admit it.

import { listApprovals } from "../../approval/queries.js";
import { problem } from "../../base/error.js";
import { isCard, type Wire } from "../../message/envelope.js";
import { deleteMessage, listMessages, readBody } from "../../message/queries.js";
import type { IntakeResult, RawMessage } from "../../message/transport.js";
import type { MessageRecord } from "../../message/types.js";
import { savePeer } from "../../peer/queries.js";
import type { Peer } from "../../peer/types.js";
import { requireExclusive } from "../../store/concurrent.js";
import { ownIdOf } from "../../task/numbering.js";
import { findTask } from "../../task/queries.js";
import { registerPeer } from "../peer/register.js";
import { scheduleForgetting } from "../retention/sweep-job.js";
import type { UnitOfWork } from "../unit.js";
import { admit } from "./admit.js";
import { type Admitted, ALREADY_CHECKED, type Arrival, type Finding, type Refused } from "./arrival.js";
import { authenticate } from "./authenticate.js";
import { admitCard } from "./befriend.js";
import {
  cancelWaiting,
  keepEarlyCancel,
  meetEarlyCancel,
  noteSender,
  quarantine,
  withdrawApproval,
} from "./quarantine.js";
import { auditRateLimited } from "./rate-limit.js";
import { admitStatement } from "./statement.js";

/** Learns who the sender has proved to be, before anything is written. It stops the message by throwing. */
export type Gate = (provenId: string | null) => Promise<void>;

export async function receive(unit: UnitOfWork, arrival: Arrival, gate?: Gate): Promise<IntakeResult> {
  const { inbound } = arrival;
  const finding = await authenticate(unit, arrival);
  await gate?.("admit" in finding ? finding.admit.id : "refuse" in finding ? (finding.provenId ?? null) : null);
  // No lock covers a card, a statement, or a message in quarantine, as a stranger's cancel may be.
  const isKept = "quarantine" in finding || ("refuse" in finding && inbound.message.type === "cancel");
  if (inbound.taskId === null || isKept) requireExclusive(unit.db);
  const intake = await actOnFinding(unit, arrival, finding);
  // A new friend's first task may have overtaken its request.
  if (isCard(inbound) && "admit" in finding) await reconsiderPeer(unit, finding.admit);
  return intake;
}

/** A refused message is audited and not kept, so it is never taken as seen: its sender may yet become a peer. */
async function refuse(unit: UnitOfWork, { rawMessage, inbound }: Arrival, finding: Refused): Promise<IntakeResult> {
  const taskId = inbound.taskId && (await ownIdOf(unit.db, inbound.taskId));
  const intake: IntakeResult = { outcome: "ignored", taskId, problem: finding.refuse, turnedAway: finding.turnedAway };
  const entry = {
    agentId: rawMessage.caller?.keyHolderId ?? finding.provenId ?? inbound.senderId,
    taskId,
    details: { type: inbound.message.type, reason: finding.refuse.code, address: rawMessage.address },
  };
  if (!(await auditRateLimited(unit, finding.turnedAway === "unproven" ? "auth_failure" : "message_refused", entry)))
    return intake;
  // Someone may have answered from another address, which the task's owner will want to know.
  const isStray = finding.refuse.code === "address_mismatch" && taskId !== null;
  const task = isStray ? await findTask(unit.db, { taskId, role: "requester" }) : null;
  await unit.announce({ name: "message_refused", trouble: finding.refuse }, task?.key);
  return intake;
}

/** A call whose key was refused before its body was read. */
export async function refuseCaller(
  unit: UnitOfWork,
  call: { agentId: string | null; ipAddress: string | null; path: string; reason: string },
): Promise<void> {
  const { agentId, ipAddress, ...details } = call;
  await scheduleForgetting(unit);
  if (await auditRateLimited(unit, "auth_failure", { agentId, ipAddress, channel: "http", details }, details.reason))
    await unit.announce({ name: "message_refused", trouble: problem("call_refused", details) });
}

/** Stores what a proven message shows of its sender, and gives the peer as it then is. */
async function learnFrom(unit: UnitOfWork, { admit: known, signer, proof }: Admitted): Promise<Peer> {
  let peer = known;
  // The pinned key itself has named its successor.
  if (signer && signer !== known.signingKey) {
    peer = { ...peer, signingKey: signer };
    await registerPeer(unit, peer);
    await unit.announce({ name: "key_followed", peer: peer.name });
  }
  if (proof === "dkim" && !peer.requireDkim) {
    peer = { ...peer, requireDkim: true };
    await registerPeer(unit, peer);
  }
  // The agent-network scripts never answer a friend request, so any proven message counts as the answer.
  if (peer.pairing === "asked") {
    peer = { ...peer, pairing: "done" };
    await savePeer(unit.db, peer);
  }
  return peer;
}

/** With `vouched`, the owner has just approved this very message. */
export async function actOnFinding(
  unit: UnitOfWork,
  arrival: Arrival,
  finding: Finding,
  vouched: boolean = false,
): Promise<IntakeResult> {
  unit.via = { channel: arrival.rawMessage.channel, ipAddress: arrival.rawMessage.caller?.ipAddress ?? null };
  await scheduleForgetting(unit);
  const { rawMessage, inbound } = arrival;
  if (inbound.taskId !== null && inbound.message.type === "cancel") {
    const isTakenBack = await cancelWaiting(unit, { rawMessage, inbound }, finding);
    if (isTakenBack && !("admit" in finding))
      return { outcome: "applied", taskId: inbound.taskId, problem: null, isUnproven: true };
    if ("refuse" in finding && finding.refuse.code === "sender_unknown")
      await keepEarlyCancel(unit, { rawMessage, inbound });
  }
  if ("refuse" in finding) return refuse(unit, arrival, finding);
  if ("quarantine" in finding) {
    const intake = await quarantine(unit, arrival, finding);
    const isCancelled =
      inbound.taskId !== null && inbound.message.type === "request" && (await meetEarlyCancel(unit, inbound));
    return isCancelled ? { ...intake, outcome: "ignored", problem: problem("cancelled_while_waiting") } : intake;
  }
  if (isCard(inbound)) return admitCard(unit, { rawMessage, inbound }, finding, vouched);
  const peer = await learnFrom(unit, finding);
  if (inbound.taskId === null) return admitStatement(unit, { rawMessage, inbound }, { ...finding, admit: peer });
  const taskId = finding.task?.taskId ?? inbound.taskId;
  return admit(unit, { ...finding, rawMessage, inbound: { ...inbound, taskId }, peer, vouched });
}

/** Reads a kept message as it arrived. */
export async function reopen(unit: UnitOfWork, kept: MessageRecord): Promise<Arrival> {
  const { id, channel, atMs, address, subject, transportId, sealed: isSealed, proof } = kept;
  const { text, raw } = await readBody(unit.db, id);
  const wire: Wire = { subject, text: text ?? "" };
  const source = { channel: channel ?? "hand", address, transportId, isAuthentic: proof === "dkim" };
  const rawMessage: RawMessage = { ...wire, ...source, atMs, raw, isSealed };
  return { rawMessage, inbound: await unit.translator.read(wire, ALREADY_CHECKED) };
}

/** Judges a message in quarantine again: the owner has vouched for it, or changed what we know of its sender. */
export async function reconsider(unit: UnitOfWork, kept: MessageRecord, vouched: boolean): Promise<void> {
  const arrival = await reopen(unit, kept);
  const finding = await authenticate(unit, arrival, vouched);
  const [question] = await listApprovals(unit.db, { about: kept.id }, 1);
  if ("quarantine" in finding && finding.quarantine === question?.kind) return;
  await noteSender(unit, kept);
  await withdrawApproval(unit, kept.id);
  await deleteMessage(unit.db, kept.id);
  await unit.cancelJob("expire", kept.id);
  await actOnFinding(unit, arrival, finding, vouched);
}

/** A message that gives no sender's id is known by its address alone. */
export async function reconsiderPeer(unit: UnitOfWork, { id, address }: Pick<Peer, "id" | "address">): Promise<void> {
  for (const kept of (await listMessages(unit.db, { states: ["waiting"] })).reverse()) {
    if (kept.peerId === id || (address !== null && kept.address === address)) await reconsider(unit, kept, false);
  }
}
