// What a run comes to, and what a step may spend. Pure.

import type { Micros } from "../billing/types.js";
import type { Run, RunStatus, StepState } from "./types.js";

/** Whether it no longer blocks the steps that need it. */
export function letsGo({ status, optional }: Pick<StepState, "status" | "optional">): boolean {
  return status === "completed" || (status === "failed" && optional);
}

/** Whether something is missing from the run's report. */
export function isPartial(steps: StepState[]): boolean {
  return steps.some(({ status, without }) => status !== "completed" || without.length > 0);
}

/** For a run in which nothing more can start. */
export function verdictOf({ deadlineMs }: Run, steps: StepState[], nowMs: number): Exclude<RunStatus, "running"> {
  if (steps.every(letsGo) && steps.some(({ status }) => status === "completed")) return "completed";
  return nowMs >= deadlineMs ? "timeout" : "failed";
}

export function roomOf({ budgetMicros, heldMicros, paidMicros }: Run): Micros {
  return Math.max(budgetMicros - heldMicros - paidMicros, 0);
}

/** The steps that have yet to start and will be billed, this one among them. */
export interface Claims {
  /** What those with a budget of their own would hold. */
  fixedMicros: Micros;
  fixed: number;
  sharing: number;
}

/** What a step with no budget of its own may hold: an even share of what the others leave. */
export function shareOf(roomMicros: Micros, { fixedMicros, fixed, sharing }: Claims): Micros {
  const [spare, among] = roomMicros > fixedMicros ? [roomMicros - fixedMicros, sharing] : [roomMicros, fixed + sharing];
  return Math.floor(spare / Math.max(among, 1));
}

/** After the owner has changed any number of steps: which of those that have not started may, and which must wait. */
export function recounted(steps: StepState[], manual: boolean): StepState[] {
  const unmet = new Map<string, number>();
  for (const step of steps) if (!letsGo(step)) for (const id of step.next) unmet.set(id, (unmet.get(id) ?? 0) + 1);
  return steps.map((step) => {
    const count = unmet.get(step.id) ?? 0;
    if (step.status !== "pending" && step.status !== "ready") return step;
    if (count > 0) return { ...step, unmet: count, status: "pending", waitingFor: null };
    return step.status === "ready" ? step : { ...step, unmet: 0, status: "ready", waitingFor: manual ? "owner" : null };
  });
}
