// A plan and a run, as users and scripts see them.

import { listApprovals } from "../approval/queries.js";
import { iso, isoOrNull } from "../base/time.js";
import { fromMicros } from "../billing/amount.js";
import { inLang } from "../catalogue/phrase.js";
import type { Plan } from "../engine/workflow/plan.js";
import type { Db } from "../store/schema.js";
import { findTask, getTask } from "../task/queries.js";
import { getLayout, listSteps } from "../workflow/queries.js";
import { currentTries, isPartial, itemsByList } from "../workflow/rules.js";
import type { Layout, Question, Run, StepState } from "../workflow/types.js";
import { explainTo, isCustomer, langFor, type Reader, wordsFor } from "./reader.js";
import type { ItemView, PlanView, RunLine, RunView, StepView, TaskView } from "./shapes/index.js";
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
    steps: steps.map(({ spec: { id, needs, optional, ask, list, condition, question, filesFrom = [] }, choices }) => ({
      stepId: id,
      needs,
      capability: choices[0]?.capability?.id ?? null,
      agents: [...new Set(choices.map(({ peer }) => peer.name))],
      optional,
      description: ask.description,
      input: ask.input,
      forEach: list?.items ?? null,
      condition: condition?.expression ?? null,
      asks: question?.to ?? null,
      filesFrom,
    })),
    warnings: warnings.map((warning) => explainTo(reader, warning)),
  };
}

function viewQuestion({ text, to, choices, default: usual, answerByMs, answer }: Question): ItemView["question"] {
  return {
    text,
    to,
    choices,
    default: usual,
    answerBy: isoOrNull(answerByMs),
    answer: answer?.text ?? null,
    answeredBy: answer?.by ?? null,
  };
}

function viewItem(state: StepState, needs: string[], reader: Reader): ItemView {
  const { id, status, waitingFor, optional, byHand, error, question, startedAtMs, endedAtMs } = state;
  const { taskId = null, peerId: agentId = null, peerName: agentName = null } = currentTries(state).at(-1) ?? {};
  const remedy = error && typeof error.message === "object" ? explainTo(reader, error.message).remedy : null;
  const isHidden = isCustomer(reader) && (question?.to === "owner" || state.itemOf?.asksOwner);
  return {
    stepId: id,
    label: isHidden ? null : (state.itemOf?.label ?? null),
    status,
    waitingFor: waitingFor === "items" || waitingFor === "files" ? null : isHidden && waitingFor ? "owner" : waitingFor,
    needs,
    optional,
    taskId,
    agentId,
    agentName,
    byHand,
    error: error && { code: error.code, message: wordsFor(reader, error.message), remedy },
    question: question && !isHidden ? viewQuestion(question) : null,
    startedAt: isoOrNull(startedAtMs),
    endedAt: isoOrNull(endedAtMs),
  };
}

const firstWait = (views: ItemView[]): ItemView["waitingFor"] =>
  (["answer", "owner", "input"] as const).find((wait) => views.some(({ waitingFor }) => waitingFor === wait)) ?? null;

/** The file's steps, each list with its items. */
export function viewSteps(states: StepState[], reader: Reader): StepView[] {
  const [steps, lists] = [states.filter(({ itemOf }) => !itemOf), itemsByList(states)];
  const needs = new Map(steps.map(({ id }): [string, string[]] => [id, []]));
  for (const { id, next } of steps) for (const other of next) needs.get(other)?.push(id);
  return steps.map((state) => {
    const view = viewItem(state, needs.get(state.id) ?? [], reader);
    const items = lists.get(state.id)?.map((each) => viewItem(each, [], reader));
    if (!items) return { ...view, list: null };
    const counted = (wanted: ItemView["status"]): number => items.filter(({ status }) => status === wanted).length;
    const counts = { completed: counted("completed"), failed: counted("failed"), skipped: counted("skipped") };
    return {
      ...view,
      waitingFor: firstWait([view, ...items]),
      list: { count: state.tally?.count ?? null, ...counts, items },
    };
  });
}

/** The steps and the items that wait for an answer. */
export function questionsIn(steps: StepView[]): ItemView[] {
  return steps.flatMap((step) => step.list?.items ?? [step]).filter(({ waitingFor }) => waitingFor === "answer");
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
  const steps = viewSteps(states, reader);
  const isAnyReady = states.some(({ status, waitingFor }) => status === "ready" && waitingFor === null);
  const wait = firstWait(steps);
  const isUnpaid = wait !== "answer" && isAnyReady && (await awaitsPayment(db, runId));
  return {
    runId,
    status,
    waitingFor: isUnpaid ? "owner" : wait,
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
    files: run.files ?? [],
    steps,
    tasks: states.flatMap(({ id, tries }) => tries.map(({ taskId }) => ({ taskId, stepId: id }))),
  };
}

/** For a list of runs, which would otherwise repeat every item of each. */
export function withWaitingItems(run: RunLine): RunLine {
  const brief = ({ list, ...step }: StepView): StepView => ({
    ...step,
    list: list && { ...list, items: list.items.filter(({ waitingFor }) => waitingFor) },
  });
  return { ...run, steps: run.steps.map(brief) };
}

export async function viewRun(db: Db, run: Run, reader: Reader): Promise<RunView> {
  const states = await listSteps(db, { runId: run.id });
  const tasks: TaskView[] = [];
  for (const { taskKey } of states.flatMap(({ tries }) => tries))
    tasks.push(await viewTask(db, await getTask(db, taskKey), reader));
  return { ...(await viewRunLine(db, run, reader, states)), tasks };
}
