// What a step has of the steps before it.

import type { Json } from "../../base/json/json.js";
import { localIso } from "../../base/time.js";
import type { Db } from "../../store/schema.js";
import { getTask } from "../../task/queries.js";
import { outputOf } from "../../task/task.js";
import { getStep, getSupplied, listItems } from "../../workflow/queries.js";
import { referencesIn } from "../../workflow/references.js";
import { currentTries, stepsUsedBy } from "../../workflow/rules.js";
import type { Run, StepSpec, StepState, Values } from "../../workflow/types.js";

const MAX_RELATED_TASKS = 100;

export interface Inputs extends Values {
  relatedTasks: string[];
  /** The optional steps and the items that have failed, of those whose outputs or files it would have had. */
  without: string[];
}

/** Those that a list has now. */
export async function itemsOf(db: Db, state: StepState): Promise<StepState[]> {
  return state.tally ? (await listItems(db, state)).slice(0, state.tally.count) : [];
}

/**
 * A JSON result's value, or else its text. A list's has null for each item that failed or was skipped. Undefined unless
 * the step is completed and retention has left its result.
 */
export async function outputOfStep(db: Db, state: StepState): Promise<Json | undefined> {
  if (state.status !== "completed") return undefined;
  if (state.byHand) return getSupplied(db, state);
  if (state.tally) {
    const outputs: Json[] = [];
    for (const item of await itemsOf(db, state)) outputs.push((await outputOfStep(db, item)) ?? null);
    return outputs;
  }
  const latest = currentTries(state).at(-1);
  if (!latest) return state.question?.answer?.text;
  const { brief, result, bodiesDroppedAtMs } = await getTask(db, latest.taskKey);
  if (!result || bodiesDroppedAtMs !== undefined) return undefined;
  return (brief.outputFormat === "json" ? outputOf(result) : undefined) ?? result.content;
}

export function fieldsOf({ id, date, createdAtMs, customerId }: Run): Values["variables"]["run"] {
  return { id, date: date ?? localIso(createdAtMs).slice(0, 10), customer: customerId };
}

export async function inputsOf(db: Db, run: Run, { itemOf }: StepState, spec: StepSpec): Promise<Inputs> {
  // A list reads what it needs to start. The rest is for its items to read.
  const reading = spec.list
    ? { ...spec, slots: [], filesFrom: [], ...(spec.condition?.isOfItem && { condition: undefined }) }
    : spec;
  const used = new Set(stepsUsedBy(reading));
  const passed = referencesIn([...reading.slots, ...(reading.list?.slots ?? [])]).map(({ stepId }) => stepId);
  const passedOn = new Set([...passed, ...(reading.filesFrom ?? [])]);
  const [outputs, skipped] = [new Map<string, Json>(), new Set<string>()];
  const [relatedTasks, without]: [string[], string[]] = [[], []];
  for (const id of spec.needs) {
    const earlier = await getStep(db, { runId: run.id, id });
    if (earlier.status === "skipped") skipped.add(id);
    if (earlier.status === "completed" && !earlier.byHand)
      relatedTasks.push(
        ...currentTries(earlier)
          .slice(-1)
          .map(({ taskId }) => taskId),
      );
    const output = used.has(id) ? await outputOfStep(db, earlier) : undefined;
    if (output !== undefined) outputs.set(id, output);
    if (!passedOn.has(id)) continue;
    const parts =
      earlier.status === "completed" && !earlier.byHand && earlier.tally?.failed
        ? await itemsOf(db, earlier)
        : [earlier];
    without.push(
      ...parts.filter(({ status }) => status !== "completed" && status !== "skipped").map((part) => part.id),
    );
  }
  const variables = { run: fieldsOf(run), ...(itemOf && { item: spec.item ?? null, index: itemOf.index }) };
  return { outputs, skipped, variables, without, relatedTasks: relatedTasks.slice(0, MAX_RELATED_TASKS) };
}
