// A requester that polls is sent nothing. What we would have told it is recorded, and waits for it to look.
// It may ask for updates to be posted to it as well, and those go through the outbox.

import { fail } from "../../base/error.js";
import { isConfidential } from "../../base/names.js";
import { addMessage } from "../../message/queries.js";
import type { Message, Push } from "../../message/types.js";
import type { Peer } from "../../peer/types.js";
import { hasEnded } from "../../task/task.js";
import type { Task } from "../../task/types.js";
import type { Step } from "../engine.js";
import { about } from "../task/record.js";
import { isOnOrigin, keepPushes, readPushes } from "./callbacks.js";
import { enqueue } from "./outbox.js";

const MAX_PUSHES = 10;

async function withUpdate(step: Step, task: Task, push: Push): Promise<Push> {
  return { ...push, messageId: await enqueue(step, task.peerId, task, { type: "update" }) };
}

export async function offer(step: Step, task: Task, content: Message): Promise<void> {
  const { key: taskKey, taskId, peerId } = task;
  const head = { id: step.newId(), direction: "out", state: "offered", copies: 0, atMs: step.nowMs } as const;
  await addMessage(step.db, { ...head, type: content.type, peerId, taskKey, taskId, channel: "http", content });
  const pushes: Push[] = [];
  for (const push of await readPushes(step, taskKey)) pushes.push(await withUpdate(step, task, push));
  if (pushes.length > 0) await keepPushes(step, taskKey, pushes);
}

/** It takes the place of one with the same id. A task that has got ahead of it is posted at once. */
export async function addPush(step: Step, task: Task, peer: Peer, push: Push): Promise<void> {
  const { origin } = new URL(push.url);
  if (!isOnOrigin(peer, push)) fail("push_origin_unknown", { origin, id: peer.id });
  if (Object.keys(push.headers).length > 0 && !isConfidential(push.url))
    fail("credential_needs_tls", { server: origin });
  const earlier = await readPushes(step, task.key);
  const others = earlier.filter(({ id }) => id !== push.id);
  if (others.length >= MAX_PUSHES) fail("pushes_too_many", { limit: MAX_PUSHES });
  if (earlier.some(({ given }) => JSON.stringify(given) === JSON.stringify(push.given))) return;
  const isAhead = hasEnded(task) || task.waitingFor === "input";
  await keepPushes(step, task.key, [...others, isAhead ? await withUpdate(step, task, push) : push]);
  await step.audit("push_added", { ...about(task), details: { origin } });
}

export async function removePush(step: Step, task: Task, id: string): Promise<void> {
  const pushes = await readPushes(step, task.key);
  const others = pushes.filter((push) => push.id !== id);
  if (others.length === pushes.length) return;
  await keepPushes(step, task.key, others);
  await step.audit("push_removed", about(task));
}
