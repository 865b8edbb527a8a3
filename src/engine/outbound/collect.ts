// Messages that are fetched rather than sent: by a peer that collects them, or by the owner, to carry by hand.

import { fail } from "../../base/error.js";
import { MINUTE_MS } from "../../base/time.js";
import { asks, isWanted, MAX_COLLECTED } from "../../message/delivery.js";
import type { Collect, CollectedMessage, Letterhead, Written } from "../../message/envelope.js";
import { findMessage, latestOutgoing, listMessages, readBody, updateMessage } from "../../message/queries.js";
import type { MessageRecord } from "../../message/types.js";
import { findPeer } from "../../peer/queries.js";
import type { Peer } from "../../peer/types.js";
import type { Db } from "../../store/schema.js";
import { getTask, listTasks, tasksWithUntoldProgress } from "../../task/queries.js";
import { collectProgress } from "../task/progress.js";
import type { UnitOfWork } from "../unit.js";
import { asSealed, compose, senderOf } from "./compose.js";
import { beginSend, finishSend, prepareSend } from "./send.js";

/** How long a request to collect is good for. It allows for clocks that differ. */
const COLLECT_MS = 10 * MINUTE_MS;
/** An answer takes no further message once it has this much. */
const BATCH_BYTES = 1_000_000;
/** What a message's id and the JSON around it add to an answer, at most. */
const WRAPPING_BYTES = 250;
const MAX_REPEATED_ASKS = 16;
const MAX_COLLECTED_REPORTS = 4;

/** `failed` is for a message that the peer's URL refused, where something else may have been listening. */
const UNDELIVERED: MessageRecord["state"][] = ["queued", "sending", "failed"];

/** The request, signed, and sealed if the peer has a key for that. It is in no outbox. */
export async function writeCollect(unit: UnitOfWork, peer: Peer, collect: Collect): Promise<Written> {
  const { id, sealingKey } = peer;
  const friendship = await unit.translator.friendshipOf(peer.dialect);
  const head: Letterhead = {
    messageId: unit.newId(),
    sender: await senderOf(unit),
    recipientId: id,
    createdAtMs: unit.nowMs,
    expiresAtMs: unit.nowMs + COLLECT_MS,
  };
  const written = await friendship.writeCollect(head, collect);
  return sealingKey === null ? written : asSealed(written, await friendship.seal(written.text, { id, sealingKey }));
}

export async function mayHaveUncollected(db: Db, peerId: string): Promise<boolean> {
  if (await findMessage(db, { peerId, states: UNDELIVERED })) return true;
  return (await tasksWithUntoldProgress(db, peerId, 1)).length > 0;
}

/** A message stays in the outbox until its collector says that it has it, since an answer can be lost. */
export async function handToCollector(
  unit: UnitOfWork,
  peerId: string,
  { received, maxBytes }: Collect,
): Promise<CollectedMessage[]> {
  const { db } = unit;
  for (const id of received) {
    const message = await findMessage(db, { id, peerId, states: UNDELIVERED });
    if (!message?.copies) continue;
    // Handing it over has counted this copy already.
    await updateMessage(db, id, { channel: "http", address: null, copies: message.copies - 1 });
    await finishSend(unit, id, { outcome: "sent", transportId: null });
  }
  const batch: CollectedMessage[] = [];
  let totalBytes = 0;
  for (const message of (await listMessages(db, { peerId, states: UNDELIVERED })).reverse()) {
    if (batch.length >= MAX_COLLECTED || totalBytes >= BATCH_BYTES) break;
    const peer = (await prepareSend(unit, message.id)) && (await findPeer(db, "id", peerId));
    if (!peer) continue;
    const task = message.taskKey === null ? null : await getTask(db, message.taskKey);
    const { text } = await compose(unit, { message, task, peer }, "http");
    const sizeBytes = Buffer.byteLength(text) + WRAPPING_BYTES;
    if (totalBytes + sizeBytes > (maxBytes ?? Number.POSITIVE_INFINITY)) continue;
    // From here on it may have arrived, which a cancel must know.
    if (message.copies === 0) await updateMessage(db, message.id, { copies: 1 });
    batch.push({ id: message.id, text });
    totalBytes += sizeBytes;
  }
  // Reports wait for an answer that has nothing else, in which a few of them always fit.
  const peer = batch.length === 0 && (await findPeer(db, "id", peerId));
  return peer ? collectProgress(unit, peer, MAX_COLLECTED_REPORTS) : batch;
}

/**
 * Copies of our unanswered asks, for a peer that cannot be collected from. A repeat makes it send a rejection or a
 * failure at once. They are not counted, which would put off the repeats that a lost ask needs.
 */
export async function copyAsks(unit: UnitOfWork, peer: Peer): Promise<Written[]> {
  const copies: Written[] = [];
  for (const task of await listTasks(unit.db, { peerId: peer.id, slot: "taken" }, MAX_REPEATED_ASKS)) {
    const message = await latestOutgoing(unit.db, task.key);
    if (message?.state !== "sent" || unit.nowMs - message.atMs < MINUTE_MS) continue;
    if (asks(message.type) && isWanted(message, task) && (await prepareSend(unit, message.id)))
      copies.push(await compose(unit, { message, task, peer }, "http"));
  }
  return copies;
}

/** The text of a message that waits to be sent, which from then on counts as sent. Null if it has lost its point. */
export async function handToOwner(unit: UnitOfWork, id: string): Promise<string | null> {
  const begun = (await prepareSend(unit, id)) && (await beginSend(unit, id, "hand", null));
  if (!begun) return null;
  await finishSend(unit, id, { outcome: "sent", transportId: null });
  return begun.wire.text;
}

/** Also gives again a message that has gone out before, by whatever channel. */
export async function copyOut(unit: UnitOfWork, id: string): Promise<string> {
  const first = await findMessage(unit.db, { id, direction: "out" });
  const text = first?.state === "queued" ? await handToOwner(unit, id) : null;
  if (text !== null) return text;
  const message = await findMessage(unit.db, { id, direction: "out", states: ["sent", "unknown", "failed"] });
  const peer = await findPeer(unit.db, "id", message?.peerId ?? null);
  const task = message?.taskKey ? await getTask(unit.db, message.taskKey) : null;
  if (!message || !peer || task?.bodiesDroppedAtMs !== undefined) fail("message_not_exportable", { id });
  const body = await readBody(unit.db, id);
  if ((body.text ?? body.content) === null) fail("message_not_exportable", { id });
  await unit.audit("message_exported", { agentId: peer.id, taskId: message.taskId, details: { type: message.type } });
  return (await compose(unit, { message, task, peer }, "hand")).text;
}
