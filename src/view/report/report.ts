// Gathers a run's report from its steps and their tasks.

import { problem } from "../../base/error.js";
import { asText, DEFAULT_JSON_LIMITS, type Json } from "../../base/json/json.js";
import { iso, isoOrNull, SECOND_MS } from "../../base/time.js";
import { fromMicros } from "../../billing/amount.js";
import { fill, inLang } from "../../catalogue/phrase.js";
import { reportWords } from "../../catalogue/report.js";
import { outputOfStep } from "../../engine/workflow/inputs.js";
import type { Db } from "../../store/schema.js";
import { getTask } from "../../task/queries.js";
import { getLayout, listSteps } from "../../workflow/queries.js";
import { lengthLimit, valueAt } from "../../workflow/references.js";
import type { Run, StepState } from "../../workflow/types.js";
import { langFor, type Reader, wordsFor } from "../reader.js";
import { titleOfRun, viewSteps } from "../run.js";
import type { ChainLink, Report, ReportSection } from "../shapes/index.js";
import { collectSources } from "./sources.js";

async function linkOf(db: Db, state: StepState, needs: string[]): Promise<ChainLink> {
  const { id: stepId, status, byHand, tries, startedAtMs, endedAtMs } = state;
  const tasks = await Promise.all(tries.map(({ taskKey }) => getTask(db, taskKey)));
  const latest = byHand ? undefined : tasks.at(-1);
  const tokens = latest?.bill?.lines.tokenCount ?? latest?.metadata?.tokens_consumed;
  return {
    stepId,
    needs,
    taskId: latest?.taskId ?? null,
    agent: latest ? { id: latest.peerId, name: latest.peerName } : null,
    byHand,
    status,
    seconds: startedAtMs === null || endedAtMs === null ? null : (endedAtMs - startedAtMs) / SECOND_MS,
    paid: fromMicros(tasks.reduce((sum, { bill }) => sum + (bill?.paidMicros ?? 0), 0)),
    tokens: typeof tokens === "number" && tokens >= 0 ? tokens : null,
  };
}

/** Why a step has no output, or null. */
function gapOf({ id: step, status, error, tries }: StepState, run: Run, reader: Reader): string | null {
  if (run.bodiesDroppedAtMs !== null) return wordsFor(reader, problem("body_dropped"));
  if (status === "completed") return null;
  const agent = tries.at(-1)?.peerName;
  const lang = langFor(reader);
  if (error) {
    const reason = wordsFor(reader, error.message);
    return fill(reportWords[agent ? "gapFailed" : "gapUnsent"], lang, { step, agent: agent ?? "", reason });
  }
  const why = status === "cancelled" ? "gapCancelled" : run.status === "running" ? "gapOpen" : "gapNotRun";
  return fill(reportWords[why], lang, { step });
}

/** An agent that has none of the fields has its whole output shown, so that nothing of it is lost. */
function contentOf(output: Json, fields: string[]): Json {
  const found = fields.flatMap((field): [string, Json][] => {
    const value = valueAt(output, field.split("."));
    return value === undefined ? [] : [[field, value]];
  });
  return found.length > 0 ? Object.fromEntries(found) : output;
}

/** Sections may show an output more than once. All that they repeat must fit in one message. */
function checkRepeats(sections: ReportSection[], outputs: { output: Json | undefined }[]): void {
  const once = outputs.reduce((sum, { output = null }) => sum + asText(output).length, 0);
  const count = lengthLimit(once + DEFAULT_JSON_LIMITS.maxMessageBytes, "workflow_too_large");
  for (const { content } of sections) count(asText(content).length);
}

export async function viewReport(db: Db, run: Run, nowMs: number, reader: Reader): Promise<Report> {
  const [layout, states] = [await getLayout(db, run.id), await listSteps(db, { runId: run.id })];
  const views = viewSteps(states, reader);
  const parts = new Map<string, { link: ChainLink; output: Json | undefined; gap: string | null }>();
  for (const state of states) {
    const link = await linkOf(db, state, views[state.position]?.needs ?? []);
    parts.set(state.id, { link, output: await outputOfStep(db, state), gap: gapOf(state, run, reader) });
  }
  const named = layout.sections.map(({ title, ...rest }) => ({ ...rest, title: inLang(title, langFor(reader)) }));
  const wanted =
    named.length > 0
      ? named
      : states.map(({ id, tries }) => ({ title: tries.at(-1)?.title || id, stepId: id, fields: [] }));
  const sections = wanted.map(({ title, stepId, fields }): ReportSection => {
    const { link, output = null, gap = null } = parts.get(stepId) ?? {};
    return {
      title,
      stepId,
      agent: link?.agent ?? null,
      byHand: link?.byHand ?? false,
      content: contentOf(output, fields),
      missing: gap,
    };
  });
  checkRepeats(sections, [...parts.values()]);
  const gaps = states.flatMap(({ id: step, without }) => [
    parts.get(step)?.gap ?? [],
    without.length > 0 ? fill(reportWords.gapWithout, langFor(reader), { step, others: without.join(", ") }) : [],
  ]);
  const chain = [...parts.values()].map(({ link }) => link);
  const counts = chain.flatMap(({ tokens }) => tokens ?? []);
  return {
    runId: run.id,
    title: titleOfRun(run, layout, reader),
    request: run.request,
    status: run.status,
    partial: gaps.flat().length > 0,
    gaps: [...new Set(gaps.flat())],
    sections,
    labels: Object.fromEntries(layout.labels.map(([field, label]) => [field, inLang(label, langFor(reader))])),
    sources: collectSources([...parts].map(([id, { output = null }]) => [id, output])),
    chain,
    startedAt: iso(run.createdAtMs),
    endedAt: isoOrNull(run.endedAtMs),
    seconds: ((run.endedAtMs ?? nowMs) - run.createdAtMs) / SECOND_MS,
    cost: {
      paid: fromMicros(run.paidMicros),
      held: fromMicros(run.heldMicros),
      budget: fromMicros(run.budgetMicros),
      tokens: counts.length > 0 ? counts.reduce((sum, count) => sum + count) : null,
    },
  };
}
