// Enforces a run's ceilings. An ordinary user has no cgroup to do that, so the node polls, several times a second.

import { pauseFor } from "../base/async.js";
import { type Problem, problem } from "../base/error.js";
import { walk } from "./folder.js";
import type { Ceilings, RunFolder, RunningProgram } from "./types.js";

const USAGE_POLL_MS = 100;
const DISK_POLL_MS = 500;
/** A slow check, as of a large folder, is made less often, and so never takes much of the node's time. */
const PAUSE_FOR_EACH_MS = 5;

async function usageExcess(
  running: RunningProgram,
  { maxRunProcesses, maxRunMemoryBytes }: Ceilings,
): Promise<Problem | null> {
  const { processes = 0, memoryBytes = 0 } = (await running.measure()) ?? {};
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
  running: RunningProgram,
  folder: RunFolder,
  ceilings: Ceilings,
  stop: AbortSignal,
  onExcess: (excess: Problem) => void,
): void {
  const poll = async (pauseMs: number, check: () => Promise<Problem | null>): Promise<void> => {
    for (let tookMs = 0; ; ) {
      await pauseFor(Math.max(pauseMs, tookMs * PAUSE_FOR_EACH_MS), stop);
      if (stop.aborted) return;
      const startMs = performance.now();
      const excess = await check();
      if (excess && !stop.aborted) return onExcess(excess);
      tookMs = performance.now() - startMs;
    }
  };
  void poll(USAGE_POLL_MS, () => usageExcess(running, ceilings));
  void poll(DISK_POLL_MS, () => diskExcess(folder, ceilings.maxRunDiskBytes, stop));
}
