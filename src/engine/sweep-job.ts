import { DAY_MS } from "../base/time.js";
import { fact } from "../store/facts.js";
import type { Step } from "./engine.js";

/** The subject of the job that forgets old things. No message has this id. */
export const SWEEP = "sweep";

const isSweeping = fact<true>("sweeping");

/** For whoever stores something that must be forgotten in time. Each sweep books the next. */
export async function startSweeping(step: Step): Promise<void> {
  if (await isSweeping.read(step.db)) return;
  await isSweeping.write(step.db, true);
  await step.putJob("expire", SWEEP, step.nowMs + DAY_MS);
}
