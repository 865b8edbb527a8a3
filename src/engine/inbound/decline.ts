// Says no to a request that becomes no task: one that the owner denied, or one whose id another has used. Its sender
// holds funds for it until it hears.

import { type Problem, problem } from "../../base/error.js";
import { sha256 } from "../../base/text.js";
import type { TaskInbound } from "../../message/envelope.js";
import { addMessage, deleteMessage, findMessage, readBody, updateMessage } from "../../message/queries.js";
import type { MessageRecord, Proof } from "../../message/types.js";
import { asCaller, bareCard, newPeer } from "../../peer/peer.js";
import { findPeer } from "../../peer/queries.js";
import { withSenderAddress } from "../../peer/reach.js";
import type { Peer } from "../../peer/types.js";
import { readIdentity } from "../../settings/queries.js";
import { requireExclusive } from "../../store/concurrent.js";
import { letterheadOf } from "../outbound/compose.js";
import { putSend } from "../outbound/outbox.js";
import type { UnitOfWork } from "../unit.js";
import { ALREADY_CHECKED, type Arrival } from "./arrival.js";
import { emptyTask } from "./request.js";

/** Whoever replays the request gets no more answers than this. */
const MAX_COPIES = 8;

type Whereabouts = Pick<MessageRecord, "channel" | "address">;

/** Someone whom we can answer where they wrote from, and who is no peer for that. */
export async function strangerAt(
  unit: UnitOfWork,
  { id, name, dialect }: { id: string; name: string | null; dialect: string },
  whereabouts: Whereabouts,
): Promise<Peer> {
  const card = bareCard(id, name, await unit.translator.traitsOf(dialect));
  return newPeer(asCaller(withSenderAddress(card, whereabouts, unit.chats), dialect), unit.nowMs);
}

/** `to` is what is stored of the recipient: a peer's id, or a stranger's whereabouts. */
async function sendDecline(
  unit: UnitOfWork,
  arrival: Arrival<TaskInbound>,
  peer: Peer,
  to: Pick<MessageRecord, "peerId"> | Whereabouts,
  reason: Problem,
): Promise<void> {
  requireExclusive(unit.db);
  const { taskId, requestHash } = arrival.inbound;
  const digest = sha256(JSON.stringify(["answer", to, peer.id, taskId, requestHash, reason.code]));
  const earlier = await findMessage(unit.db, { digest });
  const copies = earlier ? earlier.copies + earlier.failures : 0;
  if (earlier) {
    if (earlier.state === "queued" || earlier.state === "sending" || copies >= MAX_COPIES) return;
    // It is written anew, since the last one may have expired or lost its text.
    await deleteMessage(unit.db, earlier.id);
    await unit.cancelJob("send", earlier.id);
  }
  const [id, atMs] = [unit.newId(), unit.nowMs];
  await addMessage(unit.db, {
    ...to,
    id,
    direction: "out",
    type: "reject",
    state: "queued",
    copies,
    taskId,
    atMs,
    digest,
  });
  const message = (await findMessage(unit.db, { id })) as MessageRecord;
  // It has no task to be written from later, so it is written now.
  const { subject, text, isSigned } = await unit.translator.write(peer.dialect, {
    ...(await letterheadOf(unit, { message, task: null, peer })),
    task: await emptyTask(unit, { ...arrival, peer }, ""),
    binding: null,
    message: { type: "reject", reason },
    files: [],
    pass: null,
  });
  const signer = isSigned ? (await readIdentity(unit.db)).signingKey : null;
  await updateMessage(unit.db, id, { subject, text, signer, proof: signer === null ? null : "signature" });
  await putSend(unit, message, atMs);
}

/** For a proven peer. One whose call is still open is told in the response instead. */
export async function decline(
  unit: UnitOfWork,
  arrival: Arrival<TaskInbound>,
  peer: Peer,
  reason: Problem,
): Promise<void> {
  if (arrival.rawMessage.caller && peer.traits.answers !== "mailed") return;
  await sendDecline(unit, arrival, peer, { peerId: peer.id }, reason);
}

/** Only where the address is proven, by its domain or by the chat. Else anyone could have us write to anyone. */
export async function declineStranger(
  unit: UnitOfWork,
  { rawMessage, inbound }: Arrival,
  { peerId, proof }: { peerId: string | null; proof: Proof | null },
): Promise<void> {
  const { channel, address } = rawMessage;
  const isProven = proof === "dkim" || unit.chats.has(channel);
  if (inbound.taskId === null || peerId === null || address === null || !isProven) return;
  const stranger = await strangerAt(unit, { id: peerId, name: address, dialect: inbound.dialect }, rawMessage);
  await sendDecline(unit, { rawMessage, inbound }, stranger, { channel, address }, problem("owner_declined"));
}

export function isDecline({ direction, type, taskKey }: MessageRecord): boolean {
  return direction === "out" && type === "reject" && taskKey === null;
}

/** Whom a message of ours goes to. */
export async function addresseeOf(unit: UnitOfWork, message: MessageRecord): Promise<Peer | null> {
  const peer = await findPeer(unit.db, "id", message.peerId);
  if (!isDecline(message)) return peer;
  // The URL of a peer that is called back takes tasks, and no answers.
  if (message.peerId !== null) return peer?.traits.answers === "callback" ? { ...peer, url: null } : peer;
  const { text } = await readBody(unit.db, message.id);
  const { dialect } = await unit.translator.read({ subject: message.subject, text: text ?? "" }, ALREADY_CHECKED);
  return strangerAt(unit, { id: message.address ?? "", name: message.address, dialect }, message);
}
