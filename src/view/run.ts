// A plan and a run, as users and scripts see them.

import { listApprovals } from "../approval/queries.js";
import { iso, isoOrNull } from "../base/time.js";
import { fromMicros } from "../billing/amount.js";
import { inLang } from "../catalogue/phrase.js";
import type { Plan } from "../engine/workflow/plan.js";
import type { Db } from "../store/schema.js";
import { findTask, getTask } from "../task/queries.js";
import { getLayout, listSteps } from "../workflow/queries.js";
import { isPartial } from "../workflow/rules.js";
import type { Layout, Run, StepState } from "../workflow/types.js";
import { explainTo, isCustomer, langFor, type Reader, wordsFor } from "./reader.js";
import type { PlanView, RunLine, RunView, StepView, TaskView } from "./shapes/index.js";
import { viewTask } from "./task.js";

export function viewPlan(
  { workflow, customerId, steps, ceilingMicros, warnings }: Plan,
  plannedBy: string,
  reader: Reader,
): PlanView {
  return {
    title: workflow.layout.title ? inLang(workflow.layout.title, langFor(reader)) : (workflow.request ?? workflow.name),
    plannedBy,
    customerId,
    ceiling: fromMicros(ceilingMicros),
    steps: steps.map(({ spec: { id, needs, optional, ask }, choices }) => ({
      stepId: id,
      needs,
      capability: choices[0]?.capability?.id ?? null,

      agents: [...new Set(choices.map(({ peer }) => peer.name))],
      optional,
      description: ask.description,
      input: ask.input,
    })),
    // Even without its figures, that one would tell the funds to whoever tries enough budgets.
    warnings: warnings
      .filter(({ code }) => code !== "run_may_lack_funds" || !isCustomer(reader))
      .map((warning) => explainTo(reader, warning)),
  };
}

export function viewSteps(states: StepState[], reader: Reader): StepView[] {
  const needs = new Map(states.map(({ id }): [string, string[]] => [id, []]));
  for (const { id, next } of states) for (const other of next) needs.get(other)?.push(id);
  return states.map(({ id, status, waitingFor, optional, tries, byHand, error, startedAtMs, endedAtMs }) => {
    const { taskId = null, peerId: agentId = null, peerName: agentName = null } = tries.at(-1) ?? {};
    const remedy = error && typeof error.message === "object" ? explainTo(reader, error.message).remedy : null;
    return {
      stepId: id,
      status,
      waitingFor,
      needs: needs.get(id) ?? [],
      optional,
      taskId,
      agentId,
      agentName,
      byHand,
      error: error && { code: error.code, message: wordsFor(reader, error.message), remedy },
      startedAt: isoOrNull(startedAtMs),
      endedAt: isoOrNull(endedAtMs),
    };
  });
}

export function titleOfRun({ id, name, request }: Run, { title }: Layout, reader: Reader): string {
  return title ? inLang(title, langFor(reader)) : (request ?? name ?? id);
}

/** For a run with a step that is ready: the funds that it needs are held for a bill that the owner has yet to decide. */
export async function awaitsPayment(db: Db, runId: string): Promise<boolean> {
  for (const { taskKey } of await listApprovals(db, { status: "open" }))
    if (taskKey !== null && (await findTask(db, { key: taskKey }))?.step?.runId === runId) return true;
  return false;
}

export async function viewRunLine(db: Db, run: Run, reader: Reader, given?: StepState[]): Promise<RunLine> {
  const { id: runId, status, request, customerId, manual } = run;
  const states = given ?? (await listSteps(db, { runId }));
  const waits = states.map(({ waitingFor }) => waitingFor);
  const isAnyReady = states.some(({ status, waitingFor }) => status === "ready" && waitingFor === null);
  if (isAnyReady && (await awaitsPayment(db, runId))) waits.push("owner");
  return {
    runId,
    status,
    waitingFor: waits.includes("owner") ? "owner" : waits.includes("input") ? "input" : null,
    partial: status !== "running" && isPartial(states),
    title: titleOfRun(run, await getLayout(db, runId), reader),
    request,
    customerId,
    manual,
    budget: fromMicros(run.budgetMicros),
    held: fromMicros(run.heldMicros),
    paid: fromMicros(run.paidMicros),
    deadline: iso(run.deadlineMs),
    createdAt: iso(run.createdAtMs),
    endedAt: isoOrNull(run.endedAtMs),
    steps: viewSteps(states, reader),
    tasks: states.flatMap(({ id, tries }) => tries.map(({ taskId }) => ({ taskId, stepId: id }))),
  };
}

export async function viewRun(db: Db, run: Run, reader: Reader): Promise<RunView> {
  const states = await listSteps(db, { runId: run.id });
  const tasks: TaskView[] = [];
  for (const { taskKey } of states.flatMap(({ tries }) => tries))
    tasks.push(await viewTask(db, await getTask(db, taskKey), reader));
  return { ...(await viewRunLine(db, run, reader, states)), tasks };
}
