// A message has come in. Who sent it, and do we believe them?

import { type Problem, problem } from "../../base/error.js";
import { sha256 } from "../../base/text.js";
import { recipientRole } from "../../message/delivery.js";
import { isCard, type TaskInbound } from "../../message/envelope.js";
import { findMessage, listMessages } from "../../message/queries.js";
import type { MessageRecord, Proof } from "../../message/types.js";
import { findPeer } from "../../peer/queries.js";
import { judge, type Verdict } from "../../peer/trust.js";
import { readIdentity } from "../../settings/queries.js";
import { mailIdOf, ownIdOf } from "../../task/numbering.js";
import { findTask } from "../../task/queries.js";
import type { Task } from "../../task/types.js";
import type { UnitOfWork } from "../unit.js";
import { type Arrival, type Finding, hasExpired, peersAt, proofOf } from "./arrival.js";
import { authenticateCard } from "./befriend.js";
import { whyUnfit } from "./request.js";
import { authenticateStatement } from "./statement.js";

/** Who sent a request that does not say. A stranger is given an id that the same address will give again. */
async function callerOf(unit: UnitOfWork, { rawMessage, inbound }: Arrival): Promise<string | null> {
  if (rawMessage.caller) return (await findPeer(unit.db, "keyHash", rawMessage.caller.keyHash ?? null))?.id ?? null;
  if (rawMessage.address === null) return null;
  const peers = (await peersAt(unit, rawMessage)).filter(({ dialect }) => dialect === inbound.dialect);
  const known = peers.find(({ maySendWork }) => maySendWork) ?? peers[0];
  return known?.id ?? `caller-${sha256(rawMessage.address).slice(0, 12)}`;
}

/** Changes nothing. With `vouched`, the owner has said to believe a message that would go into quarantine. */
export function authenticate(unit: UnitOfWork, arrival: Arrival, vouched: boolean = false): Promise<Finding> {
  const { rawMessage, inbound } = arrival;
  if (inbound.taskId !== null) return authenticateTaskMessage(unit, { rawMessage, inbound }, vouched);
  return isCard(inbound)
    ? authenticateCard(unit, { rawMessage, inbound }, vouched)
    : authenticateStatement(unit, { rawMessage, inbound });
}

/** A reply that only its From line proves must also name the task by the secret id under which we mailed it. */
function isGuess({ rawMessage, inbound }: Arrival, task: Task | null, proof: Proof): boolean {
  if (task?.role !== "requester") return false;
  return rawMessage.channel === "mail" && proof === "address" && inbound.taskId !== mailIdOf(task);
}

async function authenticateTaskMessage(
  unit: UnitOfWork,
  arrival: Arrival<TaskInbound>,
  vouched: boolean,
): Promise<Finding> {
  const { rawMessage, inbound } = arrival;
  const { message } = inbound;
  const isReply = message.type !== "request";
  const senderId = inbound.senderId ?? (isReply ? null : await callerOf(unit, arrival));
  const role = recipientRole(message.type);
  const taskId = role === "requester" ? await ownIdOf(unit.db, inbound.taskId) : inbound.taskId;
  const task = senderId || isReply ? await findTask(unit.db, { taskId, role, peerId: senderId ?? undefined }) : null;
  // One answer whether the task that it names is another's or nobody's, so that a task's key finds out nothing.
  if (rawMessage.caller?.taskKey !== undefined && rawMessage.caller.taskKey !== task?.key) {
    return { refuse: problem("key_of_other_task"), turnedAway: "unproven" };
  }
  const { agentId } = await readIdentity(unit.db);
  if ((inbound.recipientId ?? agentId) !== agentId || senderId === agentId) {
    return { refuse: problem("not_for_us"), turnedAway: "misdirected" };
  }

  const peerId = senderId ?? task?.peerId ?? null;
  const peer = await findPeer(unit.db, "id", peerId);
  if (peer && peer.dialect !== inbound.dialect) return { refuse: problem("dialect_differs"), turnedAway: "unproven" };
  const { proof, signer } = await proofOf(arrival, peer, unit.chats);
  const request = task && isReply ? await findMessage(unit.db, { taskKey: task.key, type: "request" }) : null;
  // The request of an imported task went by the scripts' own mail.
  const requestChannel = !request && task?.record ? "mail" : await channelOf(unit, request);
  const judged = judge({
    peer,
    proof,
    channel: rawMessage.channel,
    isChat: unit.chats.has(rawMessage.channel),
    address: rawMessage.address,
    mustProve: rawMessage.caller !== undefined,
    replyTo: isReply ? { taskId, requestChannel } : null,
  });
  const verdict: Verdict = "admit" in judged && isGuess(arrival, task, proof) ? { quarantine: "unverified" } : judged;
  if ("refuse" in verdict) return { refuse: verdict.refuse, turnedAway: "unproven" };
  const provenId = "admit" in verdict ? verdict.admit.id : undefined;
  const misdirected = (refuse: Problem): Finding => ({ refuse, turnedAway: "misdirected", provenId });
  // A cancel may overtake its request.
  const isExpected = request || task?.record || message.type === "cancel";
  if (isReply && !isExpected) return misdirected(problem("reply_to_nothing", { id: taskId }));
  if (hasExpired(arrival)) return misdirected(problem("message_expired"));
  if (!("admit" in verdict)) {
    // Nothing says who sent it, so there is nobody whom the owner could let in.
    if (peerId === null) return { refuse: problem("sender_unknown"), turnedAway: "unproven" };
    return vouched && peer
      ? { admit: peer, proof, signer, task }
      : { quarantine: verdict.quarantine, proof, peerId, taskId };
  }
  // A caller can be told no at once. By mail, the same news must be a failed task's outcome.
  const unfit = rawMessage.caller && (await whyUnfit(unit, verdict.admit, inbound, task));
  return unfit ? { refuse: unfit, turnedAway: "unfit", provenId } : { admit: verdict.admit, proof, signer, task };
}

/** What carried the task's latest dispatch. A retry that has yet to leave has no channel. */
async function channelOf(unit: UnitOfWork, request: MessageRecord | null): Promise<string | null> {
  if (!request?.taskKey || request.channel !== null) return request?.channel ?? null;
  const requests = await listMessages(unit.db, { taskKey: request.taskKey, type: "request" });
  return requests.find(({ channel }) => channel !== null)?.channel ?? null;
}
