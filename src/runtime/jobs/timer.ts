// The jobs that fire a task's timer, once whatever may have come in time has been read.

import { MINUTE_MS } from "../../base/time.js";
import { fireTimer } from "../../engine/task/advance.js";
import { findMessage } from "../../message/queries.js";
import { findPeer } from "../../peer/queries.js";
import type { Job } from "../../store/jobs.js";
import { getTask } from "../../task/queries.js";
import { awaitsOutcome, closesAtMs } from "../../task/task.js";
import { hasCollected } from "../collect/polling.js";
import type { Context } from "../context.js";
import { hasLookedUp } from "./follow.js";
import type { Done, JobHandler } from "./worker.js";

/** A timer waits this many minutes of running time for a channel that cannot be read, and longer only for a durable one. */
const MAX_POSTPONEMENTS = 60;

/** A laptop that slept through a deadline may have the result in its mailbox or a chat, dated in time. So those are read first. */
async function hasReadChannels({ store, world, channels }: Context, job: Job, signal: AbortSignal): Promise<boolean> {
  const { task, peer, request } = await store.read(async (db) => {
    const task = await getTask(db, job.subject);
    const request = await findMessage(db, { taskKey: job.subject, type: "request", direction: "out" });
    return { task, request, peer: await findPeer(db, "id", task.peerId) };
  });
  if (!peer) return true;
  const expected = { peer, sinceMs: job.dueAtMs, requestChannel: request?.channel ?? null };
  const isOutcomeDue = task.status !== "pending" && awaitsOutcome(task) && world.nowMs() < closesAtMs(task);
  for (const { name, reader } of channels) {
    const isAwaited =
      job.attempts <= MAX_POSTPONEMENTS || (isOutcomeDue && name === request?.channel && reader?.isDurable);
    if (reader && isAwaited && !(await reader.catchUp(signal, expected))) return false;
  }
  return true;
}

export function timerHandler(context: Context): JobHandler {
  return {
    kind: "timer",
    capacity: async () => ({ most: 64, mostOfGroup: 1 }),
    async handle(job, signal): Promise<Done> {
      for (const isUpToDate of [hasReadChannels, hasCollected, hasLookedUp]) {
        if (!(await isUpToDate(context, job, signal))) return { againAtMs: context.world.nowMs() + MINUTE_MS };
      }
      await context.engine.runConcurrently(fireTimer, job.subject);
      return {};
    },
  };
}
