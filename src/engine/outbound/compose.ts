// Gathers what a codec needs to write one of our messages, and keeps what it wrote.

import assert from "node:assert";
import { fail } from "../../base/error.js";
import { collectionsFor } from "../../customer/data.js";
import { readFiles } from "../../file/queries.js";
import { INTRODUCTION_MS, outlastsTask } from "../../message/delivery.js";
import type { Letterhead, Pass, Written } from "../../message/envelope.js";
import { listMessages, readBody, updateMessage } from "../../message/queries.js";
import type { Message, MessageRecord } from "../../message/types.js";
import type { Peer } from "../../peer/types.js";
import { mailAccount, readIdentity } from "../../settings/queries.js";
import type { Db } from "../../store/schema.js";
import { mailIdOf } from "../../task/numbering.js";
import { atWorkOn, expiresAtMs } from "../../task/task.js";
import type { Task } from "../../task/types.js";
import type { UnitOfWork } from "../unit.js";
import { callbackOf, passKeyOf, pushOf } from "./callbacks.js";

export interface Sending {
  message: MessageRecord;
  /** Null for our card, or a statement. */
  task: Task | null;
  peer: Peer;
}

/**
 * The id under which a provider knows a task of ours. A guest's that was chosen by hand goes by HTTP as it is, and by
 * mail with a secret tail. The first dispatch settles it: a retry under another id would be a second task to the guest.
 * `sending` is the request that is being written, which may have tried HTTP in vain a moment ago.
 */
export async function wireIdOf(db: Db, task: Task, isByHttp: boolean, sending?: MessageRecord): Promise<string> {
  const mailId = mailIdOf(task);
  if (task.role !== "requester" || mailId === task.taskId) return task.taskId;
  const requests = await listMessages(db, { taskKey: task.key, type: "request", peerId: task.peerId });
  const earlier = requests.find(({ id, subject, copies }) => subject !== null && (id !== sending?.id || copies > 0));
  return (earlier ? earlier.subject?.includes(mailId) : !isByHttp) ? mailId : task.taskId;
}

/** No key goes by mail, which others may read. */
async function passFor(unit: UnitOfWork, { message, task, peer }: Sending, channel: string): Promise<Pass | null> {
  if (message.type !== "request" || task?.traits.answers !== "callback" || channel !== "http") return null;
  if ((await unit.settings()).url === null) fail("no_callback_url", { peer: peer.name });
  return {
    key: await passKeyOf(unit.db, unit.vault, task),
    collections: await collectionsFor(unit.db, atWorkOn(task)),
  };
}

export function expiryOf({ message, task }: Pick<Sending, "message" | "task">): number {
  return task && !outlastsTask(message.type) ? expiresAtMs(task) : message.atMs + INTRODUCTION_MS;
}

export async function senderOf(unit: UnitOfWork): Promise<Letterhead["sender"]> {
  const { agentId: id, succession } = await readIdentity(unit.db);
  const privateKey = await unit.vault.read(unit.db, "signingKey");
  assert(privateKey, "a node has a key");
  const { name, url } = await unit.settings();
  const address = (await mailAccount.read(unit.db))?.address ?? null;
  return { id, name, address, url, privateKey, succession };
}

export async function letterheadOf(unit: UnitOfWork, sending: Sending): Promise<Letterhead> {
  return {
    messageId: sending.message.id,
    sender: await senderOf(unit),
    recipientId: sending.peer.id,
    createdAtMs: sending.message.atMs,
    expiresAtMs: expiryOf(sending),
  };
}

async function writeAboutTask(unit: UnitOfWork, sending: Sending, message: Message, channel: string): Promise<Written> {
  const { task, peer } = sending;
  assert(task, "a message about a task has one");
  const files =
    message.type === "request" ? message.brief.files : message.type === "result" ? message.result.files : [];
  return unit.translator.write(peer.dialect, {
    ...(await letterheadOf(unit, sending)),
    task: { ...task, taskId: await wireIdOf(unit.db, task, channel === "http", sending.message) },
    binding: peer.binding,
    message,
    files: await readFiles(unit.db, task.key, files),
    pass: await passFor(unit, sending, channel),
  });
}

async function writeUpdate(unit: UnitOfWork, { message, task, peer }: Sending): Promise<Written> {
  const push = (await pushOf(unit, message, peer)) ?? fail("message_not_exportable", { id: message.id });
  assert(task, "an update is of a task");
  const files = await readFiles(unit.db, task.key, task.result?.files ?? []);
  return unit.translator.writeUpdate(peer.dialect, task, files, push);
}

/**
 * A message is written once, and every repeat is the same bytes, until our key changes and it has to be signed again.
 * One whose text cannot be stored is written each time.
 */
async function textOf(unit: UnitOfWork, sending: Sending, channel: string): Promise<Written> {
  const { message, peer } = sending;
  const { content, text } = await readBody(unit.db, message.id);
  const { signingKey } = await readIdentity(unit.db);
  const friendship = () => unit.translator.friendshipOf(peer.dialect);
  let written: Written;
  if (content === null) {
    assert(text !== null, "a message that is still wanted has its content or its text");
    if ((message.signer ?? signingKey) === signingKey) return { subject: message.subject, text };
    const signed = await (await friendship()).signAgain(text, await senderOf(unit));
    written = { subject: message.subject, text: signed, isSigned: true };
  } else if ("card" in content)
    written = await (await friendship()).introduce(await letterheadOf(unit, sending), content);
  else if ("entries" in content)
    written = await (await friendship()).writeStatement(await letterheadOf(unit, sending), content);
  else if (content.type === "update") written = await writeUpdate(unit, sending);
  else written = await writeAboutTask(unit, sending, content, channel);
  await updateMessage(unit.db, message.id, {
    subject: written.subject,
    text: written.shown ?? written.text,
    raw: null,
    ...(written.isSigned && { proof: "signature", signer: signingKey }),
    ...(written.shown === undefined && { content: null }),
  });
  return written;
}

/** Sealing gives other bytes each time, so they are kept for the repeats, under the key that they are sealed to. */
async function sealed(unit: UnitOfWork, { message, peer }: Sending, text: string, sealingKey: string): Promise<string> {
  const label = `${sealingKey} `;
  const kept = message.sealed ? Buffer.from((await readBody(unit.db, message.id)).raw ?? []).toString() : "";
  if (kept.startsWith(label)) return kept.slice(label.length);
  const fresh = await (await unit.translator.friendshipOf(peer.dialect)).seal(text, { id: peer.id, sealingKey });
  await updateMessage(unit.db, message.id, { sealed: true, raw: Buffer.from(label + fresh) });
  return fresh;
}

export function asSealed(plain: Written, text: string): Written {
  return { ...plain, text, shown: plain.text, isSealed: true };
}

export async function compose(unit: UnitOfWork, sending: Sending, channel: string): Promise<Written> {
  const { message, task, peer } = sending;
  const written = await textOf(unit, sending, channel);
  if (peer.sealingKey !== null) return asSealed(written, await sealed(unit, sending, written.text, peer.sealingKey));
  const push = message.type === "update" && (await pushOf(unit, message, peer));
  if (push) return { ...written, headers: push.headers, contentType: push.contentType };
  const callback = task && (await callbackOf(unit, task, peer));
  return callback ? { ...written, headers: callback.headers } : written;
}
