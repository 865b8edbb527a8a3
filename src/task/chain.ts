// Where a task stands in a chain of delegation, and what that lets its provider do.

import { type Problem, problem } from "../base/error.js";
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

/** Why the provider `ownId` of `parent` may not hire this peer. An agent that splits its own work makes no cycle. */
export function whyNotInChain(parent: Task, chain: Chain, ownId: string, peer: Peer): Problem | null {
  if (chain.ancestors.length > chain.maxDepth) return problem("subtask_too_deep", { limit: chain.maxDepth });
  const id = peer.binding?.agentId ?? peer.id;
  const isAncestor = id !== ownId && (peer.id === parent.peerId || chain.ancestors.includes(id));
  return isAncestor ? problem("subtask_cycle", { peer: peer.name }) : null;
}

/** For a sender that could not tell who we are, as when it knows us by another protocol's id. */
export function hasComeBack({ ancestors }: Chain, ownId: string): boolean {
  return ancestors.includes(ownId) && ancestors.at(-1) !== ownId;
}

export function subtaskDeadlineMs({ deadlineMs }: Task, nowMs: number): number {
  return deadlineMs - Math.min(Math.floor((deadlineMs - nowMs) / 10), MOST_LEAD_MS);
}
