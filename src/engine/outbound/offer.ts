// A requester that polls is sent nothing. What we would have told it is recorded, and waits for it to look.
// It may ask for updates to be posted to it as well, and those go through the outbox.

import { fail } from "../../base/error.js";
import { isConfidential } from "../../base/names.js";
import type { Push } from "../../message/envelope.js";
import { addMessage } from "../../message/queries.js";
import type { Message } from "../../message/types.js";
import type { Peer } from "../../peer/types.js";
import { hasEnded } from "../../task/task.js";
import type { Task } from "../../task/types.js";
import { about } from "../task/record.js";
import type { UnitOfWork } from "../unit.js";
import { isOnOrigin, keepPushes, readPushes } from "./callbacks.js";
import { enqueue } from "./outbox.js";

const MAX_PUSHES = 10;

async function withUpdate(unit: UnitOfWork, task: Task, push: Push): Promise<Push> {
  return { ...push, messageId: await enqueue(unit, task.peerId, task, { type: "update" }) };
}

export async function offer(unit: UnitOfWork, task: Task, content: Message): Promise<void> {
  const { key: taskKey, taskId, peerId } = task;
  const head = { id: unit.newId(), direction: "out", state: "offered", copies: 0, atMs: unit.nowMs } as const;
  await addMessage(unit.db, { ...head, type: content.type, peerId, taskKey, taskId, channel: "http", content });
  const pushes: Push[] = [];
  for (const push of await readPushes(unit, taskKey)) pushes.push(await withUpdate(unit, task, push));
  if (pushes.length > 0) await keepPushes(unit, taskKey, pushes);
}

/** It takes the place of one with the same id. A task that has got ahead of it is posted at once. */
export async function addPush(unit: UnitOfWork, task: Task, peer: Peer, push: Push): Promise<void> {
  const { origin } = new URL(push.url);
  if (!isOnOrigin(peer, push)) fail("push_origin_unknown", { origin, id: peer.id });
  if (Object.keys(push.headers).length > 0 && !isConfidential(push.url))
    fail("credential_needs_tls", { server: origin });
  const earlier = await readPushes(unit, task.key);
  const others = earlier.filter(({ id }) => id !== push.id);
  if (others.length >= MAX_PUSHES) fail("pushes_too_many", { limit: MAX_PUSHES });
  if (earlier.some(({ given }) => JSON.stringify(given) === JSON.stringify(push.given))) return;
  const isAhead = hasEnded(task) || task.waitingFor === "input";
  await keepPushes(unit, task.key, [...others, isAhead ? await withUpdate(unit, task, push) : push]);
  await unit.audit("push_added", { ...about(task), details: { origin } });
}

export async function removePush(unit: UnitOfWork, task: Task, id: string): Promise<void> {
  const pushes = await readPushes(unit, task.key);
  const others = pushes.filter((push) => push.id !== id);
  if (others.length === pushes.length) return;
  await keepPushes(unit, task.key, others);
  await unit.audit("push_removed", about(task));
}
