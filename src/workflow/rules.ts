// The steps as a graph, what a run comes to, and what a step may spend. Pure.

import { excerpt } from "../base/error.js";
import { asText, isObject, type Json } from "../base/json/json.js";
import { normalized } from "../base/text.js";
import type { Micros } from "../billing/types.js";
import { referencesIn } from "./references.js";
import type { Claims, Path, Run, RunStatus, StepSpec, StepState, Try } from "./types.js";

/** In `filesFrom`, the files that the run was given. */
export const RUN_FILES = "run";

/** With all that it repeats written out, a workflow or a list may come to as much as this many messages. */
export const MESSAGES_OF_A_WORKFLOW = 5;

const UNSTARTED = {
  status: "pending",
  waitingFor: null,
  way: 0,
  without: [],
  byHand: false,
  error: null,
  startedAtMs: null,
  endedAtMs: null,
} satisfies Partial<StepState>;

export function itemId(listId: string, index: number): string {
  return `${listId}[${index}]`;
}

export function newStep(
  runId: string,
  { id, optional, list }: StepSpec,
  place: Pick<StepState, "position" | "holdMicros" | "next" | "itemOf">,
): StepState {
  return { runId, id, ...place, ...UNSTARTED, unmet: 0, optional, tries: [], ...(list && { tally: null }) };
}

/** The same step, to be run afresh. Its tasks stay with it, for what they have cost. */
export function startedOver({ question: _asked, ...state }: StepState): StepState {
  return { ...state, ...UNSTARTED, superseded: state.tries.length, ...(state.tally && { tally: null }) };
}

/** The steps whose outputs it reads. */
export function stepsUsedBy({ slots, list, condition }: StepSpec): string[] {
  const references = [...referencesIn([...slots, ...(list?.slots ?? [])]), ...(condition?.references ?? [])];
  return [...new Set(references.map(({ stepId }) => stepId))];
}

/** Where a slot's path stands in the step as it was written. A question is kept as its step's description. */
export function placeOf(path: Path, isQuestion: boolean): Path {
  return isQuestion && path[0] === "description" ? ["ask"] : path;
}

/** The choice that someone has typed, in any case or width. */
export function choiceIn<Choice extends string>(choices: readonly Choice[], typed: string): Choice | undefined {
  const plain = (text: string): string => normalized(text, "NFKC").trim().toLowerCase();
  return choices.find((choice) => choice === typed) ?? choices.find((choice) => plain(choice) === plain(typed));
}

/** Those since the owner last had the step run again. */
export function currentTries({ tries, superseded = 0 }: StepState): Try[] {
  return tries.slice(superseded);
}

/** By list: its items in their order, without any that an earlier run of the list has left over. */
export function itemsByList(steps: StepState[]): Map<string, StepState[]> {
  const counts = new Map(steps.map(({ id, tally }) => [id, tally?.count ?? 0]));
  const lists = new Map(
    steps.flatMap(({ id, tally }): [string, StepState[]][] => (tally === undefined ? [] : [[id, []]])),
  );
  for (const step of steps) {
    const { listId = "", index = 0 } = step.itemOf ?? {};
    if (index < (counts.get(listId) ?? 0)) lists.get(listId)?.push(step);
  }
  return lists;
}

/** Whether it no longer blocks the steps that need it. */
export function letsGo({ status, optional }: Pick<StepState, "status" | "optional">): boolean {
  return status === "completed" || status === "skipped" || (status === "failed" && optional);
}

/** Whether something is missing from the run's report. */
export function isPartial(all: StepState[]): boolean {
  const items = itemsByList(all);
  const steps = all.flatMap((step) => (step.itemOf ? [] : [step, ...((!step.byHand && items.get(step.id)) || [])]));
  return steps.some(({ status, without }) => (status !== "completed" && status !== "skipped") || without.length > 0);
}

/** For a run in which nothing more can start. */
export function verdictOf({ deadlineMs }: Run, all: StepState[], nowMs: number): Exclude<RunStatus, "running"> {
  const steps = all.filter(({ itemOf, status }) => !itemOf && status !== "skipped");
  const hasResult = steps.length === 0 || steps.some(({ status }) => status === "completed");
  if (hasResult && steps.every(letsGo)) return "completed";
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
    // The items of a list that has been opened again must not start without what they read.
    if (step.waitingFor === "items" && count > 0) return { ...step, unmet: count, status: "pending", waitingFor: null };
    if (step.itemOf || (step.status !== "pending" && step.status !== "ready")) return step;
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

/** The steps that these edges lead to from any of `ids`, directly or by way of others. */
export function reachedFrom(edges: ReadonlyMap<string, string[]>, ids: string[]): Set<string> {
  const reached = new Set(ids.flatMap((id) => edges.get(id) ?? []));
  for (const each of reached) for (const id of edges.get(each) ?? []) reached.add(id);
  return reached;
}

const NAMING_FIELDS = ["name", "title", "label", "id"];

/** Enough to know an item of a list by: its text, or a record's name, or else its first text or number. */
export function nameOfItem(item: Json, index: number, maxLength: number): string {
  const values = isObject(item) ? [...NAMING_FIELDS.map((field) => item[field]), ...Object.values(item)] : [];
  const named =
    values.find((value) => typeof value === "string" && value.trim()) ??
    values.find((value) => typeof value === "number");
  return excerpt(asText(named ?? item ?? "").trim(), maxLength) || `#${index + 1}`;
}
