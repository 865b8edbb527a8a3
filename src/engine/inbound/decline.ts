// Says no to a request that becomes no task: one that the owner denied, or one whose id another has used. Its sender
// holds funds for it until it hears.

import { type Problem, problem } from "../../base/error.js";
import { sha256 } from "../../base/text.js";
import { addMessage, deleteMessage, findMessage, readBody, updateMessage } from "../../message/queries.js";
import type { MessageRecord, Proof, TaskInbound } from "../../message/types.js";
import { asCaller, bareCard, newPeer } from "../../peer/peer.js";
import { findPeer } from "../../peer/queries.js";
import { heardFrom, isChat } from "../../peer/reach.js";
import type { Peer } from "../../peer/types.js";
import { readIdentity } from "../../settings/queries.js";
import type { Step } from "../engine.js";
import { letterheadOf } from "../outbound/compose.js";
import { putSend } from "../outbound/outbox.js";
import { ALREADY_CHECKED, type Arrival } from "./arrival.js";
import { emptyTask } from "./request.js";

/** Whoever replays the request gets no more answers than this. */
const MAX_COPIES = 8;

type Whereabouts = Pick<MessageRecord, "channel" | "address">;

/** Someone whom we can answer where they wrote from, and who is no peer for that. */
async function strangerAt(step: Step, id: string, dialect: string, { channel, address }: Whereabouts): Promise<Peer> {
  const card = bareCard(id, address, await step.translator.traitsOf(dialect));
  return newPeer(asCaller(heardFrom(card, channel, address), dialect), step.nowMs);
}

/** `to` is what is stored of the recipient: a peer's id, or a stranger's whereabouts. */
async function answer(
  step: Step,
  arrival: Arrival<TaskInbound>,
  peer: Peer,
  to: Pick<MessageRecord, "peerId"> | Whereabouts,
  reason: Problem,
): Promise<void> {
  const { taskId, requestHash } = arrival.inbound;
  const digest = sha256(JSON.stringify(["answer", to, peer.id, taskId, requestHash, reason.code]));
  const earlier = await findMessage(step.db, { digest });
  if (earlier) {
    if (earlier.state === "queued" || earlier.state === "sending" || earlier.copies + earlier.failures >= MAX_COPIES)
      return;
    // It is written anew, since the last one may have expired or lost its text.
    await deleteMessage(step.db, earlier.id);
    await step.cancelJob("send", earlier.id);
  }
  const [id, atMs] = [step.newId(), step.nowMs];
  await addMessage(step.db, {
    ...to,
    id,
    direction: "out",
    type: "reject",
    state: "queued",
    copies: earlier ? earlier.copies + earlier.failures : 0,
    taskId,
    atMs,
    digest,
  });
  const message = (await findMessage(step.db, { id })) as MessageRecord;
  // It has no task to be written from later, so it is written now.
  const { subject, text, isSigned } = await step.translator.write(peer.dialect, {
    ...(await letterheadOf(step, { message, task: null, peer })),
    task: await emptyTask(step, { ...arrival, peer }, ""),
    binding: null,
    message: { type: "reject", reason },
    files: [],
    pass: null,
  });
  const signer = isSigned ? (await readIdentity(step.db)).signingKey : null;
  await updateMessage(step.db, id, { subject, text, signer, proof: signer === null ? null : "signature" });
  await putSend(step, message, atMs);
}

/** For a proven peer. One whose call is still open is told in the response instead. */
export async function decline(step: Step, arrival: Arrival<TaskInbound>, peer: Peer, reason: Problem): Promise<void> {
  if (arrival.parcel.caller && (peer.traits.callsBack || peer.traits.isPolled)) return;
  await answer(step, arrival, peer, { peerId: peer.id }, reason);
}

/** Only where the address is proven, by its domain or by the chat. Else anyone could have us write to anyone. */
export async function declineStranger(
  step: Step,
  { parcel, inbound }: Arrival,
  { peerId, proof }: { peerId: string | null; proof: Proof | null },
): Promise<void> {
  const { channel, address } = parcel;
  if (inbound.taskId === null || peerId === null || address === null || !(proof === "dkim" || isChat(channel))) return;
  const stranger = await strangerAt(step, peerId, inbound.dialect, { channel, address });
  await answer(step, { parcel, inbound }, stranger, { channel, address }, problem("owner_declined"));
}

export function isDecline({ direction, type, taskKey }: MessageRecord): boolean {
  return direction === "out" && type === "reject" && taskKey === null;
}

/** Whom a message of ours goes to. */
export async function addresseeOf(step: Step, message: MessageRecord): Promise<Peer | null> {
  const peer = await findPeer(step.db, "id", message.peerId);
  if (!isDecline(message)) return peer;
  // The URL of a peer that is called back takes tasks, and no answers.
  if (message.peerId !== null) return peer?.traits.callsBack ? { ...peer, url: null } : peer;
  const { text } = await readBody(step.db, message.id);
  const { dialect } = await step.translator.read({ subject: message.subject, text: text ?? "" }, ALREADY_CHECKED);
  return strangerAt(step, message.address ?? "", dialect, message);
}
