// The URLs that a requester has asked to be told at: a task's callback, and its push notifications.

import type { Callback, MessageRecord, Push } from "../../message/types.js";
import type { Peer } from "../../peer/types.js";
import type { Task } from "../../task/types.js";
import type { Step } from "../engine.js";

export function isOnOrigin({ origins }: Peer, { url }: { url: string }): boolean {
  return origins.includes(new URL(url).origin);
}

/** The callback's headers hold the requester's key, so it is kept with our secrets. */
export function keepCallback(step: Step, taskKey: string, callback: Callback | undefined): Promise<void> {
  return step.vault.write(step.db, `callback:${taskKey}`, callback ? JSON.stringify(callback) : null);
}

/** Where the task's outcome is posted, if its requester asked for that and the URL is one that the owner allows. */
export async function callbackOf(step: Step, task: Task, peer: Peer): Promise<Callback | null> {
  if (task.role !== "provider" || !task.traits.callsBack) return null;
  const callback = JSON.parse((await step.vault.read(step.db, `callback:${task.key}`)) ?? "null") as Callback | null;
  return callback && isOnOrigin(peer, callback) ? callback : null;
}

/** Their headers hold the requester's keys, so they are kept with our secrets. */
export function keepPushes(step: Step, taskKey: string, pushes: Push[]): Promise<void> {
  return step.vault.write(step.db, `pushes:${taskKey}`, pushes.length > 0 ? JSON.stringify(pushes) : null);
}

export async function readPushes({ db, vault }: Pick<Step, "db" | "vault">, taskKey: string): Promise<Push[]> {
  return JSON.parse((await vault.read(db, `pushes:${taskKey}`)) ?? "[]") as Push[];
}

/** Where an update goes. Null once a later one has replaced it, or its URL is no longer wanted or allowed. */
export async function pushOf(step: Step, { id, taskKey }: MessageRecord, peer: Peer): Promise<Push | null> {
  const push = (await readPushes(step, taskKey ?? "")).find(({ messageId }) => messageId === id);
  return push && isOnOrigin(peer, push) ? push : null;
}
