// Checks a workflow against the peers' cards, and works out who would do each step and what that can cost.

import { fail, NodeError, type Problem, problem } from "../../base/error.js";
import { isObject } from "../../base/json/json.js";
import { isJsonSchema, typesAt } from "../../base/schema/capability.js";
import { formatMicros, MAX_MICROS, toMicros } from "../../billing/amount.js";
import { availableFunds } from "../../billing/ledger.js";
import { holdFor } from "../../billing/price.js";
import type { Micros } from "../../billing/types.js";
import { checkCustomer } from "../../customer/queries.js";
import { charges } from "../../peer/tariff.js";
import { needsCapability } from "../../peer/traits.js";
import { nameOf, referencesIn, soleReference } from "../../workflow/references.js";
import { placeOf, RUN_FILES } from "../../workflow/rules.js";
import type { Path, Person, Reference, Slot, StepSpec, Variable, Way, Workflow } from "../../workflow/types.js";
import { fixedPriceOf, whyUncovered } from "../money/hold.js";
import { type Choice, candidates, choose, type Need, namedPeer } from "../task/choose.js";
import type { UnitOfWork } from "../unit.js";

/** Of a step that names no budget, in a run that names none. */
const STEP_BUDGET = 1;
/** These may pass, and a step that can do without that agent is no reason to refuse the run. */
const PASSING = ["peer_inactive", "peer_blocked"];

interface CheckedStep {
  spec: StepSpec;
  /** Everyone who could be given it. */
  choices: Choice[];
}

export interface PlannedStep extends CheckedStep {
  holdMicros: Micros | null;
}

export interface Plan {
  workflow: Workflow;
  customerId: string | null;
  steps: PlannedStep[];
  budgetMicros: Micros;
  /** The most that it can cost. */
  ceilingMicros: Micros;
  /** Why its customer's account does not cover the steps that no agent does for free. */
  short: Problem | null;
  warnings: Problem[];
}

export function needOf({ ask, slots, budget }: StepSpec, way: Way, customerId: string | null): Need {
  const open = slots.flatMap(({ path: [field, ...rest] }) => (field === "input" ? [rest] : []));
  const asking = [ask.title, ask.description, ...ask.requirements];
  return { ...way, input: ask.input, open, asking, customerId, budgetMicros: budget && toMicros(budget) };
}

/** The field of the step that a problem is about. */
function fieldOf(what: Problem, way: Way, isFallback: boolean): Path {
  const { code, blanks } = what.toCustomer ?? what;
  if (code.startsWith("schema_")) return String(blanks.field).split(".");
  if (isFallback) return ["fallback"];
  return [code.startsWith("capability_") && way.capability ? "capability" : "to"];
}

/** A peer that is chosen for its skills is chosen now, so that no earlier step's output has a say in it. */
export async function pinWay(unit: UnitOfWork, spec: StepSpec, way: Way, customerId: string | null): Promise<Way> {
  if (way.to === null && way.capability !== null) return way;
  if (!spec.ask.description && way.to === null) throw new NodeError(problem("step_unclear"));
  if (way.to === null) return { ...way, to: (await choose(unit, needOf(spec, way, customerId))).peer.id };
  const peer = await namedPeer(unit, way.to, customerId);
  // A friend stands in for a guest by the step's description.
  const takesWords =
    !needsCapability(peer.traits) &&
    !peer.capabilities.some(({ id }) => id === way.capability) &&
    spec.ask.description !== "";
  return { to: peer.id, capability: takesWords && way !== spec.ways[0] ? null : way.capability };
}

async function planStep(
  unit: UnitOfWork,
  plan: Pick<Plan, "workflow" | "customerId" | "warnings"> & Pick<Terms, "author">,
  index: number,
  given: StepSpec,
): Promise<CheckedStep> {
  const { workflow, customerId, warnings } = plan;
  const at = (path: Path, what: Problem): Problem => workflow.at(["steps", String(index), ...path], what);
  const { question } = given;
  if (question) {
    const to = customerId === null ? "owner" : (question.to ?? plan.author);
    return { spec: { ...given, question: { ...question, to } }, choices: [] };
  }
  const [ways, choices, absences]: [Way[], Choice[], Problem[]] = [[], [], []];
  for (const written of given.ways) {
    try {
      const way = await pinWay(unit, given, written, customerId);
      const need = needOf(given, way, customerId);
      const offers = await candidates(unit, need);
      if (!given.ask.description && offers.some(({ capability }) => !capability))
        throw new NodeError(problem("step_unclear"));
      ways.push(way);
      choices.push(...offers);
      await choose(unit, need);
    } catch (error) {
      if (!(error instanceof NodeError)) throw error;
      const placed = at(fieldOf(error.problem, written, written !== given.ways[0]), error.problem);
      if (!PASSING.includes(error.code)) throw new NodeError(placed);
      absences.push(placed);
    }
  }
  const [absence] = absences;
  if (absence && (ways.length === 0 || (absences.length === given.ways.length && !given.optional)))
    throw new NodeError(absence);
  warnings.push(...absences);
  const listed = choices.map(({ capability }) => capability?.inputSchema ?? null);
  for (const field of Object.keys(isObject(given.ask.input) ? given.ask.input : {})) {
    if (listed.every((schema) => !isJsonSchema(schema) && typesAt(schema, [field]) === null))
      warnings.push(at(["input", field], problem("input_field_unlisted", { field })));
  }
  return { spec: { ...given, ways }, choices };
}

/** By each of a step's possible agents: the types of that field of its output, or null if it has none such. */
function typesOf({ spec, choices }: CheckedStep, { fields: path }: Reference): (string[] | null)[] {
  if (spec.list && !/^\d+$/.test(path[0] ?? "")) return [path.length === 0 ? ["array"] : null];
  const fields = spec.list ? path.slice(1) : path;
  return (spec.question ? [{ capability: null }] : choices).map(({ capability }) => {
    if (capability) return typesAt(capability.outputSchema, fields);
    return spec.ask.outputFormat === "json" ? [] : fields.length === 0 ? ["string"] : null;
  });
}

/** Anything can be given as JSON text, and a number may turn out to be whole. */
function mayFit(given: string[], wanted: string[]): boolean {
  const plain = (type: string): string => (type === "integer" ? "number" : type);
  return (
    given.length === 0 ||
    wanted.length === 0 ||
    wanted.includes("string") ||
    given.some((type) => wanted.map(plain).includes(plain(type)))
  );
}

function checkReferences(workflow: Workflow, steps: CheckedStep[]): void {
  const byId = new Map(steps.map((each) => [each.spec.id, each]));
  const knownTypes = (reference: Reference): string[][] => {
    const earlier = byId.get(reference.stepId);
    return (earlier ? typesOf(earlier, reference) : []).filter((types) => types !== null);
  };
  for (const [index, { spec, choices }] of steps.entries()) {
    const refuseAt = (path: Path, what: Problem): never => {
      throw new NodeError(workflow.at(["steps", String(index), ...placeOf(path, spec.question !== undefined)], what));
    };
    const [source] = (spec.list?.slots ?? [])
      .filter(({ path }) => path.length === 1)
      .flatMap((slot) => referencesIn([slot]));
    const typesIn = (used: Reference | Variable): string[][] => {
      if ("stepId" in used) return knownTypes(used);
      if (used.variable !== "item") return [[used.variable === "index" ? "integer" : "string"]];
      return source ? knownTypes({ ...source, fields: [...source.fields, "0", ...used.fields] }) : [[]];
    };
    const conditionSlot: Slot = { path: ["if"], parts: spec.condition?.references ?? [] };
    for (const slot of [...(spec.list?.slots ?? []), conditionSlot, ...spec.slots]) {
      const refuse = (what: Problem): never => refuseAt(slot.path, what);
      const unknown = slot.parts.find((part) => typeof part !== "string" && typesIn(part).length === 0);
      if (typeof unknown === "object") refuse(problem("output_field_unknown", { field: nameOf(unknown) }));
      const mayBeList = !source || knownTypes(source).some((types) => types.length === 0 || types.includes("array"));
      if (!mayBeList) refuse(problem("list_invalid"));
      if (slot.path[0] !== "input") continue;
      const sole = soleReference(slot);
      const given = sole ? typesIn(sole) : [["string"]];
      const wanted = choices.map(
        ({ capability }) => typesAt(capability?.inputSchema ?? null, slot.path.slice(1)) ?? [],
      );
      if (!wanted.some((types) => given.some((each) => mayFit(each, types))))
        refuse(problem("schema_type_wrong", { field: slot.path.join("."), type: wanted[0]?.join(" | ") ?? "" }));
    }
  }
  for (const [index, { stepId, fields }] of workflow.layout.sections.entries()) {
    const inItem = byId.get(stepId)?.spec.list ? ["0"] : [];
    const unknown = fields
      .map((field) => ({ stepId, fields: [...inItem, ...field.split(".")] }))
      .find((each) => knownTypes(each).length === 0);
    if (!unknown) continue;
    const what = problem("output_field_unknown", { field: nameOf(unknown) });
    throw new NodeError(workflow.at(["report", "sections", String(index), "fields"], what));
  }
}

/** A file that nobody would be given, or a step that would be given none, is most likely a mistake. */
function checkFiles(workflow: Workflow, { fileCount }: Terms): Problem[] {
  const index = workflow.steps.findIndex(({ filesFrom }) => filesFrom?.includes(RUN_FILES));
  if (index < 0 && fileCount > 0) fail("run_files_unused");
  return index >= 0 && fileCount === 0
    ? [workflow.at(["steps", String(index), "filesFrom"], problem("run_files_missing"))]
    : [];
}

/** Null for a list that an earlier step gives. */
function timesRun({ list }: StepSpec): number | null {
  return !list ? 1 : Array.isArray(list.items) ? list.items.length : null;
}

/** What a run is asked for with, besides its file. */
export interface Terms {
  customer: string | null;
  /** It takes the place of the file's. */
  budgetMicros: Micros | null;
  fileCount: number;
  /** Whom a question goes to, if the file does not say. */
  author: Person;
}

function fixedPricesOf(choices: Choice[]): Micros[] {
  return choices.flatMap(({ peer, capability }) => fixedPriceOf(peer, capability?.id ?? null) ?? []);
}

/** The dearest price, if each of these agents has one for a task. */
function dearestOf(choices: Choice[]): Micros | null {
  const prices = fixedPricesOf(choices);
  return prices.length === choices.length ? Math.max(...prices) : null;
}

/** It changes nothing. */
export async function planRun(unit: UnitOfWork, workflow: Workflow, terms: Terms): Promise<Plan> {
  const { customer, author } = terms;
  const customerId = customer === null ? null : await checkCustomer(unit.db, customer);
  const warnings = [...workflow.warnings, ...checkFiles(workflow, terms)];
  const checked: CheckedStep[] = [];
  for (const [index, spec] of workflow.steps.entries())
    checked.push(await planStep(unit, { workflow, customerId, warnings, author }, index, spec));
  checkReferences(workflow, checked);
  const named = terms.budgetMicros ?? (workflow.budget === null ? null : toMicros(workflow.budget));
  let [allMicros, unavoidableMicros] = [0, 0];
  const steps = checked.map((each, index): PlannedStep => {
    const paid = each.choices.filter(({ peer, capability }) => charges(peer, capability?.id ?? null));
    if (paid.length === 0) return { ...each, holdMicros: 0 };
    const [own, times] = [each.spec.budget, timesRun(each.spec)];
    if (named === null && own !== null && times === null)
      throw new NodeError(workflow.at(["steps", String(index), "budget"], problem("list_needs_budget")));
    const budget = own ?? (named === null ? STEP_BUDGET : null);
    // In a run with no budget, the items of a list whose length is not known share what one step would get.
    const shares = named === null && times === null;
    const holdMicros = (!shares && dearestOf(paid)) || (budget && holdFor(toMicros(budget)));
    const mostMicros = (holdMicros ?? MAX_MICROS) * (times ?? (shares ? 1 : MAX_MICROS));
    allMicros += mostMicros;
    if (paid.length === each.choices.length)
      unavoidableMicros += Math.min(mostMicros, ...fixedPricesOf(paid).map((price) => price * (times ?? MAX_MICROS)));
    return { ...each, holdMicros: shares ? null : holdMicros };
  });
  const holdsMicros = Math.min(allMicros, MAX_MICROS);
  const budgetMicros = named ?? holdsMicros;
  const ceilingMicros = Math.min(budgetMicros, holdsMicros);
  const availableMicros = await availableFunds(unit.db);
  const neededMicros = Math.min(ceilingMicros, unavoidableMicros);
  const short = customerId === null ? null : await whyUncovered(unit.db, customerId, neededMicros, unit.nowMs);
  if (short) warnings.push(short);
  else if (customerId === null && availableMicros < ceilingMicros)
    warnings.push(
      problem("run_may_lack_funds", { ceiling: formatMicros(ceilingMicros), available: formatMicros(availableMicros) }),
    );
  return { workflow, customerId, steps, budgetMicros, ceilingMicros, short, warnings };
}
