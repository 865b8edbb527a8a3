// From a workflow's text to its plan, and from that to a run.

import { isDeepStrictEqual } from "node:util";
import { letOthersIn } from "../../base/async.js";
import { fail, NodeError } from "../../base/error.js";
import { checkId } from "../../base/names.js";
import { localIso } from "../../base/time.js";
import { parseAmount } from "../../billing/amount.js";
import { sourceOf } from "../../engine/workflow/files.js";
import { type Launch, launchRun, usualDurationMs } from "../../engine/workflow/launch.js";
import { type Plan, planRun } from "../../engine/workflow/plan.js";
import type { Correction } from "../../engine/workflow/retry.js";
import { excessOf, packFiles } from "../../file/files.js";
import type { Context } from "../../runtime/context.js";
import { readSettings } from "../../settings/queries.js";
import { requestDigest } from "../../task/repeat.js";
import { loadWorkflow } from "../../workflow/load.js";
import { getRun } from "../../workflow/queries.js";
import type { Parameters, RunSource } from "../../workflow/types.js";
import { deadlineOf } from "../tasks/delegate.js";
import type { RunOptions } from "./fields.js";

/** A plan that holds, and where it came from. */
export interface Draft {
  plan: Plan;
  source: RunSource;
}

export async function draft(context: Context, text: string, plannedBy: string, options: RunOptions): Promise<Draft> {
  const { file = "workflow", parameters = {}, customer = null, budget, files = [] } = options;
  const settings = await context.store.read(readSettings);
  const excess = excessOf(packFiles(files).files, settings);
  if (excess) throw new NodeError(excess);
  const workflow = await loadWorkflow(text, file, parameters, settings);
  // A template is the owner's, whoever runs it.
  const author = context.customerId === null || /^(template|example):/.test(plannedBy) ? "owner" : "customer";
  const budgetMicros = budget === undefined ? null : parseAmount(budget);
  const terms = { customer, budgetMicros, fileCount: files.length, author } as const;
  return {
    plan: await context.engine.runConcurrently(planRun, workflow, terms),
    source: { text, file, parameters, plannedBy, author },
  };
}

export function launchOf({ plan, source }: Draft, request: string | null, options: RunOptions, nowMs: number): Launch {
  const { workflow } = plan;
  const { files = [] } = options;
  const deadline = options.deadline ?? workflow.deadline;
  const { name, steps, layout, budget, manual } = workflow;
  // An instruction is the same request whatever a model makes of it this time.
  const asked = source.plannedBy === "file" ? [name, steps, layout, budget, manual] : (options.parameters ?? {});
  const budgetMicros = options.budget === undefined ? null : parseAmount(options.budget);
  return {
    runId: options.id === undefined ? null : checkId(options.id),
    digest: requestDigest([request, asked, budgetMicros, options.manual ?? false, ...packFiles(files).files]),
    request: request ?? workflow.request,
    manual: options.manual ?? workflow.manual,
    deadlineMs: deadline === null ? nowMs + usualDurationMs(workflow) : deadlineOf(deadline, nowMs),
    date: localIso(nowMs).slice(0, 10),
    source,
    files,
  };
}

/** Gives the run's id. */
export async function launch(
  { engine, world }: Context,
  found: Draft,
  request: string | null,
  options: RunOptions,
): Promise<string> {
  const order = launchOf(found, request, options, world.nowMs());
  await letOthersIn();
  return engine.runConcurrently(launchRun, found.plan, order);
}

/** Reads the run's file again with these parameters in place of the old, and finds the steps that they change. */
export async function correctionOf({ store, engine }: Context, runId: string, given: Parameters): Promise<Correction> {
  const { run, old, limits } = await store.read(async (db) => {
    const run = await getRun(db, runId);
    if (run.bodiesDroppedAtMs !== null) fail("run_dropped", { id: runId });
    return { run, old: (await sourceOf(db, run)) ?? fail("run_source_missing"), limits: await readSettings(db) };
  });
  const source = { ...old, parameters: { ...old.parameters, ...given } };
  const [before, workflow] = [
    await loadWorkflow(old.text, old.file, old.parameters, limits),
    await loadWorkflow(source.text, source.file, source.parameters, limits),
  ];
  const terms = {
    customer: run.customerId,
    budgetMicros: run.budgetMicros,
    fileCount: run.files?.length ?? 0,
    author: old.author,
  };
  const plan = await engine.runConcurrently(planRun, workflow, terms);
  const steps = plan.steps.flatMap((planned, index) => {
    const [was, is] = [before.steps[index], workflow.steps[index]];
    return isDeepStrictEqual(was, is)
      ? []
      : { ...planned, isOnlyList: isDeepStrictEqual({ ...was, list: null }, { ...is, list: null }) };
  });
  const isSame = steps.length === 0 && isDeepStrictEqual(before.layout, workflow.layout);
  return { replaces: run.source, source, workflow, steps, isSame };
}
