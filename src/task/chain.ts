// Where a task stands in a chain of delegation, and what that lets its provider do.

import { sha256 } from "../base/text.js";
import { MINUTE_MS } from "../base/time.js";
import type { Peer } from "../peer/types.js";
import type { Chain, Task } from "./types.js";

/** Of one task, in all its attempts and rounds. */
export const MAX_SUBTASKS = 100;
/** A subtask ends before its parent, so that the parent can do without it: by a tenth of the time left, up to this. */
const MOST_LEAD_MS = 5 * MINUTE_MS;

/** It is the same when a request is made again, and says nothing of the task. */
export function referenceOf(requesterId: string, taskId: string): string {
  return sha256(JSON.stringify([requesterId, taskId])).slice(0, 32);
}

/** The chain of an incoming task. A requester that has sent none is its first link. */
export function chainOf({ chain, peerId, taskId }: Task, maxDepth: number): Chain {
  if (!chain) return { ancestors: [peerId], reference: referenceOf(peerId, taskId), maxDepth };
  return { ...chain, maxDepth: Math.min(chain.maxDepth, maxDepth) };
}

export function mayGoDeeper({ ancestors, maxDepth }: Chain): boolean {
  return ancestors.length <= maxDepth;
}

/** The requester counts under the id that we know it by, whatever its chain calls it. */
export function isAncestor(parent: Task, { ancestors }: Chain, peer: Peer): boolean {
  return peer.id === parent.peerId || ancestors.includes(peer.binding?.agentId ?? peer.id);
}

export function subtaskDeadlineMs({ deadlineMs }: Task, nowMs: number): number {
  return deadlineMs - Math.min(Math.floor((deadlineMs - nowMs) / 10), MOST_LEAD_MS);
}
