// The steps as a graph, what a run comes to, and what a step may spend. Pure.

import type { Micros } from "../billing/types.js";
import type { Claims, Run, RunStatus, StepState } from "./types.js";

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

export const NO_CLAIMS: Claims = { fixedMicros: 0, fixed: 0, sharing: 0 };

/** What a step asks of the budget: as its `holdMicros` until it starts, and then nothing. */
export function claimOf({ status, holdMicros }: Pick<StepState, "status" | "holdMicros">): Micros | null {
  return status === "pending" || status === "ready" ? holdMicros : 0;
}

/** Adds one step's claim, or with -1 takes it away. */
export function withClaim(claims: Claims, claim: Micros | null, sign: 1 | -1 = 1): Claims {
  if (claim === null) return { ...claims, sharing: claims.sharing + sign };
  if (claim === 0) return claims;
  return { ...claims, fixedMicros: claims.fixedMicros + sign * claim, fixed: claims.fixed + sign };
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

interface Vertex {
  id: string;
  needs: string[];
}

/** By step: those that need it. */
export function dependentsOf(steps: Vertex[]): Map<string, string[]> {
  const dependents = new Map(steps.map(({ id }): [string, string[]] => [id, []]));
  for (const { id, needs } of steps) for (const need of needs) dependents.get(need)?.push(id);
  return dependents;
}

/** Steps that each need the next, and end where they began. Null if there are none. */
export function cycleIn(steps: Vertex[]): string[] | null {
  const dependents = dependentsOf(steps);
  const left = new Map(steps.map(({ id, needs }) => [id, new Set(needs)]));
  const free = steps.filter(({ needs }) => needs.length === 0).map(({ id }) => id);
  for (const id of free) {
    left.delete(id);
    for (const next of dependents.get(id) ?? [])
      if (left.get(next)?.delete(id) && left.get(next)?.size === 0) free.push(next);
  }
  const walked: string[] = [];
  let [at] = left.keys();
  for (; at !== undefined && !walked.includes(at); [at] = left.get(at) ?? []) walked.push(at);
  return at === undefined ? null : [...walked.slice(walked.indexOf(at)), at];
}

/** The steps that `id` needs, directly or by way of others. */
export function stepsBefore(needsOf: ReadonlyMap<string, string[]>, id: string): Set<string> {
  const earlier = new Set(needsOf.get(id));
  for (const each of earlier) for (const need of needsOf.get(each) ?? []) earlier.add(need);
  return earlier;
}
