import { asText } from "../base/json.js";
import type { PlanView, RunLine, StepView } from "../view/shapes/index.js";
import { fields, localTime, paragraphs, section, shortId, table } from "./layout.js";
import { statusOf } from "./task.js";
import type { Wording } from "./wording.js";

function runStatus(words: Wording, run: RunLine): string {
  return run.partial && run.status === "completed" ? words.say("partlyCompleted") : statusOf(words, run);
}

function stepName(words: Wording, { stepId, optional }: { stepId: string; optional: boolean }): string {
  return optional ? words.say("optionalStep", { step: stepId }) : stepId;
}

export function planScreen(words: Wording, { title, plannedBy, customerId, ceiling, steps }: PlanView): string {
  const heading = (["step", "after", "capability", "agent", "input"] as const).map((key) => words.say(key));
  const rows = steps.map((step) => [
    ...[stepName(words, step), step.needs.join(", ") || "-", step.capability ?? "-", step.agents.join(", ")],
    [step.description, step.input === null ? "" : asText(step.input)].filter(Boolean).join(" "),
  ]);
  return paragraphs(
    fields([
      [words.say("plan"), title],
      [words.say("plannedBy"), plannedBy],
      [words.say("customer"), customerId],
      [words.say("ceiling"), `${ceiling} AgentToken`],
    ]),
    table([heading, ...rows]),
  );
}

export function runList(words: Wording, runs: RunLine[]): string {
  if (runs.length === 0) return words.say("noRuns");
  const heading = (["id", "time", "status", "steps", "paid", "title"] as const).map((key) => words.say(key));
  const done = ({ steps }: RunLine): string =>
    `${steps.filter(({ status }) => status === "completed").length}/${steps.length}`;
  return table([
    heading,
    ...runs.map((run) => [
      run.runId,
      localTime(run.createdAt).slice(5, 16),
      runStatus(words, run),
      done(run),
      run.paid,
      run.title,
    ]),
  ]);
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
  const heading = (["step", "status", "agent", "task"] as const).map((key) => words.say(key));
  const rows = run.steps.map((step) => [
    stepName(words, step),
    statusOf(words, step),
    step.byHand ? words.say("owner") : step.agentName,
    shortId(step.taskId),
  ]);
  return paragraphs(
    fields([
      [words.say("run"), run.runId],
      [words.say("title"), run.title],
      [words.say("status"), runStatus(words, run)],
      [words.say("customer"), run.customerId],
      [words.say("deadline"), run.endedAt ? null : localTime(run.deadline)],
      [
        words.say("budget"),
        run.budget > 0 ? words.say("runFunds", { budget: run.budget, paid: run.paid, held: run.held }) : null,
      ],
    ]),
    table([heading, ...rows]),
    ...run.steps.map(
      ({ stepId, error }) =>
        error &&
        section(
          `${stepId}  ${error.code}`,
          [error.message, error.code === "NOT_STARTED" && error.remedy].filter(Boolean).join("\n"),
        ),
    ),
    runAdvice(words, run),
  );
}
