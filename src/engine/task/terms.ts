// The terms of a task that follow from who is given it.

import { fail } from "../../base/error.js";
import type { Micros } from "../../billing/types.js";
import { tariffOf } from "../../peer/tariff.js";
import { supports } from "../../peer/traits.js";
import type { Peer } from "../../peer/types.js";
import { withoutSecret } from "../../task/numbering.js";
import { findTask } from "../../task/queries.js";
import { requestDigest } from "../../task/repeat.js";
import { hasEnded } from "../../task/task.js";
import type { Brief, RetryPolicy, TaskContext, Terms } from "../../task/types.js";
import { wireIdOf } from "../outbound/compose.js";
import type { UnitOfWork } from "../unit.js";
import type { Choice } from "./choose.js";

type PeerTerms = Omit<
  Terms,
  "key" | "taskId" | "role" | "priority" | "context" | "review" | "createdAtMs" | "deadlineMs"
>;

/** Whoever knows a task's whole id can answer it by mail. So another peer is told it only once no answer would count. */
async function toldId(unit: UnitOfWork, peer: Peer, taskId: string): Promise<string> {
  const other = (await findTask(unit.db, { role: "requester", taskId })) ?? fail("task_unknown", { id: taskId });
  if (other.peerId === peer.id) return wireIdOf(unit.db, other, peer.url !== null);
  return hasEnded(other) && !supports(other.traits, "bills") ? taskId : withoutSecret(other);
}

async function toldContextOf(unit: UnitOfWork, peer: Peer, context: TaskContext): Promise<TaskContext | undefined> {
  const { parentTaskId: parent, relatedTasks: related } = context;
  if (parent === null && related.length === 0) return undefined;
  const relatedTasks: string[] = [];
  for (const id of related) relatedTasks.push(await toldId(unit, peer, id));
  return { ...context, parentTaskId: parent && (await toldId(unit, peer, parent)), relatedTasks };
}

export async function termsWith(
  unit: UnitOfWork,
  { peer, capability }: Choice,
  {
    brief,
    context,
    retry,
    budgetMicros,
  }: { brief: Brief; context: TaskContext; retry: RetryPolicy; budgetMicros: Micros },
): Promise<PeerTerms> {
  const { traits } = peer;
  const isGuest = traits.answers === "callback";
  const tariff = tariffOf(peer, capability?.id ?? null) ?? undefined;
  return {
    // It covers only what the provider is sent, so it gives nothing else away.
    requestHash: supports(traits, "deduplicates") ? requestDigest([brief, budgetMicros]) : undefined,
    peerId: peer.id,
    peerName: peer.name,
    peerAddress: peer.address,
    traits,
    brief: capability
      ? {
          ...brief,
          title: brief.title || capability.name,
          capability: capability.id,
          ...(isGuest && { input: brief.input ?? {}, outputFormat: "json" }),
        }
      : brief,
    toldContext: await toldContextOf(unit, peer, context),
    retry: isGuest ? retry : null,
    outputSchema: capability?.outputSchema ?? null,
    budgetMicros: tariff || supports(traits, "bills") ? budgetMicros : null,
    tariff,
    price: peer.price,
  };
}
