// From a workflow's text to its plan, and from that to a run. A large one is read on a thread, which holds nobody up.

import { letOthersIn } from "../../base/async.js";
import type { JsonObject } from "../../base/json/json.js";
import { checkId } from "../../base/names.js";
import { callOnThread } from "../../base/thread.js";
import { parseAmount } from "../../billing/amount.js";
import { launchRun } from "../../engine/workflow/launch.js";
import { type Plan, planRun } from "../../engine/workflow/plan.js";
import type { Context } from "../../runtime/context.js";
import { readSettings } from "../../settings/queries.js";
import { requestDigest } from "../../task/repeat.js";
import { DEFAULT_DURATION_MS } from "../../task/task.js";
import { type Limits, type readDetached, readTemplate, readWorkflow, withLocator } from "../../workflow/read.js";
import type { Parameters, Template, Workflow } from "../../workflow/types.js";
import { deadlineOf } from "../tasks/delegate.js";
import type { RunOptions } from "./fields.js";

/** A plan that holds, and where it came from. */
export interface Draft {
  plan: Plan;
  plannedBy: string;
  text: string;
  parameters: JsonObject;
}

function planOf({ engine }: Context, workflow: Workflow, { customer, budget }: RunOptions): Promise<Plan> {
  return engine.runConcurrently(planRun, workflow, customer ?? null, budget === undefined ? null : parseAmount(budget));
}

export async function draft(context: Context, text: string, plannedBy: string, options: RunOptions): Promise<Draft> {
  const { file = "workflow", parameters = {} } = options;
  const workflow = await loadWorkflow(text, file, parameters, await context.store.read(readSettings));
  return { plan: await planOf(context, workflow, options), plannedBy, text, parameters };
}

/** Gives the run's id. */
export async function launch(
  { engine, world }: Context,
  { plan, plannedBy }: Draft,
  request: string | null,
  options: RunOptions,
): Promise<string> {
  const { workflow } = plan;
  const deadline = options.deadline ?? workflow.deadline;
  const { name, steps, layout, budget, manual } = workflow;
  // An instruction is the same request whatever a model makes of it this time.
  const asked = plannedBy === "file" ? [name, steps, layout, budget, manual] : (options.parameters ?? {});
  const budgetMicros = options.budget === undefined ? null : parseAmount(options.budget);
  const digest = requestDigest([request, asked, budgetMicros, options.manual ?? false]);
  await letOthersIn();
  return engine.runConcurrently(launchRun, plan, {
    runId: options.id === undefined ? null : checkId(options.id),
    digest,
    request: request ?? workflow.request,
    plannedBy,
    manual: options.manual ?? workflow.manual,
    deadlineMs: deadline === null ? world.nowMs() + DEFAULT_DURATION_MS : deadlineOf(deadline, world.nowMs()),
  });
}

const READER = "workflow/read.js";
/** A text of this length is read in less time than a thread takes to start. */
const MAX_LIGHT_LENGTH = 16_000;

/** An alias can make a short text into a large workflow, and so can a parameter that is used again and again. */
function isLight(text: string, parameters: Parameters): boolean {
  if (text.length > MAX_LIGHT_LENGTH || (/&\S/.test(text) && /\*\S/.test(text))) return false;
  const uses = text.split("${").length;
  return text.length + uses * JSON.stringify(parameters).length <= MAX_LIGHT_LENGTH;
}

export async function loadWorkflow(
  text: string,
  file: string,
  parameters: Parameters,
  limits: Limits,
): Promise<Workflow> {
  if (isLight(text, parameters)) return readWorkflow(text, file, parameters, limits);
  const read = await callOnThread<typeof readDetached>(READER, "readDetached", text, file, parameters, limits);
  return withLocator(read, file);
}

export async function loadTemplate(text: string, file: string, limits: Limits): Promise<Template> {
  if (isLight(text, {})) return readTemplate(text, file, limits);
  return callOnThread<typeof readTemplate>(READER, "readTemplate", text, file, limits);
}
