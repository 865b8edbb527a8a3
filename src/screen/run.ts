import { asText } from "../base/json/json.js";
import type { PlanView, RunLine, StepView } from "../view/shapes/index.js";
import { facts, list, localTime, paragraphs, section, shortId } from "./layout.js";
import { statusOf } from "./task.js";
import type { Wording } from "./wording.js";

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
    agent: step.agents.join(", "),
    input: [step.description, step.input === null ? "" : asText(step.input)].filter(Boolean).join(" "),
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
    steps: `${run.steps.filter(({ status }) => status === "completed").length}/${run.steps.length}`,
    paid: run.paid,
    title: run.title,
  }));
  return list(words, rows) || words.say("noRuns");
}

/** What the owner can do next. */
export function runAdvice(words: Wording, { runId: id, status, partial, steps }: RunLine): string {
  const asking = steps.find(({ waitingFor }) => waitingFor === "input");
  const waits = (wanted: StepView["status"]): boolean =>
    steps.some((step) => step.status === wanted && step.waitingFor === "owner");
  const advice = [
    waits("ready") && words.say("startStep", { id }),
    waits("running") && words.say("seeApprovals"),
    asking && words.say("answerIt", { id: shortId(asking.taskId) }),
    status === "running" ? words.say("followRun", { id }) : words.say("seeReport", { id }),
    partial && steps.some((step) => step.status !== "completed") && words.say("mendRun", { id }),
  ];
  return advice.filter(Boolean).join("\n");
}

export function runScreen(words: Wording, run: RunLine): string {
  const rows = run.steps.map((step) => ({
    step: stepName(words, step),
    status: statusOf(words, step),
    agent: step.byHand ? words.say("owner") : step.agentName,
    task: shortId(step.taskId),
  }));
  const errors = run.steps.map(({ stepId, error }) => {
    const lines = [error?.message, error?.code === "NOT_STARTED" && error.remedy];
    return error && section(`${stepId}  ${error.code}`, lines.filter(Boolean).join("\n"));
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
    runAdvice(words, run),
  );
}
