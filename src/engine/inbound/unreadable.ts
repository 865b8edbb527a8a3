// What could not be read is kept for the owner, who can mend it. Anyone can send it, so there is a ceiling and an age limit.

import { fail, NodeError, type Problem } from "../../base/error.js";
import { standingOf } from "../../message/quarantine.js";
import { findMessage } from "../../message/queries.js";
import type { IntakeResult, RawMessage } from "../../message/transport.js";
import type { MessageRecord, Proof } from "../../message/types.js";
import { findPeer } from "../../peer/queries.js";
import type { Peer } from "../../peer/types.js";
import { ownIdOf } from "../../task/numbering.js";
import { findTask, getTask } from "../../task/queries.js";
import type { Task } from "../../task/types.js";
import { scheduleForgetting } from "../retention/sweep-job.js";
import { record } from "../task/record.js";
import type { UnitOfWork } from "../unit.js";
import { type Arrival, columnsOf, digestOf, peersAt } from "./arrival.js";
import { authenticate } from "./authenticate.js";
import { dropBody, keep } from "./quarantine.js";
import { auditRateLimited, isWithinRateLimit } from "./rate-limit.js";
import { actOnFinding } from "./receive.js";

/** The peer that we called or that has the sender's address, and its task that the subject names. A colleague may answer from another address. */
async function contextOf(unit: UnitOfWork, rawMessage: RawMessage): Promise<{ peer?: Peer; task?: Task }> {
  const { caller, namedTaskId } = rawMessage;
  const taskId = namedTaskId && (await ownIdOf(unit.db, namedTaskId));
  const called = await findPeer(unit.db, "id", caller?.calledPeerId ?? null);
  const peers = called ? [called] : await peersAt(unit, rawMessage);
  const welcome = peers.filter(({ trustLevel }) => trustLevel !== "blocked");
  if (taskId === undefined) return { peer: welcome[0] };
  for (const peer of welcome) {
    const task = await findTask(unit.db, { taskId, peerId: peer.id });
    if (task) return { peer, task };
  }
  const task = peers.length === 0 ? await findTask(unit.db, { taskId, role: "requester" }) : null;
  return { peer: welcome[0], task: task ?? undefined };
}

function proofOfChannel({ caller, isAuthentic }: RawMessage): Proof {
  return caller?.calledPeerId ? "key" : isAuthentic ? "dkim" : "address";
}

/** It is kept only if it is from a peer or about a task of ours. Anything else may be the owner's own mail. */
export async function keepUnreadable(unit: UnitOfWork, rawMessage: RawMessage, why: Problem): Promise<IntakeResult> {
  const intake: IntakeResult = { outcome: "ignored", taskId: null, problem: why, turnedAway: "unreadable" };
  // The caller is told, and can mend it. If it does not, the task's timeline must show why no outcome came.
  if (rawMessage.caller?.taskKey !== undefined) {
    unit.via = { channel: rawMessage.channel, ipAddress: rawMessage.caller.ipAddress };
    const task = await getTask(unit.db, rawMessage.caller.taskKey);
    await record(unit, task, { name: "callback_unreadable", trouble: why });
  }
  // A mailbox may serve several agents.
  if (why.code === "not_for_us") return { ...intake, turnedAway: "misdirected" };
  const { peer, task } = await contextOf(unit, rawMessage);
  const [peerId, taskId] = [peer?.id ?? task?.peerId, task?.taskId ?? null];
  if (peerId === undefined) return intake;
  const digest = digestOf({ ...rawMessage, text: rawMessage.text || `${rawMessage.transportId} ${rawMessage.atMs}` });
  const earlier = await findMessage(unit.db, { digest });
  if (earlier) return { ...intake, taskId, outcome: "duplicate", keptId: earlier.id };
  await scheduleForgetting(unit);
  const id = unit.newId();
  const kept = {
    ...columnsOf(rawMessage),
    id,
    peerId,
    taskId,
    digest,
    proof: peer ? proofOfChannel(rawMessage) : "none",
  };
  const entry = { agentId: peerId, taskId, channel: rawMessage.channel, details: { reason: why.code } };
  const isAudited = await auditRateLimited(unit, "message_unreadable", entry, standingOf(kept));
  if (!(await keep(unit, "unreadable", { ...kept, taskKey: task?.key, state: "unreadable", problem: why }))) {
    if (isAudited) await unit.announce({ name: "message_refused", trouble: why }, task?.key);
    return intake;
  }
  if (isAudited) await unit.announce({ name: "message_unreadable", id, trouble: why }, task?.key);
  return { ...intake, taskId, outcome: "needs_attention", keptId: id };
}

/** An absence notice or a read confirmation changes nothing, but its task's timeline shows that it came. */
export async function noteAutoReply(unit: UnitOfWork, rawMessage: RawMessage, why: Problem): Promise<IntakeResult> {
  const { peer, task } = await contextOf(unit, rawMessage);
  const { channel } = rawMessage;
  if (peer && task && (await isWithinRateLimit(unit, "mail_passed_over", { agentId: peer.id, channel })))
    await unit.announce({ name: "mail_passed_over", trouble: why }, task.key);
  return { outcome: "ignored", taskId: task?.taskId ?? null, problem: why };
}

/** The owner's word stands in for the sender's address, and never for a signature. If it throws, the mail is still kept. */
export async function applyMended(
  unit: UnitOfWork,
  { id, peerId }: MessageRecord,
  arrival: Arrival,
): Promise<IntakeResult> {
  if (!(await findMessage(unit.db, { id, states: ["unreadable"] }))) fail("message_not_kept", { id });
  const finding = await authenticate(unit, arrival, true);
  if ("refuse" in finding) throw new NodeError(finding.refuse);
  // Peers that share a mailbox cannot be told apart, but no other may be spoken for.
  const mailbox = (await findPeer(unit.db, "id", peerId))?.address;
  if (!("admit" in finding) || (finding.admit.id !== peerId && !(mailbox && finding.admit.address === mailbox)))
    fail("mended_for_another");
  await unit.audit("message_mended", { agentId: finding.admit.id, taskId: arrival.inbound.taskId, details: { id } });
  await dropBody(unit, id, "ignored");
  return actOnFinding(unit, arrival, finding, true);
}

export async function dismissUnreadable(unit: UnitOfWork, { id, peerId, taskId }: MessageRecord): Promise<void> {
  await unit.audit("message_dismissed", { agentId: peerId, taskId, details: { id } });
  await dropBody(unit, id, "ignored");
}
