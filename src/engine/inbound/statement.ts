// A friend's account of our dealings: its request for ours, or its answer to our request.

import { problem } from "../../base/error.js";
import { changeReckoning, readReckoning } from "../../billing/statement.js";
import { answersRepeat } from "../../message/delivery.js";
import type { StatementInbound } from "../../message/envelope.js";
import { addMessage, blankMessage, findMessage } from "../../message/queries.js";
import type { IntakeResult } from "../../message/transport.js";
import { findPeer } from "../../peer/queries.js";
import { readIdentity } from "../../settings/queries.js";
import { sendStatement, weighOffers } from "../money/statements.js";
import { putSend } from "../outbound/outbox.js";
import type { UnitOfWork } from "../unit.js";
import { type Admitted, type Arrival, columnsOf, type Finding, hasExpired, proofOf } from "./arrival.js";

/** Only a friend's pinned key is believed about its books, and nobody else learns of ours. */
export async function authenticateStatement(unit: UnitOfWork, arrival: Arrival<StatementInbound>): Promise<Finding> {
  const { senderId, recipientId } = arrival.inbound;
  if (recipientId !== (await readIdentity(unit.db)).agentId)
    return { refuse: problem("not_for_us"), turnedAway: "misdirected" };
  const peer = await findPeer(unit.db, "id", senderId);
  if (!peer) return { refuse: problem("sender_unknown"), turnedAway: "unproven" };
  if (peer.trustLevel === "blocked") return { refuse: problem("sender_blocked"), turnedAway: "unproven" };
  const { proof, signer } = await proofOf(arrival, peer, unit.chats);
  if (proof !== "signature") return { refuse: problem("signature_required"), turnedAway: "unproven" };
  if (hasExpired(arrival)) return { refuse: problem("message_expired"), turnedAway: "misdirected", provenId: peer.id };
  return { admit: peer, task: null, proof, signer };
}

/** Its time tells a repeat, so only the latest is kept. */
export async function admitStatement(
  unit: UnitOfWork,
  { rawMessage, inbound: { message } }: Arrival<StatementInbound>,
  { admit: peer, proof, signer }: Admitted,
): Promise<IntakeResult> {
  const [{ db }, { type, atMs, answersMs }] = [unit, message];
  const { theirs, ask, answer } = await readReckoning(db, peer.id);
  const isFresh = atMs > (theirs?.atMs ?? -1);
  let mustTell = false;
  if (ask && answersMs === ask.atMs) await changeReckoning(db, peer.id, { ask: { ...ask, isAnswered: true } });
  if (isFresh) {
    const messageId = unit.newId();
    await unit.audit("message_received", { agentId: peer.id, details: { type, proof } });
    await addMessage(db, {
      ...columnsOf(rawMessage),
      id: messageId,
      state: "applied",
      type,
      peerId: peer.id,
      proof,
      signer,
    });
    if (theirs) await blankMessage(db, theirs.messageId);
    await changeReckoning(db, peer.id, { theirs: { ...message, messageId } });
    mustTell = await weighOffers(unit, peer, message);
  }
  if (type === "statement") await (mustTell && sendStatement(unit, peer));
  else if (!answer || atMs > answer.toMs) await sendStatement(unit, peer, atMs);
  else if (atMs === answer.toMs) {
    const last = await findMessage(db, { id: answer.messageId });
    if (last && answersRepeat(last, peer.traits)) await putSend(unit, last, unit.nowMs);
  }
  return { outcome: isFresh ? "applied" : "duplicate", taskId: null, problem: null };
}
