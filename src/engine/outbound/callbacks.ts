// The URLs that a requester has asked to be told at: a task's callback, and its push notifications.

import type { Callback, Push } from "../../message/envelope.js";
import type { MessageRecord } from "../../message/types.js";
import type { Peer } from "../../peer/types.js";
import type { Task } from "../../task/types.js";
import type { UnitOfWork } from "../unit.js";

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
