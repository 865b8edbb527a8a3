// Gathers what a dialect needs to write one of our messages, and keeps what it wrote.

import assert from "node:assert";
import { fail } from "../base/error.js";
import { collectionsFor } from "../customer/data.js";
import { readBody, updateMessage } from "../message/queries.js";
import type { MessageRecord, Pass, Written } from "../message/types.js";
import type { Peer } from "../peer/types.js";
import { mailAccount, readIdentity } from "../settings/queries.js";
import { customerOf, expiresAtMs } from "../task/task.js";
import type { Task } from "../task/types.js";
import type { Step } from "./engine.js";
import { keyOf } from "./pass.js";
import { callbackOf } from "./route.js";

export interface Sending {
  message: MessageRecord;
  task: Task;
  peer: Peer;
}

/** No key goes by mail, which others may read. */
async function passFor(step: Step, { message, task, peer }: Sending, channel: string): Promise<Pass | null> {
  if (message.type !== "request" || !task.traits.callsBack || channel !== "http") return null;
  if ((await step.settings()).url === null) fail("no_callback_url", { peer: peer.name });
  return {
    key: await keyOf(step.db, step.vault, task.key),
    collections: await collectionsFor(step.db, { peerId: peer.id, customerId: customerOf(task) }),
  };
}

/** A message is written once, and every repeat is the same bytes. One whose text cannot be stored is written each time. */
async function textOf(step: Step, sending: Sending, channel: string): Promise<Written> {
  const { message, task, peer } = sending;
  const { content, text } = await readBody(step.db, message.id);
  if (content === null && text !== null) return { subject: message.subject, text };
  const privateKey = await step.vault.read(step.db, "signingKey");
  assert(content && privateKey, "an unwritten message has content, and a node has a key");
  const { name, url } = await step.settings();
  const address = (await mailAccount.read(step.db))?.address ?? null;
  const written = await step.translator.write(peer.dialect, {
    messageId: message.id,
    sender: { id: (await readIdentity(step.db)).agentId, name, address, url, privateKey },
    recipientId: peer.id,
    taskId: task.taskId,
    taskCreatedAtMs: task.createdAtMs,
    createdAtMs: message.atMs,
    expiresAtMs: expiresAtMs(task),
    message: content,
    pass: await passFor(step, sending, channel),
  });
  await updateMessage(step.db, message.id, {
    subject: written.subject,
    text: written.shown ?? written.text,
    proof: written.isSigned ? "signature" : null,
    ...(written.shown === undefined && { content: null }),
  });
  return written;
}

export async function compose(step: Step, sending: Sending, channel: string): Promise<Written> {
  const written = await textOf(step, sending, channel);
  const callback = await callbackOf(step, sending.task, sending.peer);
  return callback ? { ...written, headers: callback.headers } : written;
}
