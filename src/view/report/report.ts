import { asText, DEFAULT_JSON_LIMITS, type Json } from "../../base/json/json.js";
import { iso, isoOrNull, SECOND_MS } from "../../base/time.js";
import { fromMicros } from "../../billing/amount.js";
import { inLang } from "../../catalogue/phrase.js";
import { outputOfStep } from "../../engine/workflow/inputs.js";
import type { Db } from "../../store/schema.js";
import { getLayout, getSpec, listSteps } from "../../workflow/queries.js";
import { lengthLimit, valueAt } from "../../workflow/references.js";
import { itemsByList, nameOfItem } from "../../workflow/rules.js";
import type { Layout, Run, StepSpec, StepState } from "../../workflow/types.js";
import { isCustomer, langFor, type Reader } from "../reader.js";
import { titleOfRun, viewSteps } from "../run.js";
import type { Report, ReportSection } from "../shapes/index.js";
import { agentOf, soleAgentOf, sumOf, viewChain } from "./chain.js";
import { viewFiles } from "./files.js";
import { Gaps } from "./gaps.js";
import { collectSources } from "./sources.js";
import { withoutVendors } from "./vendors.js";

const MAX_NAME_LENGTH = 120;

/** Where one is not given, the workflow's file decides. */
export interface ReportOptions {
  chain?: boolean;
  vendors?: boolean;
  /** It is read as its customer would read it, and has neither of those unless it is asked for. */
  forCustomer?: boolean;
}

interface Outcome {
  state: StepState;
  output: Json | undefined;
}

/** A step of the file. A list has `items`, and no output of its own, unless the owner supplied that. */
interface Part extends Outcome {
  spec: StepSpec;
  items: (Outcome & { name: string })[] | null;
}

async function partOf(db: Db, state: StepState, listed: StepState[] = []): Promise<Part> {
  const spec = await getSpec(db, state);
  if (!state.tally || state.byHand) return { state, spec, output: await outputOfStep(db, state), items: null };
  const items: Part["items"] = [];
  for (const [index, each] of listed.entries()) {
    const name = nameOfItem((await getSpec(db, each)).item ?? null, index, MAX_NAME_LENGTH);
    items.push({ state: each, name, output: await outputOfStep(db, each) });
  }
  return { state, spec, output: undefined, items };
}

/** What its tasks are called, if they all have one title. */
function titleOf({ state, spec, items }: Part): string {
  const workers = items?.map((item) => item.state) ?? [state];
  const titles = new Set(workers.flatMap(({ tries }) => tries.at(-1)?.title ?? []));
  const isFixed = !spec.slots.some(({ path }) => path[0] === "title");
  return (titles.size === 1 && [...titles][0]) || (isFixed && spec.ask.title) || state.id;
}

/** An agent that has none of the fields has its whole output shown, so that nothing of it is lost. */
function contentOf(output: Json, fields: string[]): Json {
  const found = fields.flatMap((field): [string, Json][] => {
    const value = valueAt(output, field.split("."));
    return value === undefined ? [] : [[field, value]];
  });
  return found.length > 0 ? Object.fromEntries(found) : output;
}

function questionOf({ question }: StepState): ReportSection["question"] {
  return question ? { text: question.text, answeredBy: question.answer?.by ?? null } : null;
}

function sectionOf(part: Part, title: string, fields: string[], missing: string | null): ReportSection {
  const { state, spec, output = null, items } = part;
  const outputs = items ? items.map((item) => item.output ?? null) : spec.list && Array.isArray(output) && output;
  const hasAny = outputs && (missing === null || outputs.some((each) => each !== null));
  return {
    title,
    stepId: state.id,
    agent: soleAgentOf(items?.map((item) => item.state) ?? [state]),
    byHand: state.byHand,
    content: hasAny ? outputs.map((each) => contentOf(each, fields)) : contentOf(output, fields),
    missing,
    question: questionOf(state),
    items:
      items?.map(({ state: each, name }) => ({
        stepId: each.id,
        name,
        status: each.status,
        agent: agentOf(each),
        byHand: each.byHand,
        question: questionOf(each),
      })) ?? null,
    filesFrom: spec.filesFrom ?? [],
  };
}

/** Sections may show a step more than once. All that they repeat must fit in one message. */
function sectionsOf(parts: Part[], layout: Layout, missing: Map<Part, string | null>, reader: Reader): ReportSection[] {
  const byId = new Map(parts.map((part) => [part.state.id, part]));
  const wanted =
    layout.sections.length > 0
      ? layout.sections.map(({ title, ...rest }) => ({ ...rest, title: inLang(title, langFor(reader)) }))
      : parts.map((part) => ({ title: titleOf(part), stepId: part.state.id, fields: [] }));
  const [count, shown] = [lengthLimit(DEFAULT_JSON_LIMITS.maxMessageBytes, "workflow_too_large"), new Set<Part>()];
  return wanted.flatMap(({ title, stepId, fields }) => {
    const part = byId.get(stepId);
    if (!part) return [];
    const section = sectionOf(part, title, fields, missing.get(part) ?? null);
    if (shown.has(part)) count(asText(section).length);
    shown.add(part);
    return section;
  });
}

/** An item that has yet to end is its list's gap, and not one of its own. */
function gapsOfItems({ items }: Part, gaps: Gaps): (string | null)[] {
  const ended = (items ?? []).filter(({ state }) => !["pending", "ready", "running"].includes(state.status));
  return ended.map(({ state, output }) => gaps.of(state, output !== undefined));
}

/** A customer may leave out more than the file does, but not less. */
function showsOf(layout: Layout, options: ReportOptions, caller: Reader): Report["shows"] {
  const shows = (part: "chain" | "vendors"): boolean =>
    !(isCustomer(caller) && layout[part] === false) &&
    (options[part] ?? (!options.forCustomer && layout[part] !== false));
  return { chain: shows("chain"), vendors: shows("vendors") };
}

export async function viewReport(
  db: Db,
  run: Run,
  nowMs: number,
  caller: Reader,
  options: ReportOptions,
): Promise<Report> {
  const lang = langFor(caller);
  const reader = options.forCustomer ? { lang, customerId: run.customerId ?? "" } : caller;
  const [layout, states] = [await getLayout(db, run.id), await listSteps(db, { runId: run.id })];
  const [shows, lists] = [showsOf(layout, options, caller), itemsByList(states)];
  const parts: Part[] = [];
  for (const state of states)
    if (!state.itemOf && state.status !== "skipped") parts.push(await partOf(db, state, lists.get(state.id)));

  const isWithheld = ({ spec: { question } }: Part): boolean =>
    isCustomer(reader) && !!question && question.to !== "customer";
  const open = parts.filter((part) => !isWithheld(part));
  const gaps = new Gaps(run, reader, shows.vendors);
  for (const { state, name } of open.flatMap(({ items }) => items ?? [])) gaps.nameItem(state, name);
  const withheld = parts.filter(isWithheld).flatMap((part) => [part, ...(part.items ?? [])].map(({ state }) => state));
  const missing = new Map(open.map((part) => [part, gaps.of(part.state, !!part.items || part.output !== undefined)]));
  const sentences = [
    gaps.withhold(withheld),
    ...open.flatMap((part) => [
      missing.get(part),
      ...gapsOfItems(part, gaps),
      gaps.without(part.state, part.items?.map(({ state }) => state) ?? []),
    ]),
  ].flatMap((sentence) => sentence ?? []);

  const outputs = open.flatMap((part) =>
    (part.items ?? [part]).map(({ output = null }): [string, Json] => [part.state.id, output]),
  );
  const chain = await viewChain(db, run.id, states, viewSteps(states, reader), nowMs);
  const { tokens, workSeconds } = sumOf(chain.flatMap(({ tries }) => tries));
  const whole: Report = {
    runId: run.id,
    title: titleOfRun(run, layout, reader),
    request: run.request,
    customerId: run.customerId,
    status: run.status,
    partial: sentences.length > 0,
    gaps: [...new Set(sentences)],
    sections: sectionsOf(open, layout, missing, reader),
    labels: Object.fromEntries(layout.labels.map(([field, label]) => [field, inLang(label, lang)])),
    sources: collectSources(outputs),
    files: await viewFiles(db, run, states),
    chain,
    shows,
    startedAt: iso(run.createdAtMs),
    endedAt: isoOrNull(run.endedAtMs),
    seconds: ((run.endedAtMs ?? nowMs) - run.createdAtMs) / SECOND_MS,
    cost: {
      paid: fromMicros(run.paidMicros),
      held: fromMicros(run.heldMicros),
      budget: fromMicros(run.budgetMicros),
      tokens,
      workSeconds,
    },
  };
  const report = shows.vendors ? whole : await withoutVendors(db, whole, layout, lang);
  return shows.chain ? report : { ...report, chain: [] };
}
