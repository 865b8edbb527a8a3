// The URLs at which a requester is told of its task: its callback, and its push notifications.

import { timingSafeEqual } from "node:crypto";
import { fail } from "../../base/error.js";
import { isConfidential } from "../../base/names.js";
import type { Callback, Push } from "../../message/envelope.js";
import { addMessage } from "../../message/queries.js";
import type { Message, MessageRecord } from "../../message/types.js";
import type { Peer } from "../../peer/types.js";
import type { Db } from "../../store/schema.js";
import type { Vault } from "../../store/vault.js";
import { findTask } from "../../task/queries.js";
import { hasEnded } from "../../task/task.js";
import type { Task } from "../../task/types.js";
import { about } from "../task/record.js";
import type { UnitOfWork } from "../unit.js";
import { enqueue } from "./outbox.js";

const MAX_PUSHES = 10;
const KEY = /^etk_([\w-]{1,64})\.[\w-]{43}$/;

/**
 * A task's own key lets its provider call back, and read data while the task is open. It is derived from the master
 * key, so the database holds nothing that would give it away. An agent that the task has left has the wrong one.
 */
export async function passKeyOf(db: Db, vault: Vault, { key, route }: Task): Promise<string> {
  return `etk_${key}.${await vault.derive(db, `task:${key}${route?.hasMoved ? `:${route.tried.length}` : ""}`)}`;
}

export async function taskOfPassKey(db: Db, vault: Vault, given: string): Promise<Task | null> {
  const key = KEY.exec(given)?.[1];
  const task = key ? await findTask(db, { key, role: "requester" }) : null;
  return task && timingSafeEqual(Buffer.from(given), Buffer.from(await passKeyOf(db, vault, task))) ? task : null;
}

export function isOnOrigin({ origins }: Peer, { url }: { url: string }): boolean {
  return origins.includes(new URL(url).origin);
}

/** The callback's headers hold the requester's key, so it is kept with our secrets. */
export function keepCallback(unit: UnitOfWork, taskKey: string, callback: Callback | undefined): Promise<void> {
  return unit.vault.write(unit.db, `callback:${taskKey}`, callback ? JSON.stringify(callback) : null);
}

/** Where the task's outcome is posted, if its requester asked for that and the URL is one that the owner allows. */
export async function callbackOf(unit: UnitOfWork, task: Task, peer: Peer): Promise<Callback | null> {
  if (task.role !== "provider" || task.traits.answers !== "callback") return null;
  const callback = JSON.parse((await unit.vault.read(unit.db, `callback:${task.key}`)) ?? "null") as Callback | null;
  return callback && isOnOrigin(peer, callback) ? callback : null;
}

/** Their headers hold the requester's keys, so they are kept with our secrets. */
export function keepPushes(unit: UnitOfWork, taskKey: string, pushes: Push[]): Promise<void> {
  return unit.vault.write(unit.db, `pushes:${taskKey}`, pushes.length > 0 ? JSON.stringify(pushes) : null);
}

export async function readPushes({ db, vault }: Pick<UnitOfWork, "db" | "vault">, taskKey: string): Promise<Push[]> {
  return JSON.parse((await vault.read(db, `pushes:${taskKey}`)) ?? "[]") as Push[];
}

/** Where an update goes. Null once a later one has replaced it, or its URL is no longer wanted or allowed. */
export async function pushOf(unit: UnitOfWork, { id, taskKey }: MessageRecord, peer: Peer): Promise<Push | null> {
  const push = (await readPushes(unit, taskKey ?? "")).find(({ messageId }) => messageId === id);
  return push && isOnOrigin(peer, push) ? push : null;
}

async function withUpdate(unit: UnitOfWork, task: Task, push: Push): Promise<Push> {
  return { ...push, messageId: await enqueue(unit, task.peerId, task, { type: "update" }) };
}

/** A requester that polls is sent nothing but its pushes. What we would have told it is recorded for it to look up. */
export async function offerToPoller(unit: UnitOfWork, task: Task, content: Message): Promise<void> {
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
