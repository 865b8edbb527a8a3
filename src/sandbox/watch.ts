// Holds a run to its ceilings. An ordinary user has no cgroup to do that, so the node looks, several times a second.

import { pauseFor } from "../base/async.js";
import { type Problem, problem } from "../base/error.js";
import { walk } from "./folder.js";
import type { Ceilings, Run, RunFolder } from "./types.js";

const LOAD_PAUSE_MS = 100;
const DISK_PAUSE_MS = 500;
/** A look that takes long, as at a large folder, comes less often, and so never takes much of the node's time. */
const PAUSE_FOR_EACH_MS = 5;

async function loadExcess(run: Run, { maxRunProcesses, maxRunMemoryBytes }: Ceilings): Promise<Problem | null> {
  const { processes = 0, memoryBytes = 0 } = (await run.measure()) ?? {};
  if (processes > maxRunProcesses) return problem("runner_over_processes", { limit: maxRunProcesses });
  return memoryBytes > maxRunMemoryBytes ? problem("runner_over_memory", { limit: maxRunMemoryBytes }) : null;
}

/** A folder that the run has closed to us could hold anything, so it counts as too large. */
async function diskExcess({ root }: RunFolder, limit: number, stop: AbortSignal): Promise<Problem | null> {
  let leftBytes = limit;
  try {
    for await (const { sizeBytes } of walk(root)) {
      leftBytes -= sizeBytes;
      if (leftBytes < 0 || stop.aborted) break;
    }
  } catch {
    leftBytes = -1;
  }
  return leftBytes < 0 ? problem("runner_over_disk", { limit }) : null;
}

/** Calls `onExcess` when the run passes a ceiling, until `stop` aborts. */
export function watch(
  run: Run,
  folder: RunFolder,
  ceilings: Ceilings,
  stop: AbortSignal,
  onExcess: (excess: Problem) => void,
): void {
  const keepLooking = async (pauseMs: number, look: () => Promise<Problem | null>): Promise<void> => {
    for (let tookMs = 0; ; ) {
      await pauseFor(Math.max(pauseMs, tookMs * PAUSE_FOR_EACH_MS), stop);
      if (stop.aborted) return;
      const startMs = performance.now();
      const excess = await look();
      if (excess && !stop.aborted) return onExcess(excess);
      tookMs = performance.now() - startMs;
    }
  };
  void keepLooking(LOAD_PAUSE_MS, () => loadExcess(run, ceilings));
  void keepLooking(DISK_PAUSE_MS, () => diskExcess(folder, ceilings.maxRunDiskBytes, stop));
}
