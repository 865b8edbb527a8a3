// Reads a workflow file of either form, and refuses whatever is wrong with it that needs no peer's card to see.

import { messageOf, type Problem, problem, problemOf } from "../base/error.js";
import { asText, isObject, type Json, type JsonLimits } from "../base/json/json.js";
import { parseDurationMs, SECOND_MS } from "../base/time.js";
import type { Phrase } from "../catalogue/phrase.js";
import { bindParameters, patternOf } from "./parameters.js";
import {
  type LengthLimit,
  lengthLimit,
  mapTexts,
  nameOf,
  referencesIn,
  splitText,
  unknownParameter,
} from "./references.js";
import { cycleIn, stepsBefore } from "./rules.js";
import { chainShape, type StepEntry, type Words, type WorkflowFile, workflowShape } from "./shape.js";
import { type Lines, locator, readSource, refuseAt, type Source, shapedAt } from "./source.js";
import type { Ask, Layout, Parameters, Path, Slot, StepSpec, Template, Workflow } from "./types.js";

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

/** What a step's text comes to. */
type Splitter = (text: string, path: Path, stepId: string) => ReturnType<typeof splitText>;

/** With its parameters filled in, a workflow may come to as much as this many messages. */
const MESSAGES_OF_A_WORKFLOW = 5;

const CHAIN_NAMES: Record<string, string> = {
  id: "task_id",
  to: "assigned_to",
  capability: "capability_id",
  needs: "depends_on",
};

const listOf = <T>(given: T | T[] | null | undefined): T[] =>
  given == null ? [] : Array.isArray(given) ? given : [given];

function located<T>(source: Source, path: Path, work: () => T): T {
  try {
    return work();
  } catch (error) {
    return refuseAt(source, path, problemOf(error));
  }
}

function readStep(source: Source, entry: StepEntry, path: Path, split: Splitter): StepSpec {
  const { id, capability = null, title = "", description = "", requirements = [], maxRetries, retryDelay } = entry;
  const slots: Slot[] = [];
  const fixed = (text: string, field: string): string => {
    const read = located(source, [...path, field], () => split(text, [field], id));
    if (!("value" in read)) refuseAt(source, [...path, field], problem("reference_misplaced"));
    return read.value === null
      ? refuseAt(source, [...path, field], problem("field_missing", { field }))
      : asText(read.value);
  };
  const written = { title, description, requirements, input: (entry.input ?? null) as Json };
  const ask = mapTexts(written, (text, at) => {
    const read = located(source, [...path, ...at], () => split(text, at, id));
    if (!("value" in read)) {
      slots.push({ path: at, ...read });
      return read.parts.map((part) => (typeof part === "string" ? part : `\${steps.${nameOf(part)}}`)).join("");
    }
    if (at[0] !== "input") return asText(read.value ?? "");
    // A parameter whose default is null, and which was not given, leaves its field out.
    return read.value === null && at.length > 1 && !/^\d+$/.test(at.at(-1) ?? "") ? undefined : read.value;
  }) as Omit<Ask, "outputFormat">;
  const peer = (to: string | undefined, field: string): string | null => (to === undefined ? null : fixed(to, field));
  const fallbacks = listOf(entry.fallback).map((way) =>
    typeof way === "string"
      ? { to: peer(way, "fallback"), capability }
      : { to: peer(way.to, "fallback"), capability: way.capability ?? capability },
  );
  return {
    id,
    slots,
    ask: { ...ask, outputFormat: entry.outputFormat ?? (capability ? "json" : "text") },
    needs: [...new Set([...listOf(entry.needs), ...referencesIn(slots).map(({ stepId }) => stepId)])],
    ways: [{ to: peer(entry.to, "to"), capability }, ...fallbacks],
    optional: entry.optional ?? false,
    confirm: entry.confirm ?? false,
    review: entry.review ?? false,
    priority: entry.priority ?? "normal",
    budget: entry.budget ?? null,
    retry: {
      ...(maxRetries !== undefined && { maxRetries }),
      ...(retryDelay !== undefined && { delayMs: Math.round(retryDelay * SECOND_MS) }),
    },
    timeoutMs: parseDurationMs(entry.timeout ?? ""),
  };
}

function readSteps(
  source: Source,
  entries: StepEntry[],
  split: Splitter,
  { maxWorkflowSteps: limit }: Limits,
): StepSpec[] {
  if (entries.length > limit) refuseAt(source, ["steps", String(limit)], problem("too_many_steps", { limit }));
  const steps = entries.map((entry, index) => readStep(source, entry, ["steps", String(index)], split));
  const indexes = new Map(steps.map(({ id }, index) => [id, index] as const).reverse());
  /** Where a step names another. */
  const mention = (index: number, other: string): Path => {
    const slot = steps[index]?.slots.find((each) => referencesIn([each]).some(({ stepId }) => stepId === other));
    const listed = listOf(entries[index]?.needs).indexOf(other);
    return ["steps", String(index), ...(listed < 0 && slot ? slot.path : ["needs", String(listed)])];
  };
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
): Layout {
  const phrase = (words: Words, ...path: Path): Phrase => {
    const fixed = (text: string): string => {
      const read = located(source, ["report", ...path], () => splitText(text, parameters, count));
      return "value" in read
        ? asText(read.value ?? "")
        : refuseAt(source, ["report", ...path], problem("reference_misplaced"));
    };
    if (typeof words === "string") return [fixed(words), fixed(words)];
    return "en" in words ? [fixed(words.en), fixed(words.zh ?? words.en)] : phrase(words.zh, ...path);
  };
  const ids = new Set(steps.map(({ id }) => id));
  return {
    title: report.title ? phrase(report.title, "title") : null,
    sections: (report.sections ?? []).map(({ title, step, fields }, index) => {
      if (!ids.has(step))
        refuseAt(source, ["report", "sections", String(index), "step"], problem("step_unknown", { step }));
      return { title: phrase(title, "sections", String(index), "title"), stepId: step, fields: listOf(fields) };
    }),
    labels: Object.entries(report.labels ?? {}).map(([field, words]) => [field, phrase(words, "labels", field)]),
  };
}

/** Takes the paths of our own form to their places in a task chain. */
function inChain(at: Workflow["at"]): Workflow["at"] {
  return ([_steps, index = "", field = "", ...rest], what) =>
    at(["task_chain", index, CHAIN_NAMES[field] ?? field, ...rest], what);
}

/** Its texts are plain, but for a value of an input that is the id of an earlier step. */
function readChain(written: Source, limits: Limits): Read {
  const file = shapedAt(chainShape, written);
  const { original_request: request = null, task_chain: chain, budget = null, deadline = null, manual = false } = file;
  const source: Source = { ...written, at: inChain(written.at) };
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
  const split: Splitter = (text, path, id) => {
    if (path[0] !== "input" || !needsOf.has(text) || text === id) return { value: text };
    if (!earlier.has(id)) earlier.set(id, stepsBefore(needsOf, id));
    if (earlier.get(id)?.has(text)) return { parts: [{ stepId: text, fields: [] }] };
    warnings.push(
      source.at(["steps", indexes.get(id) ?? "", ...path], problem("step_not_depended_on", { step: text })),
    );
    return { value: text };
  };
  const steps = readSteps(source, entries, split, limits);
  const layout = { title: null, sections: [], labels: [] };
  return { name: null, request, steps, layout, budget, deadline, manual, warnings };
}

function readOwn(source: Source, file: WorkflowFile, given: Parameters | null, limits: Limits): Read {
  const parameters = bindParameters(source, file.parameters ?? {}, given);
  const count = lengthLimit(MESSAGES_OF_A_WORKFLOW * limits.maxMessageBytes, "workflow_too_large");
  const steps = readSteps(source, file.steps, (text) => splitText(text, parameters, count), limits);
  const layout = readLayout(source, file, parameters, count);
  const { name = null, budget = null, deadline = null, manual = false } = file;
  return { name, request: null, steps, layout, budget, deadline, manual, warnings: [] };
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
