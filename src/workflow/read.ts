// Reads a workflow file of either form, and refuses whatever is wrong with it that needs no peer's card to see.

import { messageOf, type Problem, problem } from "../base/error.js";
import { asText, isObject, type Json, type JsonLimits } from "../base/json/json.js";
import { parseDurationMs } from "../base/time.js";
import type { Phrase } from "../catalogue/phrase.js";
import { bindParameters, patternOf } from "./parameters.js";
import {
  type LengthLimit,
  lengthLimit,
  mapTexts,
  referencesIn,
  splitText,
  unknownParameter,
  written,
} from "./references.js";
import { cycleIn, MESSAGES_OF_A_WORKFLOW, placeOf, RUN_FILES, reachedFrom } from "./rules.js";
import { chainShape, listOf, type StepEntry, type Words, type WorkflowFile, workflowShape } from "./shape.js";
import { type Lines, located, locator, readSource, refuseAt, type Source, shapedAt } from "./source.js";
import { type Reading, readStep } from "./step.js";
import type { Layout, Parameters, Path, Slot, StepSpec, Template, Workflow } from "./types.js";

export interface Limits extends JsonLimits {
  maxWorkflowSteps: number;
}

type Read = Omit<Workflow, "at">;

/** A workflow as plain data, which can pass between threads. */
export interface Detached {
  workflow: Read;
  lines: Lines;
  isChain: boolean;
}

const CHAIN_NAMES: Record<string, string> = {
  id: "task_id",
  to: "assigned_to",
  capability: "capability_id",
  needs: "depends_on",
};

/** Where a step names another. */
function mentionOf(entry: StepEntry | undefined, step: StepSpec | undefined, other: string): Path {
  const listed = listOf(entry?.needs).indexOf(other);
  if (listed >= 0 || !step) return ["needs", String(listed)];
  const slots = [...step.slots, ...(step.list?.slots ?? [])];
  const slot = slots.find((each) => referencesIn([each]).some(({ stepId }) => stepId === other));
  return slot
    ? placeOf(slot.path, step.question !== undefined)
    : [step.filesFrom?.includes(other) ? "filesFrom" : "if"];
}

/** Each item of a list counts as a step. Those of a list that an earlier step gives are counted when it has. */
function checkCount(source: Source, steps: StepSpec[], limit: number): void {
  let count = steps.length;
  for (const [index, { list }] of steps.entries()) {
    count += Array.isArray(list?.items) ? Math.max(list.items.length - 1, 0) : 0;
    if (count > limit) refuseAt(source, ["steps", String(index), "forEach"], problem("too_many_steps", { limit }));
  }
}

function readSteps(reading: Reading, entries: StepEntry[], { maxWorkflowSteps: limit }: Limits): StepSpec[] {
  const { source } = reading;
  if (entries.length > limit) refuseAt(source, ["steps", String(limit)], problem("too_many_steps", { limit }));
  const steps = entries.map((entry, index) => readStep(reading, entry, ["steps", String(index)]));
  checkCount(source, steps, limit);
  const indexes = new Map(steps.map(({ id }, index) => [id, index] as const).reverse());
  const mention = (index: number, other: string): Path => [
    "steps",
    String(index),
    ...mentionOf(entries[index], steps[index], other),
  ];
  const taking = steps.findIndex(({ filesFrom }) => filesFrom?.includes(RUN_FILES));
  if (taking >= 0 && indexes.has(RUN_FILES))
    refuseAt(source, mention(taking, RUN_FILES), problem("files_from_unclear"));
  for (const [index, { id, needs }] of steps.entries()) {
    if (indexes.get(id) !== index)
      refuseAt(source, ["steps", String(index), "id"], problem("step_repeated", { step: id }));
    const unknown = needs.find((need) => !indexes.has(need));
    if (unknown !== undefined) refuseAt(source, mention(index, unknown), problem("step_unknown", { step: unknown }));
  }
  const cycle = cycleIn(steps);
  if (!cycle) return steps;
  const [first = "", second = ""] = cycle;
  const why = problem("steps_in_cycle", { steps: cycle.join(" → ") });
  return refuseAt(source, mention(indexes.get(first) ?? 0, second), why);
}

function readLayout(
  source: Source,
  { report = {}, steps }: WorkflowFile,
  parameters: Parameters,
  count: LengthLimit,
): Pick<Workflow, "layout" | "layoutSlots"> {
  const partsOf = new Map<string, Slot["parts"]>();
  const phrase = (words: Words, ...path: Path): Phrase => {
    const fixed = (text: string): string => {
      const read = located(source, ["report", ...path], () => splitText(text, parameters, count));
      if ("value" in read) return asText(read.value ?? "");
      const isOfRun = read.parts.every(
        (part) => typeof part === "string" || ("variable" in part && part.variable === "run"),
      );
      if (!isOfRun) refuseAt(source, ["report", ...path], problem("reference_misplaced"));
      partsOf.set(written(read.parts), read.parts);
      return written(read.parts);
    };
    if (typeof words === "string") return [fixed(words), fixed(words)];
    return "en" in words ? [fixed(words.en), fixed(words.zh ?? words.en)] : phrase(words.zh, ...path);
  };
  const ids = new Set(steps.map(({ id }) => id));
  const layout: Layout = {
    title: report.title ? phrase(report.title, "title") : null,
    sections: (report.sections ?? []).map(({ title, step, fields }, index) => {
      if (!ids.has(step))
        refuseAt(source, ["report", "sections", String(index), "step"], problem("step_unknown", { step }));
      return { title: phrase(title, "sections", String(index), "title"), stepId: step, fields: listOf(fields) };
    }),
    labels: Object.entries(report.labels ?? {}).map(([field, words]) => [field, phrase(words, "labels", field)]),
    ...(report.chain !== undefined && { chain: report.chain }),
    ...(report.vendors !== undefined && { vendors: report.vendors }),
  };
  const layoutSlots: Slot[] = [];
  mapTexts(layout as unknown as Json, (text, path) => {
    const parts = partsOf.get(text);
    if (parts) layoutSlots.push({ path, parts });
    return text;
  });
  return { layout, layoutSlots };
}

/** Takes the paths of our own form to their places in a task chain. */
function inChain(at: Workflow["at"]): Workflow["at"] {
  return ([_steps, index = "", field = "", ...rest], what) =>
    at(["task_chain", index, CHAIN_NAMES[field] ?? field, ...rest], what);
}

/** Its texts are plain, but for a value of an input that is the id of an earlier step. */
function readChain(given: Source, limits: Limits): Read {
  const file = shapedAt(chainShape, given);
  const { original_request: request = null, task_chain: chain, budget = null, deadline = null, manual = false } = file;
  const source: Source = { ...given, at: inChain(given.at) };
  const entries = chain.map(({ step: _step, task_id, assigned_to, capability_id, depends_on, ...same }) => ({
    ...same,
    id: task_id,
    to: assigned_to ?? undefined,
    capability: capability_id,
    needs: listOf(depends_on),
  }));
  const needsOf = new Map(entries.map(({ id, needs }) => [id, needs]));
  const indexes = new Map(entries.map(({ id }, index) => [id, String(index)]));
  const earlier = new Map<string, Set<string>>();
  const warnings: Problem[] = [];
  const split: Reading["split"] = (text, path, id) => {
    if (path[0] !== "input" || !needsOf.has(text) || text === id) return { value: text };
    if (!earlier.has(id)) earlier.set(id, reachedFrom(needsOf, [id]));
    if (earlier.get(id)?.has(text)) return { parts: [{ stepId: text, fields: [] }] };
    warnings.push(
      source.at(["steps", indexes.get(id) ?? "", ...path], problem("step_not_depended_on", { step: text })),
    );
    return { value: text };
  };
  const steps = readSteps({ source, split, parameters: {}, isBound: true }, entries, limits);
  const layout = { title: null, sections: [], labels: [] };
  return { name: null, request, steps, layout, layoutSlots: [], budget, deadline, manual, warnings };
}

function readOwn(source: Source, file: WorkflowFile, given: Parameters | null, limits: Limits): Read {
  const parameters = bindParameters(source, file.parameters ?? {}, given);
  const count = lengthLimit(MESSAGES_OF_A_WORKFLOW * limits.maxMessageBytes, "workflow_too_large");
  const split: Reading["split"] = (text) => splitText(text, parameters, count);
  const steps = readSteps({ source, split, parameters, isBound: given !== null }, file.steps, limits);
  const { name = null, budget = null, deadline = null, manual = false } = file;
  const runMs = parseDurationMs(deadline ?? "") ?? Number.POSITIVE_INFINITY;
  const late = steps.findIndex(({ question, timeoutMs }) => question?.default != null && (timeoutMs ?? 0) >= runMs);
  if (late >= 0) refuseAt(source, ["steps", String(late), "timeout"], problem("default_too_late"));
  const laidOut = readLayout(source, file, parameters, count);
  return { name, request: null, steps, ...laidOut, budget, deadline, manual, warnings: [] };
}

function shapedOwn(source: Source): WorkflowFile {
  const unused = new Set(source.anchorFields.filter((field) => !Object.hasOwn(workflowShape.shape, field)));
  const fields = Object.entries(source.value ?? {}).filter(([field]) => !unused.has(field));
  return shapedAt(workflowShape, { ...source, value: Object.fromEntries(fields) });
}

/** `file` is what errors call it. */
export function readDetached(text: string, file: string, parameters: Parameters, limits: Limits): Detached {
  const source = readSource(text, file, limits);
  if (!isObject(source.value)) refuseAt(source, [], problem("workflow_empty"));
  const isChain = "task_chain" in source.value;
  if (isChain) bindParameters(source, {}, parameters);
  const workflow = isChain ? readChain(source, limits) : readOwn(source, shapedOwn(source), parameters, limits);
  return { workflow, lines: source.lines, isChain };
}

export function withLocator({ workflow, lines, isChain }: Detached, file: string): Workflow {
  const at = locator(file, lines);
  return { ...workflow, at: isChain ? inChain(at) : at };
}

export function readWorkflow(text: string, file: string, parameters: Parameters, limits: Limits): Workflow {
  return withLocator(readDetached(text, file, parameters, limits), file);
}

export function readTemplate(text: string, file: string, limits: Limits): Template {
  const source = readSource(text, file, limits);
  if (!isObject(source.value)) refuseAt(source, [], problem("workflow_empty"));
  if ("task_chain" in source.value) refuseAt(source, [], problem("template_unnamed"));
  const read = shapedOwn(source);
  const { name = refuseAt(source, [], problem("template_unnamed")), description = "", parameters = {} } = read;
  readOwn(source, read, null, limits);
  const when = listOf(read.when);
  for (const [index, pattern] of when.entries()) {
    const path = ["when", String(index)];
    let groups: string[];
    try {
      // The empty branch matches anything, and a match names every group.
      groups = Object.keys(patternOf(`${patternOf(pattern).source}|`).exec("")?.groups ?? {});
    } catch (error) {
      refuseAt(source, path, problem("pattern_invalid", { detail: messageOf(error) }));
    }
    const known = Object.keys(parameters);
    const stray = groups.find((group) => !known.includes(group));
    if (stray) refuseAt(source, path, unknownParameter(stray, parameters));
    const lacking = known.find((each) => parameters[each]?.default === undefined && !groups.includes(each));
    if (lacking) refuseAt(source, path, problem("pattern_lacks_parameter", { name: lacking }));
  }
  return { name, description, when, text };
}
