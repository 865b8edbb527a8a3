// What Linux shows of a sandbox's processes, by way of its first one.

import { readdirSync, readFileSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { setTimeout } from "node:timers/promises";
import type { Run } from "./types.js";

const GONE_POLL_MS = 1;
const MAX_GONE_POLLS = 10_000;

function statusOf(folder: string): string {
  try {
    return readFileSync(`${folder}/status`, "latin1");
  } catch {
    // It has ended.
    return "";
  }
}

function bytesIn(texts: string[], fields: RegExp): number {
  return texts.flatMap((text) => [...text.matchAll(fields)]).reduce((sum, [, kiB]) => sum + Number(kiB) * 1024, 0);
}

/**
 * The sandbox's own /proc lists its processes and no others. Mapped files are left out, since the kernel can drop those.
 * Forks share their pages, but counting each page once is slow, so that is done only above `closelyAboveBytes`.
 */
export async function loadOf(init: number, closelyAboveBytes: number): ReturnType<Run["measure"]> {
  const proc = `/proc/${init}/root/proc`;
  // Until it is set up, it still has the machine's.
  if (statSync(proc).dev === statSync("/proc").dev) return null;
  const folders = readdirSync(proc).flatMap((name) => (/^\d+$/.test(name) && name !== "1" ? `${proc}/${name}` : []));
  const resident = (some: string[]): number => bytesIn(some.map(statusOf), /^(?:RssAnon|RssShmem|VmSwap):\s*(\d+)/gm);
  let memoryBytes = resident(folders);
  if (memoryBytes > closelyAboveBytes) {
    memoryBytes = 0;
    for (const folder of folders) {
      // A process can close this file to us, and then counts in full.
      const shares = await readFile(`${folder}/smaps_rollup`, "latin1").catch(() => "");
      memoryBytes += bytesIn([shares], /^(?:Pss_Anon|Pss_Shmem|SwapPss):\s*(\d+)/gm) || resident([folder]);
    }
  }
  return { processes: folders.length, memoryBytes };
}

export async function untilGone(pid: number): Promise<void> {
  for (let polls = 0; polls < MAX_GONE_POLLS && /^State:\s*[^ZX\s]/m.test(statusOf(`/proc/${pid}`)); polls++)
    await setTimeout(GONE_POLL_MS);
}
