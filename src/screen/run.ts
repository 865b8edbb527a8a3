import { asText } from "../base/json/json.js";
import { questionsIn } from "../view/run.js";
import type { ItemView, PlanView, RunLine, StepView } from "../view/shapes/index.js";
import { facts, list, localTime, paragraphs, section, shortId } from "./layout.js";
import { statusOf } from "./task.js";
import type { Wording } from "./wording.js";

/** Of a list's failures, and of a run's questions. The rest are in --json. */
const MAX_SHOWN = 10;

function runStatus(words: Wording, run: RunLine): string {
  return run.partial && run.status === "completed" ? words.say("partlyCompleted") : statusOf(words, run);
}

function stepName(words: Wording, { stepId, optional }: { stepId: string; optional: boolean }): string {
  return optional ? words.say("optionalStep", { step: stepId }) : stepId;
}

export function planScreen(words: Wording, { title, plannedBy, customerId, ceiling, steps }: PlanView): string {
  const rows = steps.map((step) => ({
    step: stepName(words, step),
    after: step.needs.join(", ") || "-",
    capability: step.capability ?? "-",
    agent: step.asks ? words.say(step.asks === "owner" ? "owner" : "customer") : step.agents.join(", "),
    input: [
      step.condition !== null && words.say("planIf", { condition: step.condition }),
      step.forEach !== null && words.say("planForEach", { items: asText(step.forEach) }),
      step.filesFrom.length > 0 && words.say("planFiles", { steps: step.filesFrom.join(", ") }),
      step.description,
      step.input !== null && asText(step.input),
    ]
      .filter(Boolean)
      .join(" "),
  }));
  return paragraphs(
    facts(words, { plan: title, plannedBy, customer: customerId, ceiling: `${ceiling} AgentToken` }),
    list(words, rows),
  );
}

export function runList(words: Wording, runs: RunLine[]): string {
  const rows = runs.map((run) => ({
    id: run.runId,
    time: localTime(run.createdAt).slice(5, 16),
    status: runStatus(words, run),
    steps: `${run.steps.filter(({ status }) => status === "completed" || status === "skipped").length}/${run.steps.length}`,
    paid: run.paid,
    title: run.title,
  }));
  return list(words, rows) || words.say("noRuns");
}

const withItems = (steps: StepView[]): ItemView[] => steps.flatMap((step) => [step, ...(step.list?.items ?? [])]);

function stepStatus(words: Wording, step: StepView): string {
  const { count = null, completed = 0, failed = 0, skipped = 0 } = step.list ?? {};
  const status = statusOf(words, step);
  return count === null
    ? status
    : words.say(failed > 0 ? "listWithFailed" : "listCounts", { status, done: completed + skipped, count, failed });
}

function questionSection(words: Wording, id: string, { stepId: step, question }: ItemView): string | null {
  if (!question) return null;
  const { text, to, choices, default: usual, answerBy } = question;
  const time = answerBy && localTime(answerBy);
  return paragraphs(
    section(words.say(to === "owner" ? "questionForYou" : "questionForCustomer", { step }), text),
    facts(words, { choices: choices.join(" | ") || null, answerBy: time, defaultAnswer: usual }),
    words.say("answerStep", { id, step: step.includes("[") ? `"${step}"` : step }),
  );
}

/** What the owner can do next. */
export function runAdvice(words: Wording, { runId: id, status, partial, steps }: RunLine): string {
  const all = withItems(steps);
  const asking = all.find(({ waitingFor, taskId }) => waitingFor === "input" && taskId);
  const waits = (wanted: StepView["status"]): boolean =>
    all.some((step) => step.status === wanted && step.waitingFor === "owner");
  const advice = [
    waits("ready") && words.say("startStep", { id }),
    waits("running") && words.say("seeApprovals"),
    asking && words.say("answerIt", { id: shortId(asking.taskId) }),
    status === "running" ? words.say("followRun", { id }) : words.say("seeReport", { id }),
    partial &&
      all.some((step) => step.status !== "completed" && step.status !== "skipped") &&
      words.say("mendRun", { id }),
  ];
  return advice.filter(Boolean).join("\n");
}

export function runScreen(words: Wording, run: RunLine): string {
  const rows = run.steps.map((step) => ({
    step: stepName(words, step),
    status: stepStatus(words, step),
    agent: step.byHand
      ? words.say("owner")
      : [...new Set(withItems([step]).flatMap(({ agentName }) => agentName ?? []))].join(", "),
    task: shortId(step.taskId),
  }));
  const failed = run.steps.flatMap((step) => [
    step,
    ...(step.list?.items.filter(({ error }) => error).slice(0, MAX_SHOWN) ?? []),
  ]);
  const errors = failed.map(({ stepId, label, error }) => {
    const lines = [error?.message, error?.code === "NOT_STARTED" && error.remedy];
    return error && section([stepId, label, error.code].filter(Boolean).join("  "), lines.filter(Boolean).join("\n"));
  });
  return paragraphs(
    facts(words, {
      run: run.runId,
      title: run.title,
      status: runStatus(words, run),
      customer: run.customerId,
      deadline: run.endedAt ? null : localTime(run.deadline),
      budget: run.budget > 0 ? words.say("runFunds", { budget: run.budget, paid: run.paid, held: run.held }) : null,
    }),
    list(words, rows),
    ...errors,
    ...questionsIn(run.steps)
      .slice(0, MAX_SHOWN)
      .map((step) => questionSection(words, run.runId, step)),
    runAdvice(words, run),
  );
}
