// The job that applies retention.

import { setTimeout as sleep } from "node:timers/promises";
import { isUnwiped, prune } from "../../engine/retention/retention.js";
import type { Context } from "../context.js";
import { clearDataFor } from "../data-load.js";
import type { Done, JobHandler } from "./worker.js";

const PRUNE_PAUSE_MS = 5;

export function pruneHandler(context: Context): JobHandler {
  const { engine, store, world } = context;
  return {
    kind: "prune",
    room: async () => ({ most: 1 }),
    async handle({ subject }, signal): Promise<Done> {
      if (await clearDataFor(context, subject)) return {};
      // The pause lets other processes have the write lock.
      for (let after: number | null = 0; after !== null; await sleep(PRUNE_PAUSE_MS)) {
        if (signal.aborted) return { againAtMs: world.nowMs() };
        after = await engine.run<[number], number | null>(prune, after);
      }
      // If a reader is in the way, the mark stays for the next sweep.
      if ((await store.read(isUnwiped.read)) && (await store.wipe()))
        await store.transaction((tx) => isUnwiped.write(tx, false));
      return {};
    },
  };
}
