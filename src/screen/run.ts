import { asText } from "../base/json.js";
import type { Shell } from "../cli/shell.js";
import type { PlanView, RunLine, StepView } from "../view/run.js";
import { fields, localTime, paragraphs, section, shortId, table } from "./layout.js";
import { statusOf } from "./task.js";

function runStatus(shell: Shell, run: RunLine): string {
  return run.partial && run.status === "completed" ? shell.say("partlyCompleted") : statusOf(shell, run);
}

function stepName(shell: Shell, { stepId, optional }: { stepId: string; optional: boolean }): string {
  return optional ? shell.say("optionalStep", { step: stepId }) : stepId;
}

export function planScreen(shell: Shell, { title, plannedBy, customerId, ceiling, steps }: PlanView): string {
  const heading = (["step", "after", "capability", "agent", "input"] as const).map((key) => shell.say(key));
  const rows = steps.map((step) => [
    ...[stepName(shell, step), step.needs.join(", ") || "-", step.capability ?? "-", step.agents.join(", ")],
    [step.description, step.input === null ? "" : asText(step.input)].filter(Boolean).join(" "),
  ]);
  return paragraphs(
    fields([
      [shell.say("plan"), title],
      [shell.say("plannedBy"), plannedBy],
      [shell.say("customer"), customerId],
      [shell.say("ceiling"), `${ceiling} AgentToken`],
    ]),
    table([heading, ...rows]),
  );
}

export function runList(shell: Shell, runs: RunLine[]): string {
  if (runs.length === 0) return shell.say("noRuns");
  const heading = (["id", "time", "status", "steps", "paid", "title"] as const).map((key) => shell.say(key));
  const done = ({ steps }: RunLine): string =>
    `${steps.filter(({ status }) => status === "completed").length}/${steps.length}`;
  return table([
    heading,
    ...runs.map((run) => [
      run.runId,
      localTime(run.createdAt).slice(5, 16),
      runStatus(shell, run),
      done(run),
      run.paid,
      run.title,
    ]),
  ]);
}

/** What the owner can do next. */
export function runAdvice(shell: Shell, { runId: id, status, partial, steps }: RunLine): string {
  const asking = steps.find(({ waitingFor }) => waitingFor === "input");
  const waits = (wanted: StepView["status"]): boolean =>
    steps.some((step) => step.status === wanted && step.waitingFor === "owner");
  const advice = [
    waits("ready") && shell.say("startStep", { id }),
    waits("running") && shell.say("seeApprovals"),
    asking && shell.say("answerIt", { id: shortId(asking.taskId) }),
    status === "running" ? shell.say("followRun", { id }) : shell.say("seeReport", { id }),
    partial && steps.some((step) => step.status !== "completed") && shell.say("mendRun", { id }),
  ];
  return advice.filter(Boolean).join("\n");
}

export function runScreen(shell: Shell, run: RunLine): string {
  const heading = (["step", "status", "agent", "task"] as const).map((key) => shell.say(key));
  const rows = run.steps.map((step) => [
    stepName(shell, step),
    statusOf(shell, step),
    step.byHand ? shell.say("owner") : step.agentName,
    shortId(step.taskId),
  ]);
  return paragraphs(
    fields([
      [shell.say("run"), run.runId],
      [shell.say("title"), run.title],
      [shell.say("status"), runStatus(shell, run)],
      [shell.say("customer"), run.customerId],
      [shell.say("deadline"), run.endedAt ? null : localTime(run.deadline)],
      [
        shell.say("budget"),
        run.budget > 0 ? shell.say("runFunds", { budget: run.budget, paid: run.paid, held: run.held }) : null,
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
    runAdvice(shell, run),
  );
}
